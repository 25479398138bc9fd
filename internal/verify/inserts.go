package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/synth"
)

const (
	insertBatch  = 500
	insertRounds = 3
	insertTime   = 60 * time.Millisecond
)

// timeInserts compares a batch insert with and without a finding, in turns, by their fastest runs.
// The figure is left out where new rows cannot be had by copying old ones.
func (t *trial) timeInserts(ctx context.Context, c *candidate) {
	table := t.Catalog.Table(c.TableName)
	if table == nil || table.Kind != catalog.PlainTable || !c.weighsOnWrites() || t.aged {
		return
	}
	with, without := time.Duration(0), time.Duration(0)
	run := func(conn *pgx.Conn, fastest *time.Duration) error {
		// Each turn starts with a run that only warms the caches, which dropping an index has emptied.
		run, err := measure.Query{SQL: synth.InsertFrom(table, "schemagen_batch")}.Measure(ctx, conn,
			measure.Effort{Runs: 2, Time: time.Second})
		*fastest = min(cmp.Or(*fastest, run.Fastest), run.Fastest)
		return err
	}
	for _, conn := range []*pgx.Conn{t.afterConn, t.beforeConn} {
		if conn == t.beforeConn && t.removable(c) != nil {
			break
		}
		_, _ = conn.Exec(ctx, `DROP TABLE IF EXISTS pg_temp.schemagen_batch; SELECT setseed(0);
			CREATE TEMP TABLE schemagen_batch AS `+synth.NewRows(table, insertBatch, 1))
	}
	for round, start := 0, time.Now(); round < insertRounds && time.Since(start) < insertTime; round++ {
		err := run(t.afterConn, &with)
		if indexes := t.removable(c); err == nil && indexes != nil {
			err = Run{Conn: t.afterConn, without: indexes}.asItWouldBe(ctx, func() error {
				return run(t.afterConn, &without)
			})
		} else if err == nil {
			err = run(t.beforeConn, &without)
		}
		if err != nil {
			return
		}
	}
	c.InsertRatio = float64(with) / float64(without)
	if t.removable(c) == nil {
		t.noteSharedEffects(c)
	}
}

// weighsOnWrites reports whether a finding can slow writes, which it cannot if it adds only functions and views.
func (c *candidate) weighsOnWrites() bool {
	return slices.ContainsFunc(c.is.Touched(c.was), func(object measure.Object) bool {
		return !slices.Contains([]string{"function", "view", "schema"}, object.Kind)
	})
}
