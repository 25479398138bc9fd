// Package stats holds table statistics captured from a live database. They contain no value from any row.
package stats

import "schemagen/analyzer/catalog"

// Stats maps each table to its figures. A nil Stats knows nothing.
type Stats map[catalog.Name]Table

// Table holds a table's figures; a partitioned table's cover all its partitions.
type Table struct {
	Rows    float64           `json:"rows"`
	Bytes   int64             `json:"bytes"`
	Columns map[string]Column `json:"columns"`
}

// Column holds what pg_stats knows of a column.
type Column struct {
	// Width is the mean stored width in bytes.
	Width int `json:"width"`
	// Distinct is a count, never pg_stats' negative ratio; 0 when unknown.
	Distinct     float64 `json:"distinct"`
	NullFraction float64 `json:"null_fraction"`
	Correlation  float64 `json:"correlation"`
}
