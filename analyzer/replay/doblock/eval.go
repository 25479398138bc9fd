package doblock

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// maxTextBytes keeps a loop that doubles a string from filling the memory.
const maxTextBytes = sqltext.MaxStatementBytes

// parse returns nil for text that does not parse, which then evaluates to unknown.
func (s *script) parse(text string) *pg.Node {
	node, ok := s.parsed[text]
	if !ok {
		node, _ = tree.Parse(text)
		s.parsed[text] = node
	}
	return node
}

// expression evaluates a PL/pgSQL expression, which is a SELECT without its first word.
func (s *script) expression(text string) value {
	if text == "" {
		return unknown
	}
	return s.query(s.parse("SELECT "+text).GetSelectStmt(), nil).scalar()
}

func (s *script) evalAll(nodes []*pg.Node, in *frame) []value {
	return tree.Map(nodes, func(node *pg.Node) value { return s.eval(node, in) })
}

func (s *script) eval(node *pg.Node, in *frame) value {
	switch n := node.GetNode().(type) {
	case *pg.Node_AConst:
		return value{text: tree.Constant(node), isNull: n.AConst.Isnull}
	case *pg.Node_ColumnRef:
		return s.named(catalog.DottedName(n.ColumnRef.Fields), in)
	case *pg.Node_ParamRef:
		if i := int(n.ParamRef.Number) - 1; i >= 0 && i < s.arguments {
			return s.variables[i].value
		}
	case *pg.Node_TypeCast:
		return s.cast(s.eval(n.TypeCast.Arg, in), s.Lookup().TypeOf(n.TypeCast.TypeName).SQL)
	case *pg.Node_NamedArgExpr:
		return s.eval(n.NamedArgExpr.Arg, in)
	case *pg.Node_AArrayExpr:
		return array(s.evalAll(n.AArrayExpr.Elements, in))
	case *pg.Node_AIndirection:
		return s.element(n.AIndirection, in)
	case *pg.Node_AExpr:
		return bounded(s.operator(n.AExpr, in))
	case *pg.Node_BoolExpr:
		return logic(n.BoolExpr.Boolop, s.evalAll(n.BoolExpr.Args, in))
	case *pg.Node_NullTest:
		if v := s.eval(n.NullTest.Arg, in); v.known() && v.record == nil {
			return truth(v.isNull == (n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL))
		}
	case *pg.Node_BooleanTest:
		return booleanTest(n.BooleanTest.Booltesttype, s.eval(n.BooleanTest.Arg, in))
	case *pg.Node_CoalesceExpr:
		return s.coalesce(n.CoalesceExpr.Args, in)
	case *pg.Node_CaseExpr:
		return s.choose(n.CaseExpr, in)
	case *pg.Node_SubLink:
		return s.subquery(n.SubLink, in)
	case *pg.Node_FuncCall:
		return bounded(s.call(n.FuncCall, in))
	case *pg.Node_SqlvalueFunction:
		if n.SqlvalueFunction.Op == pg.SQLValueFunctionOp_SVFOP_CURRENT_SCHEMA {
			return text(s.CreationSchema())
		}
	}
	return unknown
}

func bounded(v value) value {
	if len(v.text) > maxTextBytes {
		session.Fail(tooLong, "it builds a text too long to follow")
	}
	return v
}

// named returns a column of the rows in hand, or a variable.
func (s *script) named(name catalog.Name, in *frame) value {
	for f := in; f != nil; f = f.outer {
		if name.Schema == "" || name.Schema == f.alias {
			if v, ok := f.get(name.Name); ok || name.Schema != "" {
				return v
			}
		}
	}
	if v := s.variable(name.Schema); v != nil && name.Schema != "" {
		field, _ := v.value.record.get(name.Name)
		field.unsure = field.unsure || v.value.unsure
		return field
	}
	if v := s.variable(name.Name); v != nil {
		return v.value
	}
	return unknown
}

