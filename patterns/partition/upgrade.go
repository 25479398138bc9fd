package partition

import (
	"fmt"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// upkeepFunction is one that an earlier migration has added.
type upkeepFunction struct {
	// Function is nil where a marker names one that has been renamed since.
	*catalog.Function
	found    bool
	outdated bool
}

// findUpkeep looks among the functions that the table's markers name.
func findUpkeep(in *pattern.Input, table *catalog.Table, kind string) (upkeep upkeepFunction) {
	for _, installation := range in.Installed(table) {
		if installation.Pattern != id {
			continue
		}
		for _, column := range installation.Columns {
			functions := in.Catalog.Overloads(catalog.Name{Schema: installation.Name.Schema, Name: column.Label})
			if len(functions) == 0 {
				upkeep.found = true
			} else if installed.UpkeepKind(functions[0]) == kind {
				return upkeepFunction{functions[0], true, installation.Version < installed.Version}
			}
		}
	}
	return upkeep
}

// upgrade replaces the upkeep functions of version 1 under their own names, so that scheduled calls go on working.
func (s *series) upgrade(in *pattern.Input, maker, dropper upkeepFunction) pattern.Finding {
	finding := pattern.Finding{
		Table: s.table.Name, Subject: "upgrade", Benefit: s.benefit(in),
		Title:   "upgrade partition upkeep of " + s.table.Name.Name,
		Message: fmt.Sprintf("Replace the upkeep functions of %s, which an earlier schemagen wrote", s.table.Name),
		Reason:  "They have faults that the new ones do not.",
		Cost:    "Calls need no change.",
		Hazards: []pattern.Hazard{pattern.ReplacesFunctions},
	}
	if maker.outdated {
		name, ahead := installed.Version1Schedule(maker.Function)
		period := s.period()
		if _, known := periods[templates.Period(name)]; known {
			period = templates.Period(name)
		}
		change := s.supply(in, period, ahead)
		change.Make, change.Replaces = maker.Name, maker.Function
		finding.Changes = append(finding.Changes, change)
		finding.Reason += fmt.Sprintf(" %s moves rows out of the default partition, which hides them from open "+
			"transactions, and makes partitions that a backup role cannot read.", maker.Name.Name)
		finding.Cost += " If a backup role reads the table by grant, grant it the partitions made so far; new ones " +
			"follow the newest. If you need DETACH PARTITION CONCURRENTLY, drop the default partition once it is empty."
	}
	if dropper.outdated {
		layout := s.describe(in, "")
		layout.Drop, layout.Replaces = dropper.Name, dropper.Function
		finding.Changes = append(finding.Changes, templates.DropPartitions{Partitioned: layout})
		finding.Queries = s.rewrites(layout)
		finding.Reason += fmt.Sprintf(" %s leaves purged rows on subscribers, and fails behind a long reader.",
			dropper.Name.Name)
	}
	return finding
}
