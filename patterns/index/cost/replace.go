package cost

import (
	"slices"

	"schemagen/analyzer/access"
)

// Replacement returns an index that stays and does all that another does; nil if that one must stay.
func Replacement(x *Index, indexes []*Index) *Index {
	for _, other := range indexes {
		if supersedes(other, x, indexes) &&
			!slices.ContainsFunc(indexes, func(third *Index) bool { return supersedes(third, other, indexes) }) {
			return other
		}
	}
	return nil
}

// supersedes reports whether narrow can be dropped in favour of wide. Of two equal indexes, the first stays.
func supersedes(wide, narrow *Index, indexes []*Index) bool {
	if wide == narrow || narrow.pinned() || wide.bucketed() || narrow.bucketed() || !wide.Replaces(narrow) {
		return false
	}
	return wide.pinned() || !narrow.Replaces(wide) || slices.Index(indexes, wide) < slices.Index(indexes, narrow)
}

// pinned is true for an index that has a job besides speed, or cannot be dropped by itself.
func (s *Index) pinned() bool {
	index := s.Existing
	return index != nil && (index.Constraint != nil || index.ReplicaIdentity || index.Clustered ||
		index.Parent != nil || index.ComesWithTable)
}

// bucketed is true for an index that gives its order only to queries that merge its buckets.
func (s *Index) bucketed() bool { return s.Existing != nil && len(s.Keys) < len(s.Existing.Keys) }

// Replaces reports whether this index can serve every scan that a narrower one can.
func (s *Index) Replaces(narrow *Index) bool {
	if s.Method != narrow.Method || len(s.Keys) < len(narrow.Keys) ||
		!leadsWith(s, narrow, false) && !leadsWith(s, narrow, true) {
		return false
	}
	unknown := func(c access.Condition) bool { return c.Predicate == "" }
	if slices.ContainsFunc(s.Predicate, unknown) || slices.ContainsFunc(narrow.Predicate, unknown) ||
		s.PredicateSQL() != narrow.PredicateSQL() ||
		slices.ContainsFunc(narrow.Include, func(column string) bool { return !s.Holds(column) }) {
		return false
	}
	if len(s.Keys) > len(narrow.Keys) && (s.Method != BTree || narrow.Unique || s.Keys[len(narrow.Keys)].Hashed) {
		return false
	}
	return (!narrow.Unique || s.enforcesAsMuchAs(narrow)) && (s.Method == BTree || sameOptions(s, narrow))
}

func (s *Index) enforcesAsMuchAs(other *Index) bool {
	return s.Unique && s.Existing.NullsNotDistinct == other.Existing.NullsNotDistinct &&
		(s.Existing.Constraint == nil || !s.Existing.Constraint.Deferrable)
}

func sameOptions(a, b *Index) bool {
	return a.Existing != nil && b.Existing != nil && slices.Equal(a.Existing.Options, b.Existing.Options)
}

func leadsWith(wide, narrow *Index, reversed bool) bool {
	for i, k := range narrow.Keys {
		w := wide.Keys[i]
		flip := reversed && !k.Hashed
		if nameOf(k.Operand) == "" || !SameOperand(w.Operand, k.Operand) || w.Opclass != k.Opclass ||
			w.Hashed != k.Hashed ||
			(w.Descending != k.Descending) != flip || (w.NullsFirst != k.NullsFirst) != flip {
			return false
		}
	}
	return true
}

// CountedIndexes counts the indexes that count towards the table's limit.
func (t *Table) CountedIndexes() int {
	count := 0
	for _, x := range t.Usable {
		if !x.Unique && Replacement(x, t.Usable) == nil {
			count++
		}
	}
	return count
}
