package workload

import (
	"fmt"
	"strconv"
	"strings"
)

// CaptureHeader is the first line of a query file that holds an export.
const CaptureHeader = "-- Written by schemagen capture, which replaces this file each time."

// Row is a row of pg_stat_statements.
type Row struct {
	Query   string
	Calls   float64
	TotalMS float64
}

// FromRows groups rows as if they were the lines of an export at path.
func FromRows(path string, rows []Row) *Workload {
	t := newTally()
	t.startFile(path)
	for i, row := range rows {
		t.add(entry{line: i + 1, text: row.Query, calls: row.Calls, totalMS: row.TotalMS})
	}
	w := &Workload{}
	t.addTo(w)
	return w
}

// File writes the queries as a query file, with their names and weights in comments.
func (w *Workload) File() string {
	var out strings.Builder
	for _, q := range w.Queries {
		if out.WriteString("\n"); q.Name != "" {
			fmt.Fprintf(&out, "-- name: %s\n", q.Name)
		}
		fmt.Fprintf(&out, "-- calls: %s\n-- total-ms: %.3f\n%s;\n", strconv.FormatFloat(q.Calls, 'f', -1, 64),
			q.TotalMS, q.Text)
	}
	return out.String()
}
