package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
)

// write binds the INSERT, UPDATE or DELETE of a rule or a BEGIN ATOMIC body.
func (b *Binder) write(node *pg.Node, outer *scope) {
	in := &scope{outer: outer}
	switch n := node.Node.(type) {
	case *pg.Node_InsertStmt:
		statement := n.InsertStmt
		b.with(statement.WithClause, in)
		b.Walk(statement.SelectStmt, in)
		conflict := statement.OnConflictClause
		b.writeTo(statement.Relation, slices.Concat(statement.Cols, conflict.GetTargetList()), nil, in)
		b.WalkAll(append([]*pg.Node{conflict.GetWhereClause()}, statement.ReturningList...), in)
	case *pg.Node_UpdateStmt:
		statement := n.UpdateStmt
		b.with(statement.WithClause, in)
		b.writeTo(statement.Relation, statement.TargetList, statement.FromClause, in)
		b.WalkAll(append([]*pg.Node{statement.WhereClause}, statement.ReturningList...), in)
	case *pg.Node_DeleteStmt:
		statement := n.DeleteStmt
		b.with(statement.WithClause, in)
		b.writeTo(statement.Relation, nil, statement.UsingClause, in)
		b.WalkAll(append([]*pg.Node{statement.WhereClause}, statement.ReturningList...), in)
	}
}

func (b *Binder) writeTo(relation *pg.RangeVar, columns, others []*pg.Node, in *scope) {
	b.fromAll(append([]*pg.Node{NamedBy(relation, nil)}, others...), in)
	table := b.Lookup().Table(catalog.RelationName(relation))
	for _, node := range columns {
		if b.Walk(node, in); table != nil {
			catalog.UseColumn(b.By, table, &node.GetResTarget().Name)
		}
	}
}
