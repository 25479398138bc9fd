package size_test

import (
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
)

func classOfT(t *testing.T, ddl, queries string, figures stats.Stats) size.Class {
	t.Helper()
	schema := catalog.New()
	skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: ddl}))
	understood, unresolved := access.Analyze(schema, workload.Parse(sqltext.File{Path: "q.sql", Text: queries}).Queries)
	if len(skipped)+len(unresolved) > 0 {
		t.Fatal(skipped, unresolved)
	}
	return size.Estimate(schema, understood, figures).Of(schema.Table(catalog.Name{Name: "t"})).Class
}

const (
	plain  = "CREATE TABLE t (id serial PRIMARY KEY, at timestamptz, deleted_at timestamptz); CREATE TABLE u (id int);"
	codes  = "CREATE TABLE t (code text PRIMARY KEY); INSERT INTO t VALUES ('a');"
	seeded = plain + "INSERT INTO t VALUES (1);"
	purge  = "DELETE FROM t WHERE at < $1;"
)

func TestSigns(t *testing.T) {
	for _, c := range []struct {
		ddl, queries string
		want         size.Class
	}{
		{plain, "SELECT * FROM t WHERE at = $1", size.Ordinary},
		{"CREATE TABLE t (one bool PRIMARY KEY)", "", size.Tiny},
		{"CREATE TABLE t (id int PRIMARY KEY CHECK (id = 1))", "", size.Tiny},
		{"CREATE TABLE t (a int); CREATE UNIQUE INDEX ON t ((true))", "", size.Tiny},
		{"CREATE TABLE t (one bool UNIQUE)", "", size.Ordinary},
		{codes, "", size.Tiny},
		{codes, "INSERT INTO t VALUES ($1)", size.Ordinary},
		{codes + "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$ INSERT INTO t VALUES ('b') $$",
			"", size.Ordinary},
		{seeded, "", size.Ordinary},
		{seeded, "INSERT INTO u VALUES ($1)", size.Small},
		{plain, "SELECT * FROM t WHERE deleted_at IS NULL ORDER BY id", size.Small},
		{plain + "CREATE VIEW v AS SELECT t.id, count(*) FROM t LEFT JOIN u USING (id) GROUP BY t.id",
			"TABLE v", size.Small},
		{plain, "SELECT count(*) FROM t; SELECT * FROM t LIMIT 5; COPY t TO stdout", size.Ordinary},
		{plain, "-- calls: 10\n-- total-ms: 9000\nSELECT * FROM t", size.Ordinary},
		{plain, purge + "SELECT * FROM t", size.Large},
		{plain, "SELECT * FROM t ORDER BY at DESC LIMIT 20", size.Large},
		{plain, "SELECT * FROM t ORDER BY at DESC LIMIT 20; SELECT * FROM t", size.Ordinary},
		{"CREATE TABLE events (id int PRIMARY KEY); CREATE TABLE t (e int NOT NULL REFERENCES events)", "", size.Large},
		{"CREATE TABLE events (id int PRIMARY KEY); CREATE TABLE t (e int REFERENCES events)", "", size.Ordinary},
	} {
		if got := classOfT(t, c.ddl, c.queries, nil); got != c.want {
			t.Errorf("%s\n%s\ngot class %d, want %d", c.ddl, c.queries, got, c.want)
		}
	}
}

func TestStatisticsOutweighSigns(t *testing.T) {
	for rows, want := range map[float64]size.Class{0: size.Tiny, 5000: size.Ordinary, 1e7: size.Large} {
		figures := stats.Stats{{Schema: "public", Name: "t"}: {Rows: rows}}
		if got := classOfT(t, plain, "SELECT * FROM t", figures); got != want {
			t.Errorf("%g rows: got class %d, want %d", rows, got, want)
		}
	}
}
