package templates

import (
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/quote"
)

// Derived is what all copies that triggers keep have in common: a schema of their own, which only the source table's
// owner can use, and the functions that say whether a caller may be served from the copy.
type Derived struct {
	dialect.Dialect
	// Marker stands in the new schema. Its Table is the source, and its Columns are all that the copy reads.
	Marker Marker
	// Partitioned is set where the source has partitions, or can have.
	Partitioned bool
	// ComparesUpdates is set where keep() takes an update's old and new rows at once, as changed and changed_to.
	ComparesUpdates bool
	// Tablespace is the source's, or empty for the default.
	Tablespace string
	// Tables are the names of the tables that hold the copy, within the new schema.
	Tables []string
	// Outside lists the objects outside the new schema as ALTER names them, such as "VIEW public.readings_latest".
	Outside []string
}

// Schema is the quoted name of the new schema.
func (d Derived) Schema() string { return quote.Ident(d.Marker.Name.Schema) }

// Source is the table that is copied.
func (d Derived) Source() catalog.Name { return d.Marker.Table }

// SourceColumns lists the names of the columns that the copy reads.
func (d Derived) SourceColumns() []string {
	names := make([]string, len(d.Marker.Columns))
	for i, column := range d.Marker.Columns {
		names[i] = column.Name
	}
	return names
}
