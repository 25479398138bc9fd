package scratch

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
)

func TestBreakTiesAtRandom(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT a FROM t",
			"SELECT a FROM t"},
		{"SELECT a FROM t LIMIT 1",
			"SELECT a FROM t ORDER BY random() LIMIT 1"},
		{"SELECT DISTINCT a FROM t ORDER BY a",
			"SELECT DISTINCT a FROM t ORDER BY a"},
		{"SELECT DISTINCT ON (a, b) c FROM t ORDER BY a",
			"SELECT DISTINCT ON (a, b) c FROM t ORDER BY a, b, random()"},
		{"SELECT array_agg(a), sum(a) FROM t",
			"SELECT array_agg(a ORDER BY random()), sum(a) FROM t"},
		{"SELECT row_number() OVER (), rank() OVER () FROM t",
			"SELECT row_number() OVER (ORDER BY random()), rank() OVER () FROM t"},
		{"SELECT lag(a) OVER w FROM t WINDOW w AS (ORDER BY b)",
			"SELECT lag(a) OVER w FROM t WINDOW w AS (ORDER BY b, random())"},
		{"(SELECT a FROM t LIMIT 1) UNION SELECT 2 LIMIT 3",
			"(SELECT a FROM t ORDER BY random() LIMIT 1) UNION SELECT 2 LIMIT 3"},
	} {
		sql, want := c[0], c[1]
		if got, err := BreakTiesAtRandom(sql); got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
		}
	}
}

func TestParameters(t *testing.T) {
	for sql, want := range map[string][]Use{
		"INSERT INTO t (a, b) VALUES ($2, lower($1))": {
			{Columns: []string{"b"}, Stored: true}, {Columns: []string{"a"}, Stored: true},
		},
		"SELECT FROM t WHERE $1 IS NULL OR a = $1 LIMIT $2 OFFSET $3": {
			{Columns: []string{"a"}, Switch: true}, {Limit: true}, {Offset: true},
		},
		"SELECT FROM t JOIN unnest($1::int[]) i (k) ON t.id = i.k": {{Columns: []string{"k", "id"}}},
		"UPDATE t SET a = $1 WHERE (b, c) IN (SELECT unnest($2), unnest($3))": {
			{Columns: []string{"a"}, Stored: true}, {Columns: []string{"b"}}, {Columns: []string{"c"}},
		},
	} {
		if diff := cmp.Diff(want, Parameters(sqltext.Queries(sqltext.File{Text: sql})[0])); diff != "" {
			t.Errorf("%s\n%s", sql, diff)
		}
	}
}
