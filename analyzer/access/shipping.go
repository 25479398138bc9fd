package access

import (
	"slices"
	"strings"

	"schemagen/analyzer/schema"
)

// Unshipped is a filter that postgres_fdw applies itself, after fetching the rows. It sends
// a remote server only what is immutable, and is built in or part of a listed extension.
type Unshipped struct {
	// Culprit is the function, operator or type that keeps it local.
	Culprit string
	// Extension is set when listing that extension on the server would ship the filter.
	Extension string
	// Rewritten is set when the query's Rewrite ships it.
	Rewritten bool

	edit *edit
}

var (
	extensionOfType = map[string]string{
		"citext": "citext", "hstore": "hstore", "ltree": "ltree", "cube": "cube", "geometry": "postgis", "geography": "postgis",
		"vector": "vector", "halfvec": "vector", "sparsevec": "vector",
	}
	extensionOfFunction = map[string]string{
		"similarity": "pg_trgm", "word_similarity": "pg_trgm", "strict_word_similarity": "pg_trgm", "digest": "pgcrypto", "hmac": "pgcrypto",
		"levenshtein": "fuzzystrmatch", "soundex": "fuzzystrmatch", "metaphone": "fuzzystrmatch", "dmetaphone": "fuzzystrmatch",
	}
	stableFunctions = strings.Fields(`now transaction_timestamp statement_timestamp current_setting to_char to_date concat concat_ws
		format unaccent array_to_string age to_jsonb jsonb_build_object`)
)

func hasForeignRows(table *schema.Table) bool {
	return table.Kind == schema.ForeignTable || slices.ContainsFunc(table.Partitions, hasForeignRows) || slices.ContainsFunc(table.Heirs, hasForeignRows)
}

func (r *relation) describeShipping(catalog *schema.Catalog) {
	if len(catalog.Servers) == 0 || !hasForeignRows(r.access.Table) {
		return
	}
	for _, c := range r.filters {
		if culprit := localPart(c.expr); culprit != "" {
			r.access.Unshipped = append(r.access.Unshipped, r.shipValue(c.expr, culprit))
			continue
		}
		c.has(func(e *expr) bool {
			if name := extensionOf(e); name != "" && catalog.Extension(name) != nil {
				r.access.Unshipped = appendNew(r.access.Unshipped, Unshipped{Culprit: e.name, Extension: name})
			}
			return false
		})
	}
}

// shipValue moves a value into a scalar subquery, whose result is sent as a parameter.
func (r *relation) shipValue(filter *expr, culprit string) Unshipped {
	var o Obstacle
	if b, ok := r.bound(clause{expr: filter}); ok && r.isColumn(b.operand) && b.value.fixed() && localPart(b.value) != "" &&
		family(b.operand.typ) != otherFamily && !isEnum(b.operand.typ) && !comparesAcrossZones(b.operand, b.value) {
		if w := (rewriter{relation: r, filter: filter, bound: b}); w.isPlainComparison() {
			w.replace(&o, b.operand, "{column} {op} (SELECT {value})", b.value.typ)
		}
	}
	return Unshipped{Culprit: culprit, Rewritten: o.edit != nil, edit: o.edit}
}

// localPart names what no option lets postgres_fdw ship, or returns "".
func localPart(filter *expr) (culprit string) {
	filter.has(func(e *expr) bool {
		zoned := slices.ContainsFunc(e.args, func(arg *expr) bool { return isType(arg.typ, "timestamptz") })
		switch {
		case e.form == keywordForm:
			culprit = e.name
		case e.form == callForm && (e.traits&(volatile|declared) != 0 && e.traits&safe == 0 || slices.Contains(stableFunctions, e.name)),
			e.is(callForm, "date_trunc", "extract", "date_part") && zoned, e.is(callForm, "to_tsvector") && len(e.args) == 1:
			culprit = e.name + "()"
		case slices.ContainsFunc(e.args, isStableCall):
			// The name inside says more.
		case e.form == castForm && zoned && withoutRelabel(e) == e, e.is(operatorForm, "+", "-") && isType(e.typ, "timestamptz"),
			e.form == operatorForm && len(e.args) == 2 && isType(e.typ, "bool") && comparesAcrossZones(e.args[0], e.args[1]):
			culprit = "a conversion that depends on the time zone"
		case e.is(operatorForm, "%", "<%", "%>") && len(e.args) == 2 && family(commonTypeOf(e.args)) == textFamily:
			culprit = "the operator " + e.name
		case (e.form == operatorForm || e.form == anyForm || e.form == allForm) && len(e.args) == 2 && e.args[0].hasForm(columnForm) != e.args[1].hasForm(columnForm):
			if typ := commonTypeOf(e.args); isEnum(typ) {
				culprit = "the type " + typ.SQL
			}
		}
		return culprit != ""
	})
	return culprit
}

func isStableCall(e *expr) bool {
	return e.form == keywordForm || e.form == callForm && slices.Contains(stableFunctions, e.name)
}

func comparesAcrossZones(a, b *expr) bool {
	return family(a.typ) == timeFamily && family(b.typ) == timeFamily && isType(a.typ, "timestamptz") != isType(b.typ, "timestamptz")
}

// extensionOf names the extension that an operator or call belongs to, or returns "".
func extensionOf(e *expr) string {
	if e.form != operatorForm && e.form != anyForm && e.form != allForm && e.form != callForm {
		return ""
	}
	if name := extensionOfFunction[e.name[strings.LastIndex(e.name, ".")+1:]]; name != "" {
		return name
	}
	for _, arg := range e.args {
		switch name := extensionOfType[arg.typ.Base]; {
		case name == "citext" && e.form == callForm:
		case name != "":
			return name
		case e.is(operatorForm, "&&", "@>", "<@") && arg.typ.Array && arg.typ.Base == "int4":
			return "intarray"
		}
	}
	return ""
}
