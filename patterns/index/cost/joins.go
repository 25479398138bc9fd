package cost

import (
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
	model    *Model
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
	scan   *Scan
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
			if inner.Test != access.Other { // The arm can be looked up without it.
				from = append(from, providers(inner)...)
			}
		}
	}
	return from
}

// joinGraphs splits a query's accesses into the groups that can be planned apart.
func (m *Model) joinGraphs(q *access.Query) []*joinGraph {
	reads := slices.DeleteFunc(slices.Clone(q.Accesses), func(a *access.Access) bool {
		return a.Action == access.Insert
	})
	needs, links := map[*access.Access][]*access.Access{}, map[*access.Access][]*access.Access{}
	for _, a := range reads {
		for _, c := range a.Conditions {
			for _, from := range providers(c) {
				if from != a && from.Action != access.Insert {
					needs[a] = append(needs[a], from)
					links[a], links[from] = append(links[a], from), append(links[from], a)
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

// waitsOf finds the joins whose order is fixed. A correlated subquery runs after its outer query, and
// starts from a table that the outer row filters.
func waitsOf(reads []*access.Access, needs map[*access.Access][]*access.Access) map[*access.Access][]*access.Access {
	waits := map[*access.Access][]*access.Access{}
	for _, a := range reads {
		for _, from := range needs[a] {
			if slices.Contains(needs[from], a) {
				continue
			}
			waits[a] = append(waits[a], from)
			if a.Join != access.Lateral && a.Join != access.Anti || from.Block == a.Block {
				continue
			}
			for _, inner := range a.Block.Accesses {
				if !slices.ContainsFunc(needs[inner], func(n *access.Access) bool { return n.Block != a.Block }) {
					waits[inner] = append(waits[inner], from, a)
				}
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
	cheapest := Unusable
	for _, start := range starts[:min(len(starts), maxStarts)] {
		order := g.orderFrom(start)
		orders, cheapest = append(orders, order), min(cheapest, order.ideal)
	}
	return slices.DeleteFunc(orders, func(o joinOrder) bool { return o.ideal > cheapest*plausibleFactor })
}

// ready returns the accesses that can be read next.
func (g *joinGraph) ready(placed map[*access.Access]*Scan) []*access.Access {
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
	placed := map[*access.Access]*Scan{}
	var order joinOrder
	for next := []*access.Access{start}; len(next) > 0; next = g.ready(placed) {
		var best joinStep
		bestCost := Unusable
		next = connected(next, placed)
		for _, a := range next[:min(len(next), maxStarts)] {
			s := g.reach(a, placed)
			if cost := s.IdealCost(); best.scan == nil || cost < bestCost {
				best, bestCost = joinStep{a, s}, cost
			}
		}
		placed[best.access] = best.scan
		order.steps, order.ideal = append(order.steps, best), order.ideal+bestCost
	}
	return order
}

// connected keeps the accesses that are joined to one that is placed, if any is. The planner avoids cross products.
func connected(accesses []*access.Access, placed map[*access.Access]*Scan) []*access.Access {
	joined := slices.DeleteFunc(slices.Clone(accesses), func(a *access.Access) bool {
		return !slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			return slices.ContainsFunc(providers(c), func(from *access.Access) bool { return placed[from] != nil })
		})
	})
	if len(joined) == 0 {
		return accesses
	}
	return joined
}
