package index

import (
	"fmt"
	"slices"

	"schemagen/patterns/index/cost"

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
	m := cost.NewModel(in)
	replaced := map[*catalog.Table]bool{}
	var tables []*cost.Table
	all := in.Catalog.Tables()
	hasReplaced := func(t *catalog.Table) bool { return hasReplacedIndex(m, t) }
	for i, found := range parallel.Map(all, hasReplaced) {
		if found {
			tables, replaced[all[i]] = append(tables, m.Table(all[i])), true
		}
	}
	m.AddQueries(redundantID, func(a *access.Access) bool {
		return replaced[a.Table] && a.Block != nil && a.Block.Aggregates
	})
	var findings []pattern.Finding
	for _, t := range tables {
		for _, x := range t.Usable {
			if by := cost.Replacement(x, t.Usable); by != nil && x.Existing.Table == t.Table &&
				!needsNarrow(t, x, by) && !mayBackForeignKey(x) {
				findings = append(findings, dropFinding(t, x, by))
			}
		}
	}
	return findings
}

func hasReplacedIndex(m *cost.Model, of *catalog.Table) bool {
	if len(of.Indexes) < 2 || len(of.Doubts) > 0 {
		return false
	}
	indexes := cost.UsableIndexes(m.Input, of)
	return slices.ContainsFunc(indexes, func(x *cost.Index) bool { return cost.Replacement(x, indexes) != nil })
}

// needsNarrow is true when a frequent report reads so many entries that their width matters.
func needsNarrow(t *cost.Table, narrow, wide *cost.Index) bool {
	return slices.ContainsFunc(t.Scans, func(s *cost.Scan) bool {
		return s.CountsCovering() && s.CoveredBy(narrow) && s.Cost(wide, true) > s.Cost(narrow, true)*toleratedSlowdown
	})
}

// mayBackForeignKey is true for a unique index that the server may have tied a foreign key to.
func mayBackForeignKey(s *cost.Index) bool {
	return s.Unique && slices.ContainsFunc(s.Existing.Table.ReferencedBy(), func(c *catalog.Constraint) bool {
		return !slices.ContainsFunc(c.ReferencedColumns, func(column string) bool { return !s.Holds(column) })
	})
}

func dropFinding(t *cost.Table, x, by *cost.Index) pattern.Finding {
	name := x.Existing.Name
	reason := fmt.Sprintf("%s %s serves every scan that %s %s can, so the second only takes space and slows writes.",
		by.Existing.Name, by.KeyList(), name, x.KeyList())
	return t.Input.DropIndex(pattern.Finding{Subject: name, Reason: reason}, x.Existing, by.Existing)
}
