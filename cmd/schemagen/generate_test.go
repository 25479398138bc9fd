package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/runner"
	"schemagen/internal/testkit"
)

const fixedClock = "--now=2026-03-04T05:06:07Z"

// newProject has one finding of a single step and one of several.
func newProject(t *testing.T) string {
	return testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "schema: schema.sql\nworkload: q.sql\ndir: app/m\n",
		"schema.sql": `CREATE TABLE users (id int PRIMARY KEY, email text);
			CREATE TABLE hits (site int, at date) PARTITION BY RANGE (at);
			CREATE TABLE hits_rest PARTITION OF hits DEFAULT;`,
		"q.sql": "SELECT id FROM users WHERE email = $1;\nSELECT at FROM hits WHERE site = $1;\n",
	})
}

// runIn runs a command line in dir, expects its status, and returns standard output, or standard error for status 2.
func runIn(t *testing.T, dir string, want int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := run(t.Context(), append([]string{"-C", dir}, args...), &stdout, &stderr); status != want {
		t.Errorf("%s: status %d, want %d\n%s%s", args, status, want, &stdout, &stderr)
	}
	if want == 2 {
		return stderr.String()
	}
	return stdout.String()
}

func TestCheckFailsUntilTheMigrationsAreWritten(t *testing.T) {
	for _, name := range runner.Names() {
		dir := newProject(t)
		if plan := runIn(t, dir, 1, "plan", "--check"); !strings.Contains(plan, "(email)") {
			t.Error(plan)
		}
		listed := strings.Fields(runIn(t, dir, 0, "generate", "--runner", name))
		written := testkit.ReadFiles(t, dir)
		if len(listed) != len(written)-3 {
			t.Errorf("%s listed %s of %s", name, listed, slices.Sorted(maps.Keys(written)))
		}
		if plan := runIn(t, dir, 0, "plan", "--check"); !strings.HasPrefix(plan, "No findings") {
			t.Errorf("%s: %s", name, plan)
		}
		runIn(t, dir, 0, "generate")
		if diff := cmp.Diff(written, testkit.ReadFiles(t, dir)); diff != "" {
			t.Errorf("%s: a second run wrote %s", name, diff)
		}
	}
}

