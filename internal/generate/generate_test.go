package generate_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schemagen/golden"
	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/runner"
	"schemagen/internal/testkit"
)

// eachPlan calls check for each PostgreSQL example that has steps, with every hazard allowed.
// SCHEMAGEN_RUNNER_CASES names another folder of cases.
func eachPlan(t *testing.T, check func(*testing.T, config.Config, *pipeline.Plan)) {
	dirs := []string{"testdata", filepath.Join(testkit.Root(t), "examples")}
	if dir := os.Getenv("SCHEMAGEN_RUNNER_CASES"); dir != "" {
		dirs = []string{dir}
	}
	for _, dir := range dirs {
		cases, err := golden.Find(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			cfg, err := config.LoadCase(c.Dir)
			if err != nil {
				continue // A case may expect an error.
			}
			cfg.Allow = []string{"all"}
			plan, err := pipeline.Run(cfg)
			if err == nil && plan.Dialect == pipeline.Postgres &&
				slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
				t.Run(c.Name, func(t *testing.T) { check(t, cfg, plan) })
			}
		}
	}
}

// write generates a plan into dir below a new root, and returns the root.
func write(t *testing.T, cfg config.Config, plan *pipeline.Plan, runnerName, dir string) string {
	t.Helper()
	out := config.Config{Root: t.TempDir(), Dir: dir, Runner: runnerName, Now: cfg.Now}
	if _, err := generate.Run(out, func(config.Config) (*pipeline.Plan, error) { return plan, nil }); err != nil {
		t.Fatal(err)
	}
	return out.Root
}

func TestEachRunnersFilesAreReadBackAsDone(t *testing.T) {
	eachPlan(t, func(t *testing.T, cfg config.Config, plan *pipeline.Plan) {
		if _, err := os.Stat(filepath.Join(cfg.Root, cfg.Dir)); err == nil {
			cfg.Schema = append(cfg.Schema, cfg.Dir)
		}
		for _, name := range runner.Names() {
			cfg.Dir, cfg.Runner = write(t, cfg, plan, name, "."), name
			again, err := pipeline.Run(cfg)
			if err != nil || slices.ContainsFunc(again.Findings, pipeline.Finding.Writable) ||
				len(again.Skipped) > len(plan.Skipped) {
				t.Fatalf("%s: %v, %+v", name, err, again)
			}
		}
	})
}

// TestSquawk lints the migrations with the rules that the manual excludes, and no others, turned off.
func TestSquawk(t *testing.T) {
	testkit.Tool(t, "squawk")
	var excluded []string
	_, section, _ := strings.Cut(testkit.Read(t, "docs/runners.md"), "## squawk")
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(section, -1) {
		excluded = append(excluded, row[1])
	}
	eachPlan(t, func(t *testing.T, cfg config.Config, plan *pipeline.Plan) {
		root := write(t, cfg, plan, "sql", ".")
		ups := slices.DeleteFunc(slices.Sorted(maps.Keys(testkit.ReadFiles(t, root))), func(name string) bool {
			return strings.HasPrefix(name, "down/")
		})
		testkit.Run(t, root, "squawk",
			append([]string{"--reporter=gcc", "--exclude=" + strings.Join(excluded, ",")}, ups...)...)
	})
}
