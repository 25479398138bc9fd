package relations

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
)

// IsLikeItself matches CREATE TABLE t (LIKE t) PARTITION BY. No server accepts that, so reads-as comments use
// it to say that t is replaced by a partitioned table with the same indexes, constraints, triggers and grants.
func IsLikeItself(create *pg.CreateStmt) bool {
	if create.GetPartspec() == nil || len(create.TableElts) != 1 {
		return false
	}
	like := create.TableElts[0].GetTableLikeClause()
	return like != nil && catalog.RelationName(like.Relation) == catalog.RelationName(create.Relation)
}

// PartitionInPlace makes a table partitioned, and adds the partition column to its unique indexes.
func PartitionInPlace(s *session.Session, table *catalog.Table, spec *pg.PartitionSpec) {
	if s.Changing(table).PartitionKey != nil {
		session.Fail(session.DuplicateTable, "%q is already partitioned", table.Name)
	}
	setPartitionKey(s, table, spec)
	// Only partitions have storage.
	table.Options = nil
	clusterOn(table, nil)
	column := table.PartitionKey.Keys[0].Column
	for _, index := range slices.Clone(table.Indexes) {
		if index.MustGain(column) {
			widen(s, index, column)
		}
	}
}

func widen(s *session.Session, narrow *catalog.Index, column string) {
	source := narrow.Widened(column)
	s.Drop(narrow)
	wide := copyIndex(s, narrow.Table, source)
	wide.Comment, wide.ReplicaIdentity = narrow.Comment, narrow.ReplicaIdentity
	if wide.Constraint != nil {
		wide.Constraint.Comment = narrow.Constraint.Comment
	}
	if wide.Name != narrow.Name {
		s.MoveIfFree(wide, wide.Table.Name.Sibling(narrow.Name))
	}
}