func TestTheDiffIsExactlyWhatGenerateWrites(t *testing.T) {
	for _, name := range runner.Names() {
		top := t.TempDir()
		generated, patched := newProject(t), filepath.Join(top, "my app é")
		// A first run gives Atlas a sum that the second must change.
		runIn(t, generated, 0, "generate", "--runner", name, fixedClock)
		testkit.WriteFiles(t, generated, testkit.Files{"q.sql": "SELECT site FROM hits WHERE at = $1;"})
		testkit.WriteFiles(t, patched, testkit.ReadFiles(t, generated))
		testkit.Commit(t, top)

		testkit.WriteFiles(t, top, testkit.Files{
			"patch": runIn(t, patched, 0, "plan", "--format=diff", "--runner", name, fixedClock),
		})
		testkit.Run(t, patched, "git", "apply", "--whitespace=error", "../patch")
		runIn(t, generated, 0, "generate", "--runner", name, fixedClock)
		if diff := cmp.Diff(testkit.ReadFiles(t, generated), testkit.ReadFiles(t, patched)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRunsAtOnceWriteOneSet(t *testing.T) {
	alone, together := newProject(t), newProject(t)
	runIn(t, alone, 0, "generate", fixedClock)
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() { runIn(t, together, 0, "generate", fixedClock) })
	}
	runs.Wait()
	if diff := cmp.Diff(testkit.ReadFiles(t, alone), testkit.ReadFiles(t, together)); diff != "" {
		t.Error(diff)
	}
}

func TestAFailedWriteIsCompletedByTheNextRun(t *testing.T) {
	whole, broken := newProject(t), newProject(t)
	runIn(t, whole, 0, "generate", fixedClock)
	// A link to nowhere lets the first file be written, and not its down file.
	obstacle := filepath.Join(broken, "app", "m", "down")
	testkit.WriteFiles(t, broken, testkit.Files{"app/m/.keep": ""})
	testkit.WriteFiles(t, whole, testkit.Files{"app/m/.keep": ""})
	if err := os.Symlink("nowhere/deeper/../..", obstacle); err != nil {
		t.Skip(err)
	}
	if message := runIn(t, broken, 2, "generate", fixedClock); !strings.Contains(message,
		"the next generate adds the rest") {
		t.Fatal(message)
	}
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	runIn(t, broken, 0, "generate")
	if diff := cmp.Diff(testkit.ReadFiles(t, whole), testkit.ReadFiles(t, broken)); diff != "" {
		t.Error(diff)
	}
}

func TestAHeldFindingIsWrittenOnlyWhenAllowed(t *testing.T) {
	dir := testkit.Folder(t, testkit.Files{
		"m/1_a.up.sql": "CREATE TABLE t (id int PRIMARY KEY, a int); CREATE INDEX one ON t (a); CREATE INDEX two ON " +
			"t (a);",
		"q.sql": "SELECT a FROM t WHERE id = $1;",
	})
	runIn(t, dir, 0, "init")
	if written := runIn(t, dir, 0, "generate"); written != "" {
		t.Errorf("wrote %s", written)
	}
	if written := runIn(t, dir, 0, "generate", "--allow=drops-index"); !strings.HasPrefix(written, "m/2_drop_") {
		t.Errorf("wrote %s", written)
	}
}

func TestWhereGenerateWrites(t *testing.T) {
	files := testkit.Files{
		"old/07_a.up.sql": "CREATE TABLE t (id int PRIMARY KEY, a uuid);", "q.sql": "SELECT id FROM t WHERE a = $1;",
	}
	for dir, want := range map[string]string{"": "old/08_add_t_a_idx.up.sql", "new": "new/08_add_t_a_idx.up.sql"} {
		if written := runIn(t, testkit.Folder(t, files), 0, "generate", "--schema=old", "--workload=q.sql",
			"--dir="+dir); !strings.HasPrefix(written, want) {
			t.Errorf("wrote %s", written)
		}
	}
	dir := testkit.Folder(t, files)
	if message := runIn(t, dir, 2, "generate", "--schema=old/07_a.up.sql",
		"--workload=q.sql"); !strings.Contains(message, "--dir") {
		t.Error(message)
	}
	runIn(t, dir, 2, "generate", "--schema=old", "--workload=gone.sql", "--dir=new/deep")
	if _, err := os.Stat(filepath.Join(dir, "new")); err == nil {
		t.Error("a failed run left a folder")
	}
}

func TestTheTestCommand(t *testing.T) {
	dir := newProject(t)
	runIn(t, t.TempDir(), 1, "test")
	runIn(t, dir, 2, "test", "gone")
	if out := runIn(t, dir, 1, "test"); !strings.Contains(out, "expected/plan.txt is missing") {
		t.Error(out)
	}
	runIn(t, dir, 0, "test", "--update")
	runIn(t, dir, 0, "test")
}

func TestTheManualsTemplateOverride(t *testing.T) {
	dir := newProject(t)
	_, block, _ := strings.Cut(testkit.Read(t, "docs/templates.md"), "tablespace:\n\n```\n")
	block, _, _ = strings.Cut(block, "```")
	runIn(t, dir, 0, "templates", "house")
	testkit.WriteFiles(t, dir, testkit.Files{"house/fast.tmpl": block})
	if sql := runIn(t, dir, 0, "plan", "--templates=house", "--format=sql"); !strings.Contains(sql,
		" TABLESPACE fast;") {
		t.Error(sql)
	}
	testkit.WriteFiles(t, dir, testkit.Files{"house/index.tmpl": "{{ alone }}CREATE INDEKS;"})
	if message := runIn(t, dir, 2, "plan", "--templates=house"); !strings.Contains(message, "index.tmpl") {
		t.Error(message)
	}
}
