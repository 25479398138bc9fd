package index

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
)

// A queue or a purge removes the rows that it looks for, so few are left at any time. An index that cannot
// go straight to them reads all the others first, whatever the LIMIT.

// findRemainingWork marks the filters that pick the rows which have yet to be dealt with.
func (s *scan) findRemainingWork(a *access.Access) {
	limited, due := wantedRows(a.Block) > 0, slices.ContainsFunc(s.filters, filter.due)
	if s.purges = s.queryWrites(access.Delete) && slices.ContainsFunc(s.conditions, s.table.boundsAge); s.purges {
		for i := range s.filters {
			s.filters[i].waiting = s.table.boundsAge(*s.filters[i].Condition)
		}
		return
	}
	claims := a.Locks || s.queryWrites(access.Update) || s.queryWrites(access.Delete)
	oldestFirst := len(a.Order) > 0 && !a.Order[0].Descending
	queue := limited && (claims || oldestFirst && (due || len(s.filters) == 1))
	for i := range s.filters {
		f := &s.filters[i]
		if !f.state || size.MarksDeleted(f.Operand.Column) {
			continue
		}
		calls, _ := s.table.updatesOf(f.Operand.Column)
		isBool := f.profile.typ.Base == "bool"
		unset := f.isUnset()
		// A query for the first few rows is slow only if they are rare.
		advances := calls > 0 || limited && (claims || s.isSlow())
		if unset && advances && (queue || isBool || f.profile.isTime()) || isBool && limited && s.isSlow() {
			f.assumeRare()
		}
		f.waiting = queue && advances && (due || len(a.Order) > 0) &&
			(unset || f.Test == access.Or || f.pins() && (!isBool || s.isSlow()))
	}
	if len(a.Order) > 0 && s.has(func(f *filter) bool { return f.waiting }) {
		s.assumeBacklog()
	}
}

// assumeBacklog sizes a queue for its worst moment, when all that waits is due and much of it is in one lane.
func (s *scan) assumeBacklog() {
	for i := range s.filters {
		if f := &s.filters[i]; f.due() {
			f.share = broadShare
		} else if f.pins() && !f.state && !f.looksUnique() && f.profile.measured == nil {
			f.share = max(f.share, backlogShare)
		}
	}
}

// assumeRare takes a flag to keep few rows, unless statistics say how many.
func (f *filter) assumeRare() {
	if f.Test != access.IsNull || f.profile.measured == nil {
		f.share = f.profile.rarest(namedShare)
	}
}

// queryWrites reports whether the scan's query also does something to the rows of its table.
func (s *scan) queryWrites(action access.Action) bool {
	return slices.ContainsFunc(s.query.Accesses, func(other *access.Access) bool {
		return other.Table == s.table.Table && other.Action == action
	})
}

// boundsAge is true for an upper bound on a time, and for an OR that has one in each arm.
func (t *table) boundsAge(c access.Condition) bool {
	if c.Test == access.Or {
		return lists.All(c.Arms, func(arm []access.Condition) bool { return slices.ContainsFunc(arm, t.boundsAge) })
	}
	return filter{Condition: &c, profile: t.profile(c.Operand)}.due()
}

// isQueue is true for a scan that takes a queue's waiting rows in order.
func (s *scan) isQueue() bool {
	return !s.purges && len(s.order) > 0 && slices.ContainsFunc(s.filters, func(f filter) bool { return f.waiting })
}

// missesWork reports whether a set of filters lacks the one that picks the remaining work. It also returns
// the filters that are then of no use, since a queue's finished rows are all due.
func (s *scan) missesWork(set filterSet) (misses bool, useless filterSet) {
	for i := range s.filters {
		switch f := &s.filters[i]; {
		case f.waiting && set.has(i):
			return false, 0
		case f.waiting:
			misses = true
		case f.due():
			useless |= 1 << i
		}
	}
	if !misses {
		return false, 0
	}
	return true, useless
}

// withStatesOfArms adds what an OR implies when each arm names a state, so that a partial index can hold just those
// rows: state = 'new' OR (state = 'taken' AND deadline < now()) implies state IN ('new', 'taken').
func (t *table) withStatesOfArms(conditions []access.Condition) []access.Condition {
	for _, c := range conditions {
		if c.Test != access.Or || c.Predicate != "" || c.FromPolicy || len(c.Arms) > maxArms {
			continue
		}
		var states []access.Condition
		for _, arm := range c.Arms {
			if i := slices.IndexFunc(arm, func(c access.Condition) bool {
				return !c.Optional && c.Operand.Column != "" && t.canIndex(c.Operand) && t.filterOf(&c, false).state
			}); i >= 0 && !implied(arm[i], states) {
				states = append(states, arm[i])
			} else if i < 0 {
				states = nil
				break
			}
		}
		if len(states) > 0 && !implied(anyOf(states), withoutOrs(conditions)) {
			conditions = append(slices.Clip(conditions), anyOf(states))
		}
	}
	return conditions
}

func withoutOrs(conditions []access.Condition) []access.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c access.Condition) bool {
		return c.Test == access.Or && c.Predicate == ""
	})
}

// anyOf joins constant conditions with OR, or into one list.
func anyOf(states []access.Condition) access.Condition {
	if len(states) == 1 {
		return states[0]
	}
	or := access.Condition{Test: access.Or, Implied: true}
	list := access.Condition{Test: access.In, Operator: "=", Operand: states[0].Operand}
	for _, c := range states {
		or.Arms, list.Values = append(or.Arms, []access.Condition{c}), append(list.Values, c.Values...)
	}
	if lists.All(states, func(c access.Condition) bool {
		return (c.Test == access.Equal || c.Test == access.In) && sameOperand(c.Operand, list.Operand) &&
			c.Operand.Collation == "" &&
			lists.All(c.Values, func(v access.Value) bool { return v.Kind == access.Constant })
	}) {
		literals := lists.Map(list.Values, func(v access.Value) string { return quote.Literal(v.Text) })
		list.Predicate = quote.Ident(list.Operand.Column) + " IN (" + strings.Join(literals, ", ") + ")"
		return list
	}
	or.Predicate = strings.Join(lists.Map(states, func(c access.Condition) string { return c.Predicate }), " OR ")
	return or
}
