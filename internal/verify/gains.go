package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify/measure"
)

// judgeGains decides for each candidate whether a query gains by it. The least promising go first, and a useless
// index is left out from then on. So if two indexes do the same job, one of them is proven.
func (t *trial) judgeGains(ctx context.Context, applied []*candidate) error {
	var useless []string
	byPromise := slices.SortedStableFunc(slices.Values(applied), func(a, b *candidate) int {
		return cmp.Compare(a.Benefit, b.Benefit)
	})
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
	t.noteSharedEffects(c)
	uncompared := slices.IndexFunc(served, func(p *pair) bool {
		return p.rewritten && !slices.ContainsFunc(served, func(other *pair) bool {
			return other.subject == p.subject && other.answer != ""
		})
	})
	switch {
	case uncompared >= 0:
		c.decide(NotChecked, label(served[uncompared].subject)+
			" ran out of time or room, so its rewrite's rows were not compared: lower --rows or raise --timeout")
	case slices.ContainsFunc(c.Measurements, func(m Measurement) bool { return m.Change == Faster }):
		c.decide(Proven, "")
	default:
		if needs(c.Finding).Workers {
			c.note("measured in one process: what its workers would save is not counted")
		}
		c.decide(NoGain, "no query does clearly less work in less time")
	}
}

// noteSharedEffects adds a note to a finding whose figures may include the effect of another one,
// because the two share a table or a query.
func (t *trial) noteSharedEffects(c *candidate) {
	if slices.ContainsFunc(t.candidates, func(other *candidate) bool {
		return other != c && other.applied && len(other.steps) > 0 && (other.TableName == c.TableName ||
			slices.ContainsFunc(t.Subjects, func(subject *Subject) bool {
				_, mine := Served(c.Finding, subject)
				_, theirs := Served(other.Finding, subject)
				return mine && theirs
			}))
	}) {
		c.note("its figures include the effect of other findings on the same table or queries")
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
			if p != nil && needs(c.Finding).Workers {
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
		known := Measurement{Name: p.subject.Name, Position: p.subject.Position, Rewritten: p.rewritten}.sameQuery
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

// judgeIndex measures with and without the index, so that it gets no credit for other findings' gains.
func (t *trial) judgeIndex(ctx context.Context, c *candidate, served []*pair, useless []string) error {
	var used, gained []*pair
	for _, p := range slices.Concat(bestFirst(served), bestFirst(t.keyChecks(c))) {
		if slices.ContainsFunc(gained, func(other *pair) bool {
			return other.subject == p.subject || p.subject.checks != nil
		}) {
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
		if err := dropIndexes(ctx, t.afterConn, indexes); err != nil {
			return err
		}
		return work()
	})
}

func dropIndexes(ctx context.Context, conn *pgx.Conn, indexes []string) error {
	// A partition's index goes with its parent's.
	var drops string
	err := conn.QueryRow(ctx, `
		SELECT coalesce(string_agg(format('DROP INDEX %s;', oid::regclass), ''), '') FROM pg_class
		WHERE oid IN (SELECT to_regclass(name) FROM unnest($1::text[]) name)
		  AND NOT relispartition`, indexes).Scan(&drops)
	if err == nil {
		_, err = conn.Exec(ctx, drops)
	}
	return err
}

func usesAny(s side, objects []measure.Object) bool {
	return slices.ContainsFunc(objects, func(object measure.Object) bool {
		tokens := sqltext.Tokens(object.Name)
		return object.Kind == "index" && slices.Contains(s.Indexes, tokens[len(tokens)-1].Name())
	})
}
