package index

import (
	"cmp"
	"slices"
)

// narrowReport is the number of columns up to which an index-only scan always beats a table scan.
const narrowReport = 2

// maxOpenScans bounds a round, whose work grows with its square. The most called scans come first.
const maxOpenScans = 400

// selection weighs candidates against the scans of one table that could still gain.
type selection struct {
	table      *table
	minBenefit float64
	open       []gain
	picked     []*option
}

// option is a candidate with its cost for each open scan.
type option struct {
	index *shape
	costs []float64
	// overhead is the cost of its size and of keeping it up to date.
	overhead float64
}

func (m *model) round(t *table, candidates candidateFunc) []choice {
	room := *cmp.Or(m.Settings.Indexes.MaxPerTable, new(defaultMaxPerTable)) - t.countedIndexes()
	sel := selection{table: t, minBenefit: m.minBenefit()}
	var scans []*scan
	for _, s := range t.scans {
		if len(scans) == maxOpenScans {
			break
		}
		if cost, through := s.currentCost(t.indexes); through == nil || s.costPerProbe(through, cost) > fewRowsCost {
			sel.open, scans = append(sel.open, gain{scan: s, before: cost, through: through}), append(scans, s)
		}
	}
	canGain := func(g gain) bool { return g.scan.report || g.before >= g.scan.idealCost()*sel.minBenefit }
	if room <= 0 || !slices.ContainsFunc(sel.open, canGain) {
		return nil
	}
	var options []*option
	for _, x := range candidates(t, scans) {
		options = append(options, sel.optionOf(x))
	}
	for range options {
		best := sel.best(options, nil)
		if best == nil {
			break
		}
		sel.picked = append(sel.picked, best)
		if sel.prune(); len(sel.picked) > room {
			sel.picked = slices.DeleteFunc(sel.picked, func(o *option) bool { return o == best })
			break
		}
	}
	// A later pick may now serve the scans for which an earlier one was chosen.
	for i, o := range sel.picked {
		sel.picked[i] = cmp.Or(sel.best(options, o), o)
	}
	return sel.choices()
}

func (s *scan) costPerProbe(through *shape, cost float64) float64 {
	p, _ := s.path(through)
	return (cost - statementCost) / s.loops / p.probes
}

// benefitFactor doubles the required benefit for a scan that already has an index and whose calls are unknown.
func (s *scan) benefitFactor(cost float64) float64 {
	if s.query.CallsKnown || cost >= s.table.rows*scanRowCost {
		return 1
	}
	return 2
}

// countedIndexes counts the indexes that count towards the table's limit.
func (t *table) countedIndexes() int {
	count := 0
	for _, x := range t.indexes {
		if !x.unique && replacement(x, t.indexes) == nil {
			count++
		}
	}
	return count
}

func (sel *selection) optionOf(x *shape) *option {
	t := sel.table
	o := &option{index: x, costs: make([]float64, len(sel.open))}
	share := 1.0
	for i := range x.predicate {
		share *= t.filterOf(&x.predicate[i], false).share
	}
	o.overhead = t.upkeep(x, t.indexes) + t.rows*share*t.entryBytes(x)*costPerByte
	for i, g := range sel.open {
		s := g.scan
		covers := s.countsCovering() || s.report && g.through == nil && len(s.reads) <= narrowReport
		o.costs[i] = s.cost(x, covers && s.coveredBy(x))
		switch {
		case o.costs[i] == unusable:
		case covers:
			if wider := s.cover(x); wider != nil {
				o.costs[i] = s.cost(wider, true)
			}
		case g.through != nil && !s.doesMore(x, g.through):
			o.costs[i] = unusable
		}
	}
	return o
}

// costsWithout is each open scan's cost with the picked options but one.
func (sel *selection) costsWithout(left *option) []float64 {
	costs := make([]float64, len(sel.open))
	for i, g := range sel.open {
		costs[i] = g.before
		for _, o := range sel.picked {
			if o != left {
				costs[i] = min(costs[i], o.costs[i])
			}
		}
	}
	return costs
}

// worth is what an option saves beyond its overhead; 0 unless it speeds some scan up by the least benefit.
func (sel *selection) worth(o *option, costs []float64) float64 {
	saved, needed := 0.0, false
	for i, before := range costs {
		if after := o.costs[i]; after < before {
			s := sel.open[i].scan
			saved += s.saving(before, after)
			needed = needed || before >= after*sel.minBenefit*s.benefitFactor(before)
		}
	}
	if !needed {
		return 0
	}
	return saved - o.overhead
}

// best returns the option that is worth most beside the picked ones, or in the place of one.
func (sel *selection) best(options []*option, replaced *option) *option {
	costs := sel.costsWithout(replaced)
	var best *option
	bestWorth := 0.0
	for _, o := range options {
		if worth := sel.worth(o, costs); worth > bestWorth {
			best, bestWorth = o, worth
		}
	}
	return best
}

// prune drops earlier picks that later ones have left with too little to do.
func (sel *selection) prune() {
	for i := 0; i < len(sel.picked)-1; i++ {
		if o := sel.picked[i]; sel.worth(o, sel.costsWithout(o)) <= 0 {
			sel.picked = slices.Delete(sel.picked, i, i+1)
			i--
		}
	}
}

// choices gives each scan to the pick that serves it best, and widens the picks for theirs.
func (sel *selection) choices() []choice {
	var choices []choice
	costs := sel.costsWithout(nil)
	taken := make([]bool, len(costs))
	for _, o := range sel.picked {
		c := choice{table: sel.table, index: o.index}
		var scans []*scan
		for i, g := range sel.open {
			if !taken[i] && o.costs[i] == costs[i] && g.before >= costs[i]*min(sel.minBenefit, defaultMinBenefit) {
				taken[i], c.gains, scans = true, append(c.gains, g), append(scans, g.scan)
			}
		}
		sel.table.widen(c.index, scans)
		for i := range c.gains {
			g := &c.gains[i]
			g.after = g.scan.cost(c.index, g.scan.coveredBy(c.index))
		}
		if c.gains = slices.DeleteFunc(c.gains, func(g gain) bool { return g.after >= g.before }); len(c.gains) > 0 {
			choices = append(choices, c)
		}
	}
	return choices
}
