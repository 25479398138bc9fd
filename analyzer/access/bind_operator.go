package access

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

func (b *binder) operator(s *scope, node *pg.A_Expr) *expr {
	name := tree.LastWord(node.Name)
	if node.Lexpr == nil {
		arg := b.expr(s, node.Rexpr)
		return newExpr(operatorForm, name, arg.typ, arg)
	}
	left := b.expr(s, node.Lexpr)
	if list := node.Rexpr.GetList(); list != nil {
		return b.againstList(node.Kind, name, left, b.exprs(s, list.Items))
	}
	right := b.expr(s, node.Rexpr)
	switch node.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return newExpr(anyForm, name, boolType, left, elements(right))
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return newExpr(allForm, name, boolType, left, elements(right))
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return compare(isDistinct, left, right)
	case pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return compare(isNotDistinct, left, right)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return choice("NULLIF", left, right)
	}
	return newExpr(operatorForm, name, operatorType(name, left.typ, right.typ), left, right)
}

// againstList binds IN and BETWEEN.
func (b *binder) againstList(kind pg.A_Expr_Kind, name string, left *expr, list []*expr) *expr {
	var e *expr
	switch {
	case kind != pg.A_Expr_Kind_AEXPR_IN:
		b.spend(left.size)
		low, high := list[0], list[1]
		if strings.HasSuffix(name, "SYMMETRIC") {
			b.spend(low.size + high.size)
			low, high = choice("LEAST", low, high), choice("GREATEST", low, high)
		}
		e = connect(andForm, compare(">=", left, low), compare("<=", left, high))
	case left.form == rowForm || len(list) == 1 || array(list).hasForm(columnForm):
		b.spend(left.size * len(list))
		e = connect(orForm, tree.Map(list, func(value *expr) *expr { return compare("=", left, value) })...)
	default:
		e = newExpr(anyForm, "=", boolType, left, array(list))
	}
	if name == "<>" || strings.HasPrefix(name, "NOT") {
		return negate(e)
	}
	return e
}

var simpleArrayLiteral = regexp.MustCompile(`^\{[\w.-]+(, ?[\w.-]+)*\}$`)

// elements gives an array constant after ANY or ALL the form of an IN list.
func elements(e *expr) *expr {
	inner := e.uncast()
	if inner.form != stringForm || !simpleArrayLiteral.MatchString(inner.name) || strings.Contains(strings.ToLower(inner.name), "null") {
		return e
	}
	list := array(tree.Map(strings.Split(strings.Trim(inner.name, "{}"), ","), func(text string) *expr {
		return newExpr(stringForm, strings.TrimSpace(text), unknownType)
	}))
	if e.form == castForm {
		return cast(list, e.typ)
	}
	return list
}

// cast applies an array's cast to its elements, as the server does.
func cast(value *expr, to *catalog.Type) *expr {
	if value.form != arrayForm || len(value.args) == 0 || !to.Array || value.args[0].typ.Array {
		return newExpr(castForm, "", to, value)
	}
	return array(tree.Map(value.args, func(element *expr) *expr { return cast(element, elementType(to)) }))
}
