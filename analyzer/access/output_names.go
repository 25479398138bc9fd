package access

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// outputName is the name that the server gives a result column that has no alias.
func outputName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastWord(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		return cmp.Or(lastWord(n.AIndirection.Indirection), outputName(n.AIndirection.Arg))
	case *pg.Node_FuncCall:
		return lastWord(n.FuncCall.Funcname)
	case *pg.Node_TypeCast:
		return cmp.Or(outputName(innermost(node)), lastWord(n.TypeCast.TypeName.Names))
	case *pg.Node_CollateClause:
		return outputName(n.CollateClause.Arg)
	case *pg.Node_CaseExpr:
		return cmp.Or(outputName(innermost(node)), "case")
	case *pg.Node_SubLink:
		return subLinkName(n.SubLink)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(minMaxName(n.MinMaxExpr))
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(keywordName(n.SqlvalueFunction))
	}
	return ""
}

// innermost looks through casts and to the default of CASE, whose own names are only fallbacks.
func innermost(node *pg.Node) *pg.Node {
	for {
		switch n := node.GetNode().(type) {
		case *pg.Node_TypeCast:
			node = n.TypeCast.Arg
		case *pg.Node_CaseExpr:
			node = n.CaseExpr.Defresult
		default:
			return node
		}
	}
}

func subLinkName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		if targets := link.Subselect.GetSelectStmt().GetTargetList(); len(targets) > 0 {
			return cmp.Or(targets[0].GetResTarget().Name, outputName(targets[0].GetResTarget().Val))
		}
	}
	return ""
}
