package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/runner"
	"schemagen/patterns"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// choices makes the patterns give what a lock has chosen. With no lock it changes nothing.
type choices struct {
	*lock.Lock
	plan     *Plan
	renderer renderer
	// tables holds those that are as they were measured, and settled the queries of which that is true too.
	tables  map[string]*catalog.Table
	settled map[*workload.Query]lock.Query
	// stale says what has changed since.
	stale []string
	// kept holds the ids of the findings that the lock names and a pattern has offered.
	kept map[string]bool
	// leftOut collects the findings that tune may try.
	leftOut []offer
}

type offer struct {
	patternID string
	pattern.Finding
}

func newChoices(plan *Plan, r renderer) *choices {
	c := &choices{
		Lock: cmp.Or(plan.Inputs.Lock, &lock.Lock{}), plan: plan, renderer: r,
		tables: map[string]*catalog.Table{}, settled: map[*workload.Query]lock.Query{}, kept: map[string]bool{},
	}
	if len(c.Queries) == 0 {
		return c
	}
	indexes := map[string]bool{}
	for _, table := range plan.Catalog.Tables() {
		name := table.Name.String()
		if was, listed := c.Tables[name]; was == lock.OfTable(table) {
			c.tables[name] = table
		} else if listed {
			c.stale = append(c.stale, "the table "+name+" has changed")
		}
		for _, index := range table.Indexes {
			indexes[index.Name] = true
		}
	}
	byFingerprint := map[string][]*access.Query{}
	for _, q := range plan.Queries {
		fingerprint := lock.OfQuery(q.Runnable)
		byFingerprint[fingerprint] = append(byFingerprint[fingerprint], q)
	}
	isUnchanged := func(use *access.Access) bool { return c.tables[use.Table.Name.String()] != nil }
	for _, entry := range c.Queries {
		queries := slices.Concat(byFingerprint[entry.Fingerprint], byFingerprint[entry.Rewritten])
		gone := slices.IndexFunc(entry.ReliesOn, func(name string) bool { return !indexes[name] })
		switch {
		case len(queries) == 0:
			c.stale = lists.With(c.stale, "the query "+entry.Name+" has changed or gone")
		case gone >= 0:
			c.stale = lists.With(c.stale, "the index "+entry.ReliesOn[gone]+" has gone")
		case lists.All(queries[0].Accesses, isUnchanged):
			for _, q := range queries {
				c.settled[q.Query] = entry
			}
		}
	}
	return c
}

// patterns returns the patterns to run. The lock's indexes come before their pattern, which then builds on them.
func (c *choices) patterns() []pattern.Pattern {
	if c.plan.Inputs.Lock == nil && !c.plan.Inputs.Tuning {
		return patterns.All
	}
	var all []pattern.Pattern
	for _, p := range patterns.All {
		locked, filtered := pattern.Pattern{ID: p.ID}, p
		locked.Find = func(in *pattern.Input) []pattern.Finding { return c.proven(p.ID, c.indexes(in, p.ID)) }
		filtered.Find = func(in *pattern.Input) []pattern.Finding { return c.proven(p.ID, c.find(in, p)) }
		all = append(all, locked, filtered)
	}
	return all
}

func (c *choices) find(in *pattern.Input, p pattern.Pattern) []pattern.Finding {
	isOwn := func(id string) bool { return strings.HasPrefix(id, p.ID) }
	in.Tuning = c.plan.Inputs.Tuning ||
		slices.ContainsFunc(c.Findings, func(f lock.Finding) bool { return isOwn(f.ID) }) ||
		slices.ContainsFunc(c.Queries, func(q lock.Query) bool { return slices.ContainsFunc(q.Rewrites, isOwn) })
	if in.Tuning {
		in.Counted = c.counted()
	}
	var found []pattern.Finding
	for _, f := range p.Find(in) {
		if chosen, wanted := c.choose(p, f); wanted {
			found = append(found, chosen)
			continue
		}
		for _, served := range f.Queries {
			if !f.RunnerUp {
				in.Decline(served.Query, "tune kept no fix for it")
			}
		}
		if c.plan.Inputs.Tuning && Tunable(p, f.Changes) {
			c.leftOut = append(c.leftOut, offer{p.ID, f})
		}
	}
	return found
}

