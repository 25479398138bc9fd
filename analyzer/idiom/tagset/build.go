package tagset

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

type argument struct {
	name  string
	value *pg.Node
}

func flag(name string) argument {
	return argument{name, &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Val: &pg.A_Const_Boolval{Boolval: &pg.Boolean{Boolval: true}}}}}}
}

// call passes arguments by name, in the order of their parameters, so that ? placeholders keep theirs.
func call(function catalog.Name, arguments ...argument) *pg.Node {
	var withParameters []argument
	for _, a := range arguments {
		if firstParameter(a.value) < math.MaxInt32 {
			withParameters = append(withParameters, a)
		}
	}
	slices.SortStableFunc(withParameters, func(a, b argument) int { return cmp.Compare(firstParameter(a.value), firstParameter(b.value)) })
	var values []*pg.Node
	for _, a := range arguments {
		if firstParameter(a.value) < math.MaxInt32 {
			a, withParameters = withParameters[0], withParameters[1:]
		}
		values = append(values, &pg.Node{Node: &pg.Node_NamedArgExpr{NamedArgExpr: &pg.NamedArgExpr{Name: a.name, Arg: a.value, Argnumber: -1}}})
	}
	return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode(function.Schema), pg.MakeStrNode(function.Name)}, values, 0)
}

func firstParameter(node *pg.Node) int32 {
	first := int32(math.MaxInt32)
	tree.Walk(node, func(n *pg.Node) bool {
		if parameter := n.GetParamRef(); parameter != nil {
			first = min(first, parameter.Number)
		}
		return true
	})
	return first
}

// array joins a list into one array. Each untyped value gets the type that the comparison gave it.
func (l Layout) array(tags list) *pg.Node {
	element := l.TagType()
	if l.TextTags() && !l.Tag.Type.Array {
		element = "text"
	}
	var parts, items []*pg.Node
	for _, item := range tags.items {
		value := item.GetAConst()
		switch {
		case value.GetSval() != nil && element == "text":
		case l.Tag.Type.Array && item.GetParamRef() == nil && element != "bigint":
			item = cast(item, element)
		default:
			item = typed(item, element)
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		parts = append(parts, &pg.Node{Node: &pg.Node_AArrayExpr{AArrayExpr: &pg.A_ArrayExpr{Elements: items}}})
	}
	for _, array := range tags.arrays {
		parts = append(parts, typed(array, element+"[]"))
	}
	slices.SortStableFunc(parts, func(a, b *pg.Node) int { return cmp.Compare(firstParameter(a), firstParameter(b)) })
	joined := parts[0]
	for _, part := range parts[1:] {
		joined = pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("||")}, joined, part, 0)
	}
	return joined
}

// neverNull is array with NULL made empty, for any_of, where NULL means that the list does not apply.
func (l Layout) neverNull(tags list) *pg.Node {
	if !tags.nullable() {
		return l.array(tags)
	}
	return coalesce(l.array(tags), pg.MakeAConstStrNode("{}", 0))
}

// typed casts a parameter, string or NULL, and leaves a value that has a type as it is.
func typed(value *pg.Node, sqlType string) *pg.Node {
	if constant := value.GetAConst(); value.GetParamRef() != nil || constant.GetSval() != nil || constant.GetIsnull() {
		return cast(value, sqlType)
	}
	return value
}

func cast(value *pg.Node, sqlType string) *pg.Node {
	// The types are the catalog's own spellings, so they parse.
	node, _ := tree.Parse("NULL::" + sqlType)
	node.GetTypeCast().Arg = value
	return node
}

// orElse replaces a NULL number, where the functions would take NULL for no condition.
func orElse(value *pg.Node, otherwise int64) *pg.Node {
	if _, constant := tree.Integer(value); constant {
		return value
	}
	number := &pg.A_Const{Val: &pg.A_Const_Fval{Fval: &pg.Float{Fval: strconv.FormatInt(otherwise, 10)}}}
	return coalesce(value, &pg.Node{Node: &pg.Node_AConst{AConst: number}})
}

func coalesce(values ...*pg.Node) *pg.Node {
	return &pg.Node{Node: &pg.Node_CoalesceExpr{CoalesceExpr: &pg.CoalesceExpr{Args: values}}}
}

func allOf(conditions []*pg.Node) *pg.Node {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, conditions, 0)
}

func sublink(kind pg.SubLinkType, block *pg.SelectStmt) *pg.Node {
	return &pg.Node{Node: &pg.Node_SubLink{SubLink: &pg.SubLink{SubLinkType: kind, Subselect: tree.SelectNode(block)}}}
}

func columnRef(names ...string) *pg.Node { return pg.MakeColumnRefNode(stringNodes(names), 0) }

func stringNodes(names []string) []*pg.Node {
	var nodes []*pg.Node
	for _, name := range names {
		nodes = append(nodes, pg.MakeStrNode(name))
	}
	return nodes
}

func newSelect(value *pg.Node, name string, from ...*pg.Node) *pg.SelectStmt {
	return &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithNameAndVal(name, value, 0)}, FromClause: from,
		Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
}

// fromCall is the FROM item "call AS alias (columns)".
func fromCall(call *pg.Node, alias string, columns ...string) *pg.Node {
	return &pg.Node{Node: &pg.Node_RangeFunction{RangeFunction: &pg.RangeFunction{
		Functions: []*pg.Node{pg.MakeListNode([]*pg.Node{call, {}})},
		Alias:     &pg.Alias{Aliasname: alias, Colnames: stringNodes(columns)},
	}}}
}
