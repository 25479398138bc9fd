package runner_test

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/runner"
	"schemagen/internal/runner/pack"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

var (
	rules = pack.Rules{Templates: templates.New()}
	now   = time.Date(2026, time.March, 4, 5, 6, 59, 0, time.UTC)
	build = templates.Step{
		Up: "CREATE INDEX CONCURRENTLY i ON t (a);", Down: "DROP INDEX CONCURRENTLY IF EXISTS i;", LockTimeout: "10min",
	}
	alter = templates.Step{
		Up: "ALTER TABLE t ADD b int;", Down: "ALTER TABLE t DROP b;", LockTimeout: "2s", Transactional: true,
	}
)

func change(steps ...templates.Step) []pack.Change {
	return []pack.Change{{Title: "X", Header: []string{"Why."}, Steps: steps}}
}

func open(t *testing.T, root, runnerName string) *runner.Folder {
	t.Helper()
	folder, err := runner.Open(root, ".", runnerName)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func layout(t *testing.T, present testkit.Files, runnerName string, changes []pack.Change) []runner.File {
	t.Helper()
	out, err := open(t, testkit.Folder(t, present), runnerName).Layout(changes, rules, now)
	if err != nil {
		t.Fatal(err)
	}
	return out.Files
}

func TestVersionsContinueTheFoldersStyle(t *testing.T) {
	for _, c := range []struct{ runner, last, want string }{
		{"goose", "README.md", "20260304050659 20260304050700"},
		{"goose", "00009_a.sql", "00010 00011"},
		{"goose", "00009_a.go", "00010 00011"},
		{"goose", "20200101000000_a.sql", "20260304050659 20260304050700"},
		{"goose", "20260304050659_a.sql", "20260304050700 20260304050701"},
		{"goose", "20991231235959_a.sql", "21000101000000 21000101000001"},
		{"goose", "20991399999999_a.sql", "20991400000000 20991400000001"},
		{"golang-migrate", "10_b.up.sql", "11 12"},
		{"golang-migrate", "1700000000_b.up.sql", "1772600819 1772600820"},
		{"dbmate", "20250101_a.sql", "20260304 20260305"},
		{"prisma", "0_init/migration.sql", "20260304050659 20260304050700"},
		{"sql", "2024-02-01-a.sql", "2026-03-04-001 2026-03-04-002"},
		{"sql", "2026-03-04-a.sql", "2026-03-05-001 2026-03-05-002"},
		{"sql", "2026-03-04-007_a.sql", "2026-03-04-008 2026-03-04-009"},
		{"flyway", "README.md", "V1 V2"},
		{"flyway", "V1.9__a.sql", "V1.10 V1.11"},
		{"flyway", "V2025.01.02.03.04.05__a.sql", "V2026.03.04.05.06.59 V2026.03.04.05.07.00"},
	} {
		var versions []string
		for _, file := range layout(t, empty(c.last), c.runner, change(alter, alter)) {
			if version, _, _ := strings.Cut(file.Name, "_"); !strings.Contains(file.Name, "down") && version[0] != 'U' {
				versions = append(versions, version)
			}
		}
		if got := strings.Join(versions, " "); got != c.want {
			t.Errorf("%s after %s: got %s, want %s", c.runner, c.last, got, c.want)
		}
	}
}

func TestAConcurrentBuildStandsAloneWhereTheFileIsSentWhole(t *testing.T) {
	for name, statements := range map[string]int{"golang-migrate": 1, "dbmate": 2, "prisma": 1, "supabase": 1} {
		text := layout(t, nil, name, change(build))[0].Text
		if strings.Count(text, ";") != statements || strings.Contains(text, "lock_timeout") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestStepsShareAFileOnlyWhereARetryIsSafe(t *testing.T) {
	sweep := templates.Step{Up: build.Down, LockTimeout: "10min"}
	for _, c := range []struct {
		runner string
		steps  []templates.Step
		want   int
	}{
		{"goose", []templates.Step{sweep, build}, 1},
		{"dbmate", []templates.Step{sweep, build}, 2},
		{"goose", []templates.Step{build, build}, 1},
		{"dbmate", []templates.Step{build, build}, 2},
		{"goose", []templates.Step{{Up: "CALL p();"}, build}, 2},
		{"goose", []templates.Step{alter, alter}, 2},
		{"goose", []templates.Step{sweep, alter}, 2},
		{"dbmate", []templates.Step{{Up: build.Up}, {Down: build.Down}}, 1},
	} {
		if got := len(layout(t, nil, c.runner, change(c.steps...))); got != c.want {
			t.Errorf("%s %v: %d files, want %d", c.runner, c.steps, got, c.want)
		}
	}
}

func TestFlywayGetsItsSettingsBeforeEachScript(t *testing.T) {
	braces := templates.Step{Up: `SELECT $${"a":1}$$;`, Transactional: true}
	var got []string
	withUndo := testkit.Files{"V0__a.sql": "", "U0__a.sql": ""}
	for _, file := range layout(t, withUndo, "flyway", change(build, braces)) {
		if got = append(got, file.Name); path.Ext(file.Name) == ".conf" {
			got = append(got, file.Text)
		}
	}
	want := []string{
		"V1__x_1_of_2.sql.conf", "executeInTransaction=false\n", "V1__x_1_of_2.sql",
		"U1__x_1_of_2.sql.conf", "executeInTransaction=false\n", "U1__x_1_of_2.sql",
		"V2__x_2_of_2.sql.conf", "placeholderReplacement=false\n", "V2__x_2_of_2.sql", "U2__x_2_of_2.sql",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOpenSourceFlywaySeesOnlyVersionedScripts(t *testing.T) {
	var got []string
	for _, file := range layout(t, nil, "flyway", change(build)) {
		got = append(got, file.Name)
	}
	if diff := cmp.Diff([]string{"V1__x.sql.conf", "V1__x.sql", "down/1__x.psql"}, got); diff != "" {
		t.Error(diff)
	}
}

const atlasSum = `h1:VNvw0pDgavFX/sdOa4OQ4cdfXK8LyCjaMKnLrKqiXHs=
1_a.sql h1:oHx7vmeRbxB72kdSGUkFhE08red3y82zeqcbzCxkGjo=
2_b.sql h1:jqdn/UCU1bnj96EwRLYv9FRnrwv3yIEfGHtJessEvPM=
`

func TestAtlasSumKeepsTheOldLinesAndGainsOne(t *testing.T) {
	files := layout(t, testkit.Files{"1_a.sql": "SELECT 1;\n", "2_b.sql": "SELECT 2;\n", "atlas.sum": atlasSum}, "",
		change(build))
	_, oldLines, _ := strings.Cut(atlasSum, "\n")
	if sum := files[len(files)-1]; sum.Replaces != atlasSum || !strings.Contains(sum.Text, oldLines+"3_x.sql h1:") {
		t.Errorf("%+v", sum)
	}
}

func TestLayoutRefuses(t *testing.T) {
	for _, c := range []struct {
		present      testkit.Files
		runner, want string
		step         templates.Step
	}{
		{
			testkit.Files{"1_a.sql": "SELECT 'edited';\n", "2_b.sql": "SELECT 2;\n", "atlas.sum": atlasSum}, "",
			"atlas migrate hash", build,
		},
		{empty("1_a.up.sql"), "goose", "belongs to golang-migrate", build},
		{testkit.Files{"1_a.sql": "-- +migrate Up\n"}, "", "read but not written", build},
		{testkit.Files{"9_a.sql": dbmateUp}, "", "10_x would run before 9_a.sql", build},
		{nil, "goose", "for a directive", templates.Step{Up: "SELECT '\n-- +goose Down\n';"}},
	} {
		_, err := open(t, testkit.Folder(t, c.present), c.runner).Layout(change(c.step), rules, now)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
