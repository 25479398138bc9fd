package plpgsql

import "schemagen/analyzer/sqltext"

// simple reads a statement that holds no others. It returns nil for one with no effect.
func (p *parser) simple(tokens []sqltext.Token) Statement {
	if len(tokens) == 0 {
		return nil
	}
	start, rest := tokens[0], tokens[1:]
	switch {
	case len(rest) > 0 && rest[0].Is(":", "=", ".", "["):
		return p.assignment(start, rest)
	case start.Is("exit", "continue"):
		jump, when := &Jump{Continue: start.Is("continue")}, find(rest, "when")
		if when > 0 {
			jump.Label = rest[0].Name()
		}
		jump.When = p.span(rest[min(when+1, len(rest)):])
		return jump
	case start.Is("return") && (len(rest) == 0 || !rest[0].Is("next", "query")):
		return &Return{p.span(rest)}
	case start.Is("raise") && (len(rest) == 0 || !rest[0].Is("debug", "log", "info", "notice", "warning")):
		return &Raise{}
	case start.Is("null", "raise", "assert", "return", "open", "close", "move", "commit"):
		return nil
	case start.Is("get"):
		equals := find(rest, ":", "=")
		return &Assign{Target: tokens[equals].Name()}
	case start.Is("execute"):
		_, into, _ := cutInto(rest)
		return &SQL{Offset: start.Start, Text: p.span(rest[:find(rest, "into", "using")]), Dynamic: true, Into: into}
	}
	return p.query(tokens)
}

func (p *parser) query(tokens []sqltext.Token) *SQL {
	start := tokens[0]
	switch {
	case start.Is("perform"):
		return &SQL{Offset: start.Start, Text: "SELECT " + p.span(tokens[1:])}
	case start.Is("select", "with", "insert", "update", "delete", "fetch"):
		before, into, after := cutInto(tokens)
		return &SQL{Offset: start.Start, Text: p.span(before) + " " + p.span(after), Into: into}
	}
	return &SQL{Offset: start.Start, Text: p.span(tokens)}
}

func (p *parser) assignment(target sqltext.Token, rest []sqltext.Token) Statement {
	assign := &Assign{Target: target.Name()}
	if rest[0].Is(":", "=") {
		assign.Value = p.span(rest[min(find(rest, "=")+1, len(rest)):])
	}
	return assign
}

// cutInto splits a statement around its INTO clause, which is not that of INSERT or MERGE.
func cutInto(tokens []sqltext.Token) (before []sqltext.Token, into []string, after []sqltext.Token) {
	at := find(tokens, "into")
	if at > 0 && at < len(tokens) && tokens[at-1].Is("insert", "merge") {
		at += 1 + find(tokens[at+1:], "into")
	}
	if at == len(tokens) {
		return tokens, nil, nil
	}
	into, after = targets(tokens[at+1:])
	return tokens[:at], into, after
}
