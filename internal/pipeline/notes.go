package pipeline

import (
	"fmt"
	"slices"

	"schemagen/analyzer/workload"
	"schemagen/internal/config"
)

func (p *Plan) notes(cfg config.Config) []string {
	var notes []string
	quick := 0
	for _, q := range p.Queries {
		if q.Quick() && len(q.Accesses) > 0 {
			quick++
		}
	}
	if quick > 0 {
		notes = append(notes, fmt.Sprintf("No index is proposed for statements measured at under %g ms a call: %d of %d.", workload.QuickMS, quick, p.Understood))
	}
	for _, id := range cfg.Allow {
		_, dismissed := cfg.Dismiss[id]
		if findingIDForm.MatchString(id) && !dismissed && !slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.ID == id }) {
			notes = append(notes, id+" is allowed, but no finding has that id.")
		}
	}
	return notes
}
