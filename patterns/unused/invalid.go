package unused

import (
	"cmp"
	"fmt"

	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// invalid rebuilds an invalid index that the schema declares, and drops one that it does not.
func (f finder) invalid(table *catalog.Table, name string) []pattern.Finding {
	index, full := table.Index(name), catalog.Name{Schema: table.Name.Schema, Name: name}
	finding := pattern.Finding{
		Table: table.Name, Subject: "invalid " + name,
		Reason: "It was invalid when the statistics were captured: a concurrent build had failed, or not yet " +
			"finished. No query can use it, though writes may still have to update it.",
	}
	change := templates.RepairIndex{Name: full, Rebuild: index != nil, Yugabyte: f.Yugabyte}
	_, dropped := f.Catalog.DroppedIndexes[name]
	switch {
	case index == nil && (dropped || f.Catalog.NameTaken(full)):
		return nil
	case index == nil:
		finding.Title, finding.Message = "drop "+name, fmt.Sprintf("Drop the invalid index %s on %s", name, table.Name)
		finding.Reason += " The schema does not have it; pg_dump leaves such indexes out."
		finding.Cost, finding.Hazards = "Down does not bring it back.", []pattern.Hazard{pattern.DropsIndex}
	default:
		finding.Title, finding.Message = "rebuild "+name,
			fmt.Sprintf("Rebuild the invalid index %s on %s", name, table.Name)
		finding.Place, finding.Cost = index.Position, "The table is read twice, and no writer is blocked."
		if index.Unique {
			finding.Hazards = []pattern.Hazard{pattern.RejectsDuplicates}
		}
		for _, q := range f.users(index) {
			finding.Benefit += cmp.Or(q.TotalMS, q.Calls*f.Sizes.Of(table).Rows*rowMS)
			f.Decline(q, "it may need "+name+", which is invalid until it is rebuilt")
		}
	}
	if why := f.whyByHand(table, index); why != "" {
		finding.Reason, finding.Cost, finding.Hazards = finding.Reason+" "+why, "", nil
	} else {
		finding.Changes = []templates.Change{change}
	}
	return []pattern.Finding{finding}
}

// whyByHand says why no migration repairs an invalid index, or is "". The index is nil if the schema lacks it.
func (f finder) whyByHand(table *catalog.Table, index *catalog.Index) string {
	switch {
	case table.PartitionKey != nil:
		return "A partitioned index is valid once each partition has a valid index attached to it: build and attach " +
			"those."
	case f.Catalog.Managed(table).ByTimescale():
		return "TimescaleDB cannot do that concurrently: do it yourself, under a lock timeout."
	case index == nil:
		return ""
	case !f.HasConcurrentReindex() || index.Keys[0].Operator != "":
		return "The server cannot rebuild it concurrently: drop it and create it again."
	}
	if at, rebuilt := f.Catalog.RebuiltIndexes[index.Name]; rebuilt {
		return fmt.Sprintf("%s rebuilds it. Capture again once that has run, and if it is still invalid, repeat that.",
			at)
	}
	if at, dropped := f.Catalog.DroppedIndexes[index.Name]; dropped {
		return fmt.Sprintf("%s replaces it. Capture again once that has run, and if it is still invalid, REINDEX it.",
			at)
	}
	return ""
}
