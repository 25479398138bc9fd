package sqltext

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

func TestParseAndDeparse(t *testing.T) {
	for _, sql := range []string{"SELECT a FROM t WHERE b = $1", "lower(a) = 'x' AND b", `"Name"`, "CREATE INDEX i ON t USING btree (a)"} {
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
	node := query(t, "WITH w AS (TABLE a UNION TABLE b) UPDATE c SET x = (SELECT 1 FROM d) FROM e JOIN f ON EXISTS (TABLE hidden) RETURNING f(x)").Node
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

// checkTree compares the fast way to a tree with the parser's own.
func checkTree(t *testing.T, sql string) {
	t.Helper()
	want, wantErr := pg.Parse(sql)
	got, err := parseTree(sql)
	if (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
		t.Errorf("%s:\ngot  %v, %v\nwant %v, %v", sql, got, err, want, wantErr)
	}
}

func TestTreesEqualTheParsersOwn(t *testing.T) {
	for _, sql := range []string{
		"SELECT DISTINCT 0, -1, - 2, -(3), - -0, +0, -0x1F, -1_000, 0x0, -2147483648, -1.5, true, false, NULL, b'1', ''",
		"SELECT -7, 0, a::int[], b::text[3]",
		"SELECT a::int[0]", "SELECT a::int[][]", "SELECT a::int ARRAY",
		`SELECT E'a\\ \n \x01 "é" <>\U0001F600', "a""b", interval '1' second(0)`,
		"CREATE SEQUENCE s INCREMENT -1 MINVALUE -5 MAXVALUE 0 NO CYCLE",
		"ALTER TABLE t ALTER a SET STATISTICS -1, SET (x = -1)",
		"FETCH BACKWARD 3 FROM c",
		"CREATE AGGREGATE a (int) (sfunc = f, stype = int)",
		"SELECT * FROM f(1) x, ROWS FROM (g(), h()) y FOR UPDATE SKIP LOCKED",
	} {
		checkTree(t, sql)
	}
}
