// Package markdown writes pull-request comments in which users' text stays text, and which fit.
package markdown

import (
	"regexp"
	"strings"

	"schemagen/analyzer/quote"
)

var (
	// markup leaves out the underscore within a word, which means nothing.
	markup   = regexp.MustCompile("[\\\\`*\\[\\]|~$]|\\b_+|_+\\b")
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// reference matches what GitHub links after rendering: mentions, issues, addresses and emoji.
	reference = regexp.MustCompile(`(@)(\w)|(#)(\d)|(:)(//|[a-z_+]\w*:)|(?i:(www)(\.))`)
	backticks = regexp.MustCompile("`{3,}")
)

// Text escapes text for the middle of a line or a table cell.
func Text(text string) string {
	text = markup.ReplaceAllStringFunc(entities.Replace(quote.Line(text)), func(marks string) string {
		return `\` + strings.Join(strings.Split(marks, ""), `\`)
	})
	return reference.ReplaceAllString(text, "$1$3$5$7&#8203;$2$4$6$8")
}

// Code is a fenced block that its contents cannot end.
func Code(language, code string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(code, -1) {
		fence = max(fence, run+"`")
	}
	return fence + language + "\n" + strings.TrimRight(code, "\n") + "\n" + fence + "\n"
}

// Folded hides a body behind a summary, which is plain text.
func Folded(summary, body string) string {
	summary = reference.ReplaceAllString(entities.Replace(quote.Line(summary)), "$1$3$5$7&#8203;$2$4$6$8")
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n</details>\n"
}
