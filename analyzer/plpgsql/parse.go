package plpgsql

import (
	"cmp"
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
	all    []*SQL
	// line is the number of lines before the offset counted.
	line, counted int
}

// Parse reads the body of a DO block or a PL/pgSQL function. It also lists every SQL statement and
// expression in it, in the order of the text.
func Parse(body string) (*Block, []*SQL, error) {
	p := &parser{text: body, tokens: sqltext.Tokens(body)}
	for p.accept("#") {
		p.next()
		p.next()
	}
	block := p.block(p.label())
	return block, p.all, p.err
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

// stop records an error and discards the rest of the input, which ends every loop of the parser.
func (p *parser) stop(err error) {
	if p.tokens = nil; p.err == nil {
		p.err = err
	}
}

// until takes the tokens up to a semicolon or one of the given ones, outside parentheses and CASE expressions.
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

// before is until, and then takes the ending token too.
func (p *parser) before(end string) []sqltext.Token {
	tokens := p.until(end)
	p.expect(end)
	return tokens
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
			p.declare(block)
		}
	}
	p.expect("begin")
	block.Body = append(block.Body, p.statements()...)
	if p.accept("exception") {
		for p.accept("when") {
			var handler Handler
			for _, token := range p.before("then") {
				if !token.Is("or", "sqlstate") {
					handler.Conditions = append(handler.Conditions, strings.Trim(strings.ToLower(token.Text), `'"`))
				}
			}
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

func (p *parser) declare(block *Block) {
	name := p.next().Name()
	p.accept("constant")
	typ := strings.ToLower(p.span(p.until(":", "=", "default", "for", "is")))
	block.Variables = append(block.Variables, Variable{name, typ})
	p.accept(":")
	switch next := p.next(); {
	case next.Is("for", "is") && typ != "alias":
		p.query(p.before(";"))
	case !next.Is(";"):
		block.Body = append(block.Body, p.expression(p.before(";"), Target{Variable: name}))
	}
}

func (p *parser) statements() []Statement {
	if p.depth++; p.depth > maxNesting {
		p.stop(errors.New("its blocks are nested too deeply"))
	}
	var body []Statement
	for !p.done() && !p.peek(0).Is("end", "else", "elsif", "elseif", "exception", "when") {
		body = append(body, p.statement()...)
	}
	p.depth--
	return body
}

func (p *parser) statement() []Statement {
	switch label := p.label(); {
	case p.peek(0).Is("declare", "begin"):
		return []Statement{p.block(label)}
	case p.peek(0).Is("loop", "while", "for", "foreach"):
		return []Statement{p.loop(label)}
	case p.accept("if"):
		return p.branches("")
	case p.accept("case"):
		return p.branches(p.span(p.before("when")))
	}
	return p.simple(p.before(";"))
}

// branches reads the rest of an IF or CASE, from a condition on. The subject is the x of CASE x WHEN.
func (p *parser) branches(subject string) []Statement {
	branch := &If{Condition: p.expression(p.before("then"))}
	if values := strings.TrimPrefix(branch.Condition.Text, "SELECT "); subject != "" {
		branch.Condition.Text = "SELECT (" + subject + ") IN (" + values + ")"
	}
	if branch.Then = p.statements(); p.accept("elsif", "elseif", "when") {
		branch.Else = p.branches(subject)
		return []Statement{branch}
	}
	if p.accept("else") {
		branch.Else = p.statements()
	}
	p.end()
	return []Statement{branch}
}

func (p *parser) loop(label string) Statement {
	loop := &Loop{Label: label}
	if p.accept("while") {
		loop.Body = []Statement{&If{Condition: p.expression(p.until("loop")), Else: []Statement{&Jump{Kind: Exit}}}}
	} else if p.accept("for", "foreach") {
		into, _ := targets(p.before("in"))
		loop.Over = p.loopRows()
		loop.Over.Into = into
	}
	p.expect("loop")
	loop.Body = append(loop.Body, p.statements()...)
	p.end()
	return loop
}

// loopRows reads what follows IN, as a query with a row for each iteration.
func (p *parser) loopRows() *SQL {
	isArray, sign := p.accept("array"), ""
	if p.accept("reverse") {
		sign = "-"
	}
	tokens := p.until("loop")
	if isArray {
		return p.record(tokens, SQL{Text: "SELECT unnest(" + p.span(tokens) + ")", Expression: true})
	}
	// The lexer may take either dot of ".." as part of a number.
	isRange := slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		return t.Kind != sqltext.String && t.Kind != sqltext.QuotedName &&
			strings.Contains(p.text[t.Start:min(t.End()+1, len(p.text))], "..")
	})
	if !isRange {
		return p.query(tokens)
	}
	by := find(tokens, "by")
	bounds, step := strings.Replace(p.span(tokens[:by]), "..", ", ", 1), cmp.Or(p.span(after(tokens, by)), "1")
	series := fmt.Sprintf("SELECT generate_series(%s, %s(%s))", bounds, sign, step)
	return p.record(tokens, SQL{Text: series, Expression: true})
}
