package index

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
)

const (
	// assumedLimit is the page size where LIMIT is a parameter.
	assumedLimit = 50
	// leastFlagShare keeps guesses about flags and nulls from justifying a new index by themselves.
	leastFlagShare = 0.6
	// maxFilters is the size of a filterSet; a scan keeps its most selective ones.
	maxFilters = 64
	// A unique key's column that is left open multiplies the rows by this much; a time, by far more.
	openKeyRows, openTimeRows = 20, 10_000
)

// scan is one way in which a query needs a table's rows. Indexes are chosen to make scans cheap.
type scan struct {
	table *table
	query *access.Query
	// conditions are all that hold; filters are the same, estimated and most selective first.
	conditions []access.Condition
	filters    []filter
	order      []access.SortKey
	// limit is how many rows are wanted once they are in order; 0 for all.
	limit float64
	// loops is how often one call runs the scan. Unless it is correlated, the planner can
	// instead read the table once and hash it.
	loops      float64
	correlated bool
	// reads and needs are the columns wanted, without and with a predicate's help; nil when the row itself is.
	reads, needs []string
	// report marks a scan whose rows are aggregated.
	report bool
	// optional marks a scan that only runs when the caller gives an optional filter's value.
	optional bool
	// purges marks a scan for old rows to delete.
	purges bool
	// rare names a sign that the scan seldom runs.
	rare string
	// kept is the rows that are left after the join's other filters; 0 if that is all of them.
	kept float64
	// rest is the cost of the other tables of its join, with ideal indexes.
	rest float64
	// constraint is the foreign key that the scan checks, if the query runs it that way.
	constraint *catalog.Constraint
}

// filterSet is a set of positions in a scan's filters.
type filterSet uint64

const allFilters = ^filterSet(0)

func (set filterSet) has(i int) bool { return set&(1<<i) != 0 }

// newScan is a table's scan under some of an access's conditions.
func (t *table) newScan(q *access.Query, a *access.Access, conditions []access.Condition) *scan {
	conditions = t.withStatesOfArms(conditions)
	s := &scan{table: t, query: q, conditions: conditions, loops: 1, report: reportTables(a) > 0}
	if a.Action == access.Read && !a.Locks {
		s.reads, s.needs = append([]string{}, a.Reads...), a.Needs
	}
	s.filters = make([]filter, len(conditions))
	for i := range conditions {
		c := &conditions[i]
		s.filters[i] = t.filterOf(c, s.report)
		// The table's owner bypasses its policies, and could not use an index that assumes them.
		s.filters[i].state = s.filters[i].state && !c.FromPolicy
	}
	s.widenDimensions(a)
	s.narrowWindows()
	s.spreadOverCompositeKeys()
	s.findRemainingWork(a)
	slices.SortStableFunc(s.filters, func(a, b filter) int { return cmp.Compare(a.share, b.share) })
	s.filters = s.filters[:min(len(s.filters), maxFilters)]
	for i := range s.filters {
		f := &s.filters[i]
		f.repeats = f.pins() && slices.ContainsFunc(s.filters[:i], func(other filter) bool {
			return other.pins() && sameOperand(other.Operand, f.Operand)
		})
	}
	return s
}

// reportTables counts the tables of the report that an access is joined into; 0 if its rows are not aggregated.
func reportTables(a *access.Access) int {
	switch block := a.Block; {
	case block != nil && block.Aggregates:
		return len(block.Accesses)
	case a.Join == access.Semi && block.Parent != nil && block.Parent.Aggregates:
		return len(block.Accesses) + len(block.Parent.Accesses)
	}
	return 0
}

// widenDimensions takes the attributes that a report over a join filters by to be categories, but for the names of rows.
func (s *scan) widenDimensions(a *access.Access) {
	tables := reportTables(a)
	if tables < 2 {
		return
	}
	for i := range s.filters {
		f := &s.filters[i]
		attribute := !f.profile.isID() && !f.profile.tenant && !f.profile.isTime() && f.profile.distinct == 0
		analytic := f.Predicate != "" || tables > 2
		names := s.table.namesRows(f.Operand.Column)
		switch {
		case f.Test == access.Match && names:
			f.share = min(f.share, 2*categoryShare)
		case !f.pins() || f.joined || !attribute || !analytic || s.table.inUniqueKey(f.Operand) || f.looksUnique():
		case s.table.size.Class == size.Small:
			f.share = max(f.share, min(codeShare*f.probes, broadShare))
		case names:
			f.share, f.coarse, f.state = equalShare*f.probes, false, false
		default:
			f.share = max(f.share, min(categoryShare*f.probes, broadShare))
		}
	}
}

