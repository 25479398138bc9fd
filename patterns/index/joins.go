package index

import (
	"maps"
	"slices"

	"schemagen/analyzer/access"
)

const (
	// A join order within this factor of the cheapest is one that the planner may well choose.
	plausibleFactor = 2
	// maxStarts bounds the join orders that are tried, as the planner's own search is bounded.
	maxStarts = 12
)

// joinGraph is a group of accesses that conditions connect.
type joinGraph struct {
	model    *model
	query    *access.Query
	accesses []*access.Access
	// waits holds what must be read before an access can be: the outer side of its join.
	waits map[*access.Access][]*access.Access
}

// joinOrder is the scans of one way to run a join graph.
type joinOrder struct {
	steps []joinStep
	// ideal is its cost with the best indexes imaginable.
	ideal float64
}

type joinStep struct {
	access *access.Access
	scan   *scan
}

// providers are the accesses whose rows drive a condition.
func providers(c access.Condition) []*access.Access {
	var from []*access.Access
	for _, value := range c.Values {
		if value.Kind == access.Joined || c.Test == access.In {
			from = append(from, value.From...)
		}
	}
	for _, arm := range c.Arms {
		for _, inner := range arm {
			from = append(from, providers(inner)...)
		}
	}
	return from
}

// joinGraphs splits a query's accesses into the groups that can be planned apart.
func (m *model) joinGraphs(q *access.Query) []*joinGraph {
	reads := slices.DeleteFunc(slices.Clone(q.Accesses), func(a *access.Access) bool { return a.Action == access.Insert })
	needs, links := map[*access.Access][]*access.Access{}, map[*access.Access][]*access.Access{}
	for _, a := range reads {
		for _, c := range a.Conditions {
			for _, from := range providers(c) {
				if from != a && from.Action != access.Insert {
					needs[a], links[a], links[from] = append(needs[a], from), append(links[a], from), append(links[from], a)
				}
			}
		}
	}
	waits := waitsOf(reads, needs)
	var graphs []*joinGraph
	grouped := map[*access.Access]bool{}
	for _, first := range reads {
		if grouped[first] {
			continue
		}
		g := &joinGraph{model: m, query: q, accesses: []*access.Access{first}, waits: waits}
		grouped[first] = true
		for i := 0; i < len(g.accesses); i++ {
			for _, linked := range links[g.accesses[i]] {
				if !grouped[linked] {
					grouped[linked], g.accesses = true, append(g.accesses, linked)
				}
			}
		}
		graphs = append(graphs, g)
	}
	return graphs
}

// waitsOf finds the joins that run one way only. A correlated subquery waits as a whole.
func waitsOf(reads []*access.Access, needs map[*access.Access][]*access.Access) map[*access.Access][]*access.Access {
	waits := map[*access.Access][]*access.Access{}
	for _, a := range reads {
		for _, from := range needs[a] {
			if slices.Contains(needs[from], a) {
				continue
			}
			waiting := []*access.Access{a}
			if (a.Join == access.Lateral || a.Join == access.Anti) && from.Block != a.Block {
				waiting = a.Block.Accesses
			}
			for _, w := range waiting {
				waits[w] = append(waits[w], from)
			}
		}
	}
	return waits
}

// plausibleOrders returns the join orders that would be cheapest with ideal indexes. They do
// not depend on which indexes exist, so applying a plan cannot change the next one.
func (g *joinGraph) plausibleOrders() []joinOrder {
	starts := g.ready(nil)
	var orders []joinOrder
	cheapest := unusable
	for _, start := range starts[:min(len(starts), maxStarts)] {
		order := g.orderFrom(start)
		orders, cheapest = append(orders, order), min(cheapest, order.ideal)
	}
	return slices.DeleteFunc(orders, func(o joinOrder) bool { return o.ideal > cheapest*plausibleFactor })
}

// ready returns the accesses that can be read next.
func (g *joinGraph) ready(placed map[*access.Access]*scan) []*access.Access {
	var ready, left []*access.Access
	for _, a := range g.accesses {
		if placed[a] != nil {
			continue
		}
		left = append(left, a)
		if !slices.ContainsFunc(g.waits[a], func(w *access.Access) bool { return placed[w] == nil }) {
			ready = append(ready, a)
		}
	}
	if len(ready) == 0 {
		return left
	}
	return ready
}

