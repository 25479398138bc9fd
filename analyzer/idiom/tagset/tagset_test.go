package tagset_test

import (
	"fmt"
	"slices"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
)

const tables = `
CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE m (id int, tag int, added date, PRIMARY KEY (id, tag));
CREATE TABLE other (id int, tag int, PRIMARY KEY (id, tag));
CREATE TABLE repeats (id int NOT NULL, tag text);
CREATE TABLE deferred (id int, tag int, PRIMARY KEY (id, tag) DEFERRABLE);
CREATE TABLE keyed (id uuid, tag int, PRIMARY KEY (id, tag));
CREATE TABLE folded (id int, tag text COLLATE loose, PRIMARY KEY (id, tag));
CREATE TABLE a (id int PRIMARY KEY, status int, tags text[], scores float8[], doc jsonb);
CREATE TABLE b (tag int, seg int NOT NULL, v varbit, PRIMARY KEY (tag, seg));
CREATE TABLE flags (role int, resource int, v bit(8));
CREATE VIEW recent AS SELECT id, tag FROM m WHERE added > '2026-01-01';`

func find(t *testing.T, sql string) (*access.Query, []tagset.Use) {
	t.Helper()
	schema := catalog.New()
	replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: tables}))
	queries, skipped := access.Analyze(schema, workload.Parse(sqltext.File{Path: "q.sql", Text: sql}).Queries)
	if len(queries) != 1 {
		t.Fatalf("%s: %v", sql, skipped)
	}
	return queries[0], tagset.Find(queries[0])
}

func rewrite(t *testing.T, sql string) string {
	t.Helper()
	query, uses := find(t, sql)
	text := tagset.Rewrite(query, uses, func(job string) catalog.Name { return catalog.Name{Schema: "x", Name: job} })
	if text == "" {
		return ""
	}
	text, err := query.Respell(text)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return text
}

