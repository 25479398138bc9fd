package base_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/internal/base"
	"schemagen/internal/config"
	"schemagen/internal/testkit"
)

const (
	schema   = "CREATE TABLE old (id int PRIMARY KEY, email text); CREATE TABLE new (id int PRIMARY KEY, email text);"
	oldQuery = "SELECT id FROM old WHERE email = $1;\nSELECT nonsense FROM;\n"
	newQuery = "SELECT id FROM new WHERE email = $1;\n"
)

// branch returns a project, in a subfolder of its repository, on a branch that has just left main.
func branch(t *testing.T, settings string) string {
	t.Helper()
	top := testkit.Folder(t, testkit.Files{
		"app/schemagen.yaml": settings, "db/schema.sql": schema, "app/q/old.sql": oldQuery, ".gitignore": "ignored.sql",
	})
	testkit.Commit(t, top)
	testkit.Run(t, top, "git", "checkout", "--quiet", "-b", "work")
	return filepath.Join(top, "app")
}

// introduced lists the tables of the findings, and then the files with statements not understood.
func introduced(t *testing.T, root string) string {
	t.Helper()
	cfg, err := config.Load(root)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := base.Run(cfg, "main")
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, finding := range plan.Findings {
		found = append(found, finding.Table)
	}
	for _, skip := range plan.Skipped {
		found = append(found, skip.File)
	}
	return strings.Join(found, " ")
}

func TestOnlyWhatTheBranchIntroducesIsReported(t *testing.T) {
	const settings = "schema: ../db/schema.sql\ndir: migrations\nworkload: "
	for name, c := range map[string]struct {
		workload string
		changes  testkit.Files
		want     string
	}{
		"no change":   {"q", nil, ""},
		"lines moved": {"q", testkit.Files{"q/old.sql": newQuery + oldQuery}, "public.new"},
		"a new file in a glob": {"'**/*.sql'", testkit.Files{"q/new.sql": newQuery + "nonsense;"},
			"public.new q/new.sql"},
		"a new file by name":     {"[q, new.sql]", testkit.Files{"new.sql": newQuery}, "public.new"},
		"a file that git misses": {"[q, ignored.sql]", testkit.Files{"ignored.sql": newQuery}, ""},
		"moved inputs": {"q", testkit.Files{"schemagen.yaml": settings + "moved.sql",
			"moved.sql": newQuery + "SELECT id FROM old WHERE email = $1;"}, "public.new"},
		"an old query restyled": {"q",
			testkit.Files{"q/old.sql": "select id -- who\nfrom OLD where email=:email;\nSELECT nonsense FROM;"}, ""},
		"a new query for an old finding": {"q",
			testkit.Files{"q/new.sql": "SELECT id FROM old WHERE email = ANY ($1);"}, "public.old"},
		"no queries before": {"first.sql", testkit.Files{"first.sql": newQuery}, "public.new"},
	} {
		t.Run(name, func(t *testing.T) {
			root := branch(t, settings+c.workload)
			testkit.WriteFiles(t, root, c.changes)
			status := testkit.Run(t, root, "git", "status", "--porcelain")
			if got := introduced(t, root); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if after := testkit.Run(t, root, "git", "status", "--porcelain"); after != status {
				t.Errorf("the work tree changed:\n%s", after)
			}
		})
	}
}

func TestAFixOnMainIsNotBlamedOnTheBranch(t *testing.T) {
	root := branch(t, "schema: ../db\nworkload: q")
	testkit.Run(t, root, "git", "checkout", "--quiet", "main")
	testkit.WriteFiles(t, root, testkit.Files{"../db/schema.sql": schema + "CREATE UNIQUE INDEX ON old (email);"})
	testkit.Commit(t, filepath.Dir(root))
	testkit.Run(t, root, "git", "checkout", "--quiet", "work")
	if got := introduced(t, root); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestABadRefIsAnErrorAndLeavesNothing(t *testing.T) {
	root, temp := branch(t, ""), t.TempDir()
	t.Setenv("TMPDIR", temp)
	for _, ref := range []string{"no-such-branch", "--output=x"} {
		if _, err := base.Run(config.Config{Root: root}, ref); err == nil ||
			!strings.Contains(err.Error(), "no such commit") {
			t.Errorf("%s: got %v", ref, err)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAnOldFindingUncoversNothingNew(t *testing.T) {
	// The query's index would serve the foreign key too, so the base has no finding for that.
	root := testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "schema: schema.sql\nworkload: q.sql",
		"schema.sql": "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (parent_id int REFERENCES " +
			"parent, note text);",
		"q.sql": "SELECT note FROM child WHERE parent_id = $1; DELETE FROM parent WHERE id = $1;",
	})
	testkit.Commit(t, root)
	if got := introduced(t, root); got != "" {
		t.Errorf("an unchanged tree introduces %q", got)
	}
}

func TestAnAddedIndexThatNoQueryUsesIsReported(t *testing.T) {
	const use = "SELECT id FROM new WHERE lower(email) = $1;"
	for _, c := range []struct{ ddl, query, want string }{
		{"CREATE INDEX ON new (lower(email))", "", "public.new"},
		{"CREATE INDEX ON new (lower(email))", use, ""},
		{"CREATE INDEX ON new (lower(email)); CREATE INDEX ON new (email)", use, "public.new"},
		{"CREATE UNIQUE INDEX ON new (email)", "", ""},
		{"ALTER TABLE new ADD old_id int REFERENCES old; CREATE INDEX ON new (old_id)", "DELETE FROM old", ""},
	} {
		root := branch(t, "schema: ../db/schema.sql\nworkload: q")
		for name, text := range map[string]string{"../db/schema.sql": schema + c.ddl, "q/old.sql": oldQuery + c.query} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got := introduced(t, root); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.ddl, c.query, got, c.want)
		}
	}
}
