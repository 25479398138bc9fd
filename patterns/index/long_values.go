package index

import (
	"slices"

	"schemagen/patterns/index/cost"

	"schemagen/analyzer/access"
)

// repeatsOften is true for a key that is no use in a hash index, where an insert walks all the entries of its value.
func repeatsOften(t *cost.Table, f cost.Filter) bool {
	const manyRowsPerValue = 10_000
	if f.Profile.Distinct > 0 {
		return f.Profile.IsState() || t.Rows/f.Profile.Distinct > manyRowsPerValue
	}
	isWord := func(v access.Value) bool { return v.Kind == access.Constant && cost.StateWord.MatchString(v.Text) }
	return slices.ContainsFunc(f.Values, isWord) || cost.CategoryName.MatchString(f.Operand.Expression)
}

// refusesLongValues explains which writes a new index could refuse, or returns "".
func refusesLongValues(t *cost.Table, x *cost.Index) string {
	for _, k := range x.Keys {
		var limit, why string
		switch {
		case x.Method == cost.BTree:
			limit, why = "A B-tree row holds at most 2,704 bytes", t.Input.WhyKeyMayBeLong(t.Table, k.Operand)
		case x.Method == cost.GIN && k.Column == "" && k.Type().Base == "tsvector":
			limit, why = "A tsvector holds at most 1 MB", t.Input.WhyDocumentMayBeLong(t.Table, k.Operand)
		case x.Method == cost.GIN:
			limit, why = "A GIN entry holds at most 2,712 bytes", t.Input.WhyElementsMayBeLong(k.Type())
		}
		if why != "" {
			return limit + ", and " + why + ". A longer value fails the build or the write. " +
				"Limit the length in the schema, or allow the hazard if your values are short."
		}
	}
	return ""
}

// mayRaise explains which writes a new index could refuse because of an expression, or returns "".
func mayRaise(s *cost.Index) string {
	i := slices.IndexFunc(s.Keys, func(k cost.Key) bool { return k.MayRaise })
	if i < 0 {
		return ""
	}
	return s.Keys[i].Expression + " is worked out for every row, and is not known to accept every value. " +
		"A row for which it raises an error fails the build or the write. Allow the hazard if no row can."
}

// hasLongKeys is true when one of the table's scans needs an index that could refuse a write.
func hasLongKeys(t *cost.Table) bool {
	risky := func(key access.Operand) bool { return key.MayRaise || t.MayBeLong(key) }
	return slices.ContainsFunc(t.Scans, func(s *cost.Scan) bool {
		return s.Has(func(f *cost.Filter) bool { return risky(f.Operand) }) ||
			slices.ContainsFunc(s.Order, func(k access.SortKey) bool { return risky(k.Operand) })
	})
}
