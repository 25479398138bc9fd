package tree

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func TestParseAndDeparse(t *testing.T) {
	for _, sql := range []string{"SELECT a FROM t WHERE b = $1", "lower(a) = 'x' AND b", `"Name"`,
		"CREATE INDEX i ON t USING btree (a)"} {
		node, err := Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Deparse(node); got != sql {
			t.Errorf("%s: %s, %v", sql, got, err)
		}
	}
	for _, sql := range []string{"", "a, b c", "1) FROM t WHERE (true", "SELECT 1; SELECT 2"} {
		if node, err := Parse(sql); err == nil {
			t.Errorf("%s: %v", sql, node)
		}
	}
}

func TestWalkReachesEveryTable(t *testing.T) {
	node, _ := Parse(`WITH w AS (TABLE a UNION TABLE b)
		UPDATE c SET x = (SELECT 1 FROM d) FROM e JOIN f ON EXISTS (TABLE hidden) RETURNING f(x)`)
	var tables []string
	Walk(node, func(n *pg.Node) bool {
		if table := n.GetRangeVar(); table != nil {
			tables = append(tables, table.Relname)
		}
		return n.GetSubLink().GetSubLinkType() != pg.SubLinkType_EXISTS_SUBLINK
	})
	if got := strings.Join(tables, ""); got != "cdefab" {
		t.Error(got)
	}
}
