package sqltext

import (
	"strings"
	"testing"
)

func query(t *testing.T, text string) Statement {
	t.Helper()
	statements := Queries(File{Text: text})
	if len(statements) != 1 || statements[0].Err != nil {
		t.Fatalf("%s: %v", text, outline(statements))
	}
	return statements[0]
}

func TestPlaceholdersThereAndBack(t *testing.T) {
	for _, c := range [][2]string{
		{"a=? AND b IN (?,?) LIMIT ?", "a=$1 AND b IN ($2,$3) LIMIT $4"},
		{"doc ? ? AND ? ?| tags AND a = ?::int", "doc ? $1 AND $2 ?| tags AND a = $3::int"},
		{"doc ?? 'k' AND doc ??| ? AND a = ?", "doc ? 'k' AND doc ?| $1 AND a = $2"},
		{"a = ?2 OR b = ?1 OR c = ?2", "a = $1 OR b = $2 OR c = $1"},
		{"a = :x AND b > :y::date AND c = :x", "a = $1 AND b > $2::date AND c = $1"},
		{"a = :user.id AND tags[:n] = 1", "a = $1 AND tags[$2] = 1"},
		{"a IN :ids AND b = ANY(ARRAY[:one])", "a IN ($1, $1) AND b = ANY(ARRAY[$2])"},
		{"a=@x::uuid AND tags@>@tags LIMIT @limit", "a=$1::uuid AND tags@>$2 LIMIT $3"},
		{"a = :user-id AND b = :user/first-name AND c = :n-1", "a = $1 AND b = $2 AND c = $3-1"},
		{"a = :to-now() AND b = :n-t.b AND c = :n - c", "a = $1-now() AND b = $2-t.b AND c = $2 - c"},
		{"a IN (:v*:ids) AND b = :value:b-c::int", "a IN ($1, $1) AND b = $2::int"},
		{
			":on? IS TRUE AND f(:on?::bool, :on?) AND :doc? 'k' AND :doc?|a",
			"$1 IS TRUE AND f($1::bool, $1) AND $2? 'k' AND $2?|a",
		},
		{"a = :a! AND :b!=b", "a = $1 AND $2!=b"},
		{"a = $1 AND b = @b", "a = $1 AND b = $2"},
		{"a = %s AND b %% 2 = %s AND c LIKE 'x%%'", "a = $1 AND b % 2 = $2 AND c LIKE 'x%'"},
		{"a = %(x)s AND b BETWEEN %(y)s AND %(x)s", "a = $1 AND b BETWEEN $2 AND $1"},
		{"a = #{x} AND b = ${y} AND c = $z", "a = $1 AND b = $2 AND c = $3"},
		{"sqlc.narg('x')::int IS NULL OR a = sqlc.narg('x')", "$1::int IS NULL OR a = $1"},
		{"a IN (sqlc.slice(ids)) OR b = ANY(sqlc.slice(c))", "a IN ($1, $1) OR b = ANY($2)"},
		{"EXISTS (SELECT sqlc.embed(u), 1 FROM u)", "EXISTS (SELECT u.*, 1 FROM u)"},
	} {
		text, want := c[0], c[1]
		const start = "SELECT 1 FROM t WHERE "
		s := query(t, start+text)
		if s.SQL != start+want {
			t.Errorf("%s: got %s", text, s.SQL)
		}
		if back, err := s.Respell(s.SQL); back != s.Text {
			t.Errorf("%s: back as %s, %v", text, back, err)
		}
	}
}

func TestOperatorsAreNoPlaceholders(t *testing.T) {
	for _, expression := range []string{
		"doc ? 'k'", "doc ? key", "doc?|array['a']", "doc ?& keys", "doc @? path", "zone ? 'k'", "t.first ? k",
		"(doc -> 'a') ? k",
		"a<@b", "v@@to_tsquery('x')", "a ^@b", "a @> b", "@ a", "a %s", "a % (b)", "a[1:n]", "a[:n]",
		"a[lo:hi][:2]", "a::text",
		"f(a := b)", "json_object('k':v)", "'? :x @y %s' -- ? :z\n, 1", "a # b", "a #>> '{x}'", "x = ANY($1)",
	} {
		if s := query(t, "SELECT "+expression); s.SQL != s.Text {
			t.Errorf("%s became %s", s.Text, s.SQL)
		}
	}
}

func TestTypedParametersBecomeCasts(t *testing.T) {
	for text, want := range map[string]string{
		"now() - interval $1":                "now() - $1::interval",
		"interval ? day to hour, date $2":    "$3::interval day to hour, $2::date",
		"timestamp(3) with time zone $1":     "$1::timestamp(3) with time zone",
		"double precision $1":                "$1::double precision",
		"extract($1 FROM ts)":                "pg_catalog.extract($1, ts)",
		"ts AT TIME ZONE $1, date LIKE $2":   "ts AT TIME ZONE $1, date LIKE $2",
		"DISTINCT ON (a) $1 FROM t LIMIT $2": "DISTINCT ON (a) $1 FROM t LIMIT $2",
	} {
		if got := strings.TrimPrefix(query(t, "SELECT "+text).Runnable, "SELECT "); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestRespellRefusesWhatWouldBindWrongly(t *testing.T) {
	for text, rewrite := range map[string]string{
		"SELECT ?, ?":              "SELECT $2, $1",
		"SELECT %s":                "SELECT $1, $1",
		"SELECT 1 WHERE a IN :ids": "SELECT 1 WHERE a = $1",
		"SELECT json_value(a, '$' RETURNING int)": "SELECT 1",
	} {
		if got, err := query(t, text).Respell(rewrite); err == nil {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestTemplatesAreReadButNeverRewritten(t *testing.T) {
	for _, c := range [][2]string{
		{
			"INSERT INTO t (a, b) VALUES %s ON CONFLICT (a) DO UPDATE SET b = %s",
			"INSERT INTO t (a, b) VALUES ($1, $2) ON CONFLICT (a) DO UPDATE SET b = $3",
		},
		{"INSERT INTO t VALUES :tuple*:rows", "INSERT INTO t VALUES ($1)"},
		{"SELECT a %% 2 FROM (VALUES %s) AS v (a, b, c)", "SELECT a % 2 FROM (VALUES ($1, $2, $3)) AS v (a, b, c)"},
		{"WITH v (a, b) AS (VALUES %s) TABLE v", "WITH v (a, b) AS (VALUES ($1, $2)) TABLE v"},
		{
			"SELECT /*~ (if (:a params) */ :a /*~*/ NULL /*~ ) ~*/, 2",
			"SELECT /*~ (if (:a params) */ $1 /*~*/  /*~ ) ~*/, 2",
		},
		{
			"SELECT /*~ (case x 1 */ a /*~ 2 */ /*~ (if y */ b /*~*/ c /*~ ) ~*/ d /*~ ) ~*/, 2",
			"SELECT /*~ (case x 1 */ a /*~ 2 */ /*~ (if y */  /*~*/  /*~ ) ~*/  /*~ ) ~*/, 2",
		},
		{"SELECT 1\n--~ (when x \":snip:more\")\n, 2", "SELECT 1\n--~ (when x \":snip:more\")\n, 2"},
		{"SELECT\n--~ (if (:a params) \":a\" \"true\")\n, 2", "SELECT\n$1\n, 2"},
	} {
		text, want := c[0], c[1]
		s := query(t, text)
		if _, err := s.Respell(s.SQL); s.Runnable != want || err == nil {
			t.Errorf("%s: got %s, %v", text, s.Runnable, err)
		}
	}
}
