package bind_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgtest"
)

const tables = `
CREATE TABLE a (id int, x int, only_a int);
CREATE TABLE b (id int, y int);
CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION named() RETURNS TABLE (n int) LANGUAGE sql AS 'SELECT 2';
INSERT INTO a VALUES (1, 30, 5), (2, 20, 6), (3, 10, 7);
INSERT INTO b VALUES (1, 3), (3, 1), (4, 2);`

const changes = `
ALTER TABLE a RENAME x TO renamed_x;
ALTER TABLE a RENAME id TO renamed_id;
ALTER TABLE b RENAME y TO x;
ALTER FUNCTION one RENAME TO uno;
ALTER TABLE b ADD only_a int;
ALTER TABLE a RENAME TO renamed_a;`

func TestStoredQueriesFollowLaterChanges(t *testing.T) {
	for _, query := range []string{
		"SELECT * FROM a ORDER BY x",
		"SELECT -x AS x FROM a ORDER BY a.x",
		"SELECT * FROM a NATURAL FULL JOIN b ORDER BY id",
		"SELECT j.x, y FROM (a JOIN b USING (id)) j ORDER BY 1",
		"SELECT j.x, j.y FROM (a JOIN b ON a.id = b.id) j ORDER BY 1",
		"SELECT k, x FROM a t(k) JOIN b u(k) USING (k) ORDER BY k",
		"SELECT (SELECT max(y) + only_a FROM b WHERE y < x) AS m, x FROM public.a ORDER BY public.a.id",
		"SELECT s.*, n FROM (SELECT x, id FROM a) s, LATERAL generate_series(1, id) n ORDER BY 1, 3",
		"WITH RECURSIVE r AS (SELECT id FROM a UNION SELECT id + 1 FROM r WHERE id < 5) SELECT * FROM r ORDER BY id",
		"SELECT * FROM one()",
		"SELECT *, n + 1 FROM named()",
		"SELECT x / 20 AS half, count(*) FROM a GROUP BY half ORDER BY half",
	} {
		ddl := tables + "CREATE VIEW v AS " + query + ";" + changes
		schema, db := catalog.New(), pgtest.Database(t)
		if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Text: ddl})); len(skipped) > 0 {
			t.Fatal(skipped)
		}
		db.MustExec(ddl)
		stored := schema.Table(catalog.Name{Name: "v"}).Query.SQL()
		if got, want := db.MustRows(stored), db.MustRows("TABLE v"); !slices.Equal(got, want) {
			t.Errorf("%s\nis stored as %s\n got %q\nwant %q", query, stored, got, want)
		}
	}
}

func TestAViewWhoseCTEsDoubleAtEachStep(t *testing.T) {
	sql := "CREATE VIEW v AS WITH c0 AS (SELECT 1 AS x)"
	for n := range 60 {
		sql += fmt.Sprintf(", c%d AS NOT MATERIALIZED (SELECT x + x AS x FROM c%d UNION TABLE c%[2]d)", n+1, n)
	}
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Text: sql + " TABLE c60"})); len(skipped) > 0 {
		t.Fatal(skipped)
	}
	if got := schema.Table(catalog.Name{Name: "v"}).Column("x").Type.SQL; got != "integer" {
		t.Errorf("x is of type %q", got)
	}
}

func TestARuleKeepsABareColumnOfItsTable(t *testing.T) {
	schema := catalog.New()
	rule := "CREATE RULE r AS ON INSERT TO a WHERE x < 0 DO INSTEAD NOTHING"
	replay.Apply(schema, sqltext.Schema(sqltext.File{Text: tables + rule}))
	if got := schema.Table(catalog.Name{Name: "a"}).Rules[0].Definition.SQL(); !strings.Contains(got, "WHERE x < 0") {
		t.Error(got)
	}
}
