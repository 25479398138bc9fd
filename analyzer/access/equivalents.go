package access

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// rewriter gives a comparison an equivalent that an index on the bare column can serve.
// An equivalent passes the same rows for every value, in every time zone, whichever type a driver binds.
type rewriter struct {
	*relation
	filter *expr
	bound
}

func isUntyped(e *expr) bool { return e.Form == resolve.Parameter || e.Form == resolve.String }

// hasOpenType reports whether the value's type depends on a parameter without a cast. A driver may bind
// any type that the comparison accepts: 2.5 against an integer, or a timestamp against a date.
func hasOpenType(e *expr) bool {
	return e.Form == resolve.Parameter || e.Form != resolve.Cast && slices.ContainsFunc(e.Args, hasOpenType)
}

// valueIs reports whether the value is sure to have one of the types. A string constant takes the operand's.
func (w rewriter) valueIs(bases ...string) bool {
	if w.value.Form == resolve.String {
		return w.bound.operand.Type.Is(bases...)
	}
	return !hasOpenType(w.value) && w.value.Type.Is(bases...)
}

func (w rewriter) valueIsTime() bool {
	return isUntyped(w.value) || w.value.Type.Family() == catalog.TimeFamily
}

// replace puts the SQL in the filter's place; tests are the operators that it applies to the column.
// In it {typed} is the value, cast to valueType where it would otherwise take another one.
func (w rewriter) replace(o *Obstacle, column *expr, sql string, valueType *catalog.Type, tests ...string) {
	comparison := w.filter.Node.GetAExpr()
	// A subquery that ran twice might give two values, and a collation can change what is equal.
	if !w.filter.DecidesRows || w.value.Node == nil || w.value.HasForm(resolve.Subquery, resolve.Collate) {
		return
	}
	// BETWEEN holds two comparisons, so each can only add to it.
	if strings.Contains(tree.LastWord(comparison.GetName()), "BETWEEN") && !strings.HasPrefix(sql, "{filter}") {
		sql = "{filter} AND " + sql
	}
	operand := comparison.GetLexpr()
	if holds(operand, w.value.Node) {
		operand = comparison.GetRexpr()
	}
	refs := tree.ColumnRefs(operand)
	if len(refs) == 0 || !holds(w.filter.Node, w.value.Node) {
		return
	}
	ref := refs[0]
	typed := "{value}"
	if w.value.Form == resolve.String || hasOpenType(w.value) {
		typed += "::{type}"
	}
	o.replacement = &replacement{
		at:        w.filter.Node,
		sql:       strings.NewReplacer("{typed}", typed, "{op}", w.operator).Replace(sql),
		valueType: valueType.SQL,
		parts:     map[string]*pg.Node{"{column}": ref, "{value}": w.value.Node},
		columns:   map[*pg.ColumnRef]tableColumn{ref.GetColumnRef(): {w.access, column.Name}},
	}
	plain, _ := w.relation.operand(column)
	computed := w.planner.valueOf(w.value)
	computed.Kind, computed.Text = Computed, ""
	for _, operator := range tests {
		o.Plain = append(o.Plain,
			Condition{Test: operatorTests[operator], Operand: plain, Operator: operator, Values: []Value{computed}})
	}
}

// narrow keeps the filter and adds bounds that it implies, for a function that never decreases.
// Both bounds are inclusive, since 'infinity' plus a day is still 'infinity'.
func (w rewriter) narrow(o *Obstacle, column *expr, valueType *catalog.Type, lower, upper string) {
	sql, tests := "{filter}", []string(nil)
	if w.operator == "=" || w.operator[0] == '>' {
		sql, tests = sql+" AND {column} >= "+lower, append(tests, ">=")
	}
	if w.operator == "=" || w.operator[0] == '<' {
		sql, tests = sql+" AND {column} <= "+upper, append(tests, "<=")
	}
	if tests != nil {
		w.replace(o, column, sql, valueType, tests...)
	}
}

