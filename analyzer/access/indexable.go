package access

import (
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
)

// The planner proves nothing from a longer list, so a partial index on one would go unused.
const maxProvableList = 100

// indexable reports whether an expression may stand in an index: it has no parameter, is
// immutable, and raises for no row. Whatever is not known to be so is not.
func indexable(e *expr) bool {
	return !e.has(func(part *expr) bool { return !safePart(part) })
}

func safePart(e *expr) bool {
	switch e.form {
	case columnForm:
		return e.index != systemColumn && e.typ.Base != "" && !e.isVirtual()
	case stringForm, numberForm, booleanForm, nullForm, testForm, andForm, orForm, notForm, collateForm:
		return true
	case subscriptForm:
		return e.args[0].typ.Array && e.args[1].form == numberForm
	case arrayForm:
		return len(e.args) <= maxProvableList && !slices.ContainsFunc(e.args, func(arg *expr) bool { return arg.typ.Array })
	case choiceForm:
		return all(e.args, func(arg *expr) bool { return convertsSafely(arg, e.typ) })
	case caseForm:
		return all(e.caseResults(), func(result *expr) bool { return convertsSafely(result, e.typ) })
	case castForm:
		return safeCast(e.args[0], e.typ)
	case operatorForm:
		return len(e.args) == 2 && safeOperator(e.name, e.args[0], e.args[1])
	case anyForm, allForm:
		return e.args[1].form == arrayForm && all(e.args[1].args, func(value *expr) bool { return safeOperator(e.name, e.args[0], value) })
	case callForm:
		return e.traits&safe != 0 && (e.traits&declared != 0 || len(e.args) > 0 && safeCall(e.name, e.args))
	}
	return false
}

func (e *expr) isVirtual() bool {
	column := e.declaration()
	return column != nil && column.Virtual
}

func (e *expr) caseResults() []*expr {
	var results []*expr
	for i := 1; i < len(e.args); i += 2 {
		results = append(results, e.args[i])
	}
	return append(results, e.args[len(e.args)-1])
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// convertsSafely holds where the server may bring a value to the type without being asked.
func convertsSafely(value *expr, to *catalog.Type) bool {
	switch {
	case value.form == stringForm:
		_, fixed := literalText(value.name, to)
		return fixed
	case value.form == nullForm || sameType(value.typ, to):
		return to.Base != ""
	case family(to) == numberFamily:
		return family(value.typ) == numberFamily && (value.uncast().isLiteral() || !isType(value.typ, "numeric"))
	}
	return family(to) == textFamily && family(value.typ) == textFamily
}

func safeCast(value *expr, to *catalog.Type) bool {
	from := value.typ
	switch {
	case value.form == stringForm || value.form == nullForm:
		return convertsSafely(value, to) && (to.Defined == nil || isEnum(to))
	case value.form == arrayForm && len(value.args) == 0:
		return true
	case to.Defined != nil && !isEnum(to):
		return false
	case value.uncast().isLiteral() && family(to) == numberFamily:
		return true
	case len(to.Modifiers) > 0:
		return false
	case sameType(from, to):
		return true
	case family(to) == textFamily:
		return family(from) == textFamily || isInteger(from) || isType(from, "uuid", "bool", "numeric", "jsonb")
	case isInteger(from):
		return family(to) == numberFamily && commonType(from, to) == to
	}
	return isType(from, "timestamp") && isType(to, "date", "time")
}

func safeOperator(name string, left, right *expr) bool {
	textual := func(e *expr) bool { return e.form == stringForm || family(e.typ) == textFamily }
	switch name {
	case "=", "<>", "<", "<=", ">", ">=", isDistinct, isNotDistinct:
		typ := commonType(left.typ, right.typ)
		if family(left.typ) == timeFamily && family(right.typ) == timeFamily {
			return isType(left.typ, "timestamptz") == isType(right.typ, "timestamptz")
		}
		return convertsSafely(left, typ) && convertsSafely(right, typ) && !convertsColumn(left, right) && !convertsColumn(right, left)
	case "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*", "^@":
		return textual(left) && right.uncast().form == stringForm && !strings.HasSuffix(right.uncast().name, `\`)
	case "||":
		return textual(left) && textual(right) || isType(left.typ, "tsvector") && isType(right.typ, "tsvector")
	case "->", "->>", "#>", "#>>", "?", "?|", "?&":
		// On json, unlike jsonb, these raise for a document that holds \u0000.
		return isType(left.typ, "jsonb", "hstore")
	case "@>", "<@", "&&":
		return (isType(left.typ, "jsonb") || left.typ.Array) && convertsSafely(right, left.typ)
	case "&", "|", "#":
		return isInteger(left.typ) && isInteger(right.typ)
	case "%", "/":
		return isInteger(left.typ) && integerAtLeast(right, 1)
	}
	return false
}

func convertsColumn(e, other *expr) bool {
	return e.hasForm(columnForm) && convertsOperand(e.typ, other.typ)
}

func integerAtLeast(e *expr, least int) bool {
	n, err := strconv.Atoi(e.uncast().name)
	return e.uncast().isLiteral() && isInteger(e.typ) && err == nil && n >= least
}

func isStringLiteral(e *expr) bool { return e.uncast().form == stringForm }

func safeCall(name string, args []*expr) bool {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "to_tsvector":
		// With one argument it depends on a setting.
		return len(args) == 2 && isStringLiteral(first)
	case "setweight", "regexp_replace":
		return all(args[1:], isStringLiteral)
	case "split_part":
		return integerAtLeast(last, 1)
	case "substr", "substring":
		return all(args[1:], func(arg *expr) bool { return integerAtLeast(arg, 0) })
	case "abs":
		// The least integer has no absolute value.
		return isType(first.typ, "numeric", "float4", "float8")
	case "round", "floor", "ceil", "ceiling", "trunc":
		return family(first.typ) == numberFamily && (len(args) == 1 || integerAtLeast(last, 0))
	case "date_trunc":
		return len(args) == 2 && isType(last.typ, "timestamp") && isTimeUnit(first, "week")
	case "extract", "date_part":
		return isType(last.typ, "timestamp") && isTimeUnit(first, "week", "dow", "isodow", "doy", "epoch") ||
			isType(last.typ, "date") && isTimeUnit(first, "week", "dow", "isodow", "doy", "epoch") && !isClockUnit(first)
	case "timezone":
		return isStringLiteral(first) && isType(last.typ, "timestamp", "timestamptz")
	case "length", "octet_length", "md5":
		return len(args) == 1
	}
	return true
}

func timeUnit(e *expr) string {
	if !isStringLiteral(e) {
		return ""
	}
	return strings.ToLower(e.uncast().name)
}

func isClockUnit(e *expr) bool {
	return slices.Contains([]string{"hour", "minute", "second"}, timeUnit(e))
}

func isTimeUnit(e *expr, more ...string) bool {
	return isClockUnit(e) || slices.Contains(append(more, "year", "quarter", "month", "day"), timeUnit(e))
}
