package cost

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
)

const TrigramOps = "gin_trgm_ops"

var (
	// pathOperators are those that the smaller jsonb_path_ops can serve.
	pathOperators = []string{"@>", "@?", "@@"}
	keyOperators  = []string{"?", "?|", "?&"}
	trigram       = regexp.MustCompile(`[\pL\pN]{3}|^\^?[\pL\pN]{2}`)
)

func searchable(f Filter) bool {
	method, _ := SearchMethod(f)
	return method != ""
}

// SearchMethod returns the kind of index that serves a filter, if one does.
func SearchMethod(f Filter) (method, opclass string) {
	typ := f.Profile.Type
	contains := f.Operator == "@>" || f.Operator == "&&"
	switch {
	case f.Test == access.Match && hasTrigrams(f):
		return GIN, TrigramOps
	case f.Test != access.Search:
		return "", ""
	case typ.Array:
		if contains && f.Profile.Hashable() {
			return GIN, ""
		}
	case typ.Base == "jsonb" && slices.Contains(pathOperators, f.Operator):
		return GIN, "jsonb_path_ops"
	case typ.Base == "jsonb" && slices.Contains(keyOperators, f.Operator),
		typ.Base == "hstore" && (f.Operator == "@>" || slices.Contains(keyOperators, f.Operator)),
		typ.Base == "tsvector" && f.Operator == "@@":
		return GIN, ""
	case typ.Is("inet", "cidr"):
		return gist, "inet_ops"
	case isRange(typ) && (contains || f.Operator == "<@"),
		typ.IsSpatial() && f.Operator == "&&",
		typ.Is("box", "polygon", "circle") && f.Operator == "&&",
		typ.Is("point") && f.Operator == "<@":
		return gist, ""
	}
	return "", ""
}

func isRange(typ *catalog.Type) bool {
	if typ.Defined != nil && typ.Defined.Kind != catalog.DomainType {
		return typ.Defined.Kind == catalog.RangeType
	}
	return strings.HasSuffix(typ.Base, "range")
}

// hasTrigrams is true for a pattern on plain text that no B-tree serves and that is not known to be too short.
func hasTrigrams(f Filter) bool {
	typ := f.Profile.Type
	if typ.Array || typ.Base != "text" && typ.Base != "varchar" ||
		f.Prefixes() && !f.Profile.Long() && !f.Profile.mayBeLong || f.Joined || f.Operator == "^@" {
		return false
	}
	return !slices.ContainsFunc(f.Values, func(v access.Value) bool {
		return v.Kind == access.Constant && !trigram.MatchString(v.Text)
	})
}

// BtreeFindsSubnet is true where the planner turns a test for a given subnet into a range of an existing B-tree.
func (t *Table) BtreeFindsSubnet(f Filter) bool {
	return strings.HasPrefix(f.Operator, "<<") && !f.Joined && slices.ContainsFunc(t.Usable, func(x *Index) bool {
		return x.Method == BTree && len(x.Predicate) == 0 && SameOperand(x.Keys[0].Operand, f.Operand)
	})
}

// isSearchedByPrefix is true when an existing key serves only prefixes, so a pattern that is a parameter is likely one.
func (t *Table) isSearchedByPrefix(operand access.Operand) bool {
	return slices.ContainsFunc(t.ExistingIndexes(), func(x *Index) bool {
		return slices.ContainsFunc(x.Keys, func(k Key) bool {
			return k.PatternOps() && SameOperand(k.Operand, operand)
		})
	})
}
