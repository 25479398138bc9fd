package source

import (
	"strings"
	"testing"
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
		if err := Queries(File{Text: nest(100_000)})[0].Err; err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: %v", name, err)
		}
		s := Queries(File{Text: nest(maxDepth - 10)})[0]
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
		if err := Queries(File{Text: text})[0].Err; err != nil {
			t.Errorf("%.30s: %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"CREATE TABLE t (a int GENERATED ALWAYS AS (1), NOT NULL a, PRIMARY KEY ((a, b) HASH, c DESC)) WITH (colocation = true) SPLIT INTO 2 TABLETS;",
		"ALTER TABLE t ALTER CONSTRAINT c NOT ENFORCED, ADD FOREIGN KEY (a, PERIOD b) REFERENCES p; CREATE TABLEGROUP g",
		"CREATE INDEX NONCONCURRENTLY ON t ((a, f(b)) HASH); COPY t FROM stdin;\n1\n\\.\n\\gset\nINSERT INTO U&\"t\" VALUES (1)",
		"-- name: A :one\nSELECT sqlc.embed(t), interval ? day, %(a)s, E'\\'' FROM t WHERE a IN :b AND c IN ($1 /*, ... */, -1) ORDER BY 1",
		"MERGE INTO t USING JSON_TABLE(a, '$' COLUMNS (b int)) j ON json_value(a, '$' RETURNING int) WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING WITH (OLD AS o) o.a",
	} {
		f.Add(seed)
	}
	var shaper Shaper
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Decode("fuzz.sql", []byte(text))
		if err != nil {
			return
		}
		Postgres(file.Text)
		for _, s := range append(Schema(file), Queries(file)...) {
			if (s.Node == nil) == (s.Err == nil) || !strings.HasPrefix(file.Text[s.offset:], s.Text) || s.Line != 1+strings.Count(file.Text[:s.offset], "\n") {
				t.Errorf("%+v", s)
			}
			if _, _ = s.Respell(s.SQL); s.Err == nil {
				checkTree(t, s.SQL)
			}
		}
		shaper.Each(file.Text, func(shape Shape, _ bool) {
			for _, token := range Tokens(shape.SQL()) {
				if token.Kind == String {
					t.Errorf("a constant is left in %s", shape.SQL())
				}
			}
		})
	})
}
