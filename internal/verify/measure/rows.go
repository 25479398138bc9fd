// Package measure applies steps, and times and compares queries and schemas, on a real server.
// The verify command, the tests and the benchmarks all measure with it.
package measure

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Null stands for SQL's NULL in Rows. No text value can hold its first byte.
const Null = "\x00NULL"

// mostBytes bounds the memory for a query's result, at bytesPerValue more than each value's text.
const mostBytes, bytesPerValue = 256 << 20, 32

// Rows is a statement's result, as text.
type Rows struct {
	Columns []string
	Types   []uint32
	Values  [][]string
	// Affected counts the rows that the statement returned or wrote.
	Affected int64
}

// Fetch runs one statement, with each argument as the text of a parameter or Null.
func Fetch(ctx context.Context, conn *pgx.Conn, sql string, arguments ...string) (Rows, error) {
	return fetch(ctx, conn, Query{SQL: sql, Arguments: arguments}, math.MaxInt)
}

func fetch(ctx context.Context, conn *pgx.Conn, query Query, room int) (Rows, error) {
	values := make([][]byte, len(query.Arguments))
	for i, argument := range query.Arguments {
		if argument != Null {
			values[i] = []byte(argument)
		}
	}
	reader := conn.PgConn().ExecParams(ctx, query.SQL, values, query.Types, nil, nil)
	var rows Rows
	for _, field := range reader.FieldDescriptions() {
		rows.Columns = append(rows.Columns, field.Name)
		rows.Types = append(rows.Types, field.DataTypeOID)
	}
	for room >= 0 && reader.NextRow() {
		row := make([]string, len(rows.Columns))
		for i, value := range reader.Values() {
			row[i], room = string(value), room-len(value)-bytesPerValue
			if value == nil {
				row[i] = Null
			}
		}
		rows.Values = append(rows.Values, row)
	}
	tag, err := reader.Close()
	if rows.Affected = tag.RowsAffected(); err == nil && room < 0 {
		return Rows{}, fmt.Errorf("it returns more than %d MB", mostBytes>>20)
	}
	return rows, err
}

// Lines returns each row with "|" between its columns.
func (r Rows) Lines() []string {
	lines := make([]string, len(r.Values))
	for i, row := range r.Values {
		lines[i] = strings.ReplaceAll(strings.Join(row, "|"), Null, "NULL")
	}
	return lines
}

// Diff says how another result differs in its columns or rows, whatever their order, or returns "".
func (r Rows) Diff(other Rows) string {
	switch {
	case !slices.Equal(r.Columns, other.Columns):
		return fmt.Sprintf("columns (%s) became (%s)", strings.Join(r.Columns, ", "), strings.Join(other.Columns, ", "))
	case len(r.Values) != len(other.Values):
		return fmt.Sprintf("%d rows became %d", len(r.Values), len(other.Values))
	case r.Affected != other.Affected:
		return fmt.Sprintf("%d rows written became %d", r.Affected, other.Affected)
	}
	if lost, gained := Difference(r.Lines(), other.Lines()); len(lost) > 0 {
		return fmt.Sprintf("%d of %d rows differ, such as (%.200s) against (%.200s)", len(lost), len(r.Values),
			lost[0], gained[0])
	}
	return ""
}

// Difference returns the lines that only before has and those that only after has, repeats counted.
func Difference(before, after []string) (lost, gained []string) {
	return surplus(before, after), surplus(after, before)
}

func surplus(lines, others []string) []string {
	unmatched := make(map[string]int, len(others))
	for _, line := range others {
		unmatched[line]++
	}
	var extra []string
	for _, line := range lines {
		if unmatched[line]--; unmatched[line] < 0 {
			extra = append(extra, line)
		}
	}
	return extra
}
