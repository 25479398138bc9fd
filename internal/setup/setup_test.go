package setup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/testkit"
)

const (
	table = "CREATE TABLE t (a int);\n"
	query = "SELECT a\nFROM t WHERE a = $1;\n"

	header     = workload.CaptureHeader + "\n"
	statistics = `{"tables": [{"schema": "public", "name": "t", "rows": 1}]}`
)

var ignored = []cmp.Option{cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Project{}, "Note")}

func withCapture(files testkit.Files) testkit.Files {
	files["c/schema.sql"] = header + table + "CREATE TABLE public.django_migrations ();"
	files["c/workload.sql"], files["c/stats.json"] = header+query, statistics
	return files
}

func fromCapture(dir, runner string, others ...string) Project {
	return Project{
		Schema: []string{"c/schema.sql"}, Workload: []string{"c/workload.sql"}, Stats: "c/stats.json",
		Dir: dir, Runner: runner, Others: others,
	}
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		files testkit.Files
		want  Project
	}{
		"sqlc over a migration folder": {
			testkit.Files{
				"svc/sqlc.yaml": "sql:\n- &a {engine: postgresql, schema: ./m/, queries: [q/a.sql, gone.sql]}\n- " +
					"{<<: *a, queries: q/b.sql}\n- {engine: mysql, schema: my.sql, queries: my.sql}",
				"svc/m/1_a.up.sql": table, "svc/q/a.sql": query, "svc/q/b.sql": query, "svc/my.sql": table,
			},
			Project{Dir: "svc/m", Runner: "golang-migrate", Workload: []string{"svc/q"}},
		},
		"sqlc over a dump, with migrations elsewhere": {
			testkit.Files{
				"sqlc.json": `{"packages": [{"schema": "s.sql", "queries": "q.sql"}]}`, "s.sql": table, "q.sql": query,
				"cmd/m/1_a.sql": "-- +goose Up\n",
			},
			Project{Schema: []string{"s.sql"}, Dir: "cmd/m", Runner: "goose", Workload: []string{"q.sql"}},
		},
		"two databases": {
			testkit.Files{
				"sqlc.yml":       "sql:\n- {schema: a/m, queries: a/q}\n- {schema: b/m, queries: b/q}",
				"a/m/1_a.up.sql": table, "a/m/2_a.up.sql": table, "a/q/1.sql": query, "b/m/1_a.up.sql": table,
				"b/q/1.sql": query, "b/q/2.sql": query,
			},
			Project{Dir: "b/m", Runner: "golang-migrate", Workload: []string{"b/q"}, Others: []string{"a/m"}},
		},
		"sqlc with globs, and a dump of a folder that another package reads in part": {
			testkit.Files{
				"sqlc.yml": "sql:\n- {schema: db/m/1_a.sql, queries: a/q.sql}\n- {schema: db/schema.sql, " +
					"queries: '*/q.sql'}",
				"db/m/1_a.sql": "-- +goose Up\n", "db/schema.sql": table, "a/q.sql": query, "b/q.sql": query,
			},
			Project{Schema: []string{"db/schema.sql"}, Dir: "db/m", Runner: "goose", Workload: []string{"*/q.sql"}},
		},
		"sqlc with DDL that follows the migrations": {
			testkit.Files{
				"sqlc.yml": "sql:\n- {schema: [m, more.sql], queries: q.sql}", "m/1_a.up.sql": table, "more.sql": table,
				"q.sql": query,
			},
			Project{Schema: []string{"m", "more.sql"}, Dir: "m", Runner: "golang-migrate", Workload: []string{"q.sql"}},
		},
		"named queries beside test data": {
			testkit.Files{
				"schema.sql": table, "q/add.sql": "-- :name add! :!\nINSERT INTO t VALUES (:a)",
				"q/more/find.sql": "-- name: find\n" + query, "demo/rows.sql": query,
			},
			Project{Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"q"}},
		},
		"scripts that run once": {
			testkit.Files{
				"schema.sql": table, "immigration.sql": query, "db/data-migrations/fill.sql": query,
				"scripts/fix.sql": query,
			},
			Project{
				Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"immigration.sql"},
			},
		},
		"dbmate with its dump, seeds and fixtures": {
			testkit.Files{
				"db/migrations/1_a.sql": "-- migrate:up\n", "db/schema.sql": table,
				"db/seed.sql":        "INSERT INTO t VALUES (1);",
				"app/#1: q/find.sql": query, "node_modules/x/q.sql": query, "test/q.sql": query, "docs/demo.sql": table,
			},
			Project{
				Schema: []string{"db/schema.sql"}, Dir: "db/migrations", Runner: "dbmate",
				Workload: []string{"app/#1: q"},
			},
		},
		"prisma": {
			testkit.Files{"prisma/migrations/0_init/migration.sql": table, "prisma/sql/find.sql": query},
			Project{Dir: "prisma/migrations", Runner: "prisma", Workload: []string{"prisma/sql"}},
		},
		"flyway by year, with no queries": {
			testkit.Files{"db/migration/2025/V1__a.sql": table, "db/migration/2026/V2__b.sql": table},
			Project{Dir: "db/migration", Runner: "flyway"},
		},
		"two plain files": {
			testkit.Files{"schema.sql": table, "queries.sql": query},
			Project{
				Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"queries.sql"},
			},
		},
		"a runner that is only read": {
			testkit.Files{"db/m/1_a.sql": "-- +migrate Up\n"},
			Project{Schema: []string{"db/m"}, Dir: "db/schemagen", Runner: "sql"},
		},
		"one file with tables and queries": {
			testkit.Files{"app.sql": table + query, "views.sql": table + "CREATE VIEW v AS\n" + query},
			Project{
				Schema: []string{"app.sql", "views.sql"}, Dir: "migrations", Runner: "sql",
				Workload: []string{"app.sql"},
			},
		},
		"the queries of the smaller of two databases": {
			testkit.Files{
				"a/m/1_a.up.sql": "CREATE TABLE u (a int);", "a/m/2_a.up.sql": "", "a/m/3_a.up.sql": "",
				"b/m/1_a.up.sql": table,
				"a/q.sql":        "SELECT a FROM u;", "a/one.sql": query, "sql/two.sql": query,
			},
			Project{
				Dir: "b/m", Runner: "golang-migrate", Workload: []string{"a/one.sql", "sql"}, Others: []string{"a/m"},
			},
		},
		"an earlier capture, and another tool's stats.json": {
			testkit.Files{
				"m/1_a.up.sql": table, "stats.json": `{"assets": []}`, "db/stats.json": statistics,
				"db/workload.sql": header + query,
			},
			Project{Dir: "m", Runner: "golang-migrate", Workload: []string{"db/workload.sql"}, Stats: "db/stats.json"},
		},
		"rails with structure.sql": {
			testkit.Files{"db/structure.sql": table, "db/migrate/1_a.rb": "class A < ActiveRecord::Migration[7.1]"},
			Project{Schema: []string{"db/structure.sql"}, Dir: "db/migrate", Runner: "rails"},
		},
		"a capture and no framework": {withCapture(testkit.Files{"old.sql": table}), fromCapture("migrations", "sql")},
		"django below the top, beside a larger folder of another database": {
			withCapture(testkit.Files{
				"src/manage.py": "import django", "env/pyvenv.cfg": "", "env/x/manage.py": "import django",
				"m/1_a.up.sql": "CREATE TABLE u (a int);",
			}),
			fromCapture("src", "django", "m"),
		},
		"flask, whose manage.py is not Django's": {
			withCapture(testkit.Files{"manage.py": "import flask", "migrations/script.py.mako": ""}),
			fromCapture("migrations/versions", "alembic"),
		},
		"drizzle with no migration yet": {
			withCapture(testkit.Files{"db/drizzle.config.ts": `{dialect: "postgresql", out: './out'}`}),
			fromCapture("db/out", "drizzle"),
		},
		"typeorm with no migration yet": {
			withCapture(testkit.Files{
				"src/data-source.ts": `{type: "postgres", entities, migrations: ["dist/db/*.js"]}`,
			}),
			fromCapture("src/db", "typeorm"),
		},
		"prisma 8": {
			withCapture(testkit.Files{"migrations/app/20260515T1200_init/ops.json": "[]"}),
			fromCapture("schemagen", "sql"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := testkit.Folder(t, c.files)
			found, err := Find(root)
			if diff := cmp.Diff(c.want, found, ignored...); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			if err := found.Write(root); err != nil {
				t.Fatal(err)
			}
			cfg, err := config.Load(root)
			read := Project{
				Schema: cfg.Schema, Workload: cfg.Workload, Dir: cfg.Dir, Runner: cfg.Runner, Stats: cfg.Stats,
			}
			read.Others = found.Others
			if diff := cmp.Diff(found, read, ignored...); err != nil || diff != "" {
				t.Error(err, diff)
			}
			if err := found.Write(root); err == nil {
				t.Error("the settings file was overwritten")
			}
		})
	}
}

func TestFindNeedsASchema(t *testing.T) {
	for _, files := range []testkit.Files{
		{"q.sql": query},
		{"db/schema.rb": "", "db/migrate/1_a.rb": "class A < ActiveRecord::Migration[7.1]"},
	} {
		if _, err := Find(testkit.Folder(t, files)); err == nil || !strings.Contains(err.Error(), "pg_dump") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzAnyPathSurvivesTheSettingsFile(f *testing.F) {
	for _, seed := range []string{"db/*.sql", "#1: q", "no", "a\nb: c", " x ", "~"} {
		f.Add(seed)
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || !utf8.ValidString(name) || strings.Contains(name, "\x00") {
			return
		}
		project := Project{
			Schema: []string{name, name}, Workload: []string{name}, Dir: name, Runner: "sql", Others: []string{name},
		}
		testkit.WriteFiles(t, root, testkit.Files{config.FileName: project.Text()})
		cfg, err := config.Load(root)
		read := Project{
			Schema: cfg.Schema, Workload: cfg.Workload, Dir: cfg.Dir, Runner: cfg.Runner, Others: project.Others,
		}
		if diff := cmp.Diff(project, read); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}
