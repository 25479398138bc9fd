package partition

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// maxNotice is the earliest that a table counts as running out of partitions.
const maxNotice = 90 * day

// upkeep gives a table that is partitioned by time the functions that it lacks.
func upkeep(in *pattern.Input, use *usage) []pattern.Finding {
	key := use.table.PartitionKey
	column := use.table.Column(key.Keys[0].Column)
	if key.Strategy != "range" || len(key.Keys) > 1 || column == nil {
		return nil
	}
	s := use.by(column)
	var findings []pattern.Finding
	if finding, ok := s.makeAhead(in); ok {
		findings = append(findings, finding)
	}
	if len(s.purges) > 0 {
		findings = append(findings, s.dropExpired(in))
	}
	return findings
}

func (s *series) makeAhead(in *pattern.Input) (pattern.Finding, bool) {
	newest, known := newestPartition(s.table)
	needing := slices.Concat(served(s.inserters), s.purging(), served(s.windows))
	_, supplied := partitioning.Maker(in.Catalog, s.table)
	if !known || !s.column.IsTime() || len(needing) == 0 || supplied {
		return pattern.Finding{}, false
	}
	suggested, state := s.period(), "it has none for any range of "+s.column.Name
	if newest != nil {
		state = "it has none from " + dateOf(newest.Bound.To).Format(time.DateOnly) + " on"
		if !dateOf(newest.Bound.From).IsZero() {
			suggested = nearestPeriod(newest.Bound)
		}
	}
	period, ahead := s.schedule(in, suggested)
	if newest != nil && dateOf(newest.Bound.To).After(in.Now.Add(min(time.Duration(ahead)*periods[period].length, maxNotice))) {
		return pattern.Finding{}, false
	}

	finding := pattern.Finding{
		Table: s.table.Name, Subject: "make", Benefit: s.benefit(in), Queries: needing,
		Reason: "A row that no partition takes is refused, or piles up in the default partition, which is never pruned or dropped.",
	}
	if found := s.supplyObstacles(in, newest); len(found) > 0 {
		finding.Message = fmt.Sprintf("Make partitions of %s yourself: %s, and %s", s.table.Name, state, strings.Join(found, "; "))
		return finding, true
	}
	change := s.supply(in, period, ahead)
	switch fallback := defaultPartition(s.table); {
	case fallback != nil:
		change.Default = fallback.Name
	case !in.Yugabyte:
		change.Default, change.NewDefault = s.claimTable(in, "default"), true
	}
	if in.Yugabyte {
		change.OptsOutOfColocation = in.Catalog.Colocated && !s.table.Colocated
		if newest != nil && newest.PrimaryKey() != nil && s.table.PrimaryKey() == nil {
			key := templates.ExistingIndex{Index: newest.PrimaryKey().Index, Yugabyte: true}.Spec()
			change.Key = &key
		}
	}
	finding.Title = "make partitions of " + s.table.Name.Name
	finding.Message = fmt.Sprintf("Make partitions of %s ahead, by %s: %s", s.table.Name, period, state)
	finding.Cost = makeCost(change.Partitioned)
	finding.Changes = []templates.Change{change}
	return finding, true
}

func defaultPartition(table *catalog.Table) *catalog.Table {
	for _, partition := range table.Partitions {
		if partition.Bound.Default {
			return partition
		}
	}
	return nil
}

// supplyObstacles says why a partition made from the parent alone would not be like the present ones.
func (s *series) supplyObstacles(in *pattern.Input, newest *catalog.Table) clauses {
	found := doubts(s.table)
	for _, p := range publications(in.Catalog, s.table) {
		found.add(!publishesViaRoot(p), "subscribers of %s need each partition made for them too", p.Name)
	}
	for _, partition := range []*catalog.Table{newest, defaultPartition(s.table)} {
		if partition == nil {
			continue
		}
		found.add(partition.PartitionKey != nil || partition.Kind != catalog.PlainTable, "%s is no plain table", partition.Name)
		if own := ownParts(in, partition); partition == newest && len(own) > 0 {
			found.add(true, "%s has %s, which its parent does not pass on", partition.Name, strings.Join(own, ", "))
		}
	}
	return found
}

func ownParts(in *pattern.Input, partition *catalog.Table) (parts clauses) {
	for _, index := range partition.Indexes {
		copied := in.Yugabyte && index.Constraint != nil && index.Constraint.Kind == catalog.PrimaryKey
		parts.add(index.Parent == nil && !copied, "index %s", index.Name)
	}
	for _, constraint := range partition.Constraints {
		parts.add(constraint.Kind == catalog.ForeignKey && constraint.Parent == nil, "foreign key %s", constraint.Name)
	}
	for _, trigger := range userTriggers(in.Catalog, partition) {
		parts.add(true, "trigger %s", trigger.Name)
	}
	return parts
}

func (s *series) dropExpired(in *pattern.Input) pattern.Finding {
	layout := s.describe(in, "")
	finding := pattern.Finding{Table: s.table.Name, Subject: "drop", Reason: dropsAreQuick, Benefit: s.benefit(in)}
	found := slices.Concat(doubts(s.table), s.typeObstacles(), deleteTriggers(in.Catalog, s.table))
	for _, member := range s.table.Family() {
		for _, key := range member.ReferencedBy() {
			found.add(true, "foreign key %s on %s points at %s", key.Name, key.Table.Name, member.Name)
		}
		found.add(member.Kind == catalog.ForeignTable, "%s is a foreign table, whose rows a drop would leave", member.Name)
	}
	if len(found) > 0 {
		finding.Message = fmt.Sprintf("Cannot purge %s by dropping partitions: %s", s.table.Name, strings.Join(found, "; "))
		finding.Queries = s.purging()
		return finding
	}
	if existing := dropFunction(in.Catalog, s.table); existing != nil {
		layout.Drop = existing.Name
	} else {
		layout.Drop = s.claim(in, "drop_partitions")
		finding.Title = "drop partitions of " + s.table.Name.Name
		finding.Changes = []templates.Change{templates.DropPartitions{Partitioned: layout}}
	}
	finding.Message = fmt.Sprintf("Purge %s by dropping partitions, with %s", s.table.Name, layout.Drop.Name)
	finding.Cost = dropCost(in, s.table, layout)
	finding.Queries = s.rewrites(layout)
	return finding
}

// dropFunction finds the function of an earlier run, by what it takes and does.
func dropFunction(schema *catalog.Catalog, table *catalog.Table) *catalog.Function {
	for _, function := range schema.Functions {
		if function.Mentions("<", "=", "older_than") && function.Mentions("relpartbound") &&
			function.Mentions("drop", "table") && strings.Contains(function.Body, quote.Regclass(table.Name.SQL())) {
			return function
		}
	}
	return nil
}
