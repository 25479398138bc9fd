package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"

	"schemagen/analyzer/quote"
	"schemagen/internal/parallel"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
)

const (
	textWidth    = 88
	labelWidth   = 11
	shownQueries = 8
	// shownSQLLines keeps long functions from burying the report. Held SQL is shown whole,
	// since no other text format prints it.
	shownSQLLines, shownStepLines, openingLines = 16, 8, 2
)

// Text prints the plan for a person, worst first.
func Text(w io.Writer, plan *pipeline.Plan, colored bool) error {
	buffered := bufio.NewWriter(w)
	out := textWriter{Writer: buffered, colored: colored}
	alternatives := alternativeNotes(plan)
	for _, text := range parallel.Map(worstFirst(plan.Findings), func(finding pipeline.Finding) string {
		var text strings.Builder
		textWriter{Writer: &text, colored: colored}.finding(finding, alternatives[finding.ID])
		return text.String()
	}) {
		fmt.Fprint(out, text)
	}
	if len(plan.Skipped) > 0 {
		fmt.Fprintln(out, out.paint("Not understood", color.Bold, color.FgYellow))
		for _, skip := range plan.Skipped {
			fmt.Fprintf(out, "  %s  %s\n", quote.Line(skip.Position.String()), quote.Line(skip.Reason))
		}
		fmt.Fprintln(out)
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(out, note)
	}
	fmt.Fprintln(out, out.paint(Summary(plan), color.Bold))
	return buffered.Flush()
}

// alternativeNotes says, for each finding that is an alternative to others in the plan, which they are.
func alternativeNotes(plan *pipeline.Plan) map[string]string {
	shown := map[string]bool{}
	for _, finding := range plan.Findings {
		shown[finding.ID] = true
	}
	notes := map[string]string{}
	for _, finding := range plan.Findings {
		others := slices.DeleteFunc(slices.Clone(finding.InsteadOf), func(id string) bool { return !shown[id] })
		if len(others) > 0 {
			notes[finding.ID] = "This is an alternative to " + english.WordSeries(others, "and") +
				". Once it is allowed, it alone is written."
		}
	}
	return notes
}

// worstFirst orders findings by their estimated benefit.
func worstFirst(findings []pipeline.Finding) []pipeline.Finding {
	// Findings are large, so their positions are sorted instead.
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(findings[b].Benefit, findings[a].Benefit), a-b) })
	sorted := make([]pipeline.Finding, len(findings))
	for i, position := range order {
		sorted[i] = findings[position]
	}
	return sorted
}

// Summary counts the findings and the statements that were understood.
func Summary(plan *pipeline.Plan) string {
	counts := map[string]int{}
	for _, finding := range plan.Findings {
		counts[statusOf(finding)]++
	}
	var parts []string
	for _, status := range []string{statusReady, statusHeld, statusAdvice} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	findings := "No findings"
	if len(parts) > 0 {
		findings = english.Plural(len(plan.Findings), "finding", "") + ": " + strings.Join(parts, ", ")
	}
	summary := fmt.Sprintf("%s. Understood %s of %s.", findings, humanize.Comma(int64(plan.Understood)), english.Plural(plan.Statements, "statement", ""))
	if plan.Ignored > 0 {
		summary += fmt.Sprintf(" Ignored %s.", english.Plural(plan.Ignored, "utility statement", ""))
	}
	return summary
}

const (
	statusReady  = "to write"
	statusHeld   = "held"
	statusAdvice = "advice"
)

// statusOf says what generate does with a finding: "to write", "held" or "advice".
func statusOf(finding pipeline.Finding) string {
	switch {
	case len(finding.Steps) == 0:
		return statusAdvice
	case finding.Held:
		return statusHeld
	default:
		return statusReady
	}
}

type textWriter struct {
	io.Writer
	colored bool
}

func (w textWriter) paint(text string, style ...color.Attribute) string {
	if !w.colored {
		return text
	}
	brush := color.New(style...)
	brush.EnableColor()
	return brush.Sprint(text)
}

func (w textWriter) finding(f pipeline.Finding, alternative string) {
	mark := ""
	if status := statusOf(f); status != statusReady {
		mark = w.paint("["+status+"] ", color.FgYellow)
	}
	fmt.Fprintf(w, "%s%s  %s\n", mark, w.paint(quote.Line(f.Message), color.Bold), w.paint(f.ID, color.Faint))
	w.field("queries", queryLines(f.Queries))
	w.prose("why", f.Reason)
	w.prose("cost", f.Cost)
	w.prose("instead", alternative)
	var hazards []string
	for _, hazard := range f.Hazards {
		w.prose("hazard", string(hazard)+": "+pattern.Risks[hazard], color.FgRed)
		hazards = append(hazards, string(hazard))
	}
	if f.Held {
		w.field("release", []string{"--allow " + strings.Join(hazards, ",") + "  or  --allow " + f.ID})
	}
	w.field("sql", stepLines(f), color.FgCyan)
	for _, query := range f.Queries {
		if query.Rewrite != "" {
			w.field("rewrite", codeLines("-- "+quote.Line(queryLabel(query))+"\n"+query.Rewrite), color.FgGreen)
		}
	}
	fmt.Fprintln(w)
}

func (w textWriter) prose(label, text string, style ...color.Attribute) {
	if text != "" {
		w.field(label, strings.Split(wordwrap.WrapString(quote.Line(text), textWidth), "\n"), style...)
	}
}

func (w textWriter) field(label string, lines []string, style ...color.Attribute) {
	for _, line := range lines {
		if line == "" {
			fmt.Fprintln(w)
			continue
		}
		_, _ = io.WriteString(w, w.paint(pad("  "+label, labelWidth), color.Faint)+w.paint(line, style...)+"\n")
		label = ""
	}
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

func queryLines(queries []pipeline.Query) []string {
	shown := queries[:min(shownQueries, len(queries))]
	nameWidth, placeWidth := 0, 0
	for _, query := range shown {
		nameWidth = max(nameWidth, utf8.RuneCountInString(query.Name))
		placeWidth = max(placeWidth, utf8.RuneCountInString(query.Position.String()))
	}
	var lines []string
	for _, query := range shown {
		line := pad(query.Position.String(), placeWidth)
		if nameWidth > 0 {
			line = pad(query.Name, nameWidth+2) + line
		}
		if query.Calls != 1 {
			line += fmt.Sprintf("  %.0f calls", query.Calls)
		}
		lines = append(lines, strings.TrimRight(quote.Line(line), " "))
	}
	if len(queries) > len(shown) {
		lines = append(lines, fmt.Sprintf("and %d more", len(queries)-len(shown)))
	}
	return lines
}

// stepLines is a finding's SQL. Unless it is held, long steps and long series of steps are cut short.
func stepLines(f pipeline.Finding) []string {
	var lines []string
	cut := false
	for _, step := range f.Steps {
		code := codeLines(step.Up)
		switch {
		case f.Held:
		case len(lines) >= shownSQLLines:
			cut = true
			continue
		case len(code) > shownStepLines:
			code, cut = append(code[:openingLines-1], code[openingLines-1]+" …"), true
		}
		lines = append(lines, code...)
	}
	if cut {
		lines = append(lines, "-- in full: plan --format sql")
	}
	return lines
}

func codeLines(sql string) []string {
	var lines []string
	for line := range strings.Lines(sql) {
		lines = append(lines, strings.TrimRight(quote.Line(line), " "))
	}
	return lines
}
