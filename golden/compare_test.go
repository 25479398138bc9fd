package golden_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schemagen/golden"
	"schemagen/internal/testkit"
)

func updatedCase(t *testing.T) golden.Case {
	t.Helper()
	c := golden.Case{Dir: testkit.Folder(t, testkit.Files{
		"schema.sql":   "CREATE TABLE t (id int PRIMARY KEY, a int, b int);",
		"workload.sql": "SELECT * FROM t WHERE a = $1 AND b = $2;",
	})}
	wantDifferences(t, c.Check, "expected/migrations.txt is missing", "expected/plan.txt is missing")
	wantDifferences(t, c.Update, "expected/migrations.txt is missing", "expected/plan.txt is missing")
	wantDifferences(t, c.Check)
	return c
}

func wantDifferences(t *testing.T, run func() ([]golden.Difference, error), want ...string) []golden.Difference {
	t.Helper()
	differences, err := run()
	var got []string
	for _, difference := range differences {
		got = append(got, difference.File+" "+difference.Problem)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	return differences
}

func TestAChangedInputShowsAsADiff(t *testing.T) {
	c := updatedCase(t)
	testkit.WriteFiles(t, c.Dir, testkit.Files{"workload.sql": "\nSELECT * FROM t WHERE a = $1 AND b = $2;"})
	diff := wantDifferences(t, c.Check, "expected/migrations.txt differs", "expected/plan.txt differs")[0].Diff
	if !strings.Contains(diff, "\n--- Serves:   workload.sql:1\n+-- Serves:   workload.sql:2\n") {
		t.Error(diff)
	}
	if _, err := os.Stat(filepath.Join(c.Dir, "migrations")); err == nil {
		t.Error("the case wrote migrations")
	}
}

func TestLeftoversFailUntilUpdated(t *testing.T) {
	c := updatedCase(t)
	testkit.WriteFiles(t, c.Dir, testkit.Files{"expected/old/1.sql": ""})
	wantDifferences(t, c.Check, "expected/old/1.sql is left over")
	wantDifferences(t, c.Update, "expected/old/1.sql is left over")
	wantDifferences(t, c.Check)
}

func TestACheckoutWithCRLFPasses(t *testing.T) {
	c := updatedCase(t)
	for name, text := range testkit.ReadFiles(t, c.Dir) {
		testkit.WriteFiles(t, c.Dir, testkit.Files{name: strings.ReplaceAll(text, "\n", "\r\n")})
	}
	wantDifferences(t, c.Check)
}

func TestARunThatFailsExpectsItsError(t *testing.T) {
	c := updatedCase(t)
	testkit.WriteFiles(t, c.Dir, testkit.Files{"schemagen.yaml": "stats: gone.json"})
	wantDifferences(t, c.Update, "expected/error.txt is missing", "expected/migrations.txt is left over",
		"expected/plan.txt is left over")
	if text := testkit.ReadFiles(t, c.Dir)["expected/error.txt"]; !strings.Contains(text, "gone.json") ||
		strings.Contains(text, c.Dir) {
		t.Error(text)
	}
}

func TestUpdateSparesAnotherToolsExpectedFolder(t *testing.T) {
	c := golden.Case{Dir: testkit.Folder(t, testkit.Files{"schemagen.yaml": "", "expected/regress.out": "theirs"})}
	if _, err := c.Update(); err == nil || testkit.ReadFiles(t, c.Dir)["expected/regress.out"] != "theirs" {
		t.Errorf("got %v", err)
	}
}

func TestFind(t *testing.T) {
	cases, err := golden.Find(testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "", "a/workload.sql": "", "b/c/schemagen.yaml": "", "d/workload.go": "",
		".git/e/workload.sql":           "",
		"lost-inputs/expected/plan.txt": "",
	}))
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	if err != nil || !slices.Equal(names, []string{"a", "b/c", "lost-inputs"}) {
		t.Errorf("got %v, %v", names, err)
	}
	if _, err := golden.Find(t.TempDir()); !errors.Is(err, golden.ErrNoCases) {
		t.Errorf("got %v", err)
	}
}
