package partitioning

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// FunctionReliances is Reliances for a function's body. What it cannot analyse, it screens.
func FunctionReliances(schema *catalog.Catalog, function *catalog.Function, screen *Screen) []string {
	if function.Body != "" && !screen.IsNamedIn(Fold(function.Body)) {
		return nil
	}
	s := survey{table: screen.table, column: screen.column}
	if reliance := screen.Reliance(Fold(s.readBody(schema, function))); reliance != "" {
		s.note(reliance)
	}
	return s.found
}

// readBody surveys a function's queries. It returns the text of its other statements, and all
// string constants, since any of them may be run as SQL.
func (s *survey) readBody(schema *catalog.Catalog, function *catalog.Function) string {
	var unread strings.Builder
	for _, statement := range function.Statements() {
		surveyed := statement.Err == nil && s.readQuery(schema, tree.Copy(statement.Node))
		if unread.WriteString("; "); !surveyed {
			unread.WriteString(statement.Text)
			continue
		}
		for _, token := range sqltext.Tokens(statement.Text) {
			if token.Kind == sqltext.String {
				unread.WriteString(token.Text + " ")
			}
		}
	}
	return unread.String()
}

func (s *survey) readQuery(schema *catalog.Catalog, node *pg.Node) bool {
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
