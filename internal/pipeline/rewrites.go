package pipeline

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// rewrites follows the queries as the findings that are not held change them. Each pattern sees a query as the
// earlier ones left it, so the last rewrite holds all the changes, and the indexes are chosen for that text.
type rewrites struct {
	plan *Plan
	// queries is the understood workload as it now stands.
	queries []*access.Query
	// written holds the analysis of each query as the user wrote it.
	written map[*workload.Query]*access.Query
	// latest holds each rewritten query's last rewrite. Its RewriteIn is the finding that made it.
	latest map[*workload.Query]Query
	// left lists, for each query, the tables that its rewrites so far have left.
	left map[*workload.Query][]catalog.Name
}

func newRewrites(plan *Plan) *rewrites {
	r := &rewrites{
		plan: plan, queries: plan.Queries, left: map[*workload.Query][]catalog.Name{},
		written: map[*workload.Query]*access.Query{}, latest: map[*workload.Query]Query{},
	}
	for _, q := range plan.Queries {
		r.written[q.Query] = q
	}
	return r
}

// follow takes up the rewrites of one pattern's findings, whose steps the catalog already holds.
// again runs that pattern on a single query.
func (r *rewrites) follow(findings []Finding, again func(*access.Query) []Finding) {
	changed := map[*workload.Query]*access.Query{}
	for _, finding := range findings {
		for i := range finding.Queries {
			query := &finding.Queries[i]
			seen, original := query.Analysis, query.Analysis.AsWritten()
			if seen.Query != original {
				query.Analysis = r.written[original]
			}
			if query.leavesTable && !finding.Held {
				r.left[original] = append(r.left[original], finding.TableName)
			}
			last, rewritten := r.latest[original]
			if query.RewriteSQL == "" || finding.Held {
				if query.RewriteSQL == "" && seen.Query != original && len(finding.Steps) > 0 {
					query.RewriteIn = last.RewriteIn
				}
				continue
			}
			query.RewriteIn = finding.ID
			next, ok := *query, true
			if rewritten && last.RewriteSQL != seen.SQL {
				// Another finding of this pattern has changed the text that this one started from.
				next, ok = rewriteAgain(changed[original], last, *query, again)
			}
			if ok {
				next.RewriteIn = finding.ID
				r.latest[original], changed[original] = next, r.analyze(original, next.RewriteSQL)
			}
		}
	}
	if len(changed) == 0 {
		return
	}
	r.queries = slices.Clone(r.queries)
	for i, q := range r.queries {
		if now := changed[q.AsWritten()]; now != nil {
			r.queries[i] = now
		}
		if tables := r.left[q.AsWritten()]; tables != nil {
			r.left[r.queries[i].Query] = tables
		}
	}
}

// rewriteAgain makes a finding's change to the query as it now stands. The finding's steps are in the catalog
// by now, so the pattern offers the change without any.
func rewriteAgain(current *access.Query, last, wanted Query, again func(*access.Query) []Finding) (Query, bool) {
	if current == nil || wanted.RewriteSQL == last.RewriteSQL {
		return Query{}, false
	}
	for _, finding := range again(current) {
		for _, query := range finding.Queries {
			if query.RewriteSQL != "" && !finding.Held && len(finding.Steps) == 0 {
				return query, true
			}
		}
	}
	return Query{}, false
}

// analyze returns nil for a rewrite that is not understood. No later finding can then change the query.
func (r *rewrites) analyze(original *workload.Query, sql string) *access.Query {
	analysed, _ := access.Analyze(r.plan.Catalog, []*workload.Query{original.Rewritten(sql)})
	if len(analysed) == 0 {
		return nil
	}
	return analysed[0]
}

// resolveAgain is for a catalog in which a table or a view has been replaced.
func (r *rewrites) resolveAgain() {
	current := lists.Map(r.queries, func(q *access.Query) *workload.Query { return q.Query })
	r.queries, _ = access.Analyze(r.plan.Catalog, current)
}

// share leaves each query one Rewrite, in the last finding that changed it. The others that count on it refer to that.
func (r *rewrites) share() {
	for _, finding := range r.plan.Findings {
		for i := range finding.Queries {
			query := &finding.Queries[i]
			if query.RewriteIn == "" {
				continue
			}
			last := r.latest[query.Analysis.Query]
			query.RewriteSQL = last.RewriteSQL
			if last.RewriteIn == finding.ID {
				query.Rewrite, query.RewriteIn = last.Rewrite, ""
			} else {
				query.Rewrite, query.RewriteIn, query.SharedRewrite = "", last.RewriteIn, last.Rewrite
			}
		}
	}
}

// addMissingIndexes gives each rewrite the indexes that it needs and that no index pattern has chosen.
func (p *Plan) addMissingIndexes(set *templates.Set, in *pattern.Input) error {
	for i := range p.Findings {
		finding := &p.Findings[i]
		if finding.missingIndexes == nil {
			continue
		}
		finding.Needed = finding.missingIndexes(in)
		builds := *finding
		builds.Steps = nil
		for _, build := range finding.Needed {
			steps, err := set.Steps(build)
			if err != nil {
				return err
			}
			builds.Steps = append(builds.Steps, steps...)
		}
		if _, err := (&Plan{Catalog: p.Catalog}).add([]Finding{builds}); err != nil {
			return err
		}
		if len(builds.Steps) > 0 {
			finding.Steps = append(builds.Steps, finding.Steps...)
		}
	}
	return nil
}
