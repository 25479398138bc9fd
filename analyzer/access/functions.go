package access

import (
	"slices"
	"strings"
	"sync"

	"schemagen/analyzer/catalog"
)

// traits are what is known of a function. One with none is taken to be stable.
type traits uint8

const (
	// safe functions are immutable and cannot raise, for the arguments that safeCall accepts.
	safe traits = 1 << iota
	// strict functions return null for any null argument.
	strict
	volatile
	aggregate
	returnsSet
	// declared functions are the schema's own.
	declared
	// inlined functions are replaced by their bodies.
	inlined
	// unlisted functions are in neither the schema nor builtIns.
	unlisted
)

// firstArgument stands for the result type of a function that returns what it is given.
const firstArgument = "*"

type builtIn struct {
	traits traits
	result string
}

var builtIns = sync.OnceValue(func() map[string]builtIn {
	table := map[string]builtIn{}
	add := func(traits traits, result, names string) {
		for name := range strings.FieldsSeq(names) {
			table[name] = builtIn{traits, result}
		}
	}
	add(safe|strict, "text", `lower upper initcap btrim ltrim rtrim md5 left right reverse replace translate split_part
		substr substring regexp_replace jsonb_typeof jsonb_extract_path_text host`)
	add(safe|strict, "int4", "length char_length character_length octet_length strpos hashtext cardinality array_length")
	add(safe|strict, "bytea", "sha224 sha256 sha384 sha512")
	add(safe|strict, "tsvector", "to_tsvector setweight strip")
	add(safe|strict, "jsonb", "jsonb_extract_path")
	add(safe|strict, "bool", "starts_with isempty")
	add(safe|strict, firstArgument, "abs")
	add(safe|strict, "numeric", "extract round floor ceil ceiling trunc")
	add(safe|strict, "float8", "date_part")
	add(safe|strict, "", "date_trunc timezone")
	add(strict, "text", "to_char lpad rpad repeat encode unaccent array_to_string current_setting")
	add(strict, "timestamptz", "to_timestamp now transaction_timestamp statement_timestamp make_timestamptz")
	add(strict, "date", "to_date make_date")
	add(strict, "interval", "make_interval age")
	add(strict, "float8", "sqrt power pow exp ln log")
	add(strict, "int4", "jsonb_array_length json_array_length position")
	add(strict, "jsonb", "to_jsonb")
	add(strict, "tsquery", "to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery")
	add(0, "text", "concat concat_ws format")
	add(0, "text[]", "string_to_array regexp_split_to_array")
	add(0, "jsonb", "jsonb_build_object jsonb_build_array jsonb_set")
	add(0, "int8", "row_number rank dense_rank")
	add(0, firstArgument, "lag lead first_value last_value nth_value array_append array_remove array_cat like_escape")
	add(volatile, "timestamptz", "clock_timestamp")
	add(volatile, "float8", "random random_normal")
	add(volatile, "int8", "nextval currval lastval setval")
	add(volatile, "uuid", "gen_random_uuid uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 uuidv4 uuidv7")
	add(volatile, "", `timeofday set_config pg_sleep pg_notify gen_salt gen_random_bytes pg_advisory_lock pg_advisory_xact_lock
		pg_try_advisory_lock pg_try_advisory_xact_lock pg_advisory_unlock`)
	add(aggregate, "int8", "count regr_count")
	add(aggregate, firstArgument, "min max any_value bit_and bit_or bit_xor range_intersect_agg")
	add(aggregate, "bool", "bool_and bool_or every")
	add(aggregate, "text", "string_agg")
	add(aggregate, "json", "json_agg json_object_agg json_agg_strict")
	add(aggregate, "jsonb", "jsonb_agg jsonb_object_agg jsonb_agg_strict")
	add(aggregate, "", `sum avg array_agg range_agg xmlagg stddev stddev_pop stddev_samp variance var_pop var_samp corr
		covar_pop covar_samp regr_avgx regr_avgy regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy`)
	add(returnsSet, firstArgument, "generate_series")
	add(returnsSet, "int4", "generate_subscripts")
	add(returnsSet, "jsonb", "jsonb_array_elements jsonb_each jsonb_path_query")
	add(returnsSet, "json", "json_array_elements json_each")
	add(returnsSet, "text", `jsonb_array_elements_text json_array_elements_text jsonb_each_text json_each_text
		jsonb_object_keys json_object_keys regexp_split_to_table string_to_table`)
	add(returnsSet, "", `unnest regexp_matches jsonb_to_recordset json_to_recordset jsonb_populate_recordset json_populate_recordset
		each skeys svals st_dump st_dumppoints st_dumprings st_subdivide`)
	return table
})

// resolveCall gives a call its traits and type. The name of a function that is not built in
// is kept as SQL, with its schema, since a migration may run under another search path.
func (b *binder) resolveCall(name catalog.Name, args []*expr) *expr {
	known, isBuiltIn := builtIns()[name.Name]
	if name.Schema == "" || name.Schema == "pg_catalog" {
		if len(args) == 1 && slices.Contains([]string{"date", "text", "int4", "int8", "float8", "timestamptz"}, name.Name) {
			return newExpr(castForm, "", builtInType(name.Name), args...)
		}
		if isBuiltIn {
			e := newExpr(callForm, name.Name, resultType(name.Name, known.result, args), args...)
			e.traits = known.traits
			return e
		}
	}
	if overloads := b.catalog.Overloads(name); len(overloads) > 0 {
		return b.declaredCall(overloads, args)
	}
	e := newExpr(callForm, name.Name, unknownType, args...)
	if name.Schema != "" && name.Schema != "pg_catalog" {
		e.name = name.SQL()
	}
	// An extension's function may be named with the extension's schema.
	e.traits = known.traits&(volatile|aggregate|returnsSet) | unlisted
	return e
}

func resultType(function, result string, args []*expr) *catalog.Type {
	first, last := unknownType, unknownType
	if len(args) > 0 {
		first, last = args[0].typ, args[len(args)-1].typ
	}
	switch function {
	case "lower", "upper", "substr", "substring", "btrim":
		if first.Base != "" && family(first) != textFamily {
			return unknownType
		}
	case "date_trunc":
		if len(args) == 2 && isType(last, "timestamp", "interval") || last.Base == "" && len(args) == 2 {
			return withoutModifiers(last)
		}
		return builtInType("timestamptz")
	case "timezone":
		switch last.Base {
		case "timestamptz", "date":
			return builtInType("timestamp")
		case "timestamp":
			return builtInType("timestamptz")
		}
	case "round", "floor", "ceil", "ceiling", "trunc", "sqrt", "power", "pow", "exp", "ln", "log":
		if isType(first, "numeric") || len(args) == 2 && result == "numeric" {
			return builtInType("numeric")
		}
		return builtInType("float8")
	case "sum", "avg":
		switch {
		case function == "sum" && isType(first, "int2", "int4"):
			return builtInType("int8")
		case isInteger(first):
			return builtInType("numeric")
		}
		return withoutModifiers(first)
	case "array_agg":
		return arrayType(first)
	case "unnest":
		return elementType(first)
	case "generate_series":
		if isType(first, "date") {
			return builtInType("timestamptz")
		}
		return commonTypeOf(args[:min(2, len(args))])
	}
	if result == firstArgument {
		return withoutModifiers(first)
	}
	return builtInType(result)
}

// IsAggregate reports whether a built-in function of that name is an aggregate.
func IsAggregate(name string) bool { return builtIns()[name].traits&aggregate != 0 }
