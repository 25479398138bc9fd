package tree

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// parenthesized returns a tree that keeps its meaning when printed. pg_query leaves out the
// parentheses of some operands, so that (a AND b)::int would come out as a AND b::int.
func parenthesized(node *pg.Node) *pg.Node {
	needed := false
	Walk(node, func(node *pg.Node) bool {
		needed = needed || len(bareOperands(node)) > 0
		return !needed
	})
	if !needed {
		return node
	}
	node = Copy(node)
	Walk(node, func(node *pg.Node) bool {
		for _, operand := range bareOperands(node) {
			// A row of one value prints as that value in parentheses.
			operand.Node = &pg.Node_RowExpr{RowExpr: &pg.RowExpr{
				Args: []*pg.Node{{Node: operand.Node}}, RowFormat: pg.CoercionForm_COERCE_IMPLICIT_CAST,
			}}
		}
		return true
	})
	return node
}

// bareOperands returns the operands of a node that need parentheses and would get none.
func bareOperands(node *pg.Node) (bare []*pg.Node) {
	check := func(needs func(*pg.Node) bool, operands ...*pg.Node) {
		for _, operand := range operands {
			if needs(operand) {
				bare = append(bare, operand)
			}
		}
	}
	switch n := node.Node.(type) {
	case *pg.Node_TypeCast:
		check(isPhrase, n.TypeCast.Arg)
	case *pg.Node_CollateClause:
		check(isPhrase, n.CollateClause.Arg)
	case *pg.Node_NullTest:
		check(func(arg *pg.Node) bool { return arg.GetBoolExpr() != nil || isDistinctTest(arg) }, n.NullTest.Arg)
	case *pg.Node_BooleanTest:
		check(isDistinctTest, n.BooleanTest.Arg)
	case *pg.Node_SubLink:
		check(isCondition, n.SubLink.Testexpr)
	case *pg.Node_AIndirection:
		check(func(arg *pg.Node) bool {
			return isTest(arg) || arg.GetCollateClause() != nil ||
				arg.GetAArrayExpr() != nil || arg.GetCaseExpr() != nil || arg.GetCoalesceExpr() != nil ||
				arg.GetMinMaxExpr() != nil
		}, n.AIndirection.Arg)
	case *pg.Node_FuncCall:
		if isAtTimeZone(node) {
			check(func(zone *pg.Node) bool { return zone.GetAExpr() != nil || isPhrase(zone) }, n.FuncCall.Args[0])
			check(isTest, n.FuncCall.Args[1])
		}
	case *pg.Node_AExpr:
		switch expr := n.AExpr; expr.Kind {
		case pg.A_Expr_Kind_AEXPR_NULLIF:
		case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_DISTINCT:
			check(func(arg *pg.Node) bool {
				underPrefix := expr.Lexpr == nil && (isAtTimeZone(arg) || arg.GetCollateClause() != nil)
				return underPrefix || arg.GetBooleanTest() != nil || arg.GetSubLink().GetTestexpr() != nil
			}, expr.Lexpr, expr.Rexpr)
		case pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
			check(isCondition, expr.Lexpr)
		default:
			check(isCondition, expr.Lexpr, expr.Rexpr)
			check(func(bound *pg.Node) bool { return isCondition(bound) || isPhrase(bound) },
				expr.Rexpr.GetList().GetItems()...)
		}
	}
	return bare
}

func isAtTimeZone(node *pg.Node) bool {
	call := node.GetFuncCall()
	return call.GetFuncformat() == pg.CoercionForm_COERCE_SQL_SYNTAX && len(call.Args) == 2 &&
		LastWord(call.Funcname) == "timezone"
}

func isDistinctTest(node *pg.Node) bool {
	kind := node.GetAExpr().GetKind()
	return kind == pg.A_Expr_Kind_AEXPR_DISTINCT || kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT
}

// isTest is true for the conditions that are not operators.
func isTest(node *pg.Node) bool {
	return node.GetBoolExpr() != nil || node.GetNullTest() != nil || node.GetBooleanTest() != nil ||
		node.GetSubLink().GetTestexpr() != nil
}

// isPhrase reports whether an expression is written with keywords between or after its operands.
func isPhrase(node *pg.Node) bool {
	return isTest(node) || isAtTimeZone(node) || node.GetCollateClause() != nil
}

func isCondition(node *pg.Node) bool {
	expr := node.GetAExpr()
	if expr == nil || expr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
		return isTest(node)
	}
	comparisons := []string{"=", "<>", "<", "<=", ">", ">="}
	return expr.Kind != pg.A_Expr_Kind_AEXPR_OP || slices.Contains(comparisons, expr.Name[0].GetString_().GetSval())
}
