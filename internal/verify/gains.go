package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/patterns/pattern"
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
		case indexes != nil && !slices.ContainsFunc(c.Queries, func(q pipeline.Query) bool { return q.MakesRewrite }):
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
		t.proveBy(c, served)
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
// Indexes that work only together each lose the whole gain in this way.
func (t *trial) judgeIndex(ctx context.Context, c *candidate, served []*pair, useless []string) (err error) {
	var unused, used, gained []*pair
	for _, p := range slices.Concat(bestFirst(served), bestFirst(t.keyChecks(c))) {
		if slices.ContainsFunc(gained, func(other *pair) bool {
			return other.subject == p.subject || p.subject.checks != nil
		}) {
			continue
		}
		own, run := new(*p), p.after.Run
		if run.without = useless; usesAny(p.after, useless) {
			if own.after, err = run.count(ctx); t.lost(err) != nil {
				return err
			}
		}
		if own.before = own.after; !usesAny(own.after, c.indexes()) {
			unused = append(unused, own)
			continue
		}
		run.without = slices.Concat(useless, c.indexes())
		if own.before, err = run.count(ctx); t.lost(err) != nil {
			return err
		}
		if used = append(used, own); own.lessWork() && p.lessWork() {
			gained = append(gained, own)
		}
	}
	c.Used = new(len(used) > 0)
	bypassed := slices.ContainsFunc(served, func(p *pair) bool { return p.subject.bypassesPolicies })
	switch {
	case len(gained) > 0:
		t.record(ctx, c, gained)
		t.proveBy(c, gained)
	case bypassed:
		c.decide(NotChecked, "it may serve the conditions of row-level security, under which its query could not run")
	case len(used) > 0:
		t.record(ctx, c, used)
		c.decide(NoGain, "the planner uses it, but its queries do little more work without it")
	default:
		t.record(ctx, c, slices.DeleteFunc(unused, func(p *pair) bool { return p.subject.checks != nil }))
		c.decide(NoGain, "the planner does not use it")
	}
	return nil
}

// proveBy records a gain, and what it rests on. On made-up rows of a table whose size is not known, it is a gain only
// if the table is that large.
func (t *trial) proveBy(c *candidate, pairs []*pair) {
	c.decide(Proven, "")
	best := bestFirst(pairs)[0]
	if c.Basis = t.Data.Basis(); !best.before.timedOut {
		c.Speedup = pipeline.Roughly(best.gain())
	}
	if best.subject.bypassesPolicies {
		c.note("measured without row-level security, under which its query could not run")
	}
	if table := t.Catalog.Table(c.TableName); c.Basis != pattern.Measured && table != nil &&
		!t.Plan.Sizes.Of(table).Known {
		c.Basis, c.IfRows = pattern.Assumed, t.madeRows[table.Root().Name]
	}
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

// usesAny reports whether a run scanned one of some indexes, which are named with their schemas.
func usesAny(s side, indexes []string) bool {
	return slices.ContainsFunc(indexes, func(name string) bool {
		tokens := sqltext.Tokens(name)
		return slices.Contains(s.Indexes, tokens[len(tokens)-1].Name())
	})
}

func indexesAmong(objects []measure.Object) (names []string) {
	for _, object := range objects {
		if object.Kind == "index" {
			names = append(names, object.Name)
		}
	}
	return names
}
