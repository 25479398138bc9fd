package index

import (
	"slices"

	"schemagen/analyzer/access"
)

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
