package templates

import (
	"slices"

	"schemagen/analyzer/catalog"
)

// ConvertTable makes a plain table the first partition of a new one that takes its name, and adds the upkeep.
type ConvertTable struct {
	MakePartitions
	// Source is the table as the schema files describe it.
	Source Relation
	// Swap and Bound name the functions that swap the tables and hold the first partition's upper bound.
	// Both are dropped once the swap is done.
	Swap, Bound catalog.Name
	// First is the name that the present table gets.
	First catalog.Name
	// Retired is the name that the partitioned table has while down copies its rows.
	Retired catalog.Name
	// Check names the constraint that proves the first partition's bound.
	Check string
	// NotNullByDomain is set where only the column's domain keeps nulls out.
	NotNullByDomain bool
	Indexes         []MovedIndex
	Identities      []MovedIdentity
	// Views read the table directly.
	Views []catalog.Name
	// Memberships are the publications that list the table by name.
	Memberships []Membership
	// ViaRoot names the publications that must start to publish partitions under the table's name.
	ViaRoot []string
	// Undo is set in the data that Undoing returns.
	Undo bool
}

// MovedIndex is one of the table's indexes, before and after the conversion.
type MovedIndex struct {
	Plain, Partitioned ExistingIndex
	// Widened is set for a unique index that gains the time column.
	Widened bool
	// OnFirst is its name on the first partition.
	OnFirst string
}

// MovedIdentity is an identity column. Its sequence cannot move, so a new one goes on from the same value.
type MovedIdentity struct {
	Column *catalog.Column
	// Retired is the old sequence's name during the swap.
	Retired catalog.Name
}

// Membership is a table's place in a publication.
type Membership struct {
	Publication string
	// Where is the row filter, if any.
	Where *catalog.Expr
}

// Template implements Change.
func (ConvertTable) Template() string { return "partition.tmpl" }

// Undoing is the data for the swap back to a plain table.
func (c ConvertTable) Undoing() ConvertTable {
	c.Undo = true
	return c
}

// OldName is the name that the swap gives to the table that it replaces.
func (c ConvertTable) OldName() catalog.Name {
	if c.Undo {
		return c.Retired
	}
	return c.First
}

// NarrowNames are the names of the indexes that are widened.
func (c ConvertTable) NarrowNames() []string {
	var names []string
	for _, index := range c.Indexes {
		if index.Widened {
			names = append(names, index.Plain.Name)
		}
	}
	return names
}

// KeyedByTime reports whether the primary key has the time column already, and so keeps nulls out of it.
func (c ConvertTable) KeyedByTime() bool {
	key := c.Source.Table.PrimaryKey()
	return key != nil && slices.Contains(key.Columns, c.Column)
}

// HasStatistics reports whether the table has extended statistics, or an index with statistics of its own.
func (c ConvertTable) HasStatistics() bool {
	return len(c.Source.Statistics) > 0 || slices.ContainsFunc(c.Indexes, func(index MovedIndex) bool {
		return slices.ContainsFunc(index.Plain.Keys, func(key catalog.IndexKey) bool { return key.Expr != nil })
	})
}
