package tagset

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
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

// subquery returns the block that is all of a block's FROM: a subquery, or a CTE.
func (f finder) subquery(block *pg.SelectStmt) *pg.SelectStmt {
	if len(block.FromClause) != 1 {
		return nil
	}
	if item := f.Item(block.FromClause[0]); item != nil {
		return item.Query
	}
	return nil
}

// isOrdinary holds for a block without the clauses that no rewrite here carries over.
func (f finder) isOrdinary(block *pg.SelectStmt) bool {
	distinctOn := len(block.DistinctClause) > 0 && block.DistinctClause[0].GetNode() != nil
	return !distinctOn && block.IntoClause == nil && !block.WithClause.GetRecursive() &&
		len(block.LockingClause)+len(block.WindowClause)+len(block.ValuesLists)+len(f.Levels[block].SideEffects) == 0
}
