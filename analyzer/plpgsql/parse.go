package plpgsql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
)

const maxNesting = 100

type parser struct {
	text   string
	tokens []sqltext.Token
	depth  int
	err    error
}

// Parse reads the body of a DO block or a PL/pgSQL function.
func Parse(body string) (*Block, error) {
	p := &parser{text: body, tokens: sqltext.Tokens(body)}
	for p.accept("#") {
		p.next()
		p.next()
	}
	block := p.block(p.label())
	return block, p.err
}

func (p *parser) peek(ahead int) sqltext.Token {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return sqltext.Token{}
}

func (p *parser) done() bool { return p.peek(0).Kind == sqltext.End }

func (p *parser) next() sqltext.Token {
	token := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) accept(texts ...string) bool {
	found := p.peek(0).Is(texts...)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.stop(fmt.Errorf("expected %s", strings.ToUpper(text)))
	}
}

// stop ends the input, so that every loop ends too.
func (p *parser) stop(err error) {
	if p.tokens = nil; p.err == nil {
		p.err = err
	}
}

// until takes the tokens before one of the given ones, looking past parentheses and CASE expressions.
func (p *parser) until(ends ...string) []sqltext.Token {
	at := find(p.tokens, append(ends, ";")...)
	taken := p.tokens[:at]
	p.tokens = p.tokens[at:]
	return taken
}

func find(tokens []sqltext.Token, texts ...string) int {
	depth := 0
	for i, token := range tokens {
		switch {
		case i > 0 && tokens[i-1].Is("."):
		case depth <= 0 && token.Is(texts...):
			return i
		case token.Is("(", "[", "case"):
			depth++
		case token.Is(")", "]", "end"):
			depth--
		}
	}
	return len(tokens)
}

func (p *parser) span(tokens []sqltext.Token) string {
	if len(tokens) == 0 {
		return ""
	}
	return p.text[tokens[0].Start:tokens[len(tokens)-1].End()]
}

// before returns the text before a token, and takes that too.
func (p *parser) before(end string) string {
	text := p.span(p.until(end))
	p.expect(end)
	return text
}

func (p *parser) label() string {
	if !p.peek(0).Is("<") || !p.peek(3).Is(">") {
		return ""
	}
	label := p.peek(2).Name()
	p.tokens = p.tokens[min(5, len(p.tokens)):]
	return label
}

func (p *parser) block(label string) *Block {
	block := &Block{Label: label}
	for !p.done() && !p.peek(0).Is("begin") {
		if !p.accept("declare") {
			block.Variables = append(block.Variables, p.variable())
		}
	}
	p.expect("begin")
	block.Body = p.statements()
	if p.accept("exception") {
		for p.accept("when") {
			var handler Handler
			for _, token := range p.until("then") {
				if !token.Is("or", "sqlstate") {
					handler.Conditions = append(handler.Conditions, strings.Trim(strings.ToLower(token.Text), `'"`))
				}
			}
			p.expect("then")
			handler.Body = p.statements()
			block.Handlers = append(block.Handlers, handler)
		}
	}
	p.end()
	return block
}

func (p *parser) end() {
	p.expect("end")
	for !p.done() && !p.next().Is(";") {
	}
}

func (p *parser) variable() Variable {
	variable := Variable{Name: p.next().Name()}
	p.accept("constant")
	variable.Type = strings.ToLower(p.span(p.until(":", "=", "default", "for")))
	p.accept(":")
	p.accept("=", "default", "for")
	variable.Value = p.before(";")
	return variable
}

func (p *parser) statements() []Statement {
	if p.depth++; p.depth > maxNesting {
		p.stop(errors.New("its blocks are nested too deeply"))
	}
	var body []Statement
	for !p.done() && !p.peek(0).Is("end", "else", "elsif", "elseif", "exception", "when") {
		if statement := p.statement(); statement != nil {
			body = append(body, statement)
		}
	}
	p.depth--
	return body
}

func (p *parser) statement() Statement {
	label := p.label()
	switch start := p.peek(0); {
	case start.Is("declare", "begin"):
		return p.block(label)
	case start.Is("loop", "while", "for", "foreach"):
		return p.loop(label)
	case start.Is("if", "case"):
		return p.branches()
	}
	tokens := p.until()
	p.expect(";")
	return p.simple(tokens)
}

func (p *parser) branches() Statement {
	statement, subject := &If{}, ""
	if p.next().Is("case") {
		subject = p.before("when")
	}
	for more := true; more; more = p.accept("elsif", "elseif", "when") {
		condition := p.before("then")
		if subject != "" {
			condition = "(" + subject + ") IN (" + condition + ")"
		}
		statement.Arms = append(statement.Arms, Arm{condition, p.statements()})
	}
	if p.accept("else") {
		statement.Arms = append(statement.Arms, Arm{"true", p.statements()})
	}
	p.end()
	return statement
}

func (p *parser) loop(label string) Statement {
	loop := &Loop{Label: label}
	if p.accept("while") {
		loop.While = p.span(p.until("loop"))
	} else if p.accept("for", "foreach") {
		loop.Targets, _ = targets(p.until("in"))
		p.expect("in")
		switch {
		case p.accept("array"):
			loop.Over = "SELECT unnest(" + p.span(p.until("loop")) + ")"
		case p.accept("execute"):
			loop.Over, loop.Dynamic = p.span(p.until("loop", "using")), true
			p.until("loop")
		default:
			loop.Over = p.rangeOrQuery()
		}
	}
	p.expect("loop")
	loop.Body = p.statements()
	p.end()
	return loop
}

// rangeOrQuery gives a query for either form of FOR.
func (p *parser) rangeOrQuery() string {
	direction := ""
	if p.accept("reverse") {
		direction = "-"
	}
	tokens := p.until("loop")
	text := p.span(tokens)
	// The lexer may take either dot of ".." as part of a number.
	dots := slices.IndexFunc(tokens, func(t sqltext.Token) bool {
		return t.Kind != sqltext.String && t.Kind != sqltext.QuotedName && strings.Contains(p.text[t.Start:min(t.End()+1, len(p.text))], "..")
	})
	if dots < 0 {
		return text
	}
	by, step := find(tokens, "by"), "1"
	if by < len(tokens) {
		step = p.span(tokens[by+1:])
	}
	at := tokens[dots].Start + strings.Index(p.text[tokens[dots].Start:], "..")
	if by == 0 || at+2 > tokens[by-1].End() {
		return text
	}
	from, to := p.text[tokens[0].Start:at], p.text[at+2:tokens[by-1].End()]
	return fmt.Sprintf("SELECT generate_series(%s, %s, %s(%s))", from, to, direction, step)
}

// targets reads a list of variables, and returns what follows it.
func targets(tokens []sqltext.Token) (names []string, rest []sqltext.Token) {
	if len(tokens) > 0 && tokens[0].Is("strict") {
		tokens = tokens[1:]
	}
	for len(tokens) > 0 && tokens[0].IsName() {
		names, tokens = append(names, tokens[0].Name()), tokens[1:]
		for len(tokens) > 1 && tokens[0].Is(".") {
			tokens = tokens[2:]
		}
		if len(tokens) == 0 || !tokens[0].Is(",") {
			break
		}
		tokens = tokens[1:]
	}
	return names, tokens
}
