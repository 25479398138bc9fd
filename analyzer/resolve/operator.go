package resolve

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func (b *binder) operator(s *scope, node *pg.A_Expr) *Expr {
	name := tree.LastWord(node.Name)
	if node.Lexpr == nil {
		arg := b.expr(s, node.Rexpr)
		return NewExpr(Operator, name, arg.Type, arg)
	}
	left := b.expr(s, node.Lexpr)
	if list := node.Rexpr.GetList(); list != nil {
		return b.againstList(node.Kind, name, left, b.exprs(s, list.Items))
	}
	right := b.expr(s, node.Rexpr)
	switch node.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return NewExpr(Any, name, catalog.BoolType, left, elements(right))
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return NewExpr(All, name, catalog.BoolType, left, elements(right))
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return Compare(IsDistinct, left, right)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return Compare(IsNotDistinct, left, right)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return choice("NULLIF", left, right)
	}
	return NewExpr(Operator, name, operatorType(name, left.Type, right.Type), left, right)
}

// againstList resolves IN and BETWEEN.
func (b *binder) againstList(kind pg.A_Expr_Kind, name string, left *Expr, list []*Expr) *Expr {
	var e *Expr
	switch {
	case kind != pg.A_Expr_Kind_AEXPR_IN:
		b.spend(left.size)
		low, high := list[0], list[1]
		if strings.HasSuffix(name, "SYMMETRIC") {
			b.spend(low.size + high.size)
			low, high = choice("LEAST", low, high), choice("GREATEST", low, high)
		}
		e = Connect(And, Compare(">=", left, low), Compare("<=", left, high))
	case left.Form == Row || len(list) == 1 || NewArray(list).HasForm(Column):
		b.spend(left.size * len(list))
		e = Connect(Or, lists.Map(list, func(value *Expr) *Expr { return Compare("=", left, value) })...)
	default:
		e = NewExpr(Any, "=", catalog.BoolType, left, NewArray(list))
	}
	if name == "<>" || strings.HasPrefix(name, "NOT") {
		return Negate(e)
	}
	return e
}

var simpleArrayLiteral = regexp.MustCompile(`^\{[\w.-]+(, ?[\w.-]+)*\}$`)

// elements gives an array constant after ANY or ALL the form of an IN list.
func elements(e *Expr) *Expr {
	inner := e.Uncast()
	if inner.Form != String || !simpleArrayLiteral.MatchString(inner.Name) ||
		strings.Contains(strings.ToLower(inner.Name), "null") {
		return e
	}
	list := NewArray(lists.Map(strings.Split(strings.Trim(inner.Name, "{}"), ","), func(text string) *Expr {
		return NewExpr(String, strings.TrimSpace(text), catalog.UnknownType)
	}))
	if e.Form == Cast {
		return cast(list, e.Type)
	}
	return list
}

// cast applies an array's cast to its elements, as the server does.
func cast(value *Expr, to *catalog.Type) *Expr {
	if value.Form != Array || len(value.Args) == 0 || !to.Array || value.Args[0].Type.Array {
		return NewExpr(Cast, "", to, value)
	}
	return NewArray(lists.Map(value.Args, func(element *Expr) *Expr { return cast(element, to.Element()) }))
}
