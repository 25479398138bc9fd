package cost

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
func (s *Scan) findRemainingWork(a *access.Access) {
	limited, due := wantedRows(a.Block) > 0, slices.ContainsFunc(s.Filters, Filter.due)
	if s.Purges = s.queryWrites(access.Delete) && slices.ContainsFunc(s.Conditions, s.Table.boundsAge); s.Purges {
		for i := range s.Filters {
			s.Filters[i].waiting = s.Table.boundsAge(*s.Filters[i].Condition)
		}
		return
	}
	claims := a.Locks || s.queryWrites(access.Update) || s.queryWrites(access.Delete)
	oldestFirst := len(a.Order) > 0 && !a.Order[0].Descending
	queue := limited && (claims || oldestFirst && (due || len(s.Filters) == 1))
	for i := range s.Filters {
		f := &s.Filters[i]
		if !f.State || size.MarksDeleted(f.Operand.Column) {
			continue
		}
		calls, _ := s.Table.updatesOf(f.Operand.Column)
		isBool := f.Profile.Type.Base == "bool"
		unset := f.isUnset()
		// A query for the first few rows is slow only if they are rare.
		advances := calls > 0 || limited && (claims || s.isSlow())
		if unset && advances && (queue || isBool || f.Profile.isTime()) || isBool && limited && s.isSlow() {
			f.assumeRare()
		}
		f.waiting = queue && advances && (due || len(a.Order) > 0) &&
			(unset || f.Test == access.Or || f.Pins() && (!isBool || s.isSlow()))
	}
	if len(a.Order) > 0 && s.Has(func(f *Filter) bool { return f.waiting }) {
		s.assumeBacklog()
	}
}

// assumeBacklog sizes a queue for its worst moment, when all that waits is due and much of it is in one lane.
func (s *Scan) assumeBacklog() {
	for i := range s.Filters {
		if f := &s.Filters[i]; f.due() {
			f.Share = broadShare
		} else if f.Pins() && !f.State && !f.looksUnique() && f.Profile.measured == nil {
			f.Share = max(f.Share, backlogShare)
		}
	}
}

// assumeRare takes a flag to keep few rows, unless statistics say how many.
func (f *Filter) assumeRare() {
	if f.Test != access.IsNull || f.Profile.measured == nil {
		f.Share = f.Profile.rarest(namedShare)
	}
}

// queryWrites reports whether the scan's query also does something to the rows of its table.
func (s *Scan) queryWrites(action access.Action) bool {
	return slices.ContainsFunc(s.Query.Accesses, func(other *access.Access) bool {
		return other.Table == s.Table.Table && other.Action == action
	})
}

// boundsAge is true for an upper bound on a time, and for an OR that has one in each arm.
func (t *Table) boundsAge(c access.Condition) bool {
	if c.Test == access.Or {
		return lists.All(c.Arms, func(arm []access.Condition) bool { return slices.ContainsFunc(arm, t.boundsAge) })
	}
	return Filter{Condition: &c, Profile: t.Profile(c.Operand)}.due()
}

// isQueue is true for a scan that takes a queue's waiting rows in order.
func (s *Scan) isQueue() bool {
	return !s.Purges && len(s.Order) > 0 && slices.ContainsFunc(s.Filters, func(f Filter) bool { return f.waiting })
}

// missesWork reports whether a set of filters lacks the one that picks the remaining work. It also returns
// the filters that are then of no use, since a queue's finished rows are all due.
func (s *Scan) missesWork(set filterSet) (misses bool, useless filterSet) {
	for i := range s.Filters {
		switch f := &s.Filters[i]; {
		case f.waiting && set.Has(i):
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
func (t *Table) withStatesOfArms(conditions []access.Condition) []access.Condition {
	for _, c := range conditions {
		if c.Test != access.Or || c.Predicate != "" || c.FromPolicy || len(c.Arms) > maxArms {
			continue
		}
		var states []access.Condition
		for _, arm := range c.Arms {
			if i := slices.IndexFunc(arm, func(c access.Condition) bool {
				return !c.Optional && c.Operand.Column != "" && t.CanIndex(c.Operand) && t.FilterOf(&c, false).State
			}); i >= 0 && !Implied(arm[i], states) {
				states = append(states, arm[i])
			} else if i < 0 {
				states = nil
				break
			}
		}
		if len(states) > 0 && !Implied(anyOf(states), withoutOrs(conditions)) {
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
		return (c.Test == access.Equal || c.Test == access.In) && SameOperand(c.Operand, list.Operand) &&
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
