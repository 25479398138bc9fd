package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/patterns/index"
)

// leastTimeShare is the share of the measured time from which a statement counts as costly.
const leastTimeShare = 0.01

// Unserved is a costly statement that no finding serves.
type Unserved struct {
	Query
	// TimeShare is its share of the workload's measured time; 0 if it was not measured.
	TimeShare float64 `json:"time_share"`
	Reason    string  `json:"reason"`

	// Source is the statement as it was read.
	Source *workload.Query `json:"-"`
}

// unserved lists the statements that take much of the measured time and got no finding. Statements that were not
// measured follow, if they are expected to be slow. The queries are resolved against the plan's catalog.
func (p *Plan) unserved(cfg config.Config, queries []*access.Query, leftOut map[*workload.Query]string) []Unserved {
	all := slices.Concat(p.Inputs.Workload.Queries, p.Inputs.Workload.Unread)
	total := 0.0
	for _, q := range all {
		if !q.Nested() {
			total += q.TotalMS
		}
	}
	costly := func(q *workload.Query) bool { return q.TotalMS > 0 && q.TotalMS >= total*leastTimeShare }
	list := []Unserved{}
	add := func(q *workload.Query, reason string) {
		share := 0.0
		if q.TotalMS > 0 {
			share = math.Round(q.TotalMS/total*1e4) / 1e4
		}
		list = append(list, Unserved{Query: describeQuery(q), TimeShare: share, Reason: reason, Source: q})
	}

	facts, served, inner := diagnosis{sizes: p.Sizes}, p.served(), innerStatements(queries)
	explain := func(q *access.Query) (reason string, scans bool) {
		reason, scans = facts.explain(q)
		declined := cmp.Or(p.Declined[q.Query], p.Declined[q.AsWritten()])
		return cmp.Or(whyPassedOver(cfg, q.Query, leftOut[q.AsWritten()]), declined, reason), scans || declined != ""
	}
	for _, q := range queries {
		quiet := q.TotalMS > 0 || leftOut[q.AsWritten()] != "" || len(q.Ignored) > 0 || !runs(cfg, index.Covering.ID)
		if served[q.AsWritten()] || q.Nested() || quiet && !costly(q.Query) || !p.asksAbout(cfg, q) {
			continue
		}
		reason, scans := explain(q)
		if within := inner[q.AsWritten()]; len(within) > 0 && !scans && !q.Quick() {
			// The time may well go to the functions that it reaches.
			if slices.ContainsFunc(within, func(s *access.Query) bool { return served[s.AsWritten()] }) {
				continue
			}
			slowest := cmp.Or(lists.First(within, facts.scans), slices.MinFunc(within, func(a, b *access.Query) int {
				return costlier(a.Query, b.Query)
			}))
			if why, slow := explain(slowest); slow || len(q.Accesses) == 0 {
				reason, scans = fmt.Sprintf("in %s at %s, %s", slowest.Name, slowest.Position, why), slow
			}
		}
		if scans || costly(q.Query) {
			add(q.AsWritten(), reason)
		}
	}
	for _, q := range p.Inputs.unread(p.Queries) {
		if costly(q) && len(cfg.Only) == 0 {
			add(q, "it was not understood"+p.whySkipped(q))
		}
	}
	slices.SortStableFunc(list, func(a, b Unserved) int { return costlier(a.Source, b.Source) })
	return list
}

func costlier(a, b *workload.Query) int {
	return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(b.Calls, a.Calls))
}

// served holds the queries that some finding lists.
func (p *Plan) served() map[*workload.Query]bool {
	served := map[*workload.Query]bool{}
	for _, finding := range p.Findings {
		for _, query := range finding.Queries {
			served[query.Analysis.Query] = true
		}
	}
	return served
}

// innerStatements maps each query to the statements in the functions that it reaches.
func innerStatements(queries []*access.Query) map[*workload.Query][]*access.Query {
	inner := map[*workload.Query][]*access.Query{}
	for _, q := range queries {
		if q.Inside != nil {
			for _, caller := range q.Inside.Callers {
				inner[caller] = append(inner[caller], q)
			}
		}
	}
	return inner
}

// asksAbout reports whether only and skip leave any table of a query.
func (p *Plan) asksAbout(cfg config.Config, q *access.Query) bool {
	cfg.Skip = lists.Without(cfg.Skip, index.Covering.ID)
	return len(q.Accesses)+len(cfg.Only) == 0 || slices.ContainsFunc(q.Accesses, func(a *access.Access) bool {
		return selects(cfg, p.Catalog, index.Covering.ID, "", a.Table.Name)
	})
}

// whyPassedOver gives the reason why the patterns did not act on a query at all, or "".
func whyPassedOver(cfg config.Config, q *workload.Query, leftOut string) string {
	switch {
	case leftOut != "":
		return "its fix, " + leftOut + ", is dismissed or skipped"
	case q.Ignores(index.Covering.ID):
		return "it has a schemagen:ignore comment"
	case q.Quick():
		return fmt.Sprintf("a call takes only %.2g ms, so the time comes from the number of calls", q.MeanMS())
	case !runs(cfg, index.Covering.ID):
		return index.Covering.ID + " is left out of this run"
	}
	return ""
}

func (p *Plan) whySkipped(q *workload.Query) string {
	for _, skip := range p.Skipped {
		if skip.Position == q.Position {
			return ": " + skip.Reason
		}
	}
	return ""
}
