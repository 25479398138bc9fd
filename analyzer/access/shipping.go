package access

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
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

func (r *relation) describeShipping(schema *catalog.Catalog) {
	if len(schema.Servers) == 0 || !r.access.Table.HasForeignPart() {
		return
	}
	for _, c := range r.filters {
		if culprit := localPart(c.expr); culprit != "" {
			r.access.Unshipped = append(r.access.Unshipped, r.shipValue(c.expr, culprit))
			continue
		}
		c.has(func(e *expr) bool {
			if name := extensionOf(e); name != "" && schema.Extension(name) != nil {
				r.access.Unshipped = appendNew(r.access.Unshipped, Unshipped{Culprit: e.name, Extension: name})
			}
			return false
		})
	}
}

// shipValue moves a value into a scalar subquery, whose result is sent as a parameter.
func (r *relation) shipValue(filter *expr, culprit string) Unshipped {
	b, ok := r.bound(clause{expr: filter})
	if !ok || !r.isColumn(b.operand) || !b.value.fixed() || !holds(filter.node, b.value.node) || family(b.value.typ) == otherFamily {
		return Unshipped{Culprit: culprit}
	}
	// A name brings the C collation with it, even as a parameter, and that stays local.
	if isType(b.value.typ, "name") {
		return Unshipped{Culprit: culprit}
	}
	// The remote server would order text, and fold its case, by its own collation.
	if family(b.operand.typ) == textFamily && !slices.Contains([]string{"=", "<>", "~~", "!~~"}, b.operator) {
		return Unshipped{Culprit: culprit}
	}
	if parameter := (&expr{form: parameterForm, typ: b.value.typ}); localPart(compare(b.operator, b.operand, parameter)) != "" {
		return Unshipped{Culprit: culprit}
	}
	return Unshipped{Culprit: culprit, Rewritten: true, edit: &edit{at: b.value.node, sql: "(SELECT {filter})"}}
}

// localPart names the innermost part of a filter that no option lets postgres_fdw ship, or returns "".
func localPart(e *expr) string {
	for _, arg := range e.args {
		if culprit := localPart(arg); culprit != "" {
			return culprit
		}
	}
	switch {
	case e.form == keywordForm:
		return e.name
	case e.form == callForm && !shipsCall(e):
		return e.name + "()"
	case dependsOnZone(e):
		return "a conversion that depends on the time zone"
	case !e.hasForm(columnForm):
		// The planner works out the rest before it sends anything.
	case e.typ.Defined != nil:
		return "the type " + e.typ.SQL
	case e.form == choiceForm, e.form == testForm && !strings.HasSuffix(e.name, "NULL"):
		return e.name
	case e.form == rowForm:
		return "a comparison of rows"
	case e.form == castForm && (family(e.typ) == textFamily) != (family(e.args[0].typ) == textFamily):
		return "a cast to " + e.typ.SQL
	case len(e.args) != 2 || e.form != operatorForm && e.form != anyForm && e.form != allForm:
	// The first are stable. The others take a collation from a constant, which the remote server may not share.
	case e.is(operatorForm, "%", "<%", "%>") && family(commonTypeOf(e.args)) == textFamily,
		e.is(operatorForm, "->", "->>", "#>", "#>>", "?", "?|", "?&") && !e.args[1].hasForm(columnForm) && !isInteger(e.args[1].typ):
		return "the operator " + e.name
	}
	return ""
}

func shipsCall(e *expr) bool {
	if e.traits&declared != 0 {
		return e.traits&(inlined|safe) == inlined|safe
	}
	return e.traits&volatile == 0 && !slices.Contains(stableFunctions, e.name) && (e.name != "to_tsvector" || len(e.args) > 1)
}

func dependsOnZone(e *expr) bool {
	zoned := slices.ContainsFunc(e.args, func(arg *expr) bool { return isType(arg.typ, "timestamptz") })
	return zoned && (e.form == castForm && withoutRelabel(e) == e || e.is(callForm, "date_trunc", "extract", "date_part")) ||
		e.is(operatorForm, "+", "-") && isType(e.typ, "timestamptz") ||
		e.form == operatorForm && len(e.args) == 2 && comparesAcrossZones(e.args[0], e.args[1])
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
