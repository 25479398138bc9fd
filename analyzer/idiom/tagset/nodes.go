package tagset

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// table returns the access of a FROM item that is a plain table under its own column names.
func (f finder) table(item *pg.Node) *access.Access {
	relation := item.GetRangeVar()
	if relation == nil || len(relation.GetAlias().GetColnames()) > 0 {
		return nil
	}
	a := f.query.AccessOf(relation)
	if a == nil || a.Locks || a.Table.Kind != catalog.PlainTable || a.Table.Name.Name != relation.Relname {
		return nil
	}
	if only := !relation.Inh; only && len(a.Table.Heirs)+len(a.Table.Partitions) > 0 {
		return nil
	}
	return a
}

// column returns the column of a that a node names, or nil.
func (f finder) column(node *pg.Node, a *access.Access) *catalog.Column {
	if ref := node.GetColumnRef(); ref != nil {
		if owner, name := f.query.ColumnOf(ref); owner == a {
			return a.Table.Column(name)
		}
	}
	return nil
}

// subquery returns the block that is all of a block's FROM: a subquery, or one of the statement's CTEs.
func (f finder) subquery(block *pg.SelectStmt) *pg.SelectStmt {
	if len(block.FromClause) != 1 {
		return nil
	}
	item := block.FromClause[0]
	if inner := item.GetRangeSubselect(); inner != nil && len(inner.GetAlias().GetColnames()) == 0 {
		return inner.Subquery.GetSelectStmt()
	}
	relation := item.GetRangeVar()
	if relation == nil || relation.Schemaname != "" || len(relation.GetAlias().GetColnames()) > 0 {
		return nil
	}
	return f.ctes[relation.Relname]
}

// plainCTEs returns a statement's CTEs by name, if they only read and each name can mean nothing else.
func plainCTEs(schema *catalog.Catalog, statement *pg.Node) map[string]*pg.SelectStmt {
	top := statement.GetSelectStmt()
	if top.GetWithClause() == nil || top.WithClause.Recursive ||
		tree.Contains(statement, func(node *pg.Node) bool {
			return node.GetSelectStmt() != top && node.GetSelectStmt().GetWithClause() != nil
		}) {
		return nil
	}
	ctes := map[string]*pg.SelectStmt{}
	for _, node := range top.WithClause.Ctes {
		cte := node.GetCommonTableExpr()
		if cte.Ctequery.GetSelectStmt() == nil {
			return nil
		}
		if len(cte.Aliascolnames) == 0 && schema.Table(catalog.Name{Name: cte.Ctename}) == nil {
			ctes[cte.Ctename] = cte.Ctequery.GetSelectStmt()
		}
	}
	return ctes
}

// isOrdinary holds for a block without the clauses that no rewrite here carries over.
func (f finder) isOrdinary(block *pg.SelectStmt) bool {
	distinctOn := len(block.DistinctClause) > 0 && block.DistinctClause[0].GetNode() != nil
	return !distinctOn && block.IntoClause == nil && len(block.LockingClause)+len(block.WindowClause)+len(block.ValuesLists) == 0 &&
		(block.WithClause == nil || f.ctes != nil)
}

var commuted = map[string]string{"=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<=", "&&": "&&", "@>": "<@", "<@": "@>"}

// comparison reads "left op right" with the operand for which isLeft holds put on the left.
func comparison(node *pg.Node, isLeft func(*pg.Node) bool) (left *pg.Node, op string, right *pg.Node) {
	expr := node.GetAExpr()
	switch op = tree.BuiltIn(expr.GetName()); {
	case expr.GetKind() != pg.A_Expr_Kind_AEXPR_OP || expr.Lexpr == nil:
	case isLeft(expr.Lexpr):
		return expr.Lexpr, op, expr.Rexpr
	case isLeft(expr.Rexpr):
		return expr.Rexpr, commuted[op], expr.Lexpr
	}
	return nil, "", nil
}

// outputName is the name of a select list's item that is a column or a call, perhaps cast.
func outputName(item *pg.Node) string {
	target := item.GetResTarget()
	if target.GetName() != "" {
		return target.Name
	}
	if call := tree.Uncast(target.GetVal()).GetFuncCall(); call != nil {
		return tree.BuiltIn(call.Funcname)
	}
	return tree.ColumnName(tree.Uncast(target.GetVal()))
}

// selected follows a GROUP BY or ORDER BY ordinal into the select list.
func selected(block *pg.SelectStmt, key *pg.Node) *pg.Node {
	if n, ok := tree.Integer(key); ok && n >= 1 && n <= len(block.TargetList) {
		return block.TargetList[n-1].GetResTarget().GetVal()
	}
	return key
}
