package tree

import (
	"errors"
	"reflect"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Deparse prints a statement, an expression, a type name, or an item of a select list, FROM or ORDER BY.
func Deparse(node *pg.Node) (string, error) {
	if node.GetNode() == nil {
		return "", errors.New("nothing to print")
	}
	statement, prefix := asStatement(parenthesized(node))
	sql, err := pg.Deparse(&pg.ParseResult{Stmts: []*pg.RawStmt{{Stmt: statement}}})
	return strings.TrimPrefix(sql, prefix), err
}

// asStatement wraps a node in a SELECT, and returns the text that this puts before it.
func asStatement(node *pg.Node) (*pg.Node, string) {
	if strings.HasSuffix(reflect.TypeOf(node.Node).Elem().Name(), "Stmt") {
		return node, ""
	}
	wrapper := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT}
	prefix := "SELECT "
	switch n := node.Node.(type) {
	case *pg.Node_ResTarget:
		wrapper.TargetList = []*pg.Node{node}
	case *pg.Node_RangeVar, *pg.Node_JoinExpr, *pg.Node_RangeSubselect, *pg.Node_RangeFunction,
		*pg.Node_RangeTableSample:
		wrapper.FromClause, prefix = []*pg.Node{node}, "SELECT FROM "
	case *pg.Node_SortBy:
		wrapper.SortClause, prefix = []*pg.Node{node}, "SELECT ORDER BY "
	case *pg.Node_TypeName:
		cast := &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: pg.MakeParamRefNode(1, 0),
			TypeName: n.TypeName}}}
		wrapper.TargetList, prefix = []*pg.Node{pg.MakeResTargetNodeWithVal(cast, 0)}, "SELECT $1::"
	default:
		wrapper.TargetList = []*pg.Node{pg.MakeResTargetNodeWithVal(node, 0)}
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: wrapper}}, prefix
}

// Direction prints what follows the expression in a key of ORDER BY, such as " DESC NULLS LAST".
func Direction(key *pg.SortBy) string {
	by := pg.MakeSortByNode(pg.MakeAConstIntNode(1, 0), key.SortbyDir, key.SortbyNulls, 0)
	by.GetSortBy().UseOp = key.UseOp
	sql, _ := Deparse(by)
	return strings.TrimPrefix(sql, "1")
}
