package report

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"schemagen/docs"
	"schemagen/internal/pipeline"
	"schemagen/patterns"
)

// maxResults is the most that GitHub takes in one run.
const maxResults = 25_000

// In a SARIF message, brackets make links and braces make placeholders.
var sarifText = strings.NewReplacer(`[`, `\[`, `]`, `\]`, "{", "{{", "}", "}}")

// SARIF prints the findings as a SARIF 2.1.0 log, for code scanning.
func SARIF(w io.Writer, plan *pipeline.Plan, locate Locator) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("schemagen")))
	for _, p := range patterns.All {
		page, err := docs.Pattern(p.ID)
		if err != nil {
			return err
		}
		describe(run.AddRule(p.ID), p.Summary, page)
	}
	const unread = "A statement was not understood, so the plan does not take it into account."
	describe(run.AddRule(notUnderstood), unread, unread)

	all := annotations(plan)
	for _, a := range all[:min(maxResults, len(all))] {
		result := run.CreateResultForRule(a.rule).WithLevel(sarif.LevelNote).
			WithMessage(sarif.NewTextMessage(sarifText.Replace(a.text)))
		if a.urgent {
			result.WithLevel(sarif.LevelWarning)
		}
		if a.identity != "" {
			result.WithPartialFingerprints(map[string]string{"schemagenFinding/v1": a.identity})
		}
		if a.File != "" {
			uri := url.URL{Path: locate(a.File)}
			result.AddLocation(sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
				WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).
				WithRegion(sarif.NewSimpleRegion(max(1, a.Line), max(1, a.Line)))))
		}
	}
	log := sarif.NewReport()
	log.AddRun(run)
	if err := log.PrettyWrite(w); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

func describe(rule *sarif.ReportingDescriptor, summary, page string) {
	text := sarif.NewMultiformatMessageString().WithText(summary)
	rule.WithShortDescription(text).WithFullDescription(text).
		WithHelp(sarif.NewMultiformatMessageString().WithText(summary).WithMarkdown(page))
}
