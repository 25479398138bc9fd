package present

import (
	"fmt"
	"io"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/markdown"
	"schemagen/internal/verify"
)

// The parts of a comment, most important first. One that is too long loses the later ones.
const (
	summaryRank = iota
	rowRank
	noteRank
	planRank
)

var verdictMarks = map[verify.Verdict]string{
	verify.Proven: "✅", verify.NoGain: "➖", verify.Regressed: "❌", verify.Failed: "❌", verify.NotChecked: "❔",
}

// Markdown prints a pull-request comment that fits GitHub's size limit.
func Markdown(w io.Writer, report *verify.Report) error {
	var comment markdown.Comment
	comment.Add(markdown.Block{Rank: summaryRank,
		Text: "### schemagen verify: " + tally(report) + "\n\n" + markdown.Text(setting(report.Server,
			report.Data)) + "\n\n"})
	proofs := worstFirst(report)
	if len(proofs) > 0 {
		comment.Add(markdown.Block{Rank: summaryRank, Text: "| Verdict | Finding | Measured |\n|---|---|---|\n"})
	}
	rows := make([]*markdown.Block, len(proofs))
	for i, proof := range proofs {
		cell := markdown.Text(headline(proof))
		if proof.Why != "" {
			cell = strings.TrimSuffix("<b>"+markdown.Text(proof.Why)+"</b><br>"+cell, "<br>")
		}
		for _, note := range proof.Notes {
			cell += "<br><i>" + markdown.Text(note) + "</i>"
		}
		rows[i] = comment.Add(markdown.Block{Rank: rowRank, Kind: "findings",
			Text: fmt.Sprintf("| %s&nbsp;%s | %s | %s |\n",
				verdictMarks[proof.Verdict], strings.Replace(status(proof), " ", "&nbsp;", 1),
				markdown.Text(proof.Message), cell)})
	}
	comment.Add(markdown.Block{Rank: summaryRank, Text: "\n"})
	for _, m := range report.Slower {
		comment.Add(markdown.Block{Rank: rowRank, Kind: "slower queries",
			Text: "⚠️ " + markdown.Text(outcome(m)) + "\n\n"})
	}
	for i, proof := range proofs {
		if len(proof.Measurements) > 0 {
			comment.Add(markdown.Block{Rank: planRank, Kind: "query plans", Under: rows[i],
				Text: markdown.Folded(proof.Message, plans(proof))})
		}
	}
	for _, list := range noteLists(report.Skipped, report.LeftOut, report.NotRun) {
		comment.Add(markdown.Block{Rank: noteRank, Kind: "lists of notes",
			Text: markdown.Folded(fmt.Sprintf("%s (%d)", list.Title, len(list.Notes)), bullets(list.Notes))})
	}
	_, err := io.WriteString(w, comment.Fit("`schemagen verify --format html` has everything."))
	return err
}

func outcome(m verify.Measurement) string {
	return fmt.Sprintf("%s: %s → %s, %s", queryName(m), duration(m.Before), duration(m.After), result(m))
}

func plans(proof *verify.Proof) string {
	var text strings.Builder
	for _, m := range proof.Measurements {
		text.WriteString(markdown.Text(outcome(m)) + "\n\n")
		text.WriteString(markdown.Code("text", fmt.Sprintf("Before: %s\n%s\n\nAfter: %s\n%s", work(m.Before),
			m.Before.Plan, work(m.After), m.After.Plan)))
	}
	return text.String()
}

func bullets(notes []sqltext.Skipped) string {
	var text strings.Builder
	for _, note := range notes {
		text.WriteString("- " + markdown.Text(note.Position.String()+": "+note.Reason) + "\n")
	}
	return text.String()
}
