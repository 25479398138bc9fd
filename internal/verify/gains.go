package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/synth"
)

const (
	insertBatch  = 500
	insertRounds = 4
	insertTime   = 200 * time.Millisecond
)

// judgeGains asks of each candidate whether a query gains by it. The least promising go first, and
// an index found useless is left out from then on, so that of two that do one job, one is proven.
func (t *trial) judgeGains(ctx context.Context, applied []*candidate) error {
	var useless []string
	byPromise := slices.SortedStableFunc(slices.Values(applied), func(a, b *candidate) int { return cmp.Compare(a.Benefit, b.Benefit) })
	for i, c := range byPromise {
		t.options.Progress("measuring gains", i, len(applied))
		served, err := t.servedPairs(ctx, c)
		if err != nil {
			return err
		}
		switch indexes := t.removable(c); {
		case len(c.is.Without(c.was)) == 0 && len(c.was.Without(c.is)) > 0:
			c.decide(Proven, "no query is slower without it")
		case t.converts(c) && !t.aged:
			// measureAged has judged it.
		case t.addsPartitions(c) && !t.aged:
			t.record(ctx, c, served)
			c.decide(Proven, "rows dated ahead now have partitions, and no query is slower")
		case len(served) == 0 && len(t.keyChecks(c)) == 0:
			c.decide(NotChecked, t.whyNotRun(c))
		case indexes != nil:
			if err := t.judgeIndex(ctx, c, served, useless); err != nil {
				return err
			}
			if c.Verdict == NoGain {
				useless = append(useless, indexes...)
			}
		default:
			t.judgeChange(ctx, c, served)
		}
	}
	return nil
}

// judgeChange proves any finding but an index by its queries before and after the whole plan.
func (t *trial) judgeChange(ctx context.Context, c *candidate, served []*pair) {
	t.record(ctx, c, served)
	uncompared := slices.IndexFunc(served, func(p *pair) bool {
		return p.rewritten && !slices.ContainsFunc(served, func(other *pair) bool { return other.subject == p.subject && other.answer != "" })
	})
	switch {
	case uncompared >= 0:
		c.decide(NotChecked, label(served[uncompared].subject)+" ran out of time or room, so its rewrite's rows were not compared: lower --rows or raise --timeout")
	case slices.ContainsFunc(c.Measurements, func(m Measurement) bool { return m.Change == Faster }):
		c.decide(Proven, "")
	default:
		c.decide(NoGain, "no query does clearly less work in less time")
	}
}

// servedPairs measures the queries that a finding names, rewritten where it says so.
func (t *trial) servedPairs(ctx context.Context, c *candidate) ([]*pair, error) {
	var served []*pair
	for _, subject := range t.Subjects {
		query, serves := Served(c.Finding, subject)
		if serves && query.RewriteSQL == "" {
			served = append(served, t.pairs[subject]...)
		}
		if query.RewriteSQL == "" {
			continue
		}
		for _, call := range subject.Calls {
			p, broken, err := t.run(ctx, subject, call, query.RewriteSQL, true)
			if err != nil {
				return nil, err
			}
			if p != nil {
				served = append(served, p)
			}
			if p != nil && c.Pattern == bitmapPattern {
				if err := t.checkWorkers(ctx, c, p); err != nil {
					return nil, err
				}
			}
			if broken != "" {
				c.decide(Failed, "the rewrite of "+label(subject)+" does not give the same answer: "+broken)
			}
		}
	}
	return served, nil
}

func (t *trial) whyNotRun(c *candidate) string {
	for _, subject := range t.Subjects {
		if _, serves := Served(c.Finding, subject); serves && subject.Unusable != "" {
			return label(subject) + " could not run: " + subject.Unusable
		}
	}
	return "it names no query to measure"
}

// record times each query's best pair and adds it to the evidence.
func (t *trial) record(ctx context.Context, c *candidate, pairs []*pair) {
	var measurements []Measurement
	for _, p := range bestFirst(pairs) {
		known := func(m Measurement) bool {
			return m.Position == p.subject.Position && m.Name == p.subject.Name && m.Rewritten == p.rewritten
		}
		if slices.ContainsFunc(measurements, known) || slices.ContainsFunc(c.Measurements, known) {
			continue
		}
		p.time(ctx)
		measurements = append(measurements, p.measurement(t.options.Timeout))
		if p.rewritten && p.change() == Slower {
			t.slower = append(t.slower, measurements[len(measurements)-1])
			c.decide(Regressed, "the rewrite of "+label(p.subject)+" is slower")
		}
	}
	c.Measurements = append(c.Measurements, measurements...)
}

