package workload

import (
	"bufio"
	"strings"
)

// exportStartingAt returns the reader of the export whose header is line, or nil. After SQL,
// as in a pasted psql session, only psql's own layout counts: a select list can look like CSV.
func exportStartingAt(line string, afterSQL bool) reader {
	line = strings.TrimRight(line, "\r\n")
	if recordMark.MatchString(line) {
		return readExpandedTable
	}
	for _, separator := range []string{"|", "│", "\t", ";", ","} {
		c, ok := columnsOf(strings.Split(line, separator))
		isTable := separator == "|" || separator == "│"
		if !ok || afterSQL && (!isTable || c.count == 1) ||
			c.count == 1 && strings.ContainsAny(line, "|│\t;,") && separator != "," {
			continue
		}
		c.decimalComma = separator == ";"
		if c.count == 1 && !strings.HasPrefix(line, " ") {
			separator, isTable = ",", false
		}
		if isTable && !strings.Contains(line, `"`) {
			return func(text *bufio.Reader, into *tally) error { return readTable(text, into, c, separator) }
		}
		return func(text *bufio.Reader, into *tally) error { return readCSV(text, into, c, separator) }
	}
	return nil
}

// copyEscapes undoes the text format of COPY, which has tabs between its columns.
var copyEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

func readCSV(text *bufio.Reader, into *tally, c columns, separator string) error {
	inBody := false
	return eachRecord(text, []rune(separator)[0], into, func(line int, fields []string) {
		if !inBody {
			header, ok := columnsOf(fields)
			inBody = ok && header.query == c.query
			return
		}
		if separator == "\t" && len(fields) > c.query {
			fields[c.query] = copyEscapes.Replace(fields[c.query])
		}
		c.addRow(into, line, fields, separator)
	})
}