func (w rewriter) isPlainComparison() bool {
	return w.operator == "=" || operatorTests[w.operator] == Range
}

func (w rewriter) nullSafeEqual(o *Obstacle) {
	if w.bound.operand.Type.Family() != catalog.OtherFamily && !w.bound.operand.Type.ConvertedBy(w.value.Type) {
		w.replace(o, w.bound.operand, "({column} = {value} OR {column} IS NULL AND {value} IS NULL)",
			w.bound.operand.Type, "=")
	}
}

// Where clocks go back at midnight, the server takes the second midnight for the start of the day.
const clockChange = "interval '3 hours'"

func (w rewriter) localTime(o *Obstacle) {
	f := w.bound.operand
	column := f.Args[len(f.Args)-1]
	if !w.isColumn(column) || !column.Type.Is("timestamptz", "date") || !w.isPlainComparison() {
		return
	}
	isTime := w.valueIsTime()
	switch {
	case f.Form == resolve.Cast && f.Type.Is("date") && isTime:
		day := "{value}::date"
		if w.valueIs("date") {
			day = "{typed}"
		}
		w.narrow(o, column, f.Type, day+" - "+clockChange, day+" + 1")
	case f.Is(resolve.Call, "date_trunc") && len(f.Args) == 2 && isTime && f.Args[0].IsTimeUnit("week"):
		span := strings.Replace("1 "+f.Args[0].TimeUnit(), "1 quarter", "3 months", 1)
		lower := "{value}::timestamptz"
		if w.value.Form != resolve.String && w.valueIs("timestamptz") {
			lower = "{value}"
		}
		upper := lower + " + interval '" + span + "'"
		// An hour is longer where clocks go back by a part of one.
		if f.Args[0].TimeUnit() == "hour" || !f.Args[0].IsClockUnit() {
			lower, upper = lower+" - "+clockChange, upper+" + "+clockChange
		}
		w.narrow(o, column, f.Type, lower, upper)
	case f.Is(resolve.Call, "extract", "date_part") && f.Args[0].TimeUnit() == "year" && w.value.IntegerAtLeast(1000) &&
		!w.value.IntegerAtLeast(9999):
		year, _ := strconv.Atoi(w.value.Uncast().Name)
		w.narrow(o, column, f.Type, fmt.Sprintf("date '%d-01-01' - %s", year, clockChange),
			fmt.Sprintf("date '%d-01-01'", year+1))
	}
}

