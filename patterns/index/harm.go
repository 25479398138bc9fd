package index

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
)

// The planner takes the rows that a filter keeps to be spread evenly. So under a LIMIT it may walk an index that
// only gives the order, and expect to stop early. An index is left out if that walk would be very long.

// victim is a scan under a LIMIT for which such a walk reads nearly the whole table.
type victim struct {
	scan *scan
	// why says so, as a clause.
	why string
}

// addVictims records the queues, and the pages of a join that also count all its rows.
func (m *model) addVictims(q *access.Query) {
	for _, a := range q.Accesses {
		if a.Action != access.Read || a.Block.Limit == nil || len(a.Order) == 0 {
			continue
		}
		t := m.table(a.Table)
		s := t.newScan(q, a, slices.DeleteFunc(slices.Clone(a.Conditions), func(c access.Condition) bool {
			return c.Optional || a.Block.WindowOverAll && isJoined(c)
		}))
		s.ordered(a.Order, assumedLimit)
		switch g := (joinGraph{model: m, accesses: q.Accesses}); {
		case s.isQueue():
			t.victims = append(t.victims, victim{s, "read all the finished rows first"})
		case a.Block.WindowOverAll && len(s.order) > 0 && g.rowsPerResult(a) > 1/coarseShare:
			t.victims = append(t.victims, victim{s, "read the whole table in that order"})
		}
	}
}

// harm says how an index would slow another statement down, given the table's other indexes; or it returns "".
func (t *table) harm(x *shape, others []*shape, matters bool) string {
	for _, v := range t.victims {
		// A queue's own index keeps it safe for sure only if it starts with the same key. With another,
		// the planner expects random reads, and may still prefer an index that follows the table's order.
		protects := func(other *shape) bool {
			p, usable := v.scan.path(other)
			return usable && p.ordered && v.isBoundBy(p) &&
				(matters || sameOperand(other.keys[0].Operand, x.keys[0].Operand))
		}
		if p, usable := v.scan.path(x); usable && p.ordered && !v.isBoundBy(p) && !slices.ContainsFunc(others, protects) {
			return fmt.Sprintf("an index on %s %s could make %s far slower: the planner may use it for the order, and %s",
				t.Name, x.keyList(), nameOfQuery(v.scan.query), v.why)
		}
	}
	return ""
}

// isBoundBy is true for a path that keeps the walk short.
func (v victim) isBoundBy(p path) bool {
	if v.scan.isQueue() {
		misses, _ := v.scan.missesWork(p.bound)
		return !misses
	}
	return v.scan.find(p.bound, func(f *filter) bool { return !f.coarse }) != nil
}

// A report's join needs no index, but the planner may use a new one for it when it underestimates the rows.
// That is slower than a hash join unless the index has all the join's keys and allows an index-only scan.
// So new indexes get those columns too.

// toleratedLoss is how much slower an index's own scans may get in order to serve such a join.
const toleratedLoss = 1.5

func (m *model) addReportJoins(q *access.Query) {
	for _, a := range q.Accesses {
		if a.Action == access.Read && a.Block.Aggregates && slices.ContainsFunc(a.Conditions, isJoined) {
			t := m.table(a.Table)
			s := t.newScan(q, a, slices.DeleteFunc(slices.Clone(a.Conditions), func(c access.Condition) bool {
				return c.Optional
			}))
			s.loops = t.rows * categoryShare
			t.reportJoins = append(t.reportJoins, s)
		}
	}
}

// reportJoinsOn returns the reports that join on an index's first key.
func (t *table) reportJoinsOn(x *shape) []*scan {
	var scans []*scan
	for _, s := range t.reportJoins {
		if _, pinned := s.matching(x.keys[0]); pinned >= 0 && x.method == btree && s.filters[pinned].joined &&
			!s.filters[pinned].profile.tenant {
			scans = append(scans, s)
		}
	}
	return scans
}

// addJoinKeys puts the rest of a composite foreign key that the report joins on after the index's first key.
func (s *scan) addJoinKeys(x *shape, served []*scan) {
	for _, constraint := range s.table.Constraints {
		if constraint.References == nil || len(constraint.Columns) < 2 ||
			!slices.Contains(constraint.Columns, x.keys[0].Column) {
			continue
		}
		fitted := *x
		for _, f := range s.filters {
			column := f.Operand.Column
			if f.joined && f.pins() && slices.Contains(constraint.Columns, column) && !fitted.holds(column) &&
				f.profile.isID() && !f.profile.unbounded() {
				fitted.keys = slices.Insert(slices.Clone(fitted.keys), 1, keyOn(f.Operand))
			}
		}
		if !slices.ContainsFunc(served,
			func(own *scan) bool { return own.cost(&fitted, own.report) > own.cost(x, own.report)*toleratedLoss }) {
			*x = fitted
		}
	}
}
