package cost

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
)

const (
	// A query that was measured at slowMS a call, or is stated to have oftenCalls, outweighs any sign.
	slowMS, oftenCalls = 1, 10
	// urgentSeconds is the saving from which an index is written although its table has the default limit of them.
	urgentSeconds = 10
	// fewMeasuredRows is what an index may leave, by the statistics, and still be good enough.
	fewMeasuredRows = 100
	// minJoinBenefit is the least speed-up of a whole join.
	minJoinBenefit = 1.5
	// Likelihood is how much each sign moves a finding's rank.
	Likelihood = 10
)

func (s *Scan) isSlow() bool { return s.Query.MeanMS() >= slowMS }

// Matters is true when the workload itself shows that the scan is worth speeding up.
func (s *Scan) Matters() bool { return s.isSlow() || s.Query.CallsKnown && s.Query.Calls >= oftenCalls }

// sign names a reason to think that a better index would gain the scan too little, or returns "".
func (g Gain) sign() string {
	s := g.Scan
	switch {
	case s.Rest > 0 && !s.isSlow() && g.Before+s.Rest < (s.IdealCost()+s.Rest)*minJoinBenefit:
		return "the other tables of the join take most of its time"
	case s.Matters():
		return ""
	}
	return cmp.Or(s.rare, s.signOfSmallTable(), s.signOfRareUse(), s.signOfLittleGain(g.Through))
}

func (s *Scan) signOfSmallTable() string {
	switch known := s.Table.Size; {
	case known.Class == size.Small && !s.Has((*Filter).looksUnique):
		return known.Sign
	case known.Class != size.Large && !known.Known && s.Purges && s.Has((*Filter).isBrief):
		return "the statement keeps the table small, since it deletes rows within a day"
	}
	return ""
}

func (s *Scan) signOfRareUse() string {
	switch {
	case s.Optional:
		return "the filter is optional, and may seldom be given"
	case s.Query.Refreshes() && !s.correlated:
		return "only the refresh of a materialized view would use it"
	case s.Table.Size.Class == size.Large:
	case s.looksAcrossTenants():
		return "it looks up a name in all tenants at once, as administrative tasks do"
	case s.cascadesFrom() != nil:
		return seldomDeleted(s.cascadesFrom())
	case s.isChore():
		return "the statement looks like a background task, and nothing shows that the table is large"
	}
	return ""
}

func (s *Scan) signOfLittleGain(through *Index) string {
	isBroad := func(f *Filter) bool { return f.takesAnyState() || f.isFlag() && f.Share >= EvenShare }
	if through != nil {
		if x := lists.First(append([]*Index{through}, s.Table.Usable...), s.isNarrowedBy); x != nil {
			return x.Name() + " already leads to few rows"
		}
	}
	if s.Has(isBroad) && !s.Has(func(f *Filter) bool { return !f.Coarse || f.Share < coarseShare || f.waiting }) &&
		(s.Limit == 0 || through != nil) {
		return "the filter has few values, so each keeps much of the table"
	}
	if twin := s.twin(); twin != nil {
		return fmt.Sprintf("%s already serves the calls for which %s", twin.Name(), twin.PredicateSQL())
	}
	return ""
}

// cascadesFrom returns the hub for a statement that deletes all that belongs to one of its rows, or nil.
func (s *Scan) cascadesFrom() *catalog.Table {
	if s.Constraint != nil || len(s.Filters) == 0 || !s.queryWrites(access.Delete) {
		return nil
	}
	column := s.Filters[0].Operand.Column
	if parent := references(s.Table.Table, column); parent != nil && isHub(parent) && !s.Table.refersToLarge(column) &&
		!s.Has(func(f *Filter) bool { return f.Operand.Column != column }) {
		return parent
	}
	return nil
}

// isChore is true for a statement that changes or locks rows without being told which, and is no queue or purge.
func (s *Scan) isChore() bool {
	changes, told := false, false
	for _, a := range s.Query.Accesses {
		changes = changes || a.Locks || a.Action == access.Update || a.Action == access.Delete
		told = told || slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			return c.Test == access.Or || c.Predicate == "" && c.Test != access.Range && c.Test != access.Other &&
				!slices.ContainsFunc(c.Values, func(v access.Value) bool { return len(v.From) > 0 })
		})
	}
	return changes && !told && s.Constraint == nil && !s.Has(func(f *Filter) bool {
		if f.isFlag() {
			return f.Share < coarseShare && !f.Profile.reference
		}
		return f.Pins() && !f.Joined || f.due() && f.Operand.Column != ""
	})
}

func (s *Scan) Has(matches func(*Filter) bool) bool { return s.find(AllFilters, matches) != nil }

// find returns the most selective filter of a set that matches, or nil.
func (s *Scan) find(set filterSet, matches func(*Filter) bool) *Filter {
	for i := range s.Filters {
		if f := &s.Filters[i]; set.Has(i) && !f.repeats && matches(f) {
			return f
		}
	}
	return nil
}

// takesAnyState is true for a column of few values that is compared with a parameter.
func (f *Filter) takesAnyState() bool { return f.Pins() && f.Coarse && f.Predicate == "" && !f.Joined }

