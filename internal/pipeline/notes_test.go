package pipeline_test

import (
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestStatisticsThatGoUnusedAreNoted(t *testing.T) {
	for tables, want := range map[string]string{
		`{"name": "orders"}, {"name": "goose_db_version"}`: "",
		`{"name": "Orders"}`: `The statistics of "public.Orders" are not used: the schema spells it "public.orders".`,
		`{"name": "other"}`:  "The statistics are not used: they name no table of the schema.",
	} {
		root := testkit.Folder(t, testkit.Files{
			"s.sql": "CREATE TABLE orders ()", "q.sql": "TABLE orders", "stats.json": `{"tables": [` + tables + `]}`,
		})
		plan, err := pipeline.Run(config.Config{
			Root: root, Schema: []string{"s.sql"}, Workload: []string{"q.sql"}, Stats: "stats.json",
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(plan.Notes, " "); got != want {
			t.Errorf("%s: got %q", tables, got)
		}
	}
}
