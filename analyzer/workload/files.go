package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
)

// Parse reads query files.
func Parse(files ...sqltext.File) *Workload {
	w := &Workload{}
	origins := map[string]origin{}
	for _, file := range files {
		if strings.HasPrefix(file.Text, CaptureHeader) {
			origins[file.Path] = fromExport
		}
	}
	for _, statement := range sqltext.Queries(files...) {
		query := &Query{Statement: statement, Calls: 1, origin: origins[statement.File]}
		query.Editable = query.origin == fromFile
		switch err := query.annotate(); {
		case statement.Err != nil:
			w.skip(query, withTemplateHint(statement.Skipped()))
		case isUtility(statement.Node):
			w.Utility++
		case err != nil:
			w.skip(query, sqltext.Skipped{Position: statement.Position, Reason: err.Error()})
		default:
			w.Queries = append(w.Queries, query)
		}
	}
	return w
}

// atTemplateSlot matches a syntax error at a placeholder that the application replaces with a name or a clause.
var atTemplateSlot = regexp.MustCompile(`^syntax error at or near "(?:\$\d+|[%{:])"`)

func withTemplateHint(skipped sqltext.Skipped) sqltext.Skipped {
	if atTemplateSlot.MatchString(skipped.Reason) {
		skipped.Reason += ": if SQL is put in there at run time, add a copy of the query as it is sent"
	}
	return skipped
}

// isUtility reports whether a statement only controls the session, and touches no table.
func isUtility(node *pg.Node) bool {
	switch node.Node.(type) {
	case *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_DiscardStmt,
		*pg.Node_DeallocateStmt, *pg.Node_ConstraintsSetStmt, *pg.Node_ListenStmt, *pg.Node_UnlistenStmt,
		*pg.Node_NotifyStmt:
		return true
	}
	return false
}

// annotate reads the comments above the query.
func (q *Query) annotate() error {
	for _, comment := range q.Comments {
		for line := range strings.Lines(comment) {
			line = strings.TrimLeft(line, " \t*")
			q.Name = cmp.Or(sqltext.MarkedName(line), q.Name)
			key, value, _ := strings.Cut(line, ":")
			if err := q.set(strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// ignoreComment captures the ids, which all contain a hyphen, but not the reason that may follow them.
var ignoreComment = regexp.MustCompile(`^ignore(?:$|[\s:]+((?:\w+-[\w-]+[\s,]*)*))`)

func (q *Query) set(key, value string) error {
	switch key {
	case "name":
		name, _, _ := strings.Cut(strings.ReplaceAll(value, "\t", " "), " :")
		q.Name = strings.TrimSpace(name)
	case "calls", "total-ms":
		number, _, _ := strings.Cut(value, " ")
		if number == "" || !strings.ContainsAny(number[:1], "+-.0123456789") {
			return nil // Prose, such as "calls: the billing service".
		}
		weight, err := parseDecimal(number, false)
		switch {
		case err != nil:
			return fmt.Errorf(`"-- %s:" needs a number that is not negative, not %q`, key, number)
		case key == "calls":
			q.Calls, q.CallsKnown = weight, true
		default:
			q.TotalMS = weight
		}
	case "args":
		q.Args = append(q.Args, splitArgs(value))
	case "schemagen":
		if match := ignoreComment.FindStringSubmatch(value); match != nil {
			q.Ignored = append(q.Ignored, strings.Fields(strings.ReplaceAll(cmp.Or(match[1], "all"), ",", " "))...)
		}
	}
	return nil
}

// splitArgs cuts a list of SQL expressions at the commas outside quotes and brackets.
func splitArgs(list string) []string {
	var args []string
	start, end, depth := 0, 0, 0
	for _, token := range sqltext.Tokens(list) {
		switch {
		case token.Is("(", "["):
			depth++
		case token.Is(")", "]"):
			depth--
		case token.Is(",") && depth == 0:
			args = append(args, strings.TrimSpace(list[start:token.Start]))
			start = token.End()
		}
		end = token.End()
	}
	if end > start {
		args = append(args, strings.TrimSpace(list[start:end]))
	}
	return args
}
