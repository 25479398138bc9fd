package main

import (
	"fmt"
	"math"
	"strings"
)

// scores holds a case's outcomes: with no fix, with the report's, and with each mode's.
type scores struct {
	name           string
	before, theirs outcome
	ours           []outcome
}

// matches reports whether an outcome has the right rows in at most twice the buffers of the report's fix, plus 50.
func (s scores) matches(ours outcome) bool {
	return ours.failure == nil && ours.Answer == s.before.Answer && ours.Buffers <= 2*s.theirs.Buffers+50
}

// worse allows for the noise of ANALYZE's random sample.
func worse(a, than outcome) bool { return a.Buffers > than.Buffers+than.Buffers/10+10 }

// faults lists what is wrong with a mode's outcome, besides a missed match.
func (s scores) faults(mode int, firstMode string) []string {
	ours := s.ours[mode]
	if ours.failure != nil {
		return []string{"FAILED: " + strings.Join(strings.Fields(ours.failure.Error()), " ")}
	}
	var faults []string
	if ours.Answer != s.before.Answer {
		faults = append(faults, "OTHER ROWS")
	}
	if worse(ours, s.before) {
		faults = append(faults, "WORSE than before")
	}
	if s.ours[0].failure == nil && worse(ours, s.ours[0]) {
		faults = append(faults, "WORSE than "+firstMode)
	}
	return faults
}

// scoreboard prints a Markdown table, a row as soon as it is known.
type scoreboard struct {
	modes   []string
	verbose bool
	cases   []scores
}

func (b *scoreboard) printHeader(version int) {
	fmt.Printf("Buffers on PostgreSQL %d\n\n| Case | Before | Their fix | %s |\n|---|--:|--:|%s\n",
		version, strings.Join(b.modes, " | "), strings.Repeat("--:|", len(b.modes)))
}

func (b *scoreboard) add(s scores) {
	b.cases = append(b.cases, s)
	cells := []string{s.name, fmt.Sprint(s.before.Buffers), fmt.Sprint(s.theirs.Buffers)}
	if s.theirs.Answer != s.before.Answer {
		cells[2] += " (other rows)"
	}
	for i, ours := range s.ours {
		cell := fmt.Sprint(ours.Buffers)
		if !s.matches(ours) {
			cell += " (miss)"
		}
		cells = append(cells, strings.Join(append([]string{cell}, s.faults(i, b.modes[0])...), ", "))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	if !b.verbose {
		return
	}
	titles := append([]string{"before", "their fix"}, b.modes...)
	shown := map[fix]bool{}
	for i, o := range append([]outcome{s.before, s.theirs}, s.ours...) {
		if !shown[o.Fix] {
			fmt.Printf("\n-- %s: %s\n%s\n%s\n%s\n", s.name, titles[i], o.Fix.Script, o.Fix.Query, o.Plan)
		}
		shown[o.Fix] = true
	}
}

func (b *scoreboard) printTotals() {
	fmt.Println()
	for i, mode := range b.modes {
		matched, faulty, logRatio := 0, 0, 0.0
		for _, s := range b.cases {
			if s.matches(s.ours[i]) {
				matched++
			}
			if len(s.faults(i, b.modes[0])) > 0 {
				faulty++
			}
			buffers := s.ours[i].Buffers
			if s.ours[i].failure != nil {
				buffers = s.before.Buffers
			}
			logRatio += math.Log(float64(max(1, buffers)) / float64(max(1, s.theirs.Buffers)))
		}
		fmt.Printf("%s: %d of %d match, %d worse or wrong; %.1fx the buffers of their fixes (geometric mean)\n",
			mode, matched, len(b.cases), faulty, math.Exp(logRatio/float64(len(b.cases))))
	}
}
