package index

import (
	"slices"

	"schemagen/analyzer/access"
)

// A bystander is a report's join that needs no index, but that the planner may run through a
// new one when it underestimates the rows. That is slower than the hash join it replaces unless
// the index has all the join's keys and spares the table, so new indexes are fitted to them.

// toleratedLoss is how much slower an index's own scans may get for a bystander's sake.
const toleratedLoss = 1.5

func (m *model) addBystanders(q *access.Query) {
	for _, a := range q.Accesses {
		if a.Action == access.Read && a.Block.Aggregates && slices.ContainsFunc(a.Conditions, isJoined) {
			t := m.table(a.Table)
			s := t.newScan(q, a, slices.DeleteFunc(slices.Clone(a.Conditions), func(c access.Condition) bool { return c.Optional }))
			s.loops = t.rows * categoryShare
			t.bystanders = append(t.bystanders, s)
		}
	}
}

// bystandersOf returns the reports that join on an index's first key.
func (t *table) bystandersOf(x *shape) []*scan {
	var scans []*scan
	for _, s := range t.bystanders {
		if _, pinned := s.matching(x.keys[0]); pinned >= 0 && x.method == btree && s.filters[pinned].joined && !s.filters[pinned].profile.tenant {
			scans = append(scans, s)
		}
	}
	return scans
}

// lendKeys puts the rest of a composite foreign key that the bystander joins on after the index's first key.
func (s *scan) lendKeys(x *shape, served []*scan) {
	for _, constraint := range s.table.Constraints {
		if constraint.References == nil || len(constraint.Columns) < 2 || !slices.Contains(constraint.Columns, x.keys[0].Column) {
			continue
		}
		fitted := *x
		for _, f := range s.filters {
			column := f.Operand.Column
			if f.joined && f.pins() && slices.Contains(constraint.Columns, column) && !fitted.holds(column) && f.profile.isID() && !f.profile.unbounded() {
				fitted.keys = slices.Insert(slices.Clone(fitted.keys), 1, keyOn(f.Operand))
			}
		}
		if !slices.ContainsFunc(served, func(own *scan) bool { return own.cost(&fitted, own.report) > own.cost(x, own.report)*toleratedLoss }) {
			*x = fitted
		}
	}
}
