package index

import (
	"cmp"
	"slices"
	"sort"

	"schemagen/patterns/index/cost"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

const (
	defaultMaxPerTable = 10
	// costPerByte is what one byte of each entry must save, in microseconds. It is small:
	// between indexes that serve alike, it picks the smaller.
	costPerByte = 1e-8
)

// choice is a new index with the scans that it is for.
type choice struct {
	table *cost.Table
	index *cost.Index
	gains []cost.Gain
	// insteadOf holds the signatures of the safe indexes that a held one would replace.
	insteadOf []string
	// doubt names the sign for which it is held as marginal.
	doubt string
}

// candidateFunc returns the indexes worth considering for a table's scans.
type candidateFunc func(*cost.Table, []*cost.Scan) []*cost.Index

// choose picks the new indexes of every table. Each table is decided by its own scans alone,
// so a new query can only change the advice for the tables that it touches.
func choose(m *cost.Model, candidates candidateFunc) []choice {
	var choices []choice
	chosen := map[*catalog.Table][]*cost.Index{}
	for tables := m.BusyTables(); len(tables) > 0; {
		// Tables at the same depth of inheritance are independent.
		depth := len(tables[0].Ancestors)
		peers := sort.Search(len(tables), func(i int) bool { return len(tables[i].Ancestors) > depth })
		settled := parallel.Map(tables[:peers], func(t *cost.Table) []choice {
			for _, ancestor := range t.Ancestors {
				t.Usable = append(t.Usable, chosen[ancestor]...)
			}
			slices.SortStableFunc(t.Scans, func(a, b *cost.Scan) int {
				return cmp.Compare(b.Query.Calls, a.Query.Calls)
			})
			settled := chooseFor(m, t, candidates)
			t.Scans, t.ReportJoins, t.Victims = nil, nil, nil // They are much of a large run's memory.
			return settled
		})
		for _, c := range slices.Concat(settled...) {
			choices = append(choices, c)
			if !c.isHeld() {
				chosen[c.table.Table] = append(chosen[c.table.Table], c.index)
			}
		}
		for _, t := range tables[:peers] {
			for _, r := range t.Declined {
				m.Decline(r.Query, r.Reason)
			}
		}
		tables = tables[peers:]
	}
	return choices
}

// chooseFor picks the indexes to write first, so that they do not depend on those that a hazard holds.
func chooseFor(m *cost.Model, t *cost.Table, candidates candidateFunc) []choice {
	if !t.Indexable() {
		return nil
	}
	var choices []choice
	for _, t.AllowsMarginal = range []bool{false, true} {
		for _, t.AllowsLongKeys = range []bool{false, true} {
			if t.AllowsLongKeys && !hasLongKeys(t) {
				continue
			}
			more := settle(m, t, candidates)
			for i := range more {
				more[i].replace(choices)
			}
			choices = append(choices, more...)
		}
	}
	return choices
}

func (c choice) isHeld() bool {
	return c.doubt != "" || refusesLongValues(c.table, c.index) != "" || mayRaise(c.index) != ""
}

// replace notes the earlier choices that a held one makes needless, once it is allowed.
func (c *choice) replace(earlier []choice) {
	servedAsWell := func(g cost.Gain) bool {
		return g.Scan.Cost(c.index, g.Scan.CoveredBy(c.index)) <= g.After*toleratedSlowdown
	}
	for _, other := range earlier {
		if c.index.Replaces(other.index) || lists.All(other.gains, servedAsWell) {
			c.insteadOf = append(c.insteadOf, other.index.Signature())
		}
	}
}

// settle repeats the selection until it adds nothing, so that a second run finds no more indexes.
func settle(m *cost.Model, t *cost.Table, candidates candidateFunc) []choice {
	var choices []choice
	for round := pick(m, t, candidates); len(round) > 0; round = pick(m, t, candidates) {
		for _, c := range round {
			t.Usable = append(t.Usable, c.index)
		}
		choices = append(choices, round...)
	}
	for i := len(choices) - 2; i >= 0; i-- {
		if c := choices[i]; c.isOutdoneBy(choices[i+1:]) {
			choices = slices.Delete(choices, i, i+1)
			t.Usable = slices.DeleteFunc(t.Usable, func(x *cost.Index) bool { return x == c.index })
		}
	}
	// A later pick can make an earlier one redundant, and takes over its scans.
	for _, c := range choices {
		by := cost.Replacement(c.index, t.Usable)
		if i := slices.IndexFunc(choices, func(other choice) bool { return other.index == by }); i >= 0 {
			choices[i].gains = append(choices[i].gains, c.gains...)
		}
	}
	return slices.DeleteFunc(choices, func(c choice) bool { return cost.Replacement(c.index, t.Usable) != nil })
}

// isOutdoneBy moves the choice's scans to later choices, if those serve every one of them better.
func (c choice) isOutdoneBy(later []choice) bool {
	var successors []*cost.Gain
	for _, g := range c.gains {
		for _, other := range later {
			if i := slices.IndexFunc(other.gains, func(h cost.Gain) bool { return h.Scan == g.Scan }); i >= 0 {
				successors = append(successors, &other.gains[i])
				break
			}
		}
	}
	if len(successors) < len(c.gains) {
		return false
	}
	for i, successor := range successors {
		successor.Before, successor.Through = c.gains[i].Before, c.gains[i].Through
	}
	return true
}