// choose says whether the plan is to have a finding, and returns it with what was measured.
func (c *choices) choose(p pattern.Pattern, f pattern.Finding) (_ pattern.Finding, wanted bool) {
	id := findingID(p.ID, f)
	wasHeld := held(append(slices.Clip(c.Allow), string(pattern.Marginal)), id, f.WithBuildHazards().Hazards)
	tried := c.tables[f.Table.String()] != nil && Tunable(p, f.Changes) && !wasHeld &&
		(len(f.Changes) > 0 || slices.ContainsFunc(f.Queries, isRewrite))
	isSettled := func(served pattern.Served) bool { _, ok := c.settled[served.Query.AsWritten()]; return ok }
	if i := slices.IndexFunc(c.Findings, func(kept lock.Finding) bool { return kept.ID == id }); i >= 0 &&
		tried && slices.ContainsFunc(f.Queries, isSettled) {
		return c.measured(f, c.Findings[i].Speedup), true
	}
	if !tried || len(f.Queries) == 0 {
		return f, !f.RunnerUp
	}
	var queries []pattern.Served
	named, speedup := false, 0.0
	for _, served := range f.Queries {
		entry, settled := c.settled[served.Query.AsWritten()]
		if slices.Contains(entry.Rewrites, id) {
			named, speedup, c.kept[id] = true, max(speedup, entry.Speedup), true
		} else if settled || f.RunnerUp {
			continue
		}
		queries = append(queries, served)
	}
	if f.Queries = queries; named {
		if f = c.measured(f, speedup); !c.plan.Inputs.Tuning {
			f.MissingIndexes = nil // The lock has those that are worth having.
		}
	}
	return f, len(queries) > 0
}

func isRewrite(served pattern.Served) bool { return served.Rewrite != "" || served.RewriteFrom != nil }

// measured returns a finding as one that is chosen. A speed-up of 0 says that it was not measured.
func (c *choices) measured(f pattern.Finding, speedup float64) pattern.Finding {
	if f.RunnerUp = false; speedup > 0 {
		f.Basis, f.Speedup, f.Hazards = c.Basis, speedup, lists.Without(f.Hazards, pattern.Marginal)
	}
	return f
}

// proven leaves out the findings that would be written, but that verify has not proven.
func (c *choices) proven(patternID string, found []pattern.Finding) []pattern.Finding {
	if c.Proven == nil {
		return found
	}
	var kept []pattern.Finding
	for _, f := range found {
		id := findingID(patternID, f)
		if proof, proven := c.Proven[id]; proven {
			f.Basis, f.Speedup = proof.Basis, proof.Speedup
		} else if len(f.Changes) > 0 && !held(c.renderer.cfg.Allow, id, f.WithBuildHazards().Hazards) {
			continue
		}
		kept = append(kept, f)
	}
	return kept
}

// Tunable reports whether tune can try a pattern's changes and take them back at once.
func Tunable(p pattern.Pattern, changes []templates.Change) bool {
	return p.Verify.Statistics || lists.All(changes, func(change templates.Change) bool {
		build, builds := change.(templates.BuildIndex)
		_, installs := change.(templates.Extension)
		return builds && !build.Unique || installs
	})
}

func (c *choices) counted() map[catalog.Name]map[string]pattern.Count {
	counted := map[catalog.Name]map[string]pattern.Count{}
	for _, count := range c.Counts {
		if table := c.tables[count.Table]; table != nil {
			if counted[table.Name] == nil {
				counted[table.Name] = map[string]pattern.Count{}
			}
			counted[table.Name][count.Column] = pattern.Count{
				Rows: float64(count.Rows), Distinct: float64(count.Distinct), Typical: float64(count.Typical),
			}
		}
	}
	return counted
}

// finish gives the plan its notes on the lock, and the findings that were left out.
func (c *choices) finish() error {
	for _, q := range c.plan.Queries {
		entry := c.settled[q.Query]
		isKept := func(id string) bool { return c.kept[id] }
		if !lists.All(entry.Rewrites, isKept) && entry.Fingerprint == lock.OfQuery(q.Runnable) &&
			len(c.renderer.cfg.Only)+len(c.renderer.cfg.Skip) == 0 {
			c.stale = lists.With(c.stale, "the rewrite of "+entry.Name+" no longer applies")
		}
	}
	if causes := c.stale; len(causes) > 0 {
		const shown = 3
		if len(causes) > shown+1 {
			causes = append(causes[:shown:shown], fmt.Sprintf("there are %d more such changes", len(causes)-shown))
		}
		c.plan.Notes = append(c.plan.Notes, fmt.Sprintf(
			"%s is partly stale: %s. That part is planned by estimate until you run `schemagen tune` again.",
			lock.FileName, english.OxfordWordSeries(causes, "and")))
	}
	for _, o := range c.leftOut {
		id := findingID(o.patternID, o.Finding)
		if c.renderer.isStandIn(o.Table) || c.renderer.unwanted(o.patternID, o.Finding) {
			continue
		}
		finding, err := c.renderer.finding(id, o.patternID, o.Finding)
		if err != nil {
			return err
		}
		c.plan.Alternatives = append(c.plan.Alternatives, finding)
	}
	return nil
}

// MayChange reports whether a pattern's migration could be written for a table under some settings.
func (p *Plan) MayChange(cfg config.Config, patternID string, table *catalog.Table) bool {
	return table.Position.File != runner.Platform && !p.Inputs.late[table.Position.File] &&
		runs(cfg, patternID) && selects(cfg, p.Catalog, patternID, "", table.Name)
}
