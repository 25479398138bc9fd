package cost

import (
	"slices"

	"schemagen/analyzer/access"
)

// path is how a scan would use an index.
type path struct {
	// bound narrows the entries that are read; Checked also narrows the rows that are fetched.
	bound, Checked filterSet
	probes         float64
	Ordered        bool
	// inexact marks an order that takes a backward scan, or a sort of the ties.
	inexact bool
}

func (s *Scan) Path(x *Index) (path, bool) {
	p := path{probes: 1}
	for _, wanted := range x.Predicate {
		if !Implied(wanted, s.Conditions) {
			return p, false
		}
		for i := range s.Filters {
			// A predicate that lists a few more states than the query is about as narrow.
			if f := s.Filters[i]; f.Predicate != "" &&
				(Implied(*f.Condition, x.Predicate) || wanted.Test == access.In && proves(*f.Condition, wanted)) {
				p.bound |= 1 << i
			}
		}
	}
	if x.Method != BTree {
		return s.unorderedPath(x, p)
	}
	leading := true
	for _, k := range x.Keys {
		matched, pinned := s.matching(k)
		if leading && k.Hashed && pinned < 0 {
			return p, false
		}
		p.Checked |= matched
		if leading {
			p.bound |= matched
			if leading = pinned >= 0; leading {
				p.probes = max(p.probes, s.Filters[pinned].probes)
			}
		}
	}
	p.Checked |= p.bound
	p.Ordered, p.inexact = s.orderedBy(x)
	return p, p.bound != 0 || p.Ordered && s.Limit > 0 && len(s.Order) > 0
}

// matching returns the filters that a B-tree key can apply, and the position of one that fixes it, or -1.
func (s *Scan) matching(k Key) (matched filterSet, pinned int) {
	pinned = -1
	for i := range s.Filters {
		f := &s.Filters[i]
		if f.Operand.Column != k.Column || f.Operand.Expression != k.Expression {
			continue
		}
		byteOrder := k.PatternOps() || s.Table.CollationOf(k.Operand) == ByteCollation
		switch {
		case f.Prefixes() && byteOrder && !k.Hashed:
		case f.Operand.Collation != k.Collation:
			continue
		case f.Pins() || f.Test == access.IsNull:
			if pinned < 0 {
				pinned = i
			}
		case (f.ranges() || f.Test == access.NotNull) && !k.PatternOps() && !k.Hashed:
		default:
			continue
		}
		matched |= 1 << i
	}
	return matched, pinned
}

// orderedBy reports whether the index gives the scan's order. Matching up to a column of many
// values is enough, since an incremental sort then settles the few ties.
func (s *Scan) orderedBy(x *Index) (ordered, inexact bool) {
	next, backward := 0, false
	for _, k := range x.Keys {
		if next == len(s.Order) {
			break
		}
		if s.fixed(k.Operand) {
			continue
		}
		want := s.Order[next]
		reversed := want.Descending != k.Descending
		if !SameOperand(want.Operand, k.Operand) || k.Hashed || k.PatternOps() ||
			reversed != (want.NullsFirst != k.NullsFirst) || next > 0 && reversed != backward {
			break
		}
		backward = reversed
		next++
	}
	return next == len(s.Order) || slices.ContainsFunc(s.Order[:next], s.Table.fewTies), backward || next < len(s.Order)
}

// fewTies is true for a sort key whose values seldom repeat.
func (t *Table) fewTies(k access.SortKey) bool {
	p := t.Profile(k.Operand)
	if p.Distinct > 0 {
		return t.Rows < 2*p.Distinct
	}
	return p.isTime() && p.Type.Base != "date" || t.IsUnique(k.Column)
}

// unorderedPath uses a hash, GIN, GiST or BRIN index, any of whose keys can bound a scan.
func (s *Scan) unorderedPath(x *Index, p path) (path, bool) {
	found := false
	for _, k := range x.Keys {
		for i := range s.Filters {
			if f := &s.Filters[i]; nameOf(f.Operand) == nameOf(k.Operand) && supports(x.Method, k.Opclass, f) {
				p.bound |= 1 << i
				found = true
			}
		}
	}
	p.Checked, p.Ordered = p.bound, len(s.Order) == 0
	return p, found
}

func supports(method, opclass string, f *Filter) bool {
	switch {
	case method == Hash:
		return f.Pins()
	case f.Test == access.Match:
		return opclass == "gin_trgm_ops" || opclass == "gist_trgm_ops" || opclass == "gin_bigm_ops" ||
			method == "spgist" && f.Prefixes()
	case f.Test == access.Search && opclass == "jsonb_path_ops":
		return slices.Contains(pathOperators, f.Operator)
	case f.Test == access.Search:
		return method != brin
	default:
		return f.ranges() || f.Pins() && (method != GIN || !f.Profile.Type.Array && f.Profile.Type.Base != "jsonb")
	}
}

// DoesMore reports whether an index applies a filter, or gives an order, that another does not.
func (s *Scan) DoesMore(x, other *Index) bool {
	mine, _ := s.Path(x)
	theirs, _ := s.Path(other)
	return mine.bound&^theirs.bound != 0 || mine.Ordered && !theirs.Ordered
}
