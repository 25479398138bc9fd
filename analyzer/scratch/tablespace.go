package scratch

import (
	"strings"

	"schemagen/analyzer/sqltext"
)

// WithoutTablespaces returns a statement that puts its table or index in the default tablespace.
// A tablespace belongs to the whole server, so a scratch database cannot have the user's.
func WithoutTablespaces(sql string) string {
	tokens := sqltext.Tokens(sql)
	if len(tokens) < 3 || !tokens[0].Is("create", "alter") || tokens[1].Is("tablespace") {
		return sql
	}
	var out strings.Builder
	copied, depth := 0, 0
	for i := 2; i < len(tokens)-1; i++ {
		token, name := tokens[i], tokens[i+1]
		from, replacement := token.Start, ""
		switch {
		case token.Is("("):
			depth++
			continue
		case token.Is(")"):
			depth--
			continue
		case depth == 0 && token.Is("as", "where") && tokens[0].Is("create"):
			return out.String() + sql[copied:]
		case !token.Is("tablespace") || !name.IsName():
			continue
		case tokens[i-2].Is("using") && tokens[i-1].Is("index"):
			from = tokens[i-2].Start
		case tokens[i-1].Is("set", "in"):
			replacement = "TABLESPACE pg_default"
		case depth > 0 || tokens[0].Is("alter") || tokens[i-1].Is(".", "table", "index", "on", "of", "exists", "view"):
			continue // A column or table that is named tablespace.
		}
		out.WriteString(sql[copied:from] + replacement)
		copied = name.End()
	}
	return out.String() + sql[copied:]
}
