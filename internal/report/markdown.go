package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/quote"
	"schemagen/internal/markdown"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
)

// What a comment keeps when it is too long, most important first.
const (
	rankFrame = iota
	rankRow
	rankHazard
	rankReason
	rankRewrite
	rankUnserved
	rankSkipped
	rankSQL
	rankSchema
	rankRest
)

const (
	// leadingFindings is how many findings get their SQL before the others get so much as a row.
	leadingFindings = 30
	// No comment has room for more findings or table definitions than these.
	mostFindings, mostTables = 1000, 300
)

// Markdown prints the plan as a pull-request comment.
func Markdown(w io.Writer, plan *pipeline.Plan) error {
	findings := bestFirst(plan.Findings)
	changes, moreTables, err := tableChanges(plan, findings, mostTables)
	if err != nil {
		return err
	}
	var c markdown.Comment
	c.Add(markdown.Block{Text: "## schemagen\n\n" + Summary(plan) + "\n"})
	shown := findings[:min(mostFindings, len(findings))]
	addSummaryTable(&c, shown)
	alternatives := alternativeNotes(plan)
	for i, finding := range shown {
		addFinding(&c, i, finding, alternatives[finding.ID])
	}
	c.Omit("further findings", len(findings)-len(shown))
	addTableChanges(&c, changes)
	c.Omit("table definitions", moreTables)
	addSkipped(&c, plan)
	addUnserved(&c, plan.Unserved)
	if len(findings) > 0 {
		c.Add(markdown.Block{Text: "\n<sub>`schemagen generate` writes the migrations. To dismiss a finding, put " +
			"`-- schemagen:ignore ID reason` above its query.</sub>\n"})
	}
	_, err = io.WriteString(w, c.Fit("`schemagen plan --details` shows everything."))
	return err
}

// rankOf puts a part of the i-th finding behind everything else if that finding is not a leading one.
func rankOf(i, rank int) int {
	if i >= leadingFindings {
		return rankRest + rank
	}
	return rank
}

func addSummaryTable(c *markdown.Comment, findings []pipeline.Finding) {
	if len(findings) > 0 {
		c.Add(markdown.Block{Text: "\n| | Finding | Pattern | Queries | Speed-up | Basis | Status |\n" +
			"|--:|---|---|---|--:|---|---|\n"})
	}
	for i, f := range findings {
		queries := ""
		if len(f.Queries) > 0 {
			queries = markdown.Text(cmp.Or(f.Queries[0].Excerpt, queryLabel(f.Queries[0])))
		}
		if len(f.Queries) > 1 {
			queries += fmt.Sprintf(" and %d more", len(f.Queries)-1)
		}
		row := fmt.Sprintf("| %d | %s | %s | %s | %s | %s | %s |\n", i+1, markdown.Text(f.Message), f.Pattern, queries,
			speedup(f), f.Basis, strings.ReplaceAll(statusOf(f), " ", "&nbsp;"))
		c.Add(markdown.Block{Rank: rankOf(i, rankRow), Kind: "table rows", Text: row})
	}
}

func queryLabel(query pipeline.Query) string {
	return cmp.Or(query.Name, query.Position.String())
}

func addFinding(c *markdown.Comment, i int, f pipeline.Finding, alternative string) {
	rank := rankReason
	if len(f.Hazards) > 0 {
		rank = rankHazard
	}
	heading := fmt.Sprintf("\n### %d. %s\n\n", i+1, markdown.Text(f.Message))
	text := heading + findingFacts(f, alternative) + hazardAlert(f)
	section := c.Add(markdown.Block{Rank: rankOf(i, rank), Kind: "explanations", Text: text})

	if sql, _ := stepLines(f); len(sql) > 0 {
		code := markdown.Code("sql", strings.Join(sql, "\n"))
		folded := markdown.Folded("SQL, "+english.Plural(len(f.Steps), "step", ""), code)
		c.Add(markdown.Block{Rank: rankOf(i, rankSQL), Kind: "SQL scripts", Under: section, Text: "\n" + folded})
	}
	for _, query := range f.Queries {
		if query.Rewrite != "" {
			code := markdown.Code("sql", strings.Join(codeLines(query.Rewrite), "\n"))
			folded := markdown.Folded("To gain, rewrite "+queryLabel(query), code)
			c.Add(markdown.Block{Rank: rankOf(i, rankRewrite), Kind: "rewrites", Under: section, Text: "\n" + folded})
		}
	}
}

