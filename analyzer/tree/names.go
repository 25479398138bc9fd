package tree

import (
	"slices"
	"strings"

	"schemagen/internal/lists"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Word is one part of a dotted name, or "" for any other node, such as a star.
func Word(node *pg.Node) string { return node.GetString_().GetSval() }

// Words is the parts of a dotted name.
func Words(parts []*pg.Node) []string { return lists.Map(parts, Word) }

// LastWord is a dotted name without its qualifiers.
func LastWord(parts []*pg.Node) string {
	if len(parts) == 0 {
		return ""
	}
	return Word(parts[len(parts)-1])
}

// BuiltIn is the name of a function or operator, or "" if it names another schema than pg_catalog.
func BuiltIn(parts []*pg.Node) string {
	if len(parts) > 1 && Word(parts[0]) != "pg_catalog" {
		return ""
	}
	return LastWord(parts)
}

// RefName is the dotted name of a column reference, with "" for a star. It is nil for any other node.
func RefName(node *pg.Node) []string { return Words(node.GetColumnRef().GetFields()) }

// ColumnName is the last part of a column reference, "*" for a star, and "" for any other node.
func ColumnName(node *pg.Node) string {
	if IsStar(node) {
		return "*"
	}
	return LastWord(node.GetColumnRef().GetFields())
}

// IsStar reports whether a node is * or table.*.
func IsStar(node *pg.Node) bool {
	return node.GetColumnRef() != nil && LastWord(node.GetColumnRef().Fields) == ""
}

// FunctionName is the name of a call that may be to a built-in function, and "" for any other node.
func FunctionName(node *pg.Node) string { return BuiltIn(node.GetFuncCall().GetFuncname()) }

// TargetName is the name that the server gives an item of a select list.
func TargetName(target *pg.ResTarget) string {
	if target.Name != "" {
		return target.Name
	}
	if name := OutputName(target.Val); name != "" {
		return name
	}
	return "?column?"
}

// OutputName is the name that the server gives an expression's column, or "" if it finds none.
func OutputName(node *pg.Node) string {
	name, _ := figureName(node)
	return name
}

// figureName follows PostgreSQL's FigureColname. A good name is one that an enclosing cast or CASE keeps.
func figureName(node *pg.Node) (name string, good bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return LastWord(n.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		return LastWord(n.FuncCall.Funcname), true
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.Indirection) {
			if Word(step) != "" {
				return Word(step), true
			}
		}
		return figureName(n.AIndirection.Arg)
	case *pg.Node_CollateClause:
		return figureName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		return goodNameOr(n.TypeCast.Arg, LastWord(n.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return goodNameOr(n.CaseExpr.Defresult, "case")
	}
	name = constructName(node)
	return name, name != ""
}

func goodNameOr(node *pg.Node, fallback string) (string, bool) {
	if name, good := figureName(node); good {
		return name, true
	}
	return fallback, false
}

// constructName names the constructs that read like function calls.
func constructName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif"
		}
	case *pg.Node_AArrayExpr:
		return "array"
	case *pg.Node_RowExpr:
		return "row"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	case *pg.Node_GroupingFunc:
		return "grouping"
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_XmlExpr:
		return strings.ToLower(strings.TrimPrefix(n.XmlExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N"))
	case *pg.Node_SubLink:
		return sublinkName(n.SubLink)
	}
	return ""
}

func sublinkName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		if targets := Leftmost(link.Subselect.GetSelectStmt()).GetTargetList(); len(targets) > 0 {
			return TargetName(targets[0].GetResTarget())
		}
	}
	return ""
}
