package access

import (
	"regexp"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
)

func (p *planner) valueOf(e *expr) Value {
	value := Value{Kind: Computed, Parameter: parameterIn(e)}
	inner, relations := e.Uncast(), e.Relations()
	switch {
	case inner.Form == resolve.Parameter:
		value.Kind = Parameter
	case inner.Form == resolve.String && e != inner && e.Type.Family() == catalog.TimeFamily && isClockWord(inner.Name):
	case inner.IsLiteral():
		value.Kind, value.Text = Constant, inner.Name
	case len(relations) > 0:
		value.Kind, value.From = Joined, p.accesses(relations)
		value.trace(p.columnOf(e))
		if len(value.From) == 0 && value.Parameter == 0 {
			value.Parameter = parameterIn(resolve.NewOpaque(append(relations[0].Arguments, inner.Origin())...))
		}
		return value
	case inner.Form == resolve.Subquery && inner.Index < len(inner.Subquery.Outputs):
		output := inner.Subquery.Outputs[inner.Index].Expr
		value.From, value.Parameter = p.accesses(inner.Subquery.Relations), parameterIn(output)
		value.trace(p.columnOf(output))
		inner = output.Origin()
	}
	value.AgeSeconds, value.Relative = age(inner)
	return value
}

// trace narrows the value to a table's column, if it is just that.
func (v *Value) trace(column tableColumn) {
	if column.access != nil {
		v.From, v.Column = []*Access{column.access}, column.name
	}
}

func parameterIn(e *expr) (number int) {
	e.Has(func(part *expr) bool {
		if part.Form == resolve.Parameter {
			number = part.Index
		}
		return number > 0
	})
	return number
}

func isClockWord(text string) bool { return text == "now" || text == "today" }

// age reports whether e is a time computed from the clock, and how many seconds ago it is.
func age(e *expr) (seconds float64, relative bool) {
	switch {
	case e.Form == resolve.Cast:
		return age(e.Args[0])
	case e.Form == resolve.String:
		return 0, isClockWord(e.Name)
	case e.Form == resolve.Keyword:
		return 0, e.Type.Family() == catalog.TimeFamily
	case e.Is(resolve.Call, "now", "transaction_timestamp", "statement_timestamp", "clock_timestamp"):
		return 0, true
	case e.Is(resolve.Call, "date_trunc", "timezone") && len(e.Args) > 1:
		return age(e.Args[1])
	case e.Is(resolve.Operator, "+", "-") && len(e.Args) == 2:
		seconds, relative = age(e.Args[0])
		span := duration(e.Args[1])
		if e.Args[1].Type.Family() == catalog.NumberFamily {
			span *= unitSeconds["day"]
		}
		switch {
		case !relative || span == 0 || e.Args[1].Type.Family() == catalog.TimeFamily:
			return 0, relative && e.Args[1].Type.Family() != catalog.TimeFamily
		case e.Name == "+":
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
	case e.Form == resolve.Cast && e.Args[0].Form == resolve.String:
		// INTERVAL '90' DAY names its unit in the type.
		unit := strings.TrimPrefix(e.Type.SQL, "interval ")
		return intervalSeconds(e.Args[0].Name, max(1, unitSeconds[unit]))
	case e.Form == resolve.Cast:
		return duration(e.Args[0])
	case e.IsLiteral():
		return intervalSeconds(e.Name, 1)
	case e.Is(resolve.Operator, "*") && len(e.Args) == 2:
		return duration(e.Args[0]) * duration(e.Args[1])
	case e.Is(resolve.Call, "make_interval"):
		total := 0.0
		for i, arg := range e.Args {
			if arg.Form == resolve.Opaque && len(arg.Args) == 1 {
				total += duration(arg.Args[0]) * secondsPer(arg.Name)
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
	planned := len(pattern.Relations()) == 0 && !pattern.Has(func(e *expr) bool {
		return e.Form == resolve.Subquery || e.Is(resolve.Call, "concat", "format")
	})
	if operator == "^@" {
		return planned, false
	}
	head, whole := pattern.Uncast(), true
	for head.Is(resolve.Operator, "||") ||
		head.Is(resolve.Call, "concat", "format", "lower", "upper", "like_escape") && len(head.Args) > 0 {
		whole = whole && head.Is(resolve.Call, "lower", "upper", "like_escape")
		head = head.Args[0].Uncast()
	}
	isLike := strings.HasPrefix(operator, "~~")
	switch {
	case head.Form != resolve.String:
		return planned && !whole && isLike, false
	case isLike:
		floating = strings.HasPrefix(head.Name, "%") || strings.HasPrefix(head.Name, "_")
		return planned && !floating && head.Name != "", floating
	case head.Name == "^" && !whole:
		return planned, false
	}
	anchored = anchoredRegexp.MatchString(head.Name)
	return planned && anchored, !anchored
}
