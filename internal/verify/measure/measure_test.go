package measure_test

import (
	"slices"
	"testing"
	"time"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func numbers(t *testing.T) *pgtest.DB {
	db := pgtest.Database(t)
	db.MustExec(`CREATE TABLE parent AS SELECT generate_series(1, 1000) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
		CREATE TABLE child (parent int REFERENCES parent);
		INSERT INTO child SELECT 1 FROM generate_series(1, 5000); ANALYZE`)
	return db
}

func TestMeasuresAWriteAndUndoesIt(t *testing.T) {
	db := numbers(t)
	query, err := measure.Bind(t.Context(), db.Conn, "DELETE FROM parent WHERE id = $1 OR id = $2",
		[]string{"6 * 7", "NULL"})
	if err != nil {
		t.Fatal(err)
	}
	run, err := query.Measure(t.Context(), db.Conn, measure.Effort{Runs: 3, Time: time.Minute})
	if err != nil || run.Time <= 0 || run.Fastest > run.Time ||
		!slices.Equal(run.Plan.Indexes(), []string{"parent_pkey"}) {
		t.Errorf("got %+v, %v", run, err)
	}
	// The plan does not show the foreign key's scan of the child.
	if _, work, err := query.Count(t.Context(), db.Conn); err != nil || work.Rows < 5000 || work.Pages <= run.Buffers {
		t.Errorf("got %+v, %v", work, err)
	}
	if got := db.MustRows("SELECT count(*) FROM parent"); got[0] != "1000" {
		t.Errorf("%s rows are left", got)
	}
}

func TestWatchesLocks(t *testing.T) {
	db := numbers(t)
	for _, c := range []struct {
		step    templates.Step
		want    measure.LockMode
		stalled bool
	}{
		{templates.Step{Up: "CREATE TABLE other (id int PRIMARY KEY)", Transactional: true}, measure.NoLock, false},
		{templates.Step{Up: "CREATE INDEX CONCURRENTLY ON child (parent)", LockTimeout: "1min"},
			measure.ShareUpdateExclusive, false},
		{templates.Step{Up: "CREATE INDEX ON child (parent)"}, measure.Share, true},
		{templates.Step{Up: "ALTER TABLE child ADD CHECK (parent > 0) NOT VALID", Transactional: true},
			measure.AccessExclusive, false},
		{templates.Step{Up: "DO $$ BEGIN UPDATE child SET parent = 2; COMMIT; END $$"}, measure.RowExclusive, false},
	} {
		locks, err := measure.UpWatched(t.Context(), db.Conn, []templates.Step{c.step})
		if err != nil || locks.Strongest != c.want || len(locks.Stalled) > 0 != c.stalled {
			t.Errorf("%s: got %+v, %v", c.step.Up, locks, err)
		}
	}
}

func TestRowsDifferByRepeatsAndNotByOrder(t *testing.T) {
	rows := func(values ...string) measure.Rows {
		return measure.Rows{Values: slices.Collect(slices.Chunk(values, 1))}
	}
	if rows("a", "b").Diff(rows("b", "a")) != "" || rows("a", "a", "b").Diff(rows("a", "b", "b")) == "" ||
		rows("a").Diff(rows()) == "" {
		t.Error("rows are not compared as a multiset")
	}
}
