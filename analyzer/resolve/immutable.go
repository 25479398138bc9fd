package resolve

import (
	"slices"
	"strings"

	"schemagen/analyzer/builtin"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// Immutable reports whether the server accepts an expression in an index, although it may raise for some row.
// When in doubt, it says no.
func (e *Expr) Immutable() bool {
	return !e.Has(func(part *Expr) bool { return !safePart(part) && !immutablePart(part) })
}

func immutablePart(e *Expr) bool {
	switch e.Form {
	case Call:
		return e.Traits&catalog.Immutable != 0
	case Operator:
		overload, ok := exactOverload(e.Name, e.Args)
		return ok && overload.Immutable()
	case Cast:
		return e.Type.Defined == nil && e.Args[0].Type.Defined == nil && e.Args[0].HasForm(Column) &&
			immutableCast(nameOfType(e.Args[0].Type), nameOfType(e.Type))
	}
	return false
}

func immutableCast(from, to string) bool {
	find := func(name, result string, arguments ...string) (builtin.Overload, bool) {
		for _, o := range builtin.Overloads(name) {
			if o.Result == result && slices.Equal(o.Arguments, arguments) {
				return o, true
			}
		}
		return builtin.Overload{}, false
	}
	if cast, listed := find(builtin.Cast, to, from); listed {
		return cast.Immutable()
	}
	// Any other cast goes through text.
	output, _ := find(builtin.ToText, "text", from)
	input, _ := find(builtin.FromText, to)
	return output.Immutable() && input.Immutable()
}

func nameOfType(t *catalog.Type) string {
	if t.Array {
		return t.Base + "[]"
	}
	return t.Base
}

// exactOverload finds the built-in function or operator that takes the arguments as they are. It finds none
// that needs an implicit cast, which pg_dump would print, so that an index would not be recognised in a dump.
func exactOverload(name string, args []*Expr) (builtin.Overload, bool) {
	var fitting []builtin.Overload
	for _, o := range builtin.Overloads(name) {
		if slices.EqualFunc(o.Arguments, args, fitsParameter) {
			fitting = append(fitting, o)
		}
	}
	isGeneric := func(o builtin.Overload) bool {
		return slices.ContainsFunc(o.Arguments, func(typ string) bool { return strings.HasPrefix(typ, "any") })
	}
	if !lists.All(fitting, isGeneric) {
		fitting = slices.DeleteFunc(fitting, isGeneric)
	}
	if len(fitting) != 1 {
		return builtin.Overload{}, false
	}
	return fitting[0], true
}

func fitsParameter(parameter string, arg *Expr) bool {
	typ := arg.Type
	switch {
	case arg.Form == String:
		return parameter == "text" || parameter == "text[]" || parameter == "regconfig"
	case parameter == "text":
		return typ.Is("text", "varchar")
	case parameter == "anyarray" || parameter == "anycompatiblearray":
		return typ.Array
	case parameter == "anyrange":
		return !typ.Array && strings.HasSuffix(typ.Base, "range") && !strings.HasSuffix(typ.Base, "multirange")
	}
	return parameter == "any" || typ.Base != "" && parameter == nameOfType(typ)
}
