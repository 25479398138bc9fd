package partitioning

import (
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"schemagen/analyzer/tree"
)

// respelled returns a purge that is written another way as DELETE ... WHERE column < cutoff, or nil.
// Month ends and changes of the clock keep the two from being exactly equal.
func respelled(node *pg.Node) *pg.Node {
	counted := countedDelete(node.GetSelectStmt())
	if counted != nil {
		node = counted
	}
	filter := ageFilter(node.GetDeleteStmt().GetWhereClause())
	if counted == nil && filter == nil {
		return nil
	}
	plain := proto.Clone(node).(*pg.Node)
	if filter != nil {
		plain.GetDeleteStmt().WhereClause = filter
	}
	if counted != nil {
		plain.GetDeleteStmt().ReturningList = nil
	}
	return plain
}

// countedDelete returns the DELETE of WITH gone AS (DELETE ... RETURNING 1) SELECT count(*) FROM gone.
func countedDelete(query *pg.SelectStmt) *pg.Node {
	ctes, targets := query.GetWithClause().GetCtes(), query.GetTargetList()
	if len(ctes) != 1 || len(targets) != 1 ||
		tree.BuiltIn(targets[0].GetResTarget().Val.GetFuncCall().GetFuncname()) != "count" {
		return nil
	}
	if body := ctes[0].GetCommonTableExpr().Ctequery; body.GetDeleteStmt() != nil {
		return body
	}
	return nil
}

// ageFilter solves ts + span < moment, moment - ts > span and age(ts) > span for the column, or is nil.
func ageFilter(filter *pg.Node) *pg.Node {
	lesser, greater := filter.GetAExpr().GetLexpr(), filter.GetAExpr().GetRexpr()
	switch operatorOf(filter) {
	case ">", ">=":
		lesser, greater = greater, lesser
	case "<", "<=":
	default:
		return nil
	}
	sum, difference, call := lesser.GetAExpr(), greater.GetAExpr(), greater.GetFuncCall()
	switch {
	case operatorOf(lesser) == "+" && sum.Lexpr.GetColumnRef() != nil:
		return operation(sum.Lexpr, "<", operation(greater, "-", sum.Rexpr))
	case operatorOf(greater) == "-" && difference.Rexpr.GetColumnRef() != nil:
		return operation(difference.Rexpr, "<", operation(difference.Lexpr, "-", lesser))
	case tree.BuiltIn(call.GetFuncname()) == "age" && len(call.Args) == 1:
		return operation(call.Args[0], "<",
			operation(pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("now")}, nil, 0), "-", lesser))
	}
	return nil
}

// operatorOf is the name of a binary operator, or "".
func operatorOf(node *pg.Node) string {
	if expr := node.GetAExpr(); expr.GetKind() == pg.A_Expr_Kind_AEXPR_OP && expr.Lexpr != nil {
		return tree.BuiltIn(expr.Name)
	}
	return ""
}

func operation(left *pg.Node, operator string, right *pg.Node) *pg.Node {
	return pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode(operator)}, left, right, 0)
}
