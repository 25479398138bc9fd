package tune

import (
	"cmp"
	"math"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

const (
	// overhead is the work of any call, in parsing, planning and the round trip, which no fix can save.
	overhead = 10
	// An index must save the share indexPrice of a usual statement's work, and one as large as its table sizePrice
	// more. A rewrite must divide the work by rewritePrice. Less is asked of what the untuned plan has.
	indexPrice, plannedIndexPrice, sizePrice = 0.2, 0.05, 0.15
	rewritePrice, plannedRewritePrice        = 1.3, 1.05
	// The cost to writes is partly an estimate. This share of it is not held against an index of the untuned plan.
	plannedUpkeepDoubt = 0.5
	// totalShare is the part of the score that the work of all calls has.
	totalShare = 0.4
	// slowerPrice outweighs any gain.
	slowerPrice = 1e6
	// passes bounds the rounds of a local search.
	passes = 4
)

// choice is a set of indexes with the work that is predicted for each statement.
type choice struct {
	*search
	// guesses are taken as true; nil to go by measurements alone.
	guesses [][]guess
	indexes []*index
	has     []bool
	// outcomes and upkeep are by statement.
	outcomes []outcome
	upkeep   []float64
	// logs sums the logarithms of the statements' work, and weighted their work over all calls.
	logs, weighted, prices, bytes float64
	// rent is a price for each byte. It makes the search free space that a later move can use.
	rent float64
}

// outcome is what a statement would do: a measured trial, or else a guess.
type outcome struct {
	trial *trial
	guess *guess
	work  float64
}

func (s *search) newChoice(guesses [][]guess, indexes []*index) *choice {
	c := &choice{
		search: s, guesses: guesses, has: make([]bool, len(s.indexes)),
		outcomes: make([]outcome, len(s.statements)), upkeep: make([]float64, len(s.statements)),
	}
	for _, st := range s.statements {
		c.outcomes[st.number] = c.predict(st)
		c.count(st, 1)
	}
	for _, x := range indexes {
		c.toggle(x)
	}
	return c
}

// score is lower for a better set. It combines the work of all calls together with the geometric mean of the
// statements' work, so that one costly statement does not hide what can be done for the others.
func (c *choice) score() float64 {
	total := float64(len(c.statements)) * math.Log(max(c.weighted, 1e-9))
	return totalShare*total + (1-totalShare)*c.logs + c.prices + c.rent*c.bytes
}

func (c *choice) holds(x *index) bool { return c.has[x.number] }

func (c *choice) predict(st *statement) outcome {
	price := func(f *form) float64 {
		switch {
		case f.planned:
			return plannedRewritePrice
		case f.isRewrite():
			return rewritePrice
		}
		return 1
	}
	best := outcome{trial: st.baseline, work: math.Inf(1)}
	for _, f := range st.forms {
		if f.rejected != "" || !lists.All(f.needs, c.holds) {
			continue
		}
		if t := f.predict(c.holds); t != nil && (!t.slower || !f.isRewrite()) &&
			(t.work*price(f) < best.work || best.trial.slower && !t.slower) {
			best = outcome{trial: t, work: t.work * price(f)}
		}
	}
	if math.IsInf(best.work, 1) {
		best.work = st.baseline.work
	}
	if c.guesses == nil || best.trial.slower {
		return best
	}
	for i := range c.guesses[st.number] {
		if g := &c.guesses[st.number][i]; g.work >= best.work {
			break
		} else if c.holds(g.index) && g.work*price(g.form) < best.work && lists.All(g.uses, c.holds) {
			best = outcome{guess: g, work: g.work * price(g.form)}
		}
	}
	return best
}

// count adds a statement's part to the sums, or takes it away.
func (c *choice) count(st *statement, sign float64) {
	o := c.outcomes[st.number]
	work := overhead + o.work + c.upkeep[st.number]
	c.logs, c.weighted = c.logs+sign*math.Log(work), c.weighted+sign*work*st.Query.Calls
	if o.trial != nil && o.trial.slower {
		c.prices += sign * slowerPrice
	}
}

func (c *choice) toggle(x *index) {
	sign := 1.0
	if c.has[x.number] = !c.has[x.number]; c.has[x.number] {
		c.indexes = append(c.indexes, x)
	} else {
		sign, c.indexes = -1, lists.Without(c.indexes, x)
	}
	price := indexPrice
	if x.planned {
		price = plannedIndexPrice
	}
	c.bytes += sign * x.bytes
	c.prices += sign * (price + sizePrice*min(1, x.bytes/max(pageBytes, float64(c.stats[x.table.Name].Bytes))))
	for _, u := range x.upkeep {
		c.count(u.statement, -1)
		c.upkeep[u.statement.number] += sign * u.work
		c.count(u.statement, 1)
	}
	for _, st := range x.users {
		c.count(st, -1)
		c.outcomes[st.number] = c.predict(st)
		c.count(st, 1)
	}
}

// loss is what the score would lose without an index. It is nothing for one that costs writes more than it saves.
func (c *choice) loss(x *index) float64 {
	score, weighted := c.score(), c.weighted
	c.toggle(x)
	loss, saved := c.score()-score, c.weighted-weighted
	c.toggle(x)
	for _, u := range x.upkeep {
		if x.planned {
			saved += plannedUpkeepDoubt * u.work * u.statement.Query.Calls
		}
	}
	if saved <= 0 && loss < slowerPrice/2 {
		return min(loss, 0)
	}
	return loss
}

// crowded reports whether a table would have more indexes than the settings allow.
func (c *choice) crowded(table *catalog.Table) bool {
	const usualLimit = 10
	added := len(filter(c.indexes, func(x *index) bool { return x.table == table }))
	existing := len(filter(table.Indexes, func(index *catalog.Index) bool { return !index.Unique }))
	return added > 0 && added+existing > *cmp.Or(c.cfg.Indexes.MaxPerTable, new(usualLimit))
}

// shed takes away those of some indexes that are not worth having, and then the ones that save least for their
// size until the set is within the limits. It returns them.
func (c *choice) shed(suspects, kept []*index) (gone []*index) {
	remove := func(x *index) {
		c.toggle(x)
		gone = append(gone, x)
	}
	for _, x := range suspects {
		if c.loss(x) <= 0 {
			remove(x)
		}
	}
	for {
		droppable := filter(without(c.indexes, kept), func(x *index) bool {
			return !c.fits(c.bytes) || slices.Contains(suspects, x) && c.crowded(x.table)
		})
		if len(droppable) == 0 {
			return gone
		}
		// Space beyond what is needed is no reason to lose more.
		worth := lists.Map(droppable, func(x *index) float64 {
			return c.loss(x) / min(x.bytes, max(c.bytes-c.room, x.bytes/4))
		})
		remove(droppable[slices.Index(worth, slices.Min(worth))])
	}
}

// attempt adds some indexes, sheds others, and keeps the result if it is better.
func (c *choice) attempt(move []*index) bool {
	added := filter(move, func(x *index) bool { return !c.holds(x) })
	if len(added) == 0 {
		return false
	}
	before := c.score()
	rivals := filter(c.indexes, func(y *index) bool {
		return !slices.Contains(move, y) && slices.ContainsFunc(added, func(x *index) bool {
			return x.table == y.table || slices.ContainsFunc(x.users, func(st *statement) bool {
				return slices.Contains(y.users, st)
			})
		})
	})
	for _, x := range added {
		c.toggle(x)
	}
	var gone []*index
	if len(rivals) > 0 || c.score() < before {
		gone = c.shed(rivals, move)
	}
	if c.score() < before-1e-6 && c.fits(c.bytes) &&
		lists.All(added, func(x *index) bool { return c.loss(x) > 0 && !c.crowded(x.table) }) {
		return true
	}
	for _, x := range slices.Concat(added, gone) {
		c.toggle(x)
	}
	return false
}

// improve is a local search. Each move adds the indexes of one plan.
func (c *choice) improve(moves [][]*index) *choice {
	c.shed(slices.Clone(c.indexes), nil)
	for range passes {
		improved := false
		for _, move := range moves {
			improved = c.attempt(move) || improved
		}
		if !improved {
			break
		}
	}
	c.shed(slices.Clone(c.indexes), nil)
	return c
}

// moves lists the sets of indexes that some plan uses, those that gain most first.
func (s *search) moves(guesses [][]guess) [][]*index {
	type move struct {
		indexes []*index
		gain    float64
	}
	var moves []move
	seen := map[string]bool{}
	empty := s.newChoice(guesses, nil)
	add := func(indexes []*index) {
		if key := keyOf(indexes); len(indexes) > 0 && !seen[key] {
			seen[key] = true
			before := empty.score()
			for _, x := range indexes {
				empty.toggle(x)
			}
			m := move{indexes, before - empty.score()}
			if s.limited {
				m.gain /= empty.bytes
			}
			for _, x := range indexes {
				empty.toggle(x)
			}
			moves = append(moves, m)
		}
	}
	for _, st := range s.statements {
		for _, f := range st.forms {
			for _, t := range f.trials {
				add(lists.With(slices.Clip(t.uses), f.needs...))
			}
		}
	}
	for _, g := range slices.Concat(guesses...) {
		add(g.uses)
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.gain, a.gain) })
	return lists.Map(moves, func(m move) []*index { return m.indexes })
}

// choose returns the best set that it finds, from several starts.
func (s *search) choose(guesses [][]guess) *choice {
	moves := s.moves(guesses)
	best := s.newChoice(guesses, s.best.indexes).improve(moves)
	consider := func(other *choice) {
		if other.score() < best.score()-1e-6 {
			best = other
		}
	}
	if !s.limited {
		untuned := filter(s.indexes, func(x *index) bool { return x.planned && x.probed })
		consider(s.newChoice(guesses, untuned).improve(moves))
		return best
	}
	gain := s.newChoice(guesses, nil).score() - best.score()
	for _, share := range []float64{0.1, 0.4} {
		thrifty := s.newChoice(guesses, nil)
		thrifty.rent = share * gain / max(s.room, pageBytes)
		thrifty.improve(moves).rent = 0
		consider(thrifty.improve(moves))
	}
	return best
}
