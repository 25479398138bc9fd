package workload

import (
	"bufio"
	"regexp"
	"slices"
	"strings"
)

var (
	recordMark = regexp.MustCompile(`^[-+─┌├]+\[ RECORD \d+ \]`)
	rule       = regexp.MustCompile(`^[-+|:= ─┼├┤┌┐└┘┬┴]*$`)
	// footer ends a table: "(3 rows)" in any language, or a prompt.
	footer = regexp.MustCompile(`^\(\d+ \pL+\)\s*$|^\S+=[#>]( |$)|^Time: [\d.,]+ ms`)
)

// readTable reads psql's aligned, wrapped and unaligned output.
func readTable(text *bufio.Reader, into *tally, c columns, separator string) error {
	t := psqlTable{columns: c, into: into, separator: separator}
	err := eachLine(text, func(number int, line []byte) { t.take(number, string(line)) })
	t.flush()
	return err
}

type psqlTable struct {
	columns
	into      *tally
	separator string
	// inBody is set after the header, and aligned after the rule below it.
	inBody, aligned bool

	// start is the line of the row being joined from its lines.
	start  int
	fields []string
	cells  []cell
}

func (t *psqlTable) take(number int, line string) {
	fields := strings.Split(line, t.separator)
	switch {
	case !t.inBody:
		header, ok := columnsOf(fields)
		t.inBody = ok && header.query == t.query
	case t.cells != nil:
		t.takeAligned(number, fields)
	case footer.MatchString(line):
		t.flush()
		t.inBody = false
	case rule.MatchString(line) && (t.aligned || t.start == 0):
		t.aligned = t.aligned || strings.ContainsAny(line, "-─")
	case t.aligned:
		t.takeAligned(number, fields)
	default:
		t.takeUnaligned(number, fields)
	}
}

// takeAligned counts the columns from both ends, since only the query can hold the separator.
func (t *psqlTable) takeAligned(number int, fields []string) {
	first := min(t.query, len(fields)-1)
	end := first + 1 + max(0, len(fields)-t.count)
	fields = slices.Replace(fields, first, end, strings.Join(fields[first:end], t.separator))
	if t.start == 0 {
		t.start, t.cells = number, make([]cell, len(fields))
	}
	open := false
	for i := range min(len(fields), len(t.cells)) {
		if c := &t.cells[i]; c.open || t.start == number {
			c.add(fields[i])
			open = open || c.open
		}
	}
	if !open {
		t.flush()
	}
}

// takeUnaligned has no continuation marks to rely on. A row continues until it is complete and the next one starts.
func (t *psqlTable) takeUnaligned(number int, fields []string) {
	queryIsLast := t.query == t.count-1
	if t.start > 0 && (queryIsLast && t.holds(fields) || !queryIsLast && t.holds(t.fields)) {
		t.flush()
	}
	if t.start == 0 {
		t.start, t.fields = number, fields
	} else if last := len(t.fields) - 1; len(t.fields[last]) < headBytes*16 {
		t.fields[last] += "\n" + fields[0]
		t.fields = append(t.fields, fields[1:]...)
	}
}

func (t *psqlTable) flush() {
	if t.start == 0 {
		return
	}
	for i := range t.cells {
		t.fields = append(t.fields, t.cells[i].text.String())
	}
	t.addRow(t.into, t.start, t.fields, t.separator)
	t.start, t.fields, t.cells = 0, nil, nil
}

// cell joins the lines of a value. psql ends a line with + where the value has a line break,
// and with a dot where it wraps, and then starts the next with a dot too.
type cell struct {
	text          strings.Builder
	open, wrapped bool
}

func (c *cell) add(line string) {
	if c.wrapped {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "."), "…")
	} else {
		line = strings.TrimPrefix(line, " ")
	}
	rest, broken := cutMark(line, "+", "↵")
	if broken {
		line = strings.TrimRight(rest, " ") + "\n"
	}
	if rest, c.wrapped = cutMark(line, ".", "…"); c.wrapped {
		line = rest
	}
	c.open = broken || c.wrapped
	if c.text.Len() < maxEntryBytes {
		c.text.WriteString(line)
	}
}

func cutMark(line, ascii, unicode string) (string, bool) {
	if rest, found := strings.CutSuffix(line, ascii); found {
		return rest, !strings.HasSuffix(line, "...")
	}
	return strings.CutSuffix(line, unicode)
}

// readExpandedTable reads the output of psql's \x: a line for each column, and a mark before each row.
func readExpandedTable(text *bufio.Reader, into *tally) error {
	var names []string
	var values []*cell
	start := 0
	flush := func() {
		if c, ok := columnsOf(names); ok {
			fields := make([]string, len(values))
			for i, value := range values {
				fields[i] = value.text.String()
			}
			c.addRow(into, start, fields, "")
		}
		names, values = nil, nil
	}
	err := eachLine(text, func(number int, raw []byte) {
		line := strings.ReplaceAll(string(raw), "│", "|")
		if inner, framed := strings.CutPrefix(line, "|"); framed {
			line = strings.TrimSuffix(inner, "|")
		}
		name, value, found := strings.Cut(line, "|")
		switch {
		case recordMark.Match(raw):
			flush()
			start = number
		case !found || start == 0 || len(names) > 1000:
		case len(values) > 0 && values[len(values)-1].open:
			values[len(values)-1].add(value)
		default:
			names, values = append(names, name), append(values, &cell{})
			values[len(values)-1].add(value)
		}
	})
	flush()
	return err
}
