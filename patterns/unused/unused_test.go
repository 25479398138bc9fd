package unused_test

import (
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	tables = "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY, a int, p int REFERENCES p);\n"
	onA    = "CREATE INDEX x ON t (a);"
	busy   = `"rows": 50000, "activity": {"days": 40, "inserts": 9}`
	idle   = `"x": {"bytes": 1}`
)

func plan(t *testing.T, schema, queries, table, indexes string, allow ...string) *pipeline.Plan {
	t.Helper()
	root := testkit.Folder(t, testkit.Files{
		"s.sql": tables + schema, "q.sql": "SELECT a FROM t WHERE id = $1;\n" + queries,
		"stats.json": `{"tables": [{"name": "t", ` + table + `, "indexes": {` + indexes + `}}]}`,
	})
	plan, err := pipeline.Run(config.Config{
		Root: root, Schema: []string{"s.sql"}, Workload: []string{"q.sql"}, Stats: "stats.json", Allow: allow,
	})
	if err != nil || len(plan.Skipped) > 0 {
		t.Fatal(err, plan)
	}
	return plan
}

func TestWhichIndexesGo(t *testing.T) {
	const dropped = "unused-index drop x [drops-index] true"
	for name, c := range map[string]struct{ schema, queries, table, indexes, want string }{
		"idle": {onA, "", busy, idle, dropped},
		"young counters": {onA, "", strings.Replace(busy, "40", "3", 1), idle,
			"unused-index drop x [drops-index young-counters] true"},
		"scanned":         {onA, "", busy, `"x": {"scans": 1}`, ""},
		"not counted":     {onA, "", `"rows": 50000`, idle, ""},
		"not deployed":    {onA, "", busy, "", ""},
		"idle table":      {onA, "", `"rows": 50000, "activity": {"days": 40}`, idle, ""},
		"small table":     {onA, "", strings.Replace(busy, "50000", "50", 1), idle, ""},
		"unique":          {"CREATE UNIQUE INDEX x ON t (a)", "", busy, idle, ""},
		"for a key":       {"CREATE INDEX x ON t (p)", "", busy, idle, ""},
		"for a new query": {onA, "SELECT * FROM t WHERE a = $1", busy, idle, ""},
		"never chosen": {onA, "-- total-ms: 9\nSELECT * FROM t WHERE a = $1", busy, idle,
			"unused-index drop x [] false"},
		"another was used": {onA + "DROP INDEX IF EXISTS y", "", busy, idle + `, "y": {"scans": 5}`, ""},
		"redundant as well": {onA + "CREATE INDEX y ON t (a, id)", "", busy, idle + `, "y": {"scans": 5}`,
			"redundant-index drop x [drops-index] true"},
		"rebuilt already": {onA + "REINDEX INDEX x", "", busy, `"x": {"invalid": true}`,
			"unused-index rebuild x [] false"},
		"dropped already": {"DROP INDEX IF EXISTS x", "", busy, `"x": {"invalid": true}`, ""},
	} {
		var got []string
		for _, f := range plan(t, c.schema, c.queries, c.table, c.indexes).Findings {
			got = append(got, fmt.Sprint(f.Pattern, " ", f.Title, " ", f.Hazards, " ", len(f.Steps) > 0))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOfTwoIndexesThatReplaceEachOtherOneStays(t *testing.T) {
	findings := plan(t, "CREATE INDEX x ON t (a, id); CREATE INDEX y ON t (a)", "", busy, idle+`, "y": {"scans": 5}`,
		"all").Findings
	if len(findings) != 1 || findings[0].Title != "drop x" {
		t.Errorf("got %+v", findings)
	}
}

func TestRepairsLeaveNoInvalidIndex(t *testing.T) {
	db := pgtest.Database(t)
	const declared = "CREATE INDEX CONCURRENTLY x ON t ((1 / a))"
	db.MustExec(tables + "INSERT INTO t VALUES (1, 0), (2, 0)")
	for _, build := range []string{declared, "CREATE UNIQUE INDEX CONCURRENTLY y ON t (a)"} {
		if err := db.Exec(t.Context(), build); err == nil {
			t.Fatal("the build did not fail")
		}
	}
	db.MustExec("UPDATE t SET a = 1")
	findings := plan(t, declared, "", busy, `"x": {"invalid": true}, "y": {"invalid": true}`, "all").Findings
	for _, finding := range findings {
		for _, step := range finding.Steps {
			db.MustExec(step.Up)
		}
	}
	var left string
	const list = "SELECT string_agg(indexrelid::regclass || ' ' || indisvalid, ', ' ORDER BY " +
		"indexrelid::regclass::text) FROM pg_index WHERE indrelid = 't'::regclass"
	if err := db.Session().QueryRow(t.Context(), list).Scan(&left); left != "t_pkey true, x true" {
		t.Errorf("left %q, %v", left, err)
	}
	db.MustExec("CREATE INDEX y ON t (a)")
	if err := db.Exec(t.Context(), findings[1].Steps[0].Up); err == nil {
		t.Error("an index that has become valid would be dropped")
	}
}
