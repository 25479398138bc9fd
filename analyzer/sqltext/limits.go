package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

const (
	// MaxStatementBytes limits the size of a statement. Rows of INSERT and COPY in a schema file
	// are not parsed, and have no limit.
	MaxStatementBytes = 4 << 20
	// maxDepth bounds the parse tree's depth: the C parser recurses without checking its stack,
	// and takes time that grows with size times depth.
	maxDepth            = 1000
	maxDepthTimesTokens = 10_000_000
	// maxNotes and maxListLifts limit the lifted clauses that each cost a pass over the statement.
	maxNotes, maxListLifts = 5000, 100
	// maxParameters is the protocol's own limit.
	maxParameters = 65535
)

func checkSize(text string) error {
	if len(text) > MaxStatementBytes {
		return fmt.Errorf("the statement is longer than the limit of %d MiB", MaxStatementBytes>>20)
	}
	if strings.IndexByte(text, 0) >= 0 {
		return errors.New("the statement holds a NUL byte")
	}
	return nil
}

// level tracks the depth of the tree within one pair of brackets, or one CASE.
type level struct {
	// operators counts the operators of the current expression, and relations the joins and set operations.
	operators, relations int
	// inner is the depth of the deepest brackets in the current expression. deepest is that of earlier expressions.
	inner, deepest int
	// between is set while the next AND belongs to a BETWEEN.
	between bool
}

func (l *level) depth() int { return l.relations + max(l.deepest, l.operators+l.inner) }

// checkDepth fails if an upper bound on the parse tree's depth is over the limit. Brackets
// add depth, and so do chains such as a + b + c or UNION. Lists, AND and OR do not.
func checkDepth(tokens []Token) error {
	if len(tokens) < maxDepth {
		return nil
	}
	levels := []level{{}}
	closeLevel := func() {
		depth := levels[len(levels)-1].depth() + 1
		levels = levels[:len(levels)-1]
		top := &levels[len(levels)-1]
		top.inner = max(top.inner, depth)
	}
	for i, token := range tokens {
		top := &levels[len(levels)-1]
		switch {
		case i > 0 && token.Kind == Word && tokens[i-1].Is(".", "as"):
		case token.Is("between"):
			top.operators, top.between = top.operators+1, true
		case token.Is("and") && top.between:
			top.between = false
		case token.Is("(", "[", "case"):
			levels = append(levels, level{})
		case token.Is(")", "]", "end") && len(levels) > 1:
			closeLevel()
		case token.Is("union", "intersect", "except", "join"):
			top.relations++
			fallthrough
		case token.Is(",", ";", "and", "or", "when", "then"):
			*top = level{relations: top.relations, deepest: max(top.deepest, top.operators+top.inner)}
		case token.Kind == Symbol && !token.Is("."),
			token.Is("not", "is", "isnull", "notnull", "collate", "at", "operator", "in", "any", "all", "some"):
			top.operators++
		}
	}
	for len(levels) > 1 {
		closeLevel()
	}
	limit := min(maxDepth, maxDepthTimesTokens/len(tokens))
	if levels[0].depth() > limit {
		return fmt.Errorf("the statement nests deeper than the limit of %d levels for its length", limit)
	}
	return nil
}
