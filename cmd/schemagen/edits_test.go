package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"schemagen/internal/testkit"
)

const (
	editedSchema = `CREATE TABLE users (id int PRIMARY KEY, name text);
		CREATE TABLE posts (id int PRIMARY KEY, user_id int NOT NULL);
		CREATE INDEX ON posts (user_id); CREATE INDEX ON users (name) INCLUDE (id);`
	slowQuery = "-- name: Idle :many\nSELECT id FROM users -- café\n" +
		"WHERE name > sqlc.arg(after) AND id NOT IN (SELECT user_id FROM posts); SELECT 1;\n"
	fastQuery = "-- name: Idle :many\nSELECT id FROM users -- café\n" +
		"WHERE name > sqlc.arg(after) AND NOT EXISTS (\n" +
		"  SELECT 1 FROM posts\n  WHERE posts.user_id = users.id\n); SELECT 1;\n"
)

func projectWith(t *testing.T, queries string) string {
	return testkit.Folder(t, testkit.Files{
		"schemagen.yaml": "schema: schema.sql\nworkload: q.sql\ndir: m\nonly: [query-rewrite]\n",
		"schema.sql":     editedSchema, "q.sql": queries,
	})
}

func TestQueryFilesAreEditedOnlyWhenAskedAndKeepTheirForm(t *testing.T) {
	windows := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain":             func(text string) string { return text },
		"BOM and CRLF":      func(text string) string { return "\ufeff" + windows(text) },
		"Latin-1 elsewhere": func(text string) string { return "-- caf\xe9\nSELECT 2;\n" + text },
		"UTF-16": func(text string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(text))
			return saved
		},
	} {
		dir := projectWith(t, save(slowQuery))
		if runIn(t, dir, 0, "generate"); testkit.ReadFiles(t, dir)["q.sql"] != save(slowQuery) {
			t.Errorf("%s: generate changed the file unasked", name)
		}
		listed := runIn(t, dir, 0, "generate", "--edit-queries")
		if got := testkit.ReadFiles(t, dir)["q.sql"]; got != save(fastQuery) || listed != "q.sql\n" {
			t.Errorf("%s: listed %q, and wrote %q", name, listed, got)
		}
		if plan := runIn(t, dir, 0, "plan"); !strings.Contains(plan, "No findings") {
			t.Errorf("%s: %s", name, plan)
		}
	}
}

func TestTheDiffOfAQueryFileApplies(t *testing.T) {
	windows := strings.NewReplacer("\n", "\r\n").Replace
	dir := projectWith(t, windows(slowQuery))
	testkit.Commit(t, dir)
	testkit.WriteFiles(t, dir, testkit.Files{"patch": runIn(t, dir, 0, "plan", "--format", "diff")})
	testkit.Run(t, dir, "git", "apply", "patch")
	if got := testkit.ReadFiles(t, dir)["q.sql"]; got != windows(fastQuery) {
		t.Errorf("%q", got)
	}
}

func TestPositionalPlaceholdersThatWouldRepeatAreLeftAlone(t *testing.T) {
	const query = "SELECT id FROM users WHERE length(name) NOT IN (SELECT user_id FROM posts WHERE id <> ?);\n"
	dir := projectWith(t, query)
	if plan := runIn(t, dir, 0, "plan", "--allow", "all"); !strings.Contains(plan, "id <> $1") {
		t.Error(plan)
	}
	if runIn(t, dir, 0, "generate", "--allow", "all", "--edit-queries"); testkit.ReadFiles(t, dir)["q.sql"] != query {
		t.Error("the file changed")
	}
}
