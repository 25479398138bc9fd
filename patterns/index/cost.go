package index

import (
	"math"

	"schemagen/analyzer/access"
)

// The cost model, in microseconds on a warm cache. docs/cost-model.md explains it.
const (
	statementCost = 25
	scanRowCost   = 0.1
	descentCost   = 3
	entryCost     = 0.08
	entryByteCost = 0.001
	fetchCost     = 1
	// remoteFactor is for table rows on YugabyteDB, which come from other tablets.
	remoteFactor = 5
	sortRowCost  = 0.2
	searchCost   = 150
	// inexactFactor breaks ties in favour of the very order that the query asks for.
	inexactFactor = 1.05
	// clustering is how much further a walk in index order goes for rows that another filter picks,
	// since they tend to lie together and not at its start.
	clustering    = 30
	entryOverhead = 12
)

var unusable = math.Inf(1)

// scanCost is the cost of one call with no index.
func (s *scan) scanCost() float64 {
	cost := s.table.rows * scanRowCost
	if !s.table.input.HasHeap() {
		cost *= remoteFactor
	}
	if len(s.order) > 0 {
		cost += s.rows(allFilters) * sortRowCost
	}
	if s.correlated {
		cost *= s.loops
	}
	return statementCost + cost
}

// cost is the cost of one call through an index, which may hold every column that the scan reads.
func (s *scan) cost(x *shape, covering bool) float64 {
	p, ok := s.path(x)
	if !ok {
		return unusable
	}
	missesWork, useless := s.missesWork(p.bound)
	entries, fetched, result := s.rows(p.bound&^useless), s.rows(p.checked&^useless), s.rows(allFilters)
	if s.limit > 0 && p.ordered && !missesWork {
		part := s.limit / result
		if s.narrowsBeyond(p.bound) {
			part *= clustering
		}
		part = min(1, part)
		entries, fetched = entries*part, fetched*part
	}
	cost := p.probes*descentCost + entries*(entryCost+entryByteCost*s.table.entryBytes(x))
	switch {
	case covering || x.storesRows:
	case !s.table.input.HasHeap():
		cost += fetched * fetchCost * remoteFactor
	default:
		cost += fetched * fetchCost
	}
	if !p.ordered {
		cost += result * sortRowCost
	}
	if x.method == gin {
		cost += searchCost
	}
	if p.inexact {
		cost *= inexactFactor
	}
	return statementCost + cost*s.loops
}

// narrowsBeyond is true when a selective filter is left out of a set.
func (s *scan) narrowsBeyond(set filterSet) bool {
	for i := range s.filters {
		if f := &s.filters[i]; !set.has(i) && !f.coarse && len(s.order) > 0 {
			return s.rows(set) > 2*s.rows(allFilters)
		}
	}
	return false
}

// idealCost is the cost of one call through an index made for this scan alone.
func (s *scan) idealCost() float64 {
	var narrowing filterSet
	for i := range s.filters {
		if f := &s.filters[i]; f.Test != access.Other && (f.Test != access.Or || f.waiting && f.state) {
			narrowing |= 1 << i
		}
	}
	rows := s.rows(narrowing)
	if missesWork, _ := s.missesWork(narrowing); s.limit > 0 && !missesWork {
		rows *= min(1, s.limit/s.rows(allFilters))
	}
	perRow := entryCost + fetchCost
	if s.isJoinOfReport() {
		perRow = entryCost + entryByteCost*maxIncludedWidth
	}
	return min(s.scanCost(), statementCost+s.loops*(descentCost+rows*perRow))
}

// currentCost is the cost of one call with the best of some indexes, which it also returns.
func (s *scan) currentCost(indexes []*shape) (float64, *shape) {
	best, through := s.scanCost(), (*shape)(nil)
	for _, x := range indexes {
		if cost := s.cost(x, s.coveredBy(x)); cost < best {
			best, through = cost, x
		}
	}
	return best, through
}

// countsCovering is true when an index-only scan is reason enough for a new index: a report
// that is known to run often. Elsewhere an index with the right keys already serves.
func (s *scan) countsCovering() bool {
	return s.report && s.query.CallsKnown && s.query.Calls > 1
}

func (t *table) entryBytes(x *shape) float64 {
	bytes := entryOverhead
	for _, k := range x.keys {
		bytes += t.profile(k.Operand).width
	}
	for _, column := range x.include {
		bytes += t.columns[column].width
	}
	return float64(bytes)
}
