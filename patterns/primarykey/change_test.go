package primarykey_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

const (
	account  = "'00000000-0000-0000-0000-000000000001'"
	stopped  = "are stopped while the primary key"
	hashCode = `CREATE FUNCTION yb_hash_code(timestamptz) RETURNS int IMMUTABLE LANGUAGE sql
		AS 'SELECT hashtext($1::text) & 65535';`
	// constraints lists the key and the foreign key to it.
	constraints = "SELECT 1 FROM pg_constraint WHERE conname IN ('accounts_pkey', 'cards_account_fkey')"
)

// keyChange returns a database with a row in each table, and each step's statements as PostgreSQL runs them.
func keyChange(t *testing.T) (db *pgtest.DB, up, down [][]string) {
	cfg := yugabyteCase(t, "equality-hash")
	db = pgtest.Database(t)
	db.MustExec(sqltext.Postgres(string(must(os.ReadFile(filepath.Join(cfg.Root, "schema.sql")))(t))))
	db.MustExec("INSERT INTO accounts VALUES (" + account + ", NULL, 'a')")
	db.MustExec("INSERT INTO cards VALUES (1, " + account + ")")
	statements := func(sql string) (texts []string) {
		for _, statement := range sqltext.Schema(sqltext.File{Text: sqltext.Postgres(sql)}) {
			texts = append(texts, statement.Text)
		}
		return texts
	}
	for _, step := range must(pipeline.Run(cfg))(t).Findings[0].Steps {
		up, down = append(up, statements(step.Up)), append(down, statements(step.Down))
	}
	slices.Reverse(down)
	return db, up, down
}

// On YugabyteDB each statement commits by itself, so a step can stop after any of them.
func TestKeyChangeResumesAndNeverLetsAWriteThrough(t *testing.T) {
	db, up, down := keyChange(t)
	original := db.MustDump()
	for _, step := range slices.Concat(up, down) {
		for done := range len(step) + 1 {
			for _, statement := range step[:done] {
				db.MustExec(statement)
				if len(db.MustRows(constraints)) < 2 {
					expectStopped(t, db, statement)
				}
			}
		}
	}
	if db.MustDump() != original || len(db.MustRows("SELECT * FROM accounts, cards")) != 1 {
		t.Error("up and down did not restore the schema and its rows")
	}
}

func expectStopped(t *testing.T, db *pgtest.DB, after string) {
	t.Helper()
	for _, write := range []string{
		"INSERT INTO accounts VALUES (md5(random()::text)::uuid, NULL, 'b')", "UPDATE accounts SET name = 'c'",
		"DELETE FROM accounts", "INSERT INTO cards VALUES (2, md5(random()::text)::uuid)",
		"SET LOCAL session_replication_role = replica; DELETE FROM accounts",
	} {
		if _, err := db.Conn.Exec(t.Context(), write); err == nil {
			t.Fatalf("%q went through after %q", write, after)
		} else if !strings.Contains(err.Error(), stopped) && !strings.Contains(err.Error(), "foreign key") {
			t.Fatal(err)
		}
	}
}

func TestDownKeepsWritesStoppedWhileThereIsNoKey(t *testing.T) {
	db, up, down := keyChange(t)
	db.MustExec("SET enable_seqscan = off")
	for _, statement := range slices.Concat(up...) {
		if strings.Contains(statement, "ADD CONSTRAINT accounts_pkey") {
			break
		}
		db.MustExec(statement)
	}
	if plan := db.MustRows(`EXPLAIN SELECT * FROM accounts WHERE id = ` + account); !strings.Contains(
		strings.Join(plan, "\n"), "accounts_key_lookup") {
		t.Errorf("a lookup by key scans the table while it has no key: %v", plan)
	}
	// The guard's step follows the check and the lookup index.
	_, err := db.Conn.Exec(t.Context(), down[len(down)-3][0])
	if err == nil || !strings.Contains(err.Error(), "has no primary key") {
		t.Errorf("got %v", err)
	}
	expectStopped(t, db, "the failed step")
}

func TestKeyChangeFindsObstaclesBeforeItStopsWrites(t *testing.T) {
	for _, c := range []struct{ setup, want string }{
		{"SELECT pg_create_logical_replication_slot('feed', 'pgoutput', true)", "replication slot feed"},
		{"CREATE TABLE notes (account uuid REFERENCES accounts)", "notes_account_fkey on table notes depends"},
		{"CREATE VIEW names AS SELECT name FROM accounts GROUP BY id", "view names depends"},
		{"ALTER TABLE accounts RENAME CONSTRAINT accounts_pkey TO pk", "its key is named pk"},
	} {
		db, up, _ := keyChange(t)
		db.MustExec(c.setup)
		if _, err := db.Conn.Exec(t.Context(), up[0][0]); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("after %s: got %v", c.setup, err)
		}
	}
}

