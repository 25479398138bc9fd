package generate_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/patterns/pattern"
)

const oneTable = "CREATE TABLE t (id int PRIMARY KEY, a uuid, b varchar(40));"

// generateFor writes the migrations for a query on oneTable, and checks that they are read back as done.
func generateFor(t *testing.T, cfg config.Config, query string) generate.Result {
	t.Helper()
	cfg.Root = testkit.Folder(t, testkit.Files{"s.sql": oneTable, "q.sql": query})
	cfg.Schema, cfg.Workload, cfg.Dir = []string{"s.sql"}, []string{"q.sql"}, "m"
	result, err := generate.Run(cfg, pipeline.Run)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := generate.Run(cfg, pipeline.Run); err != nil || len(again.Files)+len(again.Plan.Skipped) > 0 {
		t.Fatal(err, again.Files, again.Plan.Skipped)
	}
	return result
}

func TestASingleTransactionBuildsOnlyWhatIsQuick(t *testing.T) {
	const (
		query   = "SELECT * FROM t WHERE a = $1;"
		large   = "INSERT INTO t SELECT generate_series(1, 40000);"
		invalid = "CREATE INDEX t_a_idx ON t (a); UPDATE pg_index SET indisvalid = false WHERE indexrelid = " +
			"'t_a_idx'::regclass;"
	)
	careful := generateFor(t, config.Config{SingleTransaction: true}, query)
	blocking := generateFor(t, config.Config{SingleTransaction: true, Allow: []string{"blocks-writes"}}, query)
	script, migration := careful.Files[0], careful.Files[1]
	// A prebuilt index must need no lock that makes writers wait.
	const noLock = "SELECT 1 / (count(*) = 0)::int FROM pg_locks WHERE relation = 't'::regclass AND mode = 'ShareLock';"
	for name, c := range map[string]struct{ before, migration, failure string }{
		"a small table":      {"", migration.Text, ""},
		"a large table":      {large, migration.Text, script.Name},
		"after the script":   {large + "\n" + script.Text + script.Text, migration.Text + noLock, ""},
		"an invalid index":   {invalid, migration.Text, "invalid"},
		"writes may wait":    {large, blocking.Files[1].Text, ""},
		"the script retried": {invalid, script.Text, "invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.Database(t)
			db.MustScript(oneTable + c.before)
			_, err := db.Psql(t.Context(), "BEGIN;\n"+c.migration+"COMMIT; SELECT 't_a_idx'::regclass;")
			if (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("got %v, want a failure with %q", err, c.failure)
			}
		})
	}
}

func TestASingleTransactionHoldsBackWhatNeedsCommits(t *testing.T) {
	cfg, err := config.LoadCase(testkit.Root(t) + "/examples/trucks")
	if err != nil {
		t.Fatal(err)
	}
	cfg.SingleTransaction = true
	plan, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(plan.Findings, func(f pipeline.Finding) bool { return f.Pattern == "range-partition" })
	if f := plan.Findings[i]; f.Writable() || len(f.Steps) > 0 && !slices.Contains(f.Hazards, pattern.BlocksWrites) {
		t.Errorf("%s has the hazards %s", f.Message, f.Hazards)
	}
}

// Prisma records a failure on the same connection, which must then not be in an aborted transaction.
func TestAFailedPrismaMigrationLeavesNoTransactionOpen(t *testing.T) {
	files := generateFor(t, config.Config{Runner: "prisma"}, "SELECT * FROM t WHERE lower(b) = $1;").Files
	db := pgtest.Database(t)
	if _, err := db.Conn.Exec(t.Context(), files[2].Text); err == nil ||
		!strings.Contains(err.Error(), "does not exist") {
		t.Fatal(err, files[2].Text)
	}
	db.MustExec("SELECT 1")
}
