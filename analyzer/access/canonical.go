package access

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

var (
	operatorWords = map[string]string{"~~": "LIKE", "~~*": "ILIKE", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}
	numberText    = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// canonical spells an expression the same way whether a query or pg_dump wrote it: columns are
// unqualified, and the casts that the server would add by itself are left out.
func canonical(e *expr) string { return spell(withoutRelabel(e), unknownType) }

// spell prints e where the server expects the given type.
func spell(e *expr, expected *catalog.Type) string {
	switch e.form {
	case columnForm:
		return quote.Ident(e.name)
	case stringForm:
		return spellString(e.name, expected)
	case nullForm:
		return "NULL"
	case parameterForm:
		return "$" + strconv.Itoa(e.index)
	case operatorForm:
		return spellOperator(e)
	case anyForm, allForm:
		return spellList(e)
	case testForm:
		return nested(withoutRelabel(e.args[0]), unknownType) + " " + e.name
	case andForm, orForm:
		return spellConnective(e)
	case notForm:
		return "NOT " + nested(e.args[0], boolType)
	case callForm:
		return spellCall(e)
	case choiceForm:
		return e.name + "(" + spellEach(withoutConversions(e), e.typ) + ")"
	case castForm:
		if implied(e, expected) {
			return spell(e.args[0], e.typ)
		}
		return spellCast(e)
	case collateForm:
		return nested(e.args[0], expected) + " COLLATE " + e.name
	case caseForm:
		return spellCase(e)
	case rowForm:
		return "ROW(" + spellEach(e.args, unknownType) + ")"
	case arrayForm:
		return "ARRAY[" + spellEach(e.args, commonTextOnly(e.typ)) + "]"
	case subscriptForm:
		return "(" + canonical(e.args[0]) + ")[" + canonical(e.args[1]) + "]"
	}
	return e.name
}

// nested is spell for an argument of an operator.
func nested(e *expr, expected *catalog.Type) string {
	for e.form == castForm && implied(e, expected) {
		e, expected = e.args[0], e.typ
	}
	text := spell(e, expected)
	switch e.form {
	case operatorForm, anyForm, allForm, testForm, notForm, collateForm:
		return "(" + text + ")"
	}
	return text
}

// implied reports whether the server would make the same of the value without its cast.
func implied(cast *expr, expected *catalog.Type) bool {
	value, to := cast.args[0], cast.typ
	switch inner := value.uncast(); {
	case len(to.Modifiers) > 0:
		return false
	case inner.form == stringForm && isInteger(to) && numberText.MatchString(inner.name) && family(expected) == numberFamily:
		return true
	case inner.form == stringForm || inner.form == nullForm || inner.form == numberForm && family(to) == numberFamily:
		return sameType(to, expected) || isType(to, "text", "varchar") && isType(expected, "text", "varchar") ||
			isInteger(to) && isInteger(expected)
	}
	return false
}

// withoutConversions returns the arguments of COALESCE and its kin without the casts that bring them to one type.
func withoutConversions(choice *expr) []*expr {
	bare := tree.Map(choice.args, func(arg *expr) *expr {
		if arg.form == castForm && isInteger(arg.args[0].typ) && sameType(arg.typ, choice.typ) && len(arg.typ.Modifiers) == 0 &&
			commonType(arg.args[0].typ, arg.typ) == arg.typ {
			return arg.args[0]
		}
		return withoutRelabel(arg)
	})
	if choice.name == "NULLIF" && family(choice.typ) == textFamily || sameType(commonTypeOf(bare), choice.typ) {
		return bare
	}
	return choice.args
}

func spellCast(e *expr) string {
	expected := e.typ
	if e.args[0].form != stringForm {
		expected = unknownType
	}
	value := nested(e.args[0], expected)
	if strings.HasPrefix(value, "-") {
		value = "(" + value + ")"
	}
	return value + "::" + e.typ.SQL
}

// commonTextOnly lets an array drop its elements' casts where text is what it would be anyway.
func commonTextOnly(array *catalog.Type) *catalog.Type {
	if array.Base == "text" {
		return textType
	}
	return unknownType
}

func spellString(text string, expected *catalog.Type) string {
	if family(expected) == numberFamily && numberText.MatchString(text) {
		return text
	}
	text, _ = literalText(text, expected)
	return quote.Literal(text)
}

func spellEach(values []*expr, expected *catalog.Type) string {
	return strings.Join(tree.Map(values, func(value *expr) string { return spell(value, expected) }), ", ")
}

func spellOperator(e *expr) string {
	if len(e.args) == 1 {
		return e.name + " " + nested(e.args[0], unknownType)
	}
	name, left, right := e.name, withoutRelabel(e.args[0]), withoutRelabel(e.args[1])
	if commuted := commutators[name]; commuted != "" && isType(e.typ, "bool") && !left.hasForm(columnForm) && right.hasForm(columnForm) {
		name, left, right = commuted, right, left
	}
	expectLeft, expectRight := typeBeside(right), typeBeside(left)
	switch name {
	case "->", "->>", "?":
		expectRight = textType
		if isInteger(right.typ) {
			expectRight = right.typ
		}
	case "#>", "#>>", "?|", "?&":
		expectRight = arrayType(textType)
	case "||", "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*":
		if !isType(left.typ, "citext") && (isType(e.typ, "text") || name != "||") {
			expectLeft, expectRight = textType, textType
		}
	}
	return nested(left, expectLeft) + " " + cmp.Or(operatorWords[name], name) + " " + nested(right, expectRight)
}

// typeBeside is the type that an untyped constant takes next to e.
func typeBeside(e *expr) *catalog.Type {
	if !e.hasForm(columnForm) {
		return unknownType
	}
	return withoutModifiers(e.typ)
}

func spellList(e *expr) string {
	left, list := withoutRelabel(e.args[0]), e.args[1]
	isList := e.is(anyForm, "=") || e.is(allForm, "<>")
	if !isList || list.form != arrayForm {
		quantifier := map[form]string{anyForm: " ANY (", allForm: " ALL ("}[e.form]
		return nested(left, elementType(list.typ)) + " " + e.name + quantifier + canonical(list) + ")"
	}
	values := tree.Map(list.args, func(value *expr) string { return nested(withoutRelabel(value), typeBeside(left)) })
	slices.Sort(values)
	values = slices.Compact(values)
	switch {
	case len(values) == 1:
		return nested(left, unknownType) + " " + e.name + " " + values[0]
	case e.form == allForm:
		return nested(left, unknownType) + " NOT IN (" + strings.Join(values, ", ") + ")"
	}
	return nested(left, unknownType) + " IN (" + strings.Join(values, ", ") + ")"
}

// spellConnective always adds parentheses, so that predicates can be joined with AND.
func spellConnective(e *expr) string {
	parts := tree.Map(terms(e, e.form), func(term *expr) string { return spell(simplifyBoolean(term), boolType) })
	return "(" + strings.Join(parts, map[form]string{andForm: " AND ", orForm: " OR "}[e.form]) + ")"
}

func spellCall(e *expr) string {
	if e.name == "extract" && len(e.args) == 2 && isTimeUnit(e.args[0], "week", "dow", "isodow", "doy", "epoch") {
		return "EXTRACT(" + timeUnit(e.args[0]) + " FROM " + canonical(e.args[1]) + ")"
	}
	args := tree.Map(e.args, func(arg *expr) string {
		arg = withoutRelabel(arg)
		if arg.form == castForm && isType(arg.typ, "text") && family(arg.args[0].typ) == textFamily &&
			e.is(callForm, "lower", "upper", "btrim", "md5", "to_tsvector") {
			arg = arg.args[0]
		}
		if e.name == "to_tsvector" && arg.uncast() == e.args[0].uncast() && isStringLiteral(arg) {
			return quote.Literal(strings.TrimPrefix(arg.uncast().name, "pg_catalog."))
		}
		if isStringLiteral(arg) && isType(arg.typ, "text", "regconfig", "char") || arg.uncast().isLiteral() && isType(arg.typ, "int4") {
			return spell(arg, arg.typ)
		}
		return spell(arg, unknownType)
	})
	name := e.name
	if !strings.Contains(name, ".") && name != "left" && name != "right" && name != "substring" {
		name = quote.Ident(name)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func spellCase(e *expr) string {
	text := "CASE"
	last := len(e.args) - 1
	for i := 0; i < last; i += 2 {
		condition := spell(simplifyBoolean(e.args[i]), boolType)
		if e.name == simpleCase {
			subject, value := e.args[i].args[0], e.args[i].args[1]
			if i == 0 {
				text += " " + spell(subject, unknownType)
			}
			condition = spell(value, typeBeside(subject))
		}
		text += " WHEN " + condition + " THEN " + spell(e.args[i+1], e.typ)
	}
	if e.args[last].uncast().form != nullForm {
		text += " ELSE " + spell(e.args[last], e.typ)
	}
	return text + " END"
}
