package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
)

const twoTables = `CREATE TABLE a (id int PRIMARY KEY, x int, y int); CREATE TABLE b (id int PRIMARY KEY, x int);
CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT sum(y) FROM a';
CREATE FUNCTION find(v int) RETURNS int LANGUAGE sql AS 'SELECT id FROM b WHERE x = v'`

func planFor(t *testing.T, cfg config.Config, workload string) (*pipeline.Plan, error) {
	t.Helper()
	cfg.Root = testkit.Folder(t, testkit.Files{"s.sql": twoTables, "w": workload})
	cfg.Schema, cfg.Workload = []string{"s.sql"}, []string{"w"}
	return pipeline.Run(cfg)
}

func TestCostlyStatementsWithNoFixAreListedWithTheirReason(t *testing.T) {
	plan, err := planFor(t, config.Config{Skip: []string{"planner-statistics"}}, `query,calls,total_time
SELECT avg(y) FROM a,10,3000
SELECT total(),10,2000
SELECT sum(y) FROM a,10,1990
SELECT find($1),10,1500
SELECT y FROM a WHERE x = $1,10,1200
INSERT INTO b VALUES ($1),10,1000
SELECT nothing FROM a,10,700
SELECT x FROM a WHERE id = $1,59000,590
SELECT avg(x) FROM b,1,10
`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range plan.Unserved {
		got = append(got, fmt.Sprintf("%d %g %s", u.Line, u.TimeShare, u.Reason))
	}
	const whole = "it reads all of public.a, as no filter always applies to that table"
	want := []string{
		"2 0.3 " + whole,
		"3 0.2 in total() at s.sql:2, " + whole,
		"7 0.1 it only inserts into public.b, which has 2 indexes to keep up",
		"8 0.07 it was not understood: column nothing does not exist in a",
		"9 0.059 a call takes only 0.01 ms, so the time comes from the number of calls",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	var text, markdown, json strings.Builder
	_, _, _ = report.Text(&text, plan, report.TextOptions{}), report.Markdown(&markdown, plan), report.JSON(&json, plan)
	for output, part := range map[*strings.Builder]string{
		&text: "30% of the time  w:2  10 calls  SELECT avg(y) FROM a", &markdown: "| 30% | it reads all",
		&json: `"time_share": 0.3,`,
	} {
		if !strings.Contains(output.String(), part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func TestOnlyAndSkipTakePatternsFindingsAndTables(t *testing.T) {
	const workload = "SELECT id FROM a WHERE x = $1; SELECT id FROM b WHERE x = $1"
	all, err := planFor(t, config.Config{}, workload)
	if err != nil {
		t.Fatal(err)
	}
	onA := all.Findings[0].ID
	for _, c := range []struct{ only, skip, want string }{
		{onA, "", "a"}, {"", onA, "b"}, {"B", "", "b"}, {"", "public.b", "a"}, {onA + " b", "", "ab"},
		{"covering-index", "a", "b"}, {"search-index", "", ""},
	} {
		plan, err := planFor(t, config.Config{Only: strings.Fields(c.only), Skip: strings.Fields(c.skip)}, workload)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, finding := range plan.Findings {
			got += finding.TableName.Name
		}
		if got != c.want || len(plan.Unserved) > 0 {
			t.Errorf("only %q, skip %q: got %q and %v, want %q", c.only, c.skip, got, plan.Unserved, c.want)
		}
	}
	if _, err := planFor(t, config.Config{Skip: []string{"c"}}, workload); err == nil {
		t.Error("a name that means nothing is accepted")
	}
}
