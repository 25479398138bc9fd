package rewrite

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	rules "schemagen/analyzer/idiom/rewrite"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

func needsOf(changes []rules.Change) (needs []rules.Need) {
	for _, c := range changes {
		needs = append(needs, c.Needs...)
	}
	return needs
}

func isMet(in *pattern.Input, n rules.Need) bool {
	return n.Met() || in.Sizes.Of(n.Table).Class == size.Tiny
}

// canBuild reports whether the index for a need would be online, within the budget and free of hazards.
func canBuild(in *pattern.Input, n rules.Need) bool {
	table, spec := n.Table, indexFor(n)
	counted := slices.DeleteFunc(slices.Clone(table.Indexes), func(index *catalog.Index) bool { return index.Unique })
	if most := in.Settings.Indexes.MaxPerTable; most != nil && len(counted) >= *most {
		return false
	}
	keyable := func(key templates.IndexKey) bool {
		typ := &table.Column(key.Column).Type
		return in.WhyColumnMayBeLong(table, key.Column) == "" && typ.Family() != catalog.OtherFamily &&
			(!in.Yugabyte || typ.KeyableOnYugabyte())
	}
	if table.HasForeignPart() || len(table.Doubts) > 0 || in.Catalog.Managed(table).Reason() != "" ||
		!lists.All(spec.Keys, keyable) {
		return false
	}
	// This input claims no names for the real one.
	trial := pattern.Input{Dialect: in.Dialect, Catalog: in.Catalog, NewDatabase: in.NewDatabase}
	build := pattern.Finding{Changes: []templates.Change{trial.BuildIndex(table, spec)}}
	return len(build.WithBuildHazards().Hazards) == 0
}

// indexFor returns the plainest index that meets a need. One that is read in order must skip no rows,
// so it has the query's other equalities too.
func indexFor(n rules.Need) templates.Index {
	var spec templates.Index
	columns := n.Keys
	if len(n.Order) > 0 {
		isConstant := func(column string) bool { return slices.Contains(n.Tested, column) }
		columns = slices.Concat(slices.DeleteFunc(slices.Clone(n.Fixed), isConstant), n.Keys)
		spec.Predicate = strings.Join(n.Predicates, " AND ")
	}
	for _, column := range columns {
		spec.Keys = append(spec.Keys, templates.IndexKey{Column: column})
	}
	for _, key := range n.Order {
		spec.Keys = append(spec.Keys, templates.IndexKey{Column: key.Column, Descending: key.Descending,
			NullsFirst: key.NullsFirst})
	}
	return spec
}

// missingIndexes returns a build for each need that neither the catalog nor a planned index meets.
// It also returns the planned ones with these.
func missingIndexes(in *pattern.Input, needs []rules.Need, planned ...*catalog.Index) (
	builds []templates.Change, all []*catalog.Index,
) {
	for _, n := range needs {
		serves := func(index *catalog.Index) bool { return index.Table == n.Table && n.ServedBy(index) }
		if isMet(in, n) || slices.ContainsFunc(planned, serves) {
			continue
		}
		spec := indexFor(n)
		builds = append(builds, in.BuildIndex(n.Table, spec))
		planned = append(planned, &catalog.Index{Table: n.Table, Method: "btree",
			Keys: lists.Map(spec.Keys, catalogKey)})
	}
	return builds, planned
}

// lateIndexes returns a finding's MissingIndexes.
func lateIndexes(needs []rules.Need) func(*pattern.Input) []templates.Change {
	return func(in *pattern.Input) []templates.Change {
		builds, _ := missingIndexes(in, needs)
		return builds
	}
}

func catalogKey(key templates.IndexKey) catalog.IndexKey {
	return catalog.IndexKey{Column: key.Column, Descending: key.Descending, NullsFirst: key.NullsFirst}
}
