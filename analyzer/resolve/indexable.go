package resolve

import (
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// The planner proves nothing from a longer list, so a partial index on one would go unused.
const maxProvableList = 100

// Indexable reports whether an expression may stand in an index: it has no parameter, is
// immutable, and raises for no row. When in doubt, it says no.
func (e *Expr) Indexable() bool {
	return !e.Has(func(part *Expr) bool { return !safePart(part) })
}

func safePart(e *Expr) bool {
	switch e.Form {
	case Column:
		return e.Index != SystemColumn && e.Type.Base != "" && !e.IsVirtual()
	case String, Number, Boolean, Null, Test, And, Or, Not, Collate:
		return true
	case Subscript:
		return e.Args[0].Type.Array && e.Args[1].Form == Number
	case Array:
		return len(e.Args) <= maxProvableList &&
			!slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.Array })
	case Choice:
		return lists.All(e.Args, func(arg *Expr) bool { return convertsSafely(arg, e.Type) })
	case Case:
		return lists.All(e.CaseResults(), func(result *Expr) bool { return convertsSafely(result, e.Type) })
	case Cast:
		return safeCast(e.Args[0], e.Type)
	case Operator:
		return len(e.Args) == 2 && safeOperator(e.Name, e.Args[0], e.Args[1])
	case Any, All:
		return e.Args[1].Form == Array &&
			lists.All(e.Args[1].Args, func(value *Expr) bool { return safeOperator(e.Name, e.Args[0], value) })
	case Call:
		return e.Traits&catalog.Safe != 0 &&
			(e.Traits&catalog.Declared != 0 || len(e.Args) > 0 && safeCall(e.Name, e.Args))
	}
	return false
}

// IsVirtual holds for a virtual generated column, which cannot be indexed.
func (e *Expr) IsVirtual() bool {
	column := e.Declaration()
	return column != nil && column.Virtual
}

// CaseResults returns what each branch of a CASE gives, the default last.
func (e *Expr) CaseResults() []*Expr {
	var results []*Expr
	for i := 1; i < len(e.Args); i += 2 {
		results = append(results, e.Args[i])
	}
	return append(results, e.Args[len(e.Args)-1])
}

// convertsSafely holds where an implicit cast of the value to the type is immutable and cannot raise.
func convertsSafely(value *Expr, to *catalog.Type) bool {
	switch {
	case value.Form == String:
		_, fixed := LiteralText(value.Name, to)
		return fixed
	case value.Form == Null || value.Type.SameBase(to):
		return to.Base != ""
	case to.Family() == catalog.NumberFamily:
		return value.Type.Family() == catalog.NumberFamily && (value.Uncast().IsLiteral() || !value.Type.Is("numeric"))
	}
	return to.Family() == catalog.TextFamily && value.Type.Family() == catalog.TextFamily
}

func safeCast(value *Expr, to *catalog.Type) bool {
	from := value.Type
	switch {
	case value.Form == String || value.Form == Null:
		return convertsSafely(value, to) && (to.Defined == nil || to.IsEnum())
	case value.Form == Array && len(value.Args) == 0:
		return true
	case to.Defined != nil && !to.IsEnum():
		return false
	case value.Uncast().IsLiteral() && to.Family() == catalog.NumberFamily:
		return true
	case len(to.Modifiers) > 0:
		return false
	case from.SameBase(to):
		return true
	case to.Family() == catalog.TextFamily:
		return from.Family() == catalog.TextFamily || from.IsInteger() || from.Is("uuid", "bool", "numeric", "jsonb")
	case from.IsInteger():
		return to.Family() == catalog.NumberFamily && catalog.CommonType(from, to) == to
	}
	return from.Is("timestamp") && to.Is("date", "time")
}

