package cost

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
func (s *Scan) mayCover(x *Index) bool {
	return s.Reads != nil && x.Method == BTree && !s.Table.managed.Columnar // Columnar tables have no index-only scans.
}

// IsJoinOfReport is true for a report's lookup of a few narrow columns, which an index can hold.
func (s *Scan) IsJoinOfReport() bool {
	return s.Report && s.Reads != nil && len(s.Reads) <= maxIncluded+1 &&
		s.Has(func(f *Filter) bool { return f.Joined && f.Pins() && !s.Table.IsUnique(f.Operand.Column) }) &&
		lists.All(s.Reads, s.Table.mayInclude)
}

func (t *Table) mayInclude(column string) bool {
	p := t.columns[column]
	return p != nil && p.width <= maxIncludeWidth && p.maxBytes <= maxIncludeBytes && !t.Column(column).Virtual
}

// fetches is true for a column that a scan through an index has to take from the table.
func (s *Scan) fetches(x *Index, column string) bool {
	return !x.Holds(column) && !s.settledByPredicate(x, column)
}

// settledByPredicate is true for a column that the scan reads only to test what the index's predicate already has.
func (s *Scan) settledByPredicate(x *Index, column string) bool {
	return len(x.Predicate) > 0 && !slices.Contains(s.needs, column) &&
		!slices.ContainsFunc(s.Conditions, func(c access.Condition) bool {
			return tests(c, column) && !Implied(c, x.Predicate)
		})
}

func (s *Scan) CoveredBy(x *Index) bool {
	return s.mayCover(x) && !slices.ContainsFunc(s.Reads, func(column string) bool { return s.fetches(x, column) })
}

// Cover returns the index with the columns that make a scan index-only, or nil where they
// are too wide, updated too often, or save too little.
func (s *Scan) Cover(x *Index) *Index {
	missing := slices.DeleteFunc(slices.Clone(s.Reads), func(column string) bool { return !s.fetches(x, column) })
	if !s.mayCover(x) || len(missing) == 0 || len(x.Include)+len(missing) > maxIncluded {
		return nil
	}
	t, wider := s.Table, *x
	wider.Include = slices.Concat(x.Include, missing)
	width, bytes := 0, 0
	for _, column := range wider.Include {
		if !t.mayInclude(column) {
			return nil
		}
		width, bytes = width+t.columns[column].width, bytes+t.columns[column].maxBytes
	}
	for _, k := range x.Keys {
		bytes += t.Profile(k.Operand).KeyBytes()
	}
	// A copy of most of the row saves no reading.
	if width > maxIncludedWidth || bytes+EntryOverhead > MaxRowBytes ||
		t.Input.HasHeap() && len(s.Reads) == len(t.Columns) && len(missing) > 1 {
		return nil
	}
	before, after := s.Cost(x, false), s.Cost(&wider, true)
	if before == Unusable || before < after*minIncludeBenefit || slices.ContainsFunc(missing, func(column string) bool {
		calls, stated := t.updatesOf(column)
		return calls > 0 && (!stated || !s.Query.CallsKnown || calls*lostHOTCost > s.Saving(before, after))
	}) {
		return nil
	}
	return &wider
}

// Widen adds INCLUDE columns to a chosen index: for the scans that gain most first, then for the joins of reports.
func (t *Table) Widen(x *Index, scans []*Scan) {
	gain := func(s *Scan) float64 { return s.Saving(s.Cost(x, false), s.Cost(x, true)) }
	scans = slices.SortedStableFunc(slices.Values(scans), func(a, b *Scan) int { return cmp.Compare(gain(b), gain(a)) })
	reportJoins := t.reportJoinsOn(x)
	for _, s := range reportJoins {
		s.addJoinKeys(x, scans)
	}
	for _, s := range slices.Concat(scans, reportJoins) {
		if wider := s.Cover(x); wider != nil {
			x.Include = wider.Include
		}
	}
	position := func(name string) int { return slices.Index(t.Columns, t.Column(name)) }
	slices.SortFunc(x.Include, func(a, b string) int { return cmp.Compare(position(a), position(b)) })
}
