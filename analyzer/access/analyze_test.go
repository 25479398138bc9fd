package access_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/testkit"
)

func reasons(schema *catalog.Catalog, sql string) string {
	_, skipped := access.Analyze(schema, queriesOf(sqltext.File{Path: "q.sql", Text: sql}))
	return joined(skipped, "; ", func(s sqltext.Skipped) string { return fmt.Sprint(s.Line, " ", s.Reason) })
}

func TestWhatIsNotUnderstood(t *testing.T) {
	schema := catalogOf(t, shop)
	for _, c := range [][2]string{
		{"SELECT 1;\nSELECT * FROM sales.users;\nSELECT 2", `2 table sales.users does not exist`},
		{`SELECT "Name" FROM users u`, `1 column "Name" does not exist in u`},
		{`SELECT users.id FROM users u`, `1 users is not a table in the FROM clause`},
		{`SELECT u.nope FROM users u`, `1 column u.nope does not exist`},
		{`SELECT id FROM users, orders`, `1 column id is ambiguous`},
		{`SELECT 1 FROM users JOIN items USING (id)`, `1 column id of USING is not on both sides of the join`},
		{`SELECT 1 FROM users u, (SELECT u.id) s`, `1 u is not a table in the FROM clause`},
		{`SELECT id FROM users ORDER BY 2`, `1 position 2 is not in the select list`},
		{`UPDATE users SET nope = 1`, `1 column users.nope does not exist`},
		{`WITH RECURSIVE r AS (SELECT * FROM r) SELECT 1`, `1 CTE r refers to itself before its first UNION`},
		{`ALTER TABLE users ADD x int`,
			`1 it is not a query; statements that define the schema belong under --schema`},
		{`BEGIN; SET LOCAL x = 1; LOCK users; ANALYZE users; COMMIT`, ``},
		{`SELECT c.oid, nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, information_schema.tables`,
			``},
		{`CREATE TEMP TABLE picks (id int); SELECT name FROM picks JOIN users USING (id); DROP TABLE picks`, ``},
		{`SELECT key, e.value, n, x FROM users, jsonb_each(prefs) e, generate_series(1, 3) n, unheard_of() u`, ``},
	} {
		if got := reasons(schema, c[0]); got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func TestTablesWithUnknownColumns(t *testing.T) {
	const imports = shop + `CREATE SCHEMA far; CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
IMPORT FOREIGN SCHEMA public FROM SERVER s INTO far;`
	expect(t, imports, filters, [][2]string{
		{`SELECT 1 FROM far.items, far.bins WHERE qty = 1.5`, `items other(qty) | bins`},
		{`SELECT qty FROM far.stock JOIN users ON owner = users.id WHERE sku = $1`,
			`stock sku = $1, owner = users.id | users id = stock.owner`},
		{`WITH s AS (SELECT * FROM far.stock) SELECT 1 FROM s JOIN far.bins b USING (bin) WHERE s.sku = $1
			AND either = 1`,
			`stock sku = $1, bin = bins.bin | bins bin = stock.bin`},
	})
}

func TestExplosiveInputIsRefused(t *testing.T) {
	repeat := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i+1, i)
		}
		return text.String()
	}
	const base = `CREATE TABLE t (x int); CREATE VIEW v0 AS SELECT x FROM t;`
	const with = `WITH v0 AS NOT MATERIALIZED (SELECT x FROM t)`
	for _, c := range []struct{ ddl, sql, want string }{
		{repeat(60, `CREATE VIEW v%d AS SELECT a.x FROM v%[2]d a, v%[2]d b;`), `SELECT * FROM v60`,
			"more than 2000 tables"},
		{repeat(90, `CREATE VIEW v%d AS SELECT x + x AS x FROM v%d;`), `SELECT 1 FROM v90 WHERE x = 1`,
			"more than 500000 terms"},
		{``, with + repeat(60, `, v%d AS NOT MATERIALIZED (SELECT a.x FROM v%[2]d a, v%[2]d b)`) + ` SELECT * FROM v60`,
			"more than 2000 tables"},
		{``, `SELECT 1 FROM t WHERE ` + strings.Repeat("(", 90) + "x" + strings.Repeat(" BETWEEN 1 AND 2)::int", 90) +
			" = 1", "more than 500000 terms"},
		// These are large, but do not multiply.
		{``, with + repeat(300, `, v%d AS (SELECT a.x FROM v%[2]d a JOIN v%[2]d b USING (x))`) + ` SELECT * FROM v300`,
			""},
		{``, `SELECT 1 FROM t WHERE x IN (` + repeat(20_000, "%d, %d, ") + `0)`, ""},
		{``, `SELECT 1 FROM t t0` + repeat(300, ` JOIN t t%d ON t%[1]d.x = t%d.x`), ""},
	} {
		got := reasons(catalogOf(t, base+c.ddl), c.sql)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.80s: got %q, want %q", c.sql, got, c.want)
		}
	}
}