func safeOperator(name string, left, right *Expr) bool {
	textual := func(e *Expr) bool { return e.Form == String || e.Type.Family() == catalog.TextFamily }
	switch name {
	case "=", "<>", "<", "<=", ">", ">=", IsDistinct, IsNotDistinct:
		typ := catalog.CommonType(left.Type, right.Type)
		if left.Type.Family() == catalog.TimeFamily && right.Type.Family() == catalog.TimeFamily {
			return left.Type.Is("timestamptz") == right.Type.Is("timestamptz")
		}
		return convertsSafely(left, typ) && convertsSafely(right, typ) && !convertsColumn(left, right) &&
			!convertsColumn(right, left)
	case "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*", "^@":
		return textual(left) && right.Uncast().Form == String && !strings.HasSuffix(right.Uncast().Name, `\`)
	case "||":
		return textual(left) && textual(right) || left.Type.Is("tsvector") && right.Type.Is("tsvector")
	case "->", "->>", "#>", "#>>", "?", "?|", "?&":
		// On json, unlike jsonb, these raise for a document that holds \u0000.
		return left.Type.Is("jsonb", "hstore")
	case "@>", "<@", "&&":
		return (left.Type.Is("jsonb") || left.Type.Array) && convertsSafely(right, left.Type)
	case "&", "|", "#":
		return left.Type.IsInteger() && right.Type.IsInteger()
	case "%", "/":
		return left.Type.IsInteger() && right.IntegerAtLeast(1)
	}
	return false
}

func convertsColumn(e, other *Expr) bool {
	return e.HasForm(Column) && e.Type.ConvertedBy(other.Type)
}

// IntegerAtLeast holds for an integer constant that is not less than least.
func (e *Expr) IntegerAtLeast(least int) bool {
	n, err := strconv.Atoi(e.Uncast().Name)
	return e.Uncast().IsLiteral() && e.Type.IsInteger() && err == nil && n >= least
}

// IsString holds for a quoted constant, perhaps cast.
func (e *Expr) IsString() bool { return e.Uncast().Form == String }

func safeCall(name string, args []*Expr) bool {
	first, last := args[0], args[len(args)-1]
	switch name {
	case "to_tsvector":
		// With one argument it depends on a setting.
		return len(args) == 2 && first.IsString()
	case "setweight", "regexp_replace":
		return lists.All(args[1:], (*Expr).IsString)
	case "split_part":
		return last.IntegerAtLeast(1)
	case "substr", "substring":
		return lists.All(args[1:], func(arg *Expr) bool { return arg.IntegerAtLeast(0) })
	case "abs":
		// The least integer has no absolute value.
		return first.Type.Is("numeric", "float4", "float8")
	case "round", "floor", "ceil", "ceiling", "trunc":
		return first.Type.Family() == catalog.NumberFamily && (len(args) == 1 || last.IntegerAtLeast(0))
	case "date_trunc":
		return len(args) == 2 && last.Type.Is("timestamp") && first.IsTimeUnit("week")
	case "extract", "date_part":
		return last.Type.Is("timestamp") && first.IsTimeUnit("week", "dow", "isodow", "doy", "epoch") ||
			last.Type.Is("date") && first.IsTimeUnit("week", "dow", "isodow", "doy", "epoch") && !first.IsClockUnit()
	case "timezone":
		return first.IsString() && last.Type.Is("timestamp", "timestamptz")
	case "length", "octet_length", "md5":
		return len(args) == 1
	}
	return true
}

// TimeUnit returns the unit that a constant such as 'day' names, in lower case.
func (e *Expr) TimeUnit() string {
	if !e.IsString() {
		return ""
	}
	return strings.ToLower(e.Uncast().Name)
}

// IsClockUnit holds for a constant that names a unit shorter than a day.
func (e *Expr) IsClockUnit() bool {
	return slices.Contains([]string{"hour", "minute", "second"}, e.TimeUnit())
}

// IsTimeUnit holds for a constant that names a common unit of time, or one of more.
func (e *Expr) IsTimeUnit(more ...string) bool {
	return e.IsClockUnit() || slices.Contains(append(more, "year", "quarter", "month", "day"), e.TimeUnit())
}
