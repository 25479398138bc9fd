package index

import (
	"cmp"
	"fmt"
	"slices"

	"schemagen/internal/lists"
)

// narrowReport is the number of columns up to which an index-only scan always beats a table scan.
const narrowReport = 2

// maxOpenScans bounds a round, whose work grows with its square. The most called scans come first.
const maxOpenScans = 400

// selection weighs candidates against the scans of one table that could still gain.
type selection struct {
	table      *table
	minBenefit float64
	// room is how many more indexes the table may have. Only a limit that the settings state is firm.
	room   int
	firm   bool
	open   []gain
	picked []*option
}

// option is a candidate with its cost for each open scan.
type option struct {
	index *shape
	costs []float64
	// overhead is the cost of its size and of keeping it up to date.
	overhead float64
}

// standing is how an open scan fares with some of the picks.
type standing struct {
	gain
	// wanted is set if the scan is reason enough for one more index.
	wanted bool
}

func (m *model) round(t *table, candidates candidateFunc) []choice {
	limit := m.Settings.Indexes.MaxPerTable
	sel := selection{
		table: t, minBenefit: m.minBenefit(),
		room: *cmp.Or(limit, new(defaultMaxPerTable)) - t.countedIndexes(), firm: limit != nil,
	}
	var scans []*scan
	for _, s := range t.scans {
		if len(scans) == maxOpenScans {
			break
		}
		if cost, through := s.currentCost(t.indexes); !s.isQuickWith(through, cost) {
			sel.open, scans = append(sel.open, gain{scan: s, before: cost, through: through}), append(scans, s)
		}
	}
	if !slices.ContainsFunc(sel.without(nil), func(now standing) bool {
		return now.wanted && (now.scan.report || now.before >= now.scan.idealCost()*sel.minBenefit)
	}) {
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

// isQuickWith is true when an index leads each probe to a few dozen rows: good enough.
func (s *scan) isQuickWith(through *shape, cost float64) bool {
	if through == nil {
		return false
	}
	p, _ := s.path(through)
	return (cost-statementCost)/s.loops/p.probes <= fewRowsCost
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
		covers := s.countsCovering() ||
			s.report && g.through == nil && (len(s.reads) <= narrowReport || s.isJoinOfReport())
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

// without says how each open scan fares with the picked options but one.
func (sel *selection) without(left *option) []standing {
	others := lists.Without(sel.picked, left)
	all := make([]standing, len(sel.open))
	for i, g := range sel.open {
		for _, o := range others {
			if o.costs[i] < g.before {
				g.before, g.through = o.costs[i], o.index
			}
		}
		all[i] = standing{g, !g.scan.isQuickWith(g.through, g.before) &&
			(sel.table.allowsMarginal || g.doubt(!sel.firm && len(others) >= sel.room) == "")}
	}
	return all
}

// worth is what an option saves beyond its overhead; 0 unless it speeds a wanted scan up by the least benefit.
// A scan that is not wanted may share an index if it has none, but does not get more keys for its sake.
func (sel *selection) worth(o *option, standings []standing) float64 {
	saved, needed := 0.0, false
	for i := range standings {
		if now, after := &standings[i], o.costs[i]; after < now.before && (now.wanted || now.through == nil) {
			saved += now.scan.saving(now.before, after)
			needed = needed || now.wanted && now.before >= after*sel.minBenefit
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
	if len(sel.table.victims) == 0 {
		return ""
	}
	matters := false
	for i, g := range sel.open {
		matters = matters || g.scan.matters() && g.before >= o.costs[i]*sel.minBenefit
	}
	picked := lists.Map(sel.picked, func(o *option) *shape { return o.index })
	return sel.table.harm(o.index, slices.Concat(sel.table.indexes, picked), matters)
}

// prune drops earlier picks that later ones have left with too little to do, unless one keeps another harmless.
func (sel *selection) prune() {
	for _, o := range slices.Clone(sel.picked[:len(sel.picked)-1]) {
		if with := sel.picked; sel.worth(o, sel.without(o)) <= 0 {
			if sel.picked = lists.Without(with, o); slices.ContainsFunc(sel.picked, sel.isHarmful) {
				sel.picked = with
			}
		}
	}
}

// choices gives each scan to the pick that serves it best, and widens the picks for theirs.
func (sel *selection) choices() []choice {
	var choices []choice
	standings := sel.without(nil)
	taken := make([]bool, len(standings))
	for _, o := range sel.picked {
		c := choice{table: sel.table, index: o.index}
		var scans []*scan
		for i, g := range sel.open {
			if !taken[i] && standings[i].through == o.index &&
				g.before >= o.costs[i]*min(sel.minBenefit, defaultMinBenefit) {
				taken[i], c.gains, scans = true, append(c.gains, g), append(scans, g.scan)
			}
		}
		sel.table.widen(c.index, scans)
		for i := range c.gains {
			g := &c.gains[i]
			g.after = g.scan.cost(c.index, g.scan.coveredBy(c.index))
		}
		if c.gains = slices.DeleteFunc(c.gains, func(g gain) bool { return g.after >= g.before }); len(c.gains) > 0 {
			c.doubt = sel.doubtAbout(c)
			choices = append(choices, c)
		}
	}
	return choices
}

// doubtAbout names the sign that kept a choice from being picked among those to write.
func (sel *selection) doubtAbout(c choice) string {
	if !sel.table.allowsMarginal {
		return ""
	}
	for _, g := range c.gains {
		if doubt := g.doubt(!sel.firm && sel.room <= 0); doubt != "" {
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
		index := fmt.Sprintf("an index on %s %s", t.Name, best.index.keyList())
		switch {
		case now.before < best.costs[i]*sel.minBenefit:
		case sel.isHarmful(best):
			t.decline(now.scan, sel.harm(best))
		case sel.worth(best, standings) <= 0:
			t.decline(now.scan, index+" would cost the writes more than it saves")
		default:
			t.decline(now.scan, fmt.Sprintf("%s would serve it, but indexes.max-per-table allows only %d",
				index, *t.input.Settings.Indexes.MaxPerTable))
		}
	}
}