// spreadOverCompositeKeys takes a foreign key that has no id among its columns to need all of them to find its rows.
func (s *scan) spreadOverCompositeKeys() {
	for _, c := range s.table.Constraints {
		if c.References == nil || len(c.Columns) < 2 {
			continue
		}
		parts := lists.Map(c.Columns, func(column string) *filter {
			return s.find(allFilters, func(f *filter) bool { return f.joined && f.pins() && f.Operand.Column == column })
		})
		if lists.All(parts, func(f *filter) bool {
			return f != nil && (f.profile.tenant || f.profile.distinct == 0 && !f.profile.holdsID(f.Operand.Column))
		}) {
			for _, f := range parts {
				f.share, f.partOfKey = math.Pow(joinShare, 1/float64(len(parts))), true
			}
		}
	}
}

// narrowWindows takes a range that is bounded on both sides to be a narrow one, even under a report.
func (s *scan) narrowWindows() {
	for i := range s.filters {
		upper := &s.filters[i]
		if !upper.due() {
			continue
		}
		if slices.ContainsFunc(s.filters, func(f filter) bool {
			return f.Test == access.Range && f.Operator[0] == '>' && sameOperand(f.Operand, upper.Operand)
		}) {
			upper.share = rangeShare
		}
	}
}

// wantedRows is the rows that a block's LIMIT and OFFSET need; 0 for all.
func wantedRows(block *access.Block) float64 {
	if block == nil || block.Limit == nil || block.Aggregates {
		return 0
	}
	return max(1, count(block.Limit)+count(block.Offset))
}

func count(value *access.Value) float64 {
	if value == nil {
		return 0
	}
	if n, err := strconv.ParseFloat(value.Text, 64); err == nil && value.Kind == access.Constant {
		return n
	}
	return assumedLimit
}

// rows estimates how many rows pass a set of filters. Columns are seldom independent, so each
// further one counts half as much as the last, and a tenant adds nothing to another id.
func (s *scan) rows(set filterSet) float64 {
	rows, weight, identified := s.table.rows, 1.0, false
	flags, states := 1.0, 1.0
	for i := range s.filters {
		f := &s.filters[i]
		switch {
		case !set.has(i), f.repeats, f.profile.tenant && identified:
		case f.share >= evenShare && f.profile.measured == nil:
			flags *= f.share
		case f.partOfKey:
			rows *= f.share
		case f.coarse || f.state:
			states *= f.share
		default:
			rows *= math.Pow(f.share, weight)
			weight /= 2
			identified = identified || f.pins() && !f.profile.tenant && (f.profile.isID() || f.joined)
		}
	}
	if identified && !s.query.CallsKnown {
		// Nothing says that one entity has enough rows for their states to matter.
		flags, states = flags*states, 1
	}
	rows *= states * max(flags, leastFlagShare)
	for _, x := range s.table.indexes {
		if x.unique {
			rows = min(rows, s.rowsUnderKey(x, set))
		}
	}
	return max(rows, 1)
}

// rowsUnderKey is the most rows that a unique key leaves, once filters pin its leading columns.
func (s *scan) rowsUnderKey(x *shape, set filterSet) float64 {
	rows, probes, open, identified := 1.0, 1.0, false, false
	for _, k := range x.keys {
		if i := s.pinning(k, set); i >= 0 {
			f := &s.filters[i]
			probes = max(probes, f.probes)
			identified = identified || !open && !f.profile.tenant && !f.profile.isState()
			continue
		}
		switch p := s.table.profile(k.Operand); {
		case !identified && !p.isState():
			return math.Inf(1)
		case p.isState():
			rows, open = rows*p.distinct, true
		case p.isTime() || p.reference || p.measured != nil:
			rows, open = rows*openTimeRows, true
		default:
			rows, open = rows*openKeyRows, true
		}
	}
	if !allImplied(x.predicate, s.conditions) {
		return math.Inf(1)
	}
	return rows * probes
}

// pinning returns the position of the filter in a set that fixes a key, or -1.
func (s *scan) pinning(k key, set filterSet) int {
	for i := range s.filters {
		if f := &s.filters[i]; set.has(i) && f.pins() && sameOperand(f.Operand, k.Operand) {
			return i
		}
	}
	return -1
}

// fixed is true for an operand that has one value throughout a run of the scan, so that its order is moot.
func (s *scan) fixed(operand access.Operand) bool {
	return slices.ContainsFunc(s.filters, func(f filter) bool {
		return f.Test == access.Equal && nameOf(f.Operand) == nameOf(operand)
	})
}

// ordered sets the order in which the scan's rows are wanted, and how many of them.
func (s *scan) ordered(order []access.SortKey, limit float64) {
	s.order, s.limit = nil, limit
	for _, k := range order {
		if !s.fixed(k.Operand) {
			s.order = append(s.order, k)
		}
		if s.table.IsUnique(k.Column) {
			return
		}
	}
}

// result is the rows that one call takes from the scan.
func (s *scan) result() float64 {
	rows := s.rows(allFilters)
	if s.limit > 0 {
		rows = min(rows, s.limit)
	}
	return min(rows*s.loops, max(s.table.rows, s.loops), cmp.Or(s.kept, unusable))
}
