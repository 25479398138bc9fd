package workload

import (
	"strings"

	"schemagen/analyzer/sqltext"
)

const (
	excerptRunes = 80
	// A list of columns with more tokens than this is left out of an excerpt, and so is a number with more digits.
	shownListTokens, shownDigits = 6, 4
)

// Excerpt is the start of the query on one line, by which a reader can tell a query that has no name. It leaves
// out comments, long lists of columns, and the constants that may be someone's data.
func (q *Query) Excerpt() string {
	tokens := sqltext.Tokens(q.Text)
	var out strings.Builder
	for i := 0; i < len(tokens) && out.Len() <= 4*excerptRunes; i++ {
		token := tokens[i]
		if i > 0 && token.Start > tokens[i-1].End() {
			out.WriteString(" ")
		}
		switch {
		case token.Kind == sqltext.String, token.Kind == sqltext.Unterminated:
			out.WriteString("'…'")
		case token.Kind == sqltext.Number && len(token.Text) > shownDigits:
			out.WriteString("…")
		default:
			out.WriteString(token.Text)
		}
		if length := listLength(tokens[i:]); length > shownListTokens {
			out.WriteString(" …")
			i += length
		}
	}
	if runes := []rune(out.String()); len(runes) > excerptRunes {
		return string(runes[:excerptRunes-1]) + "…"
	}
	return out.String()
}

// listLength counts the tokens between a leading SELECT or SET and its FROM or WHERE. It is 0 if there are none.
func listLength(tokens []sqltext.Token) int {
	if !tokens[0].Is("select", "set") {
		return 0
	}
	depth := 0
	for i, token := range tokens[1:] {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")") && depth == 0:
			return 0
		case token.Is(")"):
			depth--
		case depth == 0 && token.Is("from", "where") && !tokens[i].Is("distinct"):
			return i
		}
	}
	return 0
}
