package templates

import (
	"regexp"
	"strings"

	"schemagen/analyzer/quote"
)

// directive matches what runners act on even in a comment: their annotations and Flyway's placeholders.
var directive = regexp.MustCompile(
	`(?i)(\+)(goose|migrate)|(migrate|atlas)(:)|(\$)(\{)|(/)( drop below)|(>)( statement-breakpoint)`)

// Comment makes text safe after "--": one line, in which no runner finds a directive, a
// placeholder or the end of a statement.
func Comment(text string) string {
	text = strings.ReplaceAll(quote.Line(text), ";", ",")
	// The search is slow, and few lines need it.
	if lower := strings.ToLower(text); !strings.ContainsAny(text, "+{/>") && !strings.Contains(lower, "migrate") &&
		!strings.Contains(lower, "atlas") {
		return text
	}
	// Directives can overlap, as in +migrate:up.
	for directive.MatchString(text) {
		text = directive.ReplaceAllString(text, "$1$3$5$7$9 $2$4$6$8$10")
	}
	return text
}

var runnerSyntax = strings.NewReplacer(";", `\u003b`, "+", `\u002b`, "{", `\u007b`, ":", `\u003a`, "/", `\u002f`)

// commentedLiteral respells a string constant so that it is safe after "--" and keeps its value.
func commentedLiteral(literal string) string {
	if Comment(literal) == literal {
		return literal
	}
	return "E" + runnerSyntax.Replace(strings.TrimPrefix(literal, "E"))
}
