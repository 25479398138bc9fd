// Package ordering finds the statements whose result depends on when rows are read or written.
package ordering

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// DependsOnRowOrder names the part of a query, or of a view that it reads, whose result changes when a scan
// returns the same rows in another order. It returns "" if there is none.
func DependsOnRowOrder(schema *catalog.Catalog, q *access.Query) string {
	if slices.ContainsFunc(q.Accesses, func(a *access.Access) bool { return a.Action != access.Read }) {
		return "a write that takes its rows in the order in which they arrive"
	}
	return find(schema, q.Node, func(node *pg.Node) string {
		call := node.GetFuncCall()
		name := tree.LastWord(call.GetFuncname())
		switch {
		case call.GetOver() != nil:
			return "a window function"
		case isOrderedAggregate(name) && len(call.AggOrder) == 0:
			return name + "() without ORDER BY"
		case node.GetSubLink().GetSubLinkType() == pg.SubLinkType_ARRAY_SUBLINK:
			return "ARRAY(SELECT ...)"
		}
		return unorderedPick(node.GetSelectStmt())
	})
}

func isOrderedAggregate(name string) bool {
	return strings.Contains(name, "_agg") || slices.Contains([]string{"xmlagg", "any_value", "first", "last"}, name)
}

// unorderedPick names the clause with which a query keeps some of its rows, if no order says which.
func unorderedPick(query *pg.SelectStmt) string {
	switch {
	case query == nil:
		return ""
	case tree.Limited(query) && len(query.SortClause) == 0:
		return "LIMIT or OFFSET without ORDER BY"
	case len(query.DistinctClause) > 0 && query.DistinctClause[0].GetNode() != nil &&
		len(query.SortClause) <= len(query.DistinctClause):
		return "DISTINCT ON without an order among the duplicates"
	}
	if clause := unorderedPick(query.Larg); clause != "" {
		return clause
	}
	return unorderedPick(query.Rarg)
}

// CallThatMayRead names a function that an insert calls, itself or through a view or a column default,
// and that may read tables. Such a function can see the rows that the insert has written so far.
func CallThatMayRead(schema *catalog.Catalog, q *access.Query, target *catalog.Table) string {
	mayRead := func(node *pg.Node) string {
		call := node.GetFuncCall()
		if call == nil {
			return ""
		}
		name := catalog.Name{Name: tree.LastWord(call.Funcname)}
		if parts := tree.Words(call.Funcname); len(parts) > 1 {
			name.Schema = parts[len(parts)-2]
		}
		mutable := func(f *catalog.Function) bool { return f.Volatility != "immutable" }
		overloads := schema.Overloads(name)
		traits, _ := catalog.BuiltInFunction(name.Name)
		if len(overloads) == 0 && traits&catalog.Unlisted != 0 || slices.ContainsFunc(overloads, mutable) {
			return name.Name + "()"
		}
		return ""
	}
	for _, column := range target.Columns {
		if column.Default != nil {
			if name := find(schema, column.Default.Node, mayRead); name != "" {
				return name
			}
		}
	}
	return find(schema, q.Node, mayRead)
}

// find returns the first text that describe gives for a node of the tree, or of the views that the tree reads.
func find(schema *catalog.Catalog, root *pg.Node, describe func(*pg.Node) string) (found string) {
	trees := []*pg.Node{root}
	for i := 0; i < len(trees) && found == ""; i++ {
		tree.Walk(trees[i], func(node *pg.Node) bool {
			if relation := node.GetRangeVar(); relation != nil {
				view := schema.Table(catalog.Name{Schema: relation.Schemaname, Name: relation.Relname})
				if view != nil && view.Kind == catalog.View && view.Query != nil &&
					!slices.Contains(trees, view.Query.Node) {
					trees = append(trees, view.Query.Node)
				}
			}
			if found == "" {
				found = describe(node)
			}
			return found == ""
		})
	}
	return found
}
