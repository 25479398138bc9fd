// Package pattern is the contract between the patterns and the code that runs them.
package pattern

import (
	"time"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/installed"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
)

// Pattern recognises one kind of access. Its page is docs/patterns/<ID>.md.
type Pattern struct {
	ID string
	// Summary is one line: what it sees and what it emits.
	Summary string
	// ReplacesTables is set when its steps can put a new table in an old one's place, after
	// which the queries are resolved again.
	ReplacesTables bool
	// SetsUp is set when its steps do more than declare things, such as granting what the server
	// shows or filling a table. A printed schema then ends with those steps, as they are.
	SetsUp bool
	// Verify says what verify must arrange in order to measure the pattern's findings.
	Verify Verification
	// Find is pure, and returns findings in a stable order.
	Find func(*Input) []Finding
}

// Verification lists what verify does for a finding, besides running its queries before and after.
type Verification struct {
	// ForeignKeyChecks also measures the lookups that the server makes for the table's foreign keys.
	ForeignKeyChecks bool
	// Tags fills the table with rows that share tags, as set queries need.
	Tags bool
	// Workers sets up dblink workers, and compares each rewrite's answer again with them in use.
	Workers bool
	// Partitions measures a conversion as it will be once its rows have aged into separate partitions,
	// and accepts new partitions that make no query slower.
	Partitions bool
	// Statistics is set when the steps only change what the planner knows, and can run in one transaction.
	Statistics bool
}

// Count is a table's rows, a column's distinct values, and the rows of the median value.
type Count struct{ Rows, Distinct, Typical float64 }

// Input is what a pattern sees. The catalog already holds the steps of earlier patterns.
type Input struct {
	// Dialect says what the server can do.
	dialect.Dialect
	Catalog *catalog.Catalog
	// Queries holds every understood query, since a change must not break any of them. One that an earlier finding
	// rewrites is given as rewritten, unless that finding is held.
	// One that Ignores the pattern must not be a reason for a finding.
	Queries []*access.Query
	// Unread holds the other statements of the workload, which a change must not break either.
	Unread []sqltext.Statement
	// Left holds the tables that a query no longer searches once earlier findings have rewritten it.
	Left map[*workload.Query][]catalog.Name
	// ToBeReplaced holds the tables that a held finding replaces once it is allowed. Nothing may stand in its way.
	ToBeReplaced []catalog.Name
	// Filters reads index predicates and checks once for all patterns.
	Filters *access.Filters
	// Stats holds the captured statistics, with the rows that the settings state.
	Stats stats.Stats
	// Sizes says how large and how busy each table is, with statistics or without.
	Sizes size.Sizes
	// Declined collects why a pattern left a query without a fix. Use Decline.
	Declined map[*workload.Query]string
	// Added holds the indexes that the branch has added, under --base.
	Added []*catalog.Index
	// NewDatabase is set when the plan is built into a printed schema, and never runs on data.
	NewDatabase bool
	Now         time.Time
	Settings    Settings
	// Tuning asks for runners-up as well. They come after the picks, and must change neither those nor their names.
	Tuning bool
	// Counted holds what tune counted on real rows, for each column whose number of distinct values ANALYZE gets
	// badly wrong. It is nil unless Tuning is set.
	Counted map[catalog.Name]map[string]Count

	claimed       map[catalog.Name]bool
	makers        *partitioning.Makers
	installations map[*catalog.Table][]installed.Installation
}

// Decline records why a fix that would serve a query is left out, as a clause. The report lists the query as
// unserved, unless it gets another fix. The first reason stands.
func (in *Input) Decline(q *access.Query, reason string) {
	if in.Declined != nil && in.Declined[q.AsWritten()] == "" {
		in.Declined[q.AsWritten()] = reason
	}
}
