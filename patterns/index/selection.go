package index

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/patterns/index/cost"

	"schemagen/internal/lists"
)

// narrowReport is the number of columns up to which an index-only scan always beats a table scan.
const narrowReport = 2

// maxOpenScans bounds a round, whose work grows with its square. The most called scans come first.
const maxOpenScans = 400

// selection weighs candidates against the scans of one table that could still gain.
type selection struct {
	table      *cost.Table
	minBenefit float64
	// room is how many more indexes the table may have. Only a limit that the settings state is firm.
	room   int
	firm   bool
	open   []cost.Gain
	picked []*option
	// quick remembers, for each open scan, whether an index makes it quick. Pruning asks that again and again.
	quick []map[*cost.Index]bool
}

// option is a candidate with its cost for each open scan.
type option struct {
	index *cost.Index
	costs []float64
	// overhead is the cost of its size and of keeping it up to date.
	overhead float64
}

// standing is how an open scan fares with some of the picks.
type standing struct {
	cost.Gain
	// wanted is set if the scan is reason enough for one more index.
	wanted bool
}

// pick runs one round of selection, beside the indexes that the table has so far.
func pick(m *cost.Model, t *cost.Table, candidates candidateFunc) []choice {
	limit := m.Settings.Indexes.MaxPerTable
	sel := selection{
		table: t, minBenefit: m.MinBenefit(),
		room: *cmp.Or(limit, new(defaultMaxPerTable)) - t.CountedIndexes(), firm: limit != nil,
	}
	var scans []*cost.Scan
	for _, s := range t.Scans {
		if len(scans) == maxOpenScans {
			break
		}
		if now, through := s.CurrentCost(t.Usable); !s.IsQuickWith(through, now) {
			sel.open, scans = append(sel.open, cost.Gain{Scan: s, Before: now, Through: through}), append(scans, s)
			sel.quick = append(sel.quick, map[*cost.Index]bool{})
		}
	}
	if !slices.ContainsFunc(sel.without(nil), func(now standing) bool {
		return now.wanted && (now.Scan.Report || now.Before >= now.Scan.IdealCost()*sel.minBenefit)
	}) {
		return nil
	}
	var options []*option
	// Indexes that differ only in their included columns are not worth a second copy of the keys.
	covering := map[string]bool{}
	for _, x := range t.Usable {
		covering[x.Signature()] = covering[x.Signature()] || len(x.Include) > 0
	}
	for _, x := range candidates(t, scans) {
		if !covering[x.Signature()] {
			options = append(options, sel.optionOf(x))
		}
	}
	for range options {
		best := sel.best(options, nil)
		if best == nil {
			break
		}
		before := slices.Clone(sel.picked)
		sel.picked = append(sel.picked, best)
		if sel.prune(); sel.firm && len(sel.picked) > sel.room {
			sel.picked = before
			break
		}
	}
	// A later pick may now serve the scans for which an earlier one was chosen.
	for i, o := range sel.picked {
		if sel.picked[i] = cmp.Or(sel.best(options, o), o); slices.ContainsFunc(sel.picked, sel.isHarmful) {
			sel.picked[i] = o
		}
	}
	if len(sel.picked) == 0 {
		sel.explainLosers(options)
	}
	return sel.choices()
}

func (sel *selection) optionOf(x *cost.Index) *option {
	t := sel.table
	o := &option{index: x, costs: make([]float64, len(sel.open))}
	share := 1.0
	for i := range x.Predicate {
		share *= t.FilterOf(&x.Predicate[i], false).Share
	}
	o.overhead = t.Upkeep(x, t.Usable) + t.Rows*share*t.EntryBytes(x)*costPerByte
	for i, g := range sel.open {
		s := g.Scan
		covers := s.CountsCovering() ||
			s.Report && g.Through == nil && (len(s.Reads) <= narrowReport || s.IsJoinOfReport())
		o.costs[i] = s.Cost(x, covers && s.CoveredBy(x))
		switch {
		case o.costs[i] == cost.Unusable:
		case covers && (g.Through == nil || len(g.Through.Include) == 0 || s.DoesMore(x, g.Through)):
			// An index that has been widened once gets no near twin for the sake of other included columns.
			if wider := s.Cover(x); wider != nil {
				o.costs[i] = s.Cost(wider, true)
			}
		case g.Through != nil && !s.DoesMore(x, g.Through):
			o.costs[i] = cost.Unusable
		}
	}
	return o
}

// without says how each open scan fares with the picked options but one.
func (sel *selection) without(left *option) []standing {
	others := lists.Without(sel.picked, left)
	all := make([]standing, len(sel.open))
	for i, g := range sel.open {
		for _, o := range others {
			if o.costs[i] < g.Before {
				g.Before, g.Through = o.costs[i], o.index
			}
		}
		quick, known := sel.quick[i][g.Through]
		if !known {
			quick = g.Scan.IsQuickWith(g.Through, g.Before)
			sel.quick[i][g.Through] = quick
		}
		all[i] = standing{g, !quick &&
			(sel.table.AllowsMarginal || g.Doubt(!sel.firm && len(others) >= sel.room) == "")}
	}
	return all
}

