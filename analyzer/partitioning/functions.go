package partitioning

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
)

// FunctionReliances is Reliances for the body of each function that names the table, or a view of it.
func FunctionReliances(catalog *schema.Catalog, table *schema.Table, column string) iter.Seq2[*schema.Function, string] {
	return func(yield func(*schema.Function, string) bool) {
		names := namesFor(catalog, table)
		for _, function := range catalog.Functions {
			if !mentions(function.Body, names) {
				continue
			}
			s := survey{table: table, column: column}
			if unread := s.readBody(catalog, function); mentions(unread, names) {
				if words := s.suspectWords().FindStringSubmatch(unread); words != nil {
					s.note("has " + strings.Join(strings.Fields(strings.Join(words[1:], "")), " ") + " in SQL that cannot be checked")
				}
			}
			for _, reliance := range s.found {
				if !yield(function, reliance) {
					return
				}
			}
		}
	}
}

// namesFor returns the names by which a statement can reach the table, in lower case.
func namesFor(catalog *schema.Catalog, table *schema.Table) (names []string) {
	reached := []*schema.Table{table}
	for i := 0; i < len(reached); i++ {
		names = append(names, strings.ToLower(reached[i].Name.Name))
		for _, dependent := range catalog.Dependents(reached[i]) {
			if dependent.Kind == string(schema.View) && !slices.Contains(reached, dependent.Table) {
				reached = append(reached, dependent.Table)
			}
		}
	}
	return names
}

func mentions(text string, names []string) bool {
	text = strings.ReplaceAll(strings.ToLower(text), `""`, `"`)
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(text, name) && regexp.MustCompile(`(?:^|\W)`+regexp.QuoteMeta(name)+`(?:\W|$)`).MatchString(text)
	})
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

// suspectWords matches what any reliance would have to say, for SQL that is built at run time. Each form captures its keyword.
func (s *survey) suspectWords() *regexp.Regexp {
	word := func(name string) string { return `"?` + regexp.QuoteMeta(name) + `(?:"|\b)` }
	words := []string{
		`(ctid|tableoid)\b`,
		`returning\b[^;]*\b([xc]m(?:in|ax))\b`,
		`(only)\W+(?:\S+\s*\.\s*)?(?:%|` + word(s.table.Name.Name) + `)`,
		`(copy)\s[^;]*\b(?:to|freeze)\b`,
		`(set)\s(?:[^;]*[,(])?\s*` + word(s.column) + `\s*[=,)]`,
	}
	if slices.ContainsFunc(s.table.Indexes, s.widens) {
		words = append(words, `(on\s+conflict)\b`)
	}
	if key := s.table.PrimaryKey(); key != nil && !slices.Contains(key.Columns, s.column) {
		words = append(words, `(group\s+by)\b[^;]*?[\s,.(]`+word(key.Columns[0]))
	}
	return regexp.MustCompile(`(?i)\b(?:` + strings.Join(words, "|") + `)`)
}
