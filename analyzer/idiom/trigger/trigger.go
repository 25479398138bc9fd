// Package trigger finds the columns that a table's triggers change. It reads the text of
// their functions, so it misses dynamic SQL and what other functions do for them.
package trigger

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
)

// Update is a set of columns that a trigger changes in the rows of a table.
type Update struct {
	Table   *catalog.Table
	Columns []string
}

// Function returns what a trigger calls. It is empty for one that the files do not define, such as an extension's.
func Function(schema *catalog.Catalog, t *catalog.Trigger) *catalog.Function {
	for _, function := range schema.Overloads(t.Function) {
		if len(function.Arguments) == 0 {
			return function
		}
	}
	return &catalog.Function{}
}

// IsGenerated holds for a trigger that a pattern has added, which says so on its function.
func IsGenerated(schema *catalog.Catalog, t *catalog.Trigger) bool {
	return strings.HasPrefix(Function(schema, t).Comment, "schemagen:")
}

// Assigned returns the columns, such as updated_at, that the table's triggers set in each updated row.
func Assigned(schema *catalog.Catalog, table *catalog.Table) []string {
	var columns []string
	for _, t := range table.Triggers {
		if fires(t, "update") {
			columns = append(columns, AssignedBy(schema, t)...)
		}
	}
	return columns
}

// AssignedBy returns the columns that one trigger sets in the row that is about to be written.
func AssignedBy(schema *catalog.Catalog, t *catalog.Trigger) []string {
	if t.Timing != "before" {
		return nil
	}
	var columns []string
	body := tokens(sqltext.Tokens(Function(schema, t).Body))
	for i, token := range body {
		starts := body.at(i-1).Is(";", "begin", "then", "else", "loop")
		if token.Is("new") && body.at(i+1).Is(".") && (starts && body.at(i+3).Is(":=", ":", "=") || body.at(i-1).Is("into")) {
			columns = append(columns, body.at(i+2).Name())
		}
	}
	return columns
}

// Updates returns the updates and upserts that the table's triggers run on an "insert", "update" or "delete".
func Updates(schema *catalog.Catalog, table *catalog.Table, event string) []Update {
	var updates []Update
	for _, t := range table.Triggers {
		if !fires(t, event) {
			continue
		}
		body := tokens(sqltext.Tokens(Function(schema, t).Body))
		var target *catalog.Table
		for i, token := range body {
			switch {
			case token.Is("update") && !body.at(i+1).Is("set"), token.Is("into") && body.at(i-1).Is("insert", "merge"):
				target = schema.Table(body.tableName(i + 1))
			case token.Is(";"):
				target = nil
			case token.Is("set") && target != nil:
				updates = append(updates, Update{target, body.assignedColumns(i)})
			}
		}
	}
	return updates
}

type tokens []sqltext.Token

func fires(t *catalog.Trigger, event string) bool {
	return slices.Contains(t.Events, event) && t.Firing != "disabled" && t.Firing != "replica"
}

func (t tokens) at(i int) sqltext.Token {
	if i < 0 || i >= len(t) {
		return sqltext.Token{}
	}
	return t[i]
}

func (t tokens) tableName(i int) catalog.Name {
	if t.at(i).Is("only") {
		i++
	}
	switch {
	case !t.at(i).IsName():
		return catalog.Name{}
	case t.at(i + 1).Is("."):
		return catalog.Name{Schema: t[i].Name(), Name: t.at(i + 2).Name()}
	}
	return catalog.Name{Name: t[i].Name()}
}

// assignedColumns returns the targets of the SET at i: the names before each top-level =.
func (t tokens) assignedColumns(i int) []string {
	var columns []string
	depth, inValue := 0, false
	for i++; i < len(t) && depth >= 0; i++ {
		switch token := t[i]; {
		case token.Is("(", "[", "case"):
			depth++
		case token.Is(")", "]", "end"):
			depth--
		case token.Is(";"), depth == 0 && token.Is("from", "where", "returning", "when") && !t[i-1].Is("distinct"):
			return columns
		case depth == 0 && token.Is(",", "="):
			inValue = token.Is("=")
		case !inValue && token.IsName():
			columns = append(columns, token.Name())
		}
	}
	return columns
}
