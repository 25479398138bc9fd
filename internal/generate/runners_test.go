package generate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// project is generated migrations in root/dir, and the database to run them on.
type project struct {
	t         *testing.T
	root, dir string
	db        *pgserver.Database
}

func (p project) run(tool string, args ...string) {
	p.t.Helper()
	testkit.Run(p.t, p.root, tool, args...)
}

func (p project) files(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(p.root, p.dir, pattern))
	return names
}

func (p project) psql(names []string) {
	p.t.Helper()
	for _, name := range names {
		script, err := os.ReadFile(name)
		if err == nil {
			_, err = p.db.Psql(p.t.Context(), string(script))
		}
		if err != nil {
			p.t.Fatal(name, err)
		}
	}
}

// byHand rolls back as users of a runner with no down command do.
func byHand(pattern string) func(project) {
	return func(p project) {
		names := p.files(pattern)
		slices.Reverse(names)
		p.psql(names)
	}
}

// likePrisma sends each file whole. Prisma's own engine is a download from outside the package registries.
func likePrisma(p project) {
	for _, name := range p.files("*/migration.sql") {
		script, err := os.ReadFile(name)
		if err == nil {
			err = p.db.Exec(p.t.Context(), string(script))
		}
		if err != nil {
			p.t.Fatal(name, err)
		}
	}
}

// likeFlyway runs each script statement by statement, in a transaction unless its settings say no.
func likeFlyway(p project) {
	files := testkit.ReadFiles(p.t, filepath.Join(p.root, p.dir))
	for i := range p.files("V*.sql") {
		name := filepath.Base(p.files(fmt.Sprintf("V%d__*.sql", i+1))[0])
		script, settings := files[name], files[name+".conf"]
		if !strings.Contains(settings, "executeInTransaction=false") {
			script = "BEGIN;\n" + script + "COMMIT;\n"
		}
		_, err := p.db.Psql(p.t.Context(), script)
		if err != nil || strings.Contains(script, "${") != strings.Contains(settings, "placeholderReplacement=false") {
			p.t.Fatal(name, settings, err)
		}
	}
}

// undoFlyway runs the down files by hand. Their versions have no padding, so their names do not sort.
func undoFlyway(p project) {
	for version := len(p.files("V*.sql")); version > 0; version-- {
		p.psql(p.files(fmt.Sprintf("down/%d__*.psql", version)))
	}
}

var realRunners = []struct {
	name, tool, dir string
	up, down        func(project)
}{
	{
		"goose", "goose", "migrations",
		func(p project) { p.run("goose", "-dir", p.dir, "postgres", p.db.URL(), "up") },
		func(p project) { p.run("goose", "-dir", p.dir, "postgres", p.db.URL(), "reset") },
	},
	{
		"golang-migrate", "migrate", "migrations",
		func(p project) { p.run("migrate", "-path", p.dir, "-database", p.db.URL(), "up") },
		func(p project) { p.run("migrate", "-path", p.dir, "-database", p.db.URL(), "down", "-all") },
	},
	{
		"dbmate", "dbmate", "db/migrations",
		func(p project) { p.run("dbmate", "--url", p.db.URL(), "--no-dump-schema", "migrate") },
		func(p project) {
			for range p.files("*.sql") {
				p.run("dbmate", "--url", p.db.URL(), "--no-dump-schema", "rollback")
			}
		},
	},
	{
		"atlas", "atlas", "migrations",
		func(p project) { p.run("atlas", "migrate", "apply", "--url", p.db.URL(), "--allow-dirty") },
		byHand("down/*.sql"),
	},
	{"prisma", "psql", "migrations", likePrisma, byHand("*/down.sql")},
	{"flyway", "psql", "migrations", likeFlyway, undoFlyway},
	{
		"supabase", "supabase", "supabase/migrations",
		func(p project) { p.run("supabase", "migration", "up", "--yes", "--db-url", p.db.URL()) },
		byHand("down/*.sql"),
	},
	{"sql", "psql", "migrations", func(p project) { p.psql(p.files("*.sql")) }, byHand("down/*.sql")},
}

