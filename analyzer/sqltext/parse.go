package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"
)

// ParseStatement parses one statement in the parser's own grammar, within the limits on size and nesting.
func ParseStatement(sql string) (*pg.Node, error) {
	if err := checkSize(sql); err != nil {
		return nil, err
	}
	if len(sql) >= maxDepth {
		if err := checkDepth(Tokens(sql)); err != nil {
			return nil, err
		}
	}
	return parseAt(sql, 1)
}

// parseAt parses a statement that starts at the given line of its file.
func parseAt(sql string, line int) (*pg.Node, error) {
	parsed, err := pg.Parse(sql)
	if err != nil {
		return nil, describe(err, sql, line)
	}
	if len(parsed.Stmts) != 1 {
		return nil, fmt.Errorf("expected one statement, found %d", len(parsed.Stmts))
	}
	return parsed.Stmts[0].Stmt, nil
}

var (
	quotedPart = regexp.MustCompile(`(?s)( at or near)? "(.*)"`)
	// mayHoldPassword matches statements in which a misplaced quote could turn a password into a bare word.
	mayHoldPassword = regexp.MustCompile(`(?i)password|secret|connection|dblink|options|://`)
)

// describe turns a parser error into a message, for a statement that starts at the given line. It
// quotes only keywords, names and symbols, since a constant may be a password or a customer's data.
func describe(err error, sql string, line int) error {
	var failure *parser.Error
	if !errors.As(err, &failure) {
		return err
	}
	if strings.HasSuffix(failure.Message, "at end of input") {
		return ErrCutShort
	}
	message := failure.Message
	if match := quotedPart.FindStringSubmatch(message); match != nil {
		lexer := NewLexer(match[2])
		if near := lexer.Next(); !near.IsName() && near.Kind != Symbol && near.Kind != Parameter ||
			len(near.Text) > 64 || mayHoldPassword.MatchString(sql) {
			message = strings.Replace(message, match[0], "", 1)
		}
	}
	// The cursor counts characters from 1.
	before := []rune(sql)
	before = before[:min(len(before), max(0, failure.Cursorpos-1))]
	if below := strings.Count(string(before), "\n"); below > 0 {
		message += fmt.Sprintf(" (line %d)", line+below)
	}
	return errors.New(message)
}
