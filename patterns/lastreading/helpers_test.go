package lastreading_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

func TestMain(m *testing.M) {
	pgtest.Settings["wal_level"], pgtest.Settings["max_wal_senders"] = "logical", "8"
	pgtest.Settings["deadlock_timeout"] = "50ms"
	pgtest.Main(m)
}

const (
	trucks = `CREATE TABLE trucks (id int PRIMARY KEY, fleet int, name text);`
	// keyed has neither ties nor nulls, tied has ties, and loose has both.
	keyed = trucks + `CREATE TABLE readings (
		id serial, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int, PRIMARY KEY (truck_id, ts));`
	tied = trucks + `CREATE TABLE readings (
		id serial PRIMARY KEY, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int);`
	loose = trucks + `CREATE TABLE readings (id serial PRIMARY KEY, truck_id int, ts timestamptz, milage int);`

	partitioned = trucks + `
		CREATE TABLE readings (id serial, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int)
		  PARTITION BY RANGE (ts);
		CREATE TABLE january PARTITION OF readings FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
		CREATE TABLE february PARTITION OF readings FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');`

	// latestRows has one right answer whatever the ties.
	latestRows = `SELECT DISTINCT ON (truck_id) id, truck_id, ts, milage FROM readings
		ORDER BY truck_id, ts DESC, id DESC`

	// someReadings gives 20 trucks a reading on each of 50 days from 1 January.
	someReadings = `
		INSERT INTO trucks SELECT n, n % 3, 'truck ' || n FROM generate_series(1, 25) n;
		INSERT INTO readings (truck_id, ts, milage)
		SELECT truck, '2026-01-01'::timestamptz + (day - truck % 5) * interval '1 day', day - truck % 5
		FROM generate_series(1, 20) truck, generate_series(5, 54) day;`
)

type option func(*config.Config)

// kept asks for the table of latest rows, and allows it.
func kept(cfg *config.Config) {
	cfg.Allow, cfg.LastReading.Keep = []string{"all"}, []string{"readings", "samples", "pings", "positions"}
}

func byDefault(*config.Config) {}

func yugabyte(cfg *config.Config) { cfg.Dialect, cfg.PGVersion = pipeline.Yugabyte, 15 }

func only(patterns ...string) option { return func(cfg *config.Config) { cfg.Only = patterns } }

// bothFixes runs a test on the rewrite and on the kept table.
func bothFixes(t *testing.T, test func(t *testing.T, fix option)) {
	t.Run("rewrite", func(t *testing.T) { test(t, byDefault) })
	t.Run("kept", func(t *testing.T) { test(t, kept) })
}

// plan runs last-reading alone.
func plan(t *testing.T, schema, workload string, options ...option) *pipeline.Plan {
	t.Helper()
	cfg := config.Config{
		Root: t.TempDir(), Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"last-reading"}, Now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC),
	}
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": schema, "workload.sql": workload})
	for _, option := range options {
		option(&cfg)
	}
	result, err := pipeline.Run(cfg)
	must(t, err)
	if len(result.Skipped) > 0 {
		t.Fatalf("skipped %s: %s", result.Skipped[0].Position, result.Skipped[0].Reason)
	}
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(measure.Describe(err))
	}
}

func written(p *pipeline.Plan) []pipeline.Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f pipeline.Finding) bool { return f.Held })
}

// stepsOf returns the steps that are not held, without the clauses that only YugabyteDB knows.
func stepsOf(p *pipeline.Plan) []templates.Step {
	var steps []templates.Step
	for _, finding := range written(p) {
		for _, step := range finding.Steps {
			step.Up, step.Down = sqltext.Postgres(step.Up), sqltext.Postgres(step.Down)
			steps = append(steps, step)
		}
	}
	return steps
}

func upSQL(p *pipeline.Plan) string {
	sql := ""
	for _, finding := range written(p) {
		for _, step := range finding.Steps {
			sql += step.Up + "\n"
		}
	}
	return sql
}

// differs compares each query with its rewrite.
func differs(ctx context.Context, conn *pgx.Conn, p *pipeline.Plan) (string, error) {
	for _, finding := range written(p) {
		for _, query := range finding.Queries {
			if query.RewriteSQL == "" {
				continue
			}
			want, err := measure.Fetch(ctx, conn, query.Analysis.SQL)
			if err != nil {
				return "", err
			}
			got, err := measure.Fetch(ctx, conn, query.RewriteSQL)
			if err != nil {
				return query.RewriteSQL, err
			}
			if diff := want.Diff(got); diff != "" {
				return query.Analysis.SQL + "\n" + query.RewriteSQL + "\n" + diff, nil
			}
		}
	}
	return "", nil
}

func mustAgree(t *testing.T, conn *pgx.Conn, p *pipeline.Plan, when string) {
	t.Helper()
	if diff, err := differs(t.Context(), conn, p); diff != "" || err != nil {
		t.Fatalf("%s: %s %v", when, diff, err)
	}
}

// migrated returns a database with a schema, its data and the plan for a workload.
func migrated(t *testing.T, schema, data, workload string, options ...option) (*pgtest.DB, *pipeline.Plan) {
	t.Helper()
	db, p := pgtest.Database(t), plan(t, schema, workload, options...)
	if len(p.Findings) == 0 {
		t.Fatal("no findings")
	}
	db.MustExec(sqltext.Postgres(schema) + data)
	db.MustUp(stepsOf(p))
	return db, p
}

func isCurrent(db *pgtest.DB) bool {
	return db.MustRows(`SELECT (readings_latest.fingerprint() IN (TABLE readings_latest.state)) IS TRUE`)[0] == "t"
}

// mustUseCopy checks the answers, and that they come from the copy for every entity that has no ties.
func mustUseCopy(t *testing.T, db *pgtest.DB, p *pipeline.Plan, when string) {
	t.Helper()
	mustAgree(t, db.Conn, p, when)
	unused := db.MustRows(`SELECT truck_id FROM readings_latest.all_latest() GROUP BY 1 HAVING NOT bool_or(look_up)
		EXCEPT SELECT truck_id FROM readings_latest.stored WHERE NOT look_up`)
	if !isCurrent(db) || len(unused) > 0 {
		t.Fatalf("%s: current: %t; looked up in the table: %v", when, isCurrent(db), unused)
	}
}

// mustRecover checks the answers as they are, and again from the copy after a refresh.
func mustRecover(t *testing.T, db *pgtest.DB, p *pipeline.Plan, when string) {
	t.Helper()
	mustAgree(t, db.Conn, p, when)
	db.MustExec(`CALL readings_latest.refresh()`)
	mustUseCopy(t, db, p, when+", and a refresh")
}
