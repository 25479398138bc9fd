package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
)

// framework is how to work with one of the applications in testdata/frameworks. Commands are split at spaces.
type framework struct {
	name, tool            string
	setUp, migrate, drive string
	// rollBack returns to the first migration. It is empty where the framework has no such command.
	rollBack []string
	// diffs maps each command that compares the models with the migrations or the database to what it
	// prints when they agree.
	diffs map[string]string
	// uses is part of the framework's own operation for an index.
	uses string
}

const typeORM = "tsx node_modules/typeorm/cli.js -d src/data-source.ts migration:"

var frameworks = []framework{
	{
		name: "rails", tool: "rails", migrate: "rake db:migrate", drive: "rake drive",
		rollBack: []string{"rake db:migrate VERSION=20260101000000"}, uses: "add_index :orders",
	},
	{
		name: "django", tool: "django-admin", migrate: "python manage.py migrate", drive: "python drive.py",
		rollBack: []string{"python manage.py migrate people 0001", "python manage.py migrate shop 0001"},
		diffs:    map[string]string{"python manage.py makemigrations --check --dry-run": "No changes detected"},
		uses:     "AddIndexConcurrently",
	},
	{
		name: "alembic", tool: "alembic", migrate: "alembic upgrade head", drive: "python models.py",
		rollBack: []string{"alembic downgrade 9f1c2ab07d34"},
		diffs:    map[string]string{"alembic check": "No new upgrade operations"}, uses: "op.create_index",
	},
	{
		name: "drizzle", tool: "drizzle-kit", setUp: "drizzle-kit generate", migrate: "drizzle-kit migrate",
		drive: "tsx src/drive.ts",
		diffs: map[string]string{
			"drizzle-kit generate": "No schema changes", "drizzle-kit push": "No changes detected",
		},
	},
	{
		name: "typeorm", tool: "typeorm", migrate: typeORM + "run", drive: "tsx src/drive.ts",
		rollBack: []string{"tsx src/revert.ts"},
		diffs:    map[string]string{typeORM + "generate --check src/migration/Next": "No changes in database schema"},
	},
}

// application is a copy of a framework's application, with its own database.
type application struct {
	*testing.T
	framework
	dir string
	// bin is the folder of the framework's tool, which also holds the interpreter that has its libraries.
	bin string
	db  *pgserver.Database
}

