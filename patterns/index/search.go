package index

import (
	"slices"

	"schemagen/patterns/index/cost"

	"schemagen/analyzer/access"
	"schemagen/patterns/index/blockrange"
	"schemagen/patterns/index/nearest"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	searchID         = "search-index"
	trigramExtension = "pg_trgm"
)

// Search proposes the indexes that serve what a B-tree cannot.
var Search = pattern.Pattern{
	ID:      searchID,
	Summary: "text, jsonb, array, range, network, spatial and vector searches get a GIN, GiST or HNSW index",
	Find:    findSearch,
}

func findSearch(in *pattern.Input) []pattern.Finding {
	m := cost.NewModel(in)
	m.AddQueries(searchID, func(a *access.Access) bool { return slices.ContainsFunc(a.Conditions, searches) })
	var findings []pattern.Finding
	for _, c := range choose(m, searchCandidates) {
		findings = append(findings, c.searchFinding(in))
	}
	findings = nearest.Add(in, findings)
	if in.Tuning {
		findings = append(findings, blockrange.RunnersUp(in, searchID)...)
	}
	return findings
}

func searches(c access.Condition) bool {
	return c.Test == access.Match || c.Test == access.Search || slices.ContainsFunc(slices.Concat(c.Arms...), searches)
}

func searchCandidates(t *cost.Table, scans []*cost.Scan) []*cost.Index {
	var candidates []*cost.Index
	for _, s := range scans {
		for _, f := range s.Filters {
			method, opclass := cost.SearchMethod(f)
			if method == "" || !t.CanIndex(f.Operand) || t.RowSecurity && t.ForceRowSecurity || t.BtreeFindsSubnet(f) {
				continue
			}
			x := &cost.Index{Method: method, Keys: []cost.Key{cost.KeyOn(f.Operand)}}
			x.Keys[0].Opclass = opclass
			if !slices.ContainsFunc(candidates, func(y *cost.Index) bool { return y.Signature() == x.Signature() }) {
				candidates = append(candidates, x)
			}
		}
	}
	return candidates
}

func (c choice) searchFinding(in *pattern.Input) pattern.Finding {
	spec := c.index.Spec()
	var extension []templates.Change
	if spec.Keys[0].Opclass == cost.TrigramOps {
		if in.Catalog.Extension(trigramExtension) == nil {
			extension = append(extension, templates.Extension{Name: trigramExtension})
		}
		spec.Keys[0].Opclass = in.ExtensionOpclass(trigramExtension, cost.TrigramOps)
	}
	finding := c.explain()
	c.addBuild(in, &finding, spec)
	if len(finding.Changes) > 0 {
		finding.Changes = append(extension, finding.Changes...)
	}
	if in.Yugabyte {
		finding.Changes, finding.Hazards, finding.Cost = nil, nil, ""
		finding.Message = "No search index is written for " + c.table.Name.String() + " " + c.index.KeyList()
		finding.Reason = "The search reads the whole table. YugabyteDB has no GiST, and its GIN raises an error for " +
			"searches that it cannot run, which depends on the values searched for. " +
			"Try an index with your own values first."
	}
	return finding
}
