package workload

import (
	"slices"
	"strings"
	"unicode"

	"schemagen/internal/lists"
)

// columns holds the position of each field in an export's rows, or -1 for a missing one.
type columns struct {
	count                     int
	query, calls, total, mean int
	// decimalComma is set if the separator shows that the comma in "1,234" is a decimal mark.
	decimalComma bool
}

// columnsOf reads a header. It knows the names in every version of pg_stat_statements, and common tools' aliases.
func columnsOf(header []string) (columns, bool) {
	names := lists.Map(header, plainName)
	place := func(aliases string) int {
		for alias := range strings.FieldsSeq(aliases) {
			if i := slices.Index(names, alias); i >= 0 {
				return i
			}
		}
		return -1
	}
	c := columns{
		count: len(header),
		query: place("query querytext querysqltext shortquery sql sqltext statement"),
		calls: place("calls ncalls totalcalls callcount executions"),
		total: place("totalexectime totaltime totalexectimems totaltimems totalms exectime"),
		mean:  place("meanexectime meantime meanexectimems meantimems meanms avgtime avgtimems avgms mean"),
	}
	return c, c.query >= 0
}

// plainName is the name of a field in lower case, without punctuation.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// holds reports whether fields are a whole row.
func (c columns) holds(fields []string) bool {
	if len(fields) < c.count {
		return false
	}
	_, err := c.entry(fields)
	return err == nil
}

// entry reads a row. If it has more fields than the header, the extra ones are assumed to be part of the query.
func (c columns) entry(fields []string) (entry, error) {
	field := func(i int) string {
		if i < 0 || i >= len(fields) {
			return ""
		}
		if i > c.query {
			i += max(0, len(fields)-c.count)
		}
		return strings.TrimSpace(fields[i])
	}
	e := entry{text: field(c.query), calls: -1}
	var err error
	if calls := field(c.calls); calls != "" {
		if e.calls, err = parseCount(calls); err != nil {
			return e, err
		}
	}
	switch total, mean := field(c.total), field(c.mean); {
	case isFigure(total):
		e.totalMS, err = parseMS(total, c.decimalComma)
	case isFigure(mean):
		e.totalMS, err = parseMS(mean, c.decimalComma)
		e.totalMS *= max(1, e.calls)
	}
	return e, err
}

// addRow counts a row. Where the query holds the separator unquoted, its pieces are joined again.
func (c columns) addRow(into *tally, line int, fields []string, separator string) {
	for len(fields) > c.count && isBlank(fields[len(fields)-1:]) {
		fields = fields[:len(fields)-1]
	}
	e, err := c.entry(fields)
	if extra := len(fields) - c.count; extra > 0 {
		e.text = strings.TrimSpace(strings.Join(fields[c.query:c.query+extra+1], separator))
	}
	switch {
	case isBlank(fields), isQueryHeading(e.text):
	case len(fields) <= max(c.query, c.calls) || e.text == "":
		into.skip(line, "the row has no query, or fewer columns than the header")
	case err != nil:
		into.skip(line, err.Error())
	default:
		e.line = line
		into.add(e)
	}
}

// isFigure is false for the cells that mean that a time is unknown.
func isFigure(cell string) bool {
	return !slices.Contains([]string{"", "-", "null", `\n`, "nan", "n/a", "#n/a"}, strings.ToLower(cell))
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

// isQueryHeading recognises a repeated header, as in exports that were concatenated.
func isQueryHeading(text string) bool {
	if len(text) > 16 {
		return false
	}
	_, ok := columnsOf([]string{text})
	return ok
}
