package catalog

import (
	"slices"
	"strings"
)

// Types that are shared, and so must never be changed.
var (
	UnknownType = &Type{}
	BoolType    = BuiltIn("bool")
	TextType    = BuiltIn("text")
)

// BuiltIn returns a built-in type by its name in pg_type, with [] after it for an array.
func BuiltIn(base string) *Type {
	if element, ok := strings.CutSuffix(base, "[]"); ok {
		return BuiltIn(element).ArrayOf()
	}
	if standard, ok := StandardNames[base]; ok && base != "bpchar" {
		return &Type{SQL: strings.Replace(standard, "%", "", 1), Base: base}
	}
	return &Type{SQL: base, Base: base}
}

// ArrayOf returns the type of an array of t.
func (t *Type) ArrayOf() *Type {
	if t.Base == "" || t.Array {
		return t
	}
	array := *t
	array.SQL, array.Array, array.Bracketed = t.SQL+"[]", true, true
	return &array
}

// Element returns the type of an array's elements, and UnknownType for any other type.
func (t *Type) Element() *Type {
	switch {
	case !t.Array:
		return UnknownType
	case !strings.HasSuffix(t.SQL, "[]"):
		return BuiltIn(t.Base)
	}
	element := *t
	element.SQL, element.Array, element.Bracketed = strings.TrimSuffix(t.SQL, "[]"), false, false
	return &element
}

// Family groups the types that the server converts among by implicit casts.
type Family uint8

// The families.
const (
	OtherFamily Family = iota
	NumberFamily
	TextFamily
	TimeFamily
	// ScalarFamily holds the other types that are known not to be rows or arrays.
	ScalarFamily
)

// Where two numbers or two times meet, the one that is listed earlier is converted to the other.
var familyMembers = [...][]string{
	NumberFamily: {"int2", "int4", "int8", "numeric", "float4", "float8"},
	TextFamily:   {"name", "varchar", "bpchar", "citext", "text"},
	TimeFamily:   {"date", "timestamp", "timestamptz"},
	ScalarFamily: {
		"bool", "uuid", "bytea", "json", "jsonb", "interval", "time", "timetz", "inet", "cidr", "tsvector", "tsquery",
	},
}

// Family returns the type's family.
func (t *Type) Family() Family {
	for family, members := range familyMembers {
		if t.Is(members...) {
			return Family(family)
		}
	}
	if t.IsEnum() && !t.Array {
		return ScalarFamily
	}
	return OtherFamily
}

// Is reports whether t is one of the built-in types, or a domain over one.
func (t *Type) Is(bases ...string) bool { return !t.Array && slices.Contains(bases, t.Base) }

// IsInteger is true for smallint, integer and bigint.
func (t *Type) IsInteger() bool { return t.Is("int2", "int4", "int8") }

// IsSpatial is true for the types of PostGIS.
func (t *Type) IsSpatial() bool { return t.Is("geometry", "geography") }

// IsEnum is true for an enum, and for an array of one.
func (t *Type) IsEnum() bool { return t.Defined != nil && t.Defined.Kind == "enum" }

// SameBase reports whether two types are the same, apart from modifiers and domains.
func (t *Type) SameBase(other *Type) bool { return t.Base == other.Base && t.Array == other.Array }

// CommonType is the type that UNION, CASE or COALESCE makes of two.
func CommonType(a, b *Type) *Type {
	family := a.Family()
	switch members := familyMembers[family]; {
	case a.Base == "":
		return b
	case family == b.Family() && (family == NumberFamily || family == TimeFamily) &&
		slices.Index(members, b.Base) > slices.Index(members, a.Base):
		return b
	case a.SameBase(b) && a.SQL != b.SQL && family != OtherFamily && !a.IsEnum():
		return BuiltIn(a.Base)
	}
	return a
}

// WithoutModifiers returns a scalar type without its length, precision or domain.
func (t *Type) WithoutModifiers() *Type {
	if len(t.Modifiers) == 0 && t.Defined == nil || t.Family() == OtherFamily || t.IsEnum() {
		return t
	}
	return BuiltIn(t.Base)
}

// ConvertedBy reports whether a comparison with a value of the other type makes the server convert t.
// It then converts the operand in every row, so no index on the operand applies.
func (t *Type) ConvertedBy(other *Type) bool {
	switch {
	case t.IsInteger():
		return other.Is("numeric", "float4", "float8")
	case t.Is("numeric"):
		return other.Is("float4", "float8")
	case t.Is("bpchar", "citext"):
		return other.Is("text")
	}
	return t.Is("varchar") && other.Is("bpchar")
}
