// Package index chooses indexes for a whole workload. It turns each query into scans, makes
// candidates for them, and keeps those that save more than they cost.
package index

import (
	"slices"

	"schemagen/patterns/index/cost"

	"schemagen/analyzer/access"
	"schemagen/patterns/index/advice"
	"schemagen/patterns/index/blockrange"
	"schemagen/patterns/pattern"
)

const coveringID = "covering-index"

// Covering proposes ordered indexes.
var Covering = pattern.Pattern{
	ID:      coveringID,
	Summary: "filters, joins, order, top-N and keyset pages get a B-tree or LSM index",
	Find:    findCovering,
}

func findCovering(in *pattern.Input) []pattern.Finding {
	m := cost.NewModel(in)
	m.AddQueries(coveringID, func(a *access.Access) bool { return a.Action != access.Insert })
	for _, q := range in.Queries {
		m.AddVictims(q)
	}
	// Foreign keys take part so that one index can serve a query and a key check both.
	m.AddKeyChecks(coveringID)
	choices := slices.DeleteFunc(choose(m, btreeCandidates), func(c choice) bool {
		return !slices.ContainsFunc(c.gains, cost.Gain.RunsQuery)
	})
	return append(blockrange.Replace(in, btreeFindings(in, choices)), advice.Find(in)...)
}
