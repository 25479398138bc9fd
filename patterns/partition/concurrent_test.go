package partition_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
)

// writer makes random writes to rows of its own, and knows what they should be.
type writer struct {
	conn   *pgx.Conn
	random *rand.Rand
	truck  int
	ids    []int64
	milage map[int64]int
	writes atomic.Int64
	*rules
}

// rules are what the test changes between writes, while it holds the lock.
type rules struct {
	sync.RWMutex
	// earliest and latest are the days from now that new rows are dated between.
	earliest, latest int
}

func (w *writer) run(ctx context.Context) error {
	isolations := []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.ReadCommitted, pgx.RepeatableRead}
	for ctx.Err() == nil {
		var err error
		w.RLock()
		if level := isolations[w.random.IntN(len(isolations))]; level == pgx.ReadCommitted && len(w.ids) > 0 {
			err = w.change(context.WithoutCancel(ctx))
		} else {
			err = w.insert(context.WithoutCancel(ctx), level)
		}
		w.RUnlock()
		if err != nil {
			return err
		}
		w.writes.Add(1)
		time.Sleep(time.Duration(w.random.IntN(3000)) * time.Microsecond)
	}
	return nil
}

func (w *writer) insert(ctx context.Context, level pgx.TxIsoLevel) error {
	days := w.earliest + w.random.IntN(w.latest-w.earliest)
	return pgx.BeginTxFunc(ctx, w.conn, pgx.TxOptions{IsoLevel: level}, func(tx pgx.Tx) error {
		if w.random.IntN(4) == 0 {
			if _, err := tx.Exec(ctx, "UPDATE trucks SET seen = 1 WHERE id = $1", w.truck); err != nil {
				return err
			}
		}
		var id int64
		into := []string{"readings", "all_readings"}[w.random.IntN(2)]
		err := tx.QueryRow(ctx, "INSERT INTO "+into+" (truck_id, ts, milage) "+
			"VALUES ($1, now() + $2::int * interval '1 day', 0) RETURNING id", w.truck, days).Scan(&id)
		w.ids, w.milage[id] = append(w.ids, id), 0
		return err
	})
}

func (w *writer) change(ctx context.Context) error {
	i := w.random.IntN(len(w.ids))
	id, sql := w.ids[i], "UPDATE readings SET milage = milage + 1 WHERE id = $1"
	w.milage[id]++
	if w.random.IntN(5) == 0 {
		sql, w.ids[i] = "DELETE FROM all_readings WHERE id = $1", w.ids[0]
		w.ids = w.ids[1:]
		delete(w.milage, id)
	}
	result, err := w.conn.Exec(ctx, sql, id)
	if err == nil && result.RowsAffected() != 1 {
		err = fmt.Errorf("%s found %d rows for %d", sql, result.RowsAffected(), id)
	}
	return err
}

func TestNoWriteIsLostOrRefused(t *testing.T) {
	const seed = 4
	db, steps := project{
		schema:   readings + "CREATE VIEW all_readings AS SELECT * FROM readings;",
		workload: purge + window, cfg: config.Config{Only: []string{"covering-index"}},
	}.load(t)
	db.MustExec(`INSERT INTO trucks SELECT generate_series(0, 4);
		INSERT INTO readings (truck_id, ts) SELECT 0, now() - n * interval '1 hour' FROM generate_series(1, 5000) n`)
	before := db.MustDump()

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	dates := &rules{earliest: -200, latest: 5}
	writers := make([]*writer, 4)
	for i := range writers {
		w := &writer{conn: db.Session(), random: rand.New(rand.NewPCG(seed, uint64(i))), truck: i + 1,
			milage: map[int64]int{}, rules: dates}
		writers[i] = w
		running.Go(func() {
			if err := w.run(ctx); err != nil {
				t.Errorf("writer %d: %v", i, err)
				stop()
			}
		})
	}
	letWrite := func() {
		for _, w := range writers {
			for goal := w.writes.Load() + 15; w.writes.Load() < goal && ctx.Err() == nil; {
				time.Sleep(time.Millisecond)
			}
		}
	}

	// check stops the writers for long enough to compare their rows, and to make a change.
	check := func(when string, change func()) {
		letWrite()
		dates.Lock()
		defer dates.Unlock()
		want := map[int64]int{}
		for _, w := range writers {
			maps.Copy(want, w.milage)
		}
		same(t, "rows "+when, want, milages(t, db))
		change()
	}

	for i := range steps {
		letWrite()
		db.MustUp(steps[i : i+1])
	}
	check("after up", func() { dates.latest = 400 })
	expect(t, db, "SELECT count(*) FROM readings WHERE truck_id = 0", "5000")
	db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (0, '2999-01-01')")
	for _, ahead := range []int{6, 12, 20} {
		letWrite()
		db.MustExec("SELECT readings_make_partitions($1)", ahead)
	}
	// All rows so far are about to expire, and the writers move on to later ones.
	check("after more partitions", func() {
		dates.earliest, dates.latest = 500, 600
		for _, w := range writers {
			w.ids, w.milage = nil, map[int64]int{}
		}
	})
	letWrite()
	db.MustExec("SELECT FROM readings_drop_partitions(now() + interval '450 days')")
	expect(t, db, "SELECT to_regclass('readings_initial') IS NULL", "t")
	for i := len(steps) - 1; i >= 0; i-- {
		letWrite()
		db.MustDown(steps[i : i+1])
	}
	check("after down", stop)
	expect(t, db, "SELECT count(*) FROM readings WHERE truck_id = 0", "1")
	same(t, "dump", before, db.MustDump())
}

