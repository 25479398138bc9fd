package pipeline

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

// diagnosis says what the schema alone shows of how a query runs, for when no pattern has said why it has no fix.
type diagnosis struct {
	sizes   size.Sizes
	filters access.Filters
}

// explain returns a clause about the query, and whether it is sure to read all of a table that may be large.
func (d *diagnosis) explain(q *access.Query) (reason string, scans bool) {
	reads := slices.DeleteFunc(slices.Clone(q.Accesses), func(a *access.Access) bool {
		return a.Action == access.Insert
	})
	if a := lists.First(reads, func(a *access.Access) bool { return a.Table.HasForeignPart() }); a != nil {
		return fmt.Sprintf("it reads %s, whose rows are on another server", a.Table.Name), false
	}
	switch {
	case len(q.Accesses) == 0:
		return "it names no table of the schema", false
	case len(reads) == 0:
		table := q.Accesses[0].Table
		return fmt.Sprintf("it only inserts into %s, which has %s to keep up", table.Name,
			english.Plural(len(table.Indexes), "index", "indexes")), false
	}
	var indexes []string
	var scanned *access.Access
	for _, a := range reads {
		usable := d.usable(a)
		indexes = lists.With(indexes, usable...)
		if len(usable) == 0 && !stopsEarly(a) && (scanned == nil || d.rows(a) > d.rows(scanned)) {
			scanned = a
		}
	}
	if scanned == nil {
		if len(indexes) == 0 {
			return "it reads only as many rows as its LIMIT", false
		}
		const shown = 3
		names := english.WordSeries(indexes[:min(shown, len(indexes))], "and")
		return "it can use " + names + ", and no better index was found", false
	}
	known := d.sizes.Of(scanned.Table)
	if known.Class == size.Tiny {
		return known.Sign + ", so an index would not help", false
	}
	// A table that is listed whole is most likely a small one, unless its size is known.
	scans = known.Class >= size.Ordinary && (known.Known || scanned.Block.Aggregates || len(filtered(scanned)) > 0)
	if columns := filtered(scanned); len(columns) > 0 {
		return fmt.Sprintf("it reads all of %s, and no index was found that pays for its conditions on %s",
			scanned.Table.Name, english.WordSeries(columns, "and")), scans
	}
	return fmt.Sprintf("it reads all of %s, as no filter always applies to that table", scanned.Table.Name), scans
}

func (d *diagnosis) scans(q *access.Query) bool {
	_, scans := d.explain(q)
	return scans
}

func (d *diagnosis) rows(a *access.Access) float64 { return d.sizes.Of(a.Table).Rows }

// usable names the indexes that an access may use. Partitions may each have their own.
func (d *diagnosis) usable(a *access.Access) (names []string) {
	tables := []*catalog.Table{a.Table}
	if leaves := pattern.LocalLeaves(a.Table); a.Table.PartitionKey != nil && len(leaves) > 0 {
		tables = append(tables, leaves[0])
	}
	for _, table := range tables {
		for _, index := range table.Indexes {
			if (index.Parent == nil || table == a.Table) && a.MayUse(index, d.filters.Of(table, index.Predicate)) {
				names = append(names, index.Name)
			}
		}
	}
	return names
}

func stopsEarly(a *access.Access) bool {
	return a.Block.Limit != nil && !a.Block.Sorted && !a.Block.Aggregates && len(a.Conditions) == 0
}

// filtered lists the columns of the conditions that always apply.
func filtered(a *access.Access) (columns []string) {
	for _, c := range a.Conditions {
		if !c.Optional && !c.FromPolicy {
			columns = lists.With(columns, c.Operand.Columns...)
		}
	}
	return columns
}
