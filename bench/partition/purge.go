package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/verify/measure"
)

// leadMonths puts the readings past the first partition, where they are once a conversion has settled.
const leadMonths = 2

func month(n int) time.Time {
	now := time.Now().UTC()
	return time.Date(now.Year(), now.Month()+time.Month(leadMonths+n), 1, 0, 0, 0, 0, time.UTC)
}

// cost is what a statement took, in a transaction of its own.
type cost struct{ statementMS, totalMS, walKB float64 }

// stopwatch gathers the costs of statements by name, and keeps the first error.
type stopwatch struct {
	costs map[string][]cost
	err   error
}

// run starts with a checkpoint, as months pass between real purges.
func (w *stopwatch) run(ctx context.Context, name string, conn *pgx.Conn, sql string, arguments ...any) {
	exec := func(sql string, arguments ...any) {
		if w.err == nil {
			_, w.err = conn.Exec(ctx, sql, arguments...)
		}
	}
	walKB := func() (kb float64) {
		w.err = errors.Join(w.err, conn.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0') / 1024").Scan(&kb))
		return kb
	}
	exec("CHECKPOINT")
	before := walKB()
	exec("BEGIN")
	start := time.Now()
	exec(sql, arguments...)
	statement := time.Since(start)
	exec("COMMIT")
	w.costs[name] = append(w.costs[name],
		cost{milliseconds(statement), milliseconds(time.Since(start)), walKB() - before})
}

func (w *stopwatch) median(name string) cost {
	costs := slices.SortedFunc(slices.Values(w.costs[name]), func(a, b cost) int {
		return cmp.Compare(a.totalMS, b.totalMS)
	})
	return costs[len(costs)/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// purge loads the same months into a plain and a converted table, and purges the older half month by month.
// The other half goes by bare statements, which show the least that a purge can cost.
func (b bench) purge(ctx context.Context, table io.Writer, months int) error {
	plain, err := b.loadMonths(ctx, months, false)
	if err != nil {
		return err
	}
	converted, err := b.loadMonths(ctx, months, true)
	if err != nil {
		return err
	}
	query, watch := b.finding.Queries[0], stopwatch{costs: map[string][]cost{}}
	watch.run(ctx, "warm-up", converted, query.RewriteSQL, month(0))
	purged := (months + 1) / 2
	for n := 1; n <= purged; n++ {
		watch.run(ctx, "drop_partitions", converted, query.RewriteSQL, month(n))
		watch.run(ctx, "DELETE", plain, query.Analysis.SQL, month(n))
		if _, err := plain.Exec(ctx, "VACUUM truck_readings"); err != nil {
			return errors.Join(watch.err, err)
		}
	}
	if err := cmp.Or(watch.err, sameRowsLeft(ctx, plain, converted)); err != nil {
		return err
	}
	for n := purged; n < months; n++ {
		watch.run(ctx, "bare DROP TABLE", converted, month(n).Format("DROP TABLE truck_readings_p20060102"))
	}
	if watch.err != nil {
		return watch.err
	}

	fmt.Fprintf(table, "\nPurge a month of %d rows\tstatement\twith commit\tWAL\tfaster than DELETE\n", b.rows/months)
	for _, name := range []string{"DELETE", "drop_partitions", "bare DROP TABLE"} {
		c, deleting := watch.median(name), watch.median("DELETE")
		fmt.Fprintf(table, "%s\t%.1f ms\t%.1f ms\t%.0f kB\t%.0fx, %.1fx with commit\n",
			name, c.statementMS, c.totalMS, c.walKB, deleting.statementMS/c.statementMS, deleting.totalMS/c.totalMS)
	}
	return nil
}

func (b bench) loadMonths(ctx context.Context, months int, convert bool) (*pgx.Conn, error) {
	database, conn, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	if convert {
		if err := measure.Up(ctx, conn, b.finding.Steps); err != nil {
			return nil, err
		}
		if _, err := conn.Exec(ctx, "SELECT truck_readings_make_partitions($1)", leadMonths+months); err != nil {
			return nil, err
		}
	}
	const literal = "timestamptz '2006-01-02'"
	return conn, load(ctx, database, b.rows, month(0).Format(literal), month(months).Format(literal))
}

func sameRowsLeft(ctx context.Context, plain, converted *pgx.Conn) error {
	var counts [2]int
	for i, conn := range []*pgx.Conn{plain, converted} {
		if err := conn.QueryRow(ctx, "SELECT count(*) FROM truck_readings").Scan(&counts[i]); err != nil {
			return err
		}
	}
	if counts[0] != counts[1] {
		return fmt.Errorf("the DELETE left %d rows, and its rewrite %d", counts[0], counts[1])
	}
	return nil
}
