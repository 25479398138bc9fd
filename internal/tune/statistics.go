package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

const (
	// sampledRows is how many rows ANALYZE reads. It counts the values of a smaller table exactly.
	sampledRows = 30_000
	// miscount is the factor by which its figure must be off to be worth correcting.
	miscount   = 3
	mostCounts = 8
)

const countSQL = `SELECT sum(n)::int8, count(value), percentile_disc(0.5) WITHIN GROUP (ORDER BY n)
	FROM (SELECT %s AS value, count(*) AS n FROM %s GROUP BY 1) counted`

// misjudged holds for a statement that still does real work, on a plan with a bad estimate.
func (s *search) misjudged(st *statement) bool {
	t := s.best.trials[st]
	return t != nil && t.work > idleWork && t.misestimates()
}

// countValues counts the distinct values of the columns that misjudged statements match by, and lets the patterns
// offer to correct the figures that are wrong.
func (s *search) countValues(ctx context.Context) error {
	type column struct {
		table *catalog.Table
		name  string
	}
	var doubted []column
	for _, st := range filter(s.costliestFirst(), s.misjudged) {
		for _, use := range st.Accesses {
			for _, c := range use.Conditions {
				name, known := c.Operand.Column, s.column(use.Table, c.Operand.Column)
				// A sample misses values where a few are common and the rest are rare.
				if (c.Test == access.Equal || c.Test == access.In) && name != "" && s.rowsOf(use.Table) > sampledRows &&
					len(known.Frequencies) > 0 && known.Distinct > float64(len(known.Frequencies)) &&
					!use.Table.IsUnique(name) {
					doubted = lists.With(doubted, column{use.Table, name})
				}
			}
		}
	}
	for _, c := range doubted[:min(len(doubted), mostCounts)] {
		s.show("counting the values of " + c.table.Name.String() + "." + c.name)
		count := lock.Count{Table: c.table.Name.String(), Column: c.name}
		err := s.conn.QueryRow(ctx, fmt.Sprintf(countSQL, quote.Ident(c.name), c.table.Name.SQL())).
			Scan(&count.Rows, &count.Distinct, &count.Typical)
		if err := s.lost(ctx); err != nil {
			return err
		}
		assumed := s.column(c.table, c.name).Distinct
		if err == nil && (float64(count.Rows/count.Typical) >= miscount*assumed ||
			assumed >= miscount*float64(count.Distinct) || float64(count.Distinct) >= miscount*assumed) {
			s.counts = append(s.counts, count)
		}
	}
	if len(s.counts) == 0 {
		return nil
	}
	_, err := s.planWith(nil, nil)
	return err
}

// nextStatistic returns one that is still to be tried: the untuned plan's, and then those of the costliest statements.
func (s *search) nextStatistic() *statistic {
	open := filter(s.statistics, func(c *statistic) bool { return c.speedup == 0 && c.rejected == "" })
	next := lists.First(open, func(c *statistic) bool { return c.planned })
	for _, st := range filter(s.costliestFirst(), s.misjudged) {
		next = cmp.Or(next, lists.First(open, func(c *statistic) bool { return slices.Contains(c.serves, st) }))
	}
	return next
}

// tryStatistic keeps a statistic if some statement gains by it and none loses. Its steps sample the table anew,
// which can change a plan by chance, so the gain must also go once the statistic is taken away.
func (s *search) tryStatistic(ctx context.Context, c *statistic) error {
	s.show("trying " + c.Message)
	var forms []*form
	for _, st := range s.statements {
		if slices.Contains(st.tables, c.table) {
			forms = lists.With(forms, st.forms[0], s.best.trials[st].form)
		}
	}
	if _, err := s.conn.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	speedup, rejected, err := s.judgeStatistic(ctx, c, forms)
	if err := s.lost(ctx); err != nil {
		return err
	}
	if err != nil {
		rejected = "it fails: " + measure.Discreet(err)
	}
	if rejected != "" {
		_, err = s.conn.Exec(ctx, "ROLLBACK")
		c.rejected = rejected
		return err
	}
	if _, err := s.conn.Exec(ctx, "COMMIT"); err != nil {
		return err
	}
	// The planner's costs have changed, but a plan that it chooses again need not be run again.
	for _, st := range filter(s.statements, func(st *statement) bool { return slices.Contains(st.tables, c.table) }) {
		for _, f := range st.forms {
			known := f.trials
			f.trials, f.byIndexes = nil, map[string]*trial{}
			for _, t := range known {
				if err := s.probe(ctx, lists.With(slices.Clip(t.uses), f.needs...), []*form{f}, true); err != nil {
					return err
				}
			}
		}
	}
	if err := s.confirm(ctx, s.best.indexes, true); err != nil {
		return err
	}
	for _, earlier := range s.statistics {
		if earlier.speedup > 0 && earlier.Title == c.Title { // Both set the same thing.
			earlier.speedup, earlier.rejected = 0, "another value does better"
		}
	}
	c.speedup = speedup
	return s.settle(ctx)
}

func (s *search) judgeStatistic(ctx context.Context, c *statistic, forms []*form) (float64, string, error) {
	// least runs steps, and returns each statement's best trial.
	least := func(half func(templates.Step) string, steps []templates.Step) (map[*statement]*trial, error) {
		for _, step := range steps {
			if _, err := s.conn.Exec(ctx, half(step)); err != nil {
				return nil, err
			}
		}
		best := map[*statement]*trial{}
		return best, s.with(ctx, s.best.indexes, forms, func() error {
			for _, f := range forms {
				t, err := s.look(ctx, f, math.Inf(1))
				if err != nil {
					return err
				}
				if known := best[f.statement]; t != nil && (known == nil || t.work < known.work) {
					best[f.statement] = t
				}
			}
			return nil
		})
	}
	with, err := least(func(step templates.Step) string { return step.Up }, c.Steps)
	if err != nil {
		return 0, "", err
	}
	speedup, rejected := s.gainOver(s.best.trials, with)
	if rejected != "" {
		return 0, rejected, nil
	}
	err = measure.RolledBack(ctx, s.conn, func() error {
		steps := slices.Clone(c.Steps)
		slices.Reverse(steps)
		control, err := least(func(step templates.Step) string { return step.Down }, steps)
		if _, why := s.gainOver(control, with); why != "" {
			rejected = "a plain ANALYZE does as much"
		}
		return err
	})
	return speedup, rejected, err
}

// gainOver returns the largest speed-up from one set of trials to another, or why the second is no better.
func (s *search) gainOver(before, after map[*statement]*trial) (speedup float64, rejected string) {
	saved := 0.0
	for _, st := range s.statements {
		was, is := before[st], after[st]
		switch {
		case was == nil || is == nil:
			continue
		case is.slower || measure.ClearlyLess(overhead+is.work, overhead+was.work):
			return 0, "it makes " + st.label() + " slower"
		case measure.ClearlyLess(overhead+was.work, overhead+is.work):
			speedup = max(speedup, was.work/is.work)
		}
		saved += (was.work - is.work) * st.Query.Calls
	}
	if speedup == 0 || saved <= 0 {
		return 0, "no plan gets better"
	}
	return speedup, ""
}
