// Package base compares the working tree with the commit that a branch started from.
package base

import (
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
)

// Run plans for the working tree, less what was already found or not understood where the
// branch left ref. With no ref it plans for everything.
func Run(cfg config.Config, ref string) (*pipeline.Plan, error) {
	if ref == "" {
		return pipeline.Run(cfg)
	}
	past, remove, err := Checkout(cfg, ref)
	if err != nil {
		return nil, err
	}
	defer remove()
	before, err := pipeline.Load(past)
	if err != nil {
		// The base had no schema or no queries yet, so all is new. Any other fault shows in this run too.
		return pipeline.Run(cfg)
	}
	in, err := pipeline.Load(cfg)
	if err != nil {
		return nil, err
	}
	known := Study(before, past)
	in.Base, _, _ = before.Catalog() // A base with no table has nothing to compare with.
	plan, err := known.PlanRest(in, &cfg, nil)
	if err != nil {
		return nil, err
	}
	plan.Skipped = newlySkipped(plan.Skipped, known.skipped)
	plan.Unserved = slices.DeleteFunc(plan.Unserved, func(u pipeline.Unserved) bool {
		return known.queries[sqltext.Spelling(u.Source.Runnable)]
	})
	return plan, nil
}

// Known is what the base already had.
type Known struct {
	// findings maps each id to a reason, as the dismiss setting does.
	findings map[string]string
	// queries holds the spelling of each.
	queries map[string]bool
	skipped []sqltext.Skipped
}

// Study plans for the base; nothing is known of one that cannot be planned. Leaving a finding out can uncover
// another that it made needless, such as a foreign key's index, and that one is no newer; so it plans until none is
// left.
func Study(before *pipeline.Inputs, past config.Config) Known {
	known := Known{findings: map[string]string{}, queries: map[string]bool{}}
	// What only and skip name may be new on the branch.
	past.Dismiss, past.Only, past.Skip = known.findings, nil, nil
	for {
		plan, err := before.Plan(past)
		if err != nil {
			return Known{}
		}
		for _, finding := range plan.Findings {
			known.findings[finding.ID] = "already found at the base"
		}
		if !slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
			for _, query := range slices.Concat(before.Workload.Queries, before.Workload.Unread) {
				known.queries[sqltext.Spelling(query.Runnable)] = true
			}
			known.skipped = plan.Skipped
			return known
		}
	}
}

// PlanRest plans without the known findings, and adds them to those that cfg dismisses.
// It keeps one that serves a new query, or whose id is in keep.
func (k Known) PlanRest(in *pipeline.Inputs, cfg *config.Config, keep []string) (*pipeline.Plan, error) {
	isNew := func(query pipeline.Query) bool { return !k.queries[sqltext.Spelling(query.Analysis.Runnable)] }
	return in.PlanWithout(cfg, func(finding pipeline.Finding) bool {
		_, old := k.findings[finding.ID]
		return old && !slices.Contains(keep, finding.ID) && !slices.ContainsFunc(finding.Queries, isNew)
	})
}

// newlySkipped compares without line numbers, which move whenever a file is edited.
func newlySkipped(now, before []sqltext.Skipped) []sqltext.Skipped {
	old := map[sqltext.Skipped]int{}
	for _, skip := range before {
		skip.Line = 0
		old[skip]++
	}
	return slices.DeleteFunc(now, func(skip sqltext.Skipped) bool {
		skip.Line = 0
		old[skip]--
		return old[skip] >= 0
	})
}