// cast keeps a value only where its text stays the same, or is sure to be the same value.
func (s *script) cast(v value, typ string) value {
	switch {
	case !v.plain():
		return v
	case typ == "regclass":
		return s.regclass(v.text)
	case typ == "regtype":
		return s.regtype(v.text)
	case typ == "regnamespace":
		return text(catalog.ParseName(v.text).Name)
	case strings.HasPrefix(typ, "bool"):
		return truth(v.isTrue())
	case strings.HasSuffix(typ, "[]") && !strings.ContainsAny(v.text, `"\`):
		fields := strings.FieldsFunc(v.text, func(r rune) bool { return strings.ContainsRune("{,}", r) })
		return array(tree.Map(fields, func(item string) value { return text(strings.TrimSpace(item)) }))
	case strings.HasPrefix(typ, "reg") || strings.HasPrefix(typ, "time") || strings.HasSuffix(typ, "[]") || typ == "date" && !isoDate.MatchString(v.text):
		return unknown
	}
	return v
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)

func (s *script) element(access *pg.A_Indirection, in *frame) value {
	whole, indices := s.eval(access.Arg, in), access.Indirection[0].GetAIndices()
	if i, ok := s.eval(indices.GetUidx(), in).integer(); ok && whole.known() && len(access.Indirection) == 1 && !indices.IsSlice && i > 0 && i <= len(whole.items) {
		return whole.items[i-1]
	}
	return unknown
}

func (s *script) operator(expr *pg.A_Expr, in *frame) value {
	operator, left := catalog.DottedName(expr.Name).Name, number(0)
	if expr.Lexpr != nil {
		left = s.eval(expr.Lexpr, in)
	}
	if expr.Kind == pg.A_Expr_Kind_AEXPR_IN {
		return compareEach(operator, left, s.evalAll(expr.Rexpr.GetList().GetItems(), in), operator == "<>")
	}
	switch right := s.eval(expr.Rexpr, in); expr.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		return operate(operator, left, right)
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		if right = s.cast(right, "text[]"); right.isArray && right.known() {
			return compareEach(operator, left, right.items, expr.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL)
		}
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		if left.known() && right.known() && !left.isArray {
			return truth(left.equals(right) == (expr.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT))
		}
	}
	return unknown
}

func compareEach(operator string, left value, others []value, all bool) value {
	results := tree.Map(others, func(right value) value { return operate(operator, left, right) })
	if all {
		return allOf(results...)
	}
	return anyOf(results...)
}

func logic(operator pg.BoolExprType, operands []value) value {
	switch operator {
	case pg.BoolExprType_AND_EXPR:
		return allOf(operands...)
	case pg.BoolExprType_OR_EXPR:
		return anyOf(operands...)
	}
	return operands[0].not()
}

func booleanTest(test pg.BoolTestType, v value) value {
	holds, ok := map[pg.BoolTestType]bool{
		pg.BoolTestType_IS_TRUE: v.isTrue(), pg.BoolTestType_IS_NOT_TRUE: !v.isTrue(),
		pg.BoolTestType_IS_FALSE: v.isFalse(), pg.BoolTestType_IS_NOT_FALSE: !v.isFalse(),
	}[test]
	if !ok || !v.known() {
		return unknown
	}
	return truth(holds)
}

func (s *script) coalesce(nodes []*pg.Node, in *frame) value {
	for _, node := range nodes {
		if v := s.eval(node, in); !v.isNull || v.unsure {
			return v
		}
	}
	return null
}

func (s *script) choose(choice *pg.CaseExpr, in *frame) value {
	for _, node := range choice.Args {
		condition := s.eval(node.GetCaseWhen().Expr, in)
		if choice.Arg != nil {
			condition = operate("=", s.eval(choice.Arg, in), condition)
		}
		if condition.isTrue() {
			return s.eval(node.GetCaseWhen().Result, in)
		}
		if !condition.known() {
			s.perhapsEval([]*pg.Node{node.GetCaseWhen().Result}, in)
			defer func(maybe bool) { s.maybe = maybe }(s.maybe)
			s.maybe = true
			s.choose(&pg.CaseExpr{Arg: choice.Arg, Args: choice.Args[slices.Index(choice.Args, node)+1:], Defresult: choice.Defresult}, in)
			return unknown
		}
	}
	if choice.Defresult == nil {
		return null
	}
	return s.eval(choice.Defresult, in)
}

// perhapsEval evaluates expressions that may not be reached, for what their calls can do.
func (s *script) perhapsEval(nodes []*pg.Node, in *frame) {
	defer func(maybe bool) { s.maybe = maybe }(s.maybe)
	s.maybe = true
	s.evalAll(nodes, in)
}

func (s *script) subquery(link *pg.SubLink, in *frame) value {
	found := s.query(link.Subselect.GetSelectStmt(), in)
	switch kind := link.SubLinkType; {
	case kind == pg.SubLinkType_EXISTS_SUBLINK:
		return found.exists()
	case kind == pg.SubLinkType_EXPR_SUBLINK:
		return found.scalar()
	case !found.certain:
	case kind == pg.SubLinkType_ARRAY_SUBLINK:
		return array(found.firstColumn())
	case kind == pg.SubLinkType_ANY_SUBLINK && len(link.OperName) == 0:
		return compareEach("=", s.eval(link.Testexpr, in), found.firstColumn(), false)
	}
	return unknown
}