// TestRealRunners has each installed runner apply and roll back each example's migrations, and
// compares with the plan's steps applied directly. Prisma and Flyway are only imitated.
func TestRealRunners(t *testing.T) {
	for _, setting := range []string{"ATLAS_NO_UPDATE_NOTIFIER", "ATLAS_NO_ANON_TELEMETRY", "DO_NOT_TRACK",
		"SUPABASE_NO_UPDATE_NOTIFIER"} {
		t.Setenv(setting, "1")
	}
	eachPlan(t, func(t *testing.T, cfg config.Config, plan *pipeline.Plan) {
		db := pgtest.Database(t)
		var schema strings.Builder
		in, err := pipeline.Load(cfg)
		if err != nil {
			t.Fatal(err)
		}
		for _, statement := range in.Schema {
			schema.WriteString(statement.Text + "\n;\n")
		}
		db.MustScript(schema.String())
		before := dump(t, db.Database)
		db.Conn.Close(t.Context())
		direct := clone(t, db.Database)
		applyDirectly(t, direct, plan)
		after := dump(t, direct)

		for _, r := range realRunners {
			t.Run(r.name, func(t *testing.T) {
				testkit.Tool(t, r.tool)
				p := project{t: t, root: write(t, cfg, plan, r.name, r.dir), dir: r.dir, db: clone(t, db.Database)}
				r.up(p)
				if diff := cmp.Diff(after, dump(t, p.db)); diff != "" {
					t.Fatalf("after up:\n%s", diff)
				}
				r.down(p)
				if diff := cmp.Diff(withoutExtensions(before), withoutExtensions(dump(t, p.db))); diff != "" {
					t.Fatalf("after down:\n%s", diff)
				}
			})
		}
	})
}

func applyDirectly(t *testing.T, db *pgserver.Database, plan *pipeline.Plan) {
	t.Helper()
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			if err := db.Exec(t.Context(), step.Up); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func clone(t *testing.T, db *pgserver.Database) *pgserver.Database {
	t.Helper()
	copied, err := db.Clone(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = copied.Drop(t.Context()) })
	return copied
}

var (
	// dumpNoise includes the OID that ends the name of an index made at run time.
	dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|)\n|_\d{5,}\b`)
	extension = regexp.MustCompile(`(?m)^(CREATE|COMMENT ON) EXTENSION .*\n`)
)

// dump leaves out the runners' own records.
func dump(t *testing.T, db *pgserver.Database) string {
	t.Helper()
	pgDump, err := db.Server.Tool("pg_dump")
	if err != nil {
		t.Skip(err)
	}
	return dumpNoise.ReplaceAllString(testkit.Run(t, "", pgDump, "--schema-only", "--dbname", db.URL(),
		"--exclude-table=goose_db_version*|schema_migrations",
		"--exclude-schema=atlas_schema_revisions|supabase_migrations"), "")
}

func withoutExtensions(dump string) string {
	return extension.ReplaceAllString(dump, "")
}

// TestARetryKeepsTheBuiltIndexesAndStopsAtAnInvalidOne makes the second of three builds fail halfway.
func TestARetryKeepsTheBuiltIndexesAndStopsAtAnInvalidOne(t *testing.T) {
	const schema = `CREATE TABLE a (id int PRIMARY KEY, x uuid); CREATE TABLE b (id int PRIMARY KEY, x uuid);
		CREATE TABLE c (id int PRIMARY KEY, x uuid);`
	cfg := config.Config{Schema: []string{"s.sql"}, Workload: []string{"q.sql"}, Root: testkit.Folder(t, testkit.Files{
		"s.sql": schema,
		"q.sql": "SELECT id FROM a WHERE x = $1; SELECT id FROM b WHERE x = $1; SELECT id FROM c WHERE x = $1;",
	})}
	plan, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	plan.Findings[1].Steps[0].Up = "CREATE UNIQUE INDEX CONCURRENTLY b_x_idx ON public.b (x);"
	for name, command := range map[string]func(url string) []string{
		"goose": func(url string) []string { return []string{"-dir", "migrations", "postgres", url, "up"} },
		"atlas": func(url string) []string { return []string{"migrate", "apply", "--url", url, "--allow-dirty"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("ATLAS_NO_UPDATE_NOTIFIER", "1")
			t.Setenv("ATLAS_NO_ANON_TELEMETRY", "1")
			tool, db, root := testkit.Tool(t, name), pgtest.Database(t), write(t, cfg, plan, name, "migrations")
			if files := (project{root: root, dir: "migrations"}).files("*.sql"); len(files) != 1 {
				t.Fatal(files)
			}
			db.MustExec(schema + "INSERT INTO b SELECT generate_series(1, 2), md5('')::uuid;")
			for _, want := range []string{"could not create unique index", "b_x_idx"} {
				attempt := exec.CommandContext(t.Context(), tool, command(db.URL())...)
				attempt.Dir = root
				if out, err := attempt.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
					t.Fatalf("want a failure with %q: %v\n%s", want, err, out)
				}
				db.MustExec("DELETE FROM b")
			}
			db.MustExec("DROP INDEX b_x_idx")
			testkit.Run(t, root, name, command(db.URL())...)
			const built = `SELECT count(*) FROM pg_index WHERE indisvalid AND indexrelid::regclass::text LIKE '%\_idx'`
			if got := db.MustRows(built); got[0] != "3" {
				t.Errorf("%s valid indexes", got)
			}
		})
	}
}
