package access

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (b *binder) exprs(s *scope, nodes []*pg.Node) []*expr {
	return tree.Map(nodes, func(node *pg.Node) *expr { return b.expr(s, node) })
}

func (b *binder) optionalExpr(s *scope, node *pg.Node) *expr {
	if node == nil {
		return nil
	}
	return b.expr(s, node)
}

// filter binds a WHERE or ON.
func (b *binder) filter(s *scope, node *pg.Node) *expr {
	e := b.optionalExpr(s, node)
	if e != nil && b.inQueryText() {
		e.markDecisive(node)
	}
	return e
}

// markDecisive follows the text and the bound tree together, and so stops at NOT.
func (e *expr) markDecisive(node *pg.Node) {
	e.decidesRows = e.node == node && e.form != columnForm
	connective := node.GetBoolExpr()
	switch {
	case connective.GetBoolop() == pg.BoolExprType_NOT_EXPR:
		e.decidesRows = false
	case connective != nil && len(connective.Args) == len(e.args):
		for i, arg := range e.args {
			arg.markDecisive(connective.Args[i])
		}
	case node.GetAExpr().GetKind() == pg.A_Expr_Kind_AEXPR_BETWEEN:
		for _, half := range e.args {
			half.node, half.decidesRows = node, true
		}
	}
}

func (b *binder) expr(s *scope, node *pg.Node) *expr {
	if b.spend(1); b.err != nil || node.GetNode() == nil {
		return opaque()
	}
	if ref := node.GetColumnRef(); ref != nil {
		return b.columnRef(s, ref)
	}
	e := b.compound(s, node)
	if b.inQueryText() && e.node == nil && e.form != columnForm {
		e.node = node
	}
	return e
}

func (b *binder) compound(s *scope, node *pg.Node) *expr {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return constant(n.AConst)
	case *pg.Node_ParamRef:
		if number := int(n.ParamRef.Number); number >= 1 && number <= len(b.arguments) {
			return b.arguments[number-1]
		}
		return &expr{form: parameterForm, typ: unknownType, index: int(n.ParamRef.Number), size: 1}
	case *pg.Node_AExpr:
		return b.operator(s, n.AExpr)
	case *pg.Node_BoolExpr:
		return b.boolExpr(s, n.BoolExpr)
	case *pg.Node_NullTest:
		return postfixTest(n.NullTest.Nulltesttype.String(), b.expr(s, n.NullTest.Arg))
	case *pg.Node_BooleanTest:
		return postfixTest(n.BooleanTest.Booltesttype.String(), b.expr(s, n.BooleanTest.Arg))
	case *pg.Node_TypeCast:
		return cast(b.expr(s, n.TypeCast.Arg), b.typeName(n.TypeCast.TypeName))
	case *pg.Node_CollateClause:
		arg := b.expr(s, n.CollateClause.Arg)
		return newExpr(collateForm, objectSQL(qualifiedName(n.CollateClause.Collname)), arg.typ, arg)
	case *pg.Node_FuncCall:
		return b.call(s, n.FuncCall)
	case *pg.Node_NamedArgExpr:
		named := opaque(b.expr(s, n.NamedArgExpr.Arg))
		named.name = n.NamedArgExpr.Name
		return named
	case *pg.Node_CoalesceExpr:
		return choice("COALESCE", b.exprs(s, n.CoalesceExpr.Args)...)
	case *pg.Node_MinMaxExpr:
		return choice(minMaxName(n.MinMaxExpr), b.exprs(s, n.MinMaxExpr.Args)...)
	case *pg.Node_CaseExpr:
		return b.caseExpr(s, n.CaseExpr)
	case *pg.Node_RowExpr:
		return newExpr(rowForm, "", unknownType, b.exprs(s, n.RowExpr.Args)...)
	case *pg.Node_AArrayExpr:
		return array(b.exprs(s, n.AArrayExpr.Elements))
	case *pg.Node_AIndirection:
		return b.indirection(s, n.AIndirection)
	case *pg.Node_SubLink:
		return b.subLink(s, n.SubLink)
	case *pg.Node_SqlvalueFunction:
		name := keywordName(n.SqlvalueFunction)
		return newExpr(keywordForm, name, builtInType(keywordTypes[name]))
	case *pg.Node_GroupingFunc:
		return newExpr(aggregateForm, "grouping", builtInType("int4"), b.exprs(s, n.GroupingFunc.Args)...)
	case *pg.Node_CurrentOfExpr:
		// A cursor's row is found by its ctid.
		return opaque(cmp.Or(s.unlisted("ctid"), opaque()))
	}
	return b.unusual(s, node)
}

