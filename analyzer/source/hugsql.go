package source

import (
	"regexp"
	"strings"
)

// firstString finds the SQL that a one-line Clojure expression gives when its condition holds.
var firstString = regexp.MustCompile(`^--~\s*\((?:if|when)[^"]*"([^"\\]*)"`)

// firstBranches reads a HugSQL query as if the condition of each Clojure expression in it held.
// It keeps the line breaks, and reports whether there was such an expression.
func firstBranches(sql string) (string, bool) {
	if !strings.Contains(sql, "/*~") && !strings.Contains(sql, "--~") {
		return sql, false
	}
	var out strings.Builder
	lexer := NewLexer(sql)
	done, found, inElse := 0, false, false
	for token := lexer.Next(); token.Kind != End; token = lexer.Next() {
		text := token.Text
		switch {
		case token.Kind == Comment && strings.HasPrefix(text, "/*~"):
			found, inElse = true, text == "/*~*/"
		case inElse:
			text = strings.Repeat("\n", strings.Count(text, "\n"))
		case token.Kind == Comment && firstString.MatchString(text):
			found, text = true, firstString.FindStringSubmatch(text)[1]
		}
		out.WriteString(sql[done:token.Start] + text)
		done = token.End()
	}
	return out.String(), found
}

// hugSQLValue reads the type in :v:id or :v*:ids, from the token after the first colon.
// It returns where the name starts, and whether the parameter is a list.
func (e *editor) hugSQLValue(i int) (name int, list bool) {
	colon := e.past(i+1, "*")
	if e.at(i).Is("v", "value", "t", "tuple") && e.glued(colon).Is(":") && e.glued(colon+1).Kind == Word {
		return colon + 1, colon > i+1
	}
	return i, false
}
