package templates

import "schemagen/analyzer/schema"

// Index describes an index; index-definition.tmpl renders it.
type Index struct {
	Name   string
	Table  schema.Name
	Unique bool
	// Method is empty for the default: B-tree, or LSM on YugabyteDB.
	Method  string
	Keys    []IndexKey
	Include []string
	// Predicate is SQL.
	Predicate string
	Yugabyte  bool
}

// IndexKey is a column, or an expression in SQL.
type IndexKey struct {
	Column     string
	Expression string
	// Collation and Opclass are SQL.
	Collation  string
	Opclass    string
	Descending bool
	// NullsFirst is the effective order.
	NullsFirst bool
	// Hash puts a leading key into YugabyteDB's hash group.
	Hash bool
}
