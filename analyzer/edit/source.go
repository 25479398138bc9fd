package edit

import (
	"reflect"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// span is the text of a node or of a clause, in bytes.
type span struct {
	from, to int
	kind     kind
	// depth counts the nodes above. It orders nodes with the same text, such as an output and its expression.
	depth int
	// clause is set for a clause of the SELECT at that depth, and isBody where its keyword is left out.
	clause Clause
	isBody bool
}

// kind says which rule decides whether a span's text needs parentheses.
type kind uint8

const (
	listItem kind = iota
	expression
	query
)

func (s span) contains(inner span) bool {
	if inner.from < s.from || inner.to > s.to || inner.depth < s.depth {
		return false
	}
	if inner.depth > s.depth {
		return s.from < s.to
	}
	return s.clause == 0 || s.clause == inner.clause && (inner.isBody || !s.isBody)
}

// source finds the text of a tree's nodes. The parser records at most one token of each.
type source struct {
	sql    string
	root   *pg.Node
	tokens []sqltext.Token
	// partner holds, for each bracket, the index of the one that matches it.
	partner []int
	places  map[message]*place
}

// message is what a node wraps. It identifies the node, since tree.Walk makes new wrappers for some.
type message interface{ ProtoMessage() }

func messageOf(node *pg.Node) message {
	if node.GetNode() == nil {
		return nil
	}
	return reflect.ValueOf(node.Node).Elem().Field(0).Interface().(message)
}

type place struct {
	parent *pg.Node
	// span has only its depth until find has run.
	span
}

func newSource(sql string, root *pg.Node) source {
	s := source{sql: sql, root: root, tokens: sqltext.Tokens(sql), places: map[message]*place{}}
	s.partner = partners(s.tokens)
	s.index(root, nil, 0)
	return s
}

func partners(tokens []sqltext.Token) []int {
	partner := make([]int, len(tokens))
	var open []int
	for i, token := range tokens {
		if partner[i] = i; token.Is("(", "[") {
			open = append(open, i)
		} else if last := len(open) - 1; token.Is(")", "]") && last >= 0 {
			partner[i], partner[open[last]], open = open[last], i, open[:last]
		}
	}
	return partner
}

func (s *source) index(node, parent *pg.Node, depth int) {
	s.places[messageOf(node)] = &place{parent, span{depth: depth}}
	tree.Walk(node, func(child *pg.Node) bool {
		if child != node {
			s.index(child, node, depth+1)
		}
		return child == node
	})
}

func (s *source) parent(node *pg.Node) *pg.Node {
	if place := s.places[messageOf(node)]; place != nil {
		return place.parent
	}
	return nil
}

// next steps over one token, or over a whole pair of brackets.
func (s *source) next(i int) int { return max(i, s.partner[i]) + 1 }

// tokenAt returns the index of the first token that starts at or after an offset.
func (s *source) tokenAt(offset int) int {
	i, _ := slices.BinarySearchFunc(s.tokens, offset, func(t sqltext.Token, offset int) int { return t.Start - offset })
	return i
}

// The parser records no location for a node's outer words, such as SELECT DISTINCT ON or IS NOT NULL.
const maxTokensBefore, maxTokensAfter = 8, 16

// find returns the shortest text around a node's recorded tokens that parses to the same node.
func (s *source) find(node *pg.Node) (span, bool) {
	place := s.places[messageOf(node)]
	if place == nil {
		return span{}, false
	}
	if place.to > 0 {
		return place.span, true
	}
	kind, prefix := classify(node)
	want, err := tree.Deparse(node)
	first, last := s.recordedTokens(node)
	for before := 0; err == nil && before < maxTokensBefore && 0 <= first && first <= last; before++ {
		first, last = s.balanced(first, last)
		for end, after := last, 0; after < maxTokensAfter; after++ {
			from, to := s.tokens[first].Start, s.tokens[end].End()
			more := end+1 < len(s.tokens) && !s.tokens[end+1].Is(")", "]", ",")
			// OFFSET 5 ROWS means the same without its last word.
			unfinished := more && kind == query && s.tokens[end+1].Is("row", "rows")
			if !unfinished && printsAs(prefix+s.sql[from:to], prefix+want) {
				place.from, place.to, place.kind = from, to, kind
				return place.span, true
			}
			if !more {
				break
			}
			end = s.next(end+1) - 1
		}
		first--
	}
	return span{}, false
}

// classify also returns the words that make a statement of the node's text.
func classify(node *pg.Node) (kind, string) {
	switch node.Node.(type) {
	case *pg.Node_ResTarget:
		return listItem, "SELECT "
	case *pg.Node_SortBy:
		return listItem, "SELECT ORDER BY "
	case *pg.Node_RangeVar, *pg.Node_JoinExpr, *pg.Node_RangeSubselect, *pg.Node_RangeFunction:
		return listItem, "SELECT FROM "
	}
	if strings.HasSuffix(reflect.TypeOf(node.Node).Elem().Name(), "Stmt") {
		return query, ""
	}
	return expression, "SELECT "
}

func printsAs(sql, want string) bool {
	node, _ := tree.Parse(sql)
	got, err := tree.Deparse(node)
	return err == nil && got == want
}

// recordedTokens returns the first and the last token whose location the tree has for a node or its parts.
func (s *source) recordedTokens(node *pg.Node) (first, last int) {
	first, last = len(s.tokens), -1
	tree.Walk(node, func(part *pg.Node) bool {
		if located, ok := messageOf(part).(interface{ GetLocation() int32 }); ok && located.GetLocation() > 0 {
			i := s.tokenAt(int(located.GetLocation()))
			first, last = min(first, i), max(last, i)
		}
		return true
	})
	return first, last
}

// balanced widens a run of tokens until it holds both brackets of each pair.
func (s *source) balanced(first, last int) (int, int) {
	for _, partner := range s.partner[first : last+1] {
		first, last = min(first, partner), max(last, partner)
	}
	return first, last
}
