package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"
)

// Parse reads one statement or one expression, in the parser's own grammar.
func Parse(sql string) (*pg.Node, error) {
	if err := checkSize(sql); err != nil {
		return nil, err
	}
	if len(sql) >= maxDepth {
		if err := checkDepth(Tokens(sql)); err != nil {
			return nil, err
		}
	}
	node, err := parseStatement(sql)
	if err == nil {
		return node, nil
	}
	// The cast is outermost only for an expression that stays within the parentheses.
	if wrapped, err := parseStatement("SELECT (" + sql + "\n)::t"); err == nil {
		if targets := wrapped.GetSelectStmt().GetTargetList(); len(targets) == 1 {
			if cast := targets[0].GetResTarget().GetVal().GetTypeCast(); int(cast.GetLocation()) == len("SELECT (\n)")+len(sql) {
				return cast.Arg, nil
			}
		}
	}
	return nil, describe(err, sql, 1)
}

func parseStatement(sql string) (*pg.Node, error) {
	tree, err := parseTree(sql)
	if err != nil {
		return nil, err
	}
	if len(tree.Stmts) != 1 {
		return nil, fmt.Errorf("expected one statement, found %d", len(tree.Stmts))
	}
	return tree.Stmts[0].Stmt, nil
}

var (
	quotedPart = regexp.MustCompile(`(?s)( at or near)? "(.*)"`)
	// secretive matches statements in which a broken quote could leave a password as a bare word.
	secretive = regexp.MustCompile(`(?i)password|secret|connection|dblink|options|://`)
)

// describe words a parser's error for a statement that starts at line. It quotes keywords,
// names and symbols only, since a constant may be a password or a customer's data.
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
		if near := lexer.Next(); !near.IsName() && near.Kind != Symbol && near.Kind != Parameter || len(near.Text) > 64 || secretive.MatchString(sql) {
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
