package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestPlanSaysWhyItHasNothingToOffer(t *testing.T) {
	const byEmail = "SELECT id FROM users WHERE email = $1;"
	for _, c := range []struct {
		name, workload, flag string
		status               int
		want                 string
	}{
		{"another schema's workload", "SELECT 1; SELECT * FROM pets;", "--check", 2, "table pets does not exist"},
		{"only session statements", "BEGIN; COMMIT;", "--check", 2, "it holds no query"},
		{"measured as quick", "-- calls: 10000\n-- total-ms: 100\n" + byEmail, "--check", 0,
			"measured at under 0.05 ms a call: 1 of 1."},
		{"a few quick calls", "-- calls: 3\n-- total-ms: 0.03\n" + byEmail, "--check", 1, "Index public.users (email)"},
		{"a mistyped id", byEmail, "--allow=redundant-index-00000000", 0, "no finding has that id"},
		{"no budget", byEmail, "--max-indexes=0", 0, "No findings"},
		{"a negative budget", byEmail, "--max-indexes=-1", 2, "0 or more"},
		{"a slowdown as the benefit", byEmail, "--min-benefit=0.5", 2, "1 or more"},
		{"a server_version_num", byEmail, "--pg-version=160002", 2, "major version"},
		{"an unset shell variable", byEmail, "--workload=", 2, "path is empty"},
		{"no such folder", byEmail, "--directory=gone", 2, "gone"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := newProject(t)
			testkit.WriteFiles(t, dir, testkit.Files{"q.sql": c.workload})
			if got := runIn(t, dir, c.status, "plan", c.flag); !strings.Contains(got, c.want) {
				t.Error(got)
			}
		})
	}
}

func TestAWorkloadFileNamedTwiceCountsOnce(t *testing.T) {
	dir := newProject(t)
	t.Chdir(dir)
	if got := runIn(t, ".", 0, "plan", "--workload=q.sql", "--workload",
		filepath.Join(dir, "q.sql")); !strings.Contains(got, "2 of 2") {
		t.Error(got)
	}
}

func TestASettingListsIDsAsItsFlagDoes(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{
		"schemagen.yaml": "schema: schema.sql\nworkload: q.sql\nskip: search-index, covering-index\n",
	})
	runIn(t, dir, 0, "plan", "--check")
}

func TestADropIsAnnotatedAtItsIndex(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{"app/m/1_again.sql": "\nCREATE INDEX again ON users (id);"})
	if got := runIn(t, dir, 0, "plan", "--format=github"); !strings.Contains(got,
		"app/m/1_again.sql,line=2,title=Drop again") {
		t.Error(got)
	}
}

func TestARewriteShowsNoPassword(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{
		"q.sql": "SELECT * FROM dblink('host=h password=hunter2', 'SELECT 1') far (n int) JOIN users ON n > 0 WHERE " +
			"id::text = $1;",
	})
	if got := runIn(t, dir, 0, "plan", "--format=json"); !strings.Contains(got, "REDACTED") ||
		strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestAnExportWithoutAHeaderIsRefusedForThat(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{"top.csv": "SELECT id FROM users WHERE email = $1,40\n"})
	if got := runIn(t, dir, 2, "plan", "--workload=top.csv"); !strings.Contains(got, "header") {
		t.Error(got)
	}
}

func TestAFindingWhoseStepWouldFailIsLeftOut(t *testing.T) {
	dir := newProject(t)
	testkit.WriteFiles(t, dir, testkit.Files{
		"house/index.tmpl": `{{ step }}CREATE INDEX {{ ident .Name }}
			ON {{ .Table.SQL }} ({{ template "index-keys" . }}) INCLUDE (id);`,
	})
	if sql := runIn(t, dir, 0, "plan", "--templates=house", "--format=sql"); !strings.Contains(sql,
		"ON public.users") || strings.Contains(sql, "ON public.hits") {
		t.Error(sql)
	}
	if text := runIn(t, dir, 0, "plan", "--templates=house"); !strings.Contains(text,
		"schema.sql:2  covering-index-") || !strings.Contains(text, "step 1 of index.tmpl would fail: column") {
		t.Error(text)
	}
}

func TestJSONHoldsAnyNumberOfFindings(t *testing.T) {
	const byEmail = "SELECT id FROM users WHERE email = $1;"
	for count, workload := range []string{"SELECT email FROM users WHERE id = $1;", byEmail,
		byEmail + "SELECT at FROM hits WHERE site = $1;"} {
		dir := newProject(t)
		testkit.WriteFiles(t, dir, testkit.Files{"q.sql": workload + "TABLE gone;"})
		var plan pipeline.Plan
		if err := json.Unmarshal([]byte(runIn(t, dir, 0, "plan", "--format=json")), &plan); err != nil ||
			len(plan.Findings) != count || len(plan.Skipped) != 1 {
			t.Errorf("want %d findings and a skipped statement, got %+v (%v)", count, plan, err)
		}
	}
}
