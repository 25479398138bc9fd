package runner_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner"
	"schemagen/internal/testkit"
)

const (
	gooseUp  = "-- +goose Up\n"
	dbmateUp = "-- migrate:up\n"
)

func empty(names ...string) testkit.Files {
	files := testkit.Files{}
	for _, name := range names {
		files[name] = ""
	}
	return files
}

// replayed lists a history's files, then its gaps after a "!".
func replayed(t *testing.T, root string, paths []string, dir string) string {
	t.Helper()
	history, err := runner.Read(root, paths, dir, "")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range history.Files {
		names = append(names, file.Path)
	}
	for _, skip := range history.Skipped {
		names = append(names, "!"+skip.File)
	}
	return strings.Join(names, " ")
}

func TestEachRunnerIsDetectedAndReadInItsOwnOrder(t *testing.T) {
	for _, c := range []struct {
		runner, dir string
		files       testkit.Files
		want        string
	}{
		{
			"golang-migrate", "m", empty("10_b.up.sql", "10_b.down.sql", "9_a.up.sql", "seed.sql"),
			"9_a.up.sql 10_b.up.sql !seed.sql",
		},
		{
			"goose", "m", testkit.Files{"10_b.sql": gooseUp, "9_a.sql": "-- +GOOSE UP\r\n", "11_c.go": "",
				"11_c_test.go": "", "embed.go": ""}, "9_a.sql 10_b.sql !11_c.go",
		},
		{"dbmate", "m", testkit.Files{"10_b.sql": dbmateUp, "9_a.sql": dbmateUp}, "10_b.sql 9_a.sql"},
		{
			"flyway", "m", empty("R__view.sql", "V1_10__d.sql", "V1.7__b.sql", "V1__a.sql", "old/V1.9__c.sql",
				"U1__a.sql", "afterMigrate.sql", "V2__E.java"),
			"V1__a.sql V1.7__b.sql old/V1.9__c.sql V1_10__d.sql R__view.sql !V2__E.java",
		},
		{"flyway", "m", empty("V1__a.sql", "V2__b.sql", "B2__all.sql", "V3__c.sql"), "B2__all.sql V3__c.sql"},
		{
			"atlas", "m", testkit.Files{"atlas.sum": "", "1_a.sql": "", "2_all.sql": "-- atlas:checkpoint\n",
				"3_c.sql": ""}, "2_all.sql 3_c.sql",
		},
		{"golang-migrate", "m", empty("atlas.sum", "1_a.up.sql", "1_a.down.sql"), "1_a.up.sql"},
		{
			"prisma", "m", empty("20260101000000_b/migration.sql", "20260101000000_b/down.sql", "0_init/migration.sql"),
			"0_init/migration.sql 20260101000000_b/migration.sql",
		},
		{"supabase", "supabase/migrations", empty("2_b.sql", "1_a.sql", "down/2_b.sql"), "1_a.sql 2_b.sql"},
		{"sql", "m", empty("1_a_up.sql", "1_a_down.sql", "2_scale_down.sql"), "1_a_up.sql 2_scale_down.sql"},
		{
			"sql", "m", empty("1_a.sql", "1_a.rollback.sql", "2_b.sql", "2_b_rollback.sql", "3_allow_rollback.sql"),
			"1_a.sql 2_b.sql 3_allow_rollback.sql",
		},
		{"migratus", "m", empty("1-a.up.sql", "1-a.down.sql", "2-b.edn"), "1-a.up.sql !2-b.edn"},
		{"sql", "m", empty("1-a.up.sql", "2_b.sql"), "1-a.up.sql 2_b.sql"},
		{"drizzle", "m", empty("0000_a.sql", "meta/_journal.json"), "0000_a.sql"},
		{
			"postgrator", "m", empty("001.do.a.sql", "001.undo.a.sql", "002.do.sql", "002.undo.sql"),
			"001.do.a.sql 002.do.sql",
		},
		{
			"diesel", "m", empty("2024-01-01-000000_a/up.sql", "2024-01-01-000000_a/down.sql"),
			"2024-01-01-000000_a/up.sql",
		},
		{"node-pg-migrate", "m", testkit.Files{"1_a.sql": "-- Up Migration\n"}, "1_a.sql"},
		{"sql", "m", empty("10_b.sql", "9_a.sql", "down/10_b.sql", "9_a.down.sql"), "9_a.sql 10_b.sql"},
	} {
		t.Run(c.runner, func(t *testing.T) {
			root := t.TempDir()
			testkit.WriteFiles(t, filepath.Join(root, c.dir), c.files)
			if folder, err := runner.Open(root, c.dir, ""); err != nil || folder.Runner.Name != c.runner {
				t.Errorf("detected %+v, %v", folder.Runner, err)
			}
			for how, got := range map[string]string{
				"as --dir":          replayed(t, root, nil, c.dir),
				"as --schema":       replayed(t, root, []string{c.dir}, ""),
				"as both":           replayed(t, root, []string{"./" + c.dir + "/"}, filepath.Join(root, c.dir)),
				"by a glob and dir": replayed(t, root, []string{c.dir + "/**/*.sql"}, c.dir),
			} {
				if diff := cmp.Diff(c.want, strings.ReplaceAll(got, c.dir+"/", "")); diff != "" {
					t.Errorf("%s: %s", how, diff)
				}
			}
		})
	}
}

