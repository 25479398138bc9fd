package edit_test

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

type query struct {
	*edit.Editor
	sqltext.Statement
	t *testing.T
}

func start(t *testing.T, text string) query {
	t.Helper()
	statement := sqltext.Queries(sqltext.File{Path: "q.sql", Text: text})[0]
	if statement.Err != nil {
		t.Fatal(statement.Err)
	}
	return query{edit.New(statement), statement, t}
}

// node returns the first innermost node that prints as the text.
func (q query) node(text string) *pg.Node {
	q.t.Helper()
	nodes := tree.Collect(func(node *pg.Node) bool {
		if !isPrintable(node) || node.GetResTarget() != nil || node.GetSortBy() != nil {
			return false
		}
		sql, _ := tree.Deparse(node)
		return sql == text
	}, q.Node)
	if len(nodes) == 0 {
		q.t.Fatalf("no node prints as %s", text)
	}
	return nodes[0]
}

func isPrintable(node *pg.Node) bool {
	switch node.Node.(type) {
	case *pg.Node_String_, *pg.Node_List, *pg.Node_AStar, *pg.Node_Integer, *pg.Node_TypeName, *pg.Node_WindowDef,
		*pg.Node_CaseWhen, *pg.Node_CommonTableExpr, *pg.Node_LockingClause, *pg.Node_AIndices:
		return false
	}
	return true
}

func (q query) expect(want string) {
	q.t.Helper()
	sql, err := q.Editor.SQL()
	if err == nil {
		sql, err = q.Respell(sql)
	}
	if err != nil || sql != want {
		q.t.Errorf("%s\n got: %s (%v)\nwant: %s", q.Statement.Text, sql, err, want)
	}
}

func TestKeepsCommentsLayoutAndPlaceholders(t *testing.T) {
	q := start(t, "select id -- the key\n  from t /* big */\n where day::date = :day\n   and Owner = :owner")
	filter := q.node("day::date = $1")
	q.Replace(filter, q.Editor.Text(filter)+" AND day >= "+q.Editor.Text(q.node("$1")))
	q.expect("select id -- the key\n  from t /* big */\n where day::date = :day AND day >= :day\n   and Owner = :owner")
}

func TestChangesComposeInAnyOrder(t *testing.T) {
	rules := []func(q query){
		func(q query) { q.Replace(q.node("u"), "recent AS u") },
		func(q query) { q.Replace(q.node("(b + 1) = 3"), q.Editor.Text(q.node("b"))+" = 2") },
		func(q query) { q.RemoveCondition(q.node("c")) },
		func(q query) {
			inner := q.node("SELECT a FROM u WHERE (b + 1) = 3 AND c")
			q.AddCondition(inner.GetSelectStmt(), "u.a = "+q.Editor.Text(q.node("t.a")))
			q.Replace(q.Node.GetSelectStmt().WhereClause, "EXISTS ("+q.Editor.Text(inner)+")")
		},
	}
	for range 2 {
		for range rules {
			q := start(t, "SELECT 1 FROM t WHERE t.a IN (select a from u where b+1 = 3 and c)")
			for _, rule := range rules {
				rule(q)
			}
			q.expect("SELECT 1 FROM t WHERE EXISTS (select a from recent AS u where b = 2 and u.a = t.a)")
			rules = append(rules[1:], rules[0])
		}
		slices.Reverse(rules)
	}
}

func TestAddsParenthesesOnlyWhereNeeded(t *testing.T) {
	for _, c := range [][4]string{
		{"SELECT 1 WHERE a AND b", "a", "x OR y", "SELECT 1 WHERE (x OR y) AND b"},
		{"SELECT 1 WHERE a OR b", "b", "x AND y", "SELECT 1 WHERE a OR x AND y"},
		{"SELECT 1 WHERE NOT a", "a", "x AND y", "SELECT 1 WHERE NOT (x AND y)"},
		{"SELECT 1 WHERE (a) AND b", "a", "x OR y", "SELECT 1 WHERE (x OR y) AND b"},
		{"SELECT 1 WHERE a IS NULL", "a", "x = y", "SELECT 1 WHERE (x = y) IS NULL"},
		{"SELECT 1 WHERE b IS DISTINCT FROM a", "a", "NOT x", "SELECT 1 WHERE b IS DISTINCT FROM (NOT x)"},
		{"SELECT 2-a", "a", "-1", "SELECT 2-(-1)"},
		{"SELECT f(a, 1), a::int", "a", "x || y", "SELECT f(x || y, 1), a::int"},
		{"SELECT 1 WHERE(SELECT a)", "(SELECT a)", "x", "SELECT 1 WHERE x"},
		{"SELECT a UNION SELECT b", "SELECT b", "SELECT x LIMIT 1", "SELECT a UNION (SELECT x LIMIT 1)"},
		// An output keeps the name that its expression gave it.
		{"SELECT max(a)::int, b", "max(a)", "x", "SELECT x::int AS max, b"},
		{"SELECT max(a) AS m", "max(a)", "x", "SELECT x AS m"},
		{"SELECT (SELECT max(a))", "max(a)", "x", "SELECT (SELECT x AS max)"},
	} {
		q := start(t, c[0])
		q.Replace(q.node(c[1]), c[2])
		q.expect(c[3])
	}
}

