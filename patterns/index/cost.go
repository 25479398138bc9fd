package index

import (
	"math"
	"slices"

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

// path is how a scan would use an index.
type path struct {
	// bound narrows the entries that are read; checked also narrows the rows that are fetched.
	bound, checked filterSet
	probes         float64
	ordered        bool
	// inexact marks an order that takes a backward scan, or a sort of the ties.
	inexact bool
}

// scanCost is the cost of one call with no index.
func (s *scan) scanCost() float64 {
	cost := s.table.rows * scanRowCost
	if s.table.yugabyte {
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
	entries, fetched, result := s.rows(p.bound), s.rows(p.checked), s.rows(allFilters)
	if s.limit > 0 && p.ordered {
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
	case s.table.yugabyte:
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

// narrowsBeyond holds when a selective filter is left out of a set.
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
		if f := &s.filters[i]; f.Test != access.Other && f.Test != access.Or {
			narrowing |= 1 << i
		}
	}
	rows := s.rows(narrowing)
	if s.limit > 0 {
		rows *= min(1, s.limit/s.rows(allFilters))
	}
	return min(s.scanCost(), statementCost+s.loops*(descentCost+rows*(entryCost+fetchCost)))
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

// countsCovering holds where an index-only scan is reason enough for a new index: a report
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

func (s *scan) path(x *shape) (path, bool) {
	p := path{probes: 1}
	for _, wanted := range x.predicate {
		if !implied(wanted, s.conditions) {
			return p, false
		}
		for i := range s.filters {
			// A predicate that lists a few more states than the query is about as narrow.
			if f := s.filters[i]; f.Predicate != "" && (implied(f.Condition, x.predicate) || wanted.Test == access.In && proves(f.Condition, wanted)) {
				p.bound |= 1 << i
			}
		}
	}
	if x.method != btree {
		return s.unorderedPath(x, p)
	}
	leading := true
	for _, k := range x.keys {
		matched, pinned := s.matching(k)
		if leading && k.hashed && pinned < 0 {
			return p, false
		}
		p.checked |= matched
		if leading {
			p.bound |= matched
			if leading = pinned >= 0; leading {
				p.probes *= s.filters[pinned].probes
			}
		}
	}
	p.checked |= p.bound
	p.ordered, p.inexact = s.orderedBy(x)
	return p, p.bound != 0 || p.ordered && s.limit > 0 && len(s.order) > 0
}

// matching returns the filters that a B-tree key can apply, and the position of one that fixes it, or -1.
func (s *scan) matching(k key) (matched filterSet, pinned int) {
	pinned = -1
	for i := range s.filters {
		f := &s.filters[i]
		if f.Operand.Column != k.Column || f.Operand.Expression != k.Expression {
			continue
		}
		byteOrder := k.patternOps() || k.Collation == "C"
		switch {
		case f.prefixes() && byteOrder && !k.hashed:
		case f.Operand.Collation != k.Collation:
			continue
		case f.pins() || f.Test == access.IsNull:
			if pinned < 0 {
				pinned = i
			}
		case (f.ranges() || f.Test == access.NotNull) && !k.patternOps() && !k.hashed:
		default:
			continue
		}
		matched |= 1 << i
	}
	return matched, pinned
}

// orderedBy reports whether the index gives the scan's order. Matching up to a column of many
// values is enough, since an incremental sort then settles the few ties.
func (s *scan) orderedBy(x *shape) (ordered, inexact bool) {
	next, backward := 0, false
	for _, k := range x.keys {
		if next == len(s.order) {
			break
		}
		if s.fixed(k.Operand) {
			continue
		}
		want := s.order[next]
		reversed := want.Descending != k.Descending
		if !sameOperand(want.Operand, k.Operand) || k.hashed || k.patternOps() ||
			reversed != (want.NullsFirst != k.NullsFirst) || next > 0 && reversed != backward {
			break
		}
		backward = reversed
		next++
	}
	return next == len(s.order) || slices.ContainsFunc(s.order[:next], s.table.fewTies), backward || next < len(s.order)
}

// fewTies holds for a sort key whose values seldom repeat.
func (t *table) fewTies(k access.SortKey) bool {
	p := t.profile(k.Operand)
	if p.distinct > 0 {
		return t.rows < 2*p.distinct
	}
	return p.isTime() && p.typ.Base != "date" || t.uniquelyKeyed(k.Column)
}

// unorderedPath uses a hash, GIN, GiST or BRIN index, any of whose keys can bound a scan.
func (s *scan) unorderedPath(x *shape, p path) (path, bool) {
	found := false
	for _, k := range x.keys {
		for i := range s.filters {
			if f := &s.filters[i]; nameOf(f.Operand) == nameOf(k.Operand) && supports(x.method, k.opclass, f) {
				p.bound |= 1 << i
				found = true
			}
		}
	}
	p.checked, p.ordered = p.bound, len(s.order) == 0
	return p, found
}

func supports(method, opclass string, f *filter) bool {
	switch {
	case method == hash:
		return f.pins()
	case f.Test == access.Match:
		return opclass == "gin_trgm_ops" || opclass == "gist_trgm_ops" || opclass == "gin_bigm_ops" || method == "spgist" && f.prefixes()
	case f.Test == access.Search && opclass == "jsonb_path_ops":
		return slices.Contains(pathOperators, f.Operator)
	case f.Test == access.Search:
		return method != brin
	default:
		return f.ranges() || f.pins() && (method != gin || !f.profile.typ.Array && f.profile.typ.Base != "jsonb")
	}
}
