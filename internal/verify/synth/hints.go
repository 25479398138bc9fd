package synth

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/verify/measure"
)

var (
	jsonKey     = regexp.MustCompile(`->>? '((?:[^']|'')*)'`)
	lengthOf    = regexp.MustCompile(`^(\w+\.)?(char_|character_|octet_)?length\(`)
	datePrefix  = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	likeLiteral = strings.NewReplacer("%", " ", "_", "x", `\`, "")
)

// noteAccess shapes the data so that a query finds some rows, but not all.
func (t *table) noteAccess(use *access.Access) {
	// A query that filters by constants alone is taken to look for the few rows that need attention.
	polls := !slices.ContainsFunc(use.Conditions, func(c access.Condition) bool {
		return (c.Test == access.Equal || c.Test == access.In) && !c.Optional && len(constants(c)) == 0
	}) || use.Locks && use.Block.Limit != nil
	// A queue's workers take the oldest rows first.
	oldestFirst := use.Block.Limit != nil && (use.Locks || len(use.Order) > 0 && !use.Order[0].Descending)
	for _, condition := range flatten(use.Conditions) {
		if len(condition.Operand.Columns) != 1 {
			continue
		}
		if c := t.column(condition.Operand.Columns[0]); c != nil {
			c.noteFilter(condition, polls, use.Action)
			t.queue = t.queue || polls && oldestFirst && len(c.rare)+len(c.usual) > 0
		}
	}
	for _, key := range use.Group {
		if c := t.column(key.Column); c != nil {
			c.grouped = true
		}
	}
}

// flatten lists conditions with those of all their arms.
func flatten(conditions []access.Condition) []access.Condition {
	var all []access.Condition
	for _, condition := range conditions {
		all = append(all, condition)
		for _, arm := range condition.Arms {
			all = append(all, flatten(arm)...)
		}
	}
	return all
}

func constants(condition access.Condition) []string {
	var texts []string
	for _, value := range condition.Values {
		if value.Kind == access.Constant {
			texts = append(texts, value.Text)
		}
	}
	return texts
}

func add(set *[]string, values ...string) {
	for _, value := range values {
		if !slices.Contains(*set, value) {
			*set = append(*set, value)
		}
	}
}

func (c *column) noteFilter(condition access.Condition, polls bool, action access.Action) {
	values := constants(condition)
	if c.family == documents && condition.Operand.Column == "" {
		c.notePath(condition.Operand.Expression, values)
		return
	}
	switch condition.Test {
	case access.Match, access.Search:
		c.noteSearch(condition, values)
		return
	case access.Range:
		c.noteRange(condition, action)
		return
	}
	if condition.Operand.Column == "" && condition.Operand.Type().Base != c.Type.Base || c.Type.Array {
		return
	}
	if c.choices != nil {
		values = slices.DeleteFunc(values, func(value string) bool { return !slices.Contains(c.choices, value) })
	}
	switch condition.Test {
	case access.Equal, access.In:
		joined := len(condition.Values) > 0 && condition.Values[0].Kind == access.Joined &&
			len(condition.Values[0].From) > 0
		c.grouped, c.looked = c.grouped || joined, c.looked || !joined
		c.noteEquality(values, polls)
	case access.NotEqual:
		if polls && !c.serial {
			add(&c.usual, values...)
		}
	case access.IsNull:
		if c.nullShare = 0.8; polls && !c.NotNull {
			add(&c.rare, measure.Null)
		}
	case access.NotNull:
		if polls && c.nullShare == defaultNullShare {
			c.nullShare = 1
		}
	}
}

func (c *column) noteEquality(values []string, polls bool) {
	// A constant number or id is only an example value, but a constant state means exactly that state.
	state := c.choices != nil || c.family == texts
	switch {
	case !state:
		add(&c.planted, values...)
	case polls && !c.serial:
		add(&c.rare, values...)
		fallthrough
	default:
		add(&c.constants, values...)
	}
}

func (c *column) noteRange(condition access.Condition, action access.Action) {
	below := strings.HasPrefix(condition.Operator, "<")
	for _, value := range condition.Values {
		age := time.Duration(value.AgeSeconds * float64(time.Second))
		switch number, err := strconv.ParseFloat(value.Text, 64); {
		case value.Relative && below && age > 0 && action == access.Delete:
			c.retention = max(c.retention, age)
		case value.Relative && below && age <= 0 && value.Parameter == 0:
			c.due = true
		case value.Relative && !below && value.Parameter == 0 && age >= 0 && age < time.Hour:
			// A query for the last few seconds must keep finding rows for as long as the measurements take.
			add(&c.rare, timestamp(clock().Add(time.Hour)))
		case value.Kind != access.Constant || condition.Operand.Column == "":
		case err == nil && below:
			c.reach = max(c.reach, 20*number)
		case err == nil:
			c.reach = max(c.reach, 1.05*number+2)
		default:
			if day, ok := date(value.Text); ok {
				c.mentioned = append(c.mentioned, day)
			}
		}
	}
}

func date(text string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, datePrefix.FindString(text))
	return day, err == nil
}

func (c *column) noteSearch(condition access.Condition, values []string) {
	c.words = true
	for _, value := range values {
		switch {
		case c.Type.Array && strings.HasPrefix(value, "{"):
			add(&c.constants, strings.Split(strings.NewReplacer("{", "", "}", "", `"`, "").Replace(value), ",")...)
		case c.Type.Array:
			add(&c.constants, value)
		case c.family == documents && condition.Operator == "@>":
			add(&c.planted, value)
		case c.family == documents && condition.Operator == "?":
			add(&c.planted, "{"+jsonString(value)+": true}")
		case c.family == texts && strings.HasSuffix(condition.Operator, "LIKE") && len(value) <= c.longest:
			add(&c.planted, strings.TrimSpace(likeLiteral.Replace(value)))
		}
	}
}