func milages(t *testing.T, db *pgtest.DB) map[int64]int {
	t.Helper()
	found := map[int64]int{}
	var id int64
	var milage int
	rows, _ := db.Conn.Query(t.Context(), "SELECT id, milage FROM readings WHERE truck_id > 0")
	_, err := pgx.ForEachRow(rows, []any{&id, &milage}, func() error {
		found[id] = milage
		return nil
	})
	must(t, err)
	return found
}

func TestSwapGivesWayToWritersWhileItWaits(t *testing.T) {
	db, steps := project{schema: "CREATE TABLE readings (ts timestamptz NOT NULL);", workload: purge}.load(t)
	reader, writer := db.Session(), db.Session()
	_, err := reader.Exec(t.Context(), "BEGIN; TABLE readings")
	must(t, err)
	var migration sync.WaitGroup
	migration.Go(func() { db.MustUp(steps) })

	// The migration cannot end while the reader is there, so a write that queued behind it for good would hang.
	for waited := false; !waited; {
		must(t, writer.QueryRow(t.Context(),
			"SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'readings'::regclass AND NOT granted)").Scan(&waited))
	}
	_, err = writer.Exec(t.Context(), "INSERT INTO readings VALUES (now())")
	must(t, err)
	_, err = reader.Exec(t.Context(), "COMMIT")
	must(t, err)
	migration.Wait()
	expect(t, db, "SELECT tableoid::regclass FROM readings", "readings_initial")
}

func TestAWaitingPurgeHoldsUpNoOther(t *testing.T) {
	db, steps := project{schema: series("timestamptz"), workload: purge}.load(t)
	fill(db)
	db.MustUp(steps)
	db.MustExec("BEGIN; LOCK TABLE ONLY readings IN SHARE UPDATE EXCLUSIVE MODE")
	other := db.Session()
	var second sync.WaitGroup
	second.Go(func() {
		if _, err := other.Exec(t.Context(),
			"SELECT FROM readings_drop_partitions('2020-03-01 00:00+00')"); err != nil {
			t.Error(err)
		}
	})
	for len(db.MustRows("SELECT pid FROM pg_locks WHERE relation = 'readings'::regclass AND NOT granted")) == 0 &&
		!t.Failed() {
		time.Sleep(time.Millisecond)
	}
	db.MustExec("SELECT FROM readings_drop_partitions('2020-02-01 00:00+00'); COMMIT")
	second.Wait()
	expect(t, db, "SELECT count(*) FROM readings WHERE ts < '2020-03-01 00:00+00'", "0")
	expect(t, db, "SELECT count(*) > 0 FROM m3", "t")
}

func TestSwapSeesWhatWasCommittedWhileItWaited(t *testing.T) {
	db, steps := project{schema: "CREATE TABLE readings (ts timestamptz NOT NULL);", workload: purge}.load(t)
	swap := len(steps) - 2
	db.MustUp(steps[:swap])
	other := db.Session()
	_, err := other.Exec(t.Context(), "BEGIN; CREATE VIEW late AS TABLE readings")
	must(t, err)
	var migration sync.WaitGroup
	migration.Go(func() { refused(t, measure.Up(t.Context(), db.Conn, steps[swap:]), "view late") })
	const waiting = "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'readings'::regclass AND NOT granted)"
	for waited := false; !waited; {
		must(t, other.QueryRow(t.Context(), waiting).Scan(&waited))
	}
	_, err = other.Exec(t.Context(), "COMMIT")
	must(t, err)
	migration.Wait()
}

func TestOpenTransactionKeepsItsRowsAndStopsNoPurge(t *testing.T) {
	for name, begin := range map[string]string{
		"a reader":                    "BEGIN; SELECT count(*) FROM readings",
		"a snapshot that has no lock": "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1",
	} {
		t.Run(name, func(t *testing.T) {
			db, steps := project{schema: series("timestamptz"), workload: purge, defaults: true}.load(t)
			db.MustExec("INSERT INTO readings VALUES (1, '2020-01-15'), (1, '2020-03-15')")
			db.MustUp(steps)
			other := db.Session()
			_, err := other.Exec(t.Context(), begin)
			must(t, err)
			db.MustExec("SELECT FROM readings_drop_partitions('2020-03-02')")
			expect(t, db, "SELECT count(*) FROM readings", "1")
			var seen int
			must(t, other.QueryRow(t.Context(), "SELECT count(*) FROM readings").Scan(&seen))
			same(t, "it still sees the purged row", strings.Contains(begin, "REPEATABLE"), seen == 2)

			_, err = other.Exec(t.Context(), "COMMIT")
			must(t, err)
			db.MustExec("SELECT FROM readings_drop_partitions('2020-03-02')")
			expect(t, db, partitionNames, "m3 rest")
		})
	}
}

func TestMakingPartitionsHidesNoRowFromASnapshot(t *testing.T) {
	db, steps := project{schema: series("timestamptz"), workload: window, defaults: true}.load(t)
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings VALUES (1, now())")
	other := db.Session()
	_, err := other.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	must(t, err)
	expect(t, db, "SELECT count(*) FROM readings_make_partitions(2)", "2")
	var seen int
	must(t, other.QueryRow(t.Context(), "SELECT count(*) FROM readings WHERE ts = $1",
		db.MustRows("SELECT ts FROM rest")[0]).Scan(&seen))
	same(t, "rows in the snapshot", 1, seen)
}
