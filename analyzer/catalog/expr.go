package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// SQL returns the expression or query as text, with declared objects under their full names.
func (e *Expr) SQL() string {
	if e == nil {
		return ""
	}
	// The tree came from the parser, so it deparses.
	sql, _ := tree.Deparse(e.Node)
	return sql
}

// Operand returns the expression as SQL that is safe to use as an operand, in parentheses if need be.
func (e *Expr) Operand() string {
	node := e.Tree()
	call := node.GetFuncCall()
	if node.GetAConst() != nil || node.GetTypeCast() != nil || node.GetSqlvalueFunction() != nil ||
		node.GetAArrayExpr() != nil ||
		call != nil && call.Funcformat != pg.CoercionForm_COERCE_SQL_SYNTAX {
		return e.SQL()
	}
	return "(" + e.SQL() + ")"
}

// Tree returns the parse tree, or nil for a nil Expr.
func (e *Expr) Tree() *pg.Node {
	if e == nil {
		return nil
	}
	return e.Node
}

// Expr is an expression or query stored in the catalog. Renames update the names in it.
type Expr struct {
	Node *pg.Node
}

// NamesItsColumns reports whether a view's column names are the same as the output names of its query.
func (t *Table) NamesItsColumns() bool {
	targets := tree.Leftmost(t.Query.Tree().GetSelectStmt()).GetTargetList()
	if t.ColumnsUnknown || len(targets) != len(t.Columns) {
		return t.ColumnsUnknown
	}
	for i, node := range targets {
		if tree.TargetName(node.GetResTarget()) != t.Columns[i].Name {
			return false
		}
	}
	return true
}