func TestOneRemedyIsWrittenForScatteredScans(t *testing.T) {
	for _, c := range []struct {
		name  string
		allow []string
		want  string
	}{
		{"two-remedies", nil, "CREATE INDEX CONCURRENTLY log_made_idx2 ON public.log (made DESC) INCLUDE (n, score)"},
		{"two-remedies", []string{"all"}, "PRIMARY KEY (n DESC)"},
		{"clustering-unbounded", nil, "(ts DESC) INCLUDE (id)"},
		{"clustering-unbounded", []string{"all"}, "PRIMARY KEY (id DESC)"},
	} {
		cfg := yugabyteCase(t, c.name)
		cfg.Allow, cfg.Only = c.allow, []string{"primary-key"}
		findings := must(pipeline.Run(cfg))(t).Findings
		written := slices.DeleteFunc(findings, func(f pipeline.Finding) bool { return !f.Writable() })
		if len(written) != 1 || !strings.Contains(fmt.Sprint(written[0].Steps), c.want) {
			t.Errorf("%s with %v: want only %s, got %d findings to write", c.name, c.allow, c.want, len(written))
		}
	}
}

func TestPlannedSchemaHasTheKeysInCreateTable(t *testing.T) {
	for dir, wanted := range map[string][]string{
		"examples/yugabyte": {
			"  CONSTRAINT readings_pkey PRIMARY KEY (device_id HASH, ts DESC),\n",
			"  CONSTRAINT releases_pkey PRIMARY KEY (number DESC)\n",
			"  CONSTRAINT devices_pkey PRIMARY KEY (id HASH)\n", "ON public.releases (published ASC);",
			"(site HASH) INCLUDE (id, serial_number);",
			"((yb_hash_code(raised_at) % 4) ASC, raised_at DESC) INCLUDE (id, device_id, level) " +
				"SPLIT AT VALUES ((1), (2), (3));",
		},
		"golden/testdata/yugabyte/series-published": {"PRIMARY KEY (device_id HASH, ts DESC)\n);"},
		"golden/testdata/yugabyte/series-backward":  {"PRIMARY KEY (device_id HASH, ts DESC)\n) SPLIT INTO 8 TABLETS;"},
		"golden/testdata/yugabyte/series-colocated": {"(device_id ASC, ts DESC)\n) WITH (colocation = 'true');"},
		"golden/testdata/yugabyte/clustering":       {"PRIMARY KEY (id DESC)\n);"},
	} {
		cfg := caseConfig(t, filepath.Join(testkit.Root(t), dir))
		cfg.Allow = nil
		sql := must(must(pipeline.PlannedSchema(cfg))(t).SQL())(t)
		for _, text := range wanted {
			if !strings.Contains(sql, text) {
				t.Errorf("%s lacks %q:\n%s", dir, text, sql)
			}
		}
		if strings.Contains(sql, "key_change") || strings.Contains(sql, "key_trial") {
			t.Errorf("%s keeps the migration's guard:\n%s", dir, sql)
		}
	}
}

func TestRewritesLoseNoRowWhenTimeAndKeyDisagree(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(hashCode + `CREATE TABLE log (id bigint, ts timestamptz, message varchar(200));
		INSERT INTO log SELECT n, '2026-01-01'::timestamptz + n * 7919 % 60013 * interval '1s', n
		FROM generate_series(1, 60000) n`)
	rewrites := 0
	for _, name := range []string{"clustering", "clustering-heavy-inserts"} {
		cfg := yugabyteCase(t, name)
		cfg.Allow = nil
		for _, finding := range must(pipeline.Run(cfg))(t).Findings {
			for _, query := range finding.Queries {
				if query.Rewrite == "" {
					continue
				}
				if rewrites++; !slices.Equal(db.MustRows(query.Analysis.SQL), db.MustRows(query.Rewrite)) {
					t.Errorf("other rows from:\n%s", query.Rewrite)
				}
			}
		}
	}
	if rewrites != 2 {
		t.Errorf("got %d rewrites, want the key range and the buckets", rewrites)
	}
}

func TestBucketRewriteKeepsRowsWithNoTime(t *testing.T) {
	const table = "CREATE TABLE log (id bigint, ts timestamptz DEFAULT now(), PRIMARY KEY (id HASH));"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"schema.sql": table,
		"workload.sql": "-- calls: 50000\nINSERT INTO log (id) VALUES ($1);\n" +
			"-- calls: 100\nSELECT id, ts FROM log ORDER BY ts DESC LIMIT 3;",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	query := must(pipeline.Run(caseConfig(t, dir)))(t).Findings[0].Queries[0]
	db := pgtest.Database(t)
	db.MustExec(hashCode + sqltext.Postgres(table))
	db.MustExec("INSERT INTO log SELECT n, now() + nullif(n, 7) * interval '1s' FROM generate_series(1, 50) n")
	if want, got := db.MustRows(query.Analysis.SQL), db.MustRows(query.Rewrite); !slices.Equal(want, got) {
		t.Errorf("got %v, want %v from:\n%s", got, want, query.Rewrite)
	}
}
