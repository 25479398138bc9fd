package index

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/parallel"
	"schemagen/patterns/pattern"
)

const (
	redundantID = "redundant-index"
	// toleratedSlowdown is how much slower a frequent report may get on the wider index.
	toleratedSlowdown = 1.1
)

// Redundant proposes to drop indexes that others fully replace.
var Redundant = pattern.Pattern{
	ID:      redundantID,
	Summary: "an index that another fully replaces is dropped",
	Find:    findRedundant,
}

func findRedundant(in *pattern.Input) []pattern.Finding {
	m := newModel(in)
	replaced := map[*catalog.Table]bool{}
	var tables []*table
	all := in.Catalog.Tables()
	for i, found := range parallel.Map(all, m.hasReplacedIndex) {
		if found {
			tables, replaced[all[i]] = append(tables, m.table(all[i])), true
		}
	}
	m.addQueries(redundantID, func(a *access.Access) bool {
		return replaced[a.Table] && a.Block != nil && a.Block.Aggregates
	})
	var findings []pattern.Finding
	for _, t := range tables {
		for _, x := range t.indexes {
			if by := replacement(x, t.indexes); by != nil && x.existing.Table == t.Table && !t.needsNarrow(x, by) &&
				!x.mayBackForeignKey() {
				findings = append(findings, t.dropFinding(x, by))
			}
		}
	}
	return findings
}

func (m *model) hasReplacedIndex(of *catalog.Table) bool {
	if len(of.Indexes) < 2 || len(of.Doubts) > 0 {
		return false
	}
	indexes := usableIndexes(m.Input, of)
	return slices.ContainsFunc(indexes, func(x *shape) bool { return replacement(x, indexes) != nil })
}

// replacement returns an index that stays and does all that another does; nil if that one must stay.
func replacement(x *shape, indexes []*shape) *shape {
	for _, other := range indexes {
		if supersedes(other, x, indexes) &&
			!slices.ContainsFunc(indexes, func(third *shape) bool { return supersedes(third, other, indexes) }) {
			return other
		}
	}
	return nil
}

// supersedes reports whether narrow can be dropped in favour of wide. Of two equal indexes, the first stays.
func supersedes(wide, narrow *shape, indexes []*shape) bool {
	if wide == narrow || narrow.pinned() || wide.bucketed() || narrow.bucketed() || !wide.replaces(narrow) {
		return false
	}
	return wide.pinned() || !narrow.replaces(wide) || slices.Index(indexes, wide) < slices.Index(indexes, narrow)
}

// pinned is true for an index that has a job besides speed, or cannot be dropped by itself.
func (s *shape) pinned() bool {
	index := s.existing
	return index != nil && (index.Constraint != nil || index.ReplicaIdentity || index.Clustered ||
		index.Parent != nil || index.ComesWithTable)
}

// bucketed is true for an index that gives its order only to queries that merge its buckets.
func (s *shape) bucketed() bool { return s.existing != nil && len(s.keys) < len(s.existing.Keys) }

// replaces reports whether this index can serve every scan that a narrower one can.
func (s *shape) replaces(narrow *shape) bool {
	if s.method != narrow.method || len(s.keys) < len(narrow.keys) ||
		!leadsWith(s, narrow, false) && !leadsWith(s, narrow, true) {
		return false
	}
	unknown := func(c access.Condition) bool { return c.Predicate == "" }
	if slices.ContainsFunc(s.predicate, unknown) || slices.ContainsFunc(narrow.predicate, unknown) ||
		s.predicateSQL() != narrow.predicateSQL() ||
		slices.ContainsFunc(narrow.include, func(column string) bool { return !s.holds(column) }) {
		return false
	}
	if len(s.keys) > len(narrow.keys) && (s.method != btree || narrow.unique || s.keys[len(narrow.keys)].hashed) {
		return false
	}
	return (!narrow.unique || s.enforcesAsMuchAs(narrow)) && (s.method == btree || sameOptions(s, narrow))
}

func (s *shape) enforcesAsMuchAs(other *shape) bool {
	return s.unique && s.existing.NullsNotDistinct == other.existing.NullsNotDistinct &&
		(s.existing.Constraint == nil || !s.existing.Constraint.Deferrable)
}

func sameOptions(a, b *shape) bool {
	return a.existing != nil && b.existing != nil && slices.Equal(a.existing.Options, b.existing.Options)
}

func leadsWith(wide, narrow *shape, reversed bool) bool {
	for i, k := range narrow.keys {
		w := wide.keys[i]
		flip := reversed && !k.hashed
		if nameOf(k.Operand) == "" || !sameOperand(w.Operand, k.Operand) || w.opclass != k.opclass ||
			w.hashed != k.hashed ||
			(w.Descending != k.Descending) != flip || (w.NullsFirst != k.NullsFirst) != flip {
			return false
		}
	}
	return true
}

// needsNarrow is true when a frequent report reads so many entries that their width matters.
func (t *table) needsNarrow(narrow, wide *shape) bool {
	return slices.ContainsFunc(t.scans, func(s *scan) bool {
		return s.countsCovering() && s.coveredBy(narrow) && s.cost(wide, true) > s.cost(narrow, true)*toleratedSlowdown
	})
}

// mayBackForeignKey is true for a unique index that the server may have tied a foreign key to.
func (s *shape) mayBackForeignKey() bool {
	return s.unique && slices.ContainsFunc(s.existing.Table.ReferencedBy(), func(c *catalog.Constraint) bool {
		return !slices.ContainsFunc(c.ReferencedColumns, func(column string) bool { return !s.holds(column) })
	})
}

func (t *table) dropFinding(x, by *shape) pattern.Finding {
	name := x.existing.Name
	reason := fmt.Sprintf("%s %s serves every scan that %s %s can, so the second only takes space and slows writes.",
		by.existing.Name, by.keyList(), name, x.keyList())
	return t.input.DropIndex(pattern.Finding{Subject: name, Reason: reason}, x.existing, by.existing)
}