func (c *column) notePath(expression string, values []string) {
	path := jsonPath{constants: values}
	for _, match := range jsonKey.FindAllStringSubmatch(expression, -1) {
		path.keys = append(path.keys, strings.ReplaceAll(match[1], "''", "'"))
	}
	if len(path.keys) > 0 &&
		!slices.ContainsFunc(c.paths, func(known jsonPath) bool { return slices.Equal(known.keys, path.keys) }) {
		c.paths = append(c.paths, path)
	}
}

// noteRules keeps values within a table's checks and partitions.
func (t *table) noteRules() {
	for _, constraint := range t.Constraints {
		if constraint.Kind != catalog.Check || constraint.Check == nil {
			continue
		}
		simple := true
		for _, condition := range access.Conditions(t.Table, constraint.Check) {
			simple = t.noteCheck(condition) && simple
		}
		// Rows that break any other check are thrown away. Many such checks are about which columns are null.
		for _, c := range t.named(constraint.Columns) {
			if !simple && len(constraint.Columns) > 1 {
				c.nullShare = 0.5
			}
		}
	}
	t.noteBounds(t.Table)
}

func (t *table) noteCheck(condition access.Condition) (understood bool) {
	if len(condition.Arms) == 2 && len(condition.Arms[0]) == 1 && condition.Arms[0][0].Test == access.IsNull {
		for _, part := range condition.Arms[1] {
			if slices.Equal(part.Operand.Columns, condition.Arms[0][0].Operand.Columns) {
				t.noteCheck(part)
			}
		}
	}
	columns := t.named(condition.Operand.Columns)
	return len(columns) == 1 && columns[0].noteRule(condition)
}

func (c *column) noteType(defined *catalog.UserType) {
	if len(defined.Labels) > 0 && c.choices == nil {
		c.choices = defined.Labels
	}
	if defined.NotNull {
		c.nullShare = 0
	}
	domain := &catalog.Table{Columns: []*catalog.Column{{Name: "value", Type: defined.Underlying}}}
	for _, check := range defined.Checks {
		for _, condition := range access.Conditions(domain, check.Check) {
			c.noteRule(condition)
		}
	}
}

func (c *column) noteRule(condition access.Condition) (understood bool) {
	values := constants(condition)
	if len(values) == 0 {
		return false
	}
	number, err := strconv.ParseFloat(values[0], 64)
	below, strict := strings.HasPrefix(condition.Operator, "<"), float64(count(len(condition.Operator) == 1))
	switch {
	case lengthOf.MatchString(condition.Operand.Expression) && condition.Test == access.Equal:
		c.width, c.longest = int(number), int(number)
	case lengthOf.MatchString(condition.Operand.Expression) && below:
		c.longest = min(c.longest, int(number-strict))
	case lengthOf.MatchString(condition.Operand.Expression):
		c.width = max(c.width, int(number+strict))
	case condition.Operand.Column == "":
		return false
	case condition.Test == access.Equal || condition.Test == access.In:
		c.choices = values
	case condition.Test == access.Range && err == nil && below:
		c.high = min(c.high, number-strict)
		c.low = min(c.low, c.high-1)
	case condition.Test == access.Range && err == nil:
		c.low = max(number+strict, min(c.low, 0))
	case condition.Test == access.Match && strings.HasPrefix(condition.Operator, "~"):
		c.pattern = values[0]
	case condition.Test == access.Match:
		c.pattern = strings.NewReplacer("%", ".+", "_", ".").Replace(regexp.QuoteMeta(values[0]))
	default:
		return false
	}
	return true
}

// noteBounds aims values at the partitions that exist.
func (t *table) noteBounds(parent *catalog.Table) {
	if parent.PartitionKey == nil {
		return
	}
	c := t.column(parent.PartitionKey.Keys[0].Column)
	var lows, highs, listed []string
	open := false
	for _, partition := range parent.Partitions {
		t.noteBounds(partition)
		if bound := partition.Bound; bound != nil {
			open = open || bound.Default
			lows = append(lows, bound.From[:min(1, len(bound.From))]...)
			highs = append(highs, bound.To[:min(1, len(bound.To))]...)
			listed = append(listed, bound.In...)
		}
	}
	if c == nil {
		return
	}
	isNull := func(value string) bool { return strings.EqualFold(value, "NULL") }
	for _, value := range slices.DeleteFunc(listed, isNull) {
		if open {
			add(&c.constants, unquote(value))
		} else if c.Type.Defined == nil {
			add(&c.choices, unquote(value))
		}
	}
	for _, low := range lows {
		if day, ok := date(low); ok && (c.from.IsZero() || day.Before(c.from)) {
			c.from = day
		}
	}
	for _, high := range highs {
		if day, ok := date(high); ok && day.After(c.to) {
			c.to = day
		}
		if number, err := strconv.ParseFloat(unquote(high), 64); err == nil {
			c.reach = max(c.reach, number-1)
		}
	}
}

func unquote(literal string) string {
	if start, end := strings.IndexByte(literal, '\''), strings.LastIndexByte(literal, '\''); start < end {
		return strings.ReplaceAll(literal[start+1:end], "''", "'")
	}
	return literal
}
