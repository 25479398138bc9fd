package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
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
		total += q.TotalMS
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

	facts := diagnosis{sizes: p.Sizes}
	for _, q := range p.withoutFinding(cfg, queries) {
		if !costly(q.Query) && (q.TotalMS > 0 || leftOut[q.Query] != "" || len(q.Ignored) > 0) {
			continue
		}
		if reason, scans := facts.explain(q); costly(q.Query) || scans && runs(cfg, index.Covering.ID) {
			add(q.Query, cmp.Or(whyPassedOver(cfg, q.Query, leftOut[q.Query]), p.Declined[q.Query], reason))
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

// withoutFinding returns the queries that no finding lists, among those that only and skip ask about.
func (p *Plan) withoutFinding(cfg config.Config, queries []*access.Query) []*access.Query {
	served := map[*workload.Query]bool{}
	for _, finding := range p.Findings {
		for _, query := range finding.Queries {
			served[query.Analysis.Query] = true
		}
	}
	selected := func(a *access.Access) bool { return selects(cfg, p.Catalog, index.Covering.ID, "", a.Table.Name) }
	cfg.Skip = slices.DeleteFunc(slices.Clone(cfg.Skip), func(entry string) bool { return entry == index.Covering.ID })
	return slices.DeleteFunc(slices.Clone(queries), func(q *access.Query) bool {
		if len(q.Accesses) == 0 {
			return served[q.AsWritten()] || len(cfg.Only) > 0
		}
		return served[q.AsWritten()] || !slices.ContainsFunc(q.Accesses, selected)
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