func TestFlywayClassesBesideTheResourcesAreGaps(t *testing.T) {
	root := testkit.Folder(t,
		empty("src/main/resources/db/V1__a.sql", "src/main/java/db/V1_1__Fill.java", "src/main/java/App.java"))
	want := "src/main/resources/db/V1__a.sql !src/main/java/db/V1_1__Fill.java"
	if got := replayed(t, root, nil, "src/main/resources/db"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestPathsAboveTheRootStayRelative(t *testing.T) {
	root := testkit.Folder(t, empty("app/x", "db/1_a.up.sql", "db/2_b.up.sql"))
	got := replayed(t, filepath.Join(root, "app"), []string{"../db/*.sql"}, "../db")
	if got != "../db/1_a.up.sql ../db/2_b.up.sql" {
		t.Errorf("got %s", got)
	}
}

func TestDownSectionsAreBlankedAndLinesKept(t *testing.T) {
	text := "-- migrate:up\nCREATE TABLE a ()\n-- migrate:down\nDROP TABLE a;\n-- migrate:up\nCREATE TABLE b ();\n" +
		"-- migrate:down\nDROP TABLE b;"
	history, err := runner.Read(testkit.Folder(t, testkit.Files{"m/1_a.sql": text}), nil, "m", "")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, statement := range sqltext.Schema(history.Files...) {
		got = append(got, statement.Position.String()+" "+strings.TrimSpace(statement.Text))
	}
	if diff := cmp.Diff([]string{"m/1_a.sql:2 CREATE TABLE a ()", "m/1_a.sql:6 CREATE TABLE b ()"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNothingInADumpIsAppliedTwice(t *testing.T) {
	history := testkit.Files{
		"m/1.up.sql": "CREATE TABLE t (a int, b int); CREATE TABLE gone (a int);",
		"m/2.up.sql": "DROP TABLE gone; ALTER TABLE t RENAME a TO c;",
		"m/3.up.sql": "ALTER TABLE t DROP b;",
		"m/4.up.sql": "CREATE INDEX i ON t (c);",
	}
	for _, c := range []struct{ name, dump, want string }{
		{"up to date", "CREATE TABLE public.t (c int); CREATE INDEX i ON public.t (c);", "dump"},
		{"one behind", "CREATE TABLE public.t (c int);", "dump 4"},
		{"two behind", "CREATE TABLE public.t (c int, b int);", "dump 3 4"},
		{"at the start", "CREATE TABLE t (a int, b int); CREATE TABLE gone (a int);", "dump 2 3 4"},
		{"unrelated", "CREATE TABLE other (a int);", "dump 1 2 3 4"},
		{"same table in another schema", "CREATE TABLE s.t (c int); CREATE INDEX i ON s.t (c);", "dump 1 2 3 4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := testkit.Folder(t, testkit.Files{"db/dump.sql": c.dump})
			for name, text := range history {
				testkit.WriteFiles(t, filepath.Join(root, "db"),
					testkit.Files{strings.Replace(name, ".", "_x.", 1): text})
			}
			short := strings.NewReplacer("db/m/", "", "_x.up.sql", "", "db/", "", ".sql", "")
			for _, paths := range [][]string{{"db/dump.sql"}, {"db"}, {"db/dump.sql", "db/m"}} {
				if got := short.Replace(replayed(t, root, paths, "db/m")); got != c.want {
					t.Errorf("%s: got %s, want %s", paths, got, c.want)
				}
			}
		})
	}
}

func TestGeneratedFilesAreSkippedOnceTheDumpHasThem(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"schema.sql": "CREATE TABLE t (a int, b int); CREATE INDEX i ON t (a);",
		"m/1_i.sql":  "CREATE INDEX CONCURRENTLY i ON public.t (a);",
		"m/2_j.sql":  "CREATE INDEX CONCURRENTLY j ON public.t (b);",
	})
	if got := replayed(t, root, []string{"schema.sql"}, "m"); got != "schema.sql m/2_j.sql" {
		t.Errorf("got %s", got)
	}
}

func TestPlainNumberedFilesCanBeTheHistoryOrTheDump(t *testing.T) {
	const table, index = "CREATE TABLE t (a int);", "CREATE INDEX i ON t (a);"
	root := testkit.Folder(t, testkit.Files{
		"db/afterSales.sql": table, "db/log/1_t.sql": table, "db/log/2_i.sql": index,
		"m/1_t.up.sql": table, "m/2_i.up.sql": index,
	})
	if got := replayed(t, root, []string{"db"}, ""); got != "db/afterSales.sql db/log/2_i.sql" {
		t.Errorf("as the history: %s", got)
	}
	if got := replayed(t, root, []string{"db/log"}, "m"); got != "db/log/1_t.sql db/log/2_i.sql" {
		t.Errorf("as the dump: %s", got)
	}
}

func TestChangesToASchemaFileAreNotTakenForItsHistory(t *testing.T) {
	const schema = `CREATE TABLE t (id int PRIMARY KEY, a int); CREATE INDEX ON t (a);
		CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f();`
	for name, migrations := range map[string][2]string{
		"implicit names": {"DROP INDEX t_a_idx;", "ALTER TABLE t DROP CONSTRAINT t_pkey;"},
		"a swap": {
			"ALTER TABLE t RENAME TO old; CREATE TABLE t (id int, a int);",
			"CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f();",
		},
		"a rebuild":      {"DROP INDEX t_a_idx;", "CREATE INDEX t_a_idx ON t (a, id);"},
		"another schema": {"CREATE SCHEMA s;", "SET search_path = s; CREATE TABLE t (id int);"},
	} {
		root := testkit.Folder(t, testkit.Files{
			"schema.sql": schema, "m/1.sql": migrations[0], "m/2.sql": migrations[1],
		})
		if got := replayed(t, root, []string{"schema.sql"}, "m"); got != "schema.sql m/1.sql m/2.sql" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAFileThatSharesOneTableIsNoDump(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"extra.sql":    "CREATE TABLE IF NOT EXISTS d (x int);",
		"m/1_a.up.sql": "CREATE TABLE a (); CREATE TABLE b (); CREATE TABLE c ();",
		"m/2_b.up.sql": "CREATE TABLE d (x int, y int);",
	})
	if got := replayed(t, root, []string{"m", "extra.sql"}, ""); got != "m/1_a.up.sql m/2_b.up.sql extra.sql" {
		t.Errorf("got %s", got)
	}
}

func TestDDLThatTheOutputFolderDoesNotRunIsReported(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"m/1_a.sql": "", "m/users.sql": "CREATE TABLE users ();", "m/report.sql": "SELECT 1;",
	})
	if got := replayed(t, root, nil, "m"); got != "m/1_a.sql !m/users.sql" {
		t.Errorf("got %s", got)
	}
	if got := replayed(t, root, []string{"m/users.sql"}, "m"); got != "m/users.sql m/1_a.sql" {
		t.Errorf("given as schema: %s", got)
	}
}

