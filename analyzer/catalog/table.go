package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
)

// Name is a schema-qualified name, unquoted.
type Name struct {
	Schema string
	Name   string
}

// String is the name for people to read.
func (n Name) String() string { return n.Schema + "." + n.Name }

// SQL is the name for the server to read.
func (n Name) SQL() string { return quote.Qualified(n.Schema, n.Name) }

// Kind tells the relations that a query can name apart.
type Kind string

// The kinds of relation. A partitioned table is a PlainTable with a PartitionKey.
const (
	PlainTable       Kind = "table"
	View             Kind = "view"
	MaterializedView Kind = "materialized view"
	ForeignTable     Kind = "foreign table"
)

// Table is a table, view, materialized view or foreign table.
type Table struct {
	Name        Name
	Kind        Kind
	Position    sqltext.Position
	Columns     []*Column
	Constraints []*Constraint
	// Indexes includes those that back constraints.
	Indexes    []*Index
	Triggers   []*Trigger
	Policies   []*Policy
	Grants     []Grant
	Rules      []*Rule
	Statistics []*Statistics
	// Owner is empty when the files do not say.
	Owner   string
	Comment string
	// Options are storage parameters, or a foreign table's options.
	Options    []Option
	Tablespace string
	// AccessMethod is empty for the default.
	AccessMethod     string
	Unlogged         bool
	RowSecurity      bool
	ForceRowSecurity bool
	// ReplicaIdentity is "", "full", "nothing" or "index".
	ReplicaIdentity string

	PartitionKey *PartitionKey
	PartitionOf  *Table
	Bound        *Bound
	Partitions   []*Table
	// RuntimePartitions is set where the files also make partitions whose names or bounds depend on when they run.
	RuntimePartitions bool
	Inherits          []*Table
	Heirs             []*Table

	// Query defines a view or materialized view; ReadsFrom lists the relations that it names.
	Query     *Expr
	ReadsFrom []*Table
	// Verbatim is the CREATE statement of a view whose Query is only close to what it says.
	Verbatim string
	// Server is a foreign table's server.
	Server *Server
	// ColumnsUnknown is set where the files do not list them, as after IMPORT FOREIGN SCHEMA.
	ColumnsUnknown bool
	// Colocated is set for a YugabyteDB table that shares a tablet, where HASH is an error.
	Colocated bool
	// Tablegroup is the YugabyteDB tablegroup, if any.
	Tablegroup string
	// Split is the YugabyteDB SPLIT clause as written, if any.
	Split string
	// Doubts are the statements that may have changed the table in ways that were not followed.
	Doubts []sqltext.Skipped

	linked
	dropOnCommit bool
	// hypertable is set by a call of create_hypertable.
	hypertable bool
}

// IsHypertable reports whether TimescaleDB manages the table. A dump shows that only by its chunks or its trigger.
func (t *Table) IsHypertable() bool {
	return t.hypertable ||
		slices.ContainsFunc(t.Heirs, func(heir *Table) bool { return heir.Name.Schema == "_timescaledb_internal" }) ||
		slices.ContainsFunc(t.Triggers, func(trigger *Trigger) bool { return trigger.Name == "ts_insert_blocker" }) ||
		slices.ContainsFunc(t.Options, func(o Option) bool { return o.Name == "timescaledb.hypertable" || o.Name == "tsdb.hypertable" })
}

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column {
	for _, column := range t.Columns {
		if column.Name == name {
			return column
		}
	}
	return nil
}

// PrimaryKey returns the primary key constraint, or nil.
func (t *Table) PrimaryKey() *Constraint {
	for _, constraint := range t.Constraints {
		if constraint.Kind == PrimaryKey {
			return constraint
		}
	}
	return nil
}

// Column is a column of a relation.
type Column struct {
	Name      string
	Type      Type
	NotNull   bool
	Collation string
	Default   *Expr
	// Identity is "", "always" or "by default".
	Identity  string
	Generated *Expr
	Virtual   bool
	// Sequence is the sequence that the column owns, through serial, identity or OWNED BY.
	Sequence *Sequence
	Comment  string
	// Storage, Compression and StatisticsTarget are empty for the defaults.
	Storage, Compression, StatisticsTarget string
	// Options are planner settings such as n_distinct, or a foreign column's options.
	Options []Option

	linked
	inheritance
	table *Table
	// defaultLink stands for the default, which can be dropped without the column.
	defaultLink columnDefault
	// notNullName is the name that PostgreSQL 18 lets the NOT NULL have.
	notNullName string
}

