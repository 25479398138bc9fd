package plpgsql

import (
	"slices"

	"schemagen/analyzer/sqltext"
)

// Queries returns the queries that a body in PL/pgSQL or SQL spells out, wherever they stand, without
// their INTO clauses. The rest is all other tokens, and the strings within queries, since any may be run as SQL.
func Queries(body string) (queries []string, rest []sqltext.Token) {
	p := &parser{text: body, tokens: sqltext.Tokens(body)}
	for !p.done() {
		start := p.peek(0)
		if !start.Is("select", "perform", "with", "insert", "update", "delete", "merge", "copy", "truncate") {
			rest = append(rest, p.next())
			continue
		}
		tokens := p.until(")", "loop")
		rest = append(rest, slices.DeleteFunc(slices.Clone(tokens), func(token sqltext.Token) bool { return token.Kind != sqltext.String })...)
		queries = append(queries, p.query(tokens).Text)
	}
	return queries, rest
}
