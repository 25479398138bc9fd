// Package present prints what verify measured: for a terminal, a pull request or a browser.
package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify"
)

// worstFirst orders findings by verdict, and then by their estimated benefit.
func worstFirst(report *verify.Report) []*verify.Proof {
	return slices.SortedStableFunc(slices.Values(report.Findings), func(a, b *verify.Proof) int {
		return cmp.Or(slices.Index(verify.Verdicts, a.Verdict)-slices.Index(verify.Verdicts, b.Verdict),
			cmp.Compare(b.Benefit, a.Benefit))
	})
}

// tally counts the verdicts: "4 proven, 1 no gain".
func tally(report *verify.Report) string {
	const conditional verify.Verdict = "proven at invented sizes"
	counts := map[verify.Verdict]int{}
	for _, proof := range report.Findings {
		if isConditional(proof) {
			counts[conditional]++
		} else {
			counts[proof.Verdict]++
		}
	}
	var parts []string
	for _, verdict := range []verify.Verdict{
		verify.Proven, conditional, verify.NoGain, verify.Regressed, verify.Failed, verify.NotChecked,
	} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

// setting says what the figures were measured on.
func setting(server string, data verify.Data) string {
	switch {
	case server == "" || data.File == "" && data.Rows == 0:
		return "Nothing was measured."
	case data.Kind == "database":
		return fmt.Sprintf("Measured on %s with a copy of the database %s.", server, data.File)
	case data.File != "":
		return fmt.Sprintf("Measured on %s with data from %s.", server, data.File)
	}
	shaped := ""
	if data.Statistics {
		shaped = ", shaped by captured statistics"
	}
	return fmt.Sprintf("Measured on %s with synthetic data (up to %s rows a table, seed %d%s).",
		server, humanize.Comma(int64(data.Rows)), data.Seed, shaped)
}

func status(proof *verify.Proof) string {
	text := string(proof.Verdict)
	if isConditional(proof) {
		text += " if the table has " + counted(int64(proof.IfRows), "row")
	}
	if proof.Held {
		text += ", held"
	}
	return text
}

func isConditional(proof *verify.Proof) bool {
	return proof.Verdict == verify.Proven && proof.IfRows > 0
}

type noteList struct {
	Title string
	Notes []sqltext.Skipped
}

// noteLists returns the lists of what was left out or could not run, without the empty ones.
func noteLists(skipped, leftOut, notRun []sqltext.Skipped) []noteList {
	return slices.DeleteFunc([]noteList{
		{"Not understood", skipped},
		{"Left out of the scratch database", leftOut},
		{"Queries that could not run", notRun},
	}, func(list noteList) bool { return len(list.Notes) == 0 })
}

func queryName(m verify.Measurement) string {
	name := cmp.Or(m.Name, m.Position.String())
	if m.Rewritten {
		name += ", rewritten"
	}
	return name
}

// rounded keeps two significant digits, and all whole ones.
func rounded(number float64) string {
	if number >= 10 {
		return humanize.Comma(int64(math.Round(number)))
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 2, 64), 64)
	return strconv.FormatFloat(short, 'f', -1, 64)
}

func duration(cost verify.Cost) string {
	if cost.TimedOut {
		return "over " + rounded(cost.MS) + " ms"
	}
	return rounded(cost.MS) + " ms"
}

// speedUp reports a change of time only if the counted work changed too.
func speedUp(m verify.Measurement) string {
	ratio := m.Before.MS / max(m.After.MS, 0.001)
	switch {
	case m.Change == verify.Slower:
		return rounded(1/ratio) + "x slower"
	case m.Change == verify.Unchanged:
		return "no clear change"
	case ratio < 1.1:
		return "less work"
	}
	return rounded(ratio) + "x faster"
}

// result is the change, and whether the rows are the same.
func result(m verify.Measurement) string {
	return strings.TrimSuffix(speedUp(m)+", "+m.Answer, ", ")
}

func work(cost verify.Cost) string {
	if cost.TimedOut {
		return "timed out"
	}
	text := counted(cost.Buffers, "buffer") + ", " + counted(cost.Rows, "row")
	if cost.RoundTrips > 0 {
		text += ", " + counted(cost.RoundTrips, "round trip")
	}
	return text
}

func counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}

// price lists what a finding costs: "inserts 6% slower", "38 MB", and so on.
func price(proof *verify.Proof) []string {
	var parts []string
	switch ratio := proof.InsertRatio; {
	case ratio == 0:
	case ratio >= 2:
		parts = append(parts, "inserts "+rounded(ratio)+"x slower")
	case ratio >= 1.02:
		parts = append(parts, fmt.Sprintf("inserts %.0f%% slower", 100*(ratio-1)))
	case ratio <= 0.98 && proof.Bytes < 0:
		parts = append(parts, fmt.Sprintf("inserts %.0f%% faster", 100*(1/ratio-1)))
	default:
		parts = append(parts, "inserts about as fast")
	}
	if proof.Bytes > 0 {
		parts = append(parts, humanize.Bytes(uint64(proof.Bytes)))
	} else if proof.Bytes < 0 {
		parts = append(parts, "frees "+humanize.Bytes(uint64(-proof.Bytes)))
	}
	if proof.Lock != "" {
		parts = append(parts, proof.Lock+" lock")
	}
	if proof.RollsBack != nil && *proof.RollsBack {
		parts = append(parts, "rolls back cleanly")
	}
	return parts
}

// headline is a finding's proof in one line.
func headline(proof *verify.Proof) string {
	var parts []string
	if len(proof.Measurements) > 0 {
		m := proof.Measurements[0]
		parts = append(parts, queryName(m)+": "+duration(m.Before)+" → "+duration(m.After))
		if m.Answer != "" {
			parts = append(parts, m.Answer)
		}
	}
	return strings.Join(append(parts, price(proof)...), ", ")
}

// share is a cost's time as a part of the longer time of its measurement.
func share(m verify.Measurement, cost verify.Cost) float64 {
	return cost.MS / max(m.Before.MS, m.After.MS, 0.001)
}
