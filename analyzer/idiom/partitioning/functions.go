package partitioning

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// FunctionReliances is Reliances for a function's body. What it cannot analyse, it screens.
func FunctionReliances(schema *catalog.Catalog, function *catalog.Function, screen *Screen) []string {
	if !screen.IsNamedIn(Fold(function.Body)) {
		return nil
	}
	s := survey{table: screen.table, column: screen.column}
	if reliance := screen.Reliance(Fold(s.readBody(schema, function))); reliance != "" {
		s.note(reliance)
	}
	return s.found
}

// readBody surveys a function's queries, and returns the text that it could not read as any.
func (s *survey) readBody(schema *catalog.Catalog, function *catalog.Function) string {
	if function.Language != "sql" && function.Language != "plpgsql" {
		return function.Body
	}
	var unread strings.Builder
	queries, rest := plpgsql.Queries(function.Body)
	for _, token := range rest {
		unread.WriteString(token.Text + " ")
	}
	for _, text := range queries {
		if !s.readQuery(schema, text) {
			unread.WriteString("; " + text)
		}
	}
	return unread.String()
}

func (s *survey) readQuery(schema *catalog.Catalog, text string) bool {
	node, err := tree.Parse(text)
	if err != nil {
		return false
	}
	// The function's search path is its own or its caller's, so the bare name may always mean the table.
	tree.Walk(node, func(node *pg.Node) bool {
		if name := node.GetRangeVar(); name != nil && name.Schemaname == "" && name.Relname == s.table.Name.Name {
			name.Schemaname = s.table.Name.Schema
		}
		return true
	})
	query, err := access.AnalyzeInFunction(schema, sqltext.Statement{Node: node})
	if err != nil {
		return false
	}
	if s.read(query); slices.Contains(TruncatedAlone(schema, query), s.table) {
		s.note(TruncatesAlone)
	}
	return true
}
