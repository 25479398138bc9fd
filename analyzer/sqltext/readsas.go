package sqltext

import (
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// readsAs starts a comment that states the effect of the statement below it, for SQL that is
// put together at run time. Each such comment holds one DDL statement, or the word "nothing".
const readsAs = "schemagen:reads-as "

// ReadsAs returns what the statement's comments say that it does, or else the statement itself.
func (s Statement) ReadsAs() ([]*pg.Node, error) {
	var nodes []*pg.Node
	stated := false
	for _, comment := range s.Comments {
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
