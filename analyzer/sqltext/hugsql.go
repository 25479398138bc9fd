package sqltext

import (
	"regexp"
	"strings"
)

var (
	// firstString finds the SQL that a one-line Clojure expression gives when its condition holds.
	firstString = regexp.MustCompile(`^--~\s*\((?:if|when)[^"]*"([^"\\]*)"`)
	splicesSQL  = regexp.MustCompile(`:(?:snip|sql|i|identifier)\*?:`)
)

// firstBranches reads a HugSQL query as if the condition of each Clojure expression in it held.
// It keeps the line breaks, and reports whether there was such an expression.
func firstBranches(sql string) (string, bool) {
	if !strings.Contains(sql, "/*~") && !strings.Contains(sql, "--~") {
		return sql, false
	}
	var out strings.Builder
	lexer := NewLexer(sql)
	// depth counts the open Clojure forms. skipping is the depth of the form whose later branches are being left out.
	done, found, depth, skipping := 0, false, 0, 0
	for token := lexer.Next(); token.Kind != End; token = lexer.Next() {
		text := token.Text
		switch {
		case token.Kind == Comment && strings.HasPrefix(text, "/*~"):
			opened := strings.Count(text, "(") - strings.Count(text, ")")
			if depth += opened; depth < skipping {
				skipping = 0
			} else if opened == 0 && skipping == 0 {
				skipping = depth
			}
			found = true
		case skipping > 0:
			text = strings.Repeat("\n", strings.Count(text, "\n"))
		case token.Kind == Comment && strings.HasPrefix(text, "--~"):
			if match := firstString.FindStringSubmatch(text); match != nil && !splicesSQL.MatchString(match[1]) {
				text = match[1]
			}
			found = true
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
	if e.at(i).Is("v", "value", "t", "tuple") && e.adjacent(colon).Is(":") && e.adjacent(colon+1).Kind == Word {
		return colon + 1, colon > i+1
	}
	return i, false
}