// Type is a column's type.
type Type struct {
	// SQL is the declared type, ready to stand in DDL: "character varying(20)", "public.mood[]".
	SQL string
	// Base is the pg_type name with domains resolved and no array mark: "varchar", "int8", "timestamptz".
	// It is empty when unknown, as for a view's computed column.
	Base string
	// Modifiers are those of the base type, such as a length.
	Modifiers []int
	Array     bool
	// Defined is the enum, domain, composite or range type that the schema declares, if any.
	Defined *UserType

	rowOf *Table
	// bracketed is set where the array mark is not that of a domain.
	bracketed bool
}

// Expr is an expression or query stored in the catalog, kept current through renames.
type Expr struct {
	Node *pg.Node
}

// Option is a name with its value.
type Option struct {
	Name  string
	Value string
}

// ConstraintKind is a kind of table constraint.
type ConstraintKind string

// The kinds of constraint. NOT NULL is a property of the column.
const (
	PrimaryKey ConstraintKind = "primary key"
	Unique     ConstraintKind = "unique"
	ForeignKey ConstraintKind = "foreign key"
	Check      ConstraintKind = "check"
	Exclusion  ConstraintKind = "exclusion"
)

// Constraint is a table constraint under the name that the server gives it.
type Constraint struct {
	Name              string
	Kind              ConstraintKind
	Table             *Table
	Columns           []string
	Index             *Index
	Check             *Expr
	References        *Table
	ReferencedColumns []string
	// OnDelete and OnUpdate are "no action", "restrict", "cascade", "set null" or "set default".
	OnDelete, OnUpdate string
	Deferrable         bool
	InitiallyDeferred  bool
	NotValid           bool
	NotEnforced        bool
	MatchFull          bool
	// SetColumns are the columns that ON DELETE SET NULL or SET DEFAULT lists.
	SetColumns []string
	// Temporal marks a key whose last column is WITHOUT OVERLAPS or PERIOD.
	Temporal  bool
	NoInherit bool
	// Parent is the constraint that this one is a copy of, on a partition or heir.
	Parent  *Constraint
	Comment string

	linked
	inheritance
	domain    *UserType
	target    *Index
	groupedIn []use
}

// Index is an index in full.
type Index struct {
	Name     string
	Table    *Table
	Position sqltext.Position
	// Method is "btree" for YugabyteDB's lsm too, and "gin" for its ybgin.
	Method           string
	Keys             []IndexKey
	Include          []string
	Predicate        *Expr
	Unique           bool
	NullsNotDistinct bool
	Options          []Option
	// Constraint is the constraint that the index backs, if any.
	Constraint *Constraint
	// Parent is the partitioned index that this one is attached to.
	Parent *Index
	// Invalid marks a partitioned index that some partition has not attached to.
	Invalid         bool
	ReplicaIdentity bool
	Clustered       bool
	// Unstated is set on YugabyteDB where the files leave the sharding to the default.
	Unstated   bool
	Tablespace string
	// Split is the YugabyteDB SPLIT clause as written, if any.
	Split   string
	Comment string

	linked
	// columnNames are the index's own names for its columns, of which its copies' names are made.
	columnNames []string
	attached    []*Index
}

// IndexKey is one key of an index or partition key: a column or an expression.
type IndexKey struct {
	Column     string
	Expr       *Expr
	Collation  string
	Opclass    string
	Descending bool
	// NullsFirst is the effective order, so it is set by default for a descending key.
	NullsFirst bool
	// Hash marks a member of a YugabyteDB key's hash group, whether stated or by default.
	Hash bool
	// OpclassOptions are the operator class's parameters.
	OpclassOptions []Option
	// Operator is an exclusion constraint's operator, as SQL.
	Operator string
}

// PartitionKey says how a table is partitioned.
type PartitionKey struct {
	// Strategy is "range", "list" or "hash".
	Strategy string
	Keys     []IndexKey
}

// Bound is a partition's bound. Values are SQL, MINVALUE and MAXVALUE included.
type Bound struct {
	Default            bool
	From, To, In       []string
	Modulus, Remainder int
}
