package lastreading_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"schemagen/internal/pgtest"
)

// writer changes only rows of its own, told by milage, but all writers share the entities.
type writer struct {
	conn   *pgx.Conn
	id     int
	level  pgx.TxIsoLevel
	tables []string
	random *rand.Rand
	// rows is how many it has left in the table.
	rows int64
	done atomic.Int64
}

func (w *writer) statement() (sql string, sign int64) {
	truck, table := 1+w.random.IntN(12), w.tables[w.random.IntN(len(w.tables))]
	ts := fmt.Sprintf("'2026-02-01'::timestamptz + interval '%d hours'", w.random.IntN(60)*10)
	own := fmt.Sprintf("milage = -%d AND truck_id = %d", w.id, truck)
	switch w.random.IntN(10) {
	case 0:
		return fmt.Sprintf(`INSERT INTO %s (truck_id, ts, milage)
			SELECT 1 + n %% 12, %s + n * interval '1 second', -%d FROM generate_series(1, 30) n`, table, ts, w.id), 1
	case 5, 6:
		return fmt.Sprintf("DELETE FROM %s WHERE %s AND ts >= %s", table, own, ts), -1
	case 7:
		return fmt.Sprintf("UPDATE %s SET truck_id = %d WHERE %s AND ts >= %s", table, 1+w.random.IntN(14), own, ts), 0
	case 8:
		return fmt.Sprintf(`UPDATE readings SET ts = '2026-01-01'::timestamptz + id %% 1400 * interval '1 hour'
			WHERE %s AND ts >= %s`, own, ts), 0
	default:
		return fmt.Sprintf("INSERT INTO %s (truck_id, ts, milage) VALUES (%d, %s, -%d)", table, truck, ts, w.id), 1
	}
}

func (w *writer) transaction(ctx context.Context) error {
	tx, err := w.conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: w.level})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	added := int64(0)
	for range 1 + w.random.IntN(3) {
		sql, sign := w.statement()
		tag, err := tx.Exec(ctx, sql)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", w.level, sql, err)
		}
		added += sign * tag.RowsAffected()
	}
	if w.random.IntN(10) == 0 {
		return tx.Rollback(ctx)
	}
	if err = tx.Commit(ctx); err == nil {
		w.rows += added
		w.done.Add(1)
	}
	return err
}

// crowd is writers at work, under a role that owns nothing.
type crowd struct {
	writers []*writer
	group   *errgroup.Group
	failed  context.Context
	stop    atomic.Bool
}

func startCrowd(t *testing.T, db *pgtest.DB, seed uint64, tables []string, levels ...pgx.TxIsoLevel) *crowd {
	role := db.Name + "_writer"
	db.MustExec(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'secret';
		GRANT SELECT, INSERT, UPDATE, DELETE ON %[2]s TO %[1]s; GRANT USAGE ON readings_id_seq TO %[1]s`, role,
		strings.Join(tables, ", ")))
	c := &crowd{}
	c.group, c.failed = errgroup.WithContext(t.Context())
	for i, level := range levels {
		w := &writer{
			conn: db.SessionAs(role, "secret"), id: i + 1, level: level, tables: tables,
			random: rand.New(rand.NewPCG(seed, uint64(i))),
		}
		c.writers = append(c.writers, w)
		c.group.Go(func() (err error) {
			for err == nil && !c.stop.Load() {
				if err = w.transaction(context.Background()); isRetryable(err) {
					err = nil
				}
				time.Sleep(time.Duration(w.random.IntN(4)) * time.Millisecond)
			}
			if err != nil {
				_ = w.conn.Close(context.Background())
			}
			return err
		})
	}
	t.Cleanup(func() { c.stop.Store(true); _ = c.group.Wait() })
	return c
}

// until repeats a check while each writer commits some more transactions.
func (c *crowd) until(t *testing.T, transactions int64, check func()) {
	t.Helper()
	goals := make([]int64, len(c.writers))
	for i, w := range c.writers {
		goals[i] = w.done.Load() + transactions
	}
	for i, w := range c.writers {
		for w.done.Load() < goals[i] {
			if c.failed.Err() != nil {
				c.stop.Store(true)
				t.Fatal(c.group.Wait())
			}
			check()
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// finish stops the writers, and checks that none failed and that the table has all their rows.
func (c *crowd) finish(t *testing.T, db *pgtest.DB) {
	t.Helper()
	c.stop.Store(true)
	must(t, c.group.Wait())
	for _, w := range c.writers {
		if got := db.MustRows(fmt.Sprintf("SELECT count(*) FROM readings WHERE milage = -%d",
			w.id))[0]; got != fmt.Sprint(w.rows) {
			t.Errorf("writer %d has %s rows, want %d", w.id, got, w.rows)
		}
	}
}

var mixedLevels = []pgx.TxIsoLevel{
	pgx.ReadCommitted, pgx.ReadCommitted, pgx.RepeatableRead, pgx.RepeatableRead, pgx.Serializable,
}

func TestConcurrentWritesThroughTheMigration(t *testing.T) {
	same := func(level pgx.TxIsoLevel) []pgx.TxIsoLevel { return []pgx.TxIsoLevel{level, level, level, level} }
	for seed, c := range []struct {
		name, schema string
		tables       []string
		levels       []pgx.TxIsoLevel
	}{
		{"mixed", loose, []string{"readings"}, mixedLevels},
		{"partitioned", partitioned + "CREATE INDEX ON readings (truck_id, ts);", []string{"readings", "february"},
			mixedLevels},
		{"repeatable read", tied, []string{"readings"}, same(pgx.RepeatableRead)},
		{"serializable", tied, []string{"readings"}, same(pgx.Serializable)},
	} {
		t.Run(c.name, func(t *testing.T) {
			db, p := pgtest.Database(t), plan(t, c.schema, latestRows, kept)
			db.MustExec(c.schema + someReadings)
			crowd := startCrowd(t, db, uint64(seed), c.tables, c.levels...)
			crowd.until(t, 10, func() {})
			db.MustUp(stepsOf(p))
			crowd.until(t, 40, func() { mustMatchTable(t, db.Conn) })
			if !isCurrent(db) {
				t.Error("the copy is not in use")
			}
			db.MustDown(stepsOf(p))
			crowd.until(t, 5, func() {})
			crowd.finish(t, db)
		})
	}
}

// mustMatchTable checks, in one statement, that the view has exactly the latest rows.
func mustMatchTable(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	var wrong string
	must(t, conn.QueryRow(t.Context(), `
		WITH want AS (SELECT id, truck_id, ts FROM (
			SELECT *, rank() OVER (PARTITION BY truck_id ORDER BY ts DESC) FROM readings) r WHERE rank = 1),
		got AS (SELECT id, truck_id, ts FROM readings_latest)
		SELECT coalesce(string_agg(d::text, ' '), '')
		FROM ((TABLE want EXCEPT ALL TABLE got) UNION ALL (TABLE got EXCEPT ALL TABLE want)) d`).Scan(&wrong))
	if wrong != "" {
		t.Fatalf("the view and the table differ in %s", wrong)
	}
}
