package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

func last(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}

// argumentOf returns the argument of a plain call of an aggregate.
func argumentOf(aggregate string, node *pg.Node) *pg.Node {
	if call := node.GetFuncCall(); tree.FunctionName(node) == aggregate && len(call.Args) == 1 && call.Over == nil &&
		call.AggFilter == nil {
		return call.Args[0]
	}
	return nil
}

func maxArgument(node *pg.Node) *pg.Node { return argumentOf("max", node) }

func scalarSelect(node *pg.Node) *pg.SelectStmt {
	return tree.Subquery(node, pg.SubLinkType_EXPR_SUBLINK)
}

func isOne(node *pg.Node) bool { return node.GetAConst().GetIval().GetIval() == 1 }

func hasColumns(node *pg.Node) bool { return len(tree.ColumnRefs(node)) > 0 }

func windowCalls(sel *pg.SelectStmt) []*pg.Node {
	return tree.Collect(func(node *pg.Node) bool { return node.GetFuncCall().GetOver() != nil }, slices.Concat(sel.TargetList, sel.SortClause)...)
}

// keepsRows reports whether the select list and WHERE give each row a fixed fate. A set can be
// empty, and chance can go against a row, so that an older one takes its place.
func (u use) keepsRows() bool {
	mayDrop := func(node *pg.Node) bool {
		return u.s.info.Calls(node, catalog.ReturnsSet) || tree.FunctionName(node) == "random"
	}
	return !tree.Contains(pg.MakeListNode(u.sel.TargetList), mayDrop) && !tree.Contains(u.sel.WhereClause, mayDrop)
}

func groups(sel *pg.SelectStmt) bool { return len(sel.GroupClause) > 0 || sel.HavingClause != nil }

// reshapes reports whether a SELECT groups, removes duplicates or has a window.
func reshapes(sel *pg.SelectStmt) bool {
	return groups(sel) || len(sel.DistinctClause) > 0 || len(windowCalls(sel)) > 0
}

func targetName(target *pg.Node) string { return tree.TargetName(target.GetResTarget()) }

// resolved returns the expression that an ORDER BY, GROUP BY or DISTINCT ON item means,
// which may give the number or the name of an output column.
func resolved(sel *pg.SelectStmt, node *pg.Node) *pg.Node {
	number, name := int(node.GetAConst().GetIval().GetIval()), tree.RefName(node)
	for i, target := range sel.TargetList {
		value := target.GetResTarget().Val
		if tree.IsStar(value) {
			number = 0
		}
		if number == i+1 || len(name) == 1 && name[0] == targetName(target) {
			return value
		}
	}
	return node
}

func allResolved(sel *pg.SelectStmt, nodes []*pg.Node) []*pg.Node {
	values := make([]*pg.Node, len(nodes))
	for i, node := range nodes {
		values[i] = resolved(sel, node)
	}
	return values
}

// sortKey is an ORDER BY item with its expression resolved.
type sortKey struct {
	value *pg.Node
	*pg.SortBy
}

func sortKeys(sel *pg.SelectStmt) []sortKey {
	keys := windowKeys(sel.SortClause)
	for i := range keys {
		keys[i].value = resolved(sel, keys[i].value)
	}
	return keys
}

func windowKeys(items []*pg.Node) []sortKey {
	keys := make([]sortKey, len(items))
	for i, item := range items {
		keys[i] = sortKey{item.GetSortBy().Node, item.GetSortBy()}
	}
	return keys
}

func (k sortKey) descends() bool { return k.SortbyDir == pg.SortByDir_SORTBY_DESC }

func (k sortKey) nullsLast() bool { return k.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_LAST }
