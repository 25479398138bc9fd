package rewrite

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	rules "schemagen/analyzer/idiom/rewrite"
	"schemagen/analyzer/installed"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// replacement is a new definition for a view or a function. It has no changes where there is none.
type replacement struct {
	sql     string
	step    templates.Change
	changes []rules.Change
	served  []pattern.Served
}

// stored writes the migrations for views and functions.
type stored struct {
	*pattern.Input
	// planned holds the indexes that its earlier findings build. One must be there before the definition changes.
	planned []*catalog.Index
}

// findings returns the migration for a view or function, and a held alternative if that goes further.
// Nothing stops the user from dropping a constraint later, so the first relies on none.
func (s *stored) findings(base pattern.Finding, replace func(*rules.Rewriter) replacement) []pattern.Finding {
	var findings []pattern.Finding
	in, previous, planned := s.Input, "", slices.Clip(s.planned)
	for _, risky := range []bool{false, true} {
		r := newRewriter(in, func(c rules.Change) bool { return !c.Doubtful && (risky || !c.LocksMore) })
		r.IgnoresConstraints = !risky
		found := replace(r)
		if len(found.changes) == 0 || found.sql == previous || templates.WithoutPasswords(found.sql) != found.sql {
			continue
		}
		finding := describe(in, base.Subject, found.changes)
		finding.Subject, finding.Title, finding.Place = base.Subject, base.Title, base.Place
		builds, all := missingIndexes(in, needsOf(found.changes), planned...)
		finding.Queries, finding.Changes = found.served, slices.Concat(builds, []templates.Change{found.step})
		if !risky && len(finding.Hazards) == 0 {
			s.planned = all
		}
		if len(finding.Hazards) == 0 && len(builds) == 0 {
			// The finding that was to build the index may be dismissed.
			finding.MissingIndexes = lateIndexes(needsOf(found.changes))
		}
		finding.Cost = "It keeps its columns, options, owner and grants, and no query changes. " +
			"The migration must run as its owner."
		for _, served := range found.served {
			finding.Benefit += benefit(in, served.Query, found.changes)
		}
		if risky {
			finding.Subject += " with hazards"
			if r.IgnoresConstraints = true; replace(r).sql != found.sql {
				finding.Hazards = append(finding.Hazards, pattern.ReliesOnConstraints)
			}
			if len(findings) > 0 {
				finding.Table, finding.InsteadOf = findings[0].Table, []string{findings[0].Subject}
			}
		}
		findings, previous = append(findings, finding), found.sql
	}
	return findings
}

func (s *stored) views() []pattern.Finding {
	in := s.Input
	var views []*catalog.Table
	readers := map[*catalog.Table][]*access.Query{}
	for i, read := range parallel.Map(in.Queries, rules.ViewsOf) {
		for _, view := range read {
			if readers[view] = append(readers[view], in.Queries[i]); len(readers[view]) == 1 {
				views = append(views, view)
			}
		}
	}
	var findings []pattern.Finding
	for _, view := range views {
		if len(view.Doubts) > 0 || isGenerated(in, view) || !slices.ContainsFunc(readers[view], mayBeSlow) {
			continue
		}
		base := pattern.Finding{Subject: "the view " + view.Name.String(), Title: "rewrite " + view.Name.Name,
			Place: view.Position}
		findings = append(findings, s.findings(base, func(r *rules.Rewriter) replacement {
			before, after, changes := r.View(view, readers[view])
			step := templates.ReplaceView{View: view.Name, Options: view.Options, Query: after, Previous: before}
			if !view.NamesItsColumns() {
				step.Columns = lists.Map(view.Columns, func(c *catalog.Column) string { return c.Name })
			}
			served := lists.Map(readers[view], func(q *access.Query) pattern.Served { return pattern.Served{Query: q} })
			return replacement{after, step, changes, served}
		})...)
	}
	return findings
}

// isGenerated reports whether another pattern wrote the view.
func isGenerated(in *pattern.Input, view *catalog.Table) bool {
	return slices.ContainsFunc(append([]*catalog.Table{view}, view.ReadsFrom...), func(table *catalog.Table) bool {
		return len(in.Installed(table)) > 0 || in.Catalog.Table(table.Name.Sibling(installed.MarkerName)) != nil
	})
}

// functions also returns the statements that it has rewritten.
func (s *stored) functions(queries []*access.Query) (findings []pattern.Finding, done map[*access.Query]bool) {
	var functions []*catalog.Function
	statements, done := map[*catalog.Function][]*access.Query{}, map[*access.Query]bool{}
	for _, q := range queries {
		if q.Inside == nil {
			continue
		}
		function := q.Inside.Function
		if statements[function] = append(statements[function], q); len(statements[function]) == 1 {
			functions = append(functions, function)
		}
	}
	for _, analysed := range functions {
		// The workload may have been read against an earlier catalog.
		function := lists.First(s.Catalog.Overloads(analysed.Name), func(f *catalog.Function) bool {
			return f.Signature() == analysed.Signature()
		})
		if function == nil {
			continue
		}
		base := pattern.Finding{Subject: function.Signature(), Title: "rewrite " + function.Name.Name,
			Place: function.Position}
		findings = append(findings, s.findings(base, func(r *rules.Rewriter) replacement {
			return replaceFunction(r, function, statements[analysed])
		})...)
	}
	for _, finding := range findings {
		for _, served := range finding.Queries {
			done[served.Query] = true
		}
	}
	return findings, done
}

func replaceFunction(r *rules.Rewriter, function *catalog.Function, statements []*access.Query) (found replacement) {
	body := function.Body
	for _, q := range statements {
		rewritten, changes := r.Rewrite(q)
		if len(changes) == 0 {
			continue
		}
		if edited, ok := r.InBody(body, rewritten); ok {
			body, found.changes = edited, append(found.changes, changes...)
			found.served = append(found.served, pattern.Served{Query: q, Rewrite: rewritten.SQL, Applied: true})
		}
	}
	if len(found.changes) == 0 {
		return found
	}
	if found.sql = rules.Definition(function, body); found.sql == "" {
		return replacement{}
	}
	found.step = templates.ReplaceFunction{Definition: found.sql, Previous: rules.Definition(function, function.Body)}
	return found
}
