package partitioning

import (
	"regexp"
	"time"

	"schemagen/analyzer/catalog"
)

var boundDate = regexp.MustCompile(`^'(\d{4}-\d\d-\d\d)`)

// DateOf reads a bound to the day; the zero time stands for one that is no constant date.
func DateOf(bound []string) (date time.Time) {
	if match := boundDate.FindStringSubmatch(bound[0]); match != nil {
		date, _ = time.Parse(time.DateOnly, match[1])
	}
	return date
}

// NewestPartition returns the partition with the last bound, and false if some bound has no known end.
func NewestPartition(table *catalog.Table) (newest *catalog.Table, known bool) {
	for _, partition := range table.Partitions {
		if partition.Bound.Default {
			continue
		}
		end := DateOf(partition.Bound.To)
		if end.IsZero() {
			return nil, false
		}
		if newest == nil || end.After(DateOf(newest.Bound.To)) {
			newest = partition
		}
	}
	return newest, true
}

// DefaultPartition returns the table's default partition, or nil.
func DefaultPartition(table *catalog.Table) *catalog.Table {
	for _, partition := range table.Partitions {
		if partition.Bound.Default {
			return partition
		}
	}
	return nil
}

// RanOut reports whether none of the partitions in the files takes a row that is dated now or later.
func RanOut(table *catalog.Table, now time.Time) bool {
	if table.PartitionKey == nil || table.PartitionKey.Strategy != "range" || DefaultPartition(table) != nil {
		return false
	}
	newest, _ := NewestPartition(table)
	return newest != nil && DateOf(newest.Bound.To).Before(now)
}
