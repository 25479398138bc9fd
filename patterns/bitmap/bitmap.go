// Package bitmap answers queries on combinations of tags from segmented bitmaps, in parallel.
package bitmap

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const id = "parallel-bitmap"

// Pattern is parallel-bitmap.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "counting or listing ids by tag combinations: segmented bitmaps, parallel functions",
	Verify:  pattern.Verification{Tags: true, Workers: true},
	Find:    find,
	SetsUp:  true,
}

const (
	// minRows is the size below which a plain query is quick enough, where the size is known.
	minRows = 100_000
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
	findings := version1Advice(in)
	copied := map[*catalog.Table]bool{}
	for _, d := range demands(in) {
		if !d.has(func(use tagset.Use) bool { return use.Telling }) {
			continue
		}
		if prefix, ok := installedPrefix(in, d.Layout); ok {
			findings = append(findings, d.reminder(in, prefix))
			continue
		}
		rows := in.Sizes.Of(d.Table)
		switch why := obstacle(in, d.Layout, copied[d.Table]); {
		case d.Bits == nil && (rows.Class == size.Tiny || rows.Known && rows.Rows < minRows):
		case why != "":
			findings = append(findings, d.declined(why))
		case d.Bits != nil:
			findings = append(findings, d.addFunctions(in))
		default:
			findings, copied[d.Table] = append(findings, d.keepBitmaps(in)), true
		}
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
	f := pattern.Finding{Table: d.Table.Name, Subject: d.Tag.Name + "\x00" + d.Position.Name + "\x00"}
	if d.Bits != nil {
		f.Subject += d.Bits.Name
	}
	return f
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

// served is the finding with its queries, rewritten to call the functions whose names start with prefix.
func (d *demand) served(in *pattern.Input, prefix catalog.Name) pattern.Finding {
	f, rows := d.finding(), in.Sizes.Of(d.Table).Rows
	if d.Bits != nil {
		rows = size.AssumedRows // The number of bitmaps says little about the number of ids.
	}
	for _, query := range d.queries {
		rewrite := tagset.Rewrite(query, d.uses[query], templates.BitmapSet{Prefix: prefix}.Name)
		f.Queries = append(f.Queries, pattern.Served{Query: query, Rewrite: rewrite})
		f.Benefit += query.Calls * rows * msPerRow
	}
	return f
}

func (d *demand) reminder(in *pattern.Input, prefix catalog.Name) pattern.Finding {
	f := d.served(in, prefix)
	f.Message = fmt.Sprintf("Call the %s_* functions", prefix.Name)
	f.Reason = "The functions are in place, but these queries do not use them yet." + d.overcounting()
	return f
}

// proposal starts a finding that adds functions, with the index that they need.
func (d *demand) proposal(in *pattern.Input, prefix catalog.Name) pattern.Finding {
	f := d.served(in, prefix)
	f.Title = "add " + prefix.Name
	if key, needed := lookupKey(in, d.Layout); needed {
		f.Changes = append(f.Changes, in.BuildIndex(d.Table, key))
	}
	return f
}

func (d *demand) addFunctions(in *pattern.Input) pattern.Finding {
	change := describeFunctions(in, d.Layout)
	f := d.proposal(in, change.Prefix)
	f.Changes = append(f.Changes, change)
	f.Message = fmt.Sprintf("Add parallel bitmap functions for %s (%s)", d.Table.Name, d.Tag.Name)
	f.Reason = "The aggregates read every listed bitmap in full. The functions take rare tags first, stop a segment " +
		"once its result is settled, and spread segments over workers." + d.overcounting()
	f.Cost = "The functions add nothing to writes, but the three columns cannot be dropped or retyped. Large counts " +
		"take up to max_parallel_workers_per_gather more connections, once an operator has set up the dblink server " +
		"schemagen_workers. Until then they run serially."
	return f.WithBuildHazards()
}

func (d *demand) keepBitmaps(in *pattern.Input) pattern.Finding {
	change := describeTables(in, d.Layout)
	f := d.proposal(in, change.Prefix)
	f.Changes, f.Hazards = append(f.Changes, change), pattern.DerivedHazards()
	f.Message = fmt.Sprintf("Keep bitmaps of %s for %s (%s)", d.Position.Name, d.Table.Name, d.Tag.Name)
	f.Reason = "These queries read a row for every id of every listed tag. A bitmap spends one bit on an id, " +
		"and stays exact after each commit."
	fixed := "The two columns cannot be dropped or retyped"
	if change.Unique() {
		fixed += ", and " + change.KeyIndex.Name + " cannot be dropped"
	}
	f.Cost = fmt.Sprintf("Each statement that changes tags rewrites %d bytes for each tag and each range of %d ids "+
		"that it touches, and writers of the same tag and range take turns. %s. After a restore or a TRUNCATE, "+
		"the functions read the table until CALL %s.refresh().",
		change.SegmentBits/8, change.SegmentBits, fixed, change.Schema())
	if rows := in.Sizes.Of(d.Table); rows.Class == size.Small {
		return f.HeldAsMarginal(rows.Sign)
	}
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
	case pattern.HasIndexOn(layout.Table, byTag), layout.Bits == nil && layout.Unique():
		return byTag, false
	case layout.Bits != nil && in.WhyColumnMayBeLong(layout.Table, layout.Tag.Name) == "":
		return byTag, true
	case layout.TextTags():
		// A long string would not fit in an index row, so its write would fail.
		return byID, !pattern.HasIndexOn(layout.Table, byID)
	}
	return byTag, !pattern.HasIndexOn(layout.Table, byID)
}
