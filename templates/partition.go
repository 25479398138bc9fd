package templates

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/installed"
	"schemagen/analyzer/quote"
)

// Period is the span of time that one partition holds, as date_trunc names it.
type Period string

// The periods.
const (
	Day     Period = "day"
	Week    Period = "week"
	Month   Period = "month"
	Quarter Period = "quarter"
	Year    Period = "year"
)

// Periods lists them, shortest first.
var Periods = []Period{Day, Week, Month, Quarter, Year}

// Length is the period as the text of an interval.
func (p Period) Length() string {
	if p == Quarter {
		return "3 months"
	}
	return "1 " + string(p)
}

// UnmarshalText reads a period's name or its length.
func (p *Period) UnmarshalText(text []byte) error {
	written := strings.ToLower(string(text))
	i := slices.IndexFunc(Periods, func(period Period) bool {
		return written == string(period) || written == period.Length()
	})
	if i < 0 {
		return fmt.Errorf("%q is not day, week, month, quarter or year", text)
	}
	*p = Periods[i]
	return nil
}

// Partitioned describes a table that is, or is to be, partitioned by time.
type Partitioned struct {
	// Table is the partitioned table.
	Table catalog.Name
	// Column is the time column.
	Column string
	// ColumnType is "timestamptz", "timestamp" or "date".
	ColumnType string
	// Period is what each new partition holds.
	Period Period
	// RunLocked names the function that runs DDL under a short lock timeout, and tries again.
	RunLocked catalog.Name
	// Make names the function that makes partitions ahead.
	Make catalog.Name
	// Drop names the function that drops expired partitions.
	Drop catalog.Name
	// Replaces is the function of an earlier version that the new one takes the place of, if any.
	Replaces *catalog.Function
	dialect.Dialect
}

// Marker is the marker of some upkeep functions. It has the first one's name, and a column named after each.
func (p Partitioned) Marker(functions ...catalog.Name) Marker {
	marker := Marker{Name: functions[0], Pattern: "range-partition", Table: p.Table}
	for _, function := range functions {
		marker.Columns = append(marker.Columns, installed.Column{Label: function.Name, Name: p.Column})
	}
	return marker
}

// Prefix starts the name of a partition; the date of its lower bound ends it.
func (p Partitioned) Prefix() string {
	const room = quote.MaxNameBytes - len("_p20270101_2300")
	if len(p.Table.Name) <= room {
		return p.Table.Name + "_p"
	}
	sum := sha256.Sum256([]byte(p.Table.Name))
	return fmt.Sprintf("%s_%x_p", quote.Clip(p.Table.Name, room-9), sum[:4])
}

// Comment is put on each partition that Make makes, so that down can find them.
func (p Partitioned) Comment() string { return "Made by " + p.Make.Name }

// CutoffType is the type of Drop's argument. A date column can be compared with a time of day.
func (p Partitioned) CutoffType() string {
	if p.ColumnType == "date" {
		return "timestamp"
	}
	return p.ColumnType
}

// MakePartitions adds the function that makes partitions ahead.
type MakePartitions struct {
	Partitioned
	// Ahead is how many periods it makes by default.
	Ahead int
	// CallNow is set when the migration calls it once too.
	CallNow bool
	// Converted is the plain table, where the same migration converts it.
	Converted *catalog.Table
	// NewDefault names the default partition that a converted table gets. Other tables get none.
	NewDefault catalog.Name
	// Split is the SPLIT clause of each YugabyteDB partition, if any.
	Split string
	// OptsOutOfColocation is set for a sharded table in a colocated YugabyteDB database.
	OptsOutOfColocation bool
}

// Template implements Change.
func (MakePartitions) Template() string { return "partition-make.tmpl" }

// DropPartitions adds the function that drops expired partitions.
type DropPartitions struct {
	Partitioned
}

// Template implements Change.
func (DropPartitions) Template() string { return "partition-drop.tmpl" }

// Purge is the call that replaces a DELETE by age.
type Purge struct {
	Partitioned
	// Cutoff is the SQL that the time column is compared with.
	Cutoff string
	// Untyped is set for a bare parameter or string, which takes the column's type.
	Untyped bool
	// Inclusive is set when rows dated exactly Cutoff go too.
	Inclusive bool
}

// Template implements Change.
func (Purge) Template() string { return "partition-purge.tmpl" }
