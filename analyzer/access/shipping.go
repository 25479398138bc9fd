package access

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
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

	replacement *replacement
}

var (
	extensionOfType = map[string]string{
		"citext": "citext", "hstore": "hstore", "ltree": "ltree", "cube": "cube",
		"geometry": "postgis", "geography": "postgis",
		"vector": "vector", "halfvec": "vector", "sparsevec": "vector",
	}
	extensionOfFunction = map[string]string{
		"similarity": "pg_trgm", "word_similarity": "pg_trgm", "strict_word_similarity": "pg_trgm",
		"digest": "pgcrypto", "hmac": "pgcrypto",
		"levenshtein": "fuzzystrmatch", "soundex": "fuzzystrmatch",
		"metaphone": "fuzzystrmatch", "dmetaphone": "fuzzystrmatch",
	}
	stableFunctions = strings.Fields(`now transaction_timestamp statement_timestamp current_setting to_char
		to_date concat concat_ws format unaccent array_to_string age to_jsonb jsonb_build_object`)
)

func (r *relation) describeShipping(schema *catalog.Catalog) {
	if len(schema.Servers) == 0 || !r.Table.HasForeignPart() {
		return
	}
	for _, c := range r.filters {
		if culprit := localPart(c.expr); culprit != "" {
			r.access.Unshipped = append(r.access.Unshipped, r.shipValue(c.expr, culprit))
			continue
		}
		c.Has(func(e *expr) bool {
			if name := extensionOf(e); name != "" && schema.Extension(name) != nil {
				r.access.Unshipped = lists.With(r.access.Unshipped, Unshipped{Culprit: e.Name, Extension: name})
			}
			return false
		})
	}
}

// shipValue moves a value into a scalar subquery, whose result is sent as a parameter.
func (r *relation) shipValue(filter *expr, culprit string) Unshipped {
	b, ok := r.bound(clause{expr: filter})
	if !ok || !r.isColumn(b.operand) || !b.value.Fixed() || !holds(filter.Node, b.value.Node) ||
		b.value.Type.Family() == catalog.OtherFamily {
		return Unshipped{Culprit: culprit}
	}
	// A name brings the C collation with it, even as a parameter, and that stays local.
	if b.value.Type.Is("name") {
		return Unshipped{Culprit: culprit}
	}
	// A subquery prunes partitions only after the scan has connected to every remote server.
	if prunesBy(r.access.Table, b.operand.Name) {
		return Unshipped{Culprit: culprit}
	}
	// The remote server would order text, and fold its case, by its own collation.
	if b.operand.Type.Family() == catalog.TextFamily && !slices.Contains([]string{"=", "<>", "~~", "!~~"}, b.operator) {
		return Unshipped{Culprit: culprit}
	}
	if localPart(resolve.Compare(b.operator, b.operand, resolve.NewExpr(resolve.Parameter, "", b.value.Type))) != "" {
		return Unshipped{Culprit: culprit}
	}
	subquery := &replacement{at: b.value.Node, sql: "(SELECT {filter})"}
	return Unshipped{Culprit: culprit, Rewritten: true, replacement: subquery}
}

// prunesBy reports whether a filter on the column may prune some of the table's partitions.
func prunesBy(table *catalog.Table, column string) bool {
	usesColumn := func(key catalog.IndexKey) bool { return key.Column == column || key.Expr != nil }
	return slices.ContainsFunc(table.Family(), func(member *catalog.Table) bool {
		return member.PartitionKey != nil && slices.ContainsFunc(member.PartitionKey.Keys, usesColumn)
	})
}

// localPart names the innermost part of a filter that no option lets postgres_fdw ship, or returns "".
func localPart(e *expr) string {
	for _, arg := range e.Args {
		if culprit := localPart(arg); culprit != "" {
			return culprit
		}
	}
	switch {
	case e.Form == resolve.Keyword:
		return e.Name
	case e.Form == resolve.Call && !shipsCall(e):
		return e.Name + "()"
	case dependsOnZone(e):
		return "a conversion that depends on the time zone"
	case !e.HasForm(resolve.Column):
		// The planner evaluates any other expression without columns before it sends the query.
	case e.Type.Defined != nil:
		return "the type " + e.Type.SQL
	case e.Form == resolve.Choice, e.Form == resolve.Test && !strings.HasSuffix(e.Name, "NULL"):
		return e.Name
	case e.Form == resolve.Row:
		return "a comparison of rows"
	case e.Form == resolve.Cast &&
		(e.Type.Family() == catalog.TextFamily) != (e.Args[0].Type.Family() == catalog.TextFamily):
		return "a cast to " + e.Type.SQL
	case len(e.Args) != 2 || e.Form != resolve.Operator && e.Form != resolve.Any && e.Form != resolve.All:
	// The trigram operators are only stable. The others take a collation from a constant, which the remote server may
	// not share.
	case e.Is(resolve.Operator, "%", "<%", "%>") && resolve.CommonTypeOf(e.Args).Family() == catalog.TextFamily,
		e.Is(resolve.Operator, "->", "->>", "#>", "#>>", "?", "?|", "?&") && !e.Args[1].HasForm(resolve.Column) &&
			!e.Args[1].Type.IsInteger():
		return "the operator " + e.Name
	}
	return ""
}

func shipsCall(e *expr) bool {
	if e.Traits&catalog.Declared != 0 {
		return e.Traits&(catalog.Inlined|catalog.Safe) == catalog.Inlined|catalog.Safe
	}
	return e.Traits&catalog.Volatile == 0 && !slices.Contains(stableFunctions, e.Name) &&
		(e.Name != "to_tsvector" || len(e.Args) > 1)
}

func dependsOnZone(e *expr) bool {
	zoned := slices.ContainsFunc(e.Args, func(arg *expr) bool { return arg.Type.Is("timestamptz") })
	return zoned && e.Form == resolve.Cast && e.Bare() == e ||
		zoned && e.Is(resolve.Call, "date_trunc", "extract", "date_part") ||
		e.Is(resolve.Operator, "+", "-") && e.Type.Is("timestamptz") ||
		e.Form == resolve.Operator && len(e.Args) == 2 && comparesAcrossZones(e.Args[0], e.Args[1])
}

func comparesAcrossZones(a, b *expr) bool {
	return a.Type.Family() == catalog.TimeFamily && b.Type.Family() == catalog.TimeFamily &&
		a.Type.Is("timestamptz") != b.Type.Is("timestamptz")
}

// extensionOf names the extension that an operator or call belongs to, or returns "".
func extensionOf(e *expr) string {
	if e.Form != resolve.Operator && e.Form != resolve.Any && e.Form != resolve.All && e.Form != resolve.Call {
		return ""
	}
	if name := extensionOfFunction[e.Name[strings.LastIndex(e.Name, ".")+1:]]; name != "" {
		return name
	}
	for _, arg := range e.Args {
		switch name := extensionOfType[arg.Type.Base]; {
		case name == "citext" && e.Form == resolve.Call:
		case name != "":
			return name
		case e.Is(resolve.Operator, "&&", "@>", "<@") && arg.Type.Array && arg.Type.Base == "int4":
			return "intarray"
		}
	}
	return ""
}