func TestViewThatRefersToItself(t *testing.T) {
	schema := catalogOf(t, `CREATE VIEW a AS SELECT 1 AS x; CREATE VIEW b AS SELECT x FROM a`)
	schema.Table(catalog.Name{Name: "a"}).Query = schema.Table(catalog.Name{Name: "b"}).Query
	if got := reasons(schema, `SELECT * FROM b`); !strings.HasSuffix(got, "view public.a refers to itself") {
		t.Errorf("got %q", got)
	}
}

func TestViewsAndIndexesOfRealSchemas(t *testing.T) {
	for _, name := range []string{"pagila", "inaturalist"} {
		text, err := os.ReadFile(testkit.Shared(t, "corpus/"+name+"/schema.sql"))
		if err != nil {
			t.Fatal(err)
		}
		schema := catalog.New()
		replay.Apply(schema, sqltext.Schema(sqltext.File{Path: name, Text: string(text)}))
		for _, table := range schema.Tables() {
			q := analyze(t, schema, "SELECT * FROM "+table.Name.SQL())
			if outputs := q.Resolve().Top.Outputs; len(q.Accesses) == 0 || len(outputs) != len(table.Columns) {
				t.Errorf("%s has %d accesses and %d outputs", table.Name, len(q.Accesses), len(outputs))
			}
			for _, index := range table.Indexes {
				for _, c := range access.Conditions(table, index.Predicate) {
					if len(c.Operand.Columns)+len(c.Arms) == 0 {
						t.Errorf("the predicate of %s is not understood", index.Name)
					}
				}
			}
		}
	}
}

func TestReferencesInTheText(t *testing.T) {
	q := analyze(t, catalogOf(t, shop), `WITH o AS (SELECT buyer AS who, total * 2 AS twice FROM open_orders)
		SELECT who AS person, twice FROM o JOIN users u ON u.id = who ORDER BY person`)
	var got []string
	tree.Walk(q.Node, func(node *pg.Node) bool {
		if a, column := q.ColumnOf(node.GetColumnRef()); a != nil {
			got = append(got, a.Table.Name.Name+"."+column)
		}
		if a := q.AccessOf(node.GetRangeVar()); a != nil {
			got = append(got, a.Table.Name.Name)
		}
		return true
	})
	slices.Sort(got)
	want := []string{"orders.total", "orders.user_id", "orders.user_id", "orders.user_id", "orders.user_id", "users",
		"users.id"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNeedsLeavesOutColumnsThatOnlyConstantsTest(t *testing.T) {
	a := analyze(t, catalogOf(t, shop),
		`SELECT id, org FROM orders WHERE status = 'open' AND org > 0 AND at > $1`).Accesses[0]
	if want := []string{"id", "org", "at"}; !slices.Equal(a.Needs, want) || len(a.Reads) != 4 {
		t.Errorf("needs %v, reads %v", a.Needs, a.Reads)
	}
}

func TestAFunctionsOneResultColumnHasItsOwnName(t *testing.T) {
	schema := catalogOf(t, `CREATE FUNCTION f() RETURNS TABLE (n int) LANGUAGE sql AS 'SELECT 1'`)
	if got := reasons(schema, "SELECT n FROM f()"); got != "" {
		t.Error(got)
	}
}
