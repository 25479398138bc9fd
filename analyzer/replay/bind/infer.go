package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// resultTypes holds the built-in functions whose result type does not depend on their arguments.
var resultTypes = map[string]string{
	"count": "int8", "row_number": "int8", "rank": "int8", "dense_rank": "int8", "nextval": "int8",
	"now": "timestamptz", "clock_timestamp": "timestamptz", "current_timestamp": "timestamptz",
	"localtimestamp": "timestamp", "current_date": "date", "gen_random_uuid": "uuid", "random": "float8",
	"concat": "text", "concat_ws": "text", "format": "text", "md5": "text", "to_char": "text", "replace": "text",
	"split_part": "text", "length": "int4", "bool_and": "bool", "bool_or": "bool", "exists": "bool",
	"jsonb_agg": "jsonb", "jsonb_build_object": "jsonb", "to_jsonb": "jsonb",
	"json_agg": "json", "json_build_object": "json", "to_json": "json",
}

var sumTypes = map[string]string{"int2": "int8", "int4": "int8", "int8": "numeric"}

// typeOf returns the type of an output column where it is plain to see, and the zero Type otherwise.
func (b *Binder) typeOf(node *pg.Node, in *scope) catalog.Type {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name := catalog.DottedName(n.ColumnRef.Fields)
		if found, _ := in.resolve(name.Schema, name.Name); found != nil {
			return found.Typ
		}
		return catalog.Type{}
	case *pg.Node_TypeCast:
		return b.Lookup().TypeOf(n.TypeCast.TypeName)
	case *pg.Node_CollateClause:
		return b.typeOf(n.CollateClause.Arg, in)
	case *pg.Node_AConst:
		return constantType(n.AConst)
	case *pg.Node_BoolExpr, *pg.Node_NullTest, *pg.Node_BooleanTest:
		return catalog.BuiltInType("bool")
	case *pg.Node_AExpr:
		return b.operatorType(n.AExpr, in)
	case *pg.Node_CoalesceExpr:
		return b.commonType(n.CoalesceExpr.Args, in)
	case *pg.Node_MinMaxExpr:
		return b.commonType(n.MinMaxExpr.Args, in)
	case *pg.Node_FuncCall:
		if called := b.callType(n.FuncCall, in); called.Base != "" {
			return called
		}
	case *pg.Node_SubLink:
		if n.SubLink.SubLinkType == pg.SubLinkType_EXPR_SUBLINK {
			return catalog.Type{}
		}
	}
	if base, ok := resultTypes[tree.OutputName(node)]; ok {
		return catalog.BuiltInType(base)
	}
	return catalog.Type{}
}

func constantType(value *pg.A_Const) catalog.Type {
	switch v := value.Val.(type) {
	case *pg.A_Const_Ival:
		return catalog.BuiltInType("int4")
	case *pg.A_Const_Fval:
		if _, err := strconv.ParseInt(v.Fval.Fval, 10, 64); err == nil {
			return catalog.BuiltInType("int8")
		}
		return catalog.BuiltInType("numeric")
	case *pg.A_Const_Boolval:
		return catalog.BuiltInType("bool")
	}
	return catalog.BuiltInType("text")
}

func (b *Binder) operatorType(expr *pg.A_Expr, in *scope) catalog.Type {
	operator := catalog.DottedName(expr.Name).Name
	switch {
	case expr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.typeOf(expr.Lexpr, in)
	case expr.Kind != pg.A_Expr_Kind_AEXPR_OP || slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, operator):
		return catalog.BuiltInType("bool")
	case operator == "->>" || operator == "#>>":
		return catalog.BuiltInType("text")
	}
	common := b.commonType([]*pg.Node{expr.Lexpr, expr.Rexpr}, in)
	switch {
	case operator == "||" && (common.Base == "text" || common.Base == "varchar") && !common.Array:
		return catalog.BuiltInType("text")
	case slices.Contains([]string{"+", "-", "*", "/", "%"}, operator) && isNumber(common):
		return catalog.BuiltInType(common.Base)
	}
	return catalog.Type{}
}

var numberTypes = []string{"int2", "int4", "int8", "numeric", "float8"}

func isNumber(t catalog.Type) bool { return slices.Contains(numberTypes, t.Base) && !t.Array }

// commonType is the type of values that all have one type, or the widest of several numbers.
func (b *Binder) commonType(nodes []*pg.Node, in *scope) catalog.Type {
	var common catalog.Type
	for i, node := range nodes {
		next := b.typeOf(node, in)
		switch {
		case i == 0:
			common = next
		case next.SQL == common.SQL:
		case isNumber(next) && isNumber(common):
			common = catalog.BuiltInType(numberTypes[max(slices.Index(numberTypes, next.Base), slices.Index(numberTypes, common.Base))])
		case node.GetAConst().GetSval() != nil:
			common = catalog.WithoutModifiers(common)
		default:
			return catalog.Type{}
		}
	}
	return common
}

func (b *Binder) callType(call *pg.FuncCall, in *scope) catalog.Type {
	if function := b.Lookup().CalledFunction(call); function != nil {
		if strings.HasPrefix(function.Returns.Base, "any") {
			return catalog.Type{}
		}
		return function.Returns
	}
	if len(call.Args) == 0 {
		return catalog.Type{}
	}
	argument := catalog.WithoutModifiers(b.typeOf(call.Args[0], in))
	switch catalog.DottedName(call.Funcname).Name {
	case "min", "max", "lower", "upper", "btrim", "string_agg":
		if argument.Base == "varchar" && !argument.Array {
			return catalog.BuiltInType("text")
		}
		if !strings.HasSuffix(argument.Base, "range") {
			return argument
		}
	case "abs", "generate_series":
		if isNumber(argument) {
			return argument
		}
	case "sum":
		if base, ok := sumTypes[argument.Base]; ok {
			return catalog.BuiltInType(base)
		}
		return argument
	}
	return catalog.Type{}
}
