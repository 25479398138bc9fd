package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// runStated replays what a statement's comments say that it does, or else the statement itself.
func (r *replay) runStated(statement sqltext.Statement) {
	nodes, err := tree.ReadsAs(statement)
	if err != nil {
		r.unreadable(err.Error())
	}
	for _, node := range nodes {
		if create := node.GetCreateStmt(); isLikeItself(create) {
			r.partitionInPlace(r.table(relationName(create.Relation)), create.Partspec)
		} else {
			r.run(node)
			if node != statement.Node && create.GetPartbound() != nil && r.subject != nil {
				// Generated partitions are reached through their parent alone.
				r.subject.Grants, r.subject.RowSecurity = nil, r.subject.PartitionOf.RowSecurity
			}
		}
	}
}

// isLikeItself matches CREATE TABLE t (LIKE t) PARTITION BY. No server takes that, so it is free
// to mean that a partitioned table takes over t's name and everything that hangs on it.
func isLikeItself(create *pg.CreateStmt) bool {
	if create.GetPartspec() == nil || len(create.TableElts) != 1 {
		return false
	}
	like := create.TableElts[0].GetTableLikeClause()
	return like != nil && relationName(like.Relation) == relationName(create.Relation)
}

func (r *replay) partitionInPlace(table *Table, spec *pg.PartitionSpec) {
	if r.changing(table).PartitionKey != nil {
		fail(duplicateTable, "%q is already partitioned", table.Name.String())
	}
	r.touch(table)
	r.setPartitionKey(table, spec)
	// Only partitions have storage.
	table.Options = nil
	table.clusterOn(nil)
	column := table.PartitionKey.Keys[0].Column
	for _, index := range slices.Clone(table.Indexes) {
		if index.MustGain(column) {
			r.widen(index, column)
		}
	}
}

// HasKey reports whether a column is one of the index's keys.
func (i *Index) HasKey(column string) bool {
	return slices.ContainsFunc(i.Keys, func(key IndexKey) bool { return key.Column == column })
}

// MustGain reports whether the index needs a column among its keys once the table is partitioned by it.
func (i *Index) MustGain(column string) bool { return i.Unique && !i.HasKey(column) }

// Widened returns a copy of the index, and of its constraint, with one more key. It is in no catalog.
func (i *Index) Widened(column string) *Index {
	wide := *i
	wide.Keys = append(slices.Clip(i.Keys), IndexKey{Column: column})
	wide.columnNames = distinctNames(slices.Insert(slices.Clone(i.columnNames), len(i.Keys), column))
	if i.Constraint != nil {
		constraint := *i.Constraint
		constraint.Columns, constraint.Index = append(slices.Clip(constraint.Columns), column), &wide
		wide.Constraint = &constraint
	}
	return &wide
}

func (r *replay) widen(narrow *Index, column string) {
	model := narrow.Widened(column)
	r.drop(narrow)
	wide := r.copyIndex(narrow.Table, model)
	wide.Comment, wide.ReplicaIdentity = narrow.Comment, narrow.ReplicaIdentity
	if wide.Constraint != nil {
		wide.Constraint.Comment = narrow.Constraint.Comment
	}
	if wide.Name != narrow.Name {
		r.renameIndex(wide, narrow.Name)
	}
}
