package pipeline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/parallel"
	"schemagen/internal/runner"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// renderer turns what patterns found into findings with ids, steps and rewrites.
type renderer struct {
	templates *templates.Set
	catalog   *catalog.Catalog
	sizes     size.Sizes
	cfg       config.Config
	// late holds the files that run after any new migration.
	late map[string]bool
	// leftOut maps each query to a finding that would have served it, had the user not left that finding out.
	leftOut map[*workload.Query]string
}

func (r renderer) findings(patternID string, found []pattern.Finding) ([]Finding, error) {
	found = slices.DeleteFunc(found, func(f pattern.Finding) bool {
		return f.RunnerUp || r.isStandIn(f.Table) || r.unwanted(patternID, f)
	})
	findings, err := parallel.Try(found, func(f pattern.Finding) (Finding, error) {
		return r.finding(findingID(patternID, f), patternID, f)
	})
	return withoutReplaced(findings), err
}

// withoutReplaced leaves one fix for each problem: a finding that is written takes the place of its alternatives.
func withoutReplaced(findings []Finding) []Finding {
	replaced := map[string]bool{}
	for _, finding := range findings {
		for _, id := range finding.InsteadOf {
			replaced[id] = replaced[id] || !finding.Held
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return replaced[f.ID] })
}

// isStandIn holds for a table of Supabase's, which no migration may change.
func (r renderer) isStandIn(name catalog.Name) bool {
	table := r.catalog.Table(name)
	return table != nil && table.Position.File == runner.Platform
}

func findingID(patternID string, f pattern.Finding) string {
	sum := sha256.Sum256([]byte(f.Table.Schema + "\x00" + f.Table.Name + "\x00" + f.Subject))
	return fmt.Sprintf("%s-%x", patternID, sum[:4])
}

// unwanted holds for a finding that is dismissed or not selected, and notes the queries that go without it.
func (r renderer) unwanted(patternID string, f pattern.Finding) bool {
	id := findingID(patternID, f)
	if !r.dismissed(id, patternID, f.Queries) && selects(r.cfg, r.catalog, patternID, id, f.Table) {
		return false
	}
	for _, served := range f.Queries {
		r.leftOut[served.Query.AsWritten()] = cmp.Or(r.leftOut[served.Query.AsWritten()], id)
	}
	return true
}

// dismissed holds when the config or any query names the finding, or all its queries opt out of the pattern.
func (r renderer) dismissed(id, patternID string, served []pattern.Served) bool {
	_, named := r.cfg.Dismiss[id]
	wanted := len(served) == 0
	for _, s := range served {
		named = named || slices.Contains(s.Query.Ignored, id)
		wanted = wanted || !s.Query.Ignores(patternID)
	}
	return named || !wanted
}

func (r renderer) finding(id, patternID string, f pattern.Finding) (Finding, error) {
	f = f.WithBuildHazards()
	place := f.Place
	if table := r.catalog.Table(f.Table); table != nil && place.File == "" {
		place = table.Position
	}
	if r.late[place.File] && len(f.Changes) > 0 {
		f = asAdvice(f, "Make this change at "+place.String()+": that file runs after any new migration.")
	}
	finding := Finding{
		ID: id, Pattern: patternID, Table: f.Table.String(), TableName: f.Table,
		Title: f.Title, Message: f.Message, Reason: f.Reason, Cost: f.Cost, Benefit: f.Benefit,
		Basis: r.basis(f), Speedup: Roughly(f.Speedup),
		Hazards: append([]pattern.Hazard{}, f.Hazards...), Held: held(r.cfg.Allow, id, f.Hazards),
		Queries: []Query{}, Steps: []templates.Step{}, Place: place, Changes: f.Changes,
		missingIndexes: f.MissingIndexes,
	}
	for _, subject := range f.InsteadOf {
		finding.InsteadOf = append(finding.InsteadOf,
			findingID(patternID, pattern.Finding{Table: f.Table, Subject: subject}))
	}
	for _, change := range f.Changes {
		steps, err := r.templates.Steps(change)
		if err != nil {
			return Finding{}, err
		}
		finding.Steps = append(finding.Steps, steps...)
	}
	if fitted, changed := r.inSingleTransaction(id, f, finding.Steps); changed {
		return r.finding(id, patternID, fitted)
	}
	for _, served := range f.Queries {
		query, err := r.query(served)
		if err != nil {
			return Finding{}, err
		}
		finding.Queries = append(finding.Queries, query)
	}
	return finding, nil
}

// asAdvice takes from a finding its steps, and the rewrites that need them.
func asAdvice(f pattern.Finding, why string) pattern.Finding {
	f.Changes, f.Hazards, f.InsteadOf, f.Cost, f.Reason = nil, nil, nil, "", f.Reason+" "+why
	f.Queries, f.MissingIndexes = slices.Clone(f.Queries), nil
	for i, served := range f.Queries {
		f.Queries[i] = pattern.Served{Query: served.Query}
	}
	return f
}

func held(allow []string, id string, hazards []pattern.Hazard) bool {
	if slices.Contains(allow, allowAll) || slices.Contains(allow, id) {
		return false
	}
	return slices.ContainsFunc(hazards, func(h pattern.Hazard) bool { return !slices.Contains(allow, string(h)) })
}

func (r renderer) query(served pattern.Served) (query Query, err error) {
	q := served.Query
	query = describeQuery(q.Query)
	query.RewriteSQL, query.Analysis, query.leavesTable = served.Rewrite, q, served.LeavesTable
	// A rewrite would lose the clauses that the parser lacks, and the characters that were not valid UTF-8.
	if q.Lifted.Approximate || strings.ContainsRune(q.SQL, utf8.RuneError) {
		query.RewriteSQL = ""
		return query, nil
	}
	if served.RewriteFrom != nil {
		if query.RewriteSQL, err = r.templates.Text(served.RewriteFrom); err != nil {
			return query, err
		}
	}
	if query.RewriteSQL == "" || served.Applied {
		return query, nil
	}
	query.MakesRewrite = true
	if query.Rewrite, err = q.Respell(query.RewriteSQL); err != nil {
		// Positional placeholders cannot repeat or move, so the numbered form is the only exact one.
		query.Rewrite = query.RewriteSQL
	}
	query.Rewrite = templates.WithoutPasswords(query.Rewrite)
	return query, nil
}
