package catalog

import (
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

func (t *Table) AppendColumn(column *Column) *Column {
	column.Table, column.DefaultObject.column = t, column
	column.Type.HeldBy(column)
	t.Columns = append(t.Columns, column)
	return column
}

// Constraint returns the named constraint, or nil.
func (t *Table) Constraint(name string) *Constraint {
	return lists.First(t.Constraints, func(c *Constraint) bool { return c.Name == name })
}

// Index returns the named index, or nil.
func (t *Table) Index(name string) *Index {
	return lists.First(t.Indexes, func(index *Index) bool { return index.Name == name })
}

func (t *Table) Policy(name string) *Policy {
	return lists.First(t.Policies, func(policy *Policy) bool { return policy.Name == name })
}

// Kind is a kind of relation.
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
	Rules      []*Rule
	Statistics []*Statistics
	// Options are storage parameters, or a foreign table's options.
	Options []Option
	// Tablespace holds the table's rows. It is empty for the database's default.
	Tablespace string
	// AccessMethod is empty for the default.
	AccessMethod     string
	Unlogged         bool
	RowSecurity      bool
	ForceRowSecurity bool
	// ReplicaIdentity is "" for the server's default, "full", "nothing" or "index"; on YugabyteDB also "default".
	ReplicaIdentity string

	PartitionKey *PartitionKey
	PartitionOf  *Table
	Bound        *Bound
	Partitions   []*Table
	// RuntimePartitions is set if the files also create partitions whose names or bounds are only known at run time.
	RuntimePartitions bool
	// Inherits lists the parents of table inheritance, and Heirs the child tables. Partitions are in neither.
	Inherits []*Table
	Heirs    []*Table

	// Query defines a view or materialized view; ReadsFrom lists the relations that it names.
	Query     *Expr
	ReadsFrom []*Table
	// Verbatim is the CREATE statement of a view that uses syntax which Query can only approximate.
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
	// Seeded is set if the schema files insert rows with VALUES.
	Seeded bool
	// Doubts are the skipped statements that may have changed the table. A table that has any is
	// "in doubt": its definition here may differ from the server's.
	Doubts []sqltext.Skipped

	ObjectInfo
	DropOnCommit bool
	// ManagedAs is what the files' statements made of the table. Ask Catalog.Managed, which also reads dumps.
	ManagedAs Managed
}

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column {
	return lists.First(t.Columns, func(c *Column) bool { return c.Name == name })
}

// PrimaryKey returns the primary key constraint, or nil.
func (t *Table) PrimaryKey() *Constraint {
	return lists.First(t.Constraints, func(c *Constraint) bool { return c.Kind == PrimaryKey })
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
	// Storage, Compression and StatisticsTarget are empty for the defaults.
	Storage, Compression, StatisticsTarget string
	// Options are planner settings such as n_distinct, or a foreign column's options.
	Options []Option

	ObjectInfo
	Inheritance
	// Table is nil for an attribute of a composite type, which has Composite.
	Table     *Table
	Composite *UserType
	// DefaultObject stands for the default, which can be dropped without the column.
	DefaultObject columnDefault
	// NotNullName is the name of the NOT NULL constraint, which PostgreSQL 18 allows.
	NotNullName string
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
	// Parent is the parent table's constraint, if this one is its copy on a partition or child table.
	Parent *Constraint

	ObjectInfo
	Inheritance
	Domain *UserType
	// Target is the unique index that a foreign key references, if the files show one.
	Target    *Index
	groupedIn ObjectInfo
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

func (t *Table) Trigger(name string) *Trigger {
	return lists.First(t.Triggers, func(trigger *Trigger) bool { return trigger.Name == name })
}

func (t *Table) Rule(name string) *Rule {
	return lists.First(t.Rules, func(rule *Rule) bool { return rule.Name == name })
}
