package cost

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

// Scan is one way in which a query needs a table's rows. Indexes are chosen to make scans cheap.
type Scan struct {
	Table *Table
	Query *access.Query
	// Conditions are all that hold; filters are the same, estimated and most selective first.
	Conditions []access.Condition
	Filters    []Filter
	Order      []access.SortKey
	// Limit is how many rows are wanted once they are in order; 0 for all.
	Limit float64
	// loops is how often one call runs the scan. Unless it is correlated, the planner can
	// instead read the table once and hash it.
	loops      float64
	correlated bool
	// Reads and needs are the columns wanted, without and with a predicate's help; nil when the row itself is.
	Reads, needs []string
	// Report marks a scan whose rows are aggregated.
	Report bool
	// Optional marks a scan that only runs when the caller gives an optional filter's value.
	Optional bool
	// Purges marks a scan for old rows to delete.
	Purges bool
	// rare names a sign that the scan seldom runs.
	rare string
	// kept is the rows that are left after the join's other filters; 0 if that is all of them.
	kept float64
	// Rest is the cost of the other tables of its join, with ideal indexes.
	Rest float64
	// Constraint is the foreign key that the scan checks, if the query runs it that way.
	Constraint *catalog.Constraint
}

// filterSet is a set of positions in a scan's filters.
type filterSet uint64

const AllFilters = ^filterSet(0)

func (set filterSet) Has(i int) bool { return set&(1<<i) != 0 }

