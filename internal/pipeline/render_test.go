package pipeline_test

import (
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestNoMigrationIsWrittenForATableThatIsMadeAfterIt(t *testing.T) {
	const made = "CREATE MATERIALIZED VIEW report AS TABLE t"
	for _, c := range []struct {
		path   string
		schema []string
		advice bool
	}{
		{"m/R__report.sql", nil, true},
		{"views.sql", []string{"m", "views.sql"}, true},
		{"m/V2__report.sql", nil, false},
	} {
		root := testkit.Folder(t, testkit.Files{
			"m/V1__t.sql": "CREATE TABLE t (id int, owner_id int)", c.path: made,
			"q.sql": "SELECT * FROM report WHERE owner_id = $1; SELECT * FROM t WHERE owner_id = $1",
		})
		plan, err := pipeline.Run(config.Config{Root: root, Schema: c.schema, Dir: "m", Workload: []string{"q.sql"}})
		if err != nil || len(plan.Findings) != 2 {
			t.Fatal(plan, err)
		}
		report, table := plan.Findings[0], plan.Findings[1]
		if report.Writable() == c.advice || strings.Contains(report.Reason, c.path+":1") != c.advice ||
			!table.Writable() {
			t.Errorf("%s: got %+v", c.path, plan.Findings)
		}
	}
}
