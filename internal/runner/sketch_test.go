package runner_test

import (
	"slices"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner"
	"schemagen/internal/testkit"
)

func TestASketchOfTheSchemaHidesNothingThatTheHistoryMakes(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"sketch.sql": "CREATE TYPE state AS ENUM ('a');\nCREATE TABLE job (id int PRIMARY KEY, kind text, at date, " +
			"note text);\n" +
			"CREATE INDEX by_kind ON job (kind);\nCREATE INDEX by_hand ON job (at, note);\n\n" +
			"CREATE TABLE extra (id int);",
		"m/1_a.up.sql": "CREATE TYPE state AS ENUM ('a'); CREATE TABLE job (id int PRIMARY KEY, type text); " +
			"CREATE INDEX job_kind ON job (type);",
		"m/2_b.up.sql": "ALTER TABLE job RENAME type TO kind; CREATE INDEX job_fetch ON job (kind, id); " +
			"ALTER TABLE job ADD at date;",
		"m/3_c.up.sql": "CREATE INDEX CONCURRENTLY generated ON extra (id);",
	})
	history, err := runner.Read(root, []string{"sketch.sql"}, "m", "")
	if err != nil {
		t.Fatal(err)
	}
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(history.Files...)); len(skipped) > 0 {
		t.Errorf("skipped %v", skipped)
	}
	var got []string
	for _, table := range schema.Tables() {
		for _, index := range table.Indexes {
			got = append(got, index.Name+" "+index.Position.String())
		}
	}
	want := []string{
		"generated m/3_c.up.sql:1", "job_pkey m/1_a.up.sql:1", "job_kind m/1_a.up.sql:1", "job_fetch m/2_b.up.sql:1",
		"by_hand sketch.sql:4",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAPatchBesideTheMigrationsHidesNoneOfThem(t *testing.T) {
	root := testkit.Folder(t, testkit.Files{
		"patch.sql":    "ALTER TABLE job ADD IF NOT EXISTS note text; CREATE TABLE extra (id int);",
		"m/1_a.up.sql": "CREATE TABLE job (id int, kind text UNIQUE);",
		"m/2_b.up.sql": "ALTER TABLE job DROP CONSTRAINT job_kind_key;",
		"m/3_c.up.sql": "ALTER TABLE job ADD note text;",
	})
	got := replayed(t, root, []string{"m", "patch.sql"}, "m")
	if got != "m/1_a.up.sql m/2_b.up.sql m/3_c.up.sql patch.sql" {
		t.Errorf("got %s", got)
	}
}
