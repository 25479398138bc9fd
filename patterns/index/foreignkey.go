package index

import (
	"schemagen/patterns/index/cost"
	"schemagen/patterns/pattern"
)

const foreignKeyID = "foreign-key-index"

// ForeignKey proposes indexes for the lookups that the server makes when a parent row goes or changes key.
var ForeignKey = pattern.Pattern{
	ID:      foreignKeyID,
	Summary: "deletes or key updates of a parent get an index on the referencing columns",
	Verify:  pattern.Verification{ForeignKeyChecks: true},
	Find:    findForeignKey,
}

func findForeignKey(in *pattern.Input) []pattern.Finding {
	m := cost.NewModel(in)
	m.AddKeyChecks(foreignKeyID)
	return btreeFindings(in, choose(m, btreeCandidates))
}
