package lastreading

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/patterns/pattern"
)

// plainTypes compare with the operators in pg_catalog, the only ones that the functions see.
var plainTypes = []string{
	"bool", "int2", "int4", "int8", "numeric", "float4", "float8", "oid", "uuid", "text", "varchar", "bpchar", "name", "bytea",
	"date", "timestamp", "timestamptz", "time", "inet", "cidr", "macaddr", "macaddr8",
}

// obstacle says why no view can be kept exact for the series, or is "".
func (s *series) obstacle(in *pattern.Input) string {
	switch {
	case s.table.RowSecurity:
		return "row-level security can give each role another latest row"
	case s.table.PartitionOf != nil:
		return "it is a partition, so writes through its parent would pass its triggers by"
	case len(s.table.Heirs) > 0 || len(s.table.Inherits) > 0:
		return "under inheritance, some writes would pass its triggers by"
	case s.table.HasForeignPart():
		return "a foreign partition can change without firing a trigger here"
	case in.Catalog.Managed(s.table).Reason() != "":
		return in.Catalog.Managed(s.table).Reason()
	case s.table.SpansTablespaces() && in.Yugabyte:
		return "its partitions are in different tablespaces, and one copy would take rows out of their region"
	case len(s.table.Doubts) > 0:
		return fmt.Sprintf("its definition is in doubt after %s", s.table.Doubts[0].Position)
	}
	for _, name := range s.key() {
		column := s.table.Column(name)
		enum := column.Type.Defined != nil && column.Type.Defined.Kind == "enum"
		unkeyable := in.Yugabyte && !column.Type.KeyableOnYugabyte()
		if column.Type.Array || column.Virtual || unkeyable || !enum && !slices.Contains(plainTypes, column.Type.Base) {
			return fmt.Sprintf("column %s, of type %s, cannot be the key of the stored rows", name, column.Type.SQL)
		}
	}
	return ""
}

func (s *series) declined(reads []latest.Read, obstacle string) pattern.Finding {
	finding := pattern.Finding{
		Table: s.table.Name, Subject: s.String() + " declined",
		Message: fmt.Sprintf("Cannot keep %s: %s", s, obstacle),
		Reason:  "With an index on the entity and the time, a LATERAL subquery with LIMIT 1 finds each entity's latest row in one probe.",
	}
	for _, read := range reads {
		finding.Queries = append(finding.Queries, pattern.Served{Query: read.Query})
	}
	return finding
}

// keeperAdvice names the faults of the users' own last-reading triggers.
func keeperAdvice(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, table := range in.Catalog.Tables() {
		for _, keeper := range latest.Keepers(in.Catalog, table) {
			faults := faultsOf(keeper, table, in.Yugabyte)
			if len(faults) == 0 || trigger.IsGenerated(in.Catalog, keeper.Trigger) {
				continue
			}
			findings = append(findings, pattern.Finding{
				Table: table.Name, Subject: "trigger " + keeper.Trigger.Name,
				Message: fmt.Sprintf("Trigger %s keeps the last reading in %s, but %s", keeper.Trigger.Name, keeper.Target.Name.Name, faults[0]),
				Reason: fmt.Sprintf("The faults of the trigger at %s: %s. Given the query for each entity's latest row, last-reading writes a replacement.",
					keeper.Trigger.Position, strings.Join(faults, "; ")),
			})
		}
	}
	return findings
}

// faultsOf lists a trigger's faults, wrong answers first.
func faultsOf(keeper latest.Keeper, table *catalog.Table, yugabyte bool) []string {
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
	add(!keeper.Trigger.ForEachRow && table.PartitionKey != nil, "it does not fire for writes made directly to a partition")
	add(table.PartitionKey != nil, "a dropped or attached partition goes unnoticed")
	add(!yugabyte && keeper.Trigger.ForEachRow, "it runs for each row, which makes batch inserts many times slower")
	add(!yugabyte, "writers of one entity wait for each other, can deadlock, and fail under REPEATABLE READ")
	return faults
}