const (
	uuidText    = `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	integerText = `^(0|-?[1-9][0-9]{0,18})$`
)

func (w rewriter) cast(o *Obstacle) {
	cast, column := w.bound.operand, w.bound.operand.Args[0]
	if len(cast.Type.Modifiers) > 0 || cast.Type.Defined != nil || !w.isPlainComparison() {
		return
	}
	asText := cast.Type.Is("text", "varchar") && w.operator == "=" &&
		(isUntyped(w.value) || w.value.Type.Is("text", "varchar"))
	widens := column.Type.IsInteger() && cast.Type.IsInteger() &&
		catalog.CommonType(column.Type, cast.Type) == cast.Type
	switch {
	case widens && w.value.Form == resolve.Parameter:
		// Adding zero gives an untyped parameter the wider type. A cast would round 2.5.
		w.replace(o, column, "{column} {op} {value} + 0::{type}", cast.Type, w.operator)
	case widens && w.value.Form == resolve.String:
		w.replace(o, column, "{column} {op} {typed}", cast.Type, w.operator)
	case (widens || column.Type.IsInteger() && cast.Type.Is("numeric")) && w.value.Type.IsInteger():
		w.replace(o, column, "{column} {op} {value}", cast.Type, w.operator)
	case !asText:
	case w.value.Form == resolve.String:
		if printsAs(column.Type, w.value.Name) {
			w.replace(o, column, "{column} = {value}", cast.Type, "=")
		}
	// Text that no value of the column prints as must match no row, and must not raise an error.
	case column.Type.Is("uuid"):
		sql := "{column} = CASE WHEN {typed} ~ '" + uuidText + "' THEN {typed}::uuid END"
		w.replace(o, column, sql, catalog.TextType, "=")
	case column.Type.IsInteger():
		w.replace(o, column, "{column} = CASE WHEN {typed} !~ '"+integerText+"' THEN NULL "+
			"WHEN {typed}::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 THEN {typed}::bigint END",
			catalog.TextType, "=")
	}
}

// printsAs reports whether some value of the type prints as exactly the text.
func printsAs(typ *catalog.Type, text string) bool {
	switch {
	case typ.IsInteger():
		n, err := strconv.ParseInt(text, 10, 8*int(typ.Base[3]-'0'))
		return err == nil && strconv.FormatInt(n, 10) == text
	case typ.Is("uuid"):
		return regexp.MustCompile(uuidText).MatchString(text)
	}
	return !typ.Array && typ.IsEnum() && slices.Contains(typ.Defined.Labels, text)
}

func (w rewriter) arithmetic(o *Obstacle) {
	sum := w.bound.operand
	column, term := sum.Args[0], sum.Args[1]
	if sum.Name == "+" && !w.isColumn(column) {
		column, term = term, column
	}
	inverse := map[string]string{"+": " - ", "-": " + "}[sum.Name]
	switch {
	case inverse == "" || !w.isPlainComparison():
	case w.isColumn(term) && column.Fixed():
		w.elapsed(o, term, column)
	case !w.isColumn(column) || !term.Uncast().IsLiteral():
	case column.Type.IsInteger() && term.Type.Is("int4"):
		w.shiftedInteger(o, column, inverse+nested(term, catalog.UnknownType))
	case column.Type.Is("date") && term.Type.Is("int4"):
		w.shiftedDate(o, column, inverse+nested(term, catalog.UnknownType))
	case column.Type.Is("timestamp", "timestamptz") && term.Type.Is("interval"):
		w.shiftedTime(o, column, inverse+"interval "+canonical(term.Uncast()), term)
	// A parameter gets no rewrite here: bound as a float, it makes the server round the sum.
	case column.Type.Is("numeric") && term.Form == resolve.Number &&
		(w.valueIs("numeric") || w.valueIs("int2", "int4", "int8") && term.Type.Is("numeric")):
		w.replace(o, column, "{column} {op} {typed}"+inverse+nested(term, catalog.UnknownType), sum.Type, w.operator)
	}
}

// clampedInteger turns a number of any type, NaN included, into the nearest value in the range of integer.
const clampedInteger = "least(greatest({value}, -2147483648), 2147483647)"

// shiftedInteger computes the bound as a bigint, in which it cannot overflow.
func (w rewriter) shiftedInteger(o *Obstacle, column *expr, shift string) {
	sumType := w.bound.operand.Type
	switch {
	case w.valueIs("int2", "int4"):
		w.replace(o, column, "{column} {op} {typed}::bigint"+shift, sumType, w.operator)
	case hasOpenType(w.value) && !column.Type.Is("int8"):
		limit := clampedInteger + "::bigint" + shift
		w.narrow(o, column, sumType, limit, limit)
	}
}

func (w rewriter) shiftedDate(o *Obstacle, column *expr, shift string) {
	date := catalog.BuiltIn("date")
	switch {
	case w.valueIs("date"):
		w.replace(o, column, "{column} {op} {typed}"+shift, date, w.operator)
	case w.valueIsTime():
		// A timestamp loses its time of day in the cast, so the original filter must stay.
		w.narrow(o, column, date, "{value}::date"+shift, "{value}::date"+shift)
	}
}

func (w rewriter) shiftedTime(o *Obstacle, column *expr, shift string, span *expr) {
	longest, ok := longestUnit(span)
	if !ok || !w.valueIsTime() {
		return
	}
	columnType := column.Type.WithoutModifiers()
	// Days vary in length where there is a time zone, and months always do. Going back need not undo going forward.
	reversible := longest < unitSeconds["month"] && w.valueIs("timestamp")
	if column.Type.Is("timestamptz") {
		reversible = longest < unitSeconds["day"] && (w.valueIs("timestamptz") || hasOpenType(w.value))
	}
	if reversible {
		w.replace(o, column, "{column} {op} {typed}"+shift, columnType, w.operator)
		return
	}
	margin := "interval '4 days'"
	if longest < unitSeconds["month"] {
		margin = clockChange
	}
	w.narrow(o, column, columnType, "{typed}"+shift+" - "+margin, "{typed}"+shift+" + "+margin)
}

// elapsed solves "now() - column < interval" for the column. In a difference of times, a day is 24 hours.
func (w rewriter) elapsed(o *Obstacle, column, clock *expr) {
	longest, ok := longestUnit(w.value)
	if ok && longest < unitSeconds["month"] && column.Type.Is("timestamptz") &&
		(clock.Is(resolve.Call, "now") || clock.Is(resolve.Keyword, "CURRENT_TIMESTAMP")) {
		amount, unit := int64(duration(w.value)), "seconds"
		if amount%3600 == 0 {
			amount, unit = amount/3600, "hours"
		}
		operator := resolve.Commutators[w.operator]
		w.replace(o, column, fmt.Sprintf("{column} %s %s - interval '%d %s'", operator, canonical(clock), amount, unit),
			w.value.Type, operator)
	}
}

var wholeInterval = regexp.MustCompile(`^\d{1,6} ?([a-z]+)$`)

// longestUnit returns the length in seconds of the unit of an interval constant such as '7 days'.
func longestUnit(e *expr) (float64, bool) {
	match := wholeInterval.FindStringSubmatch(strings.ToLower(e.Uncast().Name))
	if !e.IsString() || match == nil || e.Form == resolve.Cast && e.Type.SQL != "interval" || match[1] == "ms" {
		return 0, false
	}
	return secondsPer(match[1]), secondsPer(match[1]) > 0
}

// rowComparison replaces an expanded keyset by the comparison of rows that it spells out.
func (r *relation) rowComparison(o *Obstacle, or, comparison *expr) {
	columns, values := comparison.Args[0].Args, comparison.Args[1].Args
	e := replacement{at: or.Node, parts: map[string]*pg.Node{}, columns: map[*pg.ColumnRef]tableColumn{}}
	// Each use of a key must have the same value. In a normalised query each has its own parameter, so it is not known.
	differs := or.Has(func(part *expr) bool {
		b, ok := r.bound(clause{expr: part})
		for i := range columns {
			if !ok || !resolve.Same(b.operand, columns[i]) {
				continue
			}
			side := part.Node.GetAExpr().GetLexpr()
			if holds(side, b.value.Node) {
				side = part.Node.GetAExpr().GetRexpr()
			}
			if !resolve.Same(b.value, values[i]) || side.GetColumnRef() == nil || !holds(or.Node, b.value.Node) {
				return true
			}
			e.parts[fmt.Sprintf("{column%d}", i)], e.parts[fmt.Sprintf("{value%d}", i)] = side, b.value.Node
			e.columns[side.GetColumnRef()] = tableColumn{r.access, columns[i].Name}
		}
		return false
	})
	condition, ok := r.comparison(comparison)
	if differs || !ok || !or.DecidesRows || len(condition.Row) != len(columns) {
		return
	}
	var left, right []string
	for i := range columns {
		left, right = append(left, fmt.Sprintf("{column%d}", i)), append(right, fmt.Sprintf("{value%d}", i))
	}
	e.sql = "(" + strings.Join(left, ", ") + ") " + comparison.Name + " (" + strings.Join(right, ", ") + ")"
	o.replacement, o.Plain = &e, []Condition{condition}
}
