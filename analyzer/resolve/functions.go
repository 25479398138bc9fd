package resolve

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
)

// resolveCall gives a call its traits and type. The name of a function that is not built in
// is kept as SQL, with its schema, since a migration may run under another search path.
func (b *binder) resolveCall(name catalog.Name, args []*Expr) *Expr {
	traits, result := catalog.BuiltInFunction(name.Name)
	declared := b.Schema.Functions(name)
	// pg_dump names the schema of PostGIS's functions, and queries do not.
	if name.Schema == "" || name.Schema == "pg_catalog" ||
		name.Schema == "public" && strings.HasPrefix(name.Name, "st_") {
		if len(args) == 1 &&
			slices.Contains([]string{"date", "text", "int4", "int8", "float8", "timestamptz"}, name.Name) {
			return NewExpr(Cast, "", catalog.BuiltIn(name.Name), args...)
		}
		overload, exact := exactOverload(name.Name, args)
		ownFits := !exact && slices.ContainsFunc(declared, func(f *catalog.Function) bool {
			return len(f.Arguments) >= len(args)
		})
		if traits&catalog.Unlisted == 0 && !ownFits {
			if result == "" && exact && overload.HasFixedResult() {
				result = overload.Result
			}
			e := NewExpr(Call, name.Name, resultType(name.Name, result, args), args...)
			if e.Traits = traits; exact && overload.Immutable() {
				e.Traits |= catalog.Immutable
			}
			return e
		}
	}
	if len(declared) > 0 {
		return b.declaredCall(declared, args)
	}
	e := NewExpr(Call, name.Name, catalog.UnknownType, args...)
	if name.Schema != "" && name.Schema != "pg_catalog" {
		e.Name = name.SQL()
	}
	// An extension's function may be named with the extension's schema.
	e.Traits = traits&(catalog.Volatile|catalog.Aggregate|catalog.ReturnsSet) | catalog.Unlisted
	return e
}

// resultType is the type of a call to a built-in function. Most that depend on their arguments return the first one's.
func resultType(function, result string, args []*Expr) *catalog.Type {
	if result != catalog.FromArguments {
		return catalog.BuiltIn(result)
	}
	first, last := catalog.UnknownType, catalog.UnknownType
	if len(args) > 0 {
		first, last = args[0].Type, args[len(args)-1].Type
	}
	switch function {
	case "lower", "upper", "substr", "substring", "btrim":
		if first.Base != "" && first.Family() != catalog.TextFamily {
			return catalog.UnknownType
		}
		return catalog.TextType
	case "min", "max":
		if first.Is("varchar") {
			return catalog.TextType
		}
	case "date_trunc":
		if len(args) == 2 && last.Is("timestamp", "interval") || last.Base == "" && len(args) == 2 {
			return last.WithoutModifiers()
		}
		return catalog.BuiltIn("timestamptz")
	case "timezone":
		switch last.Base {
		case "timestamptz", "date":
			return catalog.BuiltIn("timestamp")
		case "timestamp":
			return catalog.BuiltIn("timestamptz")
		}
		return catalog.UnknownType
	case "round", "floor", "ceil", "ceiling", "trunc", "sqrt", "power", "pow", "exp", "ln", "log":
		if first.Is("numeric") || len(args) == 2 && (function == "round" || function == "trunc") {
			return catalog.BuiltIn("numeric")
		}
		return catalog.BuiltIn("float8")
	case "sum", "avg":
		switch {
		case function == "sum" && first.Is("int2", "int4"):
			return catalog.BuiltIn("int8")
		case first.IsInteger():
			return catalog.BuiltIn("numeric")
		}
	case "array_agg":
		return first.ArrayOf()
	case "unnest":
		return first.Element()
	case "generate_series":
		if first.Is("date") {
			return catalog.BuiltIn("timestamptz")
		}
		return CommonTypeOf(args[:min(2, len(args))])
	}
	return first.WithoutModifiers()
}
