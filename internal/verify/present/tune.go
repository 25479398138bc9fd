package present

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/fatih/color"

	"schemagen/analyzer/quote"
	"schemagen/internal/lock"
	"schemagen/internal/tune"
	"schemagen/internal/verify"
)

// shownLosers bounds the candidates that a terminal lists, besides those of the untuned plan.
const shownLosers = 12

// TuneText prints the statements that changed, what was kept, and what was tried and lost.
func TuneText(w io.Writer, report *tune.Report, colored bool) error {
	queries := changed(report)
	out := newTerminal(w, colored, queries)
	if len(queries) > 0 {
		fmt.Fprintln(out, out.paint("Statements", color.Bold))
		for _, m := range queries {
			out.measurement(m)
		}
		if others := len(report.Queries) - len(queries); others > 0 {
			fmt.Fprintf(out, "%sand %d with no clear change\n", indent, others)
		}
		fmt.Fprintln(out)
	}
	out.fixes("Kept", color.FgGreen, report.Kept, len(report.Kept))
	out.fixes("Tried and lost", color.FgYellow, report.Lost, shownLosers)
	for _, list := range noteLists(report.Skipped, report.LeftOut, report.NotRun) {
		out.notes(list.Title, list.Notes)
	}
	fmt.Fprintln(out, out.paint("Wrote "+lock.FileName+": "+gain(report)+".", color.Bold))
	fmt.Fprintln(out, quote.Line(setting(report.Server, report.Data)), searched(report))
	if len(report.Kept) > 0 {
		fmt.Fprintln(out, "Next: `schemagen plan` shows the SQL, and `schemagen generate` writes it.")
	}
	return out.Flush()
}

func (t terminal) fixes(title string, shade color.Attribute, fixes []tune.Fix, most int) {
	if len(fixes) == 0 {
		return
	}
	fmt.Fprintln(t, t.paint(title, color.Bold, shade))
	hidden := 0
	for i, fix := range fixes {
		if i >= most && !fix.Planned {
			hidden++
			continue
		}
		why := fix.Why
		if size := sizeOf(fix); size != "" {
			why = size + ", " + why
		}
		fmt.Fprintf(t, "%s%s\n%[1]s%[1]s%[3]s\n", indent, quote.Line(fix.Message), t.paint(why, color.Faint))
	}
	if hidden > 0 {
		fmt.Fprintf(t, "%sand %d more: see --format html\n", indent, hidden)
	}
	fmt.Fprintln(t)
}

func changed(report *tune.Report) []verify.Measurement {
	return slices.DeleteFunc(slices.Clone(report.Queries), func(m verify.Measurement) bool {
		return m.Change == verify.Unchanged && !m.Rewritten
	})
}

func sizeOf(fix tune.Fix) string {
	if fix.Bytes == 0 {
		return ""
	}
	return humanize.Bytes(uint64(fix.Bytes))
}

// gain is a search's result in a few words.
func gain(report *tune.Report) string {
	if len(report.Kept) == 0 {
		return "no fix is worth its cost"
	}
	text := fmt.Sprintf("%sx less work with %s", rounded(report.Before/max(report.After, 1)),
		english.Plural(len(report.Kept), "fix", "fixes"))
	if report.Bytes > 0 {
		text += ", in " + humanize.Bytes(uint64(report.Bytes)) + " of new indexes"
	}
	return text
}

// searched says how the search went.
func searched(report *tune.Report) string {
	took, screened := time.Duration(report.Seconds*float64(time.Second)).Round(time.Second), ""
	if report.HypoPG {
		screened = ", with HypoPG"
	}
	return fmt.Sprintf(map[tune.Ending]string{
		tune.Finished:    "The search finished in %s%s.",
		tune.OutOfTime:   "The budget ran out after %s%s: a larger --budget may find more.",
		tune.Interrupted: "The search was interrupted after %s%s.",
	}[report.Ending], max(took, time.Second), screened)
}
