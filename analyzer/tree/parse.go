// Package tree parses, walks, matches and prints pg_query's parse trees.
package tree

import (
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
)

// Parse reads one statement or one expression.
func Parse(sql string) (*pg.Node, error) {
	node, err := sqltext.ParseStatement(sql)
	if err == nil {
		return node, nil
	}
	// The cast is outermost only if sql is one expression that stays within the parentheses.
	wrapped, _ := sqltext.ParseStatement("SELECT (" + sql + "\n)::t")
	if targets := wrapped.GetSelectStmt().GetTargetList(); len(targets) == 1 {
		cast := targets[0].GetResTarget().GetVal().GetTypeCast()
		if int(cast.GetLocation()) == len("SELECT (\n)")+len(sql) {
			return cast.Arg, nil
		}
	}
	return nil, err
}

// readsAs starts a comment that states the effect of the statement below it, for SQL that is
// put together at run time. Each such comment holds one DDL statement, or the word "nothing".
const readsAs = "schemagen:reads-as "

// ReadsAs returns what the statement's comments say that it does, or else the statement itself.
func ReadsAs(s sqltext.Statement) ([]*pg.Node, error) {
	var nodes []*pg.Node
	stated := false
	start := ""
	for _, comment := range s.Comments {
		comment, continues := strings.CutSuffix(start+comment, `\`)
		if start = ""; continues && strings.HasPrefix(comment, readsAs) {
			start = comment
			continue
		}
		sql, ok := strings.CutPrefix(strings.TrimSpace(comment), readsAs)
		stated = stated || ok
		if !ok || sql == "nothing" {
			continue
		}
		node, err := Parse(sql)
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w", readsAs, sql, err)
		}
		nodes = append(nodes, node)
	}
	if !stated {
		nodes = append(nodes, s.Node)
	}
	return nodes, nil
}