// unusual binds the columns and subqueries inside XML and JSON syntax.
func (b *binder) unusual(s *scope, node *pg.Node) *expr {
	var parts []*expr
	aggregates := false
	tree.Walk(node, func(part *pg.Node) bool {
		aggregates = aggregates || part.GetJsonArrayAgg() != nil || part.GetJsonObjectAgg() != nil
		switch {
		case part.GetColumnRef() != nil || part.GetSubLink() != nil || part.GetFuncCall() != nil:
			parts = append(parts, b.expr(s, part))
		case part.GetSelectStmt() != nil:
			parts = append(parts, b.subLink(s, &pg.SubLink{SubLinkType: pg.SubLinkType_ARRAY_SUBLINK, Subselect: part}))
		default:
			return true
		}
		return false
	})
	e := opaque(parts...)
	if aggregates {
		e.form = aggregateForm
		s.level.aggregates = append(s.level.aggregates, e)
	}
	return e
}

func constant(c *pg.A_Const) *expr {
	switch value := c.Val.(type) {
	case *pg.A_Const_Ival:
		return newExpr(numberForm, strconv.Itoa(int(value.Ival.Ival)), builtInType("int4"))
	case *pg.A_Const_Fval:
		if _, err := strconv.ParseInt(value.Fval.Fval, 0, 64); err == nil {
			return newExpr(numberForm, value.Fval.Fval, builtInType("int8"))
		}
		return newExpr(numberForm, value.Fval.Fval, builtInType("numeric"))
	case *pg.A_Const_Boolval:
		return newExpr(booleanForm, strconv.FormatBool(value.Boolval.Boolval), boolType)
	case *pg.A_Const_Sval:
		return newExpr(stringForm, value.Sval.Sval, unknownType)
	case *pg.A_Const_Bsval:
		return opaque()
	}
	return newExpr(nullForm, "", unknownType)
}

func postfixTest(test string, arg *expr) *expr {
	test = strings.Replace(strings.ReplaceAll(test, "_", " "), "UNKNOWN", "NULL", 1)
	return newExpr(testForm, test, boolType, arg)
}

func (b *binder) boolExpr(s *scope, node *pg.BoolExpr) *expr {
	args := b.exprs(s, node.Args)
	switch node.Boolop {
	case pg.BoolExprType_NOT_EXPR:
		return negate(args[0])
	case pg.BoolExprType_AND_EXPR:
		return connect(andForm, args...)
	}
	return connect(orForm, args...)
}

func array(values []*expr) *expr {
	return newExpr(arrayForm, "", arrayType(commonTypeOf(values)), values...)
}

func choice(name string, args ...*expr) *expr {
	return newExpr(choiceForm, name, commonTypeOf(args), args...)
}

// simpleCase names a CASE that compares one value, which the planner tells from a searched one.
const simpleCase = "simple"

func (b *binder) caseExpr(s *scope, node *pg.CaseExpr) *expr {
	subject, name := b.optionalExpr(s, node.Arg), ""
	var args, results []*expr
	for _, when := range node.Args {
		condition, result := b.expr(s, when.GetCaseWhen().Expr), b.expr(s, when.GetCaseWhen().Result)
		if subject != nil {
			b.spend(subject.size)
			condition, name = compare("=", subject, condition), simpleCase
		}
		args, results = append(args, condition, result), append(results, result)
	}
	otherwise := newExpr(nullForm, "", unknownType)
	if node.Defresult != nil {
		otherwise = b.expr(s, node.Defresult)
	}
	return newExpr(caseForm, name, commonTypeOf(append(results, otherwise)), append(args, otherwise)...)
}

func (b *binder) indirection(s *scope, node *pg.A_Indirection) *expr {
	e := b.expr(s, node.Arg)
	for _, step := range node.Indirection {
		switch index := step.GetAIndices(); {
		case index == nil:
			e = opaque(e)
		case index.IsSlice:
			e = newExpr(opaqueForm, "", e.typ, e, b.expr(s, index.Lidx), b.expr(s, index.Uidx))
		default:
			e = newExpr(subscriptForm, "", elementType(e.typ), e, b.expr(s, index.Uidx))
		}
	}
	return e
}

func (b *binder) subLink(s *scope, link *pg.SubLink) *expr {
	tested := b.optionalExpr(s, link.Testexpr)
	e := newExpr(subqueryForm, "", unknownType)
	e.subquery = b.statement(s, link.Subselect)
	for _, outer := range e.subquery.outerColumns {
		e.size += outer.size
	}
	if len(e.subquery.outputs) > 0 {
		e.typ = e.subquery.outputs[0].typ
	}
	operator := tree.LastWord(link.OperName)
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		e.name, e.typ = existsQuery, boolType
	case pg.SubLinkType_ARRAY_SUBLINK:
		e.name, e.typ = arrayQuery, arrayType(e.typ)
	case pg.SubLinkType_ANY_SUBLINK:
		e.name = anyQuery
		if operator == "" {
			operator = "="
		}
		return newExpr(anyForm, operator, boolType, tested, e)
	case pg.SubLinkType_ALL_SUBLINK:
		e.name = allQuery
		return newExpr(allForm, operator, boolType, tested, e)
	}
	return e
}

func minMaxName(node *pg.MinMaxExpr) string { return strings.TrimPrefix(node.Op.String(), "IS_") }

func keywordName(node *pg.SQLValueFunction) string {
	return strings.TrimSuffix(strings.TrimPrefix(node.Op.String(), "SVFOP_"), "_N")
}