// isNarrowedBy reports whether an index probably leaves the scan few rows, although the estimate allows for many.
func (s *Scan) isNarrowedBy(x *Index) bool {
	p, usable := s.Path(x)
	large, missed := s.Table.Size.Class == size.Large, ^p.bound
	pages := s.Limit > 0 && len(s.Order) > 0 && !p.Ordered
	// Whoever made an index of several keys did not expect the first text among them to be enough.
	entity := s.find(p.bound, func(f *Filter) bool {
		return f.isByID() || f.identifies() && (f.Profile.measured != nil || x.endsWith(f.Operand))
	})
	byState := func(f *Filter) bool { return f.State && f.Pins() && f.Profile.Type.Base != "bool" }
	switch {
	case !usable || s.isQueue():
		return false
	case entity != nil && (entity.Profile.measured != nil || entity.partOfKey):
		return s.Rows(p.bound) <= fewMeasuredRows*p.probes
	case entity != nil:
		// One thing has many rows only in a growing table: in its history, or if such things are few.
		alone := s.find(p.bound, func(f *Filter) bool { return f != entity && !f.Profile.Tenant }) == nil
		return !large || !alone || !pages && s.Table.refersToLarge(entity.Operand.Column)
	case s.Report && s.find(p.bound, byState) == nil:
		return false
	case s.find(p.bound, func(f *Filter) bool { return byState(f) || f.ranges() || f.Prefixes() || f.waiting }) != nil:
		// A range or a rare state.
		missesWork, _ := s.missesWork(p.Checked)
		return (!large || !pages) && (!s.Purges || !missesWork) && s.find(missed, (*Filter).identifies) == nil
	default:
		return !large && s.find(missed, (*Filter).isByID) == nil &&
			s.find(p.bound, func(f *Filter) bool { return f.Profile.Tenant }) != nil
	}
}

func (f *Filter) isBrief() bool { return f.due() && size.IsBrief(*f.Condition) }

// looksAcrossTenants is true for a lookup by nothing but a text that is unique within each tenant.
func (s *Scan) looksAcrossTenants() bool {
	if len(s.Filters) != 1 || !s.Filters[0].identifies() || s.Filters[0].isByID() {
		return false
	}
	return slices.ContainsFunc(s.Table.Usable, func(x *Index) bool {
		return x.Unique && len(x.Keys) == 2 && s.Table.Profile(x.Keys[0].Operand).Tenant &&
			x.endsWith(s.Filters[0].Operand)
	})
}

func (t *Table) refersToLarge(column string) bool {
	parent := references(t.Table, column)
	return parent != nil && t.Input.Sizes.Of(parent).Class == size.Large
}

// twin returns a partial index that would serve the scan, if a flag that the query takes as a parameter had the
// value of the predicate. The usual value is the one that was indexed.
func (s *Scan) twin() *Index {
	return lists.First(s.Table.Usable, func(x *Index) bool {
		isParameter := func(c access.Condition) bool {
			return s.Has(func(f *Filter) bool { return f.takesAnyState() && SameOperand(f.Operand, c.Operand) })
		}
		if !slices.ContainsFunc(x.Predicate, isParameter) {
			return false
		}
		whole := *x
		whole.Predicate = slices.DeleteFunc(slices.Clone(x.Predicate), isParameter)
		return s.Cost(&whole, false) < s.IdealCost()*DefaultMinBenefit
	})
}

// isUrgent is true for a scan that deserves an index although its table has many.
func (g Gain) isUrgent() bool {
	s := g.Scan
	readsLargeTable := g.Through == nil && s.Table.Size.Class == size.Large
	return readsLargeTable || s.Saving(g.Before, s.IdealCost()) >= urgentSeconds*1e6
}

// Doubt is the scan's sign, or else that the table has its limit of indexes.
func (g Gain) Doubt(full bool) string {
	if t := g.Scan.Table; full && !g.isUrgent() {
		return cmp.Or(g.sign(), fmt.Sprintf("%s already has %d indexes", t.Name, t.CountedIndexes()))
	}
	return g.sign()
}

// ExpectedMS is the time saved, weighed by how likely the assumed size and calls are. It ranks the findings.
func (g Gain) ExpectedMS() float64 {
	s, ms := g.Scan, g.Saved()/1000
	if s.isSlow() {
		return ms
	}
	if known := s.Table.Size; !known.Known && known.Class == size.Large {
		ms *= Likelihood
	}
	switch {
	case s.Query.CallsKnown:
	case s.isQueue() || s.Has((*Filter).looksUnique):
		ms *= Likelihood
	case s.Purges || s.Constraint != nil && s.Table.Input.Sizes.Of(s.Constraint.References).Class != size.Large:
		ms /= Likelihood
	}
	return ms
}

// Gain is the estimated cost of one call of a scan, without and with a new index.
type Gain struct {
	Scan          *Scan
	Before, After float64
	// Through is the index that the scan uses today, if any.
	Through *Index
}

func (g Gain) Saved() float64 { return g.Scan.Saving(g.Before, g.After) }

func (g Gain) ChecksKey() bool { return g.Scan.Constraint != nil }

func (g Gain) RunsQuery() bool { return !g.ChecksKey() }
