package cost

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
)

// The planner takes the rows that a filter keeps to be spread evenly. So under a LIMIT it may walk an index that
// only gives the order, and expect to stop early. An index is left out if that walk would be very long.

// victim is a scan under a LIMIT for which such a walk reads nearly the whole table.
type victim struct {
	scan *Scan
	// why says so, as a clause.
	why string
}

// AddVictims records the queues, and the pages of a join that also count all its rows.
func (m *Model) AddVictims(q *access.Query) {
	for _, a := range q.Accesses {
		if a.Action != access.Read || a.Block.Limit == nil || len(a.Order) == 0 {
			continue
		}
		t := m.Table(a.Table)
		s := t.newScan(q, a, slices.DeleteFunc(slices.Clone(a.Conditions), func(c access.Condition) bool {
			return c.Optional || a.Block.WindowOverAll && isJoined(c)
		}))
		s.ordered(a.Order, assumedLimit)
		switch g := (joinGraph{model: m, accesses: q.Accesses}); {
		case s.isQueue():
			t.Victims = append(t.Victims, victim{s, "read all the finished rows first"})
		case a.Block.WindowOverAll && len(s.Order) > 0 && g.rowsPerResult(a) > 1/coarseShare:
			t.Victims = append(t.Victims, victim{s, "read the whole table in that order"})
		}
	}
}

// Harm says how an index would slow another statement down, given the table's other indexes; or it returns "".
func (t *Table) Harm(x *Index, others []*Index, matters bool) string {
	for _, v := range t.Victims {
		// A queue's own index keeps it safe for sure only if it starts with the same key. With another,
		// the planner expects random reads, and may still prefer an index that follows the table's order.
		protects := func(other *Index) bool {
			p, usable := v.scan.Path(other)
			return usable && p.Ordered && v.isBoundBy(p) &&
				(matters || SameOperand(other.Keys[0].Operand, x.Keys[0].Operand))
		}
		if p, usable := v.scan.Path(x); usable && p.Ordered && !v.isBoundBy(p) &&
			!slices.ContainsFunc(others, protects) {
			return fmt.Sprintf("an index on %s %s could make %s far slower: "+
				"the planner may use it for the order, and %s",
				t.Name, x.KeyList(), nameOfQuery(v.scan.Query), v.why)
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
	return v.scan.find(p.bound, func(f *Filter) bool { return !f.Coarse }) != nil
}

// A report's join needs no index, but the planner may use a new one for it when it underestimates the rows.
// That is slower than a hash join unless the index has all the join's keys and allows an index-only scan.
// So new indexes get those columns too.

// toleratedLoss is how much slower an index's own scans may get in order to serve such a join.
const toleratedLoss = 1.5

func (m *Model) addReportJoins(q *access.Query) {
	for _, a := range q.Accesses {
		if a.Action == access.Read && a.Block.Aggregates && slices.ContainsFunc(a.Conditions, isJoined) {
			t := m.Table(a.Table)
			s := t.newScan(q, a, slices.DeleteFunc(slices.Clone(a.Conditions), func(c access.Condition) bool {
				return c.Optional
			}))
			s.loops = t.Rows * categoryShare
			t.ReportJoins = append(t.ReportJoins, s)
		}
	}
}

// reportJoinsOn returns the reports that join on an index's first key.
func (t *Table) reportJoinsOn(x *Index) []*Scan {
	var scans []*Scan
	for _, s := range t.ReportJoins {
		if _, pinned := s.matching(x.Keys[0]); pinned >= 0 && x.Method == BTree && s.Filters[pinned].Joined &&
			!s.Filters[pinned].Profile.Tenant {
			scans = append(scans, s)
		}
	}
	return scans
}

// addJoinKeys puts the rest of a composite foreign key that the report joins on after the index's first key.
func (s *Scan) addJoinKeys(x *Index, served []*Scan) {
	for _, constraint := range s.Table.Constraints {
		if constraint.References == nil || len(constraint.Columns) < 2 ||
			!slices.Contains(constraint.Columns, x.Keys[0].Column) {
			continue
		}
		fitted := *x
		for _, f := range s.Filters {
			column := f.Operand.Column
			if f.Joined && f.Pins() && slices.Contains(constraint.Columns, column) && !fitted.Holds(column) &&
				f.Profile.isID() && !f.Profile.unbounded() {
				fitted.Keys = slices.Insert(slices.Clone(fitted.Keys), 1, KeyOn(f.Operand))
			}
		}
		if !slices.ContainsFunc(served,
			func(own *Scan) bool { return own.Cost(&fitted, own.Report) > own.Cost(x, own.Report)*toleratedLoss }) {
			*x = fitted
		}
	}
}

func nameOfQuery(q *access.Query) string { return cmp.Or(q.Name, "the query at "+q.Position.String()) }
