package index

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/size"
)

// refusal says why one of a query's scans gets no index.
type refusal struct {
	query  *access.Query
	reason string
	// cost is that of one call of the scan. A query's reason is that of its costliest scan.
	cost float64
}

// explainLosers notes why each scan that an option would speed up enough does not get it.
func (sel *selection) explainLosers(options []*option) {
	t, standings := sel.table, sel.without(nil)
	for i, now := range standings {
		if !now.wanted || len(options) == 0 {
			continue
		}
		best := slices.MinFunc(options, func(a, b *option) int { return cmp.Compare(a.costs[i], b.costs[i]) })
		index := fmt.Sprintf("an index on %s %s", t.Name, best.index.keyList())
		switch {
		case now.before < best.costs[i]*sel.minBenefit:
		case sel.isHarmful(best):
			now.scan.declined = sel.harm(best)
		case sel.worth(best, standings) <= 0:
			now.scan.declined = index + " would cost the writes more than it saves"
		default:
			now.scan.declined = fmt.Sprintf("%s would serve it, but indexes.max-per-table allows only %d",
				index, *t.input.Settings.Indexes.MaxPerTable)
		}
	}
}

// declineScans says why each of the table's scans is as it is.
func (t *table) declineScans() []refusal {
	var refusals []refusal
	for _, s := range t.scans {
		cost, through := s.currentCost(t.indexes)
		reason := s.declined
		switch {
		case s.constraint != nil:
			continue
		case t.size.Class == size.Tiny:
			reason = t.size.Sign + ", so an index would not help"
		case reason != "":
		case through != nil && through.existing != nil && !s.isSlow():
			reason = through.name() + " already serves it"
		default:
			// The report has general reasons. A cheaper scan's reason must not stand in for this one's.
		}
		refusals = append(refusals, refusal{s.query, reason, cost})
	}
	return refusals
}

// reportDeclined tells the report why queries got no index.
func (m *model) reportDeclined() {
	slices.SortStableFunc(m.declined, func(a, b refusal) int { return cmp.Compare(b.cost, a.cost) })
	seen := map[*access.Query]bool{}
	for _, r := range m.declined {
		if !seen[r.query] {
			seen[r.query] = true
			m.Decline(r.query, r.reason)
		}
	}
}