func TestADownSectionUnderAPlainHeadingIsNotReplayed(t *testing.T) {
	text := "-- Up Migration\r\nCREATE TABLE a ();\r\n-- Down Migration\r\nDROP TABLE a;"
	history, err := runner.Read(testkit.Folder(t, testkit.Files{"m/1_a.sql": text}), nil, "m", "")
	if err != nil || strings.Contains(history.Files[0].Text, "DROP") {
		t.Errorf("%+v, %v", history, err)
	}
}

func TestAnIndexThatTheDumpPassedOverIsStillPending(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"schema.sql": "CREATE TABLE t (a int, b int); CREATE INDEX j ON t (b);",
		"m/1_i.sql":  "CREATE INDEX CONCURRENTLY i ON public.t (a);",
		"m/2_j.sql":  "CREATE INDEX CONCURRENTLY j ON public.t (b);",
	})
	if got := replayed(t, root, []string{"schema.sql"}, "m"); got != "schema.sql m/1_i.sql" {
		t.Errorf("got %s", got)
	}
}

func TestSupabaseStandsInOnlyForWhatTheFilesUseAndLack(t *testing.T) {
	const key = "CREATE TABLE t (id uuid REFERENCES auth.users);"
	for _, c := range []struct {
		path, text string
		standsIn   bool
	}{
		{"supabase/migrations/1_a.sql", key, true},
		{"supabase/migrations/1_a.sql", "CREATE TABLE t ();", false},
		{"supabase/migrations/1_a.sql", `create table if not exists "auth"."users" (id uuid);` + key, false},
		{"db/dump.sql", key + `CREATE POLICY own ON t USING (id = "auth"."uid"());`, true},
		{"db/dump.sql", key, false},
	} {
		got := replayed(t, testkit.Folder(t, testkit.Files{c.path: c.text}), []string{filepath.Dir(c.path)}, "")
		if strings.HasPrefix(got, runner.Platform) != c.standsIn {
			t.Errorf("%s in %s: read %s", c.text, c.path, got)
		}
	}
}
