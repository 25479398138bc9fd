package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
)

func (p *Plan) notes(cfg config.Config) []string {
	var notes []string
	quick := 0
	for _, q := range p.Queries {
		if q.Quick() && !q.Nested() && len(q.Accesses) > 0 {
			quick++
		}
	}
	if quick > 0 {
		notes = append(notes, fmt.Sprintf("No index is proposed for statements measured at under %g ms a call: %d of "+
			"%d.", workload.QuickMS, quick, p.Understood))
	}
	missing := func(id string) bool {
		_, dismissed := cfg.Dismiss[id]
		return findingIDForm.MatchString(id) && !dismissed &&
			!slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.ID == id })
	}
	for _, id := range cfg.Allow {
		if missing(id) {
			notes = append(notes, id+" is allowed, but no finding has that id.")
		}
	}
	for _, id := range cfg.Only {
		if missing(id) {
			notes = append(notes, id+" is selected, but no finding has that id. If it builds on another, select both.")
		}
	}
	return slices.Concat(notes, unreadInFunctions(p.Inputs.completed.Unread), p.strayStatistics())
}

// unreadInFunctions has a note for each reason why a statement of a function was not analysed, with the first places.
func unreadInFunctions(unread []sqltext.Skipped) (notes []string) {
	const shown = 5
	var reasons []string
	places := map[string][]string{}
	for _, skip := range slices.SortedStableFunc(slices.Values(unread), byPosition) {
		if places[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		places[skip.Reason] = append(places[skip.Reason], skip.Position.String())
	}
	for _, reason := range reasons {
		list := places[reason]
		if len(list) > shown {
			list = append(list[:shown], fmt.Sprintf("%d more", len(list)-shown))
		}
		notes = append(notes, fmt.Sprintf("Not analysed, in a function at %s: %s.", english.WordSeries(list, "and"),
			reason))
	}
	return notes
}

// strayStatistics tells of figures that go unused. A captured file may well have a few tables that the schema
// lacks, such as the runner's own, so those count only when they are misspelt or are all there is.
func (p *Plan) strayStatistics() []string {
	var notes []string
	used := len(p.Inputs.Stats) == 0
	fold := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	for name := range p.Inputs.Stats {
		if p.Catalog.Table(name) != nil {
			used = true
		} else if meant := p.Catalog.Table(catalog.Name{Schema: fold(name.Schema),
			Name: fold(name.Name)}); meant != nil {
			notes = append(notes, fmt.Sprintf("The statistics of %q are not used: the schema spells it %q.",
				name.String(), meant.Name.String()))
		}
	}
	if !used && len(notes) == 0 {
		return []string{"The statistics are not used: they name no table of the schema."}
	}
	slices.Sort(notes)
	return notes
}
