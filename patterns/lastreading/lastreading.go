// Package lastreading speeds up queries for each entity's latest row. The default is an index and a rewrite that
// probes it. The alternative, for queries that run often, is a table of the latest rows that triggers keep.
package lastreading

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
)

const id = "last-reading"

// Pattern is the catalog's entry.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "latest row per entity: an index and a rewrite that probes it, or a trigger-kept table of the latest rows",
	Find:    find,
	SetsUp:  true,
}

func find(in *pattern.Input) []pattern.Finding {
	all := slices.DeleteFunc(gather(in), func(s *series) bool { return !s.isLarge(in) })
	// A table gets at most one set of triggers, for the series that gains most by them.
	toKeep, writes := map[*catalog.Table]*series{}, writesByTable(in)
	for _, s := range all {
		best := toKeep[s.table]
		if s.paysToKeep(in, writes[s.table]) && (best == nil || s.savedByKeeping(in) > best.savedByKeeping(in)) {
			toKeep[s.table] = s
		}
	}
	var findings []pattern.Finding
	for _, s := range all {
		findings = append(findings, s.findings(in, toKeep[s.table] == s)...)
	}
	return append(findings, triggerAdvice(in)...)
}

func (s *series) findings(in *pattern.Input, offerTable bool) []pattern.Finding {
	findings := s.readInstalledView(in)
	if len(s.reads) == 0 {
		return findings
	}
	if why := s.whyNoRewrite(in); why != "" {
		return append(findings, s.declined(why)...)
	}
	index := s.chooseIndex(in)
	rewrite, whyNoTable := s.rewrite(in, index), ""
	var kept []pattern.Finding
	if offerTable {
		if whyNoTable = s.whyNoTable(in); whyNoTable == "" {
			kept = s.keep(in, index)
		}
	}
	if len(rewrite.Queries) == 0 {
		return append(findings, kept...)
	}
	if known := in.Sizes.Of(s.table); known.Class == size.Small {
		rewrite = rewrite.HeldAsMarginal(known.Sign)
	}
	if whyNoTable != "" {
		rewrite.Reason += " A table of the latest rows would be faster still, but " + whyNoTable + "."
	}
	for i := range kept {
		kept[i].InsteadOf = []string{rewrite.Subject}
	}
	return slices.Concat(findings, []pattern.Finding{rewrite}, kept)
}
