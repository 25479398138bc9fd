package main

import (
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"

	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
)

// fetch runs a query as an application would: it is planned each time, and its rows are sent.
func (m *model) fetch(ctx context.Context, sql string) func() error {
	return func() error { return m.ours.sessions[0].PgConn().Exec(ctx, sql).Close() }
}

// check fails unless a query and its rewrites return the same rows.
func (m *model) check(ctx context.Context, query pipeline.Query) error {
	want, err := measure.Fetch(ctx, m.ours.sessions[0], query.Analysis.SQL)
	if err != nil {
		return err
	}
	for _, rewrite := range []string{m.probe(query), query.RewriteSQL} {
		got, err := measure.Fetch(ctx, m.ours.sessions[0], rewrite)
		if err != nil {
			return err
		}
		if diff := want.Diff(got); diff != "" {
			return fmt.Errorf("%s: %s", query.Name, diff)
		}
	}
	return nil
}

// probe is the default rewrite, or the query itself if it probes the index already.
func (m *model) probe(query pipeline.Query) string {
	return cmp.Or(m.probes[query.Name], query.Analysis.SQL)
}

func (m *model) reads(ctx context.Context, table *tabwriter.Writer) error {
	fmt.Fprintln(table, "query\toriginal ms\trewrite ms\tfaster\tkept table ms\tfaster than the rewrite")
	for _, query := range m.queries {
		if err := m.check(ctx, query); err != nil {
			return err
		}
		original, err := race(3, m.fetch(ctx, query.Analysis.SQL))
		if err != nil {
			return err
		}
		probe, kept, err := m.timeRewrites(ctx, query)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.2f\t%.1fx\t%.2f\t%.1fx\n",
			query.Name, original[0], probe, original[0]/probe, kept, probe/kept)
	}
	return nil
}

// timeRewrites returns the median times of both rewrites. Each runs twice in turn, and the first run warms the caches.
func (m *model) timeRewrites(ctx context.Context, query pipeline.Query) (probeMS, keptMS float64, err error) {
	probe, kept := m.fetch(ctx, m.probe(query)), m.fetch(ctx, query.RewriteSQL)
	ms, err := race(11, probe, probe, kept, kept)
	if err != nil {
		return 0, 0, err
	}
	return ms[1], ms[3], nil
}

// readsAfterIngest reads with no vacuum or pause after a burst of writes.
func (m *model) readsAfterIngest(ctx context.Context, table *tabwriter.Writer) error {
	fmt.Fprintln(table, "DISTINCT ON right after\trewrite ms\tkept table ms\tfaster")
	for _, burst := range []load{
		{"4 writers of single rows", writers, 1000, 1, 1},
		{"4 writers of 2,000-row batches", writers, 3, 1, 2000},
	} {
		if err := m.write(ctx, m.ours, burst); err != nil {
			return err
		}
		probe, kept, err := m.timeRewrites(ctx, m.queries[0])
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.1fx\n", burst.name, probe, kept, probe/kept)
	}
	return m.check(ctx, m.queries[0])
}
