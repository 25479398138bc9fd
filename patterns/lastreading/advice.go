package lastreading

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/patterns/pattern"
)

// triggerAdvice names the faults of the triggers that keep latest rows already: the users' own, and version 1 of ours.
func triggerAdvice(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, table := range in.Catalog.Tables() {
		for _, old := range in.Installed(table) {
			if isOurs(old) && old.Version == 1 {
				findings = append(findings, in.Version1(table, old, in.Catalog.Table(old.Name)))
			}
		}
		for _, keeper := range latest.Keepers(in.Catalog, table) {
			faults := faultsOf(in, keeper, table)
			if len(faults) == 0 || in.IsGenerated(keeper.Trigger, table) {
				continue
			}
			findings = append(findings, pattern.Finding{
				Table: table.Name, Subject: "trigger " + keeper.Trigger.Name,
				Message: fmt.Sprintf("Trigger %s keeps the last reading in %s, but %s",
					keeper.Trigger.Name, keeper.Target.Name.Name, faults[0]),
				Reason: fmt.Sprintf("The faults of the trigger at %s: %s. Given the query for each entity's latest row, "+
					"last-reading writes a replacement.", keeper.Trigger.Position, strings.Join(faults, "; ")),
			})
		}
	}
	return findings
}

// faultsOf lists a trigger's faults, wrong answers first.
func faultsOf(in *pattern.Input, keeper latest.Keeper, table *catalog.Table) []string {
	var faults []string
	add := func(holds bool, fault string) {
		if holds {
			faults = append(faults, fault)
		}
	}
	add(!keeper.Guarded, "a late, older row moves the stored time backwards")
	add(!slices.Contains(keeper.Events, "delete"), "deletes are ignored")
	add(!slices.Contains(keeper.Events, "update"), "updates of the time or entity are ignored")
	add(!slices.Contains(keeper.Events, "truncate"), "TRUNCATE is ignored")
	eachRow := keeper.Trigger.ForEachRow
	add(!eachRow && table.PartitionKey != nil, "it does not fire for writes made directly to a partition")
	add(table.PartitionKey != nil, "a dropped or attached partition goes unnoticed")
	add(eachRow && in.HasTransitionTables(), "it runs for each row, which makes batch inserts many times slower")
	return faults
}
