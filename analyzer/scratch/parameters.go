package scratch

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Use says how a statement uses one parameter. Its column names are as written, and not resolved.
type Use struct {
	// Columns are the names that the parameter is stored in, compared with or given as an alias, the likeliest first.
	Columns []string
	// Stored is set where an INSERT or UPDATE writes it.
	Stored        bool
	Limit, Offset bool
	// Switch is set where it is tested for null.
	Switch bool
}

// Parameters returns the use of each of a statement's parameters, $1 first.
func Parameters(statement sqltext.Statement) []Use {
	var uses []Use
	each := func(root *pg.Node, note func(*Use)) {
		tree.Walk(root, func(node *pg.Node) bool {
			if number := int(node.GetParamRef().GetNumber()); number > 0 {
				uses = append(uses, make([]Use, max(0, number-len(uses)))...)
				note(&uses[number-1])
			}
			return node == root || node.GetSelectStmt().GetFromClause() == nil
		})
	}
	name := func(root *pg.Node, column string, stored bool) {
		if root == nil || column == "" {
			return
		}
		each(root, func(use *Use) {
			if use.Stored = use.Stored || stored; !slices.Contains(use.Columns, column) {
				use.Columns = append(use.Columns, column)
			}
		})
	}
	var comparisons [][2]string
	compare := func(left, right *pg.Node) {
		lefts, rights := members(left), members(right)
		for i := range min(len(lefts), len(rights)) {
			name(rights[i], columnName(lefts[i]), false)
			name(lefts[i], columnName(rights[i]), false)
			comparisons = append(comparisons, [2]string{columnName(lefts[i]), columnName(rights[i])})
		}
	}

	tree.Walk(statement.Node, func(node *pg.Node) bool {
		switch n := node.GetNode().(type) {
		case *pg.Node_ParamRef:
			each(node, func(*Use) {})
		case *pg.Node_InsertStmt:
			values := members(n.InsertStmt.SelectStmt)
			for i := range min(len(values), len(n.InsertStmt.Cols)) {
				column := n.InsertStmt.Cols[i].GetResTarget().GetName()
				name(values[i], column, true)
				comparisons = append(comparisons, [2]string{column, columnName(values[i])})
			}
		case *pg.Node_UpdateStmt:
			for _, target := range n.UpdateStmt.TargetList {
				name(target.GetResTarget().GetVal(), target.GetResTarget().GetName(), true)
			}
		case *pg.Node_ResTarget:
			name(n.ResTarget.Val, n.ResTarget.Name, false)
		case *pg.Node_RangeFunction:
			nameUnnested(n.RangeFunction, name)
		case *pg.Node_AExpr:
			compare(n.AExpr.Lexpr, n.AExpr.Rexpr)
		case *pg.Node_SubLink:
			compare(n.SubLink.Testexpr, n.SubLink.Subselect)
		case *pg.Node_NullTest:
			each(n.NullTest.Arg, func(use *Use) { use.Switch = true })
		case *pg.Node_SelectStmt:
			if limit := n.SelectStmt.LimitCount; limit != nil {
				each(limit, func(use *Use) { use.Limit = true })
			}
			if offset := n.SelectStmt.LimitOffset; offset != nil {
				each(offset, func(use *Use) { use.Offset = true })
			}
		}
		return true
	})
	for i := range uses {
		uses[i].Columns = withCompared(uses[i].Columns, comparisons)
	}
	return uses
}

// withCompared puts first the columns that a parameter's alias is compared with, as in
// unnest($1) AS task_id ... WHERE t.id = input.task_id.
func withCompared(names []string, comparisons [][2]string) []string {
	var compared []string
	for _, pair := range comparisons {
		for side, column := range pair {
			if other := pair[1-side]; other != "" && slices.Contains(names, column) && !slices.Contains(names, other) {
				compared = append(compared, other)
			}
		}
	}
	return append(names, compared...)
}

// nameUnnested handles unnest($1, $2) AS t(a, b).
func nameUnnested(function *pg.RangeFunction, name func(*pg.Node, string, bool)) {
	call := function.Functions[0].GetList().GetItems()[0].GetFuncCall()
	columns := function.GetAlias().GetColnames()
	for i, argument := range call.GetArgs() {
		column := function.GetAlias().GetAliasname()
		if i < len(columns) {
			column = columns[i].GetString_().GetSval()
		}
		name(argument, column, false)
	}
}

// members returns the parts of a row, a select list or a first row of VALUES; else the node itself.
func members(node *pg.Node) []*pg.Node {
	query := node.GetSelectStmt()
	switch {
	case node == nil:
		return nil
	case node.GetRowExpr() != nil:
		return node.GetRowExpr().Args
	case query == nil:
		return []*pg.Node{node}
	case len(query.ValuesLists) > 0:
		return query.ValuesLists[0].GetList().GetItems()
	}
	values := make([]*pg.Node, len(query.TargetList))
	for i, target := range query.TargetList {
		values[i] = target.GetResTarget().GetVal()
	}
	return values
}

// columnName returns the column that an expression is, under casts and functions such as lower.
func columnName(node *pg.Node) string {
	if cast := node.GetTypeCast(); cast != nil {
		return columnName(cast.Arg)
	}
	if arguments := node.GetFuncCall().GetArgs(); len(arguments) > 0 {
		return columnName(arguments[len(arguments)-1])
	}
	fields := node.GetColumnRef().GetFields()
	if len(fields) == 0 {
		return ""
	}
	return tree.LastWord(fields)
}
