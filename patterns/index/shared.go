package index

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// Covers reports whether one of the table's indexes already does the job of a plain B-tree or LSM index.
func Covers(in *pattern.Input, table *catalog.Table, spec templates.Index) bool {
	wanted := &catalog.Index{Table: table, Method: spec.Method, Include: spec.Include, Unique: spec.Unique}
	for _, k := range spec.Keys {
		wanted.Keys = append(wanted.Keys, catalog.IndexKey{Column: k.Column, Descending: k.Descending, NullsFirst: k.NullsFirst, Hash: k.Hash})
	}
	x := shapeOf(in, wanted)
	return slices.ContainsFunc(usableIndexes(in, table), func(existing *shape) bool { return existing.replaces(x) })
}

// MaxBytes is the most that a column's values can take in an index; huge for an unbounded one.
func MaxBytes(table *catalog.Table, column string) int {
	return profileOfType(&table.Column(column).Type).maxBytes
}
