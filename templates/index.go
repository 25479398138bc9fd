package templates

import (
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// Index describes an index; index-definition.tmpl renders it.
type Index struct {
	Name   string
	Table  catalog.Name
	Unique bool
	// Method is empty for the default: B-tree, or LSM on YugabyteDB.
	Method  string
	Keys    []IndexKey
	Include []string
	// Predicate is SQL.
	Predicate string
	// Options are storage parameters, as SQL.
	Options string
	// Tablespace is empty for the default.
	Tablespace string
	Yugabyte   bool
	// Buckets is the number of values of a YugabyteDB bucket key, each of which gets a tablet.
	Buckets int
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

// QualifiedName is the index's name in its table's schema.
func (i Index) QualifiedName() catalog.Name {
	return catalog.Name{Schema: i.Table.Schema, Name: i.Name}
}

// HashKeys are the keys of YugabyteDB's hash group.
func (i Index) HashKeys() []IndexKey {
	count := 0
	for count < len(i.Keys) && i.Keys[count].Hash {
		count++
	}
	return i.Keys[:count]
}

// BuildIndex builds an index with no long lock.
type BuildIndex struct {
	Index
	// Parents are the indexes of a partitioned table and of its partitioned partitions.
	Parents []Index
	// Leaves are the indexes that hold rows, each built concurrently.
	Leaves []Index
	// Attachments join the two, lowest level first.
	Attachments []Attachment
	// RuntimePartitions is set when partitions are made and dropped at run time, so that no statement can name them.
	RuntimePartitions bool
	// Regions are the builds on each partition of a table that gets no index itself, since its partitions are in
	// different tablespaces. There are then no Parents or Leaves.
	Regions []BuildIndex
	// Managed says whether TimescaleDB manages the table.
	// If so there are no Leaves, since it indexes the chunks itself.
	Managed catalog.Managed
	// Analyze holds the tables to analyze afterwards. Until then the planner knows nothing about an indexed expression.
	Analyze []catalog.Name
}

// Attachment makes an index a partition of another.
type Attachment struct {
	Parent, Child catalog.Name
}

// Template implements Change.
func (BuildIndex) Template() string { return "index.tmpl" }

// StoredName is the name by which the index is dropped. A continuous aggregate's is in TimescaleDB's own schema.
func (b BuildIndex) StoredName() catalog.Name {
	if b.Managed.Kind == catalog.ContinuousAggregate {
		return catalog.Name{Schema: catalog.TimescaleSchema, Name: b.Name}
	}
	return b.QualifiedName()
}

// Stem starts the name of an index on a partition that is not in the files; its OID ends it.
func (b BuildIndex) Stem() string {
	const oidBytes = len("_4294967295")
	return quote.Shorten(b.Name, quote.MaxNameBytes-oidBytes) + "_"
}

// Extension installs an extension, which down leaves in place.
type Extension struct {
	Name string
	// Schema is where it goes; empty for the first on the search path.
	Schema string
}

// Template implements Change.
func (Extension) Template() string { return "extension.tmpl" }

// DropIndex drops an index with no long lock; down builds it again as it was.
type DropIndex struct {
	ExistingIndex
	// Replacement is the index that takes over its work, if any.
	Replacement catalog.Name
}

// Template implements Change.
func (DropIndex) Template() string { return "drop-index.tmpl" }

// RepairIndex deals with an index that a failed build has left invalid. There is nothing for down to restore.
type RepairIndex struct {
	Name catalog.Name
	// Rebuild is set for an index that the schema declares. Any other is dropped.
	Rebuild  bool
	Yugabyte bool
}

// Template implements Change.
func (RepairIndex) Template() string { return "repair-index.tmpl" }
