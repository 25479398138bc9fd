package main

import (
	"path/filepath"
	"strings"
	"testing"

	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
)

func TestASourceFileIsRefusedWithWhatToPassInstead(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{"db/migrate/1_a.rb": "class A < ActiveRecord::Migration[7.1]"})
	for flag, want := range map[string]string{
		"--schema=db/schema.rb": "pg_dump", "--schema=db/migrate": "pg_dump", "--workload=views.py": "capture",
	} {
		if message := runIn(t, dir, 2, "plan", flag); !strings.Contains(message, want) {
			t.Error(message)
		}
	}
}

func TestOneFileCanHoldTablesAndQueries(t *testing.T) {
	dir := testkit.Folder(t, testkit.Files{
		"app.sql": "CREATE TABLE t (id int PRIMARY KEY, a uuid);\nSELECT id FROM t WHERE a = $1;",
	})
	runIn(t, dir, 0, "init")
	if plan := runIn(t, dir, 1, "plan", "--check"); !strings.Contains(plan, "Understood 1 of 1 statement") {
		t.Error(plan)
	}
}

// TestThePullRequestRecipe follows "Without SQL files" in the manual. Scripts stand in for the two test suites.
func TestThePullRequestRecipe(t *testing.T) {
	pgtest.SkipIfShort(t)
	settings := map[string]string{"shared_preload_libraries": "pg_stat_statements"}
	server, err := pgserver.Start(t.Context(), pgserver.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop() //nolint:errcheck // The server also ends with the process.
	database := func(script string) application {
		a := application{T: t}
		a.db, err = server.CreateDatabase(t.Context())
		a.must(err)
		a.psql(`CREATE TABLE orders (id int PRIMARY KEY, buyer int, code int);
			CREATE TABLE plans (id int PRIMARY KEY, price int);` + script)
		return a
	}
	production := database(`CREATE EXTENSION pg_stat_statements;
		INSERT INTO orders SELECT n, n % 5000, n FROM generate_series(1, 50000) n; INSERT INTO plans VALUES (1, 1);
			ANALYZE;` +
		strings.Repeat("SELECT * FROM orders WHERE buyer = 7;", 20))
	branch := t.TempDir()
	runIn(t, branch, 0, "init", "--database-url", production.db.URL())
	base := testkit.Folder(t, testkit.ReadFiles(t, branch))

	for side, suite := range map[string]string{
		base: "SELECT * FROM orders WHERE buyer = 1; SELECT buyer FROM orders WHERE code = 2;",
		branch: `ALTER TABLE orders ADD token varchar(40); SELECT * FROM orders WHERE buyer = 3;
			SELECT buyer FROM orders WHERE code = 4; SELECT * FROM orders WHERE token = 'secret';
			SELECT * FROM plans WHERE price = 5;`,
	} {
		logged := len(server.Log())
		tests := database("SET log_min_duration_statement = 0;" + suite)
		testkit.WriteFiles(t, side, testkit.Files{
			"tests.log": server.Log()[logged:], "tests-schema.sql": tests.dump(tests.db),
		})
	}
	plan := runIn(t, branch, 0, "plan", "--base", filepath.Join("..", filepath.Base(base)), "--schema=tests-schema.sql",
		"--workload=schemagen-capture/workload.sql", "--workload=tests.log")
	if !strings.Contains(plan, "Index public.orders (token)") || !strings.Contains(plan, "1 finding") ||
		strings.Contains(plan, "secret") {
		t.Error(plan)
	}
	if message := runIn(t, branch, 2, "plan", "--base=./gone"); !strings.Contains(message, "no such folder") {
		t.Error(message)
	}
}
