package tune

import (
	"cmp"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/internal/lists"
	"schemagen/internal/verify/measure"
)

const (
	// pagesPerProbe is the depth of a usual B-tree, and workPerReadEntry the cost of passing over one of its entries.
	pagesPerProbe, workPerReadEntry = 3, 0.02
	// caution keeps a guess from displacing a measurement that is as good.
	caution = 1.15
	// hopedShare is the work that is guessed to be left where a plan does not show what an index would save.
	hopedShare = 0.05
	// shortlist is how many candidates of a statement are weighed for their gain, and as many for their gain per byte.
	shortlist = 5
)

// guess is what a measured plan might become with one more index.
type guess struct {
	index *index
	form  *form
	// uses are the candidates that the plan would read, the index among them.
	uses     []*index
	work     float64
	covering bool
}

// guessesFrom returns a trial's guesses, after considering any new candidates.
func (s *search) guessesFrom(t *trial) []guess {
	if t.guessed == 0 && !t.timedOut {
		for _, r := range t.runs {
			t.scans = append(t.scans, s.scansOf(t.form, r.Plan)...)
		}
	}
	for _, x := range s.indexes[t.guessed:s.weighed] {
		if !x.open() || !t.form.statement.touches(x) {
			continue
		}
		guesses := s.guess(t, x)
		if len(guesses) == 0 && slices.Contains(x.serves, t.form) && (x.offer != nil && !t.shows(x) || t.timedOut) {
			guesses = []guess{t.hope(x)}
		}
		t.guesses = append(t.guesses, guesses...)
	}
	t.guessed = s.weighed
	return t.guesses
}

// shows reports whether a lack of guesses means that the index would save nothing.
func (t *trial) shows(x *index) bool {
	return x.isBTree() && !t.form.statement.hidden && !x.planned
}

// hope guesses that an index saves nearly all the work on its table.
func (t *trial) hope(x *index) guess {
	wasted := 0.0
	for _, sc := range t.scans {
		if sc.table == x.table.Root() {
			wasted += (sc.work - min(sc.work/2, sc.kept/measure.RowsPerPage)) / float64(len(t.runs))
		}
	}
	if wasted == 0 {
		wasted = t.work
	}
	work := t.work - min(wasted, t.work)*(1-hopedShare)
	return guess{index: x, form: t.form, uses: append(slices.Clip(t.uses), x), work: work}
}

// guess returns what an index might do beside the trial's own, and in their place.
func (s *search) guess(t *trial, x *index) []guess {
	var guesses []guess
	for _, replaces := range []bool{false, true} {
		g, applies := guess{index: x, form: t.form, work: t.work}, false
		var freed, needed []*index
		for _, sc := range t.scans {
			saved, covering, usable := s.saving(t.form, sc, x)
			if usable && (saved > 0 || replaces && len(sc.through) > 0) {
				applies = applies || !replaces || saved <= 0
				g.work -= saved / float64(len(t.runs))
				g.covering, freed = g.covering || covering, append(freed, sc.through...)
			} else {
				needed = append(needed, sc.through...)
			}
		}
		if applies {
			g.uses, g.work = append(without(t.uses, without(freed, needed)), x), max(g.work, t.work/1e4, pagesPerProbe)
			guesses = append(guesses, g)
		}
	}
	return guesses
}

// saving estimates the work that a scan would save by going through an index, at best.
func (s *search) saving(f *form, sc *scan, x *index) (saved float64, covering, usable bool) {
	if sc.table != x.table.Root() || !x.isBTree() || !x.applies(f, sc.use) {
		return 0, false, false
	}
	covering = sc.use.Action == access.Read && !sc.use.Locks && lists.All(sc.use.Reads, func(column string) bool {
		return x.holds(column) || slices.Contains(x.filtered, column) && !slices.Contains(sc.use.Needs, column)
	})
	least := math.Inf(1)
	for _, j := range append([]join{{}}, sc.joins...) {
		least = min(least, s.workThrough(sc, x, j, covering))
	}
	saved = sc.work - least*caution
	if sc.topShare < 1 && sc.sorts(x) {
		return max(saved, sc.sorting*(1-sc.topShare*pagesPerProbe)-pagesPerProbe), covering, true
	}
	return saved, covering, !math.IsInf(least, 1)
}

