// Package fdw tunes postgres_fdw for a workload, and says what keeps work from the remote server.
package fdw

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
)

const (
	patternID = "fdw-options"
	wrapper   = "postgres_fdw"
)

// Options sets the options of foreign servers and tables.
var Options = pattern.Pattern{
	ID:      patternID,
	Summary: "joins, sorts, bulk reads and bulk writes of foreign tables get postgres_fdw options",
	Find:    find,
}

func find(in *pattern.Input) []pattern.Finding {
	if len(in.Catalog.Servers) == 0 {
		return nil
	}
	tables := foreignTables(in)
	r := report{position: map[findingKey]int{}, served: map[servedKey]bool{}}
	for _, server := range in.Catalog.Servers {
		if server.Wrapper == wrapper {
			r.tune(in, server, tables[server])
		}
	}
	for _, server := range in.Catalog.Servers {
		for _, t := range tables[server] {
			if server.Wrapper == wrapper {
				r.explainBlockers(in, t)
			}
			// A server that the files do not create may well be postgres_fdw's.
			if server.Wrapper == wrapper || server.Wrapper == "" {
				r.suggestIndexes(in.Catalog, t)
			}
		}
	}
	return r.findings
}

// foreignTable is a foreign table with what the workload does to it.
type foreignTable struct {
	*catalog.Table
	// uses may call for an option. allUses adds the queries that ignore the pattern, which no option may break.
	uses, allUses []use
	unchecked     []uncheckedSQL
}

// use is an access to a foreign table, or to a table that it is a partition or child of.
type use struct {
	*access.Access
	query *access.Query
}

// foreignTables returns the tables of each server, sorted by name.
func foreignTables(in *pattern.Input) map[*catalog.Server][]*foreignTable {
	byServer := map[*catalog.Server][]*foreignTable{}
	storing := map[*catalog.Table][]*foreignTable{}
	unchecked := uncheckedIn(in)
	for _, table := range in.Catalog.Tables() {
		if table.Kind != catalog.ForeignTable {
			continue
		}
		t := &foreignTable{Table: table, unchecked: unchecked}
		byServer[table.Server] = append(byServer[table.Server], t)
		for _, holder := range withAncestors(table) {
			storing[holder] = append(storing[holder], t)
		}
	}
	for _, q := range in.Queries {
		for _, a := range q.Accesses {
			for _, t := range storing[a.Table] {
				// An insert into a parent reaches its partitions, but not its inheritance children.
				if a.Action == access.Insert && a.Table != t.Table && t.PartitionOf == nil {
					continue
				}
				t.allUses = append(t.allUses, use{a, q})
				if !q.Ignores(patternID) {
					t.uses = append(t.uses, use{a, q})
				}
			}
		}
	}
	return byServer
}

func withAncestors(table *catalog.Table) []*catalog.Table {
	tables := []*catalog.Table{table}
	for i := 0; i < len(tables); i++ {
		for _, parent := range append(slices.Clone(tables[i].Inherits), tables[i].PartitionOf) {
			if parent != nil && !slices.Contains(tables, parent) {
				tables = append(tables, parent)
			}
		}
	}
	return tables
}

func (t *foreignTable) where(test func(use) bool) []use {
	return slices.DeleteFunc(slices.Clone(t.uses), func(u use) bool { return !test(u) })
}

// setting returns an option's value and whether the user gave one, on the table or else its server.
func (t *foreignTable) setting(name string) (string, bool) {
	if value, ok := option(t.Options, name); ok {
		return value, true
	}
	return option(t.Server.Options, name)
}

func option(options []catalog.Option, name string) (string, bool) {
	i := slices.IndexFunc(options, func(o catalog.Option) bool { return o.Name == name })
	if i < 0 {
		return "", false
	}
	return options[i].Value, true
}

func optionOr(options []catalog.Option, name, fallback string) string {
	value, _ := option(options, name)
	return cmp.Or(value, fallback)
}

// report gathers findings, one for each table and subject.
type report struct {
	findings []pattern.Finding
	position map[findingKey]int
	served   map[servedKey]bool
}

type servedKey struct {
	finding int
	query   *access.Query
}

type findingKey struct {
	table   catalog.Name
	subject string
}

// add records a finding with the queries behind it, or adds them to the one already recorded.
func (r *report) add(finding pattern.Finding, uses ...use) *pattern.Finding {
	key := findingKey{finding.Table, finding.Subject}
	i, known := r.position[key]
	if !known {
		i, r.position[key] = len(r.findings), len(r.findings)
		r.findings = append(r.findings, finding)
	}
	recorded := &r.findings[i]
	for _, u := range uses {
		if key := (servedKey{i, u.query}); !r.served[key] {
			r.served[key] = true
			recorded.Queries = append(recorded.Queries, pattern.Served{Query: u.query})
			recorded.Benefit += cmp.Or(u.query.TotalMS/2, assumedSavingMS*u.query.Calls)
		}
	}
	return recorded
}

// assumedSavingMS ranks a query whose time is not known.
const assumedSavingMS = 50
