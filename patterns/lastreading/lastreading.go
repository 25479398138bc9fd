// Package lastreading serves queries for each entity's latest row from a view that triggers keep.
package lastreading

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/patterns/pattern"
)

const id = "last-reading"

// Pattern is the catalog's entry.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "latest row per entity: a trigger-kept table of the latest rows, and each query's rewrite",
	Find:    find,
	SetsUp:  true,
}

// The cost model, from bench/lastreading.
const (
	assumedRows      = 1e6
	assumedPerEntity = 500
	scanMSPerRow     = 0.0005
	probeMSPerEntity = 0.003
	// Below these, the table's own index is about as fast.
	minRows      = 10_000
	minPerEntity = 3
)

// series is a table's readings under one choice of entity and time, with the reads of its latest rows.
type series struct {
	table  *catalog.Table
	entity []string
	time   string
	reads  []latest.Read
}

func find(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, s := range gather(in) {
		if s.pays(in) {
			findings = append(findings, s.findings(in)...)
		}
	}
	return append(findings, keeperAdvice(in)...)
}

func gather(in *pattern.Input) []*series {
	var all []*series
	byTable := map[*catalog.Table][]*series{}
	for _, query := range in.Queries {
		if query.Ignores(id) {
			continue
		}
		for _, read := range latest.Find(in.Catalog, query) {
			i := slices.IndexFunc(byTable[read.Table], func(s *series) bool { return s.time == read.Time && slices.Equal(s.entity, read.Entity) })
			if i < 0 {
				s := &series{table: read.Table, entity: read.Entity, time: read.Time}
				i, byTable[read.Table], all = len(byTable[read.Table]), append(byTable[read.Table], s), append(all, s)
			}
			byTable[read.Table][i].reads = append(byTable[read.Table][i].reads, read)
		}
	}
	slices.SortFunc(all, func(a, b *series) int {
		return cmp.Or(cmp.Compare(a.table.Name.String(), b.table.Name.String()), cmp.Compare(a.String(), b.String()))
	})
	return all
}

func (s *series) String() string {
	return fmt.Sprintf("the latest %s of each %s", s.time, strings.Join(s.entity, ", "))
}

func (s *series) key() []string { return append(slices.Clone(s.entity), s.time) }

// pays reports whether the table is a series with many rows for each entity.
func (s *series) pays(in *pattern.Input) bool {
	if s.table.Kind != catalog.PlainTable || s.table.IsUnique(s.entity...) || !s.ordersReadings() {
		return false
	}
	rows, entities := s.size(in)
	nulls := 0.0
	for _, column := range s.key() {
		nulls += rows * in.Stats[s.table.Name].Columns[column].NullFraction
	}
	return rows >= minRows && rows >= minPerEntity*(entities+nulls)
}

// ordersReadings tells a time, or a number that counts an entity's rows, from a measurement.
func (s *series) ordersReadings() bool {
	column := s.table.Column(s.time)
	whole := !column.Type.Array && slices.Contains([]string{"int2", "int4", "int8"}, column.Type.Base)
	return column.IsTime() || column.IsEpoch() || whole && (column.Sequence != nil || s.table.IsUnique(s.key()...))
}

func (s *series) size(in *pattern.Input) (rows, entities float64) {
	figures := in.Stats[s.table.Name]
	rows = cmp.Or(figures.Rows, assumedRows)
	for _, column := range s.entity {
		entities = max(entities, figures.Columns[column].Distinct)
	}
	return rows, cmp.Or(entities, rows/assumedPerEntity)
}

func (s *series) findings(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	missing := s.reads
	for _, view := range s.existingViews(in.Catalog) {
		var served []latest.Read
		served, missing = split(missing, view)
		if finding := s.serve(in, view, served); len(finding.Queries) > 0 {
			finding.Subject += " from " + view.Name.Name
			finding.Message = fmt.Sprintf("Read %s from %s", s, view.Name.Name)
			finding.Reason = "The view is in place, but these queries still read the table. They gain once they are rewritten."
			findings = append(findings, finding)
		}
	}
	if len(missing) == 0 {
		return findings
	}
	if obstacle := s.obstacle(in); obstacle != "" {
		return append(findings, s.declined(missing, obstacle))
	}
	if finding := s.build(in, missing); len(finding.Queries) > 0 {
		findings = append(findings, finding)
	}
	return findings
}

// split separates the reads that a view has the columns for from the rest.
func split(reads []latest.Read, view latest.View) (served, missing []latest.Read) {
	for _, read := range reads {
		if slices.ContainsFunc(read.Columns, func(column string) bool { return !slices.Contains(view.Columns, column) }) {
			missing = append(missing, read)
		} else {
			served = append(served, read)
		}
	}
	return served, missing
}

// serve starts a finding with the rewrite of each read.
func (s *series) serve(in *pattern.Input, view latest.View, reads []latest.Read) pattern.Finding {
	finding := pattern.Finding{Table: s.table.Name, Subject: s.String()}
	rows, entities := s.size(in)
	for _, read := range reads {
		rewrite, leaves, err := read.Rewrite(view)
		if err != nil {
			continue
		}
		finding.Queries = append(finding.Queries, pattern.Served{Query: read.Query, Rewrite: rewrite, LeavesTable: leaves})
		if read.Probes {
			finding.Benefit += read.Query.Calls * entities * probeMSPerEntity
		} else {
			finding.Benefit += read.Query.Calls * rows * scanMSPerRow
		}
	}
	return finding
}
