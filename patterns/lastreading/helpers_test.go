package lastreading_test

import (
	"context"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	trucks = `CREATE TABLE trucks (id int PRIMARY KEY, fleet int, name text);`
	// keyed has neither ties nor nulls, tied has ties, and loose has both.
	keyed = trucks + `CREATE TABLE readings (id serial, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int, PRIMARY KEY (truck_id, ts));`
	tied  = trucks + `CREATE TABLE readings (id serial PRIMARY KEY, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int);`
	loose = trucks + `CREATE TABLE readings (id serial PRIMARY KEY, truck_id int, ts timestamptz, milage int);`

	partitioned = trucks + `
		CREATE TABLE readings (id serial, truck_id int NOT NULL, ts timestamptz NOT NULL, milage int) PARTITION BY RANGE (ts);
		CREATE TABLE january PARTITION OF readings FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
		CREATE TABLE february PARTITION OF readings FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');`

	// latestRows has one right answer whatever the ties.
	latestRows = `SELECT DISTINCT ON (truck_id) id, truck_id, ts, milage FROM readings ORDER BY truck_id, ts DESC, id DESC`
)

// plan runs last-reading alone, with every hazard allowed.
func plan(t *testing.T, schema, workload string, options ...func(*config.Config)) *pipeline.Plan {
	t.Helper()
	cfg := config.Config{
		Root: t.TempDir(), Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"last-reading"}, Allow: []string{"all"}, Now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC),
	}
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": schema, "workload.sql": workload})
	for _, option := range options {
		option(&cfg)
	}
	result, err := pipeline.Run(cfg)
	must(t, err)
	if len(result.Skipped) > 0 {
		t.Fatalf("skipped: %v", result.Skipped)
	}
	return result
}

func yugabyte(cfg *config.Config) { cfg.Dialect = pipeline.Yugabyte }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(measure.Describe(err))
	}
}

func stepsOf(p *pipeline.Plan) []templates.Step {
	var steps []templates.Step
	for _, finding := range p.Findings {
		steps = append(steps, finding.Steps...)
	}
	return steps
}

func upSQL(p *pipeline.Plan) string {
	sql := ""
	for _, step := range stepsOf(p) {
		sql += step.Up + "\n"
	}
	return sql
}

// differs compares each query with its rewrite, in one snapshot.
func differs(ctx context.Context, conn *pgx.Conn, p *pipeline.Plan) (diff string, err error) {
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(pgx.Tx) error {
		diff, err = differsNow(ctx, conn, p)
		return err
	})
	return diff, err
}

func differsNow(ctx context.Context, conn *pgx.Conn, p *pipeline.Plan) (string, error) {
	for _, finding := range p.Findings {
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
func migrated(t *testing.T, schema, data, workload string) (*pgtest.DB, *pipeline.Plan) {
	t.Helper()
	db, p := pgtest.Database(t), plan(t, schema, workload)
	db.MustExec(schema + data)
	db.MustUp(stepsOf(p))
	return db, p
}

// someReadings gives 20 trucks a reading on each of 50 days from 1 January.
const someReadings = `
	INSERT INTO trucks SELECT n, n % 3, 'truck ' || n FROM generate_series(1, 25) n;
	INSERT INTO readings (truck_id, ts, milage)
	SELECT truck, '2026-01-01'::timestamptz + (day - truck % 5) * interval '1 day', day - truck % 5
	FROM generate_series(1, 20) truck, generate_series(5, 54) day;`

// mustHaveFolded fails if a fold met an error, which a writer sees only as a warning.
func mustHaveFolded(t *testing.T) {
	t.Helper()
	if warning := regexp.MustCompile(`WARNING: +marks were left.*`).FindString(pgtest.Server(t).Log()); warning != "" {
		t.Error(warning)
	}
}

func staleCount(db *pgtest.DB) string {
	return db.MustRows(`SELECT count(DISTINCT truck_id) FROM readings_latest_stale(true)`)[0]
}
