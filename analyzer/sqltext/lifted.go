package sqltext

import pg "github.com/pganalyze/pg_query_go/v5"

// Lifted holds the YugabyteDB and PostgreSQL 17-18 clauses that were taken out of a statement
// because the parser lacks them.
//
// Clauses that the tree has room for are put back into it instead:
//   - a table's [CONSTRAINT name] NOT NULL column is a Constraint of type CONSTR_NOTNULL with the
//     column in Keys, as in PostgreSQL 18;
//   - ALTER DOMAIN ... ADD NOT NULL reads as SET NOT NULL, SET STATISTICS DEFAULT as -1, and
//     SET ACCESS METHOD DEFAULT as heap;
//   - a statement on a tablegroup reads as the same statement on a tablespace, with Tablegroup set.
type Lifted struct {
	// YSQL is set when the statement uses syntax that only YugabyteDB has.
	YSQL bool
	// HashColumns counts the leading keys of CREATE INDEX that are hashed. In the tree they are plain keys.
	HashColumns int
	// Nonconcurrently is set by CREATE INDEX NONCONCURRENTLY.
	Nonconcurrently bool
	// Split is the whole clause as written, such as "SPLIT INTO 8 TABLETS".
	Split string
	// Tablegroup is the one that a table or index is put in, or that the statement is about.
	Tablegroup string

	// Constraints holds the clauses of each constraint in the tree that has any.
	Constraints map[*pg.Constraint]ConstraintClauses
	// Commands holds the clauses of each ALTER TABLE command that has any.
	Commands map[*pg.AlterTableCmd]CommandClauses

	// Approximate is set if the tree of a query, view or expression names the right tables and
	// columns, but has lost some of the text's meaning. Never print such a tree as SQL to run.
	Approximate bool
}

// ConstraintClauses is what was lifted out of a constraint.
type ConstraintClauses struct {
	// Key has an entry for each column of a primary key that uses YSQL syntax.
	Key []KeyOrder
	// Virtual is set on a generated column that is not stored.
	Virtual     bool
	NotEnforced bool
	// WithoutOverlaps applies to the last column of a primary or unique key, and Period to that of a foreign key.
	WithoutOverlaps bool
	Period          bool
}

// KeyOrder is how a primary key stores one column. An order that is not stated is
// SORTBY_DEFAULT or SORTBY_NULLS_DEFAULT, as in an IndexElem.
type KeyOrder struct {
	Hash     bool
	Ordering pg.SortByDir
	Nulls    pg.SortByNulls
}

// CommandClauses is what was lifted out of an ALTER TABLE command.
type CommandClauses struct {
	// SetExpression marks an AT_ColumnDefault that stands for SET EXPRESSION AS.
	SetExpression bool
	// The rest are the clauses of an AT_AlterConstraint. KeepsTiming means that it does not change DEFERRABLE.
	Enforced, NotEnforced, Inherit, NoInherit, KeepsTiming bool
}
