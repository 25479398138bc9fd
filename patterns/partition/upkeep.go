package partition

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/installed"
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
	maker := findUpkeep(in, s.table, installed.MakesPartitions)
	dropper := findUpkeep(in, s.table, installed.DropsPartitions)
	var findings []pattern.Finding
	if maker.outdated || dropper.outdated {
		findings = append(findings, s.upgrade(in, maker, dropper))
	}
	if !maker.found {
		findings = append(findings, s.makeAhead(in)...)
	}
	if len(s.purges) > 0 && (!dropper.found || dropper.Function != nil && !dropper.outdated) {
		findings = append(findings, s.dropExpired(in, dropper.Function))
	}
	return findings
}

// makeAhead offers the function that makes partitions. A job that the files do not show may be making them already,
// and would fail on ours, so a migration calls the function only in the held alternative.
func (s *series) makeAhead(in *pattern.Input) []pattern.Finding {
	newest, known := partitioning.NewestPartition(s.table)
	needing := slices.Concat(served(s.inserters), s.purging(), served(s.windows))
	if !known || !s.column.IsTime() || len(needing) == 0 {
		return nil
	}
	if _, supplied := in.PartitionMakers().Of(s.table); supplied {
		return nil
	}
	suggested, state := s.period(), "it has none for any range of "+s.column.Name
	if newest != nil {
		state = "it has none from " + partitioning.DateOf(newest.Bound.To).Format(time.DateOnly) + " on"
		if !partitioning.DateOf(newest.Bound.From).IsZero() {
			suggested = nearestPeriod(newest.Bound)
		}
	}
	period, ahead := s.schedule(in, suggested)
	notice := min(time.Duration(ahead)*periods[period].length, maxNotice)
	if newest != nil && partitioning.DateOf(newest.Bound.To).After(in.Now.Add(notice)) {
		return nil
	}

	finding := pattern.Finding{
		Table: s.table.Name, Subject: "make", Benefit: s.benefit(in), Queries: needing,
		Reason: "A row that no partition takes is refused, " +
			"or piles up in the default partition, which is never dropped.",
	}
	if found := s.supplyObstacles(in, newest); len(found) > 0 {
		finding.Message = fmt.Sprintf("Make partitions of %s yourself: %s, and %s",
			s.table.Name, state, strings.Join(found, "; "))
		return []pattern.Finding{finding}
	}
	change := s.supply(in, period, ahead)
	cost := fmt.Sprintf("call %s() daily as the table's owner. A new partition gets those grants of the newest one "+
		"that the table has too, so revoke on the partitions as well as on the table.", change.Make)
	// Without row-level security a new partition would get around the table's policies, and with it a backup can fail.
	if s.table.RowSecurity && (newest == nil || !newest.RowSecurity) {
		finding.Hazards = []pattern.Hazard{pattern.NeedsBypassRLS}
	}
	finding.Title = "make partitions of " + s.table.Name.Name
	now := finding

	finding.Message = fmt.Sprintf("Add a function that makes partitions of %s ahead, by %s: %s",
		s.table.Name, period, state)
	finding.Cost = "This makes no partition yet. Unless a job of your own makes them, " + cost
	finding.Changes = []templates.Change{change}

	change.CallNow = true
	now.Subject, now.InsteadOf = "make now", []string{"make"}
	now.Hazards = append([]pattern.Hazard{pattern.MakesPartitions}, finding.Hazards...)
	now.Message = fmt.Sprintf("Make partitions of %s ahead, by %s: %s", s.table.Name, period, state)
	now.Cost = "This makes the first partitions. From then on, " + cost
	now.Changes = []templates.Change{change}
	return []pattern.Finding{finding, now}
}

// supplyObstacles says why a partition made from the parent alone would not be like the present ones.
func (s *series) supplyObstacles(in *pattern.Input, newest *catalog.Table) clauses {
	found := doubts(s.table)
	for _, p := range publications(in.Catalog, s.table) {
		found.add(!publishesViaRoot(p), "subscribers of %s need each partition made for them too", p.Name)
	}
	for _, partition := range []*catalog.Table{newest, partitioning.DefaultPartition(s.table)} {
		if partition == nil {
			continue
		}
		found.add(partition.PartitionKey != nil || partition.Kind != catalog.PlainTable, "%s is no plain table",
			partition.Name)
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
	for _, trigger := range userTriggers(partition) {
		parts.add(true, "trigger %s", trigger.Name)
	}
	return parts
}

func (s *series) dropExpired(in *pattern.Input, existing *catalog.Function) pattern.Finding {
	layout := s.describe(in, "")
	finding := pattern.Finding{Table: s.table.Name, Subject: "drop", Reason: dropsAreQuick, Benefit: s.benefit(in)}
	found := slices.Concat(doubts(s.table), s.typeObstacles(), deleteTriggers(s.table))
	for _, member := range s.table.Family() {
		for _, key := range member.ReferencedBy() {
			found.add(true, "foreign key %s on %s points at %s", key.Name, key.Table.Name, member.Name)
		}
		found.add(member.Kind == catalog.ForeignTable, "%s is a foreign table, whose rows a drop would leave",
			member.Name)
	}
	if len(found) > 0 {
		finding.Message = fmt.Sprintf("Cannot purge %s by dropping partitions: %s", s.table.Name,
			strings.Join(found, "; "))
		finding.Queries = s.purging()
		return finding
	}
	if existing != nil {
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
