package cost

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/patterns/pattern"
)

const (
	MaxRowBytes = pattern.MaxIndexRowBytes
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
	Type *catalog.Type
	// width is the mean size in bytes, and maxBytes the largest that the schema allows.
	width, maxBytes int
	// Distinct is the number of values; 0 when unknown.
	Distinct float64
	measured *stats.Column
	// Tenant marks a column that scopes much of the schema, and reference one that refers to a row of another table.
	Tenant, reference bool
	// serial marks a column that a sequence fills, which is unique even without a constraint.
	serial bool
	// mayBeLong marks a column on which a B-tree could refuse a write.
	mayBeLong bool
}

func profileOfType(typ *catalog.Type) profile {
	p := profile{Type: typ, width: assumedWidth, maxBytes: pattern.MaxBytes(typ), reference: typ.Base == "uuid"}
	switch {
	case typ.Array:
	case pattern.FixedWidths[typ.Base] > 0:
		p.width = p.maxBytes
		if typ.Base == "bool" {
			p.Distinct = 2
		}
	case len(pattern.EnumLabels(typ)) > 0:
		p.width, p.Distinct = p.maxBytes, float64(len(pattern.EnumLabels(typ)))
	case typ.Base == "numeric":
		p.width = 8
	case p.isText() && len(typ.Modifiers) > 0:
		length := typ.Modifiers[0]
		p.width = 1 + min(length, max(assumedWidth, length/4))
		if length == 1 {
			p.Distinct = 4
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
	p.Distinct = float64(len(values))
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
		p.Distinct = column.Distinct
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
	if others := p.Distinct - float64(len(common)); others >= 1 {
		return max(min(rest/others, common[len(common)-1]), joinShare)
	}
	return max(common[len(common)-1], joinShare)
}

func (p *profile) isText() bool { return !p.Type.Array && slices.Contains(textTypes, p.Type.Base) }
func (p *profile) isTime() bool { return !p.Type.Array && slices.Contains(timeTypes, p.Type.Base) }

func (p *profile) isID() bool {
	return p.reference || !p.Type.Array && slices.Contains(idTypes, p.Type.Base)
}

// holdsID is true for a column that by itself tells one row of another table.
func (p *profile) holdsID(name string) bool {
	return p.Type.Base == "uuid" || slices.Contains(idTypes, p.Type.Base) && idName.MatchString(name)
}

// IsState is true for a column known to have few values.
func (p *profile) IsState() bool { return p.Distinct > 0 && p.Distinct <= maxStates }

// unbounded is true when the schema allows a value too large for a B-tree row.
func (p *profile) unbounded() bool { return p.maxBytes > MaxRowBytes }

// Long is true when such values are to be expected: documents, and text that was measured or declared so.
func (p *profile) Long() bool {
	switch {
	case p.Type.Array || p.Type.Base == "jsonb":
		return true
	case p.measured != nil && p.width >= longMeanBytes:
		return p.unbounded()
	default:
		return p.isText() && len(p.Type.Modifiers) > 0 && p.Type.Modifiers[0] >= MaxRowBytes/2
	}
}

// sortable is true for a type that can be a B-tree key.
func (p *profile) sortable(yugabyte bool) bool {
	if p.Long() || yugabyte && !p.Type.KeyableOnYugabyte() {
		return false
	}
	return p.maxBytes < pattern.UnboundedBytes || p.isText() || slices.Contains(otherOrderedTypes, p.Type.Base)
}

// Hashable is true for a type that a hash index can look up. For an array it asks about the elements.
func (p *profile) Hashable() bool {
	return pattern.FixedWidths[p.Type.Base] > 0 || len(pattern.EnumLabels(p.Type)) > 0 ||
		slices.Contains(hashedTypes, p.Type.Base)
}

// KeyBytes is the room that a key needs in a B-tree row. Text with no limit gets enough for any email address.
func (p *profile) KeyBytes() int {
	const emailBytes = 320
	if p.maxBytes > pattern.MaxIndexRowBytes {
		return emailBytes
	}
	return p.maxBytes
}
