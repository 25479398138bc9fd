package main

import (
	"context"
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

// stopwatch gathers the times of statements by name, and keeps the first error.
type stopwatch struct {
	times map[string][]float64
	err   error
}

func (w *stopwatch) run(ctx context.Context, name string, conn *pgx.Conn, sql string, arguments ...any) {
	if w.err == nil {
		start := time.Now()
		_, w.err = conn.Exec(ctx, sql, arguments...)
		w.times[name] = append(w.times[name], milliseconds(time.Since(start)))
	}
}

func (w *stopwatch) median(name string) float64 {
	return slices.Sorted(slices.Values(w.times[name]))[len(w.times[name])/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// purge loads the same months into a plain and a converted table, and purges the older half month by month.
func (b bench) purge(ctx context.Context, table io.Writer, months int) error {
	plain, err := b.loadMonths(ctx, months, false)
	if err != nil {
		return err
	}
	converted, err := b.loadMonths(ctx, months, true)
	if err != nil {
		return err
	}
	query, watch := b.finding.Queries[0], stopwatch{times: map[string][]float64{}}
	watch.run(ctx, "warm-up", converted, query.RewriteSQL, month(0))
	purged := (months + 1) / 2
	for n := 1; n <= purged; n++ {
		watch.run(ctx, "checkpoint", plain, "CHECKPOINT")
		watch.run(ctx, "drop", converted, query.RewriteSQL, month(n))
		watch.run(ctx, "delete", plain, query.Analysis.SQL, month(n))
		watch.run(ctx, "vacuum", plain, "VACUUM truck_readings")
	}
	if watch.err != nil {
		return watch.err
	}
	if err := sameRowsLeft(ctx, plain, converted); err != nil {
		return err
	}
	for n := purged; n < months; n++ {
		watch.run(ctx, "checkpoint", plain, "CHECKPOINT")
		watch.run(ctx, "floor", converted, month(n).Format("DROP TABLE truck_readings_p20060102"))
	}
	if watch.err != nil {
		return watch.err
	}

	ours := watch.median("drop")
	fmt.Fprintf(table, "\nPurge a month of %d rows\ttime\tschemagen\tratio\n", b.rows/months)
	row := func(name string, ms float64) {
		fmt.Fprintf(table, "%s\t%.1f ms\t%.1f ms\t%.1fx\n", name, ms, ours, ms/ours)
	}
	row("DELETE", watch.median("delete"))
	row("DELETE and its VACUUM", watch.median("delete")+watch.median("vacuum"))
	row("bare DROP TABLE", watch.median("floor"))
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