// orderFrom starts at one access, and each time joins the one that is cheapest to reach.
func (g *joinGraph) orderFrom(start *access.Access) joinOrder {
	placed := map[*access.Access]*scan{}
	var order joinOrder
	for next := []*access.Access{start}; len(next) > 0; next = g.ready(placed) {
		var best joinStep
		bestCost := unusable
		for _, a := range next[:min(len(next), maxStarts)] {
			s := g.reach(a, placed)
			if cost := s.idealCost(); best.scan == nil || cost < bestCost {
				best, bestCost = joinStep{a, s}, cost
			}
		}
		placed[best.access] = best.scan
		order.steps, order.ideal = append(order.steps, best), order.ideal+bestCost
	}
	return order
}

// reach is the cheaper of probing a table once for each row that is placed, and reading it by its own filters.
func (g *joinGraph) reach(a *access.Access, placed map[*access.Access]*scan) *scan {
	t := g.model.table(a.Table)
	var own, joined []access.Condition
	loops := 0.0
	for _, c := range a.Conditions {
		from := providers(c)
		switch {
		case c.Optional, slices.ContainsFunc(from, func(f *access.Access) bool { return f.Action != access.Insert && placed[f] == nil }):
		case len(from) > 0 || isJoined(c):
			joined, loops = append(joined, c), max(loops, drivingRows(from, placed))
		default:
			own = append(own, c)
		}
	}
	leads := !slices.ContainsFunc(slices.Collect(maps.Keys(placed)), func(p *access.Access) bool { return p.Block == a.Block })
	alone := t.newScan(g.query, a, own)
	if a.Join == access.Lateral && len(g.waits[a]) > 0 {
		alone.loops, alone.correlated = drivingRows(g.waits[a], placed), true
	}
	if leads {
		g.applyOrder(alone, a)
	}
	if len(joined) == 0 {
		return alone
	}
	probe := t.newScan(g.query, a, slices.Concat(own, joined))
	probe.loops, probe.correlated = loops, a.Join == access.Lateral
	if leads && a.Join != access.Inner && a.Join != access.Outer {
		g.applyOrder(probe, a)
	}
	if a.Join == access.Semi || a.Join == access.Anti {
		// Only a probe can stop at the first match.
		alone.limit = 0
	}
	// A join on a unique key that beats reading the table needs no index of its own.
	byKey := probe.rows(allFilters) == 1 && probe.idealCost() < alone.scanCost()/2
	if probe.correlated || byKey || probe.idealCost() <= alone.idealCost() {
		return probe
	}
	return alone
}

func drivingRows(from []*access.Access, placed map[*access.Access]*scan) float64 {
	rows := 0.0
	for _, a := range from {
		if s := placed[a]; s != nil {
			rows = max(rows, s.result())
		}
	}
	if rows == 0 {
		return assumedList
	}
	return rows
}

// applyOrder gives the scan that leads a block the block's order and limit, where they are its to serve.
func (g *joinGraph) applyOrder(s *scan, a *access.Access) {
	limit := wantedRows(a.Block)
	switch {
	case len(a.Extremes) > 0 && len(a.Block.Accesses) == 1 && len(a.Group) == 0:
		s.ordered(a.Extremes[:1], 1)
		s.report = false
	case len(a.Order) > 0 && (!a.Block.Aggregates || len(a.Group) == 0 || sameOperand(a.Group[0], a.Order[0].Operand)):
		s.ordered(a.Order, limit*g.rowsPerResult(a))
	case len(a.Group) > 0:
		s.ordered(groupOrder(a.Group), 0)
	case !a.Block.Sorted && (a.Join != access.Semi || len(s.filters) > 0):
		s.limit = limit * g.rowsPerResult(a)
	}
}

// rowsPerResult is how many rows of an access it takes for one to pass the filters on the rest of its block.
func (g *joinGraph) rowsPerResult(a *access.Access) float64 {
	rows := 1.0
	for _, other := range a.Block.Accesses {
		if other == a || other.Join == access.Outer {
			continue
		}
		t := g.model.table(other.Table)
		for _, c := range other.Conditions {
			if f := t.filterOf(c, false); !c.Optional && !f.joined && !f.profile.tenant {
				rows /= f.share
			}
		}
	}
	return rows
}

func groupOrder(group []access.Operand) []access.SortKey {
	order := make([]access.SortKey, len(group))
	for i, operand := range group {
		order[i].Operand = operand
	}
	return order
}
