package access

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

var (
	operatorWords = map[string]string{"~~": "LIKE", "~~*": "ILIKE", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}
	numberText    = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// canonical prints an expression the same way whether a query or pg_dump wrote it: columns are
// unqualified, and the casts that the server would add by itself are left out.
func canonical(e *expr) string { return format(e.Bare(), catalog.UnknownType) }

// format prints e where the server expects the given type.
func format(e *expr, expected *catalog.Type) string {
	switch e.Form {
	case resolve.Column:
		return quote.Ident(e.Name)
	case resolve.String:
		return formatString(e.Name, expected)
	case resolve.Null:
		return "NULL"
	case resolve.Parameter:
		return "$" + strconv.Itoa(e.Index)
	case resolve.Operator:
		return formatOperator(e)
	case resolve.Any, resolve.All:
		return formatList(e)
	case resolve.Test:
		return nested(e.Args[0].Bare(), catalog.UnknownType) + " " + e.Name
	case resolve.And, resolve.Or:
		return formatConnective(e)
	case resolve.Not:
		return "NOT " + nested(e.Args[0], catalog.BoolType)
	case resolve.Call:
		return formatCall(e)
	case resolve.Choice:
		return e.Name + "(" + formatEach(withoutConversions(e), e.Type) + ")"
	case resolve.Cast:
		if implied(e, expected) {
			return format(e.Args[0], e.Type)
		}
		return formatCast(e)
	case resolve.Collate:
		return nested(e.Args[0], expected) + " COLLATE " + e.Name
	case resolve.Case:
		return formatCase(e)
	case resolve.Row:
		return "ROW(" + formatEach(e.Args, catalog.UnknownType) + ")"
	case resolve.Array:
		return "ARRAY[" + formatEach(e.Args, commonTextOnly(e.Type)) + "]"
	case resolve.Subscript:
		return "(" + canonical(e.Args[0]) + ")[" + canonical(e.Args[1]) + "]"
	}
	return e.Name
}

// nested formats an operand of an operator, in parentheses if it has an operator itself.
func nested(e *expr, expected *catalog.Type) string {
	for e.Form == resolve.Cast && implied(e, expected) {
		e, expected = e.Args[0], e.Type
	}
	text := format(e, expected)
	switch e.Form {
	case resolve.Operator, resolve.Any, resolve.All, resolve.Test, resolve.Not, resolve.Collate:
		return "(" + text + ")"
	}
	return text
}

// implied reports whether the server would give the value this type even without the cast.
func implied(cast *expr, expected *catalog.Type) bool {
	value, to := cast.Args[0], cast.Type
	switch inner := value.Uncast(); {
	case len(to.Modifiers) > 0:
		return false
	case inner.Form == resolve.String && to.IsInteger() && numberText.MatchString(inner.Name) &&
		expected.Family() == catalog.NumberFamily:
		return true
	case inner.Form == resolve.String || inner.Form == resolve.Null ||
		inner.Form == resolve.Number && to.Family() == catalog.NumberFamily:
		return to.SameBase(expected) || to.Is("text", "varchar") && expected.Is("text", "varchar") ||
			to.IsInteger() && expected.IsInteger()
	}
	return false
}

// withoutConversions returns the arguments of COALESCE or a similar form without the casts that bring them to one type.
func withoutConversions(choice *expr) []*expr {
	bare := lists.Map(choice.Args, func(arg *expr) *expr {
		if arg.Form == resolve.Cast && arg.Args[0].Type.IsInteger() && arg.Type.SameBase(choice.Type) &&
			len(arg.Type.Modifiers) == 0 && catalog.CommonType(arg.Args[0].Type, arg.Type) == arg.Type {
			return arg.Args[0]
		}
		return arg.Bare()
	})
	if choice.Name == "NULLIF" && choice.Type.Family() == catalog.TextFamily ||
		resolve.CommonTypeOf(bare).SameBase(choice.Type) {
		return bare
	}
	return choice.Args
}

func formatCast(e *expr) string {
	expected := e.Type
	if e.Args[0].Form != resolve.String {
		expected = catalog.UnknownType
	}
	value := nested(e.Args[0], expected)
	if strings.HasPrefix(value, "-") {
		value = "(" + value + ")"
	}
	if e.Type.IsSpatial() {
		// pg_dump names the schema of PostGIS's types, and queries do not.
		return value + "::" + strings.TrimPrefix(e.Type.SQL, "public.")
	}
	return value + "::" + e.Type.SQL
}

// commonTextOnly returns the type that the elements of an array get without casts: text, or else none.
func commonTextOnly(array *catalog.Type) *catalog.Type {
	if array.Base == "text" {
		return catalog.TextType
	}
	return catalog.UnknownType
}

func formatString(text string, expected *catalog.Type) string {
	if expected.Family() == catalog.NumberFamily && numberText.MatchString(text) {
		return text
	}
	text, _ = resolve.LiteralText(text, expected)
	return quote.Literal(text)
}

func formatEach(values []*expr, expected *catalog.Type) string {
	return strings.Join(lists.Map(values, func(value *expr) string { return format(value, expected) }), ", ")
}

func formatOperator(e *expr) string {
	if len(e.Args) == 1 {
		return e.Name + " " + nested(e.Args[0], catalog.UnknownType)
	}
	name, left, right := e.Name, e.Args[0].Bare(), e.Args[1].Bare()
	commuted := resolve.Commutators[name]
	if commuted != "" && e.Type.Is("bool") && !left.HasForm(resolve.Column) && right.HasForm(resolve.Column) {
		name, left, right = commuted, right, left
	}
	expectLeft, expectRight := typeBeside(right), typeBeside(left)
	switch name {
	case "->", "->>", "?":
		expectRight = catalog.TextType
		if right.Type.IsInteger() {
			expectRight = right.Type
		}
	case "#>", "#>>", "?|", "?&":
		expectRight = catalog.TextType.ArrayOf()
	case "||", "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*":
		if !left.Type.Is("citext") && (e.Type.Is("text") || name != "||") {
			expectLeft, expectRight = catalog.TextType, catalog.TextType
		}
	}
	return nested(left, expectLeft) + " " + cmp.Or(operatorWords[name], name) + " " + nested(right, expectRight)
}

// typeBeside is the type that an untyped constant takes next to e.
func typeBeside(e *expr) *catalog.Type {
	if !e.HasForm(resolve.Column) {
		return catalog.UnknownType
	}
	return e.Type.WithoutModifiers()
}

func formatList(e *expr) string {
	left, list := e.Args[0].Bare(), e.Args[1]
	isList := e.Is(resolve.Any, "=") || e.Is(resolve.All, "<>")
	if !isList || list.Form != resolve.Array {
		quantifier := map[resolve.Form]string{resolve.Any: " ANY (", resolve.All: " ALL ("}[e.Form]
		return nested(left, list.Type.Element()) + " " + e.Name + quantifier + canonical(list) + ")"
	}
	values := lists.Map(list.Args, func(value *expr) string { return nested(value.Bare(), typeBeside(left)) })
	slices.Sort(values)
	values = slices.Compact(values)
	switch {
	case len(values) == 1:
		return nested(left, catalog.UnknownType) + " " + e.Name + " " + values[0]
	case e.Form == resolve.All:
		return nested(left, catalog.UnknownType) + " NOT IN (" + strings.Join(values, ", ") + ")"
	}
	return nested(left, catalog.UnknownType) + " IN (" + strings.Join(values, ", ") + ")"
}

// formatConnective always adds parentheses, so that predicates can be joined with AND.
func formatConnective(e *expr) string {
	parts := lists.Map(terms(e, e.Form), func(term *expr) string {
		return format(simplifyBoolean(term), catalog.BoolType)
	})
	return "(" + strings.Join(parts, map[resolve.Form]string{resolve.And: " AND ", resolve.Or: " OR "}[e.Form]) + ")"
}

func formatCall(e *expr) string {
	if e.Name == "extract" && len(e.Args) == 2 && e.Args[0].IsTimeUnit("week", "dow", "isodow", "doy", "epoch") {
		return "EXTRACT(" + e.Args[0].TimeUnit() + " FROM " + canonical(e.Args[1]) + ")"
	}
	args := lists.Map(e.Args, func(arg *expr) string {
		arg = arg.Bare()
		if arg.Form == resolve.Cast && arg.Type.Is("text") && arg.Args[0].Type.Family() == catalog.TextFamily &&
			e.Is(resolve.Call, "lower", "upper", "btrim", "md5", "to_tsvector") {
			arg = arg.Args[0]
		}
		if e.Name == "to_tsvector" && arg.Uncast() == e.Args[0].Uncast() && arg.IsString() {
			return quote.Literal(strings.TrimPrefix(arg.Uncast().Name, "pg_catalog."))
		}
		if arg.IsString() && arg.Type.Is("text", "regconfig", "char") ||
			arg.Uncast().IsLiteral() && arg.Type.Is("int4") {
			return format(arg, arg.Type)
		}
		return format(arg, catalog.UnknownType)
	})
	name := e.Name
	if !strings.Contains(name, ".") && name != "left" && name != "right" && name != "substring" {
		name = quote.Ident(name)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func formatCase(e *expr) string {
	text := "CASE"
	last := len(e.Args) - 1
	for i := 0; i < last; i += 2 {
		condition := format(simplifyBoolean(e.Args[i]), catalog.BoolType)
		if e.Name == resolve.SimpleCase {
			subject, value := e.Args[i].Args[0], e.Args[i].Args[1]
			if i == 0 {
				text += " " + format(subject, catalog.UnknownType)
			}
			condition = format(value, typeBeside(subject))
		}
		text += " WHEN " + condition + " THEN " + format(e.Args[i+1], e.Type)
	}
	if e.Args[last].Uncast().Form != resolve.Null {
		text += " ELSE " + format(e.Args[last], e.Type)
	}
	return text + " END"
}
