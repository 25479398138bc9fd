package cost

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
	EntryOverhead = 12
	// fewRowsCost is what a probe costs when an index leads it to a few dozen rows: good enough.
	fewRowsCost = 50
)

var Unusable = math.Inf(1)

// scanCost is the cost of one call with no index.
func (s *Scan) scanCost() float64 {
	cost := s.Table.Rows * scanRowCost
	if !s.Table.Input.HasHeap() {
		cost *= remoteFactor
	}
	if len(s.Order) > 0 {
		cost += s.Rows(AllFilters) * sortRowCost
	}
	if s.correlated {
		cost *= s.loops
	}
	return statementCost + cost
}

// Cost is the cost of one call through an index, which may hold every column that the scan reads.
func (s *Scan) Cost(x *Index, covering bool) float64 {
	p, ok := s.Path(x)
	if !ok {
		return Unusable
	}
	missesWork, useless := s.missesWork(p.bound)
	entries, fetched, result := s.Rows(p.bound&^useless), s.Rows(p.Checked&^useless), s.Rows(AllFilters)
	if s.Limit > 0 && p.Ordered && !missesWork {
		part := s.Limit / result
		if s.narrowsBeyond(p.bound) {
			part *= clustering
		}
		part = min(1, part)
		entries, fetched = entries*part, fetched*part
	}
	cost := p.probes*descentCost + entries*(entryCost+entryByteCost*s.Table.EntryBytes(x))
	switch {
	case covering || x.storesRows:
	case !s.Table.Input.HasHeap():
		cost += fetched * fetchCost * remoteFactor
	default:
		cost += fetched * fetchCost
	}
	if !p.Ordered {
		cost += result * sortRowCost
	}
	if x.Method == GIN {
		cost += searchCost
	}
	if p.inexact {
		cost *= inexactFactor
	}
	return statementCost + cost*s.loops
}

// narrowsBeyond is true when a selective filter is left out of a set.
func (s *Scan) narrowsBeyond(set filterSet) bool {
	for i := range s.Filters {
		if f := &s.Filters[i]; !set.Has(i) && !f.Coarse && len(s.Order) > 0 {
			return s.Rows(set) > 2*s.Rows(AllFilters)
		}
	}
	return false
}

// IdealCost is the cost of one call through an index made for this scan alone.
func (s *Scan) IdealCost() float64 {
	var narrowing filterSet
	for i := range s.Filters {
		if f := &s.Filters[i]; f.Test != access.Other && (f.Test != access.Or || f.waiting && f.State) {
			narrowing |= 1 << i
		}
	}
	rows := s.Rows(narrowing)
	if missesWork, _ := s.missesWork(narrowing); s.Limit > 0 && !missesWork {
		rows *= min(1, s.Limit/s.Rows(AllFilters))
	}
	perRow := entryCost + fetchCost
	if s.IsJoinOfReport() {
		perRow = entryCost + entryByteCost*maxIncludedWidth
	}
	return min(s.scanCost(), statementCost+s.loops*(descentCost+rows*perRow))
}

// CurrentCost is the cost of one call with the best of some indexes, which it also returns.
func (s *Scan) CurrentCost(indexes []*Index) (float64, *Index) {
	best, through := s.scanCost(), (*Index)(nil)
	for _, x := range indexes {
		if cost := s.Cost(x, s.CoveredBy(x)); cost < best {
			best, through = cost, x
		}
	}
	return best, through
}

// CountsCovering is true when an index-only scan is reason enough for a new index: a report
// that is known to run often. Elsewhere an index with the right keys already serves.
func (s *Scan) CountsCovering() bool {
	return s.Report && s.Query.CallsKnown && s.Query.Calls > 1
}

func (t *Table) EntryBytes(x *Index) float64 {
	bytes := EntryOverhead
	for _, k := range x.Keys {
		bytes += t.Profile(k.Operand).width
	}
	for _, column := range x.Include {
		bytes += t.columns[column].width
	}
	return float64(bytes)
}

// IsQuickWith is true when an index leads each probe to a few dozen rows: good enough.
func (s *Scan) IsQuickWith(through *Index, cost float64) bool {
	if through == nil {
		return false
	}
	p, _ := s.Path(through)
	return (cost-statementCost)/s.loops/p.probes <= fewRowsCost
}
