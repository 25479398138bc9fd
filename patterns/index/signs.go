package index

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
	// likelihood is how much each sign moves a finding's rank.
	likelihood = 10
)

func (s *scan) isSlow() bool { return s.query.MeanMS() >= slowMS }

// matters is true when the workload itself shows that the scan is worth speeding up.
func (s *scan) matters() bool { return s.isSlow() || s.query.CallsKnown && s.query.Calls >= oftenCalls }

// sign names a reason to think that a better index would gain the scan too little, or returns "".
func (g gain) sign() string {
	s := g.scan
	switch {
	case s.rest > 0 && !s.isSlow() && g.before+s.rest < (s.idealCost()+s.rest)*minJoinBenefit:
		return "the other tables of the join take most of its time"
	case s.matters():
		return ""
	}
	return cmp.Or(s.rare, s.signOfSmallTable(), s.signOfRareUse(), s.signOfLittleGain(g.through))
}

func (s *scan) signOfSmallTable() string {
	switch known := s.table.size; {
	case known.Class == size.Small && !s.has((*filter).looksUnique):
		return known.Sign
	case known.Class != size.Large && !known.Known && s.purges && s.has((*filter).isBrief):
		return "the statement keeps the table small, since it deletes rows within a day"
	}
	return ""
}

func (s *scan) signOfRareUse() string {
	switch {
	case s.optional:
		return "the filter is optional, and may seldom be given"
	case s.query.Refreshes() && !s.correlated:
		return "only the refresh of a materialized view would use it"
	case s.table.size.Class == size.Large:
	case s.looksAcrossTenants():
		return "it looks up a name in all tenants at once, as administrative tasks do"
	case s.cascadesFrom() != nil:
		return seldomDeleted(s.cascadesFrom())
	case s.isChore():
		return "the statement looks like a background task, and nothing shows that the table is large"
	}
	return ""
}

func (s *scan) signOfLittleGain(through *shape) string {
	isBroad := func(f *filter) bool { return f.takesAnyState() || f.isFlag() && f.share >= evenShare }
	if through != nil {
		if x := lists.First(append([]*shape{through}, s.table.indexes...), s.isNarrowedBy); x != nil {
			return x.name() + " already leads to few rows"
		}
	}
	if s.has(isBroad) && !s.has(func(f *filter) bool { return !f.coarse || f.share < coarseShare || f.waiting }) &&
		(s.limit == 0 || through != nil) {
		return "the filter has few values, so each keeps much of the table"
	}
	if twin := s.twin(); twin != nil {
		return fmt.Sprintf("%s already serves the calls for which %s", twin.name(), twin.predicateSQL())
	}
	return ""
}

// cascadesFrom returns the hub for a statement that deletes all that belongs to one of its rows, or nil.
func (s *scan) cascadesFrom() *catalog.Table {
	if s.constraint != nil || len(s.filters) == 0 || !s.queryWrites(access.Delete) {
		return nil
	}
	column := s.filters[0].Operand.Column
	if parent := references(s.table.Table, column); parent != nil && isHub(parent) && !s.table.refersToLarge(column) &&
		!s.has(func(f *filter) bool { return f.Operand.Column != column }) {
		return parent
	}
	return nil
}

// isChore is true for a statement that changes or locks rows without being told which, and is no queue or purge.
func (s *scan) isChore() bool {
	changes, told := false, false
	for _, a := range s.query.Accesses {
		changes = changes || a.Locks || a.Action == access.Update || a.Action == access.Delete
		told = told || slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			return c.Test == access.Or || c.Predicate == "" && c.Test != access.Range && c.Test != access.Other &&
				!slices.ContainsFunc(c.Values, func(v access.Value) bool { return len(v.From) > 0 })
		})
	}
	return changes && !told && s.constraint == nil && !s.has(func(f *filter) bool {
		if f.isFlag() {
			return f.share < coarseShare && !f.profile.reference
		}
		return f.pins() && !f.joined || f.due() && f.Operand.Column != ""
	})
}

func (s *scan) has(matches func(*filter) bool) bool { return s.find(allFilters, matches) != nil }

// find returns the most selective filter of a set that matches, or nil.
func (s *scan) find(set filterSet, matches func(*filter) bool) *filter {
	for i := range s.filters {
		if f := &s.filters[i]; set.has(i) && !f.repeats && matches(f) {
			return f
		}
	}
	return nil
}

// takesAnyState is true for a column of few values that is compared with a parameter.
func (f *filter) takesAnyState() bool { return f.pins() && f.coarse && f.Predicate == "" && !f.joined }

