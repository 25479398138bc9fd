package doblock

import (
	"regexp"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
)

// hole stands for a part of a text that is not known until the code runs. It is a rare letter,
// so that the parser takes it for part of a name.
const hole = "\uA66E"

// value is what is known about an expression's result.
type value struct {
	// text is "true" or "false" for a boolean, and the name for the OID of a catalog row.
	text   string
	isNull bool
	// unsure is set when the value may also be something else.
	unsure  bool
	isArray bool
	items   []value
	record  record
}

// record is a row of a result.
type record []field

type field struct {
	name string
	value
}

func (r record) get(name string) (value, bool) {
	for _, column := range r {
		if column.name == name {
			return column.value, true
		}
	}
	return unknown, false
}

// first is the value of the first column. It is null for the empty row, which stands for no row.
func (r record) first() value {
	if len(r) == 0 {
		return null
	}
	return r[0].value
}

var (
	unknown = value{text: hole}
	null    = value{isNull: true}
)

func text(s string) value { return value{text: s} }

func truth(b bool) value { return text(strconv.FormatBool(b)) }

func number(n int) value { return text(strconv.Itoa(n)) }

func array(items []value) value { return value{isArray: true, items: items} }

func (v value) known() bool { return !v.unsure && !strings.Contains(v.text, hole) }

func (v value) isTrue() bool { return v.known() && catalog.IsTrue(v.text) }

// plain reports whether the value is a known scalar other than null.
func (v value) plain() bool { return v.known() && !v.isNull && !v.isArray && v.record == nil }

func (v value) equals(other value) bool {
	return v.isNull && other.isNull && !other.unsure || v.plain() && other.plain() && v.text == other.text
}

func (v value) integer() (int, bool) {
	n, err := strconv.Atoi(v.text)
	return n, err == nil && v.known()
}

func (v value) not() value {
	if !v.plain() {
		return v
	}
	return truth(!v.isTrue())
}

// anyOf is OR, over true, false, null and unknown.
func anyOf(values ...value) value {
	result := truth(false)
	for _, v := range values {
		switch {
		case v.isTrue():
			return v
		case !v.known():
			result = unknown
		case v.isNull && result.known():
			result = null
		}
	}
	return result
}

func allOf(values ...value) value { return anyOf(lists.Map(values, value.not)...).not() }

// operate applies a binary operator.
func operate(operator string, a, b value) value {
	switch {
	case a.isNull && a.known() || b.isNull && b.known():
		return null
	case a.isArray || b.isArray || a.record != nil || b.record != nil:
		return unknown
	case operator == "||":
		return value{text: a.text + b.text, unsure: a.unsure || b.unsure}
	case !a.known() || !b.known():
		return unknown
	}
	x, isInteger := a.integer()
	if y, ok := b.integer(); ok && isInteger {
		return calculate(operator, x, y)
	}
	if name, negated := strings.CutPrefix(operator, "!"); negated {
		return operate(name, a, b).not()
	}
	// A literal that is compared with a name is truncated, as names are.
	same := a.text == b.text || a.text == quote.Clip(b.text, quote.MaxNameBytes) ||
		b.text == quote.Clip(a.text, quote.MaxNameBytes)
	switch operator {
	case "=":
		return truth(same)
	case "<>":
		return truth(!same)
	case "~~", "~~*", "~", "~*":
		return matches(operator, a.text, b.text)
	}
	return unknown
}

func calculate(operator string, x, y int) value {
	comparisons := map[string]bool{"=": x == y, "<>": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}
	if holds, ok := comparisons[operator]; ok {
		return truth(holds)
	}
	results := map[string]int{"+": x + y, "-": x - y, "*": x * y}
	if y != 0 {
		results["/"], results["%"] = x/y, x%y
	}
	if result, ok := results[operator]; ok {
		return number(result)
	}
	return unknown
}

var likeToRegexp = strings.NewReplacer(`\\%`, "%", `\\_`, "_", `\\\\`, `\\`, "%", ".*", "_", ".")

func matches(operator, subject, pattern string) value {
	if strings.HasPrefix(operator, "~~") {
		pattern = "^" + likeToRegexp.Replace(regexp.QuoteMeta(pattern)) + "$"
	}
	if strings.HasSuffix(operator, "*") {
		pattern = "(?i)" + pattern
	}
	matched, err := regexp.MatchString("(?s)"+pattern, subject)
	if err != nil {
		return unknown
	}
	return truth(matched)
}