func (a application) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a application) try(command string) (string, error) {
	words := strings.Fields(command)
	if beside, err := exec.LookPath(filepath.Join(a.bin, words[0])); err == nil {
		words[0] = beside
	} else if beside, err := exec.LookPath(filepath.Join(a.bin, words[0]+"3")); err == nil {
		words[0] = beside
	}
	cmd := exec.CommandContext(a.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = a.dir, append(os.Environ(), "DATABASE_URL="+a.db.URL(), "DJANGO_SETTINGS_MODULE=settings",
		"PYTHONDONTWRITEBYTECODE=1")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (a application) run(command string) string {
	a.Helper()
	out, err := a.try(command)
	if err != nil {
		a.Fatalf("%s: %v\n%s", command, err, out)
	}
	return out
}

func (a application) psql(script string) string {
	a.Helper()
	out, err := a.db.Psql(a.Context(), script)
	a.must(err)
	return out
}

func (a application) read(name string) string {
	a.Helper()
	text, err := os.ReadFile(filepath.Join(a.dir, name))
	a.must(err)
	return string(text)
}

// schemagen returns the words on standard output, and standard error.
func (a application) schemagen(args ...string) (words []string, messages string) {
	a.Helper()
	var stdout, stderr strings.Builder
	if run(a.Context(), append([]string{"-C", a.dir}, args...), &stdout, &stderr) != 0 {
		a.Fatalf("%s: %s", args, &stderr)
	}
	return strings.Fields(stdout.String()), stderr.String()
}

var unstableInDump = regexp.MustCompile(`(?m)^(?:--.*|(?:CREATE|COMMENT ON) EXTENSION .*|)\n|_\d{5,}\b`)

func (a application) dump(db *pgserver.Database) string {
	a.Helper()
	dump, err := db.Dump(a.Context())
	a.must(err)
	return unstableInDump.ReplaceAllString(dump, "")
}

func (a application) expectSchema(want, when string) {
	a.Helper()
	if diff := cmp.Diff(want, a.dump(a.db)); diff != "" {
		a.Fatalf("%s:\n%s", when, diff)
	}
}

// undo rolls back the migrations among the files, by hand where the framework cannot, and deletes the new files.
func (a application) undo(files []string, original testkit.Files) {
	a.Helper()
	for _, command := range a.rollBack {
		a.run(command)
	}
	for _, name := range slices.Backward(files) {
		if strings.Contains(name, "/down/") {
			a.psql(a.read(name) + "DELETE FROM drizzle.__drizzle_migrations WHERE id > 1;")
		}
		a.must(os.Remove(filepath.Join(a.dir, name)))
	}
	testkit.WriteFiles(a, a.dir, original)
}

// declare puts each printed declaration where a comment in the models marks the place that its instruction names.
func (a application) declare(messages string, models testkit.Files) {
	marker := regexp.MustCompile(`(?m)^ *(?:#|//) declare (\S+)$`)
	edited, instruction := maps.Clone(models), ""
	maps.DeleteFunc(edited, func(_, text string) bool { return !marker.MatchString(text) })
	for line := range strings.Lines(messages) {
		if !strings.HasPrefix(line, "    ") {
			instruction = line
			continue
		}
		for name, text := range edited {
			edited[name] = marker.ReplaceAllStringFunc(text, func(mark string) string {
				if strings.Contains(instruction, " "+marker.FindStringSubmatch(mark)[1]) {
					return line + mark
				}
				return mark
			})
		}
	}
	testkit.WriteFiles(a, a.dir, edited)
}

// TestFrameworks takes an application from a database URL to a migration and back, with the real framework.
func TestFrameworks(t *testing.T) {
	pgtest.SkipIfShort(t)
	settings := map[string]string{"shared_preload_libraries": "pg_stat_statements"}
	server, err := pgserver.Start(t.Context(), pgserver.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	for _, f := range frameworks {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			a := newApplication(t, f, server)
			original := testkit.ReadFiles(t, a.dir)
			if modules := filepath.Join(a.bin, ".."); filepath.Base(modules) == "node_modules" {
				a.must(os.Symlink(modules, filepath.Join(a.dir, "node_modules")))
			}
			if a.setUp != "" {
				a.run(a.setUp)
				original["db/migrations/meta/_journal.json"] = a.read("db/migrations/meta/_journal.json")
			}
			a.run(a.migrate)
			a.fromURLToMigration(original)
			a.carriesAnyStep(original)
		})
	}
}

func newApplication(t *testing.T, f framework, server *pgserver.Server) application {
	a := application{T: t, framework: f, dir: testkit.Folder(t, testkit.ReadFiles(t, "testdata/frameworks/"+f.name))}
	tool, err := filepath.EvalSymlinks(testkit.Tool(t, f.tool))
	a.must(err)
	if top, _, isPackage := strings.Cut(tool, "/node_modules/"); isPackage {
		tool = top + "/node_modules/.bin/" + f.tool
	}
	a.bin = filepath.Dir(tool)
	a.db, err = server.CreateDatabase(t.Context())
	a.must(err)
	return a
}

func (a application) fromURLToMigration(original testkit.Files) {
	a.psql(testkit.Read(a, "cmd/schemagen/testdata/frameworks/data.sql") + "CREATE EXTENSION pg_stat_statements;")
	a.run(a.drive)
	a.psql(strings.Repeat("SELECT * FROM readers WHERE email ILIKE '%der777@%';", 20))
	before := a.dump(a.db)
	a.schemagen("init", "--database-url", a.db.URL())
	files, messages := a.schemagen("generate")
	texts := ""
	for _, name := range files {
		texts += a.read(name)
	}
	if !strings.Contains(messages, "for the "+a.name+" runner") || !strings.Contains(texts, a.uses) ||
		strings.Contains(messages, "warning") {
		a.Fatalf("want the framework's own form, and no warning:\n%s%s", messages, texts)
	}
	a.expectNothingToWrite()

	if script := files[0]; strings.HasSuffix(script, ".psql") {
		if out, err := a.try(a.migrate); err == nil || !strings.Contains(messages, "psql -f "+script) {
			a.Fatalf("a large table was indexed without the script: %s", out)
		}
		a.psql(a.read(script))
	} else {
		// As after a failed attempt, one index is there already.
		a.psql(regexp.MustCompile("CREATE INDEX CONCURRENTLY IF NOT EXISTS .*?;").FindString(texts))
	}
	a.run(a.migrate)
	const built = `SELECT count(*) FROM pg_index JOIN pg_class ON oid = indrelid
		WHERE indisvalid AND NOT indisprimary AND relname IN ('orders', 'readers')`
	if count := a.psql(built); count != "4\n" {
		a.Fatalf("indexes built: %s", count)
	}
	after := a.dump(a.db)
	a.declare(messages, original)
	for command, agrees := range a.diffs {
		if out := a.run(command); !strings.Contains(out, agrees) {
			a.Errorf("%s: %s", command, out)
		}
	}
	a.expectSchema(after, "after the framework's comparison")
	a.schemagen("capture", "--database-url", a.db.URL())
	a.expectNothingToWrite()
	a.undo(files, original)
	a.expectSchema(before, "after the rollback")
}

func (a application) expectNothingToWrite(args ...string) {
	a.Helper()
	files, messages := a.schemagen(append([]string{"generate"}, args...)...)
	if len(files) > 0 || strings.Contains(messages, "warning") {
		a.Fatalf("a second run wrote %s: %s", files, messages)
	}
}

// carriesAnyStep compares the framework's run of other patterns' steps, and of awkward names, with psql's.
func (a application) carriesAnyStep(original testkit.Files) {
	args := []string{"--allow=all", "--stats=", fixedClock}
	for _, name := range []string{"examples/trucks", "examples/audiences", "internal/generate/testdata/awkward-names"} {
		a.psql(testkit.Read(a, name+"/schema.sql"))
		dir := filepath.Join(testkit.Root(a), name)
		args = append(args, "--schema="+dir+"/schema.sql", "--workload="+dir+"/workload.sql")
	}
	before := a.dump(a.db)
	direct, err := a.db.Clone(a.Context())
	a.must(err)
	_, err = direct.Psql(a.Context(), runIn(a.T, a.dir, 0, append([]string{"plan", "--format=sql"}, args...)...))
	a.must(err)

	files, _ := a.schemagen(append([]string{"generate"}, args...)...)
	a.expectNothingToWrite(args...)
	a.run(a.migrate)
	a.expectSchema(a.dump(direct), "after the steps")
	a.undo(files, original)
	a.expectSchema(before, "after the steps' rollback")
}
