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
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	textWidth    = 88
	labelWidth   = 11
	shownQueries = 8
	// A migration of more lines than shownSQLLines is cut short, and so is each of its steps of more than
	// shownStepLines.
	shownSQLLines, shownStepLines, openingLines = 16, 8, 2
	// These limits hold unless all details are asked for.
	shownFindings, shownRewrites, shownSkipped, shownUnserved = 3, 3, 20, 5
)

// TextOptions adjust Text.
type TextOptions struct {
	Colored bool
	// Details explains every finding, and not just the first few.
	Details bool
}

// Text prints the plan for a person: a line for each finding, best first, then the details, then what is left.
func Text(w io.Writer, plan *pipeline.Plan, options TextOptions) error {
	buffered := bufio.NewWriter(w)
	out := textWriter{buffered, options}
	findings := bestFirst(plan.Findings)
	if len(findings) > 1 {
		out.overview(findings)
	}
	alternatives := alternativeNotes(plan)
	explained := findings[:out.shown(len(findings), shownFindings)]
	for _, text := range parallel.Map(explained, func(finding pipeline.Finding) string {
		var text strings.Builder
		textWriter{&text, options}.finding(finding, alternatives[finding.ID])
		return text.String()
	}) {
		fmt.Fprint(out, text)
	}
	if rest := len(findings) - len(explained); rest > 0 {
		fmt.Fprintf(out, "plan --details explains the other %d, and plan --only ID any one.\n\n", rest)
	}
	out.skipped(plan.Skipped)
	out.unserved(plan.Unserved)
	for _, note := range plan.Notes {
		fmt.Fprintln(out, quote.Line(note))
	}
	fmt.Fprintln(out, out.paint(Summary(plan), color.Bold))
	return buffered.Flush()
}

// shown is how many of some items to print. Leaving out just one would save nothing.
func (w textWriter) shown(count, limit int) int {
	if w.Details || count <= limit+1 {
		return count
	}
	return limit
}

func (w textWriter) overview(findings []pipeline.Finding) {
	fmt.Fprintln(w, w.paint("Speed-up  Basis       Finding", color.Faint))
	for _, f := range findings {
		fmt.Fprintf(w, "%8s  %-10s  %s\n", cmp.Or(speedup(f), "-"), f.Basis, w.headline(f))
	}
	fmt.Fprintln(w)
}

func (w textWriter) headline(f pipeline.Finding) string {
	mark := ""
	if status := statusOf(f); status != statusReady {
		mark = w.paint("["+status+"] ", color.FgYellow)
	}
	return mark + w.paint(quote.Line(f.Message), color.Bold) + "  " + w.paint(f.ID, color.Faint)
}

func speedup(f pipeline.Finding) string {
	if f.Speedup == 0 {
		return ""
	}
	return humanize.Commaf(f.Speedup) + "x"
}

// evidence says what a finding rests on, and how much it gains.
func evidence(f pipeline.Finding) string {
	basis := map[pattern.Basis]string{
		pattern.Measured: "measured", pattern.Statistics: "statistics", pattern.Assumed: "assumed table sizes",
	}[f.Basis]
	switch {
	case f.Speedup == 0:
		return basis
	case f.Basis == pattern.Measured:
		return basis + ": " + speedup(f) + " faster"
	}
	return basis + ": an estimated " + speedup(f) + " faster"
}

func (w textWriter) skipped(skipped []sqltext.Skipped) {
	if len(skipped) == 0 {
		return
	}
	fmt.Fprintln(w, w.paint("Not understood", color.Bold, color.FgYellow))
	limit, rest, given := w.shown(len(skipped), shownSkipped), 0, map[string]bool{}
	for i, skip := range skipped {
		if i >= limit && given[skip.Reason] {
			rest++
			continue
		}
		given[skip.Reason] = true
		fmt.Fprintf(w, "  %s  %s\n", quote.Line(skip.Position.String()), quote.Line(skip.Reason))
	}
	w.endList(rest)
}

func (w textWriter) unserved(unserved []pipeline.Unserved) {
	if len(unserved) == 0 {
		return
	}
	fmt.Fprintln(w, w.paint(unservedHeading, color.Bold))
	shown := w.shown(len(unserved), shownUnserved)
	for _, u := range unserved[:shown] {
		line := queryLines([]pipeline.Query{u.Query})[0]
		if u.TimeShare > 0 {
			line = timeShare(u) + " of the time  " + line
		}
		fmt.Fprintln(w, "  "+line)
		w.prose("why", u.Reason)
	}
	w.endList(len(unserved) - shown)
}

const unservedHeading = "Costly statements with no fix"

func timeShare(u pipeline.Unserved) string { return fmt.Sprintf("%.0f%%", u.TimeShare*100) }