// newScan is a table's scan under some of an access's conditions.
func (t *Table) newScan(q *access.Query, a *access.Access, conditions []access.Condition) *Scan {
	conditions = t.withStatesOfArms(conditions)
	s := &Scan{Table: t, Query: q, Conditions: conditions, loops: 1, Report: reportTables(a) > 0}
	if a.Action == access.Read && !a.Locks {
		s.Reads, s.needs = append([]string{}, a.Reads...), a.Needs
	}
	s.Filters = make([]Filter, len(conditions))
	for i := range conditions {
		c := &conditions[i]
		s.Filters[i] = t.FilterOf(c, s.Report)
		// The table's owner bypasses its policies, and could not use an index that assumes them.
		s.Filters[i].State = s.Filters[i].State && !c.FromPolicy
	}
	s.widenDimensions(a)
	s.narrowWindows()
	s.spreadOverCompositeKeys()
	s.findRemainingWork(a)
	slices.SortStableFunc(s.Filters, func(a, b Filter) int { return cmp.Compare(a.Share, b.Share) })
	s.Filters = s.Filters[:min(len(s.Filters), maxFilters)]
	for i := range s.Filters {
		f := &s.Filters[i]
		f.repeats = f.Pins() && slices.ContainsFunc(s.Filters[:i], func(other Filter) bool {
			return other.Pins() && SameOperand(other.Operand, f.Operand)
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

// widenDimensions takes the attributes that a report over a join filters by to be categories,
// except for the names of rows.
func (s *Scan) widenDimensions(a *access.Access) {
	tables := reportTables(a)
	if tables < 2 {
		return
	}
	for i := range s.Filters {
		f := &s.Filters[i]
		attribute := !f.Profile.isID() && !f.Profile.Tenant && !f.Profile.isTime() && f.Profile.Distinct == 0
		analytic := f.Predicate != "" || tables > 2
		names := s.Table.namesRows(f.Operand.Column)
		switch {
		case f.Test == access.Match && names:
			f.Share = min(f.Share, 2*categoryShare)
		case !f.Pins() || f.Joined || !attribute || !analytic || s.Table.inUniqueKey(f.Operand) || f.looksUnique():
		case s.Table.Size.Class == size.Small:
			f.Share = max(f.Share, min(codeShare*f.probes, broadShare))
		case names:
			f.Share, f.Coarse, f.State = equalShare*f.probes, false, false
		default:
			f.Share = max(f.Share, min(categoryShare*f.probes, broadShare))
		}
	}
}

// spreadOverCompositeKeys takes a foreign key that has no id among its columns to need all of them to find its rows.
func (s *Scan) spreadOverCompositeKeys() {
	for _, c := range s.Table.Constraints {
		if c.References == nil || len(c.Columns) < 2 {
			continue
		}
		parts := lists.Map(c.Columns, func(column string) *Filter {
			return s.find(AllFilters, func(f *Filter) bool {
				return f.Joined && f.Pins() && f.Operand.Column == column
			})
		})
		if lists.All(parts, func(f *Filter) bool {
			return f != nil && (f.Profile.Tenant || f.Profile.Distinct == 0 && !f.Profile.holdsID(f.Operand.Column))
		}) {
			for _, f := range parts {
				f.Share, f.partOfKey = math.Pow(joinShare, 1/float64(len(parts))), true
			}
		}
	}
}

// narrowWindows takes a range that is bounded on both sides to be a narrow one, even under a report.
func (s *Scan) narrowWindows() {
	for i := range s.Filters {
		upper := &s.Filters[i]
		if !upper.due() {
			continue
		}
		if slices.ContainsFunc(s.Filters, func(f Filter) bool {
			return f.Test == access.Range && f.Operator[0] == '>' && SameOperand(f.Operand, upper.Operand)
		}) {
			upper.Share = rangeShare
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

// Rows estimates how many rows pass a set of filters. Columns are seldom independent, so each
// further one counts half as much as the last, and a tenant adds nothing to another id.
func (s *Scan) Rows(set filterSet) float64 {
	rows, weight, identified := s.Table.Rows, 1.0, false
	flags, states := 1.0, 1.0
	for i := range s.Filters {
		f := &s.Filters[i]
		switch {
		case !set.Has(i), f.repeats, f.Profile.Tenant && identified:
		case f.Share >= EvenShare && f.Profile.measured == nil:
			flags *= f.Share
		case f.partOfKey:
			rows *= f.Share
		case f.Coarse || f.State:
			states *= f.Share
		default:
			rows *= math.Pow(f.Share, weight)
			weight /= 2
			identified = identified || f.Pins() && !f.Profile.Tenant && (f.Profile.isID() || f.Joined)
		}
	}
	if identified && !s.Query.CallsKnown {
		// Nothing says that one entity has enough rows for their states to matter.
		flags, states = flags*states, 1
	}
	rows *= states * max(flags, leastFlagShare)
	for _, x := range s.Table.Usable {
		if x.Unique {
			rows = min(rows, s.rowsUnderKey(x, set))
		}
	}
	return max(rows, 1)
}

// rowsUnderKey is the most rows that a unique key leaves, once filters pin its leading columns.
func (s *Scan) rowsUnderKey(x *Index, set filterSet) float64 {
	rows, probes, open, identified := 1.0, 1.0, false, false
	for _, k := range x.Keys {
		if i := s.pinning(k, set); i >= 0 {
			f := &s.Filters[i]
			probes = max(probes, f.probes)
			identified = identified || !open && !f.Profile.Tenant && !f.Profile.IsState()
			continue
		}
		switch p := s.Table.Profile(k.Operand); {
		case !identified && !p.IsState():
			return math.Inf(1)
		case p.IsState():
			rows, open = rows*p.Distinct, true
		case p.isTime() || p.reference || p.measured != nil:
			rows, open = rows*openTimeRows, true
		default:
			rows, open = rows*openKeyRows, true
		}
	}
	if !allImplied(x.Predicate, s.Conditions) {
		return math.Inf(1)
	}
	return rows * probes
}

// pinning returns the position of the filter in a set that fixes a key, or -1.
func (s *Scan) pinning(k Key, set filterSet) int {
	for i := range s.Filters {
		if f := &s.Filters[i]; set.Has(i) && f.Pins() && SameOperand(f.Operand, k.Operand) {
			return i
		}
	}
	return -1
}

// fixed is true for an operand that has one value throughout a run of the scan, so that its order is moot.
func (s *Scan) fixed(operand access.Operand) bool {
	return slices.ContainsFunc(s.Filters, func(f Filter) bool {
		return f.Test == access.Equal && nameOf(f.Operand) == nameOf(operand)
	})
}

// ordered sets the order in which the scan's rows are wanted, and how many of them.
func (s *Scan) ordered(order []access.SortKey, limit float64) {
	s.Order, s.Limit = nil, limit
	for _, k := range order {
		if !s.fixed(k.Operand) {
			s.Order = append(s.Order, k)
		}
		if s.Table.IsUnique(k.Column) {
			return
		}
	}
}

// result is the rows that one call takes from the scan.
func (s *Scan) result() float64 {
	rows := s.Rows(AllFilters)
	if s.Limit > 0 {
		rows = min(rows, s.Limit)
	}
	return min(rows*s.loops, max(s.Table.Rows, s.loops), cmp.Or(s.kept, Unusable))
}
