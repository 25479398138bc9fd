package present

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify"
)

const (
	barWidth     = 20
	widestName   = 32
	shownQueries = 3
	shownNotes   = 8
	indent       = "  "
)

var verdictColors = map[verify.Verdict]color.Attribute{
	verify.Proven: color.FgGreen, verify.NoGain: color.FgYellow, verify.Regressed: color.FgRed,
	verify.Failed: color.FgRed, verify.NotChecked: color.Faint,
}

var changeColors = map[verify.Change]color.Attribute{
	verify.Faster: color.FgGreen, verify.Unchanged: color.FgYellow, verify.Slower: color.FgRed,
}

type terminal struct {
	*bufio.Writer
	colored   bool
	nameWidth int
}

func newTerminal(w io.Writer, colored bool, measurements []verify.Measurement) terminal {
	out := terminal{Writer: bufio.NewWriter(w), colored: colored}
	for _, m := range measurements {
		out.nameWidth = max(out.nameWidth, min(widestName, utf8.RuneCountInString(queryName(m))))
	}
	return out
}

// Text prints a table with before-and-after bars, worst verdict first.
func Text(w io.Writer, report *verify.Report, colored bool) error {
	all := slices.Clone(report.Slower)
	for _, proof := range report.Findings {
		all = append(all, shown(proof)...)
	}
	out := newTerminal(w, colored, all)
	for _, proof := range worstFirst(report) {
		out.proof(proof)
	}
	if len(report.Slower) > 0 {
		fmt.Fprintln(out, out.paint("Queries that got slower", color.Bold, color.FgRed))
		for _, m := range report.Slower {
			out.measurement(m)
		}
		fmt.Fprintln(out)
	}
	for _, list := range noteLists(report.Skipped, report.LeftOut, report.NotRun) {
		out.notes(list.Title, list.Notes)
	}
	fmt.Fprintln(out, out.paint("Verdicts: "+tally(report)+".", color.Bold),
		quote.Line(setting(report.Server, report.Data)))
	return out.Flush()
}

func shown(proof *verify.Proof) []verify.Measurement {
	return proof.Measurements[:min(shownQueries, len(proof.Measurements))]
}

func (t terminal) paint(text string, style ...color.Attribute) string {
	if text = quote.Line(text); !t.colored {
		return text
	}
	brush := color.New(style...)
	brush.EnableColor()
	return brush.Sprint(text)
}

func (t terminal) proof(proof *verify.Proof) {
	fmt.Fprintf(t, "%s %s  %s\n", t.paint("["+status(proof)+"]", color.Bold, verdictColors[proof.Verdict]),
		t.paint(proof.Message, color.Bold), t.paint(proof.ID, color.Faint))
	if proof.Why != "" {
		fmt.Fprintln(t, indent+t.paint(proof.Why, verdictColors[proof.Verdict]))
	}
	for _, note := range proof.Notes {
		fmt.Fprintln(t, indent+t.paint("note: "+note, color.Faint))
	}
	for _, m := range shown(proof) {
		t.measurement(m)
	}
	if more := len(proof.Measurements) - shownQueries; more > 0 {
		fmt.Fprintf(t, "%sand %d more\n", indent, more)
	}
	if parts := price(proof); len(parts) > 0 {
		fmt.Fprintln(t, indent+strings.Join(parts, ", "))
	}
	fmt.Fprintln(t)
}

func (t terminal) measurement(m verify.Measurement) {
	shade := changeColors[m.Change]
	name := quote.Line(queryName(m))
	if utf8.RuneCountInString(name) > t.nameWidth {
		fmt.Fprintln(t, indent+name)
		name = ""
	}
	row := func(name, when string, cost verify.Cost, shade color.Attribute, note string) {
		fmt.Fprintf(t, "%s%-*s  %-6s %10s  %s  %s\n", indent, t.nameWidth, name, when, duration(cost),
			t.paint(fmt.Sprintf("%-*s", barWidth, bar(share(m, cost))), shade), note)
	}
	row(name, "before", m.Before, color.Faint, work(m.Before))
	row("", "after", m.After, shade, work(m.After)+": "+t.paint(result(m), color.Bold))
}

// bar draws a share in eighths of a character, and never draws nothing.
func bar(share float64) string {
	eighths := max(1, int(share*barWidth*8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func (t terminal) notes(title string, notes []sqltext.Skipped) {
	fmt.Fprintln(t, t.paint(title, color.Bold, color.FgYellow))
	for _, note := range notes[:min(shownNotes, len(notes))] {
		fmt.Fprintln(t, indent+quote.Line(note.Position.String()+"  "+note.Reason))
	}
	if more := len(notes) - shownNotes; more > 0 {
		fmt.Fprintf(t, "%sand %d more: see --format json\n", indent, more)
	}
	fmt.Fprintln(t)
}

// Progress returns a function that shows what is being done, and one that clears the display.
// A terminal gets one line that is redrawn; anything else gets a line per task.
func Progress(w io.Writer, isTerminal bool) (show func(task string, done, total int), finish func()) {
	const clearLine = "\r\x1b[K"
	var current string
	show = func(task string, done, total int) {
		switch task = quote.Line(task); {
		case isTerminal && total > 0:
			// A line that wraps could not be redrawn.
			fmt.Fprintf(w, "%s%-*s %d/%d %.48s", clearLine, barWidth,
				bar(min(1, float64(done)/float64(total))), done, total, task)
		case isTerminal:
			fmt.Fprint(w, clearLine+task)
		case task != current:
			fmt.Fprintln(w, task)
		}
		current = task
	}
	return show, func() {
		if isTerminal {
			fmt.Fprint(w, clearLine)
		}
	}
}
