package resolve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
	"schemagen/internal/pgtest"
)

const shop = `
CREATE DOMAIN code AS varchar(8);
CREATE TABLE users (id bigint PRIMARY KEY, org int, name text, email varchar(80), code code, tags text[], prefs jsonb);
CREATE TABLE orders (id bigint PRIMARY KEY, org int, user_id bigint, status text, total numeric(9,2), at timestamptz);
CREATE VIEW spend AS SELECT user_id, sum(total) AS amount FROM orders GROUP BY 1;`

func resolved(t *testing.T, sql string) (*pg.Node, *resolve.Info) {
	t.Helper()
	schema := catalog.New()
	replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: shop}))
	node, err := tree.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	info, err := (&resolve.Resolver{Schema: schema.OnPath([]string{"public"})}).Statement(node)
	if err != nil {
		t.Fatal(err)
	}
	return node, info
}

func printed(node *pg.Node) string {
	sql, _ := tree.Deparse(node)
	return sql
}

func TestOutputsMatchTheServers(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(shop)
	for _, sql := range []string{
		`SELECT * FROM users JOIN orders USING (org, id) FULL JOIN spend USING (user_id)`,
		`SELECT count(*), sum(org), sum(id) s, avg(total), max(at), array_agg(status), bool_or(org > 1) FROM orders`,
		`SELECT id::text, 1::int8, 1 + id a, total / 2 b, coalesce(org, id), CASE WHEN true THEN 'a' END,
			CASE
				WHEN true THEN 1 ELSE org END c, at - at d, at::date + 1 e,
			date_trunc('day', at), at AT TIME ZONE 'UTC',
			extract(year from at), current_date, nullif(org, 0), ARRAY[org], (SELECT max(total) FROM orders),
			EXISTS (SELECT), row_number() OVER () FROM orders`,
		`SELECT tags[1], prefs -> 'a' a, prefs ->> 'a' b, email || name c, unnest(tags), length(name), trim(name),
			coalesce(email, 'none'), coalesce(email, email) d, coalesce(code, 'x') e, 'text' f, NULL g FROM users`,
		`SELECT min(email), lower(max(code)) FROM users`,
		`SELECT org, email FROM users UNION SELECT id, 'none' FROM orders`,
		`SELECT * FROM unnest(ARRAY[1], ARRAY['a']) WITH ORDINALITY u(a), jsonb_to_recordset('[]') r(x date)`,
		`SELECT * FROM (VALUES (1, true, 'a', NULL), (2.5, false, 'b', 1)) v, (SELECT 'a' AS b) s`,
	} {
		db.MustExec("CREATE VIEW result AS " + sql)
		want := db.MustRows(`SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
			WHERE attrelid = 'result'::regclass ORDER BY attnum`)
		db.MustExec("DROP VIEW result")
		_, info := resolved(t, sql)
		got := lists.Map(info.Top.Outputs, func(output resolve.Field) string {
			return output.Name + " " + strings.TrimPrefix(output.ColumnType().SQL, "public.")
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s\n got: %q\nwant: %q", sql, got, want)
		}
	}
}

func TestAGuessIsNoColumnType(t *testing.T) {
	_, info := resolved(t,
		`SELECT org + unheard_of(), coalesce(org, unheard_of()), (SELECT org * unheard_of()) FROM users`)
	for i, output := range info.Top.Outputs {
		if got := output.ColumnType(); got.Base != "" || output.Type.Base != "int4" {
			t.Errorf("output %d is guessed to be %s, and makes a column of %s", i+1, output.Type.SQL, got.SQL)
		}
	}
}

func TestKeysLeadToTheSelectList(t *testing.T) {
	node, info := resolved(t, `SELECT DISTINCT ON (1) lower(name) AS name, org AS team FROM users
		GROUP BY name, team ORDER BY name, users.name, 2`)
	query := node.GetSelectStmt()
	keys := slices.Concat(query.DistinctClause, query.GroupClause)
	for _, by := range query.SortClause {
		keys = append(keys, by.GetSortBy().Node)
	}
	got := lists.Map(keys, func(key *pg.Node) string { return printed(info.Key(key)) })
	if want := []string{"lower(name)", "name", "org", "lower(name)", "users.name", "org"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColumnsLeadThroughAliasesAndCTEs(t *testing.T) {
	node, info := resolved(t, `WITH users(who, twice) AS (SELECT user_id, amount * 2 FROM spend)
		SELECT a.buyer, a.twice, o.org FROM users a(buyer), users b, orders o`)
	query := node.GetSelectStmt()
	got := lists.Map(query.TargetList, func(target *pg.Node) string {
		value := target.GetResTarget().Val
		table, column := info.Exprs[value].BaseColumn()
		if table != nil {
			column = table.Table.Name.Name + "." + column
		}
		return fmt.Sprint(printed(info.Source(value).Node), "|", printed(info.Behind(value)), "|", column)
	})
	want := []string{"users a(buyer)|user_id|orders.user_id", "users a(buyer)|amount * 2|", "orders o||orders.org"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	cte := info.Item(query.FromClause[0])
	if readers := info.Readers(cte.Query); len(readers) != 2 || cte.CTE == nil || !cte.Materialized() {
		t.Errorf("the CTE has %d readers", len(readers))
	}
}
