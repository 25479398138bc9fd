// Package pipeline ties the stages together: files, facts, findings, steps.
package pipeline

import (
	"fmt"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// Plan is the result of a run. Its JSON form is the output of plan --format json.
type Plan struct {
	// Findings stand in the order in which their steps must be applied.
	Findings []Finding         `json:"findings"`
	Skipped  []sqltext.Skipped `json:"skipped"`
	// Unserved holds the costliest statements that no finding serves, costliest first.
	Unserved []Unserved `json:"unserved"`
	// Notes explain what a reader might miss among the findings.
	Notes []string `json:"notes,omitempty"`
	// Statements counts the workload's statements, and Understood those that were analysed.
	Statements int `json:"statements"`
	Understood int `json:"understood"`
	// Ignored counts the statements besides those that no plan bears on, such as BEGIN and SET.
	Ignored   int    `json:"ignored,omitempty"`
	Dialect   string `json:"dialect"`
	PGVersion int    `json:"pg_version"`

	// Inputs is what the plan was made from.
	Inputs *Inputs `json:"-"`
	// Alternatives holds the runners-up, and the findings that the lock leaves out. It is filled only for tune.
	Alternatives []Finding `json:"-"`
	// Catalog is the schema with the steps of every finding that is not held.
	Catalog *catalog.Catalog `json:"-"`
	// Queries is the understood workload.
	Queries []*access.Query `json:"-"`
	// Stats holds the captured statistics, with the rows that the settings state.
	Stats stats.Stats `json:"-"`
	// Sizes says how large and how busy each table is.
	Sizes size.Sizes `json:"-"`
	// Declined holds the reason for which a pattern left a query without a fix, where one gave any.
	Declined map[*workload.Query]string `json:"-"`
}

// Server says what the server that the plan is for can do.
func (p *Plan) Server() dialect.Dialect { return dialect.New(p.Dialect == Yugabyte, p.PGVersion) }

// Finding is a pattern's finding with its id and rendered steps.
type Finding struct {
	ID      string           `json:"id"`
	Pattern string           `json:"pattern"`
	Table   string           `json:"table"`
	Title   string           `json:"title"`
	Message string           `json:"message"`
	Reason  string           `json:"reason"`
	Cost    string           `json:"cost,omitempty"`
	Benefit float64          `json:"-"`
	Basis   pattern.Basis    `json:"basis"`
	Speedup float64          `json:"speedup,omitempty"`
	Hazards []pattern.Hazard `json:"hazards"`
	Held    bool             `json:"held"`
	Queries []Query          `json:"queries"`
	Steps   []templates.Step `json:"steps"`
	// InsteadOf holds the ids of the findings that this one replaces when it is not held.
	InsteadOf []string `json:"instead_of,omitempty"`

	TableName catalog.Name `json:"-"`
	// The steps were rendered from Changes, and from the builds that a rewrite Needed and no index pattern chose.
	Changes, Needed []templates.Change `json:"-"`
	// Place is where the table, or the index to drop, is defined.
	Place sqltext.Position `json:"-"`

	missingIndexes func(*pattern.Input) []templates.Change
}

// Writable reports whether generate writes the finding.
func (f Finding) Writable() bool {
	return !f.Held && len(f.Steps) > 0
}

// Rewrites reports whether the finding changes any of its queries.
func (f Finding) Rewrites() bool {
	return slices.ContainsFunc(f.Queries, func(q Query) bool { return q.RewriteSQL != "" })
}

// Query is a query that a finding serves.
type Query struct {
	Name string `json:"name"`
	// Excerpt is the start of a query that has no name.
	Excerpt string `json:"excerpt,omitempty"`
	sqltext.Position
	Calls float64 `json:"calls"`
	// CalledBy holds, for a statement inside a function, the first few statements of the workload that reach it.
	CalledBy []sqltext.Position `json:"called_by,omitempty"`
	// Rewrite is spelled with the query's own placeholders.
	Rewrite string `json:"rewrite,omitempty"`
	// RewriteIn is the id of another finding that has the query's Rewrite, where this one counts on it.
	// SharedRewrite is then that text.
	RewriteIn     string `json:"rewrite_in,omitempty"`
	SharedRewrite string `json:"-"`

	// RewriteSQL is Rewrite or SharedRewrite with $n parameters, ready for a server.
	RewriteSQL string        `json:"-"`
	Analysis   *access.Query `json:"-"`
	// MakesRewrite is set if the finding changes the query, and does not just count on the change of another.
	MakesRewrite bool `json:"-"`

	leavesTable bool
}

func describeQuery(q *workload.Query) Query {
	query := Query{Name: q.Name, Position: q.Position, Calls: q.Calls}
	// Text that does not parse may hold anything, such as a stray line of a log.
	if q.Name == "" && q.Err == nil {
		query.Excerpt = q.Excerpt()
	}
	if q.Inside != nil {
		const shown = 3
		for _, caller := range q.Inside.Callers[:min(shown, len(q.Inside.Callers))] {
			query.CalledBy = append(query.CalledBy, caller.Position)
		}
	}
	return query
}

// String names the query, its place and its weight.
func (q Query) String() string {
	text := q.Position.String()
	if q.Name != "" {
		text = q.Name + " at " + text
	}
	if q.Calls != 1 {
		text += fmt.Sprintf(" (%.0f calls)", q.Calls)
	}
	return text
}
