package primarykey_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/templates"
)

func TestMain(m *testing.M) {
	pgtest.Settings["wal_level"] = "logical"
	pgtest.Main(m)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func caseConfig(t *testing.T, dir string) config.Config {
	cfg := must(config.Load(dir))(t)
	cfg.Schema, cfg.Workload, cfg.Allow = []string{"schema.sql"}, []string{"workload.sql"}, []string{"all"}
	return cfg
}

func yugabyteCase(t *testing.T, name string) config.Config {
	return caseConfig(t, filepath.Join(testkit.Root(t), "golden/testdata/yugabyte", name))
}

// TestCasesOnYugabyte runs every YugabyteDB golden case on the server that SCHEMAGEN_TEST_YUGABYTE_URL
// names, in databases that it creates and drops.
func TestCasesOnYugabyte(t *testing.T) {
	url := os.Getenv("SCHEMAGEN_TEST_YUGABYTE_URL")
	if url == "" {
		t.Skip("SCHEMAGEN_TEST_YUGABYTE_URL is not set")
	}
	server := must(pgserver.Attach(t.Context(), url))(t)
	if !server.Yugabyte {
		t.Fatal("SCHEMAGEN_TEST_YUGABYTE_URL names a server that is not YugabyteDB")
	}
	for _, cases := range []string{"golden/testdata/*/*", "examples/*"} {
		runCases(t, server, cases)
	}
}

// TestCasesOnPostgres does the same with the YSQL clauses removed, so only the columns of keys are compared.
func TestCasesOnPostgres(t *testing.T) {
	runCases(t, pgtest.Server(t), "examples/*")
	runCases(t, pgtest.Server(t), "golden/testdata/yugabyte/series-[hps]*")
}

func runCases(t *testing.T, server *pgserver.Server, glob string) {
	for _, path := range must(filepath.Glob(filepath.Join(testkit.Root(t), glob, "schema.sql")))(t) {
		dir := filepath.Dir(path)
		if _, err := os.Stat(filepath.Join(dir, "expected/plan.txt")); err != nil {
			continue
		}
		cfg := caseConfig(t, dir)
		in := must(pipeline.Load(cfg))(t)
		if before, _, _ := in.Catalog(); before != nil && before.Yugabyte {
			t.Run(filepath.Base(dir), func(t *testing.T) { runCase(t, server, cfg, in, before) })
		}
	}
}

func runCase(t *testing.T, server *pgserver.Server, cfg config.Config, in *pipeline.Inputs, before *catalog.Catalog) {
	ctx := t.Context()
	box := must(sandbox.Open(ctx, server, sandbox.Options{Trusted: true, Catalog: before}))(t)
	defer box.Close(ctx)
	db := must(box.Load(ctx, in.Schema))(t)
	expectKeys(t, "before", db, before)

	plan := must(in.Plan(cfg))(t)
	conn := must(db.Connect(ctx))(t)
	defer conn.Close(ctx)
	var steps []templates.Step
	for _, finding := range plan.Findings {
		steps = append(steps, must(db.Prepare(ctx, conn, finding.Steps))(t)...)
	}
	if err := measure.Up(ctx, conn, steps); err != nil {
		t.Fatal(err)
	}
	expectKeys(t, "after up", db, plan.Catalog)
	if err := measure.Down(ctx, conn, steps); err != nil {
		t.Fatal(err)
	}
	expectKeys(t, "after down", db, before)

	planned := must(pipeline.PlannedSchema(cfg))(t)
	var script strings.Builder
	if err := report.SchemaSQL(&script, planned); err != nil {
		t.Fatal(err)
	}
	fresh := must(box.Load(ctx, sqltext.Schema(sqltext.File{Path: "planned", Text: script.String()})))(t)
	expectKeys(t, "planned", fresh, planned.Catalog)
	if len(box.LeftOut) > 0 {
		t.Errorf("the server refused: %v", box.LeftOut)
	}
}

// In indoption, 1 is DESC and 4 is YugabyteDB's HASH.
const keysQuery = `
SELECT relname || ':' || string_agg(coalesce(attname, '') || CASE WHEN $1 THEN
  CASE WHEN indoption[n - 1] & 4 = 4 THEN ' hash' WHEN indoption[n - 1] & 1 = 1 THEN ' desc' ELSE '' END
  ELSE '' END, ',' ORDER BY n)
FROM pg_index JOIN pg_class c ON c.oid = indexrelid CROSS JOIN unnest(indkey) WITH ORDINALITY k (num, n)
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = num
WHERE n <= indnkeyatts AND relnamespace::regnamespace::text !~ '^pg_' GROUP BY c.oid, relname`

func expectKeys(t *testing.T, when string, db *sandbox.Database, schema *catalog.Catalog) {
	t.Helper()
	var want []string
	for _, table := range schema.Tables() {
		for _, index := range table.Indexes {
			var keys []string
			for _, key := range index.Keys {
				switch {
				case db.Server.Yugabyte && key.Hash:
					key.Column += " hash"
				case db.Server.Yugabyte && key.Descending:
					key.Column += " desc"
				}
				keys = append(keys, key.Column)
			}
			want = append(want, index.Name+":"+strings.Join(keys, ","))
		}
	}
	conn := must(db.Connect(t.Context()))(t)
	defer conn.Close(t.Context())
	rows := must(conn.Query(t.Context(), keysQuery, db.Server.Yugabyte))(t)
	got := must(pgx.CollectRows(rows, pgx.RowTo[string]))(t)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("keys %s (-catalog +server):\n%s", when, diff)
	}
}
