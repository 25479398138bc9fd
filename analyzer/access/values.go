package access

import (
	"regexp"
	"strconv"
	"strings"
)

func valueOf(e *expr) Value {
	value := Value{Kind: Computed, Parameter: parameterIn(e)}
	inner, relations := e.uncast(), e.relations()
	switch {
	case inner.form == parameterForm:
		value.Kind = Parameter
	case inner.form == stringForm && e != inner && family(e.typ) == timeFamily && isClockWord(inner.name):
	case inner.isLiteral():
		value.Kind, value.Text = Constant, inner.name
	case len(relations) > 0:
		value.Kind, value.From = Joined, accessesOf(relations)
		value.trace(e)
		if len(value.From) == 0 && value.Parameter == 0 {
			value.Parameter = parameterIn(opaque(append(relations[0].arguments, origin(inner))...))
		}
		return value
	case inner.form == subqueryForm && inner.index < len(inner.subquery.outputs):
		output := inner.subquery.outputs[inner.index].expr
		value.From, value.Parameter = inner.subquery.accesses(), parameterIn(output)
		value.trace(output)
		inner = origin(output)
	}
	value.AgeSeconds, value.Relative = age(inner)
	return value
}

// trace narrows the value to a table's column, if e is just that.
func (v *Value) trace(e *expr) {
	if access, column := baseColumn(e); access != nil {
		v.From, v.Column = []*Access{access}, column
	}
}

func accessesOf(relations []*relation) []*Access {
	var accesses []*Access
	for _, r := range relations {
		accesses = appendNew(accesses, r.accesses()...)
	}
	return accesses
}

func parameterIn(e *expr) (number int) {
	e.has(func(part *expr) bool {
		if part.form == parameterForm {
			number = part.index
		}
		return number > 0
	})
	return number
}

func isClockWord(text string) bool { return text == "now" || text == "today" }

// age reports whether e is a time computed from the clock, and how many seconds ago it is.
func age(e *expr) (seconds float64, relative bool) {
	switch {
	case e.form == castForm:
		return age(e.args[0])
	case e.form == stringForm:
		return 0, isClockWord(e.name)
	case e.form == keywordForm:
		return 0, family(e.typ) == timeFamily
	case e.is(callForm, "now", "transaction_timestamp", "statement_timestamp", "clock_timestamp"):
		return 0, true
	case e.is(callForm, "date_trunc", "timezone") && len(e.args) > 1:
		return age(e.args[1])
	case e.is(operatorForm, "+", "-") && len(e.args) == 2:
		seconds, relative = age(e.args[0])
		span := duration(e.args[1])
		if family(e.args[1].typ) == numberFamily {
			span *= unitSeconds["day"]
		}
		switch {
		case !relative || span == 0 || family(e.args[1].typ) == timeFamily:
			return 0, relative && family(e.args[1].typ) != timeFamily
		case e.name == "+":
			return seconds - span, true
		}
		return seconds + span, true
	}
	return 0, false
}

var (
	unitSeconds = map[string]float64{
		"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600,
		"d": 86400, "day": 86400, "w": 7 * 86400, "week": 7 * 86400, "mon": 30 * 86400, "month": 30 * 86400,
		"y": 365 * 86400, "yr": 365 * 86400, "year": 365 * 86400,
	}
	intervalPart = regexp.MustCompile(`(-?[\d.]+)(?::(\d+)(?::([\d.]+))?|\s*([a-z]*))`)
)

func secondsPer(unit string) float64 {
	if seconds, ok := unitSeconds[unit]; ok {
		return seconds
	}
	return unitSeconds[strings.TrimSuffix(unit, "s")]
}

// duration is an interval's length in seconds, or a plain number; 0 when the text does not say.
func duration(e *expr) float64 {
	switch {
	case e.form == castForm && e.args[0].form == stringForm:
		// INTERVAL '90' DAY names its unit in the type.
		unit := strings.TrimPrefix(e.typ.SQL, "interval ")
		return intervalSeconds(e.args[0].name, max(1, unitSeconds[unit]))
	case e.form == castForm:
		return duration(e.args[0])
	case e.isLiteral():
		return intervalSeconds(e.name, 1)
	case e.is(operatorForm, "*") && len(e.args) == 2:
		return duration(e.args[0]) * duration(e.args[1])
	case e.is(callForm, "make_interval"):
		total := 0.0
		for i, arg := range e.args {
			if arg.form == opaqueForm && len(arg.args) == 1 {
				total += duration(arg.args[0]) * secondsPer(arg.name)
			} else if i < 7 {
				total += duration(arg) * unitSeconds[[...]string{"year", "mon", "week", "day", "hour", "min", "sec"}[i]]
			}
		}
		return total
	}
	return 0
}

func intervalSeconds(text string, bareUnit float64) (total float64) {
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text, 64)
		return n
	}
	text = strings.ToLower(text)
	if date, clock, _ := strings.Cut(text, "t"); strings.HasPrefix(text, "p") {
		text = strings.ReplaceAll(date[1:], "m", "mon") + clock
	}
	for _, part := range intervalPart.FindAllStringSubmatch(text, -1) {
		switch {
		case part[2] != "":
			total += number(part[1])*3600 + number(part[2])*60 + number(part[3])
		case part[4] == "":
			total += number(part[1]) * bareUnit
		default:
			total += number(part[1]) * secondsPer(part[4])
		}
	}
	return total
}

var anchoredRegexp = regexp.MustCompile(`^\^[\w /@-]([^*?{|][^|]*)?$`)

// patternStart reports whether a pattern is known to start with fixed text, or with a wildcard.
func patternStart(operator string, pattern *expr) (anchored, floating bool) {
	if operator == "%" {
		return false, true
	}
	// A prefix helps only when the planner can work the pattern out.
	planned := len(pattern.relations()) == 0 && !pattern.has(func(e *expr) bool {
		return e.form == subqueryForm || e.is(callForm, "concat", "format")
	})
	if operator == "^@" {
		return planned, false
	}
	head, whole := pattern.uncast(), true
	for head.is(operatorForm, "||") || head.is(callForm, "concat", "format", "lower", "upper", "like_escape") && len(head.args) > 0 {
		whole = whole && head.is(callForm, "lower", "upper", "like_escape")
		head = head.args[0].uncast()
	}
	isLike := strings.HasPrefix(operator, "~~")
	switch {
	case head.form != stringForm:
		return planned && !whole && isLike, false
	case isLike:
		floating = strings.HasPrefix(head.name, "%") || strings.HasPrefix(head.name, "_")
		return planned && !floating && head.name != "", floating
	case head.name == "^" && !whole:
		return planned, false
	}
	anchored = anchoredRegexp.MatchString(head.name)
	return planned && anchored, !anchored
}
