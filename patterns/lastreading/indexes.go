package lastreading

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// buildIndexes returns the builds of the indexes that the view and its upkeep rely on.
func (s *series) buildIndexes(in *pattern.Input, view templates.LastReading) []templates.Change {
	var builds []templates.Change
	if s.probeIndex(in.Yugabyte) == nil {
		var spec templates.Index
		for _, column := range view.Entity {
			spec.Keys = append(spec.Keys, templates.IndexKey{Column: column, Hash: in.Yugabyte && !s.table.Colocated})
		}
		spec.Keys = append(spec.Keys, templates.IndexKey{Column: s.time, Descending: true, NullsFirst: true})
		builds = append(builds, in.BuildIndex(s.table, spec))
	}
	// The index above finds nulls in its first column. This one is empty unless there are others.
	if len(view.Nullable) > 0 && (in.Yugabyte || !slices.Equal(view.Nullable, view.Entity[:1])) && !s.hasNullIndex(view.Nullable) {
		tests := make([]string, len(view.Nullable))
		for i, column := range view.Nullable {
			tests[i] = quote.Ident(column) + " IS NULL"
		}
		spec := templates.Index{Keys: []templates.IndexKey{{Column: s.time}}, Predicate: strings.Join(tests, " OR ")}
		builds = append(builds, in.BuildIndex(s.table, spec))
	}
	return builds
}

// probeIndex returns an index that leads to an entity's latest row, and from one entity to the next.
func (s *series) probeIndex(yugabyte bool) *catalog.Index {
	n := len(s.entity)
	for _, candidate := range s.table.Indexes {
		if candidate.Method != "btree" || candidate.Predicate != nil || candidate.Invalid || len(candidate.Keys) <= n {
			continue
		}
		keys := candidate.Keys[:n+1]
		special := slices.ContainsFunc(keys, func(key catalog.IndexKey) bool { return key.Collation != "" || key.Opclass != "" })
		oneWay := yugabyte || !slices.ContainsFunc(keys[:n], func(key catalog.IndexKey) bool {
			return key.Descending != keys[0].Descending || key.Descending != key.NullsFirst
		})
		if !special && oneWay && keys[n].Column == s.time && !keys[n].Hash && slices.Equal(slices.Sorted(slices.Values(keyColumns(keys[:n]))), s.entity) {
			return candidate
		}
	}
	return nil
}

func keyColumns(keys []catalog.IndexKey) []string {
	columns := make([]string, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// hasNullIndex reports whether a partial index holds every row with a null in one of the columns.
func (s *series) hasNullIndex(columns []string) bool {
	return slices.ContainsFunc(s.table.Indexes, func(candidate *catalog.Index) bool {
		if candidate.Predicate == nil || candidate.Invalid {
			return false
		}
		conditions := access.Conditions(s.table, candidate.Predicate)
		arms := [][]access.Condition{conditions}
		if len(conditions) == 1 && conditions[0].Test == access.Or {
			arms = conditions[0].Arms
		}
		return !slices.ContainsFunc(columns, func(column string) bool {
			return !slices.ContainsFunc(arms, func(arm []access.Condition) bool {
				return len(arm) == 1 && arm[0].Test == access.IsNull && arm[0].Operand.Column == column
			})
		})
	})
}
