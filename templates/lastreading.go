package templates

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// LastReading is a table of each entity's latest row, with the triggers that keep it and the view that reads it.
type LastReading struct {
	Derived
	// View is what rewritten queries read.
	View catalog.Name
	// Entity lists the columns that identify an entity.
	Entity []string
	// Time is the column by which a row is the latest.
	Time string
	// Columns are those that are copied, in table order.
	Columns []LastReadingColumn
	// LookUp names the stored column that says that an entity must be looked up in the source.
	LookUp string
	// OneOfEach is SQL: a WITH query, named EachName, for the copied columns of one row of each entity.
	OneOfEach, EachName string
	// Colocated is set on YugabyteDB where the new tables share a tablet, and so take no HASH key.
	Colocated bool
}

// LastReadingColumn is a column that is copied.
type LastReadingColumn struct {
	// Name is unquoted.
	Name string
	// Type and Collation are SQL.
	Type, Collation string
}

// Template implements Change.
func (LastReading) Template() string { return "last-reading.tmpl" }

// Names lists the names of Columns.
func (l LastReading) Names() []string {
	names := make([]string, len(l.Columns))
	for i, column := range l.Columns {
		names[i] = column.Name
	}
	return names
}

// Record is how PL/pgSQL reaches the fields of its variable e. It reads a U& name only after parentheses.
func (l LastReading) Record() string {
	if strings.Contains(quote.Idents(l.Names()), `U&"`) {
		return "(e)"
	}
	return "e"
}

// Values lists the copied columns that are not part of the entity.
func (l LastReading) Values() []string {
	return slices.DeleteFunc(l.Names(), func(name string) bool { return slices.Contains(l.Entity, name) })
}

// Of lists columns under an alias.
func (LastReading) Of(alias string, columns []string) string {
	qualified := make([]string, len(columns))
	for i, column := range columns {
		qualified[i] = alias + "." + quote.Ident(column)
	}
	return strings.Join(qualified, ", ")
}

// SameEntity is the condition that the rows under two aliases belong to one entity.
func (l LastReading) SameEntity(left, right string) string {
	equalities := make([]string, len(l.Entity))
	for i, column := range l.Entity {
		equalities[i] = left + "." + quote.Ident(column) + " = " + right + "." + quote.Ident(column)
	}
	return strings.Join(equalities, " AND ")
}

// NoEntity is the condition that the row under an alias has a null in its entity.
func (l LastReading) NoEntity(alias string) string {
	tests := make([]string, len(l.Entity))
	for i, column := range l.Entity {
		tests[i] = alias + "." + quote.Ident(column) + " IS NULL"
	}
	return strings.Join(tests, " OR ")
}
