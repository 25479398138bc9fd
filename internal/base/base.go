// Package base compares the working tree with the commit that a branch started from.
package base

import (
	"fmt"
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
	before, err := pipeline.Run(past)
	if err != nil {
		// The base had no schema or no queries yet, so all is new. Any other fault shows in this run too.
		return pipeline.Run(cfg)
	}
	dismissed := map[string]string{}
	maps.Copy(dismissed, cfg.Dismiss)
	for _, finding := range before.Findings {
		dismissed[finding.ID] = fmt.Sprintf("already found at %s", ref)
	}
	cfg.Dismiss = dismissed
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return nil, err
	}
	plan.Skipped = newlySkipped(plan.Skipped, before.Skipped)
	return plan, nil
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
