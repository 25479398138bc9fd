package tree

import (
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
)

// nestings make a statement whose tree is about n deep.
var nestings = map[string]func(n int) string{
	"parentheses": func(n int) string { return "SELECT " + strings.Repeat("f(", n) + "1" + strings.Repeat(")", n) },
	"operators":   func(n int) string { return "SELECT 1" + strings.Repeat(" + 1", n) },
	"casts":       func(n int) string { return "SELECT 1" + strings.Repeat("::int", n) },
	"negations":   func(n int) string { return "SELECT " + strings.Repeat("NOT ", n) + "true" },
	"null tests":  func(n int) string { return "SELECT 1" + strings.Repeat(" ISNULL", n) },
	"collations":  func(n int) string { return "SELECT a" + strings.Repeat(" COLLATE c", n) },
	"unions":      func(n int) string { return "SELECT 1, 2" + strings.Repeat(" UNION SELECT 1, 2", n) },
	"joins":       func(n int) string { return "SELECT FROM t" + strings.Repeat(" JOIN t ON a AND b", n) },
	"cases": func(n int) string {
		return "SELECT " + strings.Repeat("CASE WHEN a THEN ", n) + "1" + strings.Repeat(" END", n)
	},
	"subqueries": func(n int) string { return strings.Repeat("SELECT (", n) + "SELECT 1" + strings.Repeat(")", n) },
	"arrays":     func(n int) string { return "SELECT ARRAY" + strings.Repeat("[", n) + "1" + strings.Repeat("]", n) },
	"betweens":   func(n int) string { return "SELECT a" + strings.Repeat(" BETWEEN a AND a IS NULL", n/2) },
	"labels":     func(n int) string { return "SELECT t.end" + strings.Repeat(" + t.and", n) },
}

func TestNesting(t *testing.T) {
	for name, nest := range nestings {
		if err := sqltext.Queries(sqltext.File{Text: nest(100_000)})[0].Err; err == nil ||
			!strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: %v", name, err)
		}
		s := sqltext.Queries(sqltext.File{Text: nest(990)})[0]
		if _, err := Deparse(s.Node); s.Err != nil || err != nil {
			t.Errorf("%s, within the limit: %v, %v", name, s.Err, err)
		}
	}
}

func TestLongFlatStatementsAreRead(t *testing.T) {
	for _, text := range []string{
		"SELECT 1 WHERE a IN (" + strings.Repeat("-1, ", 100_000) + "?)",
		"SELECT 1 WHERE " + strings.Repeat("(a = ? AND b IS NULL) OR ", 5000) + "true",
		"SELECT CASE " + strings.Repeat("WHEN a = 1 THEN b + 1 ", 5000) + "END",
	} {
		if err := sqltext.Queries(sqltext.File{Text: text})[0].Err; err != nil {
			t.Errorf("%.30s: %v", text, err)
		}
	}
}
