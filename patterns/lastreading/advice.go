package lastreading

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
)

// triggerAdvice names the faults of the triggers that keep latest rows already: the users' own, and version 1 of ours.
func triggerAdvice(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, table := range in.Catalog.Tables() {
		for _, old := range in.Installed(table) {
			if isOurs(old) && old.Version == 1 {
				findings = append(findings, in.Version1(old, in.Catalog.Table(old.Name), droppedTriggers(in, table)...))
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
				Reason: fmt.Sprintf("The faults of the trigger at %s: %s. Given the query for each entity's latest "+
					"row, last-reading writes a replacement.", keeper.Trigger.Position, strings.Join(faults, "; ")),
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

// droppedTriggers returns the comments that tell the next plan what the down section of version 1 does.
// It finds the triggers at run time.
func droppedTriggers(in *pattern.Input, table *catalog.Table) []string {
	var comments []string
	for _, trigger := range table.Triggers {
		if in.IsGenerated(trigger, table) {
			comments = append(comments, fmt.Sprintf(`"-- schemagen:reads-as DROP TRIGGER IF EXISTS %s ON %s"`,
				quote.Ident(trigger.Name), table.Name.SQL()))
		}
	}
	if len(comments) == 0 {
		return []string{`"-- schemagen:reads-as nothing"`}
	}
	return comments
}
