package resolve

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func (b *binder) exprs(s *scope, nodes []*pg.Node) []*Expr {
	return lists.Map(nodes, func(node *pg.Node) *Expr { return b.expr(s, node) })
}

func (b *binder) optionalExpr(s *scope, node *pg.Node) *Expr {
	if node == nil {
		return nil
	}
	return b.expr(s, node)
}

// filter resolves a WHERE or ON.
func (b *binder) filter(s *scope, node *pg.Node) *Expr {
	e := b.optionalExpr(s, node)
	if e != nil && b.inOwnText() {
		e.markDecisive(node)
	}
	return e
}

// markDecisive sets DecidesRows. It follows the parse tree and e together, and so stops at NOT.
func (e *Expr) markDecisive(node *pg.Node) {
	e.DecidesRows = e.Node == node && e.Form != Column
	connective := node.GetBoolExpr()
	switch {
	case connective.GetBoolop() == pg.BoolExprType_NOT_EXPR:
		e.DecidesRows = false
	case connective != nil && len(connective.Args) == len(e.Args):
		for i, arg := range e.Args {
			arg.markDecisive(connective.Args[i])
		}
	case node.GetAExpr().GetKind() == pg.A_Expr_Kind_AEXPR_BETWEEN:
		for _, half := range e.Args {
			half.Node, half.DecidesRows = node, true
		}
	}
}

func (b *binder) expr(s *scope, node *pg.Node) (e *Expr) {
	if b.spend(1); b.err != nil || node.GetNode() == nil {
		return NewOpaque()
	}
	if ref := node.GetColumnRef(); ref != nil {
		e = b.columnRef(s, ref)
	} else if e = b.compound(s, node); b.inOwnText() && e.Node == nil && e.Form != Column {
		e.Node = node
	}
	if b.recordsDetails() {
		b.Exprs[node] = e
	}
	return e
}

func (b *binder) compound(s *scope, node *pg.Node) *Expr {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return constant(n.AConst)
	case *pg.Node_ParamRef:
		if number := int(n.ParamRef.Number); number >= 1 && number <= len(b.arguments) {
			return b.arguments[number-1]
		}
		return &Expr{Form: Parameter, Type: catalog.UnknownType, Index: int(n.ParamRef.Number), size: 1}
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
		return NewExpr(Collate, objectSQL(qualifiedName(n.CollateClause.Collname)), arg.Type, arg)
	case *pg.Node_FuncCall:
		return b.call(s, n.FuncCall)
	case *pg.Node_NamedArgExpr:
		named := NewOpaque(b.expr(s, n.NamedArgExpr.Arg))
		named.Name = n.NamedArgExpr.Name
		return named
	case *pg.Node_CoalesceExpr:
		return choice("COALESCE", b.exprs(s, n.CoalesceExpr.Args)...)
	case *pg.Node_MinMaxExpr:
		return choice(strings.ToUpper(tree.OutputName(node)), b.exprs(s, n.MinMaxExpr.Args)...)
	case *pg.Node_CaseExpr:
		return b.caseExpr(s, n.CaseExpr)
	case *pg.Node_RowExpr:
		return NewRow(b.exprs(s, n.RowExpr.Args))
	case *pg.Node_AArrayExpr:
		return NewArray(b.exprs(s, n.AArrayExpr.Elements))
	case *pg.Node_AIndirection:
		return b.indirection(s, n.AIndirection)
	case *pg.Node_SubLink:
		return b.subLink(s, n.SubLink)
	case *pg.Node_SqlvalueFunction:
		name := strings.ToUpper(tree.OutputName(node))
		return NewExpr(Keyword, name, catalog.BuiltIn(cmp.Or(keywordTypes[name], "name")))
	case *pg.Node_GroupingFunc:
		return NewExpr(Aggregate, "grouping", catalog.BuiltIn("int4"), b.exprs(s, n.GroupingFunc.Args)...)
	case *pg.Node_CurrentOfExpr:
		// A cursor's row is found by its ctid.
		return NewOpaque(cmp.Or(s.unlisted("ctid"), NewOpaque()))
	}
	return b.unusual(s, node)
}

// unusual resolves the columns and queries inside any other node, such as XML and JSON syntax.
func (b *binder) unusual(s *scope, node *pg.Node) *Expr {
	var parts []*Expr
	aggregates := false
	tree.Walk(node, func(part *pg.Node) bool {
		aggregates = aggregates || part.GetJsonArrayAgg() != nil || part.GetJsonObjectAgg() != nil
		switch {
		case part.GetColumnRef() != nil || part.GetSubLink() != nil || part.GetFuncCall() != nil:
			parts = append(parts, b.expr(s, part))
		case part.GetSelectStmt() != nil || part.GetInsertStmt() != nil || part.GetUpdateStmt() != nil ||
			part.GetDeleteStmt() != nil || part.GetMergeStmt() != nil:
			parts = append(parts, b.subLink(s, &pg.SubLink{SubLinkType: pg.SubLinkType_ARRAY_SUBLINK, Subselect: part}))
		default:
			return true
		}
		return false
	})
	e := NewOpaque(parts...)
	if aggregates {
		e.Form = Aggregate
		s.level.Aggregates = append(s.level.Aggregates, e)
	}
	return e
}

