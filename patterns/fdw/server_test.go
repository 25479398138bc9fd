package fdw_test

import (
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const remoteDepot = `
CREATE EXTENSION hstore;
CREATE TABLE stock AS SELECT i AS sku, 'item ' || i AS name, i % 9 AS qty, now() - i * interval '1 hour' AS at
	FROM generate_series(1, 20000) i;
CREATE TABLE moves AS SELECT i % 20000 AS sku, i % 5 AS qty, hstore('k' || i % 50, 'v') AS attrs
	FROM generate_series(1, 30000) i;
CREATE TABLE hits_1 AS SELECT 1 AS site, 1 AS n; CREATE TABLE hits_2 AS SELECT 2 AS site, 1 AS n;
CREATE UNIQUE INDEX ON stock (sku); CREATE INDEX ON stock (at); CREATE INDEX ON moves (sku); ANALYZE`

// linked returns a database with the schema, whose servers all lead to the remote database.
func linked(t *testing.T, remote *pgtest.DB, schema string) *pgtest.DB {
	t.Helper()
	db := pgtest.Database(t)
	db.MustExec(schema + `; INSERT INTO picks SELECT i, i * 7 FROM generate_series(1, 500) i; ANALYZE picks`)
	for _, server := range db.MustRows("SELECT srvname FROM pg_foreign_server") {
		db.MustExec(fmt.Sprintf(`ALTER SERVER %s OPTIONS (host '%s', port '%s', dbname '%s');
			CREATE USER MAPPING FOR PUBLIC SERVER %[1]s OPTIONS (user '%[5]s', password '%s')`,
			server, remote.Host(), remote.Port(), remote.Name, remote.User(), remote.Password()))
	}
	return db
}

func steps(t *testing.T, schema, workload string) (all []templates.Step) {
	t.Helper()
	for _, finding := range plan(t, config.Config{}, schema, workload).Findings {
		all = append(all, finding.Steps...)
	}
	return all
}

func explain(db *pgtest.DB, sql string) string {
	return strings.Join(db.MustRows("EXPLAIN (VERBOSE, COSTS OFF) "+sql), "\n")
}

// remoteSQL returns the statements that the plan sends.
func remoteSQL(db *pgtest.DB, sql string) (sent string) {
	for line := range strings.Lines(explain(db, sql)) {
		if _, statement, found := strings.Cut(line, "Remote SQL: "); found {
			sent += statement
		}
	}
	return sent
}

func sameRows(t *testing.T, db *pgtest.DB, sql string, want measure.Rows) {
	t.Helper()
	if got, err := (measure.Query{SQL: sql}).Rows(t.Context(), db.Conn); err != nil || want.Diff(got) != "" {
		t.Errorf("%s: %v %s", sql, err, want.Diff(got))
	}
}

func TestOptionsChangeWhatIsSent(t *testing.T) {
	remote := pgtest.Database(t)
	remote.MustExec(remoteDepot)
	const schema = depot + shards + `ALTER SERVER depot OPTIONS (extensions 'pg_trgm');`
	db := linked(t, remote, schema)
	for _, c := range []struct {
		name, others, query string
		show                func(*pgtest.DB, string) string
		gained              string
	}{
		{"join keys", "", `SELECT qty FROM picks JOIN stock USING (sku) WHERE id = 3`, remoteSQL, "$1::integer"},
		{
			"remote join", "",
			`SELECT name, m.qty FROM stock s JOIN moves m USING (sku) WHERE s.sku < 30 ORDER BY name, 2`, remoteSQL,
			"INNER JOIN",
		},
		{
			"sort, from local statistics", "-- calls: 900\n" + lookup,
			`SELECT name FROM stock WHERE qty = 3 AND name = name ORDER BY at LIMIT 50`, remoteSQL, "LIMIT",
		},
		{"extension", "", `SELECT sku FROM moves WHERE attrs @> 'k1=>v'`, remoteSQL, "OPERATOR(public.@>)"},
		{"batch", "", `INSERT INTO stock (sku) SELECT -id FROM picks`, explain, "Batch Size: 1000"},
		{"partitions", "", `SELECT * FROM hits WHERE n = 1`, explain, "Async Foreign Scan"},
		{
			"union", "", `SELECT qty FROM stock WHERE sku = 1 UNION ALL SELECT n FROM hits_1`, explain,
			"Async Foreign Scan",
		},
	} {
		dump, before := db.MustDump(), c.show(db, c.query)
		want, err := measure.Query{SQL: c.query}.Rows(t.Context(), db.Conn)
		if err != nil {
			t.Fatal(err)
		}
		migration := steps(t, schema, c.others+c.query)
		db.MustUp(migration)
		if after := c.show(db, c.query); strings.Contains(before, c.gained) || !strings.Contains(after, c.gained) {
			t.Errorf("%s: want to gain %q\nbefore: %s\n after: %s", c.name, c.gained, before, after)
		}
		sameRows(t, db, c.query, want)
		if db.MustDown(migration); db.MustDump() != dump {
			t.Errorf("%s: down does not restore the schema", c.name)
		}
	}

	const export = `SELECT * FROM stock`
	db.MustUp(steps(t, schema, export))
	db.MustExec("BEGIN; DECLARE c CURSOR FOR " + export + "; FETCH c")
	last := remote.MustRows("SELECT query FROM pg_stat_activity WHERE datname = current_database() AND query LIKE " +
		"'FETCH%'")
	if db.MustExec("ROLLBACK"); len(last) != 1 || !strings.HasPrefix(last[0], "FETCH 10000 ") {
		t.Errorf("the remote server last got %q", last)
	}
}

func TestAnExtensionThatTheRemoteLacksStopsTheMigration(t *testing.T) {
	remote := pgtest.Database(t)
	remote.MustExec("CREATE SCHEMA elsewhere; CREATE EXTENSION pg_trgm SCHEMA elsewhere")
	migration := steps(t, depot, `SELECT 1 FROM stock WHERE sku = $1 AND similarity(name, $2) > 0.5`)

	db := linked(t, remote, depot)
	err := measure.Up(t.Context(), db.Conn, migration)
	if err == nil || !strings.Contains(err.Error(), "lacks the extension pg_trgm in schema public") {
		t.Errorf("got %v", err)
	}

	// With no way to look, it succeeds and ships nothing new.
	db.MustExec("ALTER SERVER depot OPTIONS (SET dbname 'no such database')")
	db.MustUp(migration)
	if options := db.MustRows("SELECT srvoptions FROM pg_foreign_server")[0]; strings.Contains(options, "pg_trgm") {
		t.Error("the extension was added unchecked")
	}
	db.MustDown(migration)
	db.MustExec("DROP USER MAPPING FOR PUBLIC SERVER depot")
	db.MustUp(migration)
}

func TestBlockersAreReal(t *testing.T) {
	remote := pgtest.Database(t)
	remote.MustExec(remoteDepot)
	const schema = depot +
		`CREATE TYPE mood AS ENUM ('calm'); CREATE FOREIGN TABLE moods (m mood, doc jsonb, ok bool) SERVER depot;
		CREATE FUNCTION low(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 < 3; END';
		CREATE FUNCTION inlined(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 < 3';`
	db := linked(t, remote, schema)
	db.MustExec("BEGIN")
	for _, filter := range []string{
		`stock WHERE at > now() - interval '1 day'`, `stock WHERE current_timestamp >= at`,
		`stock WHERE at > current_date`, `stock WHERE at > date '2026-01-01'`,
		`stock WHERE at BETWEEN now() - interval '9 hours' AND now()`, `stock WHERE at::date = '2026-01-01'`,
		`stock WHERE name % 'item'`,
		`stock WHERE low(qty)`, `stock WHERE name = current_user`, `stock WHERE concat(name, 'x') = 'a'`,
		`moods WHERE m = 'calm'`,
		`moods WHERE doc ->> 'k' = 'v'`, `moods WHERE doc ? 'k'`, `moods WHERE ok IS TRUE`,
		`stock WHERE coalesce(qty, 0) = 1`, `stock WHERE sku::text = '1'`,
		`stock WHERE (qty, sku) > (1, 2)`, `moods WHERE doc @> '{}' AND ok AND doc IS NOT NULL`,
		`stock WHERE qty = coalesce(NULL, 1) AND sku::bigint IN (1, 2)`,
		`stock WHERE inlined(qty)`, `stock WHERE lower(name) LIKE 'i%' AND qty % 2 = 0`,
		`stock WHERE at > '2026-01-01'`, `stock WHERE at > (SELECT now())`,
	} {
		query, blocked, rewrite := "SELECT 1 FROM "+filter, false, ""
		for _, finding := range plan(t, config.Config{}, schema, query).Findings {
			if strings.Contains(finding.Message, "not shipped") {
				blocked, rewrite = true, finding.Queries[0].RewriteSQL
			}
		}
		if local := strings.Contains(explain(db, query), "Filter:"); local != blocked {
			t.Errorf("%s: said to stay local: %v\n%s", filter, blocked, explain(db, query))
		}
		if rewrite == "" {
			continue
		}
		want, _ := measure.Query{SQL: query}.Rows(t.Context(), db.Conn)
		sameRows(t, db, rewrite, want)
		if !strings.Contains(remoteSQL(db, rewrite), "WHERE") || strings.Contains(explain(db, rewrite), "Filter:") {
			t.Errorf("%s is not shipped:\n%s", rewrite, explain(db, rewrite))
		}
	}

	db.MustExec("ALTER SERVER depot OPTIONS (use_remote_estimate 'true')")
	for _, join := range []string{"EXISTS", "NOT EXISTS"} {
		query := `SELECT 1 FROM stock s WHERE ` + join + ` (SELECT FROM moves m WHERE m.sku = s.sku AND m.qty = s.qty)`
		blocked := false
		for _, finding := range plan(t, config.Config{PGVersion: remote.Server.Version}, schema, query).Findings {
			blocked = blocked || strings.Contains(finding.Message, "not pushed down")
		}
		sent := remoteSQL(db, query)
		if strings.Contains(sent, "EXISTS") && blocked || !blocked && remote.Server.Version < 17 {
			t.Errorf("%s: said to stay local: %v, but sends %s", join, blocked, sent)
		}
	}
}
