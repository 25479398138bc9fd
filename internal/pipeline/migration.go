package pipeline

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/runner/pack"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// Allows reports whether the settings accept a hazard for all findings.
func Allows(cfg config.Config, hazard pattern.Hazard) bool {
	return slices.Contains(cfg.Allow, allowAll) || slices.Contains(cfg.Allow, string(hazard))
}

// inSingleTransaction holds back a finding that needs commits between its steps, where the runner has none.
// It reports whether it changed the finding.
func (r renderer) inSingleTransaction(id string, f pattern.Finding, steps []templates.Step) (pattern.Finding, bool) {
	if !r.cfg.SingleTransaction {
		return f, false
	}
	switch fit := pack.FitOf(steps); {
	case fit == pack.MustCommit:
		return asAdvice(f, "This change cannot run in one transaction. For a script that makes it, run "+
			"`schemagen plan --single-transaction=false --format sql --allow "+id+" --only "+id+"`."), true
	case fit == pack.HoldsLocks && !slices.Contains(f.Hazards, pattern.BlocksWrites):
		f.Hazards = append(slices.Clip(f.Hazards), pattern.BlocksWrites)
		f.Cost += " In a single transaction, the locks of each step are held until the last one ends."
		return f, true
	}
	return f, false
}

// Made is what a finding's steps create, as far as an application's framework may notice it.
type Made struct {
	// Indexes are those on tables that were already there, without their copies on partitions.
	Indexes []*catalog.Index
	// Tables are the new tables and views in the schema of the finding's table.
	Tables []*catalog.Table
}

// Made returns what each finding creates, by its id.
func (p *Plan) Made() map[string]Made {
	own := map[string]catalog.Name{}
	for _, f := range p.Findings {
		own[f.ID] = f.TableName
	}
	maker := func(position sqltext.Position) string {
		if id, _, isStep := strings.Cut(position.File, " step "); isStep && own[id].Name != "" {
			return id
		}
		return ""
	}
	all := map[string]Made{}
	for _, table := range p.Catalog.Tables() {
		id := maker(table.Position)
		if made := all[id]; id != "" && table.Name != own[id] && table.Name.Schema == own[id].Schema {
			made.Tables = append(made.Tables, table)
			all[id] = made
		}
		for _, index := range table.Indexes {
			// A table that takes another's place gets the indexes that the models already declare.
			if by := maker(index.Position); by != "" && by != id && index.Parent == nil && index.Constraint == nil &&
				(id == "" || table.Name == own[id]) {
				made := all[by]
				made.Indexes = append(made.Indexes, index)
				all[by] = made
			}
		}
	}
	return all
}
