// Package edit rewrites parts of a query. Everything outside them keeps its comments, layout and spelling.
//
// A change replaces a node or a clause by SQL. That SQL can include other parts of the query, through the
// placeholders that Text and Clause return. A placeholder is filled in last, with the changes made inside
// its part and with parentheses where it needs them. So changes compose, in whatever order they are made.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Editor collects changes to one statement. Its methods take nodes of the statement's tree, which they
// leave as it is. SQL reports any error that they met.
type Editor struct {
	source
	changes []*change
	// included holds the spans that placeholders stand for.
	included []span
	// names holds those that NewName has given out.
	names []string
	err   error
}

type change struct {
	span
	sql string
	// outputName is set on an item of a select list that must keep this name.
	outputName string
	// expanding is set while sql is filled in, so that a placeholder for its own span skips this change.
	expanding bool
}

// SQL text never holds a NUL, so one marks each end of a placeholder.
const marker = "\x00"

// NewLine in a change starts a line, which is indented like the one on which the change begins.
const NewLine = "/*\x02*/"

// New starts to edit a statement.
func New(statement sqltext.Statement) *Editor {
	e := &Editor{source: newSource(statement.SQL, statement.Node)}
	if strings.Contains(e.sql, NewLine) || strings.Contains(e.sql, noCondition) {
		e.fail("the query holds a control character")
	}
	return e
}

// Text returns a placeholder for a statement, an expression, or an item of a select list, FROM or ORDER BY.
// The parser reads "a NOT IN (...)" as NOT around an IN, and only that NOT has text of its own.
func (e *Editor) Text(node *pg.Node) string {
	// The text has no such constant for the NULL of LIMIT ALL, or the 1 of FETCH FIRST ROW ONLY.
	if _, found := e.find(node); !found && node.GetAConst() != nil {
		sql, _ := tree.Deparse(node)
		return sql
	}
	return e.placeholder(e.spanOf(node))
}

// Has reports whether a node is part of the statement.
func (e *Editor) Has(node *pg.Node) bool { return e.places[messageOf(node)] != nil }

// List returns placeholders for the nodes, separated by commas.
func (e *Editor) List(nodes []*pg.Node) string { return strings.Join(lists.Map(nodes, e.Text), ", ") }

// Replace puts SQL in a node's place. An output column keeps its name, unless the node is the whole item
// of the select list. A second change to the same node must include the node's Text.
func (e *Editor) Replace(node *pg.Node, sql string) {
	e.add(change{span: e.spanOf(node), sql: sql})
	e.keepOutputNames(node)
}

// RemoveCondition takes out one of the conditions that AND joins in a WHERE, HAVING or ON clause.
func (e *Editor) RemoveCondition(node *pg.Node) { e.Replace(node, noCondition) }

// NewName returns a name for an alias that neither the query nor another change uses: prefix_1, prefix_2 and so on.
func (e *Editor) NewName(prefix string) string {
	for number := 1; ; number++ {
		name := prefix + "_" + strconv.Itoa(number)
		if !slices.Contains(e.names, name) && !strings.Contains(strings.ToLower(e.sql), name) {
			e.names = append(e.names, name)
			return name
		}
	}
}

// Try makes the changes of one rule, or none of them if they fail or conflict with the earlier ones.
func (e *Editor) Try(rule func()) bool {
	count, err := len(e.changes), e.err
	rule()
	if _, failure := e.SQL(); failure != nil {
		e.changes, e.err = e.changes[:count], err
		return false
	}
	return true
}

// SQL returns the statement with all the changes. It fails unless the result parses and takes the same parameters.
func (e *Editor) SQL() (string, error) {
	if e.err != nil {
		return "", e.err
	}
	sql := strings.TrimSpace(withoutEmptyConditions(e.render(span{to: len(e.sql), depth: -1})))
	root, err := tree.Parse(sql)
	if err != nil {
		return "", fmt.Errorf("the rewrite does not parse: %w", err)
	}
	if !slices.Equal(parameters(root), parameters(e.root)) {
		return "", errors.New("the rewrite would lose a parameter")
	}
	return sql, nil
}

func parameters(root *pg.Node) []int32 {
	refs := tree.Collect(func(node *pg.Node) bool { return node.GetParamRef() != nil }, root)
	numbers := lists.Map(refs, func(ref *pg.Node) int32 { return ref.GetParamRef().Number })
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (e *Editor) fail(reason string) {
	if e.err == nil {
		e.err = errors.New(reason)
	}
}

func (e *Editor) spanOf(node *pg.Node) span {
	found, ok := e.find(node)
	if !ok {
		e.fail("the part to rewrite cannot be found in the query's text")
	}
	return found
}

func (e *Editor) placeholder(s span) string {
	i := slices.Index(e.included, s)
	if i < 0 {
		i, e.included = len(e.included), append(e.included, s)
	}
	return marker + strconv.Itoa(i) + marker
}

func (e *Editor) add(c change) {
	for _, earlier := range e.changes {
		switch {
		case earlier.span != c.span:
		case earlier.sql == c.sql || c.outputName != "":
			return
		case earlier.outputName == "" && !strings.Contains(c.sql, e.placeholder(c.span)):
			e.fail("two rewrites replace the same part of the query")
		}
	}
	// An item of a select list that is replaced as a whole gets its name from the replacement.
	e.changes = append(slices.DeleteFunc(slices.Clone(e.changes), func(earlier *change) bool {
		return earlier.span == c.span && earlier.outputName != ""
	}), &c)
}

// keepOutputNames marks the items of select lists around a node whose names come from their expressions.
func (e *Editor) keepOutputNames(node *pg.Node) {
	for node = e.parent(node); node != nil; node = e.parent(node) {
		if target := node.GetResTarget(); target != nil && target.Name == "" {
			e.add(change{span: e.spanOf(node), sql: e.Text(node), outputName: tree.TargetName(target)})
		}
	}
}
