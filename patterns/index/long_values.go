package index

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/patterns/pattern"
)

// mayBeLong reports whether a B-tree with this key could refuse a write.
func (t *table) mayBeLong(key access.Operand) bool {
	if column := t.columns[key.Column]; column != nil {
		return column.mayBeLong
	}
	return t.input.WhyKeyMayBeLong(t.Table, key) != ""
}

// repeatsOften is true for a key that is no use in a hash index, where an insert walks all the entries of its value.
func (t *table) repeatsOften(f filter) bool {
	const manyRowsPerValue = 10_000
	if f.profile.distinct > 0 {
		return f.profile.isState() || t.rows/f.profile.distinct > manyRowsPerValue
	}
	isWord := func(v access.Value) bool { return v.Kind == access.Constant && stateWord.MatchString(v.Text) }
	return slices.ContainsFunc(f.Values, isWord) || categoryName.MatchString(f.Operand.Expression)
}

// refusesLongValues explains which writes a new index could refuse, or returns "".
func (t *table) refusesLongValues(x *shape) string {
	for _, k := range x.keys {
		var limit, why string
		switch {
		case x.method == btree:
			limit, why = "A B-tree row holds at most 2,704 bytes", t.input.WhyKeyMayBeLong(t.Table, k.Operand)
		case x.method == gin && k.Column == "" && k.Type().Base == "tsvector":
			limit, why = "A tsvector holds at most 1 MB", t.input.WhyDocumentMayBeLong(t.Table, k.Operand)
		case x.method == gin:
			limit, why = "A GIN entry holds at most 2,712 bytes", t.input.WhyElementsMayBeLong(k.Type())
		}
		if why != "" {
			return limit + ", and " + why + ". A longer value fails the build or the write. " +
				"Limit the length in the schema, or allow the hazard if your values are short."
		}
	}
	return ""
}

// mayRaise explains which writes a new index could refuse because of an expression, or returns "".
func (s *shape) mayRaise() string {
	i := slices.IndexFunc(s.keys, func(k key) bool { return k.MayRaise })
	if i < 0 {
		return ""
	}
	return s.keys[i].Expression + " is worked out for every row, and is not known to accept every value. " +
		"A row for which it raises an error fails the build or the write. Allow the hazard if no row can."
}

// hasLongKeys is true when one of the table's scans needs an index that could refuse a write.
func (t *table) hasLongKeys() bool {
	risky := func(key access.Operand) bool { return key.MayRaise || t.mayBeLong(key) }
	return slices.ContainsFunc(t.scans, func(s *scan) bool {
		return s.has(func(f *filter) bool { return risky(f.Operand) }) ||
			slices.ContainsFunc(s.order, func(k access.SortKey) bool { return risky(k.Operand) })
	})
}

// keyBytes is the room that a key needs in a B-tree row. Text with no limit gets enough for any email address.
func (p *profile) keyBytes() int {
	const emailBytes = 320
	if p.maxBytes > pattern.MaxIndexRowBytes {
		return emailBytes
	}
	return p.maxBytes
}
