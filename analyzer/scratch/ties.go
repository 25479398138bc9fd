package scratch

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

var (
	orderedAggregates = []string{
		"array_agg", "string_agg", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg", "xmlagg",
	}
	// positionalWindows give different results to rows that sort equally. rank and the aggregates do not.
	positionalWindows = []string{"row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value"}
)

// BreakTiesAtRandom returns a query that chooses at random wherever the given one leaves the
// choice of rows, or their order in an aggregate, to the server. Each of its results is a valid result of the original.
func BreakTiesAtRandom(sql string) (string, error) {
	root, err := tree.Parse(sql)
	if err != nil {
		return "", err
	}
	random := pg.MakeSortByNode(pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("random")}, nil, -1),
		pg.SortByDir_SORTBY_DEFAULT, pg.SortByNulls_SORTBY_NULLS_DEFAULT, -1)
	tree.Walk(root, func(node *pg.Node) bool {
		shuffleSelect(node.GetSelectStmt(), random)
		call := node.GetFuncCall()
		if call == nil {
			return true
		}
		name := tree.LastWord(call.Funcname)
		switch {
		case call.Over != nil && call.Over.Name == "" && slices.Contains(positionalWindows, name):
			call.Over.OrderClause = append(call.Over.OrderClause, random)
		case call.Over == nil && !call.AggDistinct && slices.Contains(orderedAggregates, name):
			call.AggOrder = append(call.AggOrder, random)
		}
		return true
	})
	return tree.Deparse(root)
}

func shuffleSelect(query *pg.SelectStmt, random *pg.Node) {
	if !takesAnySortKey(query) {
		return
	}
	for _, window := range query.WindowClause {
		definition := window.GetWindowDef()
		if len(definition.OrderClause) > 0 && onlyPositional(query, definition.Name) {
			definition.OrderClause = append(definition.OrderClause, random)
		}
	}
	if len(query.DistinctClause)+len(query.SortClause) == 0 && query.LimitCount == nil && query.LimitOffset == nil {
		return
	}
	for _, key := range query.DistinctClause[min(len(query.SortClause), len(query.DistinctClause)):] {
		query.SortClause = append(query.SortClause,
			pg.MakeSortByNode(key, pg.SortByDir_SORTBY_DEFAULT, pg.SortByNulls_SORTBY_NULLS_DEFAULT, -1))
	}
	query.SortClause = append(query.SortClause, random)
}

// onlyPositional reports whether every function over a named window is one of positionalWindows.
func onlyPositional(query *pg.SelectStmt, window string) bool {
	only := true
	for _, target := range query.TargetList {
		tree.Walk(target, func(node *pg.Node) bool {
			if call := node.GetFuncCall(); call.GetOver().GetName() == window {
				only = only && slices.Contains(positionalWindows, tree.LastWord(call.Funcname))
			}
			return true
		})
	}
	return only
}

// takesAnySortKey is false for a set operation or a plain DISTINCT, which sort only by their
// own columns, and for WITH TIES, where another key would change the rows.
func takesAnySortKey(query *pg.SelectStmt) bool {
	return query != nil && query.Larg == nil && query.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES &&
		(len(query.DistinctClause) == 0 || query.DistinctClause[0].GetNode() != nil)
}

// Sorted reports whether a statement has an ORDER BY to which BreakTiesAtRandom can add a key.
func Sorted(statement sqltext.Statement) bool {
	query := statement.Node.GetSelectStmt()
	return takesAnySortKey(query) && len(query.SortClause) > 0
}
