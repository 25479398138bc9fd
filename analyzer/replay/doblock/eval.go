package doblock

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func (s *script) evalAll(nodes []*pg.Node, in *frame) []value {
	return lists.Map(nodes, func(node *pg.Node) value { return s.eval(node, in) })
}

// eval evaluates an expression for one combination of rows. What it does not support is unknown.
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
		whole, steps := s.eval(n.AIndirection.Arg, in), n.AIndirection.Indirection
		i, _ := s.eval(steps[0].GetAIndices().GetUidx(), in).integer()
		if i > 0 && i <= len(whole.items) && whole.known() && len(steps) == 1 && !steps[0].GetAIndices().IsSlice {
			return whole.items[i-1]
		}
	case *pg.Node_AExpr:
		return bounded(s.operator(n.AExpr, in))
	case *pg.Node_BoolExpr:
		operands := s.evalAll(n.BoolExpr.Args, in)
		switch n.BoolExpr.Boolop {
		case pg.BoolExprType_OR_EXPR:
			return anyOf(operands...)
		case pg.BoolExprType_AND_EXPR:
			return allOf(operands...)
		}
		return operands[0].not()
	case *pg.Node_NullTest:
		if v := s.eval(n.NullTest.Arg, in); v.known() && v.record == nil {
			return truth(v.isNull == (n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL))
		}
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

// bounded keeps a loop that doubles a string from filling the memory.
func bounded(v value) value {
	if len(v.text) > sqltext.MaxStatementBytes {
		session.Fail(overLimit, "it builds a text of more than %d MiB", sqltext.MaxStatementBytes>>20)
	}
	return v
}

// named returns a column of the current rows, or a variable.
func (s *script) named(name catalog.Name, in *frame) value {
	for f := in; f != nil; f = f.outer {
		if name.Schema == "" || name.Schema == f.alias {
			if v, ok := f.row.get(name.Name); ok || name.Schema != "" {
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

// cast converts a value to a type. The result is unknown where the server would print the value differently.
func (s *script) cast(v value, typ string) value {
	switch {
	case !v.plain():
	case typ == "regclass" || typ == "regtype":
		if oid := s.builtIn("to_"+typ, []value{v}); !oid.isNull {
			return oid
		}
		missing := &session.Error{Condition: session.UndefinedTable, Message: fmt.Sprintf("%q does not exist", v.text)}
		if typ == "regclass" && !s.uncertain && handlerFor(s.handlers, missing) != nil {
			panic(missing)
		}
		return unknown
	case typ == "regnamespace":
		return text(catalog.ParseName(v.text).Name)
	case strings.HasPrefix(typ, "bool"):
		return truth(v.isTrue())
	case strings.HasSuffix(typ, "[]") && !strings.ContainsAny(v.text, `"\`):
		items := strings.FieldsFunc(v.text, func(r rune) bool { return strings.ContainsRune("{,}", r) })
		return array(lists.Map(items, func(item string) value { return text(strings.TrimSpace(item)) }))
	case reformatted.MatchString(typ) || typ == "date" && !isoDate.MatchString(v.text):
		return unknown
	}
	return v
}

var (
	reformatted = regexp.MustCompile(`^reg|^time|\[\]$`)
	isoDate     = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
)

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
	results := lists.Map(others, func(right value) value { return operate(operator, left, right) })
	if all {
		return allOf(results...)
	}
	return anyOf(results...)
}

func (s *script) coalesce(nodes []*pg.Node, in *frame) value {
	for _, node := range nodes {
		if v := s.eval(node, in); !v.isNull || v.unsure {
			return v
		}
	}
	return null
}

// choose evaluates CASE. After a condition that is not known, every later result may or may not be computed.
func (s *script) choose(choice *pg.CaseExpr, in *frame) value {
	defer set(&s.uncertain, s.uncertain)()
	undecided, result := false, cmp.Or(choice.Defresult, nullConstant)
	for _, node := range choice.Args {
		condition := s.eval(node.GetCaseWhen().Expr, in)
		if choice.Arg != nil {
			condition = operate("=", s.eval(choice.Arg, in), condition)
		}
		if condition.isTrue() {
			result = node.GetCaseWhen().Result
			break
		}
		if !condition.known() {
			undecided, s.uncertain = true, true
			s.eval(node.GetCaseWhen().Result, in)
		}
	}
	if chosen := s.eval(result, in); !undecided {
		return chosen
	}
	return unknown
}

var nullConstant = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}

func (s *script) subquery(link *pg.SubLink, in *frame) value {
	found := s.query(link.Subselect.GetSelectStmt(), in)
	switch kind := link.SubLinkType; {
	case kind == pg.SubLinkType_EXISTS_SUBLINK:
		return found.exists()
	case kind == pg.SubLinkType_EXPR_SUBLINK:
		return found.scalar()
	case !found.certain:
	case kind == pg.SubLinkType_ARRAY_SUBLINK:
		return array(lists.Map(found.rows, record.first))
	case kind == pg.SubLinkType_ANY_SUBLINK && len(link.OperName) == 0:
		return compareEach("=", s.eval(link.Testexpr, in), lists.Map(found.rows, record.first), false)
	}
	return unknown
}
