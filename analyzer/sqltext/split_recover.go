package sqltext

import (
	"errors"
	"regexp"
	"strings"
)

// ErrCutShort is the Err of a statement that ends too early, or inside a quote, a comment or parentheses.
var ErrCutShort = errors.New("the statement is cut short, or a quote, comment or parenthesis is never closed " +
	"(in text copied from a server, raise track_activity_query_size)")

// maxAbandoned bounds the searches for a closing quote, each of which reads to the end of the file.
const maxAbandoned = 100

var statementEnd = regexp.MustCompile(`;[ \t]*\n|\n` + nameComment + `|\n(?i:select|insert|update|delete)\s`)

// wasLeftOpen reports whether a quote was left open and was closed by one in a later statement.
// The signs are a query's name comment inside it, or a word directly after it.
func (s *splitter) wasLeftOpen(quote Token) bool {
	if !strings.Contains(quote.Text, "\n") {
		return false
	}
	if s.named && NamesQueries(quote.Text) {
		return true
	}
	if quote.Text[0] == '$' || !statementEnd.MatchString(quote.Text) {
		return false
	}
	if s.open.suspect.Kind == End {
		s.open.suspect = quote
	}
	return classes[s.byteAt(quote.End())]&(classLetter|classDigit) != 0
}

// abandon reports the statement that has an unclosed quote, and continues where the next one seems to start.
func (s *splitter) abandon(quote Token) {
	if s.open.suspect.Kind != End {
		quote = s.open.suspect
	}
	err := ErrCutShort
	if s.abandoned++; s.abandoned > maxAbandoned {
		quote.Text = s.text[quote.Start:]
		err = errors.New("too many quotes are left open: the rest of the file is not read")
	} else if match := statementEnd.FindStringIndex(quote.Text); match != nil {
		quote.Text = quote.Text[:match[0]]
	}
	s.at = quote.End()
	s.add(quote)
	s.finish(err)
}
