package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/syntax"
)

func last(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}

// refName is the dotted name of a column reference; a star is "".
func refName(node *pg.Node) []string { return syntax.Words(node.GetColumnRef().GetFields()) }

func isStar(node *pg.Node) bool { return node.GetColumnRef() != nil && last(refName(node)) == "" }

// functionName is the name of a call that can be to a built-in function.
func functionName(node *pg.Node) string { return syntax.BuiltIn(node.GetFuncCall().GetFuncname()) }

// argumentOf returns the argument of a plain call of an aggregate.
func argumentOf(aggregate string, node *pg.Node) *pg.Node {
	if call := node.GetFuncCall(); functionName(node) == aggregate && len(call.Args) == 1 && call.Over == nil && call.AggFilter == nil {
		return call.Args[0]
	}
	return nil
}

func maxArgument(node *pg.Node) *pg.Node { return argumentOf("max", node) }

func sublinkSelect(node *pg.Node, kind pg.SubLinkType) *pg.SelectStmt {
	if link := node.GetSubLink(); link.GetSubLinkType() == kind {
		return link.Subselect.GetSelectStmt()
	}
	return nil
}

func scalarSelect(node *pg.Node) *pg.SelectStmt {
	return sublinkSelect(node, pg.SubLinkType_EXPR_SUBLINK)
}

func isOne(node *pg.Node) bool { return node.GetAConst().GetIval().GetIval() == 1 }

// nullTested returns the operand of an IS NULL or IS NOT NULL test.
func nullTested(node *pg.Node, test pg.NullTestType) *pg.Node {
	if node.GetNullTest().GetNulltesttype() != test {
		return nil
	}
	return node.GetNullTest().Arg
}

// elements lists the members of a row constructor, or else the node itself.
func elements(node *pg.Node) []*pg.Node {
	if row := node.GetRowExpr(); row != nil {
		return row.Args
	}
	return []*pg.Node{node}
}

// collect returns the nodes that pass a test, at or below the roots.
func collect(test func(*pg.Node) bool, roots ...*pg.Node) []*pg.Node {
	var found []*pg.Node
	for _, root := range roots {
		sqltext.Walk(root, func(node *pg.Node) bool {
			if test(node) {
				found = append(found, node)
			}
			return true
		})
	}
	return found
}

func contains(test func(*pg.Node) bool, roots ...*pg.Node) bool {
	return slices.ContainsFunc(roots, func(root *pg.Node) bool { return sqltext.Contains(root, test) })
}

func columnRefs(roots ...*pg.Node) []*pg.Node {
	return collect(func(node *pg.Node) bool { return node.GetColumnRef() != nil }, roots...)
}

func hasColumns(node *pg.Node) bool { return len(columnRefs(node)) > 0 }

func windowCalls(sel *pg.SelectStmt) []*pg.Node {
	return collect(func(node *pg.Node) bool { return node.GetFuncCall().GetOver() != nil }, slices.Concat(sel.TargetList, sel.SortClause)...)
}

// keepsRows reports whether the select list and WHERE give each row a fixed fate. A set can be
// empty, and chance can go against a row, so that an older one takes its place.
func (u use) keepsRows() bool {
	mayDrop := func(node *pg.Node) bool {
		return u.s.query.ReturnsSet(node.GetFuncCall()) || functionName(node) == "random"
	}
	return !contains(mayDrop, u.sel.TargetList...) && !contains(mayDrop, u.sel.WhereClause)
}

func groups(sel *pg.SelectStmt) bool { return len(sel.GroupClause) > 0 || sel.HavingClause != nil }

// reshapes reports whether a SELECT groups, removes duplicates or has a window.
func reshapes(sel *pg.SelectStmt) bool {
	return groups(sel) || len(sel.DistinctClause) > 0 || len(windowCalls(sel)) > 0
}

func targetName(target *pg.Node) string { return catalog.TargetName(target.GetResTarget()) }

// resolved returns the expression that an ORDER BY, GROUP BY or DISTINCT ON item means,
// which may give the number or the name of an output column.
func resolved(sel *pg.SelectStmt, node *pg.Node) *pg.Node {
	number, name := int(node.GetAConst().GetIval().GetIval()), refName(node)
	for i, target := range sel.TargetList {
		value := target.GetResTarget().Val
		if isStar(value) {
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
