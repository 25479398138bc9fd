package quote

import (
	"strings"
	"testing"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// value parses SELECT with one expression.
func value(t *testing.T, expression string) *pg.Node {
	t.Helper()
	tree, err := pg.Parse("SELECT " + expression)
	if err != nil || len(tree.Stmts) != 1 || len(tree.Stmts[0].Stmt.GetSelectStmt().GetTargetList()) != 1 {
		t.Fatalf("%s is not one expression: %v", expression, err)
	}
	return tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val
}

func FuzzTheParserReadsBackWhatWasQuoted(f *testing.F) {
	for _, seed := range []string{"plain", "user", `a"b'c\d`, "$$ $body1$ $", "a;\n-- +goose Up", "é\u2028\u202e",
		`U&"\003b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		constant := func(sql string) string { return value(t, sql).GetAConst().GetSval().GetSval() }
		for _, sql := range []string{Literal(text), Dollar(text), constant("$$" + Literal(text) + "$$")} {
			if got := constant(sql); got != text {
				t.Errorf("%s reads as %q", sql, got)
			}
		}
		if text == "" || len(text) > 63 {
			return
		}
		for _, sql := range []string{Ident(text), constant(Regclass(Ident(text)))} {
			if fields := value(t, sql).GetColumnRef().GetFields(); len(fields) != 1 ||
				fields[0].GetString_().GetSval() != text {
				t.Errorf("%s reads as %v", sql, fields)
			}
		}
		if strings.ContainsAny(Ident(text), "\r\n;$+") || strings.ContainsAny(Literal(text)+Line(text), "\r\n") {
			t.Errorf("a runner could misread %s or %s", Ident(text), Literal(text))
		}
	})
}
