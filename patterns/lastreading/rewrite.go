package lastreading

import (
	"fmt"
	"slices"

	"schemagen/analyzer/idiom/latest"
	"schemagen/patterns/pattern"
)

// rewrite is the default fix: the index, and each query changed to probe it.
func (s *series) rewrite(in *pattern.Input, index probeIndex) pattern.Finding {
	finding := pattern.Finding{
		Table: s.table.Name, Subject: s.String(),
		Message: fmt.Sprintf("Find %s in %s by index probes", s, s.table.Name),
		Reason: fmt.Sprintf("These queries read every row of %s to find the latest for each %s. Rewritten, they go "+
			"through the index from one %[2]s to the next.", s.table.Name.Name, s.entityNames()),
		Cost: fmt.Sprintf("The rewrite gains where each %s has more than about %d rows.", s.entityNames(), minPerProbe),
	}
	for _, read := range s.reads {
		if sql, needsNoOther := read.Probe(index.Index); sql != "" {
			finding.Queries = append(finding.Queries, pattern.Served{
				Query: read.Query, Rewrite: sql, LeavesTable: needsNoOther,
			})
			s.addGain(in, &finding, read, probeMS)
		}
	}
	if len(finding.Queries) == 0 {
		return finding
	}
	nullable := slices.Concat(index.Entity[:1], latest.Nullable(s.table, index.Entity[1:]...))
	if finding.Changes = s.withNullIndex(in, index, nullable); len(finding.Changes) > 0 {
		finding.Title = "index " + s.table.Name.Name + " for its latest rows"
		finding.Cost += " Each insert adds an entry to the new index."
	}
	index.addRisk(&finding)
	return finding
}

// whyNoRewrite says why probes of an index are not the way to the latest rows, or is "".
func (s *series) whyNoRewrite(in *pattern.Input) string {
	switch {
	case s.table.HasForeignPart():
		return "each probe of a foreign partition would be a remote query"
	case in.Catalog.Managed(s.table).Reason() != "":
		return in.Catalog.Managed(s.table).Reason()
	case len(s.table.Heirs) > 0:
		return "child tables do not inherit an index"
	case len(s.table.Doubts) > 0:
		return fmt.Sprintf("its definition is in doubt after %s", s.table.Doubts[0].Position)
	}
	for _, name := range s.entity {
		if kind := s.table.Column(name).Type; kind.Array || in.Yugabyte && !kind.KeyableOnYugabyte() {
			return fmt.Sprintf("column %s is of type %s", name, kind.SQL)
		}
	}
	return ""
}

// declined owns up to the queries that stay slow.
func (s *series) declined(why string) []pattern.Finding {
	finding := pattern.Finding{
		Table: s.table.Name, Subject: s.String() + " declined",
		Message: fmt.Sprintf("No rewrite for %s: %s", s, why),
		Reason: fmt.Sprintf("These queries read every row of %s. Given a list of each %s and an index, "+
			"a LATERAL subquery with LIMIT 1 would read only the latest.", s.table.Name.Name, s.entityNames()),
	}
	for _, read := range s.reads {
		if read.Scans() {
			finding.Queries = append(finding.Queries, pattern.Served{Query: read.Query})
		}
	}
	return slices.DeleteFunc([]pattern.Finding{finding}, func(f pattern.Finding) bool { return len(f.Queries) == 0 })
}