// workThrough is a scan's work through an index, which a join may probe once for each row of its other side.
func (s *search) workThrough(sc *scan, x *index, j join, covering bool) float64 {
	tested := slices.Concat(sc.bound, sc.filtered)
	narrowing, joined := slices.Clone(x.filtered), false
	for _, key := range x.keys {
		if len(key) > 0 && among(key, j.columns) {
			joined = true
			continue
		}
		if len(key) == 0 || !among(key, tested) {
			break
		}
		if narrowing = append(narrowing, key...); !sc.pins(key[0]) {
			break
		}
	}
	if joined != (j.columns != nil) || !joined && len(narrowing) == 0 && !covering {
		return math.Inf(1)
	}
	// The scan shows how selective its tests are together. Each is taken to do its part of that.
	start, probes := sc.read, sc.loops
	if among(sc.bound, narrowing) {
		tested = sc.filtered
	} else {
		start = s.rowsOf(x.table) * sc.loops
	}
	passing := func(columns []string) float64 {
		all := s.strength(sc, tested)
		return start * math.Pow(min(1, max(1, sc.kept)/max(1, start)),
			(all-s.strength(sc, without(tested, columns)))/max(all, 1e-9))
	}
	entries, fetched := passing(narrowing), passing(slices.Concat(slices.Concat(x.keys...), x.filtered))
	if joined {
		survivors := min(1, j.rows/max(1, sc.kept))
		entries, fetched, probes = entries*survivors, fetched*survivors, j.others
	}
	entryPages := x.bytes / max(1, s.rowsOf(x.table)*x.share) / pageBytes
	work := probes*pagesPerProbe + entries*(entryPages+workPerReadEntry)
	if covering {
		return work + entries/measure.RowsPerPage
	}
	// Rows that are stored in the index's order share pages, and a bitmap scan reads no page twice.
	tablePages := float64(s.stats[x.table.Name].Bytes) / pageBytes
	order := s.column(x.table, x.spec.Keys[0].Column).Correlation
	pages := fetched * (1 - order*order*(1-tablePages/max(1, s.rowsOf(x.table))))
	return work + min(pages, tablePages*max(1, probes)) + fetched/measure.RowsPerPage
}

// strength says how selective the tests on some columns are likely to be, on a logarithmic scale.
func (s *search) strength(sc *scan, columns []string) float64 {
	const usual = 2
	total := 0.0
	for _, name := range lists.With(nil, columns...) {
		if sc.pins(name) {
			total += math.Log(max(2, s.column(sc.table, name).Distinct))
		} else {
			total += usual
		}
	}
	return total
}

// pins reports whether the scan wants only given values of a column.
func (sc *scan) pins(column string) bool {
	return slices.ContainsFunc(sc.use.Conditions, func(c access.Condition) bool {
		return (c.Test == access.Equal || c.Test == access.In || c.Test == access.IsNull) &&
			slices.Contains(c.Operand.Columns, column) &&
			(slices.Contains(sc.bound, column) || slices.Contains(sc.filtered, column))
	})
}

// sorts reports whether an index gives the scan's rows in the order that is wanted.
func (sc *scan) sorts(x *index) bool {
	for _, key := range x.keys {
		if len(sc.use.Order) == 0 || len(key) == 0 {
			break
		}
		if first := sc.use.Order[0]; slices.Equal(key, first.Columns) {
			return true
		}
		if !sc.pins(key[0]) {
			break
		}
	}
	return false
}

// guesses returns, for each statement, the guesses about the most promising candidates, least work first.
func (s *search) guesses() [][]guess {
	all := make([][]guess, len(s.statements))
	listed := map[*index]bool{}
	for i, st := range s.statements {
		all[i] = s.guessesOf(st)
		gainPerByte := func(g guess) float64 { return math.Log(st.baseline.work/g.work) / g.index.bytes }
		byBytes := slices.SortedStableFunc(slices.Values(all[i]), func(a, b guess) int {
			return cmp.Compare(gainPerByte(b), gainPerByte(a))
		})
		for _, ranked := range [][]guess{all[i], byBytes} {
			// One of each family is enough to begin with.
			var families []family
			for _, g := range ranked {
				own := g.index.family(g.covering)
				if !slices.Contains(families, own) && len(families) < shortlist || g.index.merged || g.index.planned {
					families, listed[g.index] = lists.With(families, own), true
				}
			}
		}
	}
	for i, st := range s.statements {
		all[i] = slices.DeleteFunc(all[i], func(g guess) bool { return !listed[g.index] })
		for _, g := range all[i] {
			for _, x := range g.uses {
				x.users = lists.With(x.users, st)
			}
		}
	}
	return all
}

// guessesOf starts from each form's plans with no new index and with the best set, and from its best plan of all.
func (s *search) guessesOf(st *statement) []guess {
	var guesses []guess
	for _, f := range filter(st.forms, func(f *form) bool { return f.rejected == "" && len(f.trials) > 0 }) {
		fastest := slices.MinFunc(f.trials, func(a, b *trial) int { return cmp.Compare(a.work, b.work) })
		for _, from := range lists.With(nil, f.predict(within(nil)), f.predict(within(s.best.indexes)), fastest) {
			if from == nil {
				continue
			}
			for _, g := range s.guessesFrom(from) {
				g.work += f.misses[g.index.family(g.covering)]
				g.uses = lists.With(slices.Clip(g.uses), f.needs...)
				if g.index.open() && !f.unwanted[g.index] && s.fits(g.index.bytes) &&
					measure.ClearlyLess(st.baseline.work, g.work) {
					guesses = append(guesses, g)
				}
			}
		}
	}
	slices.SortStableFunc(guesses, func(a, b guess) int {
		return cmp.Or(cmp.Compare(a.work, b.work), cmp.Compare(a.index.bytes, b.index.bytes))
	})
	return guesses
}

// learn makes the guesses about an index's family as much worse as the guess about it has turned out.
func (g guess) learn(actual float64) {
	for _, covering := range []bool{false, g.covering} {
		own := g.index.family(covering)
		g.form.misses[own] = max(g.form.misses[own], g.form.misses[g.index.family(g.covering)]+actual-g.work)
	}
}
