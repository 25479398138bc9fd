package templates

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// LastReading describes a view of each entity's latest rows, with the tables and triggers that keep it.
type LastReading struct {
	// Table holds the readings.
	Table catalog.Name
	// View is what rewritten queries read. Every other object is named after it.
	View catalog.Name
	// Comment stands on the view. A later run finds the view by it.
	Comment string
	// Entity lists the columns that identify an entity, in the order of the table's index.
	Entity []string
	// Time is the column by which a row is the latest.
	Time string
	// TimeType is its base type, which unlike a domain always allows null.
	TimeType string
	// Columns are those that the view shows, in table order.
	Columns []LastReadingColumn
	// Nullable lists the entity and time columns that may be null.
	Nullable []string
	// Tie names the column that numbers an entity's rows of equal time. It is empty where a key rules ties out.
	Tie string
	// NullsLast is set where the table's index sorts null times as the oldest.
	NullsLast bool
	// TimeIndex names the index on the stored rows' time, if the workload needs one.
	TimeIndex string
	// Unlogged keeps the new tables out of the write-ahead log, and so out of publications.
	Unlogged bool
	// Yugabyte selects the form for YugabyteDB.
	Yugabyte bool
	// Colocated is set where the new tables share a tablet, and so take no HASH key.
	Colocated bool
}

// LastReadingColumn is a column that is copied.
type LastReadingColumn struct {
	// Name is unquoted.
	Name string
	// Type and Collation are SQL.
	Type, Collation string
}

// LastReadingParts are the suffixes of the tables, indexes, functions and triggers beside the view.
var LastReadingParts = []string{
	"rows", "rows_pkey", "marks", "marks_idx", "state", "state_pkey", "requests", "columns",
	"progress", "walk", "stale", "probe", "nulls", "fold", "mark", "mark_row", "commit", "watch",
	"row", "insert", "delete", "old", "new", "truncate",
	"layout", "refresh", "keep", "rebuild", "barrier",
}

// Template implements Change.
func (l LastReading) Template() string {
	if l.Yugabyte {
		return "last-reading-yugabyte.tmpl"
	}
	return "last-reading.tmpl"
}

// Part is the quoted name, with no schema, of the object that has a suffix.
func (l LastReading) Part(suffix string) string {
	return quote.Ident(Name(l.View.Name, suffix))
}

// Object is Part with its schema.
func (l LastReading) Object(suffix string) string {
	return quote.Qualified(l.View.Schema, Name(l.View.Name, suffix))
}

// Names lists the names of Columns.
func (l LastReading) Names() []string {
	names := make([]string, len(l.Columns))
	for i, column := range l.Columns {
		names[i] = column.Name
	}
	return names
}

// Key lists the primary key of the stored rows.
func (l LastReading) Key() []string {
	if l.Tie == "" {
		return l.Entity
	}
	return append(slices.Clone(l.Entity), l.Tie)
}

// Spare is a quoted name for a working column that differs from every copied one.
func (l LastReading) Spare(name string) string {
	return quote.Ident(FreeName(func(name string) bool { return slices.Contains(l.Names(), name) }, name))
}

// Of lists columns under an alias, where no PL/pgSQL variable can be mistaken for them.
func (LastReading) Of(alias string, columns []string) string {
	qualified := make([]string, len(columns))
	for i, column := range columns {
		qualified[i] = alias + "." + quote.Ident(column)
	}
	return strings.Join(qualified, ", ")
}

// MarkOf lists the entity and the time under an alias.
func (l LastReading) MarkOf(alias string) string {
	return l.Of(alias, append(slices.Clone(l.Entity), l.Time))
}

// EntityOf is the entity under an alias as one value, to compare.
func (l LastReading) EntityOf(alias string) string {
	if len(l.Entity) == 1 {
		return l.Of(alias, l.Entity)
	}
	return "(" + l.Of(alias, l.Entity) + ")"
}
