package plpgsql

import (
	"cmp"
	"strings"

	"schemagen/analyzer/sqltext"
)

// simple reads a statement that contains no others. SQL that runs only to produce output, such as
// the arguments of RAISE or the query of a cursor, is listed but is not part of the result.
func (p *parser) simple(tokens []sqltext.Token) []Statement {
	if len(tokens) == 0 {
		return nil
	}
	start, rest := tokens[0], tokens[1:]
	then := func(texts ...string) bool { return len(rest) > 0 && rest[0].Is(texts...) }
	switch {
	case then(":", "=", ".", "["):
		into, _ := targets(tokens)
		return []Statement{p.expression(after(rest, find(rest, "=")), into...)}
	case start.Is("exit", "continue"):
		return p.jump(start, rest)
	case start.Is("return") && then("query"), start.Is("open") && find(rest, "for") < len(rest):
		p.query(after(rest, find(rest, "query", "for")))
	case start.Is("return", "raise") && then("next", "debug", "log", "info", "notice", "warning"):
		p.expression(rest[1:max(1, find(rest, "using"))])
	case start.Is("return"):
		return []Statement{p.expression(rest, Target{Variable: Result}), &Jump{Kind: Return}}
	case start.Is("raise"):
		return []Statement{&Jump{Kind: Raise}}
	case start.Is("assert"):
		p.expression(rest)
	case start.Is("get"):
		into, _ := targets(after(rest, find(rest, "diagnostics")))
		return []Statement{&SQL{Into: into, Expression: true}}
	case !start.Is("null", "open", "close", "move", "commit"):
		return []Statement{p.query(tokens)}
	}
	return nil
}

func (p *parser) jump(keyword sqltext.Token, rest []sqltext.Token) []Statement {
	jump, when := &Jump{Kind: Exit}, find(rest, "when")
	if keyword.Is("continue") {
		jump.Kind = Continue
	}
	if when > 0 {
		jump.Label = rest[0].Name()
	}
	if when == len(rest) {
		return []Statement{jump}
	}
	return []Statement{&If{Condition: p.expression(after(rest, when)), Then: []Statement{jump}}}
}

// query reads an SQL statement, a PERFORM or an EXECUTE.
func (p *parser) query(tokens []sqltext.Token) *SQL {
	head, into, tail := cutInto(tokens)
	switch {
	case len(head) > 0 && head[0].Is("perform"):
		return p.record(tokens, SQL{Text: "SELECT " + p.span(head[1:])})
	case len(head) > 0 && head[0].Is("execute"):
		text := "SELECT " + p.span(head[1:find(head, "using")])
		return p.record(tokens, SQL{Text: text, Expression: true, Dynamic: true, Into: into})
	case len(head) > 0 && head[0].Is("select", "with", "insert", "update", "delete", "merge", "fetch"):
		return p.record(tokens, SQL{Text: strings.TrimSpace(p.span(head) + " " + p.span(tail)), Into: into})
	}
	return p.record(tokens, SQL{Text: p.span(tokens)})
}

func (p *parser) expression(tokens []sqltext.Token, into ...Target) *SQL {
	return p.record(tokens, SQL{Text: "SELECT " + p.span(tokens), Expression: true, Into: into})
}

// record gives SQL the line of its first token, and adds it to the list of all. Without tokens it is left out.
func (p *parser) record(tokens []sqltext.Token, sql SQL) *SQL {
	if len(tokens) > 0 {
		p.line += strings.Count(p.text[p.counted:tokens[0].Start], "\n")
		p.counted, p.all = tokens[0].Start, append(p.all, &sql)
	}
	sql.Line = p.line
	return &sql
}

// after returns the tokens that follow the one at i, if any.
func after(tokens []sqltext.Token, i int) []sqltext.Token { return tokens[min(i+1, len(tokens)):] }

// cutInto splits a statement around its INTO clause, which is not that of INSERT or MERGE.
func cutInto(tokens []sqltext.Token) (head []sqltext.Token, into []Target, tail []sqltext.Token) {
	at := find(tokens, "into")
	if at > 0 && at < len(tokens) && tokens[at-1].Is("insert", "merge") {
		at += 1 + find(tokens[at+1:], "into")
	}
	into, tail = targets(after(tokens, at))
	return tokens[:at], into, tail
}

// targets reads a list of variables, and returns what follows it.
func targets(tokens []sqltext.Token) (into []Target, rest []sqltext.Token) {
	p := &parser{tokens: tokens}
	p.accept("strict")
	for more := true; more && p.peek(0).IsName(); more = p.accept(",") {
		target := Target{Variable: p.next().Name()}
		for p.accept(".") {
			target.Field = cmp.Or(target.Field, p.next().Name())
		}
		if p.peek(0).Is("[") {
			target.Field = cmp.Or(target.Field, "[]")
		}
		into = append(into, target)
	}
	return into, p.tokens
}
