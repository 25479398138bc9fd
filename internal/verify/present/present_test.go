package present

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
	"schemagen/templates"
)

func sample(text string) *verify.Report {
	faster := verify.Measurement{
		Name: "RecentOrders" + text, Position: sqltext.Position{File: "q.sql" + text, Line: 7}, Change: verify.Faster,
		Answer: "same rows",
		Before: verify.Cost{MS: 41.2, Buffers: 1900, Rows: 100000, Plan: "Seq Scan on orders" + text},
		After:  verify.Cost{MS: 0.0504, Buffers: 4, Rows: 1, Plan: "Index Scan" + text},
	}
	return &verify.Report{
		Plan: &pipeline.Plan{}, Server: "PostgreSQL 17", Data: verify.Data{Kind: "synthetic", Rows: 100000},
		LeftOut: []sqltext.Skipped{{Position: sqltext.Position{File: "schema.sql", Line: 2},
			Reason: "extension postgis is not available" + text}},
		Findings: []*verify.Proof{
			{
				Finding: pipeline.Finding{ID: "covering-index-1", Message: "Index orders (customer_id)" + text,
					Steps: []templates.Step{{Up: text}}},
				Verdict: verify.Proven,
				Evidence: verify.Evidence{
					Measurements: []verify.Measurement{faster}, Bytes: 38e6, InsertRatio: 1.06,
					Lock: "SHARE UPDATE EXCLUSIVE", RollsBack: new(true),
				},
			},
			{Finding: pipeline.Finding{ID: "range-partition-2", Message: "Partition events", Held: true},
				Verdict: verify.Failed, Why: "up fails" + text},
		},
	}
}

func plain(w io.Writer, report *verify.Report) error { return Text(w, report, false) }

func printed(t *testing.T, format func(io.Writer, *verify.Report) error, report *verify.Report) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	want := `[failed, held] Partition events  range-partition-2
  up fails

[proven] Index orders (customer_id)  covering-index-1
  RecentOrders  before      41 ms  ████████████████████  1,900 buffers, 100,000 rows
                after     0.05 ms  ▏                     4 buffers, 1 row: 817x faster, same rows
  inserts 6% slower, 38 MB, SHARE UPDATE EXCLUSIVE lock, rolls back cleanly

Left out of the scratch database
  schema.sql:2  extension postgis is not available

Verdicts: 1 proven, 1 failed. Measured on PostgreSQL 17 with synthetic data (up to 100,000 rows a table, seed 0).
`
	if diff := cmp.Diff(want, printed(t, plain, sample(""))); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownHasTheProofInOneLine(t *testing.T) {
	want := "RecentOrders: 41 ms → 0.05 ms, same rows, inserts 6% slower, 38 MB, SHARE UPDATE EXCLUSIVE lock, " +
		"rolls back cleanly |"
	if got := printed(t, Markdown, sample("")); !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	report := sample("")
	for range 2000 {
		report.Findings = append(report.Findings, report.Findings[0])
	}
	if got := printed(t, Markdown, report); len(got) > 65536 || !strings.Contains(got, "up fails") {
		t.Errorf("%d bytes:\n%.500s", len(got), got)
	}
}

func TestNamesStayText(t *testing.T) {
	report := sample("\x1b[2J<script>|")
	if got := printed(t, plain, report); strings.Contains(got, "\x1b") {
		t.Errorf("%q", got)
	}
	if got := printed(t, HTML, report); strings.Contains(got, "<script") || strings.Contains(got, "ZgotmplZ") ||
		strings.Contains(got, "http:") {
		t.Error(got)
	}
	fenced := false
	for line := range strings.Lines(printed(t, Markdown, report)) {
		if fenced = fenced != strings.HasPrefix(line, "```"); !fenced &&
			(strings.Contains(line, "<script>") || strings.Contains(line, ">|")) {
			t.Error(line)
		}
	}
}

func TestChartIsLogarithmic(t *testing.T) {
	chart := newChart(charted(sample("")))
	if len(chart.Ticks()) != 5 || chart.At(0.01) != 0 || chart.At(1) != 50 || chart.At(100) != 100 {
		t.Errorf("%+v", chart.Ticks())
	}
}
