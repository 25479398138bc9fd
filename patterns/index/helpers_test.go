package index_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/stats"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
)

const readings = `CREATE TABLE readings (id bigint PRIMARY KEY, device_id int NOT NULL, ts timestamptz NOT NULL,
	status text NOT NULL, email text NOT NULL, value float8, live boolean NOT NULL, gone_at timestamptz);`

var (
	indexPatterns = []string{"covering-index", "search-index", "foreign-key-index", "redundant-index"}
	ceremony      = regexp.MustCompile(
		`^CREATE INDEX CONCURRENTLY \S+ ON |INDEX CONCURRENTLY (IF EXISTS )?|public\.|;$`)
)

// indexCase is a schema and workload with the indexes that they should get, and no others.
type indexCase struct {
	name, schema, workload string
	stats                  stats.Stats
	cfg                    config.Config
	want                   []string
}

func check(t *testing.T, cases []indexCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			plan := c.plan(t)
			if diff := cmp.Diff(slices.Sorted(slices.Values(c.want)), concurrentSteps(plan)); diff != "" {
				t.Errorf("indexes (-want +got):\n%s", diff)
			}
			c.checkSettles(t, plan)
		})
	}
}

func (c indexCase) checkSettles(t *testing.T, plan *pipeline.Plan) {
	t.Helper()
	var applied strings.Builder
	if err := report.SQL(&applied, plan); err != nil {
		t.Fatal(err)
	}
	c.schema += "\n" + applied.String()
	if again := concurrentSteps(c.plan(t)); len(again) > 0 {
		t.Errorf("a second run wants %q\nafter:\n%s\nfor:\n%s", again, c.schema, c.workload)
	}
}

func (c indexCase) plan(t *testing.T) *pipeline.Plan {
	t.Helper()
	cfg := c.cfg
	cfg.Root, cfg.Schema, cfg.Workload = t.TempDir(), []string{"schema.sql"}, []string{"workload.sql"}
	cfg.Only = indexPatterns
	if cfg.Allow == nil {
		cfg.Allow = []string{"all"}
	}
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": c.schema, "workload.sql": c.workload})
	in, err := pipeline.Load(cfg)
	if err != nil {
		t.Fatal(err)
	}
	in.Stats = c.stats
	plan, err := in.Plan(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if len(plan.Skipped) > 0 {
		t.Fatalf("not understood: %v", plan.Skipped)
	}
	return plan
}

// concurrentSteps returns the builds and drops in short form, sorted.
func concurrentSteps(plan *pipeline.Plan) []string {
	var steps []string
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			if !step.Transactional && !finding.Held {
				steps = append(steps, ceremony.ReplaceAllString(step.Up, ""))
			}
		}
	}
	slices.Sort(steps)
	return steps
}
