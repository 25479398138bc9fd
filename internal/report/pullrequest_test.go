package report_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

func planOfCase(t *testing.T, dir string) *pipeline.Plan {
	t.Helper()
	cfg, err := config.LoadCase(dir)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func printed(t *testing.T, plan *pipeline.Plan, format func(io.Writer, *pipeline.Plan, report.Locator) error) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, plan, func(file string) string { return "app/" + file }); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func comment(w io.Writer, plan *pipeline.Plan, _ report.Locator) error {
	return report.Markdown(w, plan)
}

func TestTheManualShowsARealComment(t *testing.T) {
	intro := "<!-- The output of `schemagen plan --format markdown` for internal/report/testdata/comment. -->\n"
	testkit.Page(t, "docs/comment.md", intro+printed(t, planOfCase(t, "testdata/comment"), comment))
}

const awkward = "a|b`</details>\n::error::100% [x](y) {0}"

func awkwardPlan() *pipeline.Plan {
	return &pipeline.Plan{
		Findings: []pipeline.Finding{
			{
				ID: "covering-index-00000001", Pattern: "covering-index", Table: awkward, Message: awkward,
				Reason: awkward,
				Queries: []pipeline.Query{
					{Name: awkward, Position: sqltext.Position{File: "q, 1:2.sql", Line: 7}, Calls: 1,
						Rewrite: "SELECT '\n```\n'"},
				},
			},
			{
				ID: "covering-index-00000002", Pattern: "covering-index", Message: "Drop it", Held: true,
				Hazards: []pattern.Hazard{pattern.DropsIndex},
				Place:   sqltext.Position{File: "schema.sql", Line: 3}, Steps: []templates.Step{{Up: "DROP INDEX i;"}},
			},
		},
		Skipped: []sqltext.Skipped{{Position: sqltext.Position{File: "q.sql", Line: 9}, Reason: awkward}},
	}
}

func TestAnnotationsPointAtTheQueryAndStayOnOneLine(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(printed(t, awkwardPlan(), report.GitHub)), "\n")
	want := []string{
		"::notice file=app/q%2C 1%3A2.sql,line=7,title=a|b`</details> %3A%3Aerror%3A%3A100%25 [x](y) {0}::",
		"::notice file=app/schema.sql,line=3,title=Drop it::",
		"::notice file=app/q.sql,line=9,title=Not understood::",
	}
	if len(lines) != len(want) {
		t.Fatalf("got %q", lines)
	}
	for i, line := range lines {
		if !strings.HasPrefix(line, want[i]) {
			t.Errorf("got %s, want %s", line, want[i])
		}
	}
}

func TestSARIFIsValidAndStable(t *testing.T) {
	for _, plan := range []*pipeline.Plan{{}, planOfCase(t, "testdata/comment"), awkwardPlan()} {
		text := printed(t, plan, report.SARIF)
		log, err := sarif.FromString(text)
		if err == nil {
			err = log.Validate()
		}
		if err != nil || log.Version != "2.1.0" || strings.Contains(text, ": null") ||
			text != printed(t, plan, report.SARIF) {
			t.Fatal(err, text)
		}
	}
	log, _ := sarif.FromString(printed(t, awkwardPlan(), report.SARIF))
	place := log.Runs[0].Results[0].Locations[0].PhysicalLocation
	if uri := *place.ArtifactLocation.URI; uri != "app/q,%201:2.sql" || *place.Region.StartLine != 7 {
		t.Errorf("got %s:%d", uri, *place.Region.StartLine)
	}
}

func TestNamesCannotChangeTheComment(t *testing.T) {
	text := printed(t, awkwardPlan(), comment)
	prose, _, _ := strings.Cut(text, "Not understood")
	if strings.Count(prose, "</details>") != 2 || strings.Contains(prose, "a|b`</") ||
		!strings.Contains(prose, "````sql\n") {
		t.Error(text)
	}
}

func TestALongCommentKeepsItsHazardsAndSaysWhatIsMissing(t *testing.T) {
	plan := awkwardPlan()
	held := plan.Findings[1]
	plan.Findings, plan.Skipped = nil, nil
	for i := range 300 {
		plan.Findings = append(plan.Findings, pipeline.Finding{
			Message: fmt.Sprint("Finding ", i), Reason: strings.Repeat("é", 200), Held: true,
			Steps: []templates.Step{{Up: strings.Repeat("SELECT 1; ", 500)}},
		})
	}
	plan.Findings[29] = held
	text := printed(t, plan, comment)
	if len(text) > 65_000 || strings.Count(text, "<details>") != strings.Count(text, "</details>") {
		t.Errorf("%d bytes, or an open fold", len(text))
	}
	for _, want := range []string{"`drops-index`", "Left out to fit GitHub's size limit: SQL scripts (",
		"300 findings"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q", want)
		}
	}
}
