package templates

import (
	"slices"
	"strconv"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/topn"
	"schemagen/analyzer/quote"
)

// RewriteKey changes a primary key on YugabyteDB, with writes made to fail meanwhile.
type RewriteKey struct {
	Relation
	// Old is the present key; nil for a table that has none.
	Old *catalog.Constraint
	// New is the key that takes its place.
	New *catalog.Constraint
	// ForeignKeys refer to the old key, so they are dropped and added again.
	ForeignKeys []*catalog.Constraint
	// Guard names the function and triggers that refuse writes, and a table that is used to wait for them.
	Guard catalog.Name
	// TrialTable and TrialIndex name the empty objects that show whether the server would refuse the change.
	TrialTable, TrialIndex catalog.Name
	// Lookups are temporary indexes on the old key's columns, one for each table that stores rows.
	Lookups []Index
}

// Template implements Change.
func (RewriteKey) Template() string { return "primary-key.tmpl" }

// Referrers are the other tables of the foreign keys, each once.
func (r RewriteKey) Referrers() []catalog.Name {
	var names []catalog.Name
	for _, key := range r.ForeignKeys {
		if key.Table != r.Table && !slices.Contains(names, key.Table.Name) {
			names = append(names, key.Table.Name)
		}
	}
	return names
}

// ReorderKey gives a PostgreSQL primary key another column order, online.
type ReorderKey struct {
	Relation
	// Old is the present key.
	Old *catalog.Constraint
	// New is the same constraint with its columns in the new order.
	New *catalog.Constraint
	// Spare names the next index until it takes the key's name.
	Spare catalog.Name
}

// Template implements Change.
func (ReorderKey) Template() string { return "primary-key-reorder.tmpl" }

// Bucket spreads the values of a growing column over some tablets.
type Bucket struct {
	// Column is the one that grows.
	Column string
	// Count is the number of buckets.
	Count int
}

// SQL is the expression that gives a row's bucket.
func (b Bucket) SQL() string {
	return "yb_hash_code(" + quote.Ident(b.Column) + ") % " + strconv.Itoa(b.Count)
}

// MergeBuckets rewrites a query for the first rows in order, to take them from each bucket of an index.
type MergeBuckets struct {
	topn.Query
	// Bucket is the index's first key.
	Bucket Bucket
	// Nullable is set when the bucket's column may be null, so that rows with no bucket are read too.
	Nullable bool
}

// Template implements Change.
func (MergeBuckets) Template() string { return "primary-key-buckets.tmpl" }

// BoundKeyRange rewrites a query for the first rows in order, to read them as one range of the primary key.
type BoundKeyRange struct {
	topn.Query
	// Key is the primary key's first column.
	Key string
}

// Template implements Change.
func (BoundKeyRange) Template() string { return "primary-key-range.tmpl" }

// ReshardIndex gives an index of a new YugabyteDB database the keys that it has here.
type ReshardIndex struct {
	ExistingIndex
}

// Template implements Change.
func (ReshardIndex) Template() string { return "primary-key-index.tmpl" }
