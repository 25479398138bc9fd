package pipeline_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

// The log has one call in twenty, with the sample values written into the text.
func TestALogOfTheShopGivesThePlanOfItsQueryFile(t *testing.T) {
	shop := testkit.Shared(t, "yardstick/shop")
	run := func(workload string) (plan *pipeline.Plan, steps map[string]bool) {
		cfg := config.Config{Root: shop, Schema: []string{"schema.sql"}, Workload: []string{workload}}
		plan, err := pipeline.Run(cfg)
		if err != nil {
			t.Fatal(err)
		}
		steps = map[string]bool{}
		for _, finding := range plan.Findings {
			for _, step := range finding.Steps {
				steps[step.Up] = finding.Held
			}
		}
		return plan, steps
	}
	plan, want := run("workload.sql")
	var log strings.Builder
	for _, q := range plan.Queries {
		for call := range int(q.Calls / 20) {
			sql := strings.ReplaceAll(q.Text, "\n", "\n\t")
			if len(q.Args) > 0 {
				for i, value := range q.Args[call%len(q.Args)] {
					sql = strings.ReplaceAll(sql, "$"+strconv.Itoa(i+1), value)
				}
			}
			log.WriteString("LOG:  statement: " + sql + "\n")
		}
	}
	_, got := run(filepath.Join(testkit.Folder(t, testkit.Files{"shop.log": log.String()}), "shop.log"))
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Error(diff)
	}
}