// worth is what an option saves beyond its overhead; 0 unless it speeds a wanted scan up by the least benefit.
// A scan that is not wanted may share an index if it has none, but does not get more keys for its sake.
func (sel *selection) worth(o *option, standings []standing) float64 {
	saved, needed := 0.0, false
	for i := range standings {
		if now, after := &standings[i], o.costs[i]; after < now.Before && (now.wanted || now.Through == nil) {
			saved += now.Scan.Saving(now.Before, after)
			needed = needed || now.wanted && now.Before >= after*sel.minBenefit
		}
	}
	if !needed {
		return 0
	}
	return saved - o.overhead
}

// best returns the harmless option that is worth most beside the picked ones, or in the place of one.
func (sel *selection) best(options []*option, replaced *option) *option {
	standings := sel.without(replaced)
	var best *option
	bestWorth := 0.0
	for _, o := range options {
		if worth := sel.worth(o, standings); worth > bestWorth && !sel.isHarmful(o) {
			best, bestWorth = o, worth
		}
	}
	return best
}

func (sel *selection) isHarmful(o *option) bool { return sel.harm(o) != "" }

func (sel *selection) harm(o *option) string {
	if len(sel.table.Victims) == 0 {
		return ""
	}
	matters := false
	for i, g := range sel.open {
		matters = matters || g.Scan.Matters() && g.Before >= o.costs[i]*sel.minBenefit
	}
	picked := lists.Map(sel.picked, func(o *option) *cost.Index { return o.index })
	return sel.table.Harm(o.index, slices.Concat(sel.table.Usable, picked), matters)
}

// prune drops earlier picks that later ones have left with too little to do, unless one keeps another harmless.
func (sel *selection) prune() {
	newest := sel.picked[len(sel.picked)-1]
	for _, o := range slices.Clone(sel.picked[:len(sel.picked)-1]) {
		if !sel.overlap(o, newest) {
			continue
		}
		if with := sel.picked; sel.worth(o, sel.without(o)) <= 0 {
			if sel.picked = lists.Without(with, o); slices.ContainsFunc(sel.picked, sel.isHarmful) {
				sel.picked = with
			}
		}
	}
}

// overlap reports whether two options speed up the same scan.
func (sel *selection) overlap(a, b *option) bool {
	for i, g := range sel.open {
		if a.costs[i] < g.Before && b.costs[i] < g.Before {
			return true
		}
	}
	return false
}

// choices gives each scan to the pick that serves it best, and widens the picks for theirs.
func (sel *selection) choices() []choice {
	var choices []choice
	standings := sel.without(nil)
	taken := make([]bool, len(standings))
	for _, o := range sel.picked {
		c := choice{table: sel.table, index: o.index}
		var scans []*cost.Scan
		for i, g := range sel.open {
			if !taken[i] && standings[i].Through == o.index &&
				g.Before >= o.costs[i]*min(sel.minBenefit, cost.DefaultMinBenefit) {
				taken[i], c.gains, scans = true, append(c.gains, g), append(scans, g.Scan)
			}
		}
		sel.table.Widen(c.index, scans)
		for i := range c.gains {
			g := &c.gains[i]
			g.After = g.Scan.Cost(c.index, g.Scan.CoveredBy(c.index))
		}
		c.gains = slices.DeleteFunc(c.gains, func(g cost.Gain) bool { return g.After >= g.Before })
		if len(c.gains) > 0 {
			c.doubt = sel.doubtAbout(c)
			choices = append(choices, c)
		}
	}
	return choices
}

// doubtAbout names the sign that kept a choice from being picked among those to write.
func (sel *selection) doubtAbout(c choice) string {
	if !sel.table.AllowsMarginal {
		return ""
	}
	for _, g := range c.gains {
		if doubt := g.Doubt(!sel.firm && sel.room <= 0); doubt != "" {
			return doubt
		}
	}
	return "it helps only beside another index that is held"
}

// explainLosers notes why each scan that an option would speed up enough does not get it.
func (sel *selection) explainLosers(options []*option) {
	t, standings := sel.table, sel.without(nil)
	for i, now := range standings {
		if !now.wanted || len(options) == 0 {
			continue
		}
		best := slices.MinFunc(options, func(a, b *option) int { return cmp.Compare(a.costs[i], b.costs[i]) })
		index := fmt.Sprintf("an index on %s %s", t.Name, best.index.KeyList())
		switch {
		case now.Before < best.costs[i]*sel.minBenefit:
		case sel.isHarmful(best):
			t.Decline(now.Scan, sel.harm(best))
		case sel.worth(best, standings) <= 0:
			t.Decline(now.Scan, index+" would cost the writes more than it saves")
		default:
			t.Decline(now.Scan, fmt.Sprintf("%s would serve it, but indexes.max-per-table allows only %d",
				index, *t.Input.Settings.Indexes.MaxPerTable))
		}
	}
}
