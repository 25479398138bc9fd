package setup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"schemagen/internal/config"
	"schemagen/internal/testkit"
)

const (
	table = "CREATE TABLE t (a int);\n"
	query = "SELECT a\nFROM t WHERE a = $1;\n"
)

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		files testkit.Files
		want  Project
	}{
		"sqlc over a migration folder": {
			testkit.Files{
				"svc/sqlc.yaml":    "sql:\n- &a {engine: postgresql, schema: ./m/, queries: [q/a.sql, gone.sql]}\n- {<<: *a, queries: q/b.sql}\n- {engine: mysql, schema: my.sql, queries: my.sql}",
				"svc/m/1_a.up.sql": table, "svc/q/a.sql": query, "svc/q/b.sql": query, "svc/my.sql": table,
			},
			Project{Dir: "svc/m", Runner: "golang-migrate", Workload: []string{"svc/q"}},
		},
		"sqlc over a dump, with migrations elsewhere": {
			testkit.Files{"sqlc.json": `{"packages": [{"schema": "s.sql", "queries": "q.sql"}]}`, "s.sql": table, "q.sql": query, "cmd/m/1_a.sql": "-- +goose Up\n"},
			Project{Schema: []string{"s.sql"}, Dir: "cmd/m", Runner: "goose", Workload: []string{"q.sql"}},
		},
		"two databases": {
			testkit.Files{
				"sqlc.yml":       "sql:\n- {schema: a/m, queries: a/q}\n- {schema: b/m, queries: b/q}",
				"a/m/1_a.up.sql": table, "a/m/2_a.up.sql": table, "a/q/1.sql": query, "b/m/1_a.up.sql": table, "b/q/1.sql": query, "b/q/2.sql": query,
			},
			Project{Dir: "b/m", Runner: "golang-migrate", Workload: []string{"b/q"}, Others: []string{"a/m"}},
		},
		"sqlc with globs, and a dump of a folder that another package reads in part": {
			testkit.Files{
				"sqlc.yml":     "sql:\n- {schema: db/m/1_a.sql, queries: a/q.sql}\n- {schema: db/schema.sql, queries: '*/q.sql'}",
				"db/m/1_a.sql": "-- +goose Up\n", "db/schema.sql": table, "a/q.sql": query, "b/q.sql": query,
			},
			Project{Schema: []string{"db/schema.sql"}, Dir: "db/m", Runner: "goose", Workload: []string{"*/q.sql"}},
		},
		"sqlc with DDL that follows the migrations": {
			testkit.Files{"sqlc.yml": "sql:\n- {schema: [m, more.sql], queries: q.sql}", "m/1_a.up.sql": table, "more.sql": table, "q.sql": query},
			Project{Schema: []string{"m", "more.sql"}, Dir: "m", Runner: "golang-migrate", Workload: []string{"q.sql"}},
		},
		"named queries beside test data": {
			testkit.Files{"schema.sql": table, "q/add.sql": "-- :name add! :!\nINSERT INTO t VALUES (:a)", "q/more/find.sql": "-- name: find\n" + query, "demo/rows.sql": query},
			Project{Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"q"}},
		},
		"scripts that run once": {
			testkit.Files{"schema.sql": table, "immigration.sql": query, "db/data-migrations/fill.sql": query, "scripts/fix.sql": query},
			Project{Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"immigration.sql"}},
		},
		"dbmate with its dump, seeds and fixtures": {
			testkit.Files{
				"db/migrations/1_a.sql": "-- migrate:up\n", "db/schema.sql": table, "db/seed.sql": "INSERT INTO t VALUES (1);",
				"app/#1: q/find.sql": query, "node_modules/x/q.sql": query, "test/q.sql": query, "docs/demo.sql": table,
			},
			Project{Schema: []string{"db/schema.sql"}, Dir: "db/migrations", Runner: "dbmate", Workload: []string{"app/#1: q"}},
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
			Project{Schema: []string{"schema.sql"}, Dir: "migrations", Runner: "sql", Workload: []string{"queries.sql"}},
		},
		"a runner that is only read": {
			testkit.Files{"db/m/1_a.sql": "-- +migrate Up\n"},
			Project{Schema: []string{"db/m"}, Dir: "db/schemagen", Runner: "sql"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := testkit.Folder(t, c.files)
			found, err := Find(root)
			if diff := cmp.Diff(c.want, found, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			if err := found.Write(root); err != nil {
				t.Fatal(err)
			}
			cfg, err := config.Load(root)
			read := Project{Schema: cfg.Schema, Workload: cfg.Workload, Dir: cfg.Dir, Runner: cfg.Runner, Others: found.Others}
			if diff := cmp.Diff(found, read, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Error(err, diff)
			}
			if err := found.Write(root); err == nil {
				t.Error("the settings file was overwritten")
			}
		})
	}
}

func TestFindNeedsASchema(t *testing.T) {
	if _, err := Find(testkit.Folder(t, testkit.Files{"q.sql": query})); err == nil || !strings.Contains(err.Error(), "pg_dump") {
		t.Errorf("got %v", err)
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
		project := Project{Schema: []string{name, name}, Workload: []string{name}, Dir: name, Runner: "sql", Others: []string{name}}
		testkit.WriteFiles(t, root, testkit.Files{config.FileName: project.Text()})
		cfg, err := config.Load(root)
		read := Project{Schema: cfg.Schema, Workload: cfg.Workload, Dir: cfg.Dir, Runner: cfg.Runner, Others: project.Others}
		if diff := cmp.Diff(project, read); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}
