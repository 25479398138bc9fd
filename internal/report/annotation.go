package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
)

// notUnderstood is the rule under which skipped input is reported.
const notUnderstood = "not-understood"

// annotation is a remark on one line of a user's file.
type annotation struct {
	sqltext.Position
	rule, title, text string
	// urgent holds for what makes --check fail.
	urgent bool
	// identity stays the same when lines move.
	identity string
}

// annotations points each finding at each of its queries, best first, then lists what was skipped.
func annotations(plan *pipeline.Plan) []annotation {
	var all []annotation
	for _, f := range bestFirst(plan.Findings) {
		a := annotation{rule: f.Pattern, title: f.Message, text: explanation(f), urgent: f.Writable(), identity: f.ID}
		if len(f.Queries) == 0 {
			a.Position = f.Place
			all = append(all, a)
		}
		for i, query := range f.Queries {
			served := a
			served.Position = query.Position
			served.identity = fmt.Sprintf("%s:%d", f.ID, i+1)
			if query.Name != "" {
				served.identity = f.ID + ":" + query.Name
			}
			if query.Rewrite != "" {
				served.text += "\n\nTo gain, change this query to:\n" + strings.Join(codeLines(query.Rewrite), "\n")
			}
			all = append(all, served)
		}
	}
	for _, skip := range plan.Skipped {
		all = append(all, annotation{
			Position: skip.Position, rule: notUnderstood, title: "Not understood", text: quote.Line(skip.Reason),
		})
	}
	return all
}

func explanation(f pipeline.Finding) string {
	lines := []string{f.Message, f.Reason}
	for _, hazard := range f.Hazards {
		lines = append(lines, "Hazard "+string(hazard)+": "+pattern.Risks[hazard]+".")
	}
	switch {
	case f.Writable():
		lines = append(lines, "`schemagen generate` writes the migration for "+f.ID+".")
	case len(f.Steps) > 0:
		lines = append(lines, "Held: `schemagen generate --allow "+f.ID+"` writes the migration.")
	default:
		lines = append(lines, "Advice "+f.ID+": there is no migration to write.")
	}
	for i, line := range lines {
		lines[i] = quote.Line(line)
	}
	return strings.Join(lines, "\n")
}

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub prints workflow commands that GitHub Actions shows beside the queries.
func GitHub(w io.Writer, plan *pipeline.Plan, locate Locator) error {
	out := bufio.NewWriter(w)
	for _, a := range annotations(plan) {
		level, place := "notice", ""
		if a.urgent {
			level = "warning"
		}
		if a.File != "" {
			place = fmt.Sprintf("file=%s,line=%d,", commandProperty.Replace(locate(a.File)), max(1, a.Line))
		}
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", level, place, commandProperty.Replace(quote.Line(a.title)),
			commandData.Replace(a.text))
	}
	return out.Flush()
}