func findingFacts(f pipeline.Finding, alternative string) string {
	var queries []string
	for _, query := range f.Queries[:min(shownQueries, len(f.Queries))] {
		queries = append(queries, withExcerpt(query))
	}
	if len(f.Queries) > len(queries) {
		queries = append(queries, fmt.Sprintf("and %d more", len(f.Queries)-len(queries)))
	}
	var facts strings.Builder
	for _, fact := range [][2]string{
		{"Serves", strings.Join(queries, "; ")}, {"Why", f.Reason}, {"Cost", f.Cost}, {"Instead", alternative},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&facts, "- **%s:** %s\n", fact[0], markdown.Text(fact[1]))
		}
	}
	return facts.String() + "- **Id:** `" + f.ID + "`\n"
}

func withExcerpt(query pipeline.Query) string {
	return strings.TrimSuffix(query.String()+": "+query.Excerpt, ": ")
}

func hazardAlert(f pipeline.Finding) string {
	if len(f.Hazards) == 0 {
		return ""
	}
	lines := []string{"[!WARNING]"}
	for _, hazard := range f.Hazards {
		lines = append(lines, fmt.Sprintf("`%s`: %s.", hazard, markdown.Text(pattern.Risks[hazard])), "")
	}
	if f.Held {
		lines = append(lines, "Held until you pass `--allow "+f.ID+"`.", "")
	}
	alert := "\n"
	for _, line := range lines[:len(lines)-1] {
		alert += strings.TrimSpace("> "+line) + "\n"
	}
	return alert
}

func addTableChanges(c *markdown.Comment, changes []tableChange) {
	var heading *markdown.Block
	for i, change := range changes {
		block := markdown.Block{Rank: rankSchema, Kind: "table definitions", Under: heading}
		block.Text = "\n" + markdown.Folded(change.table,
			markdown.Code("diff", strings.Join(codeLines(change.diff), "\n")))
		if i == 0 {
			block.Text = "\n### Schema before and after\n" + block.Text
		}
		if added := c.Add(block); i == 0 {
			heading = added
		}
	}
}

func addSkipped(c *markdown.Comment, plan *pipeline.Plan) {
	const shown, reasonLength = 20, 200
	if len(plan.Skipped) == 0 {
		return
	}
	var lines []string
	for _, skip := range plan.Skipped[:min(shown, len(plan.Skipped))] {
		lines = append(lines, quote.Line(fmt.Sprintf("%s  %.*s", skip.Position, reasonLength, skip.Reason)))
	}
	if len(plan.Skipped) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(plan.Skipped)-shown))
	}
	folded := markdown.Folded(fmt.Sprintf("Not understood (%d)", len(plan.Skipped)),
		markdown.Code("text", strings.Join(lines, "\n")))
	c.Add(markdown.Block{Rank: rankSkipped, Kind: "lists of what was not understood", Text: "\n" + folded})
}

func addUnserved(c *markdown.Comment, unserved []pipeline.Unserved) {
	if len(unserved) == 0 {
		return
	}
	text := "\n### " + unservedHeading + "\n\n| Statement | Time | Reason |\n|---|--:|---|\n"
	for _, u := range unserved[:min(shownUnserved, len(unserved))] {
		share := ""
		if u.TimeShare > 0 {
			share = timeShare(u)
		}
		text += fmt.Sprintf("| %s | %s | %s |\n", markdown.Text(withExcerpt(u.Query)), share, markdown.Text(u.Reason))
	}
	c.Add(markdown.Block{Rank: rankUnserved, Kind: "lists of statements with no fix", Text: text})
	c.Omit("statements with no fix", max(0, len(unserved)-shownUnserved))
}
