package workload

import (
	"fmt"
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// addTo parses each shape once, and appends the queries and the problems to w.
func (t *tally) addTo(w *Workload) {
	texts := make([]string, len(t.shapes))
	for i, s := range t.shapes {
		texts[i] = s.sql
	}
	statements := sqltext.Recorded(texts)
	for i, s := range t.shapes {
		if statements[i].Err != nil {
			s.file.longestBroken = max(s.file.longestBroken, s.length)
		}
	}
	for i, s := range t.shapes {
		statement := statements[i]
		statement.Position = sqltext.Position{File: s.file.path, Line: s.line}
		if statement.Err == nil && s.file.cutsAt(s.length) {
			statement.Err = sqltext.ErrCutShort
		}
		query := &Query{
			Statement: statement, Name: s.name, Calls: s.calls, CallsKnown: s.callsKnown, TotalMS: s.totalMS,
		}
		query.origin, query.variants, query.Samples = s.origin, s.variants, s.samples
		switch {
		case statement.Err != nil:
			w.skip(query, statement.Skipped())
		case readsCatalog(statement.Node):
			w.Utility += s.entries
		default:
			w.Queries = append(w.Queries, query)
		}
	}
	for _, p := range t.problems {
		if p.count > 1 {
			p.Reason += fmt.Sprintf(" (and %d more in this file)", p.count-1)
		}
		w.Skipped = append(w.Skipped, p.Skipped)
	}
	w.Utility += t.utility
}

// catalogName matches the system's tables and views. An application's own may start with pg_ too.
var catalogName = regexp.MustCompile(
	`^pg_(stat|statio|replication|available|ts|foreign|publication|subscription)(_|$)|` +
		`^pg_(am|attrdef|attribute|authid|class|collation|constraint|database|depend|description|enum|extension|` +
		`index|indexes|inherits|locks|matviews|namespace|proc|range|roles|sequences?|settings|statistic|stats|` +
		`tables|tablespace|timezone_names|trigger|type|user|views)$`)

// readsCatalog recognises the queries that drivers, psql and monitoring tools run on the system catalogs.
func readsCatalog(statement *pg.Node) bool {
	return statement.GetSelectStmt() != nil && tree.Contains(statement, func(node *pg.Node) bool {
		table := node.GetRangeVar()
		return table != nil && (table.Schemaname == "pg_catalog" || table.Schemaname == "information_schema" ||
			catalogName.MatchString(table.Relname))
	})
}
