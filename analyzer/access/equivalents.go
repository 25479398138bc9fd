package access

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// rewriter gives a comparison an equivalent that an index on the bare column can serve.
// An equivalent passes the same rows for every value, in every time zone, whichever type a driver binds.
type rewriter struct {
	*relation
	filter *expr
	bound
}

func isUntyped(e *expr) bool { return e.form == parameterForm || e.form == stringForm }

// hasOpenType reports whether the value's type depends on a parameter without a cast. A driver may bind
// any type that the comparison accepts: 2.5 against an integer, or a timestamp against a date.
func hasOpenType(e *expr) bool {
	return e.form == parameterForm || e.form != castForm && slices.ContainsFunc(e.args, hasOpenType)
}

// valueIs reports whether the value is sure to have one of the types. A string constant takes the operand's.
func (w rewriter) valueIs(bases ...string) bool {
	if w.value.form == stringForm {
		return isType(w.bound.operand.typ, bases...)
	}
	return !hasOpenType(w.value) && isType(w.value.typ, bases...)
}

func (w rewriter) valueIsTime() bool { return isUntyped(w.value) || family(w.value.typ) == timeFamily }

// replace puts the SQL in the filter's place; tests are the operators that it applies to the column.
// In it {typed} is the value, cast to valueType where it would otherwise take another one.
func (w rewriter) replace(o *Obstacle, column *expr, sql string, valueType *catalog.Type, tests ...string) {
	comparison := w.filter.node.GetAExpr()
	// A subquery that ran twice might give two values, and a collation can change what is equal.
	if !w.filter.decidesRows || w.value.node == nil || w.value.hasForm(subqueryForm, collateForm) {
		return
	}
	// BETWEEN holds two comparisons, so each can only add to it.
	if strings.Contains(tree.LastWord(comparison.GetName()), "BETWEEN") && !strings.HasPrefix(sql, "{filter}") {
		sql = "{filter} AND " + sql
	}
	operand := comparison.GetLexpr()
	if holds(operand, w.value.node) {
		operand = comparison.GetRexpr()
	}
	ref := firstColumnRef(operand)
	if ref == nil || !holds(w.filter.node, w.value.node) {
		return
	}
	typed := "{value}"
	if w.value.form == stringForm || hasOpenType(w.value) {
		typed += "::{type}"
	}
	o.edit = &edit{
		at: w.filter.node, sql: strings.NewReplacer("{typed}", typed, "{op}", w.operator).Replace(sql), valueType: valueType.SQL,
		parts:   map[string]*pg.Node{"{column}": ref, "{value}": w.value.node},
		columns: map[*pg.ColumnRef]tableColumn{ref.GetColumnRef(): {w.access, column.name}},
	}
	plain, _ := w.relation.operand(column)
	computed := valueOf(w.value)
	computed.Kind, computed.Text = Computed, ""
	for _, operator := range tests {
		o.Plain = append(o.Plain, Condition{Test: operatorTests[operator], Operand: plain, Operator: operator, Values: []Value{computed}})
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
	if family(w.bound.operand.typ) != otherFamily && !convertsOperand(w.bound.operand.typ, w.value.typ) {
		w.replace(o, w.bound.operand, "({column} = {value} OR {column} IS NULL AND {value} IS NULL)", w.bound.operand.typ, "=")
	}
}

// Where clocks go back at midnight, the server takes the second midnight for the start of the day.
const clockChange = "interval '3 hours'"

func (w rewriter) localTime(o *Obstacle) {
	f := w.bound.operand
	column := f.args[len(f.args)-1]
	if !w.isColumn(column) || !isType(column.typ, "timestamptz", "date") || !w.isPlainComparison() {
		return
	}
	isTime := w.valueIsTime()
	switch {
	case f.form == castForm && isType(f.typ, "date") && isTime:
		day := "{value}::date"
		if w.valueIs("date") {
			day = "{typed}"
		}
		w.narrow(o, column, f.typ, day+" - "+clockChange, day+" + 1")
	case f.is(callForm, "date_trunc") && len(f.args) == 2 && isTime && isTimeUnit(f.args[0], "week"):
		span := strings.Replace("1 "+timeUnit(f.args[0]), "1 quarter", "3 months", 1)
		lower := "{value}::timestamptz"
		if w.value.form != stringForm && w.valueIs("timestamptz") {
			lower = "{value}"
		}
		upper := lower + " + interval '" + span + "'"
		// An hour is longer where clocks go back by a part of one.
		if timeUnit(f.args[0]) == "hour" || !isClockUnit(f.args[0]) {
			lower, upper = lower+" - "+clockChange, upper+" + "+clockChange
		}
		w.narrow(o, column, f.typ, lower, upper)
	case f.is(callForm, "extract", "date_part") && timeUnit(f.args[0]) == "year" && integerAtLeast(w.value, 1000) && !integerAtLeast(w.value, 9999):
		year, _ := strconv.Atoi(w.value.uncast().name)
		w.narrow(o, column, f.typ, fmt.Sprintf("date '%d-01-01' - %s", year, clockChange), fmt.Sprintf("date '%d-01-01'", year+1))
	}
}

const (
	uuidText    = `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	integerText = `^(0|-?[1-9][0-9]{0,18})$`
)

func (w rewriter) cast(o *Obstacle) {
	cast, column := w.bound.operand, w.bound.operand.args[0]
	if len(cast.typ.Modifiers) > 0 || cast.typ.Defined != nil || !w.isPlainComparison() {
		return
	}
	asText := isType(cast.typ, "text", "varchar") && w.operator == "=" && (isUntyped(w.value) || isType(w.value.typ, "text", "varchar"))
	widens := isInteger(column.typ) && isInteger(cast.typ) && commonType(column.typ, cast.typ) == cast.typ
	switch {
	case widens && w.value.form == parameterForm:
		// Adding zero gives an untyped parameter the wider type. A cast would round 2.5.
		w.replace(o, column, "{column} {op} {value} + 0::{type}", cast.typ, w.operator)
	case widens && w.value.form == stringForm:
		w.replace(o, column, "{column} {op} {typed}", cast.typ, w.operator)
	case (widens || isInteger(column.typ) && isType(cast.typ, "numeric")) && isInteger(w.value.typ):
		w.replace(o, column, "{column} {op} {value}", cast.typ, w.operator)
	case !asText:
	case w.value.form == stringForm:
		if printsAs(column.typ, w.value.name) {
			w.replace(o, column, "{column} = {value}", cast.typ, "=")
		}
	// Text that is not how the column prints matches no row, and must not raise.
	case isType(column.typ, "uuid"):
		w.replace(o, column, "{column} = CASE WHEN {typed} ~ '"+uuidText+"' THEN {typed}::uuid END", textType, "=")
	case isInteger(column.typ):
		w.replace(o, column, "{column} = CASE WHEN {typed} !~ '"+integerText+"' THEN NULL "+
			"WHEN {typed}::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 THEN {typed}::bigint END", textType, "=")
	}
}

// printsAs reports whether some value of the type prints as exactly the text.
func printsAs(typ *catalog.Type, text string) bool {
	switch {
	case isInteger(typ):
		n, err := strconv.ParseInt(text, 10, 8*int(typ.Base[3]-'0'))
		return err == nil && strconv.FormatInt(n, 10) == text
	case isType(typ, "uuid"):
		return regexp.MustCompile(uuidText).MatchString(text)
	}
	return !typ.Array && isEnum(typ) && slices.Contains(typ.Defined.Labels, text)
}

func (w rewriter) arithmetic(o *Obstacle) {
	sum := w.bound.operand
	column, term := sum.args[0], sum.args[1]
	if sum.name == "+" && !w.isColumn(column) {
		column, term = term, column
	}
	inverse := map[string]string{"+": " - ", "-": " + "}[sum.name]
	switch {
	case inverse == "" || !w.isPlainComparison():
	case w.isColumn(term) && column.fixed():
		w.elapsed(o, term, column)
	case !w.isColumn(column) || !term.uncast().isLiteral():
	case isInteger(column.typ) && isType(term.typ, "int4"):
		w.shiftedInteger(o, column, inverse+nested(term, unknownType))
	case isType(column.typ, "date") && isType(term.typ, "int4"):
		w.shiftedDate(o, column, inverse+nested(term, unknownType))
	case isType(column.typ, "timestamp", "timestamptz") && isType(term.typ, "interval"):
		w.shiftedTime(o, column, inverse+"interval "+canonical(term.uncast()), term)
	// A parameter gets no rewrite here: bound as a float, it makes the server round the sum.
	case isType(column.typ, "numeric") && term.form == numberForm &&
		(w.valueIs("numeric") || w.valueIs("int2", "int4", "int8") && isType(term.typ, "numeric")):
		w.replace(o, column, "{column} {op} {typed}"+inverse+nested(term, unknownType), sum.typ, w.operator)
	}
}

// clampedInteger turns a number of any type, NaN included, into the nearest value in the range of integer.
const clampedInteger = "least(greatest({value}, -2147483648), 2147483647)"

// shiftedInteger computes the bound as a bigint, in which it cannot overflow.
func (w rewriter) shiftedInteger(o *Obstacle, column *expr, shift string) {
	sumType := w.bound.operand.typ
	switch {
	case w.valueIs("int2", "int4"):
		w.replace(o, column, "{column} {op} {typed}::bigint"+shift, sumType, w.operator)
	case hasOpenType(w.value) && !isType(column.typ, "int8"):
		limit := clampedInteger + "::bigint" + shift
		w.narrow(o, column, sumType, limit, limit)
	}
}

func (w rewriter) shiftedDate(o *Obstacle, column *expr, shift string) {
	date := builtInType("date")
	switch {
	case w.valueIs("date"):
		w.replace(o, column, "{column} {op} {typed}"+shift, date, w.operator)
	case w.valueIsTime():
		// A timestamp loses its time of day in the cast, so the original filter has the last word.
		w.narrow(o, column, date, "{value}::date"+shift, "{value}::date"+shift)
	}
}

func (w rewriter) shiftedTime(o *Obstacle, column *expr, shift string, span *expr) {
	longest, ok := longestUnit(span)
	if !ok || !w.valueIsTime() {
		return
	}
	columnType := withoutModifiers(column.typ)
	// Days vary in length where there is a time zone, and months always do. Going back need not undo going forward.
	reversible := longest < unitSeconds["month"] && w.valueIs("timestamp")
	if isType(column.typ, "timestamptz") {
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

// elapsed turns "now() - column < interval" around. A difference of times counts a day as 24 hours.
func (w rewriter) elapsed(o *Obstacle, column, clock *expr) {
	longest, ok := longestUnit(w.value)
	if ok && longest < unitSeconds["month"] && isType(column.typ, "timestamptz") && (clock.is(callForm, "now") || clock.is(keywordForm, "CURRENT_TIMESTAMP")) {
		amount, unit := int64(duration(w.value)), "seconds"
		if amount%3600 == 0 {
			amount, unit = amount/3600, "hours"
		}
		operator := commutators[w.operator]
		w.replace(o, column, fmt.Sprintf("{column} %s %s - interval '%d %s'", operator, canonical(clock), amount, unit), w.value.typ, operator)
	}
}

var wholeInterval = regexp.MustCompile(`^\d{1,6} ?([a-z]+)$`)

// longestUnit returns the length in seconds of the unit of an interval constant such as '7 days'.
func longestUnit(e *expr) (float64, bool) {
	match := wholeInterval.FindStringSubmatch(strings.ToLower(e.uncast().name))
	if !isStringLiteral(e) || match == nil || e.form == castForm && e.typ.SQL != "interval" || match[1] == "ms" {
		return 0, false
	}
	return secondsPer(match[1]), secondsPer(match[1]) > 0
}

// rowComparison replaces an expanded keyset by the comparison of rows that it spells out.
func (r *relation) rowComparison(o *Obstacle, or, comparison *expr) {
	columns, values := comparison.args[0].args, comparison.args[1].args
	e := edit{at: or.node, parts: map[string]*pg.Node{}, columns: map[*pg.ColumnRef]tableColumn{}}
	// Each use of a key must have the same value, which a normalised query does not show.
	differs := or.has(func(part *expr) bool {
		b, ok := r.bound(clause{expr: part})
		for i := range columns {
			if !ok || !same(b.operand, columns[i]) {
				continue
			}
			side := part.node.GetAExpr().GetLexpr()
			if holds(side, b.value.node) {
				side = part.node.GetAExpr().GetRexpr()
			}
			if !same(b.value, values[i]) || side.GetColumnRef() == nil || !holds(or.node, b.value.node) {
				return true
			}
			e.parts[fmt.Sprintf("{column%d}", i)], e.parts[fmt.Sprintf("{value%d}", i)] = side, b.value.node
			e.columns[side.GetColumnRef()] = tableColumn{r.access, columns[i].name}
		}
		return false
	})
	condition, ok := r.comparison(comparison)
	if differs || !ok || !or.decidesRows || len(condition.Row) != len(columns) {
		return
	}
	var left, right []string
	for i := range columns {
		left, right = append(left, fmt.Sprintf("{column%d}", i)), append(right, fmt.Sprintf("{value%d}", i))
	}
	e.sql = "(" + strings.Join(left, ", ") + ") " + comparison.name + " (" + strings.Join(right, ", ") + ")"
	o.edit, o.Plain = &e, []Condition{condition}
}
