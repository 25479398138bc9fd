// Package size says how large and how busy each table is. It goes by the settings, then by captured statistics,
// and then by the signs in the schema and the workload.
package size

import (
	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
)

// The rows that are assumed without statistics. docs/cost-model.md explains them.
const (
	// AssumedRows is for a table with no sign that it is small.
	AssumedRows = 1_000_000
	// smallRows is for a table with such a sign, and seededRows for one that only migrations fill.
	smallRows, seededRows = 10_000, 100
	// TinyRows is the size under which reading the table is as quick as using an index.
	TinyRows = 1000
	// largeRows is the known size from which a table counts as Large.
	largeRows = 100_000
)

// Class is a table's size in round terms.
type Class int

// The classes, from small to large.
const (
	// Tiny is a table that is known to have under TinyRows, or that cannot grow.
	Tiny Class = iota - 2
	// Small is a table whose size is not known, with a sign that it stays small.
	Small
	// Ordinary is a table with no sign either way, or with a known size between Tiny and Large.
	Ordinary
	// Large is a table that is known to be large, or has a sign that it keeps growing.
	Large
)

// Table is what is known of one table. A partition counts as its whole table, except in a known number of rows.
type Table struct {
	// Rows is the best estimate. Known is set if it comes from the settings or from statistics.
	Rows  float64
	Known bool
	Class Class
	// Sign is the reason for the class, as a clause: "only migrations fill plans". It is empty for Ordinary.
	Sign string
	// Reads, Inserts, Updates and Deletes add up the calls of the statements that do each to the table.
	Reads, Inserts, Updates, Deletes float64
}

// Sizes holds every table of a catalog. A nil Sizes knows nothing.
type Sizes map[catalog.Name]*Table

// Of returns what is known of a table.
func (s Sizes) Of(table *catalog.Table) Table {
	if known := s[table.Name]; known != nil {
		return *known
	}
	return Table{Rows: AssumedRows}
}

// Estimate sizes each table of a schema.
func Estimate(schema *catalog.Catalog, queries []*access.Query, figures stats.Stats) Sizes {
	sizes := Sizes{}
	signs := readSigns(schema, queries)
	for _, table := range schema.Tables() {
		estimate := signs.of(table.Root())
		// A file that is written by hand may describe a table's columns and leave out its rows.
		if measured, listed := figures[table.Name]; listed && (measured.Rows > 0 || len(measured.Columns) == 0) {
			estimate.know(table, measured.Rows)
		}
		sizes[table.Name] = &estimate
	}
	return sizes
}

func (t *Table) know(table *catalog.Table, rows float64) {
	t.Rows, t.Known = rows, true
	sign := table.Name.String() + " has " + english.Plural(int(rows), "row", "")
	switch {
	case rows < TinyRows:
		t.Class, t.Sign = Tiny, sign
	case rows >= largeRows:
		t.Class, t.Sign = Large, sign
	case t.Class != Large: // A growing table stays one.
		t.Class, t.Sign = Ordinary, ""
	}
}
