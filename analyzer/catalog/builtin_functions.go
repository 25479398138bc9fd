package catalog

import (
	"slices"
	"strings"
	"sync"

	"schemagen/analyzer/builtin"
	"schemagen/internal/lists"
)

// Traits are what is known of a function. One with none is taken to be stable.
type Traits uint16

// The traits.
const (
	// Safe functions are immutable and cannot raise, for the arguments that the resolver accepts.
	Safe Traits = 1 << iota
	// Strict functions return null for any null argument.
	Strict
	Volatile
	Aggregate
	ReturnsSet
	// Declared functions are the schema's own.
	Declared
	// Inlined functions are replaced by their bodies when a query is planned.
	Inlined
	// Unlisted functions are neither declared nor known to be built in.
	Unlisted
	// Immutable marks a call that the server accepts in an index. Unless it is also Safe, it may raise.
	Immutable
)

// FromArguments stands for a result type that depends on the types of the arguments.
const FromArguments = "*"

// BuiltInFunction returns what all the overloads of a built-in function have in common: their traits, and the name
// of their result type or "" if that is not known.
func BuiltInFunction(name string) (traits Traits, result string) {
	overloads := builtin.Overloads(name)
	if len(overloads) == 0 {
		return Unlisted, ""
	}
	add := func(trait Traits, holds bool) {
		if holds {
			traits |= trait
		}
	}
	add(Safe, slices.Contains(neverRaise, name))
	add(Strict, lists.All(overloads, builtin.Overload.Strict))
	add(Volatile, lists.All(overloads, builtin.Overload.Volatile))
	add(Aggregate, lists.All(overloads, builtin.Overload.Aggregate))
	add(ReturnsSet, slices.ContainsFunc(overloads, builtin.Overload.ReturnsSet))
	if usual, ok := usualResults()[name]; ok {
		return traits, usual
	}
	result = overloads[0].Result
	if !overloads[0].HasFixedResult() ||
		slices.ContainsFunc(overloads, func(o builtin.Overload) bool { return o.Result != result }) {
		return traits, ""
	}
	return traits, result
}

// neverRaise holds the functions that accept every value, which the server's catalog does not record.
var neverRaise = strings.Fields(`initcap ltrim rtrim md5 left right reverse replace translate split_part regexp_replace
	jsonb_typeof jsonb_extract_path jsonb_extract_path_text host length char_length character_length octet_length
	strpos hashtext cardinality array_length sha224 sha256 sha384 sha512 to_tsvector setweight strip starts_with
	isempty lower upper btrim substr substring abs round floor ceil ceiling trunc date_trunc timezone extract
	date_part`)

// usualResults covers the functions whose overloads differ in their results, or return rows.
var usualResults = sync.OnceValue(func() map[string]string {
	results := map[string]string{}
	for result, names := range map[string]string{
		FromArguments: `lower upper btrim substr substring abs round floor ceil ceiling trunc date_trunc timezone sqrt
			power pow exp ln log lag lead first_value last_value nth_value array_append array_remove array_cat
			like_escape
			min max sum avg array_agg any_value bit_and bit_or bit_xor range_intersect_agg generate_series unnest`,
		"text":     "ltrim rtrim string_agg jsonb_each_text json_each_text",
		"int4":     "length",
		"interval": "age",
		"json":     "json_each",
		"jsonb":    "jsonb_each",
		"":         "regexp_matches",
	} {
		for name := range strings.FieldsSeq(names) {
			results[name] = result
		}
	}
	return results
})
