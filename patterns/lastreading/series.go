package lastreading

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
)

// The cost model, from bench/lastreading.
const (
	assumedPerEntity = 500
	scanMSPerRow     = 0.0004
	probeMS          = 0.004
	keptMSPerEntity  = 0.001
	keptMSPerWrite   = 0.02
	// Below these, reading every row is about as fast as probing.
	minRows     = 10_000
	minPerProbe = 20
	// Below these, the rewrite is fast enough, or too rare for triggers to be worth their upkeep.
	minKeptEntities = 200
	minKeptCalls    = 100
)

// series is a table's rows under one choice of entity and time, with the reads of its latest rows.
type series struct {
	table  *catalog.Table
	entity []string
	time   string
	reads  []latest.Read
}

func gather(in *pattern.Input) []*series {
	var all []*series
	byTable := map[*catalog.Table][]*series{}
	for _, query := range in.Queries {
		if query.Ignores(id) {
			continue
		}
		for _, read := range latest.Find(in.Catalog, query) {
			known := byTable[read.Table]
			i := slices.IndexFunc(known, func(s *series) bool { return s.is(read.Entity, read.Time) })
			if i < 0 {
				s := &series{table: read.Table, entity: read.Entity, time: read.Time}
				i, byTable[read.Table], all = len(known), append(known, s), append(all, s)
			}
			byTable[read.Table][i].reads = append(byTable[read.Table][i].reads, read)
		}
	}
	slices.SortFunc(all, func(a, b *series) int {
		return cmp.Or(cmp.Compare(a.table.Name.String(), b.table.Name.String()), cmp.Compare(a.String(), b.String()))
	})
	return all
}

func (s *series) is(entity []string, time string) bool {
	return s.time == time && slices.Equal(s.entity, slices.Sorted(slices.Values(entity)))
}

func (s *series) String() string {
	return fmt.Sprintf("the latest %s of each %s", s.time, s.entityNames())
}

func (s *series) entityNames() string { return strings.Join(s.entity, ", ") }

func (s *series) key() []string { return append(slices.Clone(s.entity), s.time) }

// isLarge reports whether the table is a series with many rows for each entity.
func (s *series) isLarge(in *pattern.Input) bool {
	if s.table.Kind != catalog.PlainTable || s.table.IsUnique(s.entity...) || !s.ordersRows() {
		return false
	}
	if !in.Sizes.Of(s.table).Known && in.Sizes.Of(s.table).Class != size.Tiny {
		return true
	}
	figures := in.Stats[s.table.Name]
	rows, entities := s.size(in)
	nulls := 0.0
	for _, column := range s.key() {
		nulls += rows * figures.Columns[column].NullFraction
	}
	probes := entities * float64(max(1, len(pattern.LocalLeaves(s.table))))
	return rows >= minRows && rows >= minPerProbe*probes+3*nulls
}

// ordersRows tells a time, or a number that counts an entity's rows, from a measurement.
func (s *series) ordersRows() bool {
	column := s.table.Column(s.time)
	counts := column.Type.IsInteger() && (column.Sequence != nil || s.table.IsUnique(s.key()...))
	return column.IsTime() || column.IsEpoch() || counts
}

func (s *series) size(in *pattern.Input) (rows, entities float64) {
	figures := in.Stats[s.table.Name]
	rows = in.Sizes.Of(s.table).Rows
	for _, column := range s.entity {
		entities = max(entities, figures.Columns[column].Distinct)
	}
	return rows, cmp.Or(entities, max(1, rows/assumedPerEntity))
}

// addGain adds to a finding what a read gains if it then costs so much for each entity.
func (s *series) addGain(in *pattern.Input, finding *pattern.Finding, read latest.Read, msPerEntity float64) {
	rows, entities := s.size(in)
	before, after := entities*probeMS, entities*msPerEntity
	if read.Scans() {
		before = rows * scanMSPerRow
	}
	finding.Benefit += read.Query.Calls * (before - after)
	finding.Speedup = max(finding.Speedup, before/after)
}

func (s *series) calls() (calls float64) {
	for _, read := range s.reads {
		calls += read.Query.Calls
	}
	return calls
}

// savedByKeeping is the time that a table of the latest rows saves over the rewrite.
func (s *series) savedByKeeping(in *pattern.Input) float64 {
	_, entities := s.size(in)
	return s.calls() * entities * (probeMS - keptMSPerEntity)
}

// paysToKeep reports whether the settings or the stated calls suggest that a table of the latest rows is worth it.
func (s *series) paysToKeep(in *pattern.Input, writes float64) bool {
	listed := in.Settings.LastReading.Keep
	_, entities := s.size(in)
	return slices.Contains(listed, s.table.Name.Name) || slices.Contains(listed, s.table.Name.String()) ||
		s.calls() >= minKeptCalls && entities >= minKeptEntities && s.savedByKeeping(in) > writes*keptMSPerWrite
}

// writesByTable counts the calls of the statements that write each table.
func writesByTable(in *pattern.Input) map[*catalog.Table]float64 {
	writes := map[*catalog.Table]float64{}
	for _, query := range in.Queries {
		for _, a := range query.Accesses {
			if a.Action != access.Read {
				writes[a.Table] += query.Calls
			}
		}
	}
	return writes
}