// isNarrowedBy reports whether an index probably leaves the scan few rows, although the estimate allows for many.
func (s *scan) isNarrowedBy(x *shape) bool {
	p, usable := s.path(x)
	large, missed := s.table.size.Class == size.Large, ^p.bound
	pages := s.limit > 0 && len(s.order) > 0 && !p.ordered
	// Whoever made an index of several keys did not expect the first text among them to be enough.
	entity := s.find(p.bound, func(f *filter) bool {
		return f.isByID() || f.identifies() && (f.profile.measured != nil || x.endsWith(f.Operand))
	})
	byState := func(f *filter) bool { return f.state && f.pins() && f.profile.typ.Base != "bool" }
	switch {
	case !usable || s.isQueue():
		return false
	case entity != nil && (entity.profile.measured != nil || entity.partOfKey):
		return s.rows(p.bound) <= fewMeasuredRows*p.probes
	case entity != nil:
		// One thing has many rows only in a growing table: in its history, or if such things are few.
		alone := s.find(p.bound, func(f *filter) bool { return f != entity && !f.profile.tenant }) == nil
		return !large || !alone || !pages && s.table.refersToLarge(entity.Operand.Column)
	case s.report && s.find(p.bound, byState) == nil:
		return false
	case s.find(p.bound, func(f *filter) bool { return byState(f) || f.ranges() || f.prefixes() || f.waiting }) != nil:
		// A range or a rare state.
		missesWork, _ := s.missesWork(p.checked)
		return !(large && pages) && !(s.purges && missesWork) && s.find(missed, (*filter).identifies) == nil
	default:
		return !large && s.find(missed, (*filter).isByID) == nil &&
			s.find(p.bound, func(f *filter) bool { return f.profile.tenant }) != nil
	}
}

func (f *filter) isBrief() bool { return f.due() && size.IsBrief(*f.Condition) }

// looksAcrossTenants is true for a lookup by nothing but a text that is unique within each tenant.
func (s *scan) looksAcrossTenants() bool {
	if len(s.filters) != 1 || !s.filters[0].identifies() || s.filters[0].isByID() {
		return false
	}
	return slices.ContainsFunc(s.table.indexes, func(x *shape) bool {
		return x.unique && len(x.keys) == 2 && s.table.profile(x.keys[0].Operand).tenant && x.endsWith(s.filters[0].Operand)
	})
}

func (t *table) refersToLarge(column string) bool {
	parent := references(t.Table, column)
	return parent != nil && t.input.Sizes.Of(parent).Class == size.Large
}

// twin returns a partial index that would serve the scan, if a flag that the query takes as a parameter had the
// value of the predicate. The usual value is the one that was indexed.
func (s *scan) twin() *shape {
	return lists.First(s.table.indexes, func(x *shape) bool {
		isParameter := func(c access.Condition) bool {
			return s.has(func(f *filter) bool { return f.takesAnyState() && sameOperand(f.Operand, c.Operand) })
		}
		if !slices.ContainsFunc(x.predicate, isParameter) {
			return false
		}
		whole := *x
		whole.predicate = slices.DeleteFunc(slices.Clone(x.predicate), isParameter)
		return s.cost(&whole, false) < s.idealCost()*defaultMinBenefit
	})
}

// isUrgent is true for a scan that deserves an index although its table has many.
func (g gain) isUrgent() bool {
	s := g.scan
	readsLargeTable := g.through == nil && s.table.size.Class == size.Large
	return readsLargeTable || s.saving(g.before, s.idealCost()) >= urgentSeconds*1e6
}

// doubt is the scan's sign, or else that the table has its limit of indexes.
func (g gain) doubt(full bool) string {
	if t := g.scan.table; full && !g.isUrgent() {
		return cmp.Or(g.sign(), fmt.Sprintf("%s already has %d indexes", t.Name, t.countedIndexes()))
	}
	return g.sign()
}

// expectedMS is the time saved, weighed by how likely the assumed size and calls are. It ranks the findings.
func (g gain) expectedMS() float64 {
	s, ms := g.scan, g.saved()/1000
	if s.isSlow() {
		return ms
	}
	if known := s.table.size; !known.Known && known.Class == size.Large {
		ms *= likelihood
	}
	switch {
	case s.query.CallsKnown:
	case s.isQueue() || s.has((*filter).looksUnique):
		ms *= likelihood
	case s.purges || s.constraint != nil && s.table.input.Sizes.Of(s.constraint.References).Class != size.Large:
		ms /= likelihood
	}
	return ms
}
