package tune_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/internal/tune"
	"schemagen/internal/verify"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	schema = `CREATE TABLE events (
		id int PRIMARY KEY, device int NOT NULL, region int NOT NULL, owner text NOT NULL, amount int NOT NULL,
		filler text NOT NULL);`
	// Every row is in one region, which no cost model can know.
	rows = `INSERT INTO events SELECT n, n % 2000, 1, 'secret' || n, n, repeat('x', 100)
		FROM generate_series(1, 20000) n`

	byDevice = "-- name: ByDevice\n-- calls: 1000\n-- args: 7\nSELECT * FROM events WHERE device = $1;\n"
	byOwner  = "-- name: ByOwner\n-- calls: 10\n-- args: 'secret77'\nSELECT * FROM events WHERE owner = $1;\n"
	byRegion = "-- name: ByRegion\n-- calls: 10\n-- args: 1\nSELECT * FROM events WHERE region = $1;\n"
)

type project struct {
	*testing.T
	ctx     context.Context
	cfg     config.Config
	options verify.Options
	limits  tune.Limits
}

func newProject(t *testing.T, schema, data, workload string) *project {
	t.Parallel()
	cfg, err := config.LoadCase(testkit.Folder(t, testkit.Files{"schema.sql": schema, "workload.sql": workload}))
	p := &project{T: t, ctx: t.Context(), cfg: cfg, limits: tune.Limits{Budget: time.Hour}}
	p.must(err)
	p.options = verify.Options{Data: []sqltext.File{{Path: "data.sql", Text: data}}, Timeout: time.Minute}
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// tune returns the report, and the plan that the files and the new lock give.
func (p *project) tune() (*tune.Report, *pipeline.Plan) {
	p.Helper()
	untuned, err := pipeline.Run(p.cfg)
	p.must(err)
	report, err := tune.On(p.ctx, pgtest.Server(p.T), p.cfg, untuned, p.options, p.limits)
	p.must(err)
	p.must(report.Lock.Write(p.cfg.Root))
	plan, err := pipeline.Run(p.cfg)
	p.must(err)
	return report, plan
}

// want expects the findings that are not held to have some texts in their messages, one each.
func (p *project) want(plan *pipeline.Plan, parts ...string) {
	p.Helper()
	written := slices.DeleteFunc(slices.Clone(plan.Findings), func(f pipeline.Finding) bool { return f.Held })
	got := lists.Map(written, func(f pipeline.Finding) string { return f.Message })
	if !slices.EqualFunc(got, parts, strings.Contains) {
		p.Fatalf("got %q, want %q", got, parts)
	}
}

func (p *project) wantLost(report *tune.Report, message, why string) {
	p.Helper()
	if !slices.ContainsFunc(report.Lost, func(fix tune.Fix) bool {
		return strings.Contains(fix.Message, message) && strings.Contains(fix.Why, why)
	}) {
		p.Errorf("%s did not lose because %s: %+v", message, why, report.Lost)
	}
}

func TestKeepsWhatTheDataBearsOutAndShowsNoValue(t *testing.T) {
	p := newProject(t, schema, rows, byDevice+byOwner+byRegion+
		"-- args: 'secret'\nSELECT * FROM events WHERE amount = $1::text::int;")
	report, plan := p.tune()
	// The last statement cannot run, so its index stays as planned.
	p.want(plan, "(amount)", "(device)", "(owner)")
	p.wantLost(report, "(region)", "the planner does not use it")
	if f := plan.Findings[1]; f.Basis != "measured" || f.Speedup < 10 || plan.Findings[0].Basis == "measured" {
		t.Errorf("basis %s, speed-up %g", f.Basis, f.Speedup)
	}
	if m := report.Queries[0]; report.Ending != tune.Finished || m.Name != "ByDevice" || m.Answer != verify.SameRows {
		t.Errorf("%s, %+v", report.Ending, m)
	}
	printed, _ := json.Marshal(report)
	stored, _ := os.ReadFile(filepath.Join(p.cfg.Root, lock.FileName))
	if all := string(printed) + string(stored); strings.Contains(all, "secret") || len(report.NotRun) != 1 {
		t.Errorf("not run %v, in %s", report.NotRun, all)
	}
}

func TestSpendsTheRoomOnWhatSavesMost(t *testing.T) {
	p := newProject(t, schema, rows, byDevice+byOwner)
	p.limits.MaxBytes = new(uint64(700_000))
	report, plan := p.tune()
	if p.want(plan, "(device)"); report.Bytes > 700_000 {
		t.Errorf("took %d bytes", report.Bytes)
	}
}

func TestCountsTheCostToWrites(t *testing.T) {
	p := newProject(t, schema, rows, byOwner+
		"-- calls: 100000\n-- args: 50000\nINSERT INTO events VALUES ($1, 1, 1, 'a', 1, 'b');")
	report, plan := p.tune()
	p.want(plan)
	p.wantLost(report, "(owner)", "costs writes more")
}

func TestASampleDoesNotSpeakAgainstAnIndexOfALargeTable(t *testing.T) {
	p := newProject(t, schema, strings.Replace(rows, "20000", "50", 1), byDevice)
	p.cfg.Rows = map[string]float64{"events": 1e7}
	_, plan := p.tune()
	p.want(plan, "(device)")
}

func TestAcceptsNoIndexThatSlowsAnotherStatement(t *testing.T) {
	// An index on the time lures the claim into walking past every job that is done.
	p := newProject(t, `CREATE TABLE jobs (id int PRIMARY KEY, state text NOT NULL, at int NOT NULL, filler text);
		CREATE INDEX ON jobs (state);`,
		`INSERT INTO jobs SELECT n, CASE WHEN n > 28000 THEN 'new' ELSE 'done' END, n, repeat('x', 50)
		 FROM generate_series(1, 30000) n`,
		`-- name: Claim
		 -- schemagen:ignore
		 -- args: 'new'
		 SELECT * FROM jobs WHERE state = $1 ORDER BY at LIMIT 5;
		 -- calls: 1000
		 -- args: 500
		 SELECT * FROM jobs WHERE at = $1;`)
	report, plan := p.tune()
	p.want(plan)
	p.wantLost(report, "(at)", "makes Claim slower")
}

func TestChoosesARewriteThatThePlanThenGives(t *testing.T) {
	p := newProject(t, schema+"CREATE INDEX ON events (amount);", rows,
		"-- args: 500\nSELECT * FROM events WHERE amount::numeric = $1::int;\n"+
			"SELECT count(id) FROM events WHERE region = 1;")
	p.cfg.Only = []string{"query-rewrite"}
	p.options.Data[0].Text += "; CREATE INDEX ON events (region)"
	report, plan := p.tune()
	rewritten := slices.IndexFunc(report.Queries, func(m verify.Measurement) bool { return m.Rewritten })
	if rewritten < 0 || report.Queries[rewritten].Answer != verify.SameRows || len(plan.Findings) != len(report.Kept) ||
		plan.Findings[0].Basis != "measured" {
		t.Errorf("queries %+v, findings %+v", report.Queries, plan.Findings)
	}
}

func TestAnInterruptKeepsWhatWasNotYetJudged(t *testing.T) {
	p := newProject(t, schema, rows, byDevice+byRegion)
	ctx, interrupt := context.WithCancel(p.ctx)
	defer interrupt()
	p.ctx, p.options.Progress = ctx, func(task string, _, _ int) {
		if strings.HasPrefix(task, "trying Index") {
			interrupt()
		}
	}
	report, plan := p.tune()
	if p.want(plan, "(device)", "(region)"); report.Ending != tune.Interrupted {
		t.Errorf("ending %s", report.Ending)
	}
}

func TestLoadsAnArchiveOrADatabaseAndLeavesThatAlone(t *testing.T) {
	source, err := pgtest.Server(t).CreateDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Drop(t.Context()) })
	archive := filepath.Join(t.TempDir(), "rows.dump")
	_, loadErr := source.Psql(t.Context(), schema+rows+"; CREATE TABLE schema_migrations AS SELECT 1 AS version")
	_, archiveErr := source.DumpWith(t.Context(), "--format=custom", "--file="+archive)
	dump, dumpErr := source.DumpWith(t.Context())
	if err := errors.Join(loadErr, archiveErr, dumpErr); err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]verify.Options{
		"archive": {Archive: archive}, "database": {Source: source.URL()}, "dump": {Data: []sqltext.File{{Text: dump}}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, schema+"INSERT INTO events VALUES (1, 1, 1, 'seeded', 1, '');", "",
				"-- args: 7\nDELETE FROM events WHERE device = $1;")
			p.options = options
			report, plan := p.tune()
			p.want(plan, "(device)")
			after, err := source.DumpWith(t.Context())
			if p.must(err); after != dump || report.Queries[0].Before.Rows < 20000 {
				t.Errorf("source changed: %t; before: %+v", after != dump, report.Queries[0].Before)
			}
		})
	}
}
