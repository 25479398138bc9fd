package edit

import (
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
)

// piece is a run of SQL. One that is an expression or a query must stay one, whatever stands beside it.
type piece struct {
	text string
	kind kind
}

// join puts pieces together, with parentheses and spaces where they are needed.
func join(pieces []piece) string {
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.text == "" })
	tokens := make([][]sqltext.Token, len(pieces)+1)
	for i, p := range pieces {
		tokens[i] = sqltext.Tokens(p.text)
	}
	var out strings.Builder
	var before sqltext.Token
	for i, p := range pieces {
		var after sqltext.Token
		if next := slices.IndexFunc(tokens[i+1:], func(t []sqltext.Token) bool { return len(t) > 0 }); next >= 0 {
			after = tokens[i+1+next][0]
		}
		if needsParentheses(p.kind, before, tokens[i], after) {
			p.text = "(" + p.text + ")"
		}
		if text := out.String(); text != "" && isWordPart(text[len(text)-1]) && isWordPart(p.text[0]) {
			out.WriteByte(' ')
		}
		out.WriteString(p.text)
		if count := len(tokens[i]); count > 0 {
			before = tokens[i][count-1]
		}
		if strings.HasSuffix(p.text, "=> ") {
			before = sqltext.Token{}
		}
	}
	return out.String()
}

func isWordPart(c byte) bool {
	return c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || strings.IndexByte(`_$'"`, c) >= 0
}

// precedence is how tightly an operator binds. All those that bind more tightly than NOT count as one.
type precedence int

const (
	noOperator precedence = iota
	or
	and
	not
	otherOperator
	// operand is a column, constant, call or cast, which never needs parentheses.
	operand
)

var (
	operatorWords = sqltext.NewKeywords(`at between collate escape ilike in is isnull like not notnull operator
		overlaps similar`)
	// opensExpression holds the words after which any expression can stand without parentheses.
	opensExpression = sqltext.NewKeywords("by distinct else having limit offset on returning select then when where")
	setOperators    = sqltext.NewKeywords("all distinct except intersect union")
	// outranksSetOperator holds the words that would apply to a whole UNION, unless its arm is in parentheses.
	outranksSetOperator = sqltext.NewKeywords("except fetch for intersect limit offset order union with")
)

func needsParentheses(k kind, before sqltext.Token, tokens []sqltext.Token, after sqltext.Token) bool {
	switch k {
	case query:
		return (setOperators.Has(before) || setOperators.Has(after)) &&
			slices.ContainsFunc(outsideBrackets(tokens), outranksSetOperator.Has)
	case expression:
		loosest := operand
		tokens = outsideBrackets(tokens)
		for i, token := range tokens {
			// A column can have the name of an operator, such as "at".
			isName := token.Kind == sqltext.Word && !token.Is("not") && (i == 0 || tokens[i-1].Is("."))
			if p := precedenceOf(token); p != noOperator && !isName && !token.Is(".", "::", noCondition) {
				loosest = min(loosest, p)
			}
		}
		return loosest < max(demandOf(before, true), demandOf(after, false))
	}
	return false
}

func precedenceOf(token sqltext.Token) precedence {
	switch {
	case token.Is("or"):
		return or
	case token.Is("and"):
		return and
	case token.Is("not"):
		return not
	case token.Kind == sqltext.Symbol && !token.Is("(", ")", "]", ",") || operatorWords.Has(token):
		return otherOperator
	}
	return noOperator
}

// demandOf returns the loosest operator that an expression may have next to a token.
func demandOf(token sqltext.Token, isBefore bool) precedence {
	p := precedenceOf(token)
	switch {
	case isBefore && token.Is("["):
		return noOperator
	case p == otherOperator, p == not && !isBefore:
		return operand
	case p == noOperator && isBefore && token.Kind == sqltext.Word && !opensExpression.Has(token):
		return operand
	}
	return p
}

// outsideBrackets keeps a "(" for each part in parentheses.
func outsideBrackets(tokens []sqltext.Token) []sqltext.Token {
	var outside []sqltext.Token
	partner := partners(tokens)
	for i := 0; i < len(tokens); i = max(i, partner[i]) + 1 {
		if partner[i] == i || tokens[i].Is("(") {
			outside = append(outside, tokens[i])
		}
	}
	return outside
}
