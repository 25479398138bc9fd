package access

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// replacement is SQL to put in the place of one filter or value.
type replacement struct {
	at *pg.Node
	// sql names what it replaces as {filter}, valueType as {type}, and other parts of the query by their keys.
	sql       string
	valueType string
	parts     map[string]*pg.Node
	// columns are the references that sql takes to be bare columns of the table.
	columns map[*pg.ColumnRef]tableColumn
}

// dropUnsoundReplacements withdraws those that took a reference for a column of a table, when it is the
// output of a subquery that computes a value or combines several tables.
func (q *Query) dropUnsoundReplacements() {
	for _, a := range q.Accesses {
		for i, o := range a.Obstacles {
			if o.replacement == nil {
				continue
			}
			for ref, column := range o.replacement.columns {
				if q.columns[ref] != column {
					a.Obstacles[i].replacement, a.Obstacles[i].Plain = nil, nil
				}
			}
		}
	}
}

// Rewrite returns the query without the obstacles and unshipped filters that have an exact
// equivalent, or "" if none has. It takes the same parameters and returns the same rows.
func (q *Query) Rewrite() (sql string) {
	if e := edit.New(q.Statement); q.EditFilters(e) {
		sql, _ = e.SQL()
	}
	return sql
}

// EditFilters makes the changes of Rewrite in an editor of the query, and reports whether there are any.
func (q *Query) EditFilters(e *edit.Editor) bool {
	var replacements []*replacement
	for _, a := range q.Accesses {
		for _, o := range a.Obstacles {
			// An index is of no use to a filter that stays on this side of a foreign table.
			if a.Table.Kind != catalog.ForeignTable {
				replacements = append(replacements, o.replacement)
			}
		}
		for _, u := range a.Unshipped {
			replacements = append(replacements, u.replacement)
		}
	}
	replacements = slices.DeleteFunc(replacements, func(r *replacement) bool { return r == nil })
	for _, r := range replacements {
		r.edit(e)
	}
	return len(replacements) > 0
}

// Edit replaces the filter by its exact equivalent, if it has one.
func (o Obstacle) Edit(e *edit.Editor) {
	if o.replacement != nil {
		o.replacement.edit(e)
	}
}

func (r *replacement) edit(e *edit.Editor) {
	pairs := []string{"{filter}", e.Text(r.at), "{type}", r.valueType}
	for key, node := range r.parts {
		pairs = append(pairs, key, e.Text(node))
	}
	e.Replace(r.at, strings.NewReplacer(pairs...).Replace(r.sql))
}

// Reanalyze resolves a rewrite of the query against the same schema.
func (q *Query) Reanalyze(sql string) (*Query, error) {
	resolver := &resolve.Resolver{Schema: q.application, Exists: q.application.exists, Brief: true}
	return analyzer{q.application, resolver}.analyze(q.Rewritten(sql))
}

func holds(root, wanted *pg.Node) bool {
	return tree.Contains(root, func(node *pg.Node) bool { return node == wanted })
}
