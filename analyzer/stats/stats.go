// Package stats holds table statistics captured from a live database. They contain no value from any row.
package stats

import "schemagen/analyzer/catalog"

// Stats maps each table to its figures. A nil Stats knows nothing. A table that is listed with no rows is empty.
type Stats map[catalog.Name]Table

// Table holds a table's figures; a partitioned table's cover all its partitions.
type Table struct {
	Rows  float64 `json:"rows"`
	Bytes int64   `json:"bytes"`
	// Activity is nil when the server's counters are unknown.
	Activity *Activity         `json:"activity,omitzero"`
	Columns  map[string]Column `json:"columns"`
	// Indexes is keyed by the index's name, without its schema.
	Indexes map[string]Index `json:"indexes,omitzero"`
}

// Activity holds the counters of pg_stat_user_tables, from the primary server alone.
type Activity struct {
	// Days is how long the server has been counting. A table or index that is younger was counted for less.
	Days float64 `json:"days"`
	// Inserts, Updates and Deletes count rows.
	Inserts float64 `json:"inserts"`
	Updates float64 `json:"updates"`
	// HOTUpdates are those of Updates that wrote to no index.
	HOTUpdates float64 `json:"hot_updates"`
	Deletes    float64 `json:"deletes"`
	SeqScans   float64 `json:"seq_scans"`
	// SeqRows is how many rows the sequential scans read.
	SeqRows float64 `json:"seq_rows"`
}

// Index holds an index's figures; a partitioned index's cover all its partitions.
type Index struct {
	Bytes int64 `json:"bytes"`
	// Scans is known only when the table has an Activity.
	Scans float64 `json:"scans"`
	// Invalid is set when a build failed or had not finished. No query can use such an index.
	Invalid bool `json:"invalid,omitzero"`
}

// Column holds what pg_stats knows of a column.
type Column struct {
	// Width is the mean stored width in bytes.
	Width int `json:"width"`
	// Distinct is a count, never pg_stats' negative ratio; 0 when unknown.
	Distinct     float64 `json:"distinct"`
	NullFraction float64 `json:"null_fraction"`
	// Correlation is 1 or -1 when the rows are stored in the column's order, and 0 when unrelated or unknown.
	Correlation float64 `json:"correlation"`
	// Frequencies are the shares of all rows that the most common values have, largest first. The list is
	// empty when no value stands out or the skew is unknown.
	Frequencies []float64 `json:"frequencies,omitzero"`
	// CommonValues counts all the common values that the planner knows, and CommonShare adds up their shares.
	CommonValues int     `json:"common_values,omitzero"`
	CommonShare  float64 `json:"common_share,omitzero"`
}
