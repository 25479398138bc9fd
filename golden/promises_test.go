package golden_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/patterns/pattern"
)

// caseRows is enough for every table to hold ties, nulls and several rows per entity.
const caseRows = 300

func TestMain(m *testing.M) { pgtest.Main(m) }

// checkPromises checks the ten promises of docs/architecture.md on a plan, and on its held
// findings both when allowed at once and when allowed in a later run.
func checkPromises(t *testing.T, in *pipeline.Inputs, cfg config.Config, data []sqltext.File) {
	allowed := cfg
	allowed.Allow = []string{"all"}
	plan, everything := must(in.Plan(cfg))(t), must(in.Plan(allowed))(t)
	held := slices.ContainsFunc(plan.Findings, func(f pipeline.Finding) bool { return f.Held })
	checkOnPaper(t, in, cfg, plan)
	if held {
		checkOnPaper(t, in, allowed, everything)
	}
	if !slices.ContainsFunc(everything.Findings, verify.Measurable) {
		return
	}
	server := pgtest.Server(t)
	// SQL for a YugabyteDB that is based on PostgreSQL 15 also runs on 14.
	if server.Version < plan.PGVersion && (plan.Dialect != pipeline.Yugabyte || server.Version < 14) {
		t.Skipf("the case is for PostgreSQL %d", plan.PGVersion)
	}
	lab := must(verify.OpenLab(t.Context(), server, allowed, everything,
		verify.Options{Data: data, Rows: caseRows, Trusted: true}))(t)
	defer func() { check(t, lab.Close(t.Context())) }()
	for _, left := range lab.Sandbox.LeftOut {
		t.Logf("left out: %s: %s", left.Position, left.Reason)
	}

	plan = must(lab.Plan.Inputs.Plan(cfg))(t)
	first := rehearse(t, lab, lab.Database, plan, "")
	if held {
		later := must(verify.Later(plan).Plan(allowed))(t)
		rehearse(t, lab, first.after, later, "allowed later: ").undo()
		rehearse(t, lab, lab.Database, lab.Plan, "allowed at once: ").undo()
	}
	first.undo()
}

// rehearsal is a plan applied to a copy of a database.
type rehearsal struct {
	*testing.T
	lab           *verify.Lab
	scenario      string
	yugabyte      bool
	before, after *sandbox.Database
	// findings have their steps as the scratch database runs them.
	findings []pipeline.Finding
	// made lists the objects that each finding added.
	made map[string][]measure.Object
	// old and new are sessions on before and after.
	old, new *pgx.Conn
	original state
}

// state is what up and then down must restore.
type state struct {
	dump     string
	snapshot measure.Snapshot
	rows     []string
}

func rehearse(t *testing.T, lab *verify.Lab, before *sandbox.Database, plan *pipeline.Plan,
	scenario string) *rehearsal {
	ctx := t.Context()
	r := &rehearsal{
		T: t, lab: lab, scenario: scenario, yugabyte: plan.Dialect == pipeline.Yugabyte, before: before,
		made: map[string][]measure.Object{},
	}
	r.after = must(before.Clone(ctx))(t)
	r.old, r.new = r.connect(r.before), r.connect(r.after)
	defer r.old.Close(ctx)
	defer r.new.Close(ctx)
	for _, finding := range plan.Findings {
		if finding.Held || !verify.Measurable(finding) {
			continue
		}
		finding.Steps = must(r.after.Prepare(ctx, r.new, finding.Steps))(t)
		r.findings = append(r.findings, finding)
	}
	if len(r.findings) == 0 {
		return r
	}
	r.original = r.state(r.new)
	r.apply()
	roles := r.roles()
	for _, role := range roles {
		r.as(role, func() {
			r.checkAnswers(role)
			r.checkWrites(role)
		})
	}
	r.checkLeaks(roles[1:])
	r.checkWaits()
	r.checkRewritesAfterWrites()
	r.checkLaterChanges()
	return r
}

func (r *rehearsal) connect(database *sandbox.Database) *pgx.Conn {
	conn := must(r.lab.Session(r.Context(), database))(r.T)
	must(conn.Exec(r.Context(), "SET statement_timeout = '2min'"))(r.T)
	return conn
}

func (r *rehearsal) broke(promise, format string, arguments ...any) {
	r.Helper()
	r.Errorf(r.scenario+"promise "+promise+": "+format, arguments...)
}

// apply checks that up runs, and that no step reads a table while it keeps writers out.
func (r *rehearsal) apply() {
	snapshot := r.original.snapshot
	for _, finding := range r.findings {
		locks, err := measure.UpWatched(r.Context(), r.new, finding.Steps)
		if r.lab.Sandbox.Lacks(err) {
			r.Skipf("%s needs something that was left out: %v", finding.ID, err)
		}
		if err != nil {
			r.broke(runs, "%s: %s", finding.ID, measure.Describe(err))
			r.FailNow()
		}
		if len(locks.Stalled) > 0 && !slices.Contains(finding.Hazards, pattern.BlocksWrites) {
			r.broke(online, "%s reads all of %s while it blocks writes to it", finding.ID,
				strings.Join(locks.Stalled, ", "))
		}
		earlier := snapshot
		snapshot = must(measure.TakeSnapshot(r.Context(), r.new))(r.T)
		r.made[finding.ID] = snapshot.Without(earlier)
	}
}

func (r *rehearsal) undo() {
	if len(r.findings) == 0 {
		return
	}
	conn := r.connect(r.after)
	defer conn.Close(r.Context())
	for _, finding := range slices.Backward(r.findings) {
		if err := measure.Down(r.Context(), conn, finding.Steps); err != nil {
			r.broke(runs, "%s: %s", finding.ID, measure.Describe(err))
			return
		}
	}
	restored := r.state(conn)
	if diff := cmp.Diff(r.original.dump, restored.dump); diff != "" {
		r.broke(runs, "after down, pg_dump differs:\n%s", diff)
	} else if diff := r.original.snapshot.Diff(restored.snapshot); diff != "" {
		r.broke(runs, "after down, %s", diff)
	}
	if diff := cmp.Diff(r.original.rows, restored.rows); diff != "" {
		r.broke(runs, "after down, the rows differ:\n%s", diff)
	}
}

const tableDigestsSQL = `
	SELECT oid::regclass, query_to_xml(format(
		'SELECT count(*), md5(string_agg(ROW(t.*)::text, '''' ORDER BY ROW(t.*)::text)) FROM %s t',
		oid::regclass), true, true, '')
	FROM pg_class WHERE relkind = 'r' AND oid >= 16384 AND relpersistence <> 't' ORDER BY oid::regclass::text`

func (r *rehearsal) state(conn *pgx.Conn) (s state) {
	// A downloaded server comes without pg_dump, and the snapshot alone must do.
	if _, err := r.after.Server.Tool("pg_dump"); err == nil {
		s.dump = must(r.after.Dump(r.Context()))(r.T)
	}
	s.snapshot = must(measure.TakeSnapshot(r.Context(), conn))(r.T)
	s.rows = must(measure.Fetch(r.Context(), conn, tableDigestsSQL))(r.T).Lines()
	return s
}

// must unwraps a result, as in must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(measure.Describe(err))
	}
}

// The promises.
const (
	runs       = "1, it runs"
	sameAnswer = "2, it is the same answer"
	online     = "3, it is online"
	writesGoOn = "4, it breaks no ordinary write"
	noLeak     = "5, it leaks nothing"
	settles    = "6, it settles"
	explains   = "7, it explains"
	ownsUp     = "8, it owns up"
	staysText  = "9, names stay text"
	staysRight = "10, it stays right"
)
