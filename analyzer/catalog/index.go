package catalog

import (
	"slices"

	"schemagen/analyzer/sqltext"
)

// FullName is the index's name in its table's schema.
func (i *Index) FullName() Name { return Name{i.Table.Name.Schema, i.Name} }

// SameAs reports whether one index can be attached as a partition of the other. As on the
// server, the direction of keys does not matter.
func (i *Index) SameAs(other *Index) bool {
	sameKey := func(a, b IndexKey) bool {
		return a.Column == b.Column && a.Collation == b.Collation && a.Opclass == b.Opclass &&
			a.Operator == b.Operator && a.Expr.SQL() == b.Expr.SQL()
	}
	return i.Method == other.Method && i.Unique == other.Unique && i.NullsNotDistinct == other.NullsNotDistinct &&
		slices.Equal(i.Include, other.Include) && slices.EqualFunc(i.Keys, other.Keys, sameKey) &&
		i.Predicate.SQL() == other.Predicate.SQL()
}

// HasKey reports whether a column is one of the index's keys.
func (i *Index) HasKey(column string) bool {
	return slices.ContainsFunc(i.Keys, func(key IndexKey) bool { return key.Column == column })
}

// MustGain reports whether the index needs a column among its keys once the table is partitioned by it.
func (i *Index) MustGain(column string) bool { return i.Unique && !i.HasKey(column) }

// Widened returns a copy of the index and its constraint with one more key. The copy is not added to the catalog.
func (i *Index) Widened(column string) *Index {
	wide := *i
	wide.Keys = append(slices.Clip(i.Keys), IndexKey{Column: column})
	wide.ColumnNames = DistinctNames(slices.Insert(slices.Clone(i.ColumnNames), len(i.Keys), column))
	if i.Constraint != nil {
		constraint := *i.Constraint
		constraint.Columns, constraint.Index = append(slices.Clip(constraint.Columns), column), &wide
		wide.Constraint = &constraint
	}
	return &wide
}

// Index is an index, including one that a constraint owns.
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
	// Invalid is set on a partitioned index until every partition has an index attached to it.
	Invalid         bool
	ReplicaIdentity bool
	Clustered       bool
	// ComesWithTable marks an index that an extension builds as part of CREATE TABLE or CREATE MATERIALIZED VIEW.
	ComesWithTable bool
	// Unstated is set on YugabyteDB where the files leave the sharding to the default.
	Unstated   bool
	Tablespace string
	// Split is the YugabyteDB SPLIT clause as written, if any.
	Split string

	ObjectInfo
	// ColumnNames are the index's own column names. The server builds the names of its copies from them.
	ColumnNames []string
	Partitions  []*Index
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
	// Type is an expression's type, where it is known.
	Type Type
	// OpclassOptions are the operator class's parameters.
	OpclassOptions []Option
	// Operator is an exclusion constraint's operator, as SQL.
	Operator string
}