func constant(c *pg.A_Const) *Expr {
	switch value := c.Val.(type) {
	case *pg.A_Const_Ival:
		return NewExpr(Number, strconv.Itoa(int(value.Ival.Ival)), catalog.BuiltIn("int4"))
	case *pg.A_Const_Fval:
		if _, err := strconv.ParseInt(value.Fval.Fval, 0, 64); err == nil {
			return NewExpr(Number, value.Fval.Fval, catalog.BuiltIn("int8"))
		}
		return NewExpr(Number, value.Fval.Fval, catalog.BuiltIn("numeric"))
	case *pg.A_Const_Boolval:
		return NewExpr(Boolean, strconv.FormatBool(value.Boolval.Boolval), catalog.BoolType)
	case *pg.A_Const_Sval:
		return NewExpr(String, value.Sval.Sval, catalog.UnknownType)
	case *pg.A_Const_Bsval:
		return NewOpaque()
	}
	return NewExpr(Null, "", catalog.UnknownType)
}

func postfixTest(test string, arg *Expr) *Expr {
	test = strings.Replace(strings.ReplaceAll(test, "_", " "), "UNKNOWN", "NULL", 1)
	return NewExpr(Test, test, catalog.BoolType, arg)
}

func (b *binder) boolExpr(s *scope, node *pg.BoolExpr) *Expr {
	args := b.exprs(s, node.Args)
	switch node.Boolop {
	case pg.BoolExprType_NOT_EXPR:
		return Negate(args[0])
	case pg.BoolExprType_AND_EXPR:
		return Connect(And, args...)
	}
	return Connect(Or, args...)
}

// NewArray makes an ARRAY[...] of the values.
func NewArray(values []*Expr) *Expr {
	return NewExpr(Array, "", CommonTypeOf(values).ArrayOf(), values...)
}

func choice(name string, args ...*Expr) *Expr {
	return NewExpr(Choice, name, CommonTypeOf(args), args...)
}

// SimpleCase is the name of CASE x WHEN ..., which the planner does not treat like CASE WHEN x = ....
const SimpleCase = "simple"

func (b *binder) caseExpr(s *scope, node *pg.CaseExpr) *Expr {
	subject, name := b.optionalExpr(s, node.Arg), ""
	var args, results []*Expr
	for _, when := range node.Args {
		condition, result := b.expr(s, when.GetCaseWhen().Expr), b.expr(s, when.GetCaseWhen().Result)
		if subject != nil {
			b.spend(subject.size)
			condition, name = Compare("=", subject, condition), SimpleCase
		}
		args, results = append(args, condition, result), append(results, result)
	}
	otherwise := NewExpr(Null, "", catalog.UnknownType)
	if node.Defresult != nil {
		otherwise = b.expr(s, node.Defresult)
	}
	return NewExpr(Case, name, CommonTypeOf(append(results, otherwise)), append(args, otherwise)...)
}

func (b *binder) indirection(s *scope, node *pg.A_Indirection) *Expr {
	e := b.expr(s, node.Arg)
	for _, step := range node.Indirection {
		switch index := step.GetAIndices(); {
		case index == nil:
			e = NewOpaque(e)
		case index.IsSlice:
			e = NewExpr(Opaque, "", e.Type, e, b.expr(s, index.Lidx), b.expr(s, index.Uidx))
		default:
			e = NewExpr(Subscript, "", e.Type.Element(), e, b.expr(s, index.Uidx))
		}
	}
	return e
}

func (b *binder) subLink(s *scope, link *pg.SubLink) *Expr {
	tested := b.optionalExpr(s, link.Testexpr)
	e := NewExpr(Subquery, "", catalog.UnknownType)
	e.Subquery = b.statement(s, link.Subselect)
	for _, outer := range e.Subquery.OuterColumns {
		e.size += outer.size
	}
	if len(e.Subquery.Outputs) > 0 {
		e.Type = e.Subquery.Outputs[0].Type
	}
	operator := tree.LastWord(link.OperName)
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		e.Name, e.Type = ExistsQuery, catalog.BoolType
	case pg.SubLinkType_ARRAY_SUBLINK:
		e.Name, e.Type = ArrayQuery, e.Type.ArrayOf()
	case pg.SubLinkType_ANY_SUBLINK:
		e.Name = AnyQuery
		if operator == "" {
			operator = "="
		}
		return NewExpr(Any, operator, catalog.BoolType, tested, e)
	case pg.SubLinkType_ALL_SUBLINK:
		e.Name = AllQuery
		return NewExpr(All, operator, catalog.BoolType, tested, e)
	}
	return e
}
