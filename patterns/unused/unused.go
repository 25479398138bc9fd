// Package unused finds indexes that do no work: idle ones, invalid ones, and new ones that no query can use.
package unused

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
	"schemagen/analyzer/size"
	"schemagen/analyzer/stats"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

// Pattern proposes to drop or rebuild such indexes.
var Pattern = pattern.Pattern{
	ID:      "unused-index",
	Summary: "an index that captured counters show idle is dropped, and an invalid one is repaired",
	Find:    find,
}

const (
	// trustedDays is the age from which counters have seen a monthly job.
	trustedDays = 31
	// rowMS is the time that it takes to test a row without an index.
	rowMS = 0.0001
)

type finder struct {
	*pattern.Input
	// uses holds each table's accesses, under the root of its partitions.
	uses map[*catalog.Table][]use
}

type use struct {
	query *access.Query
	*access.Access
}

func find(in *pattern.Input) (findings []pattern.Finding) {
	if len(in.Stats)+len(in.Added) == 0 {
		return nil
	}
	f := finder{in, map[*catalog.Table][]use{}}
	for _, q := range in.Queries {
		for _, a := range q.Accesses {
			f.uses[a.Table.Root()] = append(f.uses[a.Table.Root()], use{q, a})
		}
	}
	for _, table := range in.Catalog.Tables() {
		figures := in.Stats[table.Name]
		for _, name := range slices.Sorted(maps.Keys(figures.Indexes)) {
			if figures.Indexes[name].Invalid {
				findings = append(findings, f.invalid(table, name)...)
			} else if index := table.Index(name); index != nil && f.isIdle(index, figures) {
				findings = append(findings, f.idle(index, figures)...)
			}
		}
	}
	return append(findings, f.added()...)
}

// onlyForSpeed holds for an index that enforces nothing, and can be dropped by itself.
func (f finder) onlyForSpeed(index *catalog.Index) bool {
	return !index.Unique && index.Constraint == nil && index.Parent == nil && !index.Clustered &&
		!index.ComesWithTable && len(index.Table.Doubts) == 0 && !installed.Owns(f.Catalog, index.Table.Name)
}

func (f finder) isIdle(index *catalog.Index, figures stats.Table) bool {
	table, a := index.Table, figures.Activity
	if a == nil || figures.Indexes[index.Name].Scans > 0 || !f.onlyForSpeed(index) {
		return false
	}
	// The planner passes over the indexes of a small table until it grows. Child tables, chunks and shards count
	// their own scans.
	if figures.Rows < size.TinyRows || len(table.Heirs) > 0 || f.Catalog.Managed(table).Kind != "" {
		return false
	}
	work := a.Inserts + a.Updates + a.Deletes + a.SeqScans
	for name, other := range figures.Indexes {
		if _, dropped := f.Catalog.DroppedIndexes[name]; dropped && other.Scans > 0 && table.Index(name) == nil {
			return false // Its scans may have moved to this index.
		}
		work += other.Scans
	}
	key := foreignKeyOf(index)
	return work > 0 && (key == nil || slices.ContainsFunc(table.Indexes, func(other *catalog.Index) bool {
		counted := figures.Indexes[other.Name]
		return foreignKeyOf(other) == key && other.Predicate == nil && !counted.Invalid &&
			(counted.Scans > 0 || other.Unique)
	}))
}

// foreignKeyOf returns a foreign key whose checks can use the index, or nil.
func foreignKeyOf(index *catalog.Index) *catalog.Constraint {
	return lists.First(index.Table.Constraints, func(c *catalog.Constraint) bool {
		return c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, index.Keys[0].Column)
	})
}

// users returns the queries that may use an index, as they are or once their filters are rewritten.
func (f finder) users(index *catalog.Index) (queries []*access.Query) {
	predicate := f.Filters.Of(index.Table, index.Predicate)
	blocked := func(o access.Obstacle) bool { return o.Column == index.Keys[0].Column }
	for _, u := range f.uses[index.Table.Root()] {
		if u.MayUse(index, predicate) || slices.ContainsFunc(u.Obstacles, blocked) {
			queries = append(queries, u.query)
		}
	}
	return queries
}

func (f finder) idle(index *catalog.Index, figures stats.Table) []pattern.Finding {
	users := f.users(index)
	if !lists.All(users, func(q *access.Query) bool { return q.Recorded() }) {
		return nil // The query may be newer than the counters.
	}
	a := figures.Activity
	if len(users) > 0 && a.Days < trustedDays {
		return nil
	}
	entries := a.Inserts + a.Updates - a.HOTUpdates
	finding := pattern.Finding{
		Subject: index.Name,
		Reason: fmt.Sprintf("The server has counted no scan of it in %s, or since it was built if that is later. "+
			"It takes %s, and the table had %s writes that add index entries. Each replica counts its own scans: "+
			"check idx_scan in pg_stat_user_indexes on all of them first.",
			age(a.Days), humanize.Bytes(uint64(figures.Indexes[index.Name].Bytes)),
			humanize.Commaf(math.Round(entries))),
	}
	if slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Expr != nil }) {
		finding.Reason += " The planner also loses the statistics of its expression."
	}
	if a.Days < trustedDays {
		finding.Hazards = []pattern.Hazard{pattern.YoungCounters}
	}
	finding = f.DropIndex(finding, index, nil)
	if len(users) > 0 {
		// Once it is gone, the cost model may well ask for it again.
		finding.Changes, finding.Hazards, finding.Cost = nil, nil, ""
		finding.Reason += fmt.Sprintf(" The statement at %s has a condition or an order that fits it, "+
			"so see with EXPLAIN why the planner never chooses it.", users[0].Position)
	}
	return []pattern.Finding{finding}
}

func age(days float64) string {
	switch hours := days * 24; {
	case days >= 2:
		return english.Plural(int(days), "day", "")
	case hours >= 1:
		return english.Plural(int(hours), "hour", "")
	}
	return "less than an hour"
}
