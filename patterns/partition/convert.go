package partition

import (
	"fmt"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// convert partitions a plain table, or says what stands in the way.
func convert(in *pattern.Input, s *series) pattern.Finding {
	period, ahead := s.schedule(in, s.period())
	finding := pattern.Finding{Table: s.table.Name, Subject: "convert", Reason: s.reason(), Benefit: s.benefit(in)}
	if in.Yugabyte {
		finding.Message = fmt.Sprintf("Cannot partition %s by %s of %s: YugabyteDB cannot convert a table online",
			s.table.Name, period, s.column.Name)
		finding.Cost = "With no table locks and no transactional DDL, a swap can lose writes. " +
			"Stop writes, and copy the rows into a new table that is partitioned by range of " +
			s.column.Name + s.yugabyteKey() + ". The next run writes its upkeep."
		finding.Queries = append(s.purging(), served(s.windows)...)
		return finding
	}
	if found := obstacles(in, s); len(found) > 0 {
		finding.Message = fmt.Sprintf("Cannot partition %s by %s: %s", s.table.Name, s.column.Name,
			strings.Join(found, "; "))
		finding.Queries = append(s.purging(), served(s.windows)...)
		return finding
	}

	change := s.conversion(in, s.supply(in, period, ahead))
	layout := change.Partitioned
	finding.Title = "partition " + s.table.Name.Name
	finding.Message = fmt.Sprintf("Partition %s by %s of %s", s.table.Name, period, s.column.Name)
	finding.Queries = append(s.rewrites(layout), served(s.windows)...)
	finding.Hazards = []pattern.Hazard{pattern.ReplacesTable}
	finding.Changes = []templates.Change{change}
	finding.Cost = fmt.Sprintf("No row is copied: the table becomes the partition %s, which can be dropped once all "+
		"of it has expired. Writers wait for brief locks only. If a step fails, retry or undo within a week: "+
		"until the last step, rows past that partition's bound are refused. ", change.First)
	if widened := change.NarrowNames(); len(widened) > 0 {
		finding.Hazards = append(finding.Hazards, pattern.WeakensUniqueness)
		finding.Cost += fmt.Sprintf("%s is added to %s. ", s.column.Name, strings.Join(widened, " and "))
	}
	finding.Cost += fmt.Sprintf("A query with no condition on %s visits every partition%s. "+
		"Call %s() daily as the table's owner. A row that has no partition goes to %s and stays there. %s "+
		"Down copies every row, and blocks reads and writes meanwhile.",
		s.column.Name, s.slowed(), layout.Make, change.NewDefault, dropCost(in, s.table, layout))
	return finding
}

// slowed names the first few lookups that the partitions make slower.
func (s *series) slowed() string {
	const most = 5
	var labels []string
	for _, query := range s.probes[:min(most, len(s.probes))] {
		labels = append(labels, label(query))
	}
	if len(s.probes) > most {
		labels = append(labels, fmt.Sprintf("%d more", len(s.probes)-most))
	}
	if labels == nil {
		return ""
	}
	return ", which slows " + strings.Join(labels, ", ")
}

func label(query *access.Query) string {
	if query.Name == "" {
		return "the query at " + query.Position.String()
	}
	return fmt.Sprintf("%s (%s)", query.Name, query.Position)
}

func (s *series) conversion(in *pattern.Input, supply templates.MakePartitions) templates.ConvertTable {
	supply.NewDefault, supply.Drop = s.claimTable(in, "default"), s.claim(in, "drop_partitions")
	supply.Converted = s.table
	change := templates.ConvertTable{
		MakePartitions: supply, Source: templates.Relation{Parts: s.table.Parts()},
		First: s.claimTable(in, "initial"), Retired: s.claimTable(in, "retired"),
		Swap: s.claim(in, "swap"), Bound: s.claim(in, "first_bound"), Check: s.claim(in, "partition_bound").Name,
		NotNullByDomain: !s.column.NotNull,
	}
	for _, index := range s.table.Indexes {
		same := templates.ExistingIndex{Index: index}
		moved := templates.MovedIndex{Plain: same, Partitioned: same, Widened: index.MustGain(s.column.Name)}
		moved.OnFirst = in.Claim(s.table, index.Name+"_initial").Name
		if moved.Widened {
			moved.Partitioned.Index = index.Widened(s.column.Name)
		}
		change.Indexes = append(change.Indexes, moved)
	}
	for _, column := range s.table.Columns {
		if column.Identity != "" {
			retired := in.Claim(s.table, column.Sequence.Name.Name+"_retired")
			change.Identities = append(change.Identities, templates.MovedIdentity{Column: column, Retired: retired})
		}
	}
	for _, dependent := range in.Catalog.Dependents(s.table) {
		if dependent.Kind == string(catalog.View) {
			change.Views = append(change.Views, dependent.Table.Name)
		}
	}
	for _, publication := range publications(in.Catalog, s.table) {
		if !publishesViaRoot(publication) {
			change.ViaRoot = append(change.ViaRoot, publication.Name)
		}
		if member := membership(publication, s.table); member != nil {
			listed := templates.Membership{Publication: publication.Name, Where: member.Where}
			change.Memberships = append(change.Memberships, listed)
		}
	}
	return change
}

const (
	dropsAreQuick = "A DELETE visits every expired row and leaves it for vacuum, " +
		"while dropping a partition takes milliseconds."
	windowsPrune = "A read by time window skips the partitions outside it."
)

func (s *series) reason() string {
	switch {
	case len(s.purges) > 0 && len(s.windows) > 0:
		return dropsAreQuick + " " + windowsPrune
	case len(s.purges) > 0:
		return dropsAreQuick
	}
	return windowsPrune
}

// yugabyteKey suggests the key of a per-entity series: the column that its windows fix, hashed, then time.
func (s *series) yugabyteKey() string {
	for _, query := range s.windows {
		for _, a := range query.Accesses {
			for _, c := range a.Conditions {
				if a.Table == s.table && c.Test == access.Equal && c.Operand.Column != "" {
					return fmt.Sprintf(" and keyed (%s HASH, %s DESC)", c.Operand.Column, s.column.Name)
				}
			}
		}
	}
	return ""
}
