package catalog

import (
	"strings"
	"sync"
)

// Traits are what is known of a function. One with none is taken to be stable.
type Traits uint8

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
)

// FromArguments stands for a result type that depends on the types of the arguments.
const FromArguments = "*"

// BuiltInFunction returns a built-in function's traits, and the name of its result type or "" if that is not known.
func BuiltInFunction(name string) (traits Traits, result string) {
	if known, ok := builtIns()[name]; ok {
		return known.traits, known.result
	}
	return Unlisted, ""
}

type builtIn struct {
	traits Traits
	result string
}

var builtIns = sync.OnceValue(func() map[string]builtIn {
	table := map[string]builtIn{}
	add := func(traits Traits, result, names string) {
		for name := range strings.FieldsSeq(names) {
			table[name] = builtIn{traits, result}
		}
	}
	add(Safe|Strict, "text", `initcap ltrim rtrim md5 left right reverse replace translate split_part
		regexp_replace jsonb_typeof jsonb_extract_path_text host`)
	add(Safe|Strict, "int4",
		"length char_length character_length octet_length strpos hashtext cardinality array_length")
	add(Safe|Strict, "bytea", "sha224 sha256 sha384 sha512")
	add(Safe|Strict, "tsvector", "to_tsvector setweight strip")
	add(Safe|Strict, "jsonb", "jsonb_extract_path")
	add(Safe|Strict, "bool", "starts_with isempty")
	add(Safe|Strict, FromArguments, `lower upper btrim substr substring abs round floor ceil ceiling trunc
		date_trunc timezone`)
	add(Safe|Strict, "numeric", "extract")
	add(Safe|Strict, "float8", "date_part")
	add(Strict, "text", "to_char lpad rpad repeat encode unaccent array_to_string current_setting")
	add(Strict, "timestamptz", "to_timestamp now transaction_timestamp statement_timestamp make_timestamptz")
	add(Strict, "date", "to_date make_date")
	add(Strict, "interval", "make_interval age")
	add(Strict, FromArguments, "sqrt power pow exp ln log")
	add(Strict, "int4", "jsonb_array_length json_array_length position")
	add(Strict, "jsonb", "to_jsonb")
	add(Strict, "tsquery", "to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery")
	add(0, "text", "concat concat_ws format")
	add(0, "text[]", "string_to_array regexp_split_to_array")
	add(0, "jsonb", "jsonb_build_object jsonb_build_array jsonb_set")
	add(0, "json", "json_build_object json_build_array to_json")
	add(0, "int8", "row_number rank dense_rank")
	add(0, FromArguments, "lag lead first_value last_value nth_value array_append array_remove array_cat like_escape")
	add(Volatile, "timestamptz", "clock_timestamp")
	add(Volatile, "float8", "random random_normal")
	add(Volatile, "int8", "nextval currval lastval setval")
	add(Volatile, "uuid", "gen_random_uuid uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 uuidv4 uuidv7")
	add(Volatile, "", `timeofday set_config pg_sleep pg_notify gen_salt gen_random_bytes pg_advisory_lock
		pg_advisory_xact_lock pg_try_advisory_lock pg_try_advisory_xact_lock pg_advisory_unlock`)
	add(Aggregate, "int8", "count regr_count")
	add(Aggregate, FromArguments, "min max sum avg array_agg any_value bit_and bit_or bit_xor range_intersect_agg")
	add(Aggregate, "bool", "bool_and bool_or every")
	add(Aggregate, "text", "string_agg")
	add(Aggregate, "json", "json_agg json_object_agg json_agg_strict")
	add(Aggregate, "jsonb", "jsonb_agg jsonb_object_agg jsonb_agg_strict")
	add(Aggregate, "", `range_agg xmlagg stddev stddev_pop stddev_samp variance var_pop var_samp corr
		covar_pop covar_samp regr_avgx regr_avgy regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy`)
	add(ReturnsSet, FromArguments, "generate_series unnest")
	add(ReturnsSet, "int4", "generate_subscripts")
	add(ReturnsSet, "jsonb", "jsonb_array_elements jsonb_each jsonb_path_query")
	add(ReturnsSet, "json", "json_array_elements json_each")
	add(ReturnsSet, "text", `jsonb_array_elements_text json_array_elements_text jsonb_each_text json_each_text
		jsonb_object_keys json_object_keys regexp_split_to_table string_to_table`)
	add(ReturnsSet, "", `regexp_matches jsonb_to_recordset json_to_recordset jsonb_populate_recordset
		json_populate_recordset each skeys svals st_dump st_dumppoints st_dumprings st_subdivide`)
	return table
})
