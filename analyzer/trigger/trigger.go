// Package trigger finds the columns that a table's triggers change. It reads the text of
// their functions, so it misses dynamic SQL and what other functions do for them.
package trigger

import (
	"slices"

	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
)

// Update is a set of columns that a trigger changes in the rows of a table.
type Update struct {
	Table   *schema.Table
	Columns []string
}

// Assigned returns the columns, such as updated_at, that the table's triggers set in each updated row.
func Assigned(catalog *schema.Catalog, table *schema.Table) []string {
	var columns []string
	for _, t := range table.Triggers {
		if t.Timing != "before" {
			continue
		}
		body := bodyFor(catalog, t, "update")
		for i, token := range body {
			starts := body.at(i-1).Is(";", "begin", "then", "else", "loop")
			if token.Is("new") && body.at(i+1).Is(".") && (starts && body.at(i+3).Is(":=", ":", "=") || body.at(i-1).Is("into")) {
				columns = append(columns, body.at(i+2).Name())
			}
		}
	}
	return columns
}

// Updates returns the updates and upserts that the table's triggers run on an "insert", "update" or "delete".
func Updates(catalog *schema.Catalog, table *schema.Table, event string) []Update {
	var updates []Update
	for _, t := range table.Triggers {
		body := bodyFor(catalog, t, event)
		var target *schema.Table
		for i, token := range body {
			switch {
			case token.Is("update") && !body.at(i+1).Is("set"), token.Is("into") && body.at(i-1).Is("insert", "merge"):
				target = catalog.Table(body.tableName(i + 1))
			case token.Is(";"):
				target = nil
			case token.Is("set") && target != nil:
				updates = append(updates, Update{target, body.assignedColumns(i)})
			}
		}
	}
	return updates
}

type tokens []source.Token

func bodyFor(catalog *schema.Catalog, t *schema.Trigger, event string) tokens {
	functions := catalog.Overloads(t.Function)
	if len(functions) == 0 || !slices.Contains(t.Events, event) || t.Firing == "disabled" || t.Firing == "replica" {
		return nil
	}
	return source.Tokens(functions[0].Body)
}

func (t tokens) at(i int) source.Token {
	if i < 0 || i >= len(t) {
		return source.Token{}
	}
	return t[i]
}

func (t tokens) tableName(i int) schema.Name {
	if t.at(i).Is("only") {
		i++
	}
	switch {
	case !t.at(i).IsName():
		return schema.Name{}
	case t.at(i + 1).Is("."):
		return schema.Name{Schema: t[i].Name(), Name: t.at(i + 2).Name()}
	}
	return schema.Name{Name: t[i].Name()}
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
