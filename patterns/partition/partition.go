// Package partition holds the range-partition pattern: it partitions tables by time, and keeps them supplied.
package partition

import (
	"cmp"
	"fmt"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const id = "range-partition"

// Pattern is range-partition.
var Pattern = pattern.Pattern{
	ID:             id,
	Summary:        "time-window reads and purges by age: range partitions and their upkeep",
	Verify:         pattern.Verification{Partitions: true},
	Find:           find,
	ReplacesTables: true,
}

func find(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	all := gather(in)
	for _, table := range in.Catalog.Tables() {
		use := all[table]
		if use == nil && table.PartitionKey == nil {
			continue
		}
		// TimescaleDB partitions its tables by itself, and Citus has its own functions for upkeep.
		managed := in.Catalog.Managed(table)
		if managed.ByTimescale() || table.PartitionKey != nil && managed.Reason() != "" {
			continue
		}
		if table.PartitionKey != nil {
			findings = append(findings, upkeep(in, cmp.Or(use, &usage{table: table}))...)
		} else if series, ok := use.wantsPartitions(in); ok {
			findings = append(findings, convert(in, series))
		}
	}
	return findings
}

// describe returns the layout of a series, with neither upkeep function named yet.
func (s *series) describe(in *pattern.Input, period templates.Period) templates.Partitioned {
	if s.runLocked.Name == "" {
		s.runLocked = s.claim(in, "run_locked")
	}
	return templates.Partitioned{
		Table: s.table.Name, Column: s.column.Name, ColumnType: s.column.Type.Base, Period: period,
		RunLocked: s.runLocked, Dialect: in.Dialect,
	}
}

// supply describes the function that makes partitions.
func (s *series) supply(in *pattern.Input, period templates.Period, ahead int) templates.MakePartitions {
	supply := templates.MakePartitions{Partitioned: s.describe(in, period), Ahead: ahead}
	supply.Make = s.claim(in, "make_partitions")
	if in.Yugabyte {
		supply.OptsOutOfColocation, supply.Split = in.Catalog.Colocated && !s.table.Colocated, s.split()
	}
	return supply
}

// split is the SPLIT clause of the newest YugabyteDB partition, or else of the table.
func (s *series) split() string {
	newest, _ := partitioning.NewestPartition(s.table)
	model := cmp.Or(newest, s.table)
	clause := cmp.Or(model.Split, s.table.Split)
	// Split points in time would lie outside every later partition.
	if key := model.PrimaryKey(); key != nil && key.Columns[0] == s.column.Name && key.Index.HashColumns() == 0 {
		return ""
	}
	return clause
}

func (s *series) claimTable(in *pattern.Input, purpose string) catalog.Name {
	return in.Claim(s.table, in.Settings.Naming.TableName(s.table.Name.Name, purpose))
}

// claim names a function or a constraint, for which a team has no style.
func (s *series) claim(in *pattern.Input, purpose string) catalog.Name {
	return in.Claim(s.table, s.table.Name.Name+"_"+purpose)
}

func served(queries []*access.Query) []pattern.Served {
	entries := make([]pattern.Served, len(queries))
	for i, query := range queries {
		entries[i].Query = query
	}
	return entries
}

func (s *series) purging() []pattern.Served {
	entries := make([]pattern.Served, len(s.purges))
	for i, purge := range s.purges {
		entries[i].Query = purge.Query
	}
	return entries
}

// rewrites returns the purges, each with the call that replaces it where one leaves the same rows.
func (s *series) rewrites(layout templates.Partitioned) []pattern.Served {
	entries := s.purging()
	for i, purge := range s.purges {
		if purge.Cutoff != "" && !layout.Yugabyte {
			entries[i].LeavesTable = true
			entries[i].RewriteFrom = templates.Purge{
				Partitioned: layout, Cutoff: purge.Cutoff, Untyped: purge.Untyped, Inclusive: purge.Inclusive,
			}
		}
	}
	return entries
}

func dropCost(in *pattern.Input, table *catalog.Table, layout templates.Partitioned) string {
	cost := fmt.Sprintf("Nothing is deleted until you call %s(cutoff), as the table's owner. ", layout.Drop)
	if layout.Yugabyte {
		return cost + "It drops whole partitions only, so keep the DELETE after it for the rest."
	}
	cost += "It reports no row count, and deletes row by row in the partition that the cutoff falls in, " +
		"unless you pass keep_partial => true."
	if len(publications(in.Catalog, table)) > 0 {
		cost += " The table is published and a drop is not replicated, so it deletes every row one by one, " +
			"unless you pass local_only => true."
	}
	return cost
}