// The tests of patterns/bitmap run rewrites on a server. These show how they read.
func TestRewrites(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT count(*) FROM (SELECT id FROM m WHERE tag IN (1, 2) GROUP BY id HAVING count(*) = 2) s",
			"SELECT x.count(all_of => ARRAY[1, 2])"},
		{"SELECT id FROM m WHERE tag IN (1, 1) GROUP BY id HAVING count(*) = 2",
			"SELECT id FROM x.ids(all_of => ARRAY[1, 1], matching => 2) AS id"},
		{"SELECT id FROM m WHERE tag IN (?, ?) INTERSECT SELECT id FROM m WHERE tag = ?",
			"SELECT id FROM x.ids(any_of => ARRAY[?::integer, ?::integer], all_of => ARRAY[?::integer]) AS id"},
		{"SELECT count(*) AS n FROM a WHERE tags && :some AND NOT tags && '{x}'",
			"SELECT x.count(any_of => COALESCE(:some::text[], '{}'), none_of => '{x}'::text[]) AS n"},
		{"SELECT id FROM a WHERE tags @> ARRAY['a := b'] ORDER BY a.id LIMIT 5",
			"SELECT id FROM x.ids(all_of => ARRAY['a := b'], max_ids => 5) AS id ORDER BY 1"},
		{"SELECT sum(bit_count(v, 1)) FROM (SELECT bit_or(v) AS v FROM b WHERE tag IN (1, 2) GROUP BY seg) s",
			"SELECT sum(v) FROM (SELECT b.bit_count AS v " +
				"FROM x.counts(any_of => ARRAY[1, 2]) AS b(seg, bit_count, count)) s"},
		{"SELECT id FROM m WHERE tag = 1 EXCEPT SELECT id FROM m WHERE tag = 2 UNION SELECT id FROM m WHERE tag = 3",
			"SELECT id FROM x.ids(any_of => ARRAY[1], none_of => ARRAY[2]) AS id UNION SELECT id FROM m WHERE tag = 3"},
		{"INSERT INTO other SELECT id, 1 FROM (SELECT id FROM m WHERE tag = 1 EXCEPT SELECT id FROM m WHERE tag = 2) s",
			"INSERT INTO other SELECT id, 1 FROM " +
				"(SELECT id FROM x.ids(any_of => ARRAY[1], none_of => ARRAY[2]) AS id) s"},
	} {
		if got := rewrite(t, c[0]); got != c[1] {
			t.Errorf("%s\ngot  %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestNearMissesAreNotRewritten(t *testing.T) {
	const grouped = " GROUP BY id HAVING count(*) = 2"
	for why, sql := range map[string]string{
		"two of three":            "SELECT id FROM m WHERE tag IN ($1, $2, $3)" + grouped,
		"at least n":              "SELECT id FROM m WHERE tag = ANY ($1) GROUP BY id HAVING count(*) >= $2",
		"counts repeated rows":    "SELECT id FROM repeats WHERE tag IN ('a', 'b')" + grouped,
		"deferrable key":          "SELECT id FROM deferred WHERE tag IN (1, 2)" + grouped,
		"counts another column":   "SELECT id FROM m WHERE tag IN (1, 2) GROUP BY id HAVING count(added) = 2",
		"another filter":          "SELECT id FROM m WHERE tag IN (1, 2) AND added > $1" + grouped,
		"a view's filter":         "SELECT id FROM recent WHERE tag IN (1, 2)" + grouped,
		"another column":          "SELECT id, max(added) FROM m WHERE tag IN (1, 2)" + grouped,
		"ids that are no numbers": "SELECT id FROM keyed WHERE tag IN (1, 2)" + grouped,
		"a loose collation":       "SELECT id FROM folded WHERE tag IN ('a', 'b')" + grouped,
		"a fraction":              "SELECT id FROM m WHERE tag IN (1, 1.5)" + grouped,
		"a volatile tag":          "SELECT id FROM m WHERE tag IN (1, random()::int)" + grouped,
		"a correlated tag": "SELECT * FROM a WHERE id IN (SELECT id FROM m WHERE tag IN (1, " +
			"a.status)" + grouped + ")",
		"sorted by count": "SELECT id FROM m WHERE tag IN (1, 2)" + grouped + " ORDER BY count(*)",
		"a sample":        "SELECT id FROM m TABLESAMPLE SYSTEM (1) WHERE tag IN (1, 2)" + grouped,
		"rows, not ids":   "SELECT count(*) FROM m WHERE tag IN (1, 2)",
		"keeps repeats":   "SELECT id FROM m WHERE tag = 1 UNION ALL SELECT id FROM m WHERE tag = 2",
		"two tables":      "SELECT id FROM m WHERE tag = 1 INTERSECT SELECT id FROM other WHERE tag = 2",
		"two any lists": "SELECT id FROM m WHERE tag IN (1, 2) INTERSECT SELECT id FROM " +
			"m WHERE tag IN (3, 4)",
		"a limited arm": "(SELECT id FROM m WHERE tag = 1 LIMIT 5) INTERSECT SELECT id FROM m WHERE tag = 2",
		"a CTE that writes": "WITH w AS (DELETE FROM other) SELECT id FROM m WHERE tag = 1 " +
			"INTERSECT SELECT id FROM m WHERE tag = 2",
		"a CTE in a table's place": "WITH m AS (SELECT id, tag FROM m WHERE added > $1) SELECT id " +
			"FROM m WHERE tag IN (1, 2)" + grouped,
		"an attribute":        "SELECT id FROM a WHERE status = 1 UNION SELECT id FROM a WHERE status = 2",
		"whole rows":          "SELECT * FROM a WHERE tags @> $1",
		"locks rows":          "SELECT id FROM a WHERE tags @> $1 FOR UPDATE",
		"array and attribute": "SELECT count(*) FROM a WHERE tags @> $1 AND status = 1",
		"a bare NOT":          "SELECT count(*) FROM a WHERE NOT tags && $1",
		"NOT ANY":             "SELECT count(*) FROM a WHERE tags @> $1 AND NOT ('x' = ANY (tags))",
		"contained":           "SELECT count(*) FROM a WHERE tags <@ $1",
		"two nullable lists":  "SELECT count(*) FROM a WHERE tags @> $1 AND tags @> $2",
		"jsonb":               "SELECT count(*) FROM a WHERE doc @> $1",
		"floats":              "SELECT count(*) FROM a WHERE scores && $1",
		"permission flags":    "SELECT resource, bit_or(v) FROM flags WHERE role = ANY ($1) GROUP BY resource",
		"no tags":             "SELECT seg, bit_or(v) FROM b GROUP BY seg",
		"no segment":          "SELECT bit_and(v) FROM b WHERE tag IN (1, 2)",
		"another aggregate":   "SELECT sum(seg), bit_and(v) FROM b WHERE tag IN (1, 2) GROUP BY seg",
		"two aggregates":      "SELECT bit_and(v) | bit_or(v) FROM b WHERE tag IN (1, 2) GROUP BY seg",
	} {
		if got := rewrite(t, sql); got != "" {
			t.Errorf("%s: %s\nbecame %s", why, sql, got)
		}
	}
}

func TestDoublingCTEsEnd(t *testing.T) {
	sql := "WITH c0 AS MATERIALIZED (SELECT id FROM m WHERE tag = 1)"
	for n := range 40 {
		sql += fmt.Sprintf(", c%d AS MATERIALIZED (TABLE c%d INTERSECT TABLE c%[2]d)", n+1, n)
	}
	if got := rewrite(t, sql+" TABLE c40"); got != "" {
		t.Errorf("got %.200s", got)
	}
}

func TestSomeUsesGainFromBitmapsWithoutJustifyingThem(t *testing.T) {
	for _, sql := range []string{
		"SELECT count(*) FROM m WHERE tag = $1",
		"SELECT count(DISTINCT id) FROM m WHERE tag = ANY ($1)",
		"SELECT id FROM a WHERE tags @> $1 ORDER BY id LIMIT 20",
		"SELECT bit_count(v) FROM b WHERE tag = $1 AND seg = $2",
	} {
		if _, uses := find(t, sql); len(uses) == 0 ||
			slices.ContainsFunc(uses, func(use tagset.Use) bool { return use.Telling }) {
			t.Errorf("%s: %+v", sql, uses)
		}
	}
}
