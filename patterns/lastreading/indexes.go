package lastreading

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// probeIndex is the index that leads to each entity's latest row.
type probeIndex struct {
	latest.Index
	// builds is empty where the table has the index already.
	builds []templates.Change
	// whyLong says why the new index might refuse a write, or is "".
	whyLong string
}

// chooseIndex returns an index of the table's that serves the series, or else a new one.
func (s *series) chooseIndex(in *pattern.Input) probeIndex {
	fixed := s.reads[0].Fixed()
	var hashed *latest.Index
	for _, candidate := range s.table.Indexes {
		index, ok := s.readBackwardsInTime(in, candidate)
		switch {
		case !ok || !lists.All(index.Entity[:len(fixed)], func(c string) bool { return slices.Contains(fixed, c) }):
		case !index.Hashed:
			return probeIndex{Index: index}
		case index.Parent != nil:
			hashed = &index
		}
	}
	if hashed != nil {
		return probeIndex{Index: *hashed}
	}
	index := probeIndex{Index: latest.Index{
		Entity:        lists.With(latest.InTableOrder(s.table, fixed), latest.InTableOrder(s.table, s.entity)...),
		NullTimesLast: s.reads[0].NullTimesLast() && !s.table.Column(s.time).NotNull,
		WithTies:      in.HasWithTies(),
	}}
	var spec templates.Index
	for _, column := range index.Entity {
		spec.Keys = append(spec.Keys, templates.IndexKey{Column: column})
		if why := in.WhyColumnMayBeLong(s.table, column); why != "" {
			index.whyLong = why
		}
	}
	spec.Keys = append(spec.Keys, templates.IndexKey{
		Column: s.time, Descending: true, NullsFirst: !index.NullTimesLast,
	})
	index.builds = []templates.Change{in.BuildIndex(s.table, spec)}
	return index
}

// readBackwardsInTime describes an index that starts with the entity and the time, and reports whether it is one.
func (s *series) readBackwardsInTime(in *pattern.Input, index *catalog.Index) (latest.Index, bool) {
	n := len(s.entity)
	if index.Method != "btree" || index.Predicate != nil || index.Invalid || len(index.Keys) <= n {
		return latest.Index{}, false
	}
	entity, time := index.Keys[:n], index.Keys[n]
	isPlain := func(key catalog.IndexKey) bool { return key.Collation == "" && key.Opclass == "" }
	// One comparison of rows steps to the next entity only if all its keys run the same way.
	runsAlong := func(key catalog.IndexKey) bool {
		defaultNulls := key.NullsFirst == key.Descending
		return entity[0].Hash || key.Descending == entity[0].Descending && defaultNulls
	}
	read := latest.Index{
		Entity:     lists.Map(entity, func(key catalog.IndexKey) string { return key.Column }),
		Descending: entity[0].Descending == time.Descending, NullTimesLast: time.Descending != time.NullsFirst,
		Hashed: entity[0].Hash, WithTies: in.HasWithTies(),
	}
	if read.Hashed {
		read.Parent = lists.First(s.table.Constraints, s.listsEveryEntity)
	}
	return read, s.is(read.Entity, time.Column) && !time.Hash &&
		lists.All(index.Keys[:n+1], isPlain) && lists.All(entity, runsAlong)
}

// listsEveryEntity reports whether a foreign key leads to a table in which all who read the series find every entity.
func (s *series) listsEveryEntity(key *catalog.Constraint) bool {
	if key.Kind != catalog.ForeignKey || !s.is(key.Columns, s.time) || key.References == nil {
		return false
	}
	mayReadParent := func(grant catalog.Grant) bool {
		return grant.Privilege != "select" || key.References.ReadableBy(grant.Role, key.ReferencedColumns...)
	}
	return !key.NotValid && !key.NotEnforced && !key.Deferrable && !key.References.RowSecurity &&
		len(latest.Nullable(s.table, s.entity...)) == 0 && lists.All(s.table.Grants, mayReadParent)
}

// withNullIndex adds an index of the rows with a null in one of the columns, unless another index finds those.
// The probe index does for its first key. The new one is empty until there are such rows.
func (s *series) withNullIndex(in *pattern.Input, index probeIndex, columns []string) []templates.Change {
	if len(columns) == 1 || slices.ContainsFunc(s.table.Indexes, func(x *catalog.Index) bool {
		return holdsNulls(x, columns)
	}) {
		return index.builds
	}
	tests := lists.Map(columns, func(column string) string { return quote.Ident(column) + " IS NULL" })
	spec := templates.Index{Keys: []templates.IndexKey{{Column: s.time}}, Predicate: strings.Join(tests, " OR ")}
	return append(slices.Clip(index.builds), in.BuildIndex(s.table, spec))
}

// holdsNulls reports whether a partial index holds every row with a null in one of the columns.
func holdsNulls(index *catalog.Index, columns []string) bool {
	if index.Predicate == nil || index.Invalid {
		return false
	}
	conditions := access.Conditions(index.Table, index.Predicate)
	arms := [][]access.Condition{conditions}
	if len(conditions) == 1 && conditions[0].Test == access.Or {
		arms = conditions[0].Arms
	}
	return lists.All(columns, func(column string) bool {
		return slices.ContainsFunc(arms, func(arm []access.Condition) bool {
			return len(arm) == 1 && arm[0].Test == access.IsNull && arm[0].Operand.Column == column
		})
	})
}

// addRisk holds a finding whose new index might refuse a write.
func (index probeIndex) addRisk(finding *pattern.Finding) {
	if index.whyLong != "" {
		finding.Hazards = append(finding.Hazards, pattern.LongValues)
		finding.Cost += " The new index refuses a value of more than about 2,700 bytes, and " + index.whyLong + "."
	}
}
