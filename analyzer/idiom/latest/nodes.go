package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// argumentOf returns the argument of a plain call of an aggregate.
func argumentOf(aggregate string, node *pg.Node) *pg.Node {
	if args := tree.PlainCall(node, aggregate).GetArgs(); len(args) == 1 {
		return args[0]
	}
	return nil
}

func maxArgument(node *pg.Node) *pg.Node { return argumentOf("max", node) }

func scalarSelect(node *pg.Node) *pg.SelectStmt {
	return tree.Subquery(node, pg.SubLinkType_EXPR_SUBLINK)
}

func hasColumns(node *pg.Node) bool { return len(tree.ColumnRefs(node)) > 0 }

func windowCalls(sel *pg.SelectStmt) []*pg.Node {
	hasWindow := func(node *pg.Node) bool { return node.GetFuncCall().GetOver() != nil }
	return tree.Collect(hasWindow, slices.Concat(sel.TargetList, sel.SortClause)...)
}

func isTrue(condition *pg.Node) bool {
	return condition == nil || condition.GetAConst().GetBoolval().GetBoolval()
}

// keepsRows reports whether a row that passes the filters is sure to be returned. A set-returning function
// can return nothing for the latest row, and random() can reject it. An older row would then take its place.
func (u use) keepsRows() bool {
	mayDrop := func(node *pg.Node) bool {
		return u.s.Calls(node, catalog.ReturnsSet) || tree.FunctionName(node) == "random"
	}
	return !tree.Contains(pg.MakeListNode(u.sel.TargetList), mayDrop) && !tree.Contains(u.sel.WhereClause, mayDrop)
}

func groups(sel *pg.SelectStmt) bool { return len(sel.GroupClause) > 0 || sel.HavingClause != nil }

// reshapes reports whether a SELECT groups, removes duplicates or has a window.
func reshapes(sel *pg.SelectStmt) bool {
	return groups(sel) || len(sel.DistinctClause) > 0 || len(windowCalls(sel)) > 0
}

// sortKey is an ORDER BY item with its expression resolved.
type sortKey struct {
	value *pg.Node
	*pg.SortBy
}

func (s *statement) sortKeys(items []*pg.Node) []sortKey {
	return lists.Map(items, func(item *pg.Node) sortKey {
		return sortKey{s.Key(item.GetSortBy().Node), item.GetSortBy()}
	})
}

func (k sortKey) descends() bool { return k.SortbyDir == pg.SortByDir_SORTBY_DESC }

func (k sortKey) nullsLast() bool { return k.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_LAST }
