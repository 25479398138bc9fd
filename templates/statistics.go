package templates

import "schemagen/analyzer/catalog"

// CreateStatistics adds a statistics object with every kind of statistics.
type CreateStatistics struct {
	Name, Table catalog.Name
	// Keys are columns and expressions, with nothing else set.
	Keys []IndexKey
	// Analyze gathers the statistics at once. It is not set for a new, empty database.
	Analyze bool
}

// Template implements Change.
func (CreateStatistics) Template() string { return "statistics.tmpl" }

// ColumnStatistics changes one of a column's planner settings from its default.
type ColumnStatistics struct {
	Table  catalog.Name
	Column string
	// Distinct is the new n_distinct, as SQL. If it is empty, Target is the new statistics target.
	Distinct string
	Target   int
	// Analyze puts the setting into effect at once. It is not set for a new, empty database.
	Analyze bool
}

// Template implements Change.
func (ColumnStatistics) Template() string { return "statistics-column.tmpl" }
