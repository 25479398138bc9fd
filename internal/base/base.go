// Package base compares the working tree with the commit that a branch started from.
package base

import (
	"maps"
	"slices"

	"schemagen/analyzer/source"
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
	known, skipped, err := findingsAt(past, ref)
	if err != nil {
		// The base had no schema or no queries yet, so all is new. Any other fault shows in this run too.
		return pipeline.Run(cfg)
	}
	maps.Copy(known, cfg.Dismiss)
	cfg.Dismiss = known
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return nil, err
	}
	plan.Skipped = newlySkipped(plan.Skipped, skipped)
	return plan, nil
}

// findingsAt returns the base's findings as dismissals. Leaving one out can uncover another that it
// made needless, such as a foreign key's index, and that one is no newer; so it plans until none is left.
func findingsAt(past config.Config, ref string) (map[string]string, []source.Skipped, error) {
	in, err := pipeline.Load(past)
	if err != nil {
		return nil, nil, err
	}
	past.Dismiss = map[string]string{}
	for {
		plan, err := in.Plan(past)
		if err != nil {
			return nil, nil, err
		}
		for _, finding := range plan.Findings {
			past.Dismiss[finding.ID] = "already found at " + ref
		}
		if !slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
			return past.Dismiss, plan.Skipped, nil
		}
	}
}

// newlySkipped compares without line numbers, which move whenever a file is edited.
func newlySkipped(now, before []source.Skipped) []source.Skipped {
	old := map[source.Skipped]int{}
	for _, skip := range before {
		skip.Line = 0
		old[skip]++
	}
	return slices.DeleteFunc(now, func(skip source.Skipped) bool {
		skip.Line = 0
		old[skip]--
		return old[skip] >= 0
	})
}
