package index

import (
	"cmp"
	"slices"
	"sort"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

const (
	defaultMaxPerTable = 10
	defaultMinBenefit  = 2
	// fewRowsCost is what a probe costs when an index leads it to a few dozen rows: good enough.
	fewRowsCost = 50
	// costPerByte is what one byte of each entry must save, in microseconds. It is small:
	// between indexes that serve alike, it picks the smaller.
	costPerByte = 1e-8
)

// choice is a new index with the scans that it is for.
type choice struct {
	table *table
	index *shape
	gains []gain
	// insteadOf holds the signatures of the safe indexes that a held one would replace.
	insteadOf []string
	// doubt names the sign for which it is held as marginal.
	doubt string
}

// refusal says why an index that would serve a query is left out.
type refusal struct {
	query  *access.Query
	reason string
}

func (t *table) decline(s *scan, reason string) {
	t.declined = append(t.declined, refusal{s.query, reason})
}

// candidateFunc returns the indexes worth considering for a table's scans.
type candidateFunc func(*table, []*scan) []*shape

// gain is the estimated cost of one call of a scan, without and with a new index.
type gain struct {
	scan          *scan
	before, after float64
	// through is the index that the scan uses today, if any.
	through *shape
}

func (m *model) minBenefit() float64 {
	return cmp.Or(m.Settings.Indexes.MinBenefit, defaultMinBenefit)
}

// choose picks the new indexes of every table. Each table is decided by its own scans alone,
// so a new query can only change the advice for the tables that it touches.
func (m *model) choose(candidates candidateFunc) []choice {
	var choices []choice
	chosen := map[*catalog.Table][]*shape{}
	for tables := m.busyTables(); len(tables) > 0; {
		// Tables at the same depth of inheritance are independent.
		depth := len(tables[0].ancestors)
		peers := sort.Search(len(tables), func(i int) bool { return len(tables[i].ancestors) > depth })
		settled := parallel.Map(tables[:peers], func(t *table) []choice {
			for _, ancestor := range t.ancestors {
				t.indexes = append(t.indexes, chosen[ancestor]...)
			}
			slices.SortStableFunc(t.scans, func(a, b *scan) int { return cmp.Compare(b.query.Calls, a.query.Calls) })
			settled := m.chooseFor(t, candidates)
			t.scans, t.reportJoins, t.victims = nil, nil, nil // They are much of a large run's memory.
			return settled
		})
		for _, c := range slices.Concat(settled...) {
			choices = append(choices, c)
			if !c.isHeld() {
				chosen[c.table.Table] = append(chosen[c.table.Table], c.index)
			}
		}
		for _, t := range tables[:peers] {
			for _, r := range t.declined {
				m.Decline(r.query, r.reason)
			}
		}
		tables = tables[peers:]
	}
	return choices
}

// chooseFor picks the indexes to write first, so that they do not depend on those that a hazard holds.
func (m *model) chooseFor(t *table, candidates candidateFunc) []choice {
	if !t.indexable() {
		return nil
	}
	var choices []choice
	for _, t.allowsMarginal = range []bool{false, true} {
		for _, t.allowsLongKeys = range []bool{false, true} {
			if t.allowsLongKeys && !t.hasLongKeys() {
				continue
			}
			more := m.settle(t, candidates)
			for i := range more {
				more[i].replace(choices)
			}
			choices = append(choices, more...)
		}
	}
	return choices
}

func (c choice) isHeld() bool {
	return c.doubt != "" || c.table.refusesLongValues(c.index) != "" || c.index.mayRaise() != ""
}

// replace notes the earlier choices that a held one makes needless, once it is allowed.
func (c *choice) replace(earlier []choice) {
	servedAsWell := func(g gain) bool {
		return g.scan.cost(c.index, g.scan.coveredBy(c.index)) <= g.after*toleratedSlowdown
	}
	for _, other := range earlier {
		if c.index.replaces(other.index) || lists.All(other.gains, servedAsWell) {
			c.insteadOf = append(c.insteadOf, other.index.signature())
		}
	}
}

// settle repeats the selection until it adds nothing, so that a second run finds no more indexes.
func (m *model) settle(t *table, candidates candidateFunc) []choice {
	var choices []choice
	for round := m.round(t, candidates); len(round) > 0; round = m.round(t, candidates) {
		for _, c := range round {
			t.indexes = append(t.indexes, c.index)
		}
		choices = append(choices, round...)
	}
	for i := len(choices) - 2; i >= 0; i-- {
		if c := choices[i]; c.isOutdoneBy(choices[i+1:]) {
			choices = slices.Delete(choices, i, i+1)
			t.indexes = slices.DeleteFunc(t.indexes, func(x *shape) bool { return x == c.index })
		}
	}
	// A later pick can make an earlier one redundant, and takes over its scans.
	for _, c := range choices {
		by := replacement(c.index, t.indexes)
		if i := slices.IndexFunc(choices, func(other choice) bool { return other.index == by }); i >= 0 {
			choices[i].gains = append(choices[i].gains, c.gains...)
		}
	}
	return slices.DeleteFunc(choices, func(c choice) bool { return replacement(c.index, t.indexes) != nil })
}

// isOutdoneBy moves the choice's scans to later choices, if those serve every one of them better.
func (c choice) isOutdoneBy(later []choice) bool {
	var successors []*gain
	for _, g := range c.gains {
		for _, other := range later {
			if i := slices.IndexFunc(other.gains, func(h gain) bool { return h.scan == g.scan }); i >= 0 {
				successors = append(successors, &other.gains[i])
				break
			}
		}
	}
	if len(successors) < len(c.gains) {
		return false
	}
	for i, successor := range successors {
		successor.before, successor.through = c.gains[i].before, c.gains[i].through
	}
	return true
}

func ancestors(t *catalog.Table) []*catalog.Table {
	return reachable(t, func(t *catalog.Table) []*catalog.Table {
		if t.PartitionOf != nil {
			return []*catalog.Table{t.PartitionOf}
		}
		return t.Inherits
	})[1:]
}

// reachable lists a table and all that next leads to, depth first and each once, though inheritance may lead there many
// ways.
func reachable(t *catalog.Table, next func(*catalog.Table) []*catalog.Table) []*catalog.Table {
	var all []*catalog.Table
	seen := map[*catalog.Table]bool{}
	var visit func(*catalog.Table)
	visit = func(t *catalog.Table) {
		if !seen[t] {
			seen[t], all = true, append(all, t)
			for _, other := range next(t) {
				visit(other)
			}
		}
	}
	visit(t)
	return all
}
