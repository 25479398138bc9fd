package tree

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Operands flattens nested ANDs or ORs.
func Operands(node *pg.Node, op pg.BoolExprType) []*pg.Node {
	if node == nil {
		return nil
	}
	if node.GetBoolExpr().GetBoolop() != op {
		return []*pg.Node{node}
	}
	var all []*pg.Node
	for _, argument := range node.GetBoolExpr().Args {
		all = append(all, Operands(argument, op)...)
	}
	return all
}

// Conjuncts is the conditions that must all hold.
func Conjuncts(node *pg.Node) []*pg.Node { return Operands(node, pg.BoolExprType_AND_EXPR) }

// Limited reports whether a SELECT has LIMIT or OFFSET.
func Limited(query *pg.SelectStmt) bool { return query.LimitCount != nil || query.LimitOffset != nil }

// SelectNode wraps a SELECT in a node.
func SelectNode(query *pg.SelectStmt) *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}

// Leftmost is the first SELECT of a UNION, INTERSECT or EXCEPT, which names the output columns.
func Leftmost(query *pg.SelectStmt) *pg.SelectStmt {
	for query.GetLarg() != nil {
		query = query.Larg
	}
	return query
}

// Subquery returns the SELECT of a subquery expression of the given kind, or nil.
func Subquery(node *pg.Node, kind pg.SubLinkType) *pg.SelectStmt {
	if link := node.GetSubLink(); link.GetSubLinkType() == kind {
		return link.Subselect.GetSelectStmt()
	}
	return nil
}

// Negated returns the x of NOT x, or nil.
func Negated(node *pg.Node) *pg.Node {
	if node.GetBoolExpr().GetBoolop() == pg.BoolExprType_NOT_EXPR {
		return node.GetBoolExpr().Args[0]
	}
	return nil
}

// NullTested returns the operand of an IS NULL or IS NOT NULL test, or nil.
func NullTested(node *pg.Node, test pg.NullTestType) *pg.Node {
	if node.GetNullTest().GetNulltesttype() != test {
		return nil
	}
	return node.GetNullTest().Arg
}

// Elements lists the members of a row constructor, or else the node itself.
func Elements(node *pg.Node) []*pg.Node {
	if row := node.GetRowExpr(); row != nil {
		return row.Args
	}
	return []*pg.Node{node}
}

// PlainCall returns a call of one of the named built-in functions that has no FILTER, ORDER BY or OVER, or nil.
func PlainCall(node *pg.Node, names ...string) *pg.FuncCall {
	call := node.GetFuncCall()
	if !slices.Contains(names, FunctionName(node)) || call.AggFilter != nil || call.Over != nil ||
		call.AggOrder != nil {
		return nil
	}
	return call
}

// Uncast returns an expression without the casts around it.
func Uncast(node *pg.Node) *pg.Node {
	for node.GetTypeCast() != nil {
		node = node.GetTypeCast().Arg
	}
	return node
}

// Integer returns the value of an integer constant.
func Integer(node *pg.Node) (int, bool) {
	value := node.GetAConst().GetIval()
	return int(value.GetIval()), value != nil
}

// Constant returns the text of a literal, of an option's value or of a bare word.
func Constant(node *pg.Node) string {
	literal := Uncast(node).GetAConst()
	if number := cmp.Or(literal.GetIval(), node.GetInteger()); number != nil {
		return strconv.Itoa(int(number.Ival))
	}
	if truth := cmp.Or(literal.GetBoolval(), node.GetBoolean()); truth != nil {
		return strconv.FormatBool(truth.Boolval)
	}
	dotted := slices.Concat(node.GetList().GetItems(), node.GetTypeName().GetNames())
	return cmp.Or(literal.GetSval().GetSval(), cmp.Or(literal.GetFval(), node.GetFloat()).GetFval(),
		ColumnName(Uncast(node)), Word(node), strings.Join(Words(dotted), "."))
}

// Option returns the named item of an option list, or nil.
func Option(options []*pg.Node, name string) *pg.DefElem {
	for _, node := range options {
		if node.GetDefElem().GetDefname() == name {
			return node.GetDefElem()
		}
	}
	return nil
}

// Select returns the SELECT of one expression.
func Select(value *pg.Node) *pg.Node {
	return SelectNode(&pg.SelectStmt{
		Op: pg.SetOperation_SETOP_NONE, TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(value, 0)},
	})
}

// IsInput reports whether a parameter is part of its function's signature.
func IsInput(parameter *pg.FunctionParameter) bool {
	return parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_OUT &&
		parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_TABLE
}