func (w textWriter) endList(rest int) {
	if rest > 0 {
		fmt.Fprintf(w, "  and %d more, which plan --details lists\n", rest)
	}
	fmt.Fprintln(w)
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

// bestFirst orders findings by their estimated benefit.
func bestFirst(findings []pipeline.Finding) []pipeline.Finding {
	// Findings are large, so their positions are sorted instead.
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(findings[b].Benefit, findings[a].Benefit), a-b)
	})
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
	for _, status := range []string{statusReady, statusRewrite, statusHeld, statusAdvice} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	findings := "No findings"
	if len(parts) > 0 {
		findings = english.Plural(len(plan.Findings), "finding", "") + ": " + strings.Join(parts, ", ")
	}
	summary := fmt.Sprintf("%s. Understood %s of %s.", findings, humanize.Comma(int64(plan.Understood)),
		english.Plural(plan.Statements, "statement", ""))
	if plan.Ignored > 0 {
		summary += fmt.Sprintf(" Ignored %s.", english.Plural(plan.Ignored, "utility statement", ""))
	}
	return summary
}

const (
	statusReady   = "to write"
	statusRewrite = "to rewrite"
	statusHeld    = "held"
	statusAdvice  = "advice"
)

// statusOf says what generate does with a finding: "to write", "to rewrite", "held" or "advice".
func statusOf(finding pipeline.Finding) string {
	switch {
	case len(finding.Steps) == 0 && !finding.Rewrites():
		return statusAdvice
	case finding.Held:
		return statusHeld
	case len(finding.Steps) == 0:
		return statusRewrite
	default:
		return statusReady
	}
}

type textWriter struct {
	io.Writer
	TextOptions
}

func (w textWriter) paint(text string, style ...color.Attribute) string {
	if !w.Colored {
		return text
	}
	brush := color.New(style...)
	brush.EnableColor()
	return brush.Sprint(text)
}

func (w textWriter) finding(f pipeline.Finding, alternative string) {
	fmt.Fprintln(w, w.headline(f))
	w.field("queries", queryLines(f.Queries))
	w.prose("why", f.Reason)
	w.prose("basis", evidence(f))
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
	sql, _ := stepLines(f)
	w.field("sql", sql, color.FgCyan)
	if i := slices.IndexFunc(f.Queries, func(q pipeline.Query) bool { return q.RewriteIn != "" }); i >= 0 {
		w.prose("rewrite", "It serves "+queryLabel(f.Queries[i])+" as "+f.Queries[i].RewriteIn+" rewrites it.")
	}
	rewritten := slices.DeleteFunc(slices.Clone(f.Queries), func(q pipeline.Query) bool { return q.Rewrite == "" })
	shown := w.shown(len(rewritten), shownRewrites)
	for _, query := range rewritten[:shown] {
		w.field("rewrite", codeLines("-- "+quote.Line(queryLabel(query))+"\n"+shownRewrite(query)), color.FgGreen)
	}
	if rest := len(rewritten) - shown; rest > 0 {
		w.prose("rewrite", fmt.Sprintf("and %d more, which plan --details shows", rest))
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
		if len(query.CalledBy) > 0 {
			line += "  reached from " + query.CalledBy[0].String()
		}
		lines = append(lines, strings.TrimRight(quote.Line(line+"  "+query.Excerpt), " "))
	}
	if len(queries) > len(shown) {
		lines = append(lines, fmt.Sprintf("and %d more", len(queries)-len(shown)))
	}
	return lines
}

// stepLines is a finding's SQL, and whether it was cut short for its length.
func stepLines(f pipeline.Finding) (lines []string, cut bool) {
	for _, step := range f.Steps {
		lines = append(lines, codeLines(step.Up)...)
	}
	if len(lines) <= shownSQLLines {
		return lines, false
	}
	lines = nil
	for _, step := range f.Steps {
		code := codeLines(step.Up)
		if len(code) > shownStepLines {
			code = append(code[:openingLines-1], code[openingLines-1]+" …")
		}
		if len(lines)+len(code) > shownSQLLines {
			break
		}
		lines = append(lines, code...)
	}
	return append(lines, "-- in full: "+sqlCommand(f)), true
}

func sqlCommand(f pipeline.Finding) string {
	if f.Held {
		return "plan --format sql --allow " + f.ID
	}
	return "plan --format sql"
}

// HeldSQL returns the held migrations that Text cuts short, in full.
func HeldSQL(plan *pipeline.Plan) string {
	var sections []string
	for _, f := range plan.Findings {
		if _, cut := stepLines(f); cut && f.Held {
			steps := lists.Map(f.Steps, func(step templates.Step) string { return step.Up + "\n" })
			sections = append(sections, "==> "+f.ID+" <==\n"+strings.Join(steps, ""))
		}
	}
	return strings.Join(sections, "\n")
}

func codeLines(sql string) []string {
	var lines []string
	for line := range strings.Lines(sql) {
		lines = append(lines, strings.TrimRight(quote.Line(line), " "))
	}
	return lines
}
