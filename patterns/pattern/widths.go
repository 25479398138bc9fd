package pattern

import (
	"math"
	"slices"

	"schemagen/analyzer/catalog"
)

// UnboundedBytes stands for the size of a type whose values have no limit.
const UnboundedBytes = math.MaxInt32

// FixedWidths holds the size in bytes of each built-in type whose values all have the same size.
var FixedWidths = map[string]int{
	"bool": 1, "char": 1, "int2": 2, "int4": 4, "int8": 8, "oid": 4, "float4": 4, "float8": 8, "money": 8,
	"date": 4, "time": 8, "timetz": 12, "timestamp": 8, "timestamptz": 8, "interval": 16, "uuid": 16,
	"inet": 19, "cidr": 19, "macaddr": 6, "macaddr8": 8, "pg_lsn": 8, "xid8": 8,
}

// MaxBytes is the most that a value of the type can take in an index.
func MaxBytes(typ *catalog.Type) int {
	switch {
	case typ.Array:
	case FixedWidths[typ.Base] > 0:
		return FixedWidths[typ.Base]
	case len(EnumLabels(typ)) > 0:
		return 4
	case len(typ.Modifiers) == 0:
	case typ.Base == "numeric":
		return 8 + typ.Modifiers[0]/2
	case slices.Contains([]string{"varchar", "bpchar"}, typ.Base):
		return 4 + typ.Modifiers[0]*bytesPerChar
	}
	return UnboundedBytes
}

// EnumLabels returns the labels of an enum, or of a domain over one.
func EnumLabels(typ *catalog.Type) []string {
	for typ.Defined != nil && typ.Defined.Kind == "domain" {
		typ = &typ.Defined.Underlying
	}
	if typ.Defined == nil {
		return nil
	}
	return typ.Defined.Labels
}
