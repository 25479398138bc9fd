package index

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/patterns/pattern"
)

const (
	maxRowBytes = pattern.MaxIndexRowBytes
	// longMeanBytes is the mean width from which some values are almost sure to exceed that.
	longMeanBytes = 256
	// maxStates is the most values that a column can have and still count as a state.
	maxStates    = 20
	assumedWidth = 32
)

var (
	textTypes = []string{"text", "varchar", "bpchar", "citext", "name"}
	timeTypes = []string{"timestamp", "timestamptz", "date"}
	// hashedTypes vary in size and have a hash operator class, alone or as an array's elements.
	hashedTypes = []string{"text", "varchar", "bpchar", "citext", "numeric", "bytea", "jsonb"}
	idTypes     = []string{"int4", "int8", "uuid"}
	// otherOrderedTypes have a B-tree operator class too; "" is an unknown type, which the query compares.
	otherOrderedTypes = []string{"numeric", "bytea", "bit", "varbit", "ltree", ""}
)

// profile is what the advisor knows or assumes about a column or expression.
type profile struct {
	typ *catalog.Type
	// width is the mean size in bytes, and maxBytes the largest that the schema allows.
	width, maxBytes int
	// distinct is the number of values; 0 when unknown.
	distinct float64
	measured *stats.Column
	// tenant marks a column that scopes much of the schema, and reference one that refers to a row of another table.
	tenant, reference bool
	// serial marks a column that a sequence fills, which is unique even without a constraint.
	serial bool
	// mayBeLong marks a column on which a B-tree could refuse a write.
	mayBeLong bool
}

func profileOfType(typ *catalog.Type) profile {
	p := profile{typ: typ, width: assumedWidth, maxBytes: pattern.MaxBytes(typ), reference: typ.Base == "uuid"}
	switch {
	case typ.Array:
	case pattern.FixedWidths[typ.Base] > 0:
		p.width = p.maxBytes
		if typ.Base == "bool" {
			p.distinct = 2
		}
	case len(pattern.EnumLabels(typ)) > 0:
		p.width, p.distinct = p.maxBytes, float64(len(pattern.EnumLabels(typ)))
	case typ.Base == "numeric":
		p.width = 8
	case p.isText() && len(typ.Modifiers) > 0:
		length := typ.Modifiers[0]
		p.width = 1 + min(length, max(assumedWidth, length/4))
		if length == 1 {
			p.distinct = 4
		}
	}
	return p
}

// limitTo narrows the profile by a check constraint that lists the column's values.
func (p *profile) limitTo(values []access.Value, validated bool) {
	longest := 0
	for _, value := range values {
		if value.Kind != access.Constant {
			return
		}
		longest = max(longest, len(value.Text)+1)
	}
	p.distinct = float64(len(values))
	if validated && p.isText() {
		p.width, p.maxBytes = min(p.width, longest), min(p.maxBytes, longest)
	}
}

func (p *profile) measure(column stats.Column) {
	p.measured = &column
	if column.Width > 0 {
		p.width = column.Width
	}
	if column.Distinct > 0 {
		p.distinct = column.Distinct
	}
}

// rarest is the share of the rows that the least common value has, or the assumed one if the skew is unknown.
// Statistics hold no values, and a query that picks rows by a state usually wants a rare one.
func (p *profile) rarest(assumed float64) float64 {
	if p.measured == nil || len(p.measured.Frequencies) == 0 {
		return assumed
	}
	common, rest := p.measured.Frequencies, 1-p.measured.NullFraction
	for _, share := range common {
		rest -= share
	}
	if others := p.distinct - float64(len(common)); others >= 1 {
		return max(min(rest/others, common[len(common)-1]), joinShare)
	}
	return max(common[len(common)-1], joinShare)
}

func (p *profile) isText() bool { return !p.typ.Array && slices.Contains(textTypes, p.typ.Base) }
func (p *profile) isTime() bool { return !p.typ.Array && slices.Contains(timeTypes, p.typ.Base) }

func (p *profile) isID() bool {
	return p.reference || !p.typ.Array && slices.Contains(idTypes, p.typ.Base)
}

// holdsID is true for a column that by itself tells one row of another table.
func (p *profile) holdsID(name string) bool {
	return p.typ.Base == "uuid" || slices.Contains(idTypes, p.typ.Base) && idName.MatchString(name)
}

// isState is true for a column known to have few values.
func (p *profile) isState() bool { return p.distinct > 0 && p.distinct <= maxStates }

// unbounded is true when the schema allows a value too large for a B-tree row.
func (p *profile) unbounded() bool { return p.maxBytes > maxRowBytes }

// long is true when such values are to be expected: documents, and text that was measured or declared so.
func (p *profile) long() bool {
	switch {
	case p.typ.Array || p.typ.Base == "jsonb":
		return true
	case p.measured != nil && p.width >= longMeanBytes:
		return p.unbounded()
	default:
		return p.isText() && len(p.typ.Modifiers) > 0 && p.typ.Modifiers[0] >= maxRowBytes/2
	}
}

// sortable is true for a type that can be a B-tree key.
func (p *profile) sortable(yugabyte bool) bool {
	if p.long() || yugabyte && !p.typ.KeyableOnYugabyte() {
		return false
	}
	return p.maxBytes < pattern.UnboundedBytes || p.isText() || slices.Contains(otherOrderedTypes, p.typ.Base)
}

// hashable is true for a type that a hash index can look up. For an array it asks about the elements.
func (p *profile) hashable() bool {
	return pattern.FixedWidths[p.typ.Base] > 0 || len(pattern.EnumLabels(p.typ)) > 0 ||
		slices.Contains(hashedTypes, p.typ.Base)
}
