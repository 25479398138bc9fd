// Package workload reads query files, pg_stat_statements exports and server logs into weighted queries.
package workload

import (
	"cmp"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
)

// Query is one statement shape with its weight. In text from a log or an export, every value is a parameter.
// So each constant was written in a query file, or is structure that RestoreConstants has put back.
type Query struct {
	sqltext.Statement
	// Name comes from "-- name:"; it may be empty.
	Name string
	// Calls is 1 unless "-- calls:", an export or a log says otherwise.
	Calls float64
	// CallsKnown is set if Calls was stated, and is not just the default.
	CallsKnown bool
	// TotalMS is the measured time of all calls; 0 when unknown.
	TotalMS float64
	// Args holds each "-- args:" line as SQL expressions, in parameter order.
	Args [][]string
	// Samples are like Args, but from a few calls in a log. They are users' data, which no output may show.
	Samples [][]string
	// Ignored holds the ids after "-- schemagen:ignore"; a bare comment gives "all".
	Ignored []string
	// Editable is set for a query of a query file, and not for one of a log or an export.
	Editable bool
	// Inside is set for a statement of a function that the workload reaches.
	Inside *Routine

	original *Query
	origin   origin
	variants []variant
}

// Routine is a function or procedure that the workload calls, or reaches through a trigger, a view or a policy.
type Routine struct {
	Function *catalog.Function
	// Callers are the workload's own statements that lead to it.
	Callers []*Query
	// Tables names those that only the function sees: its triggers' transition tables, and temporary ones.
	Tables []string
}

// Ignores reports whether the query opted out of a pattern or finding id.
func (q *Query) Ignores(id string) bool {
	return slices.Contains(q.Ignored, id) || slices.Contains(q.Ignored, "all")
}

// Recorded reports whether a server has recorded the query.
func (q *Query) Recorded() bool { return q.origin != fromFile || q.TotalMS > 0 }

// Nested reports whether the query runs as a part of other statements of the workload, whose time includes its own.
func (q *Query) Nested() bool { return q.Inside != nil && len(q.Inside.Callers) > 0 }

// QuickMS is the measured time below which an index cannot make a call faster.
const QuickMS = 0.05

// quickCalls is how many calls it takes to trust such a time. A few quick calls may come
// from a developer's nearly empty database.
const quickCalls = 1000

// MeanMS is the measured time of a call, or 0 if it is unknown or not trusted.
func (q *Query) MeanMS() float64 {
	if q.TotalMS == 0 || q.Calls < quickCalls && q.TotalMS < QuickMS*q.Calls {
		return 0
	}
	return q.TotalMS / q.Calls
}

// Quick reports whether many calls were measured at under QuickMS each.
func (q *Query) Quick() bool { return q.MeanMS() > 0 && q.MeanMS() < QuickMS }

// Workload is every query read, in a stable order, and what could not be read.
type Workload struct {
	Queries []*Query
	Skipped []sqltext.Skipped
	// Unread holds those of the skipped statements whose text is known.
	Unread []*Query
	// Utility counts the statements left out because no index or table layout bears on them, such as BEGIN and SET,
	// and in exports and logs also DDL and reads of the system catalogs.
	Utility int
}

func (w *Workload) skip(query *Query, why sqltext.Skipped) {
	w.Skipped, w.Unread = append(w.Skipped, why), append(w.Unread, query)
}

// Rewritten returns the query with other SQL, which takes the same parameters. It keeps its place and its weight.
func (q *Query) Rewritten(sql string) *Query {
	rewritten := *q
	rewritten.Statement, rewritten.original = q.WithSQL(sql), q.AsWritten()
	return &rewritten
}

// AsWritten returns the query as the workload has it, before any rewrite.
func (q *Query) AsWritten() *Query { return cmp.Or(q.original, q) }
