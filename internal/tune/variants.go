package tune

import (
	"cmp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/internal/lists"
	"schemagen/patterns/index/variants"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// mostEntryShare is the share of a row's width up to which a copy of its columns in an index can save reading.
const mostEntryShare = 0.75

// addVariants proposes the B-trees that a form could use.
func (s *search) addVariants(f *form) error {
	if f.query.Ignores(variantPattern) {
		return nil
	}
	for _, use := range f.query.Accesses {
		if !s.takesVariants(use.Table) || use.Action == access.Insert {
			continue
		}
		for _, variant := range variants.Of(s.input, use) {
			if _, err := s.addVariant(use.Table, variant, []*form{f}); err != nil {
				return err
			}
		}
	}
	return nil
}

// takesVariants holds for a table that is large enough to need an index, and can be given one with no hazard.
func (s *search) takesVariants(table *catalog.Table) bool {
	return (table.Kind == catalog.PlainTable || table.Kind == catalog.MaterializedView) &&
		s.rowsOf(table) >= size.TinyRows && s.lab.Catalog.Managed(table).Kind == "" &&
		s.lab.Plan.MayChange(s.cfg, variantPattern, table) && len(table.Doubts) == 0
}

// addVariant returns nil for one that is too wide, or that the schema has.
func (s *search) addVariant(table *catalog.Table, variant variants.Variant, serves []*form) (*index, error) {
	spec := templates.Index{Keys: variant.Keys, Include: variant.Include, Predicate: variant.Predicate()}
	if len(spec.Include) > 0 {
		// Entries with equal keys share their storage, but only in an index that includes nothing.
		allKeys := spec
		allKeys.Include, allKeys.Keys = nil, slices.Concat(spec.Keys, lists.Map(spec.Include, variants.KeyOn))
		if s.sizeOf(table, allKeys, 1) < mostEntryShare*s.sizeOf(table, spec, 1) &&
			variants.CanSort(table, spec.Include) {
			spec = allKeys
		}
		if s.sizeOf(table, spec, 1) > mostEntryShare*float64(s.stats[table.Name].Bytes) && len(spec.Include) > 1 {
			return nil, nil //nolint:nilnil // As the comment says.
		}
	}
	if !variants.Fits(s.input, table, spec) || len(spec.Include) == 0 && spec.Predicate == "" &&
		!slices.ContainsFunc(spec.Keys, isUnusual) && pattern.HasIndexOn(table, spec) {
		return nil, nil //nolint:nilnil // As the comment says.
	}
	x, err := s.candidate(table, spec)
	if err != nil {
		return nil, err
	}
	x.serves, x.conditions = lists.With(x.serves, serves...), variant.Conditions
	return x, nil
}

func isUnusual(key templates.IndexKey) bool { return key != variants.KeyOn(key.Column) }

// addRelatives proposes, for a set of indexes, smaller forms of each and single indexes that could stand for two.
func (s *search) addRelatives(set []*index) error {
	set = filter(set, func(x *index) bool { return x.isBTree() && s.takesVariants(x.table) })
	add := func(from *index, variant variants.Variant, serves []*form) error {
		x, err := s.addVariant(from.table, variant, serves)
		if x != nil {
			x.merged = true
		}
		return err
	}
	var failure error
	for _, x := range set {
		conditions := x.conditions
		if conditions == nil && x.spec.Predicate != "" {
			conditions = []string{x.spec.Predicate}
		}
		for _, keys := range [][]templates.IndexKey{x.spec.Keys, x.spec.Keys[:1]} {
			if s.limited {
				failure = cmp.Or(failure, add(x, variants.Variant{Keys: keys, Conditions: conditions}, x.serves))
			}
		}
		for _, y := range set {
			if y == x || y.table != x.table || y.spec.Keys[0] != x.spec.Keys[0] {
				continue
			}
			both := variants.Variant{Keys: x.spec.Keys, Conditions: conditions}
			wanted := slices.Concat(x.spec.Include, y.columns())
			if x.spec.Predicate != y.spec.Predicate {
				both.Conditions, wanted = nil, slices.Concat(wanted, x.filtered)
			}
			for _, name := range columnNames(x.table) {
				settled := len(both.Conditions) > 0 && !x.holds(name) && !y.holds(name)
				if slices.Contains(wanted, name) && !slices.Contains(both.Keys, variants.KeyOn(name)) && !settled {
					both.Include = append(both.Include, name)
				}
			}
			failure = cmp.Or(failure, add(x, both, slices.Concat(x.serves, y.serves)))
		}
	}
	return failure
}

// applies reports whether the planner could use a partial index for one of a form's scans.
func (x *index) applies(f *form, use *access.Access) bool {
	if x.spec.Predicate == "" {
		return true
	}
	stated := func(predicate string) bool {
		return slices.ContainsFunc(use.Conditions, func(c access.Condition) bool { return c.Predicate == predicate })
	}
	return lists.All(strings.Split(x.spec.Predicate, " AND "), stated) ||
		len(x.conditions) > 0 && lists.All(x.conditions, stated) ||
		(x.offer != nil || x.merged) && slices.Contains(x.serves, f)
}
