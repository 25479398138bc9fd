package index_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
	"schemagen/patterns/pattern"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPartitionsMadeAtRunTime(t *testing.T) {
	c := indexCase{
		schema: `CREATE TABLE "a%b" (k int, site int) PARTITION BY LIST (k);
			CREATE TABLE known PARTITION OF "a%b" FOR VALUES IN (1);`,
		workload: `SELECT * FROM "a%b" WHERE site = $1 AND k <> 0`,
	}
	const later = `CREATE TABLE later PARTITION OF "a%b" FOR VALUES IN (2) PARTITION BY LIST (site);
		CREATE TABLE leaf PARTITION OF later DEFAULT;`
	steps := c.plan(t).Findings[0].Steps
	invalid := func(db *pgtest.DB) string {
		return db.MustRows(`SELECT count(*) FILTER (WHERE NOT indisvalid), count(*) FROM pg_index
			JOIN pg_partition_tree('"a%b"') ON relid = indrelid`)[0]
	}

	t.Run("empty ones are indexed", func(t *testing.T) {
		db := pgtest.Database(t)
		db.MustExec(c.schema + later)
		db.MustUp(steps)
		if got := invalid(db); got != "0|4" {
			t.Errorf("invalid|all indexes = %s, want 0|4", got)
		}
	})
	t.Run("filled ones fail with the statements that finish the job", func(t *testing.T) {
		db := pgtest.Database(t)
		db.MustExec(c.schema + later + `INSERT INTO "a%b" SELECT 2, generate_series(1, 50000);`)
		err := measure.Up(t.Context(), db.Conn, steps)
		if err == nil {
			t.Fatal("the migration left a partition unindexed, and succeeded")
		}
		statements := err.Error()[strings.Index(err.Error(), "CREATE INDEX") : strings.LastIndex(err.Error(), ";")+1]
		db.MustScript(statements)
		db.MustUp(steps[len(steps)-1:])
		if got := invalid(db); got != "0|4" || !strings.Contains(statements, "CONCURRENTLY") {
			t.Errorf("invalid|all indexes = %s, want 0|4, after:\n%s", got, statements)
		}
	})
}

func TestPartitionsKnownToBeMadeAtRunTime(t *testing.T) {
	const table = `"a;+goose"`
	c := indexCase{
		schema:   "CREATE TABLE " + table + " (k int, site int) PARTITION BY LIST (k);",
		workload: "SELECT * FROM " + table + " WHERE site = $1 AND k <> 0",
	}
	finding := c.plan(t).Findings[0]
	if !slices.Equal(finding.Hazards, []pattern.Hazard{pattern.BlocksWrites}) {
		t.Errorf("hazards = %v, want blocks-writes", finding.Hazards)
	}
	var script strings.Builder
	for line := range strings.Lines(finding.Steps[0].Up) {
		if code, ok := strings.CutPrefix(line, "--   "); ok {
			script.WriteString(code)
		}
	}
	for _, runs := range []int{0, 2} {
		db := pgtest.Database(t)
		db.MustExec(c.schema + "CREATE TABLE one PARTITION OF " + table + " FOR VALUES IN (1);" +
			"CREATE TABLE two PARTITION OF " + table + " FOR VALUES IN (2) PARTITION BY LIST (site);" +
			"CREATE TABLE leaf PARTITION OF two DEFAULT;" +
			"INSERT INTO " + table + " SELECT n % 2 + 1, n FROM generate_series(1, 50000) n; ANALYZE")
		for range runs {
			db.MustScript(script.String())
		}
		locks, err := measure.UpWatched(t.Context(), db.Conn, finding.Steps)
		if err != nil || (len(locks.Stalled) == 0) != (runs > 0) {
			t.Errorf("after %d runs of the script: error %v, read under a lock: %v", runs, err, locks.Stalled)
		}
		const indexes = `SELECT count(*), bool_and(indisvalid) FROM pg_index WHERE indrelid >= 16384`
		if got := db.MustRows(indexes)[0]; got != "4|t" {
			t.Errorf("after %d runs of the script: indexes|valid = %s, want 4|t", runs, got)
		}
	}
}

func TestPartitionsThatEndedInThePastShowThatAJobMakesMore(t *testing.T) {
	const (
		schema = `CREATE TABLE t (ts date, site int) PARTITION BY RANGE (ts);
			CREATE TABLE old PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('2020-02-01');`
		read   = "SELECT * FROM t WHERE site = $1;"
		insert = "INSERT INTO t VALUES ($1, $2);"
	)
	for _, c := range []struct {
		more, workload string
		held           bool
	}{
		{"", read + insert, true},
		{"", read, false},
		{"CREATE TABLE rest PARTITION OF t DEFAULT", read + insert, false},
		{"CREATE TABLE rest PARTITION OF t FOR VALUES FROM ('2020-02-01') TO ('2999-01-01')", read + insert, false},
	} {
		in := indexCase{schema: schema + c.more, workload: c.workload}
		in.cfg.Now = time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC)
		if hazards := in.plan(t).Findings[0].Hazards; slices.Contains(hazards, pattern.BlocksWrites) != c.held {
			t.Errorf("%+v: hazards = %v", c, hazards)
		}
	}
}

func TestDropWaitsForItsReplacement(t *testing.T) {
	const table = `CREATE TABLE t (a int, b int); CREATE INDEX narrow ON t (a);`
	c := indexCase{schema: table + `CREATE INDEX wide ON t (a, b);`, workload: `SELECT 1 FROM t`}
	db := pgtest.Database(t)
	db.MustExec(table)
	err := measure.Up(t.Context(), db.Conn, c.plan(t).Findings[0].Steps)
	if err == nil || db.MustRows(`SELECT to_regclass('narrow')`)[0] != "narrow" {
		t.Errorf("the only index was dropped; error: %v", err)
	}
}
