// Package bitmap answers queries on combinations of tags from segmented bitmaps, in parallel.
package bitmap

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const id = "parallel-bitmap"

// Pattern is parallel-bitmap.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "counting or listing ids by tag combinations: segmented bitmaps, dblink-parallel functions",
	Verify:  pattern.Verification{Tags: true, Workers: true},
	Find:    find,
	SetsUp:  true,
}

const (
	// minRows is the size below which a plain query is quick enough, where statistics give a size.
	minRows = 100_000
	// assumedRows stands in for statistics.
	assumedRows = 1_000_000
	// msPerRow is what a plain query spends on each row of the table, given that it reads about a tenth of them.
	msPerRow = 0.00003
)

// demand is what the workload asks of one layout.
type demand struct {
	tagset.Layout
	queries []*access.Query
	uses    map[*access.Query][]tagset.Use
}

func (d *demand) has(test func(tagset.Use) bool) bool {
	return slices.ContainsFunc(d.queries, func(q *access.Query) bool { return slices.ContainsFunc(d.uses[q], test) })
}

func find(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, d := range demands(in) {
		if !d.has(func(use tagset.Use) bool { return use.Telling }) {
			continue
		}
		set := describe(in, d.Layout)
		installed := isInstalled(in.Catalog, &set)
		if stats, known := in.Stats[d.Table.Name]; known && stats.Rows < minRows && d.Bits == nil && !installed {
			continue
		}
		if why := obstacle(in, d.Layout); why != "" {
			findings = append(findings, d.declined(why))
			continue
		}
		if installed {
			findings = append(findings, d.reminder(in, set))
			continue
		}
		set.Prefix = claimPrefix(in, d.Layout)
		findings = append(findings, d.proposal(in, set))
	}
	return findings
}

// demands groups the workload's uses by layout, in order of appearance.
func demands(in *pattern.Input) []*demand {
	var all []*demand
	byLayout := map[tagset.Layout]*demand{}
	for _, query := range in.Queries {
		if query.Ignores(id) {
			continue
		}
		for _, use := range tagset.Find(query) {
			d := byLayout[use.Layout]
			if d == nil {
				d = &demand{Layout: use.Layout, uses: map[*access.Query][]tagset.Use{}}
				byLayout[use.Layout], all = d, append(all, d)
			}
			if d.uses[query] == nil {
				d.queries = append(d.queries, query)
			}
			d.uses[query] = append(d.uses[query], use)
		}
	}
	return all
}

func (d *demand) finding() pattern.Finding {
	return pattern.Finding{Table: d.Table.Name, Subject: d.Tag.Name + "\x00" + d.Position.Name + "\x00" + bitsName(d.Layout)}
}

func (d *demand) declined(why string) pattern.Finding {
	f := d.finding()
	f.Message = fmt.Sprintf("No bitmap functions for %s (%s)", d.Table.Name, d.Tag.Name)
	f.Reason = "They would speed up these combinations of tags, but " + why + "."
	for _, query := range d.queries {
		f.Queries = append(f.Queries, pattern.Served{Query: query})
	}
	return f
}

// served is the finding with its queries and their rewrites.
func (d *demand) served(in *pattern.Input, set templates.BitmapSet) pattern.Finding {
	f := d.finding()
	rows := float64(assumedRows)
	if stats, known := in.Stats[d.Table.Name]; known && d.Bits == nil {
		rows = stats.Rows
	}
	for _, query := range d.queries {
		rewrite := tagset.Rewrite(query, d.uses[query], set.Name)
		f.Queries = append(f.Queries, pattern.Served{Query: query, Rewrite: rewrite})
		f.Benefit += query.Calls * rows * msPerRow
	}
	return f
}

func (d *demand) reminder(in *pattern.Input, set templates.BitmapSet) pattern.Finding {
	f := d.served(in, set)
	f.Message = fmt.Sprintf("Call the %s_* functions", set.Prefix)
	f.Reason = "The functions are in place, but these queries do not use them yet." + d.overcounting()
	return f
}

func (d *demand) proposal(in *pattern.Input, set templates.BitmapSet) pattern.Finding {
	const workers = " Large counts take up to max_parallel_workers_per_gather more connections, once an operator has set up " +
		"the dblink server schemagen_workers. Until then they run serially."
	f := d.served(in, set)
	f.Title = "add " + set.Prefix
	if key, needed := lookupKey(in, d.Layout); needed {
		f.Changes = append(f.Changes, in.BuildIndex(d.Table, key))
	}
	if d.Bits != nil {
		f.Message = fmt.Sprintf("Add parallel bitmap functions for %s (%s)", d.Table.Name, d.Tag.Name)
		f.Reason = "The aggregates read every listed bitmap in full. The functions take rare tags first, stop a segment once " +
			"its result is settled, and spread segments over workers." + d.overcounting()
		f.Cost = "The functions add nothing to writes." + workers
		if len(f.Changes) > 0 && d.TextTags() {
			f.Cost += " The new index limits a tag to about 2,700 bytes."
		}
		f.Changes = append(f.Changes, templates.BitmapFunctions{BitmapSet: set})
		return f
	}
	f.Message = fmt.Sprintf("Keep bitmaps of %s for %s (%s)", d.Position.Name, d.Table.Name, d.Tag.Name)
	f.Reason = "These queries read a row for every id of every listed tag. A bitmap spends one bit on an id, and stays exact after each commit."
	f.Cost = fmt.Sprintf("Every write runs a trigger, each changed tag of an id adds a small row, and every %d changes to one bitmap rewrite its %d kB. "+
		"The backfill reads the table twice and blocks no one.%s", set.FoldAt(), max(1, set.SegmentBits/8192), workers)
	for _, publication := range in.Catalog.Publications {
		if publication.AllTables || slices.Contains(publication.Schemas, set.Source.Schema) {
			f.Cost += fmt.Sprintf(" The publication %s takes in the two new tables, so create them on its subscribers first.", publication.Name)
		}
	}
	f.Changes = append(f.Changes, templates.BitmapTables{BitmapSet: set})
	return f
}

func (d *demand) overcounting() string {
	if !d.has(func(use tagset.Use) bool { return use.Overcounts }) {
		return ""
	}
	return " bit_and ignores a tag that has no row in a segment, so it overcounts there. " +
		"The rewrites do the same through skip_missing: leave that argument out for the true answer."
}

// lookupKey is the index that finds one tag's row for an id or segment, and whether the table lacks one.
func lookupKey(in *pattern.Input, layout tagset.Layout) (templates.Index, bool) {
	key := func(columns ...*catalog.Column) templates.Index {
		var spec templates.Index
		for _, column := range columns {
			spec.Keys = append(spec.Keys, templates.IndexKey{Column: column.Name})
		}
		return spec
	}
	byTag, byID := key(layout.Tag, layout.Position), key(layout.Position)
	switch {
	case layout.Bits != nil:
		return byTag, !pattern.HasIndexOn(layout.Table, byTag)
	case layout.Unique() || pattern.HasIndexOn(layout.Table, byID) || pattern.HasIndexOn(layout.Table, byTag):
		return byID, false
	case layout.TextTags():
		// A long string would not fit in an index row.
		return byID, true
	}
	return byTag, true
}
