package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/golden"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
)

const fewRows = "--rows=5000"

// verdicts runs verify, and lists each finding's table and verdict.
func verdicts(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var report struct {
		Findings []struct{ Table, Verdict string }
	}
	if err := json.Unmarshal([]byte(runIn(t, dir, 0, append([]string{"verify", "--format=json"}, args...)...)),
		&report); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, finding := range report.Findings {
		found = append(found, finding.Table+" "+finding.Verdict)
	}
	return strings.Join(found, ", ")
}

func TestVerifyProvesEveryExample(t *testing.T) {
	pgtest.SkipIfShort(t)
	examples, err := golden.Find(filepath.Join(testkit.Root(t), "examples"))
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range examples {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			var report struct {
				Dialect  string
				Findings []struct {
					Message, Verdict string
					Why              string `json:"verdict_reason"`
					Steps            []struct{}
				}
			}
			if err := json.Unmarshal([]byte(runIn(t, example.Dir, 0, "verify", "--format=json", "--timeout=2m")),
				&report); err != nil {
				t.Fatal(err)
			}
			want := map[string]string{"postgres": "proven", "yugabyte": "not checked"}[report.Dialect]
			for _, finding := range report.Findings {
				if len(finding.Steps) > 0 && finding.Verdict != want {
					t.Errorf("%s: %s: %s", finding.Message, finding.Verdict, finding.Why)
				}
			}
		})
	}
}

func TestVerifyBaseCoversWhatGenerateHasJustWritten(t *testing.T) {
	pgtest.SkipIfShort(t)
	t.Parallel()
	dir := newProject(t)
	testkit.Commit(t, dir)
	if got := verdicts(t, dir, "--base=main"); got != "" {
		t.Errorf("an unchanged branch has %s", got)
	}
	testkit.WriteFiles(t, dir, testkit.Files{
		"app/m/001_notes.sql": "CREATE TABLE notes (id int PRIMARY KEY, author int);",
		"q.sql":               "SELECT id FROM users WHERE email = $1;\nSELECT id FROM notes WHERE author = $1;\n",
	})
	written := strings.Fields(runIn(t, dir, 0, "generate"))
	if got := verdicts(t, dir, "--base=main", fewRows); got != "public.notes proven, public.users proven" {
		t.Errorf("got %s", got)
	}
	edited := strings.Replace(testkit.ReadFiles(t, dir)[written[0]], "public.notes (author)", "public.notes (id)", 2)
	testkit.WriteFiles(t, dir, testkit.Files{written[0]: edited})
	if got := verdicts(t, dir, "--base=main", fewRows); got != "public.notes not checked, public.users proven" {
		t.Errorf("after an edit, got %s", got)
	}
}

func TestGenerateVerifiedWritesOnlyWhatIsProven(t *testing.T) {
	pgtest.SkipIfShort(t)
	t.Parallel()
	dir := newProject(t)
	testkit.WriteFiles(t, dir,
		testkit.Files{"data.sql": `INSERT INTO users SELECT n, 'user' || n FROM generate_series(1, 5000) n;
		INSERT INTO hits SELECT 1, '2026-01-01' FROM generate_series(1, 10);`})
	if written := runIn(t, dir, 0, "generate", "--verified", "--data=data.sql"); !strings.Contains(written, "users") ||
		strings.Contains(written, "hits") {
		t.Errorf("wrote %s", written)
	}
}

func TestVerifyOnAProvidedServer(t *testing.T) {
	pgtest.SkipIfShort(t)
	t.Parallel()
	server, err := pgserver.Start(t.Context(), pgserver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	dir, url := newProject(t), "--database-url="+server.Admin.URL()
	if got := verdicts(t, dir, url, fewRows); got != "public.hits proven, public.users proven" {
		t.Errorf("got %s", got)
	}
	if got := verdicts(t, dir, url, "--dialect=yugabyte",
		"--only=covering-index"); got != "public.hits not checked, public.users not checked" {
		t.Errorf("a YugabyteDB plan on PostgreSQL gave %s", got)
	}
	err = server.Admin.Exec(t.Context(), `DO $$ BEGIN
		ASSERT (SELECT count(*) FROM pg_database) = 3 AND NOT EXISTS (SELECT FROM pg_roles
			WHERE rolname LIKE 'schemagen%');
		ASSERT NOT EXISTS (SELECT FROM pg_class WHERE oid >= 16384); END $$`)
	if err != nil {
		t.Errorf("something is left on the server: %v", err)
	}
}

func TestVerifyRefusesBadInput(t *testing.T) {
	dir := newProject(t)
	for flag, want := range map[string]string{
		"--format=pdf": "unknown format", "--rows=-1": "--rows takes", "--data=none.sql": "none.sql",
		"--pg-bin=.":                         "holds no PostgreSQL server",
		"--database-url=user:secret@nowhere": "must look like postgres://",
	} {
		if got := runIn(t, dir, 2, "verify", flag); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: %s", flag, got)
		}
	}
	if got := runIn(t, dir, 0, "verify", "--dialect=yugabyte"); !strings.Contains(got, "pass --database-url") {
		t.Errorf("with no YugabyteDB server: %s", got)
	}
}

func TestAnInterruptedVerifyLeavesNothing(t *testing.T) {
	pgtest.SkipIfShort(t)
	if dir := os.Getenv("VERIFY_TEST_PROJECT"); dir != "" {
		os.Exit(run(t.Context(), []string{"-C", dir, "verify"}, os.Stdout, os.Stderr))
	}
	t.Parallel()
	// The server's user must be able to enter the folder, which it cannot do to a test's own.
	temp, err := os.MkdirTemp("", "verify-test-")
	if err != nil || os.Chmod(temp, 0o755) != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temp)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), "VERIFY_TEST_PROJECT="+newProject(t), "TMPDIR="+temp)
	progress, _ := child.StderrPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	last := ""
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if last = lines.Text(); last == "making up rows" {
			_ = child.Process.Signal(os.Interrupt)
		}
	}
	_ = child.Wait()
	if left, _ := os.ReadDir(temp); last != "schemagen: interrupted" || len(left) > 0 {
		t.Errorf("it ended with %q and left %v", last, left)
	}
}
