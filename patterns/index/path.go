package index

import (
	"slices"

	"schemagen/analyzer/access"
)

// path is how a scan would use an index.
type path struct {
	// bound narrows the entries that are read; checked also narrows the rows that are fetched.
	bound, checked filterSet
	probes         float64
	ordered        bool
	// inexact marks an order that takes a backward scan, or a sort of the ties.
	inexact bool
}

func (s *scan) path(x *shape) (path, bool) {
	p := path{probes: 1}
	for _, wanted := range x.predicate {
		if !implied(wanted, s.conditions) {
			return p, false
		}
		for i := range s.filters {
			// A predicate that lists a few more states than the query is about as narrow.
			if f := s.filters[i]; f.Predicate != "" &&
				(implied(*f.Condition, x.predicate) || wanted.Test == access.In && proves(*f.Condition, wanted)) {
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
				p.probes = max(p.probes, s.filters[pinned].probes)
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
		byteOrder := k.patternOps() || s.table.collationOf(k.Operand) == byteCollation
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

// fewTies is true for a sort key whose values seldom repeat.
func (t *table) fewTies(k access.SortKey) bool {
	p := t.profile(k.Operand)
	if p.distinct > 0 {
		return t.rows < 2*p.distinct
	}
	return p.isTime() && p.typ.Base != "date" || t.IsUnique(k.Column)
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
		return opclass == "gin_trgm_ops" || opclass == "gist_trgm_ops" || opclass == "gin_bigm_ops" ||
			method == "spgist" && f.prefixes()
	case f.Test == access.Search && opclass == "jsonb_path_ops":
		return slices.Contains(pathOperators, f.Operator)
	case f.Test == access.Search:
		return method != brin
	default:
		return f.ranges() || f.pins() && (method != gin || !f.profile.typ.Array && f.profile.typ.Base != "jsonb")
	}
}

// doesMore reports whether an index applies a filter, or gives an order, that another does not.
func (s *scan) doesMore(x, other *shape) bool {
	mine, _ := s.path(x)
	theirs, _ := s.path(other)
	return mine.bound&^theirs.bound != 0 || mine.ordered && !theirs.ordered
}
