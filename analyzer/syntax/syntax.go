// Package syntax reads the small parts of a parse tree that every analysis needs.
package syntax

import pg "github.com/pganalyze/pg_query_go/v5"

// Map converts each item of a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Word is one part of a dotted name, or "" for any other node, such as a star.
func Word(node *pg.Node) string { return node.GetString_().GetSval() }

// Words is the parts of a dotted name.
func Words(parts []*pg.Node) []string { return Map(parts, Word) }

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
