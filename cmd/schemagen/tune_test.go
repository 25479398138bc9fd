package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/internal/lock"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
)

func tunable(t *testing.T, settings string) string {
	t.Helper()
	return testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "dir: migrations\nworkload: q.sql\n" + settings,
		"migrations/00001_start.sql": "-- +goose Up\n" +
			"CREATE TABLE t (id int PRIMARY KEY, \"<i>\" int NOT NULL, kind int NOT NULL, note text);",
		"q.sql":    "-- args: 7\nSELECT * FROM t WHERE \"<i>\" = $1;\n-- args: 1\nSELECT * FROM t WHERE kind = $1;",
		"rows.sql": "INSERT INTO t SELECT n, n, 1, 'x' FROM generate_series(1, 5000) n;",
	})
}

func TestTuneThenGenerateLeavesNothingToCheck(t *testing.T) {
	pgtest.SkipIfShort(t)
	t.Parallel()
	dir := tunable(t, "")
	testkit.WriteFiles(t, dir, testkit.Files{lock.FileName: "a damaged lock is replaced"})
	page := runIn(t, dir, 0, "tune", "--data=rows.sql", "--format=html")
	if !strings.Contains(page, "&lt;i&gt;") || !strings.Contains(page, "the planner does not use it") {
		t.Errorf("got %s", page)
	}
	runIn(t, dir, 1, "plan", "--check")
	runIn(t, dir, 0, "generate")
	if out := runIn(t, dir, 0, "plan", "--check"); strings.Contains(out, "stale") {
		t.Errorf("got %s", out)
	}
	// Without the lock, the index that lost is back.
	if err := os.Remove(filepath.Join(dir, lock.FileName)); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, 1, "plan", "--check")
}

func TestTuneRefusesBadInputAndWritesNothing(t *testing.T) {
	for want, c := range map[string]struct{ settings, flag string }{
		"--max-size takes":       {"", "--max-size=lots"},
		"--budget takes":         {"", "--budget=0"},
		"YugabyteDB":             {"", "--dialect=yugabyte"},
		"cannot name a database": {"verify:\n  data: postgres://", "--format=text"},
	} {
		dir := tunable(t, c.settings)
		var out strings.Builder
		if status := run(t.Context(), []string{"tune", "-C", dir, c.flag}, &out, &out); status != 2 ||
			!strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, %s", want, status, out.String())
		}
		if _, err := os.Stat(filepath.Join(dir, lock.FileName)); err == nil {
			t.Errorf("%s: a lock was written", want)
		}
	}
}
