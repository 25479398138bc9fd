package partitioning

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
)

// FunctionReliances is Reliances for a function's body. What it cannot analyse, it screens.
func FunctionReliances(catalog *schema.Catalog, function *schema.Function, screen *Screen) []string {
	if !screen.isNamedIn(Fold(function.Body)) {
		return nil
	}
	s := survey{table: screen.table, column: screen.column}
	if reliance := screen.Reliance(Fold(s.readBody(catalog, function))); reliance != "" {
		s.note(reliance)
	}
	return s.found
}

// readBody surveys a function's queries, and returns the text that it could not read as any.
func (s *survey) readBody(catalog *schema.Catalog, function *schema.Function) string {
	if function.Language != "sql" && function.Language != "plpgsql" {
		return function.Body
	}
	var unread strings.Builder
	queries, rest := plpgsql.Queries(function.Body)
	for _, token := range rest {
		unread.WriteString(token.Text + " ")
	}
	for _, text := range queries {
		if !s.readQuery(catalog, text) {
			unread.WriteString("; " + text)
		}
	}
	return unread.String()
}

func (s *survey) readQuery(catalog *schema.Catalog, text string) bool {
	node, err := source.Parse(text)
	if err != nil {
		return false
	}
	// The function's search path is its own or its caller's, so the bare name may always mean the table.
	source.Walk(node, func(node *pg.Node) bool {
		if name := node.GetRangeVar(); name != nil && name.Schemaname == "" && name.Relname == s.table.Name.Name {
			name.Schemaname = s.table.Name.Schema
		}
		return true
	})
	query, err := access.AnalyzeInFunction(catalog, source.Statement{Node: node})
	if err != nil {
		return false
	}
	if s.read(query); slices.Contains(TruncatedAlone(catalog, query), s.table) {
		s.note(TruncatesAlone)
	}
	return true
}
