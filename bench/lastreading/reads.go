package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"schemagen/internal/verify/measure"
)

// The places of two queries in workload.sql.
const distinctOn, lateral = 0, 1

// fetch runs a query as an application would: it is planned each time, and its rows are sent.
func (m *model) fetch(ctx context.Context, sql string) func() error {
	return func() error { return m.ours.sessions[0].PgConn().Exec(ctx, sql).Close() }
}

// check fails unless a query and its rewrite return the same rows.
func (m *model) check(ctx context.Context, query int) error {
	want, err := measure.Fetch(ctx, m.ours.sessions[0], m.queries[query].Analysis.SQL)
	if err != nil {
		return err
	}
	got, err := measure.Fetch(ctx, m.ours.sessions[0], m.queries[query].RewriteSQL)
	if diff := want.Diff(got); err == nil && diff != "" {
		return fmt.Errorf("%s: %s", m.queries[query].Name, diff)
	}
	return err
}

func (m *model) reads(ctx context.Context, table *tabwriter.Writer) error {
	fmt.Fprintln(table, "query\toriginal ms\trewrite ms\tfaster\tthan LATERAL")
	for i, query := range m.queries {
		if err := m.check(ctx, i); err != nil {
			return err
		}
		original, err := race(1, m.fetch(ctx, query.Analysis.SQL))
		if err != nil {
			return err
		}
		ms, err := m.againstLateral(ctx, query.RewriteSQL)
		if err != nil {
			return err
		}
		if i == lateral {
			original[0] = ms[1]
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.2f\t%.1fx\t%.1fx\n", query.Name, original[0], ms[0], original[0]/ms[0], ms[1]/ms[0])
	}
	return nil
}

// againstLateral returns the median times of a rewrite and of the indexed LATERAL query.
// Each runs twice in turn, and the first run only warms the caches.
func (m *model) againstLateral(ctx context.Context, rewrite string) ([]float64, error) {
	ours, theirs := m.fetch(ctx, rewrite), m.fetch(ctx, m.queries[lateral].Analysis.SQL)
	ms, err := race(7, ours, ours, theirs, theirs)
	if err != nil {
		return nil, err
	}
	return []float64{ms[1], ms[3]}, nil
}

// readsAfterIngest reads with no write, vacuum or pause after each burst. The backlog varies, so there are several.
func (m *model) readsAfterIngest(ctx context.Context, table *tabwriter.Writer) error {
	fmt.Fprintln(table, "DISTINCT ON's rewrite right after\tms\tworst ms\tLATERAL ms\tfaster")
	for _, burst := range []load{
		{"4 writers of single rows", writers, 1000, 1, 1},
		{"4 writers of 2,000-row batches", writers, 3, 1, 2000},
	} {
		var ours, theirs []float64
		worst := 0.0
		for range 7 {
			if err := m.write(ctx, m.ours, burst); err != nil {
				return err
			}
			ms, err := m.againstLateral(ctx, m.queries[distinctOn].RewriteSQL)
			if err != nil {
				return err
			}
			ours, theirs, worst = append(ours, ms[0]), append(theirs, ms[1]), max(worst, ms[0])
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.1f\t%.1fx\n", burst.name, median(ours), worst, median(theirs), median(theirs)/median(ours))
	}
	return m.check(ctx, lateral)
}
