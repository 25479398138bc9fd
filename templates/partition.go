package templates

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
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
	i := slices.IndexFunc(Periods, func(period Period) bool { return written == string(period) || written == period.Length() })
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
	// Default is the default partition. Only a YugabyteDB table may have none.
	Default catalog.Name
	// Prepare names the function that gives a partition its owner, rights and settings.
	Prepare catalog.Name
	// Make names the function that makes partitions ahead.
	Make catalog.Name
	// Drop names the function that drops expired partitions.
	Drop catalog.Name
	// Yugabyte selects YSQL.
	Yugabyte bool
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

// Mark is the comment on each partition that Make made.
func (p Partitioned) Mark() string { return "schemagen: made by " + p.Make.Name }

// CutoffType is the type of Drop's argument. A date column can be compared with a time of day.
func (p Partitioned) CutoffType() string {
	if p.ColumnType == "date" {
		return "timestamp"
	}
	return p.ColumnType
}

// ConvertTable makes a plain table the first partition of a partitioned one that takes its name, and adds its upkeep.
type ConvertTable struct {
	MakePartitions
	// Handover names the function that lists what must pass from a table to the one that takes its name.
	Handover catalog.Name
	// NotNullByDomain is set where only the column's domain keeps nulls out.
	NotNullByDomain bool
	// First is the name that the present table gets.
	First catalog.Name
	// Retired is the name that the partitioned table has while down copies its rows.
	Retired catalog.Name
	// Check names the constraint that proves the first partition's bound.
	Check string
	// Keys are the unique keys that gain the time column.
	Keys []WidenedKey
	// Triggers names the triggers that are known to work on a partitioned table.
	Triggers []string
	// Publications names those that must start to publish partitions under the table's name.
	Publications []string
	// ClusteredOn names the index that the table is clustered on, if any.
	ClusteredOn string
}

// Template implements Change.
func (ConvertTable) Template() string { return "partition.tmpl" }

// NarrowNames are the present names of Keys.
func (c ConvertTable) NarrowNames() []string {
	return c.keyNames(func(key WidenedKey) string { return key.Narrow.Name })
}

// WideNames are the names of the indexes that are built for Keys on the first partition.
func (c ConvertTable) WideNames() []string {
	return c.keyNames(func(key WidenedKey) string { return key.Wide.Name })
}

// KeyNames are NarrowNames and WideNames.
func (c ConvertTable) KeyNames() []string { return append(c.NarrowNames(), c.WideNames()...) }

func (c ConvertTable) keyNames(name func(WidenedKey) string) []string {
	names := make([]string, len(c.Keys))
	for i, key := range c.Keys {
		names[i] = name(key)
	}
	return names
}

// WidenedKey is a unique index before and after it gains the time column.
type WidenedKey struct {
	Narrow, Wide ExistingIndex
}

// Relation is what the constraint templates print the key with.
func (k WidenedKey) Relation() Relation { return Relation{} }

// MakePartitions adds the function that makes partitions ahead, and calls it once.
type MakePartitions struct {
	Partitioned
	// Ahead is how many periods it makes by default.
	Ahead int
	// NewDefault is set when Default is still to be made.
	NewDefault bool
	// Key is the primary key of each YugabyteDB partition, where the parent passes none down.
	Key *Index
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
