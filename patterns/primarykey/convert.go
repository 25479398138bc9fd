package primarykey

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// reshardIndexes is for a new database made from PostgreSQL DDL, where YugabyteDB would hash
// the first column of every index. Those that are there for their order keep it.
func (t *table) reshardIndexes() []pattern.Finding {
	if !t.in.NewDatabase || len(t.Doubts) > 0 {
		return nil
	}
	var findings []pattern.Finding
	for _, index := range t.Indexes {
		keys := layout(index.Keys)
		if !index.Unstated || keys.hashed() == 0 || index.Constraint != nil ||
			t.backsForeignKey(index) || !t.needsOrder(keys[0]) {
			continue
		}
		ordered := *index
		if ordered.Keys = keys.hashing(0); t.isHot(ordered.Keys) {
			continue
		}
		findings = append(findings, pattern.Finding{
			Table: t.Name, Subject: "order " + index.Name, Title: "order " + index.Name,
			Message: fmt.Sprintf("Keep %s in order on %s", index.Name, t.Name),
			Reason:  "Hashed, as it would be by default, its first column could serve only equality.",
			Changes: []templates.Change{templates.ReshardIndex{ExistingIndex: t.relation().Existing(&ordered)}},
		})
	}
	return findings
}

func (t *table) needsOrder(key catalog.IndexKey) bool {
	column := key.Column
	lookedUp := slices.ContainsFunc(t.reads, func(r *read) bool { return r.pins(column) })
	scanned := slices.ContainsFunc(t.reads, func(r *read) bool { return r.scansInOrder(column) })
	return strings.HasSuffix(key.Opclass, "_pattern_ops") ||
		column != "" && (t.isTime(column) && !lookedUp || t.hasFewValues(column) || scanned)
}

func (t *table) backsForeignKey(index *catalog.Index) bool {
	return slices.ContainsFunc(t.ReferencedBy(), func(key *catalog.Constraint) bool { return key.Target == index })
}