func TestRemovesConditions(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT FROM t WHERE a AND b AND c":                 "SELECT FROM t WHERE c",
		"SELECT FROM t WHERE c AND (a AND b) ORDER BY 1":    "SELECT FROM t WHERE c ORDER BY 1",
		"SELECT FROM t\nWHERE a\n  AND b\nLIMIT 1":          "SELECT FROM t\nLIMIT 1",
		"SELECT FROM t JOIN u ON a AND b":                   "SELECT FROM t JOIN u ON true",
		"SELECT FROM t WHERE c -- and\nAND a AND b LIMIT 1": "SELECT FROM t WHERE c -- and\n LIMIT 1",
		"SELECT FROM t -- all\nWHERE a AND b\nLIMIT 1":      "SELECT FROM t -- all\nLIMIT 1",
	} {
		q := start(t, text)
		q.RemoveCondition(q.node("a"))
		q.RemoveCondition(q.node("b"))
		q.expect(want)
	}
}

func TestClauses(t *testing.T) {
	q := start(t, `SELECT DISTINCT ON (a) a, t.limit, x IS DISTINCT FROM y AS from
  FROM t
  GROUP BY a HAVING b OR c
  ORDER BY a, d DESC NULLS LAST FETCH FIRST 1 ROW ONLY`)
	sel := q.Node.GetSelectStmt()
	q.AddCondition(sel, q.Clause(sel, edit.Having))
	q.AddCondition(sel, "e")
	q.RemoveClauses(sel, edit.Distinct, edit.GroupBy, edit.Having, edit.Limit, edit.Offset)
	q.SetClause(sel, edit.OrderBy, q.List(sel.SortClause[1:]))
	q.expect(`SELECT a, t.limit, x IS DISTINCT FROM y AS from
  FROM t
  WHERE (b OR c) AND e
  ORDER BY d DESC NULLS LAST`)

	q = start(t, "(SELECT a FROM t ORDER BY a) UNION SELECT b FROM u")
	sel = q.Node.GetSelectStmt()
	q.SetClause(sel, edit.Limit, "5")
	q.SetClause(sel, edit.OrderBy, "1")
	q.SetClause(sel.Larg, edit.Distinct, "DISTINCT")
	q.AddCondition(sel.Rarg, "c")
	q.expect("(SELECT DISTINCT a FROM t ORDER BY a) UNION SELECT b FROM u WHERE c ORDER BY 1 LIMIT 5")
}

func TestARuleThatCannotApplyChangesNothing(t *testing.T) {
	q := start(t, "SELECT a FROM t WHERE b = $1 AND c")
	q.Replace(q.node("c"), "d")
	for name, rule := range map[string]func(){
		"conflicts":           func() { q.Replace(q.node("c"), "e") },
		"does not parse":      func() { q.Replace(q.node("t"), "1 +") },
		"loses a parameter":   func() { q.RemoveCondition(q.node("b = $1")) },
		"is not in the query": func() { q.Replace(pg.MakeAConstIntNode(1, 7), "2") },
	} {
		if q.Try(func() { q.Replace(q.node("a"), "f(a)"); rule() }) {
			t.Errorf("a rule that %s was applied", name)
		}
	}
	q.expect("SELECT a FROM t WHERE b = $1 AND d")
}

// Each part is replaced by itself in a comment's company, which must leave the meaning as it was.
func TestFindsEveryPart(t *testing.T) {
	for _, text := range []string{
		`WITH RECURSIVE c(n) AS MATERIALIZED (VALUES (1) UNION ALL (SELECT DISTINCT ON (n) n + 1 FROM c LIMIT 1))
		SELECT -1, (a).b, c[1:2], CAST(d AS double precision), interval '1' day, e AT TIME ZONE 'utc' AS "é",
			CASE WHEN (f) IS NOT NULL THEN ((g + 1) * 2) END, count(*) FILTER (WHERE h) OVER (ORDER BY i), t.*
		FROM ONLY s.t JOIN (u CROSS JOIN v) USING (k), LATERAL (SELECT 1 OFFSET 2 ROWS) w(x), f(1) WITH ORDINALITY
		WHERE (a, b) IN (SELECT 1, 2) AND c BETWEEN 1 AND 2 AND NOT EXISTS (SELECT FROM z)
		ORDER BY a COLLATE "C" DESC NULLS LAST FOR UPDATE SKIP LOCKED`,
		`UPDATE t SET a = a + $1::timestamp with time zone FROM u WHERE a = ANY ($2) RETURNING a`,
	} {
		q := start(t, text)
		want, _ := tree.Deparse(q.Node)
		for _, node := range tree.Collect(isPrintable, q.Node) {
			// The column of SET and the modifier of an interval are no expressions of their own.
			if node.GetResTarget().GetName() == "a" || node.GetAConst().GetIval().GetIval() == 8 {
				continue
			}
			e := edit.New(q.Statement)
			e.Replace(node, "/*<*/"+e.Text(node)+"/*>*/")
			sql, err := e.SQL()
			again, _ := tree.Parse(sql)
			if got, _ := tree.Deparse(again); got != want || !strings.Contains(sql, "/*<*/") {
				t.Errorf("%v: %v\n%s", node, err, sql)
			}
		}
	}
}

func TestAnOrThatStartsWithAParenthesisStaysWhole(t *testing.T) {
	q := start(t, "SELECT 1 FROM t WHERE (a AND b) OR c")
	or := q.Node.GetSelectStmt().WhereClause
	q.Replace(or, q.Editor.Text(or)+" AND d")
	if got, err := q.Editor.SQL(); err != nil || got != "SELECT 1 FROM t WHERE ((a AND b) OR c) AND d" {
		t.Error(got, err)
	}
}
