package index

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/internal/lists"
)

const (
	// maxIncludeWidth is the widest column worth copying, in mean bytes, and maxIncludeBytes
	// the most that it may ever hold.
	maxIncludeWidth, maxIncludeBytes = 40, 1024
	// An index copies at most this many columns and mean bytes.
	maxIncluded, maxIncludedWidth = 6, 64
	// minIncludeBenefit is the least speed-up that pays for copying columns.
	minIncludeBenefit = 1.25
)

// mayCover reports whether an index can give an index-only scan.
func (s *scan) mayCover(x *shape) bool {
	return s.reads != nil && x.method == btree && !s.table.managed.Columnar // Columnar tables have no index-only scans.
}

// isJoinOfReport is true for a report's lookup of a few narrow columns, which an index can hold.
func (s *scan) isJoinOfReport() bool {
	return s.report && s.reads != nil && len(s.reads) <= maxIncluded+1 &&
		s.has(func(f *filter) bool { return f.joined && f.pins() && !s.table.IsUnique(f.Operand.Column) }) &&
		lists.All(s.reads, s.table.mayInclude)
}

func (t *table) mayInclude(column string) bool {
	p := t.columns[column]
	return p != nil && p.width <= maxIncludeWidth && p.maxBytes <= maxIncludeBytes && !t.Column(column).Virtual
}

// fetches is true for a column that a scan through an index has to take from the table.
func (s *scan) fetches(x *shape, column string) bool {
	return !x.holds(column) && !s.settledByPredicate(x, column)
}

// settledByPredicate is true for a column that the scan reads only to test what the index's predicate already has.
func (s *scan) settledByPredicate(x *shape, column string) bool {
	return len(x.predicate) > 0 && !slices.Contains(s.needs, column) &&
		!slices.ContainsFunc(s.conditions, func(c access.Condition) bool {
			return tests(c, column) && !implied(c, x.predicate)
		})
}

func (s *scan) coveredBy(x *shape) bool {
	return s.mayCover(x) && !slices.ContainsFunc(s.reads, func(column string) bool { return s.fetches(x, column) })
}

// cover returns the index with the columns that make a scan index-only, or nil where they
// are too wide, updated too often, or save too little.
func (s *scan) cover(x *shape) *shape {
	missing := slices.DeleteFunc(slices.Clone(s.reads), func(column string) bool { return !s.fetches(x, column) })
	if !s.mayCover(x) || len(missing) == 0 || len(x.include)+len(missing) > maxIncluded {
		return nil
	}
	t, wider := s.table, *x
	wider.include = slices.Concat(x.include, missing)
	width, bytes := 0, 0
	for _, column := range wider.include {
		if !t.mayInclude(column) {
			return nil
		}
		width, bytes = width+t.columns[column].width, bytes+t.columns[column].maxBytes
	}
	for _, k := range x.keys {
		bytes += t.profile(k.Operand).keyBytes()
	}
	// A copy of most of the row saves no reading.
	if width > maxIncludedWidth || bytes+entryOverhead > maxRowBytes ||
		t.input.HasHeap() && len(s.reads) == len(t.Columns) && len(missing) > 1 {
		return nil
	}
	before, after := s.cost(x, false), s.cost(&wider, true)
	if before == unusable || before < after*minIncludeBenefit || slices.ContainsFunc(missing, func(column string) bool {
		calls, stated := t.updatesOf(column)
		return calls > 0 && (!stated || !s.query.CallsKnown || calls*lostHOTCost > s.saving(before, after))
	}) {
		return nil
	}
	return &wider
}

// widen adds INCLUDE columns to a chosen index: for the scans that gain most first, then for the joins of reports.
func (t *table) widen(x *shape, scans []*scan) {
	gain := func(s *scan) float64 { return s.saving(s.cost(x, false), s.cost(x, true)) }
	scans = slices.SortedStableFunc(slices.Values(scans), func(a, b *scan) int { return cmp.Compare(gain(b), gain(a)) })
	reportJoins := t.reportJoinsOn(x)
	for _, s := range reportJoins {
		s.addJoinKeys(x, scans)
	}
	for _, s := range slices.Concat(scans, reportJoins) {
		if wider := s.cover(x); wider != nil {
			x.include = wider.include
		}
	}
	position := func(name string) int { return slices.Index(t.Columns, t.Column(name)) }
	slices.SortFunc(x.include, func(a, b string) int { return cmp.Compare(position(a), position(b)) })
}
