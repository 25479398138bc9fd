package pipeline

import (
	"fmt"
	"slices"

	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/lists"
)

// failure is a finding with a step that a server would refuse.
type failure struct {
	id string
	sqltext.Skipped
}

// add appends findings, and replays those that are not held as if they were the user's own DDL.
func (p *Plan) add(findings []Finding) ([]failure, error) {
	p.Findings = append(withoutRepeated(p.Findings, findings), findings...)
	type origin struct {
		finding *Finding
		step    int
	}
	var files []sqltext.File
	origins := map[string]origin{}
	for i := range findings {
		if finding := &findings[i]; finding.Writable() {
			for n, step := range finding.Steps {
				path := fmt.Sprintf("%s step %d", finding.ID, n+1)
				files, origins[path] = append(files, sqltext.File{Path: path, Text: step.Up}), origin{finding, n}
			}
		}
	}
	statements := sqltext.Schema(files...)
	for _, statement := range statements {
		if statement.Err != nil {
			from := origins[statement.File]
			return nil, fmt.Errorf("template %s: line %d of the SQL for %s does not parse: %w",
				from.finding.Steps[from.step].Template, statement.Line, statement.File, statement.Err)
		}
	}
	skipped := replay.Apply(p.Catalog, statements)
	p.Skipped = append(p.Skipped, skipped...)
	var failures []failure
	failed := map[*Finding]bool{}
	for _, skip := range skipped {
		if from, ours := origins[skip.File]; ours && skip.Fails && !failed[from.finding] {
			failed[from.finding] = true
			reason := fmt.Sprintf("%s is left out, since step %d of %s would fail: %s", from.finding.ID, from.step+1,
				from.finding.Steps[from.step].Template, skip.Reason)
			failures = append(failures, failure{
				from.finding.ID, sqltext.Skipped{Position: from.finding.Place, Reason: reason},
			})
		}
	}
	return failures, nil
}

// withoutRepeated leaves out a finding that is not written if a later pattern proposes the same change.
func withoutRepeated(earlier, later []Finding) []Finding {
	titles := map[[2]string]bool{}
	for _, finding := range later {
		titles[[2]string{finding.Table, finding.Title}] = finding.Title != ""
	}
	return slices.DeleteFunc(earlier, func(f Finding) bool {
		return !f.Writable() && titles[[2]string{f.Table, f.Title}]
	})
}

// planPast plans anew without the failures, since the catalog holds a part of their steps.
func (in *Inputs) planPast(cfg config.Config, failures []failure) (*Plan, error) {
	cfg = cfg.Dismissing(lists.Map(failures, func(f failure) string { return f.id }))
	plan, err := in.Plan(cfg)
	if err != nil {
		return nil, err
	}
	for _, f := range failures {
		plan.Skipped = append(plan.Skipped, f.Skipped)
	}
	return plan, nil
}

// PlanWithout plans without the unwanted findings, and adds them to those that cfg dismisses.
// Leaving one out can bring up another in its place, so it plans until none is left.
func (in *Inputs) PlanWithout(cfg *config.Config, unwanted func(Finding) bool) (*Plan, error) {
	for {
		plan, err := in.Plan(*cfg)
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, finding := range plan.Findings {
			if unwanted(finding) {
				ids = append(ids, finding.ID)
			}
		}
		if len(ids) == 0 {
			return plan, nil
		}
		*cfg = cfg.Dismissing(ids)
	}
}
