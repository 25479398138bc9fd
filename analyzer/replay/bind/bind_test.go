package bind_test

import (
	"slices"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgtest"
)

const tables = `
CREATE TABLE a (id int, x int, only_a int);
CREATE TABLE b (id int, y int);
INSERT INTO a VALUES (1, 30, 5), (2, 20, 6), (3, 10, 7);
INSERT INTO b VALUES (1, 3), (3, 1), (4, 2);`

const changes = `
ALTER TABLE a RENAME x TO renamed_x;
ALTER TABLE a RENAME id TO renamed_id;
ALTER TABLE b RENAME y TO x;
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
