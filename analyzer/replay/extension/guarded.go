package extension

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// anyCall matches a called function's schema and name, and its first argument if that is a whole string constant.
// The constant's quotes may be doubled, as they are in the text of an EXECUTE.
var anyCall = regexp.MustCompile(`(?:(\w+)\.)?(\w+)"?\s*\(\s*(?:'+([^'%]+)'+\s*(?:::|[,)]))?`)

// FindSkippedCalls looks for calls that the replay of the current statement did not make. The usual cause is a
// test for an extension that the files do not create, although the real database may well have it.
func FindSkippedCalls(s *session.Session) {
	node := s.Statement.Node
	if node.GetSelectStmt() == nil && node.GetDoStmt() == nil && node.GetCallStmt() == nil {
		return
	}
	stated, _ := tree.ReadsAs(s.Statement)
	replaced := len(stated) != 1 || stated[0] != node
	if replaced && node.GetSelectStmt() != nil {
		// A reads-as comment cannot make the table an ordinary one.
		for _, found := range tree.Collect(func(n *pg.Node) bool { return n.GetFuncCall() != nil }, node) {
			if name := tree.LastWord(found.GetFuncCall().Funcname); functions[name].makes != "" {
				constants(s, found.GetFuncCall()).follow(name, false)
			}
		}
	}
	seen := map[*catalog.Function]bool{}
	for texts := []string{s.Statement.Text}; len(texts) > 0; texts = texts[1:] {
		for _, match := range anyCall.FindAllStringSubmatch(texts[0], -1) {
			name := strings.ToLower(match[2])
			for _, declared := range s.MayCall(strings.ToLower(match[1]), name) {
				if !seen[declared] {
					seen[declared], texts = true, append(texts, declared.Body)
				}
			}
			if functions[name].makes != "" {
				markUnsure(s, name, match[3], texts[0], replaced)
			}
		}
	}
}

// markUnsure notes that a table may be managed. If no constant names it, any table that the code names may be.
func markUnsure(s *session.Session, name, constant, code string, quiet bool) {
	if constant == "" {
		if s.ExtensionCalls > 0 {
			return // The replay made the call, and knew its argument better.
		}
		constant = s.Statement.Text + " " + code
	}
	for _, table := range s.TablesNamedIn(constant) {
		if table.ManagedAs.Kind != "" || table.Kind != catalog.PlainTable {
			continue
		}
		table.ManagedAs.Kind, table.ManagedAs.Unsure = functions[name].makes, true
		// Wherever the call did run, a second index like TimescaleDB's own would fail on its name.
		time := lists.First(table.Columns, func(column *catalog.Column) bool {
			return column.IsTime() && strings.Contains(code, quote.Literal(column.Name))
		})
		if functions[name] == hypertable && time != nil {
			addDefaultIndex(s, table, "", time.Name)
		}
		if !quiet {
			reportUnsure(s, name, table)
		}
	}
}

func reportUnsure(s *session.Session, name string, table *catalog.Table) {
	s.Skip("the files do not show whether " + name + "() is called, so " + table.Name.String() +
		" may be " + string(functions[name].makes))
}