// judgeIndex proves an index by taking it away again: a gain that other findings bring is not its own.
func (t *trial) judgeIndex(ctx context.Context, c *candidate, served []*pair, useless []string) error {
	var used, gained []*pair
	for _, p := range slices.Concat(bestFirst(served), bestFirst(t.keyChecks(c))) {
		if slices.ContainsFunc(gained, func(other *pair) bool { return other.subject == p.subject || p.subject.checks != nil }) {
			continue
		}
		alone := *p
		if len(useless) > 0 {
			if err := t.countWithout(ctx, useless, &alone.after, p.after.Run); err != nil {
				return err
			}
		}
		if !usesAny(alone.after, c.is.Without(c.was)) {
			continue
		}
		if err := t.countWithout(ctx, slices.Concat(useless, c.indexes()), &alone.before, p.after.Run); err != nil {
			return err
		}
		if used = append(used, p); alone.lessWork() && p.lessWork() {
			gained = append(gained, p)
		}
	}
	c.Used = new(len(used) > 0)
	switch {
	case len(gained) > 0:
		t.record(ctx, c, gained)
		c.decide(Proven, "")
	case slices.ContainsFunc(served, func(p *pair) bool { return p.subject.underPolicy(c.TableName) }):
		c.decide(NotChecked, "it may serve the conditions of row-level security, which the scratch login bypasses")
	case len(used) > 0:
		t.record(ctx, c, used)
		c.decide(NoGain, "the planner uses it, but its queries do little more work without it")
	default:
		t.record(ctx, c, served)
		c.decide(NoGain, "the planner does not use it")
	}
	return nil
}

func (t *trial) countWithout(ctx context.Context, indexes []string, into *side, run Run) error {
	return t.lost(t.without(ctx, indexes, func() (err error) {
		*into, err = run.count(ctx)
		return err
	}))
}

// without runs work on the copy while some indexes are gone.
func (t *trial) without(ctx context.Context, indexes []string, work func() error) error {
	return measure.RolledBack(ctx, t.afterConn, func() error {
		// A partition's index goes with its parent's.
		var drops string
		err := t.afterConn.QueryRow(ctx, `
			SELECT coalesce(string_agg(format('DROP INDEX %s;', oid::regclass), ''), '') FROM pg_class
			WHERE oid = ANY ($1::text[]::regclass[]) AND NOT relispartition`, indexes).Scan(&drops)
		if err != nil {
			return err
		}
		if _, err := t.afterConn.Exec(ctx, drops); err != nil {
			return err
		}
		return work()
	})
}

func usesAny(s side, objects []measure.Object) bool {
	return slices.ContainsFunc(objects, func(object measure.Object) bool {
		tokens := source.Tokens(object.Name)
		return object.Kind == "index" && slices.Contains(s.Indexes, tokens[len(tokens)-1].Name())
	})
}

// timeInserts compares a batch insert with and without a finding, in turns, by their fastest runs.
// The figure is left out where new rows cannot be had by copying old ones.
func (t *trial) timeInserts(ctx context.Context, c *candidate) {
	table := t.Catalog.Table(c.TableName)
	if table == nil || table.Kind != schema.PlainTable || len(c.steps) == 0 || t.aged {
		return
	}
	with, without := time.Duration(0), time.Duration(0)
	run := func(conn *pgx.Conn, fastest *time.Duration) error {
		// Each turn starts with a run that only warms the caches, which dropping an index has emptied.
		run, err := measure.Query{SQL: synth.InsertFrom(table, "schemagen_batch")}.Measure(ctx, conn, measure.Effort{Runs: 2, Time: time.Second})
		*fastest = min(cmp.Or(*fastest, run.Fastest), run.Fastest)
		return err
	}
	for _, conn := range []*pgx.Conn{t.beforeConn, t.afterConn} {
		_, _ = conn.Exec(ctx, `DROP TABLE IF EXISTS pg_temp.schemagen_batch; SELECT setseed(0);
			CREATE TEMP TABLE schemagen_batch AS `+synth.NewRows(table, insertBatch, 1))
	}
	for round, start := 0, time.Now(); round < insertRounds && time.Since(start) < insertTime; round++ {
		err := run(t.afterConn, &with)
		if indexes := t.removable(c); err == nil && indexes != nil {
			err = t.without(ctx, indexes, func() error { return run(t.afterConn, &without) })
		} else if err == nil {
			err = run(t.beforeConn, &without)
		}
		if err != nil {
			return
		}
	}
	c.InsertRatio = float64(with) / float64(without)
}
