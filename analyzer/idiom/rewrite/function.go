package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Definition returns the CREATE OR REPLACE statement for a function with another body and all its options.
// It returns "" where that would change a setting, which SET ... FROM CURRENT takes from the session.
func Definition(function *catalog.Function, body string) string {
	node := tree.Copy(function.Definition.Node)
	statement := node.GetCreateFunctionStmt()
	source := tree.Option(statement.Options, "as").GetArg().GetList().GetItems()
	if len(source) != 1 || tree.Contains(node, func(part *pg.Node) bool {
		return part.GetVariableSetStmt().GetKind() == pg.VariableSetKind_VAR_SET_CURRENT
	}) {
		return ""
	}
	statement.Replace, source[0].GetString_().Sval = true, body
	sql, _ := tree.Deparse(node)
	return sql
}

// InBody returns a function's body with a rewrite in the place of its statement. It reports false if the
// statement does not stand there just once, or a name in the rewrite could be taken for a variable or the reverse.
func (r *Rewriter) InBody(body string, rewritten *access.Query) (string, bool) {
	text, err := rewritten.Respell(rewritten.SQL)
	if err != nil || !r.keepsVariables(rewritten, text) {
		return "", false
	}
	wanted, tokens := sqltext.Tokens(rewritten.AsWritten().Text), sqltext.Tokens(body)
	// PERFORM, and an expression after IF or RETURN, are given with a SELECT that the body lacks.
	if first := sqltext.Tokens(text)[0]; wanted[0].Is("select") && first.Is("select") {
		wanted, text = wanted[1:], strings.TrimLeft(text[first.End():], " ")
	}
	text = strings.TrimSuffix(text, ` AS "?column?"`)
	var results []string
	for start := range tokens {
		if end, into := match(body, tokens[start:], wanted); end > 0 {
			results = append(results, body[:tokens[start].Start]+text+into+body[end:])
		}
	}
	if len(results) != 1 {
		return "", false
	}
	return results[0], true
}

// match returns where the wanted tokens end, or 0. PL/pgSQL can have an INTO among them, which may also stand last.
func match(body string, tokens, wanted []sqltext.Token) (end int, into string) {
	at := 0
	for i, token := range wanted {
		if into == "" && at < len(tokens) && tokens[at].Is("into") && !token.Is("into") && i > 0 {
			first := at
			for at++; at < len(tokens) && (tokens[at].Is(",", ".") || tokens[at-1].Is("into", "strict", ",", ".")); {
				at++
			}
			into = " " + body[tokens[first].Start:tokens[at-1].End()]
		}
		if at >= len(tokens) || tokens[at].Text != token.Text {
			return 0, ""
		}
		at++
	}
	return tokens[at-1].End(), into
}

// keepsVariables checks a rewrite as the function would hold it, with variables in the place of parameters.
func (r *Rewriter) keepsVariables(rewritten *access.Query, text string) bool {
	inside := rewritten.Inside
	parsed := sqltext.Body(rewritten.Position, text)
	if len(parsed) != 1 {
		return false
	}
	q, err := access.AnalyzeInFunction(r.Catalog, parsed[0], inside.Tables...)
	if err != nil {
		return false
	}
	info, variables := q.Resolve(), 0
	wasBare := func(name string) bool {
		return slices.ContainsFunc(tree.ColumnRefs(rewritten.AsWritten().Node), func(node *pg.Node) bool {
			return slices.Equal(tree.RefName(node), []string{name})
		})
	}
	for _, node := range tree.ColumnRefs(q.Node) {
		ref, isColumn := info.Columns[node.GetColumnRef()]
		name := tree.RefName(node)
		switch {
		case !isColumn && (!tree.IsStar(node) || name[0] == "new" || name[0] == "old"):
			variables++
		case isColumn && len(name) == 1 && !ref.IsOutput && !wasBare(name[0]) && mayDeclare(inside.Function, name[0]):
			return false
		}
	}
	isParameter := func(node *pg.Node) bool { return node.GetParamRef() != nil }
	return variables+len(tree.Collect(isParameter, q.Node)) == len(tree.Collect(isParameter, rewritten.Node))
}

func mayDeclare(function *catalog.Function, name string) bool {
	return function.Mentions(strings.ToLower(name)) ||
		tree.Contains(function.Definition.Node, func(node *pg.Node) bool {
			return node.GetFunctionParameter().GetName() == name
		})
}
