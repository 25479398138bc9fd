package partition_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/stats"
	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

func TestMain(m *testing.M) {
	pgtest.Settings["wal_level"] = "logical"
	pgtest.Main(m)
}

const (
	readings = `CREATE TABLE trucks (id int PRIMARY KEY, seen int);
		CREATE TABLE readings (id bigserial PRIMARY KEY, truck_id int NOT NULL REFERENCES trucks,
			ts timestamptz NOT NULL, milage int);`
	purge  = "DELETE FROM readings WHERE ts < now() - interval '1 year';\n"
	window = "SELECT milage FROM readings WHERE truck_id = $1 AND ts >= now() - interval '1 day';\n"
)

// project is what a user would run the pattern on.
type project struct {
	// skipped is how many statements are meant not to be understood.
	skipped          int
	schema, workload string
	// defaults is set where no hazard is allowed.
	defaults bool
	// history is what an earlier run wrote.
	history []templates.Step
	stats   stats.Stats
	cfg     config.Config
}

func (p project) plan(t *testing.T) *pipeline.Plan {
	t.Helper()
	cfg := p.cfg
	files := testkit.Files{"schema.sql": p.schema, "workload.sql": p.workload}
	for i, step := range p.history {
		cfg.Dir, files[fmt.Sprintf("migrations/%03d_step.up.sql", i+1)] = "migrations", step.Up
	}
	cfg.Root, cfg.Schema, cfg.Workload = testkit.Folder(t, files), []string{"schema.sql"}, []string{"workload.sql"}
	cfg.Only = append(cfg.Only, "range-partition")
	if !p.defaults {
		cfg.Allow = []string{"all"}
	}
	cfg.Now = time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC)
	in, err := pipeline.Load(cfg)
	must(t, err)
	in.Stats = p.stats
	plan, err := in.Plan(cfg)
	must(t, err)
	if len(plan.Skipped) != p.skipped {
		t.Fatalf("not understood: %#v", plan.Skipped)
	}
	return plan
}

func stepsOf(plan *pipeline.Plan) (steps []templates.Step) {
	for _, finding := range plan.Findings {
		if !finding.Held {
			steps = append(steps, finding.Steps...)
		}
	}
	return steps
}

// load builds the project's schema as an owner who is no superuser, and returns the planned steps.
func (p project) load(t *testing.T) (*pgtest.DB, []templates.Step) {
	t.Helper()
	plan := p.plan(t)
	steps := stepsOf(plan)
	if len(steps) == 0 {
		t.Fatalf("no steps in %+v", plan.Findings)
	}
	db := pgtest.Database(t)
	db.MustExec(`DO $$ BEGIN
		CREATE ROLE part_owner; CREATE ROLE part_app; CREATE ROLE part_auditor; CREATE ROLE part_outsider;
		EXCEPTION WHEN duplicate_object THEN END $$`)
	db.MustExec("GRANT CREATE ON DATABASE " + pgx.Identifier{db.Conn.Config().Database}.Sanitize() + " TO part_owner")
	db.MustExec("GRANT CREATE ON SCHEMA public TO part_owner; SET ROLE part_owner")
	db.MustExec(p.schema)
	return db, steps
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expect checks a query's rows, given as one line with a space between rows.
func expect(t *testing.T, db *pgtest.DB, sql, want string) {
	t.Helper()
	same(t, sql, want, strings.Join(db.MustRows(sql), " "))
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
