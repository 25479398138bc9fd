package replay_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
)

func TestPlannedExamplesLoadAndNeedNothingMore(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(testkit.Root(t), "examples", "*", "expected"))
	for _, dir := range dirs {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			cfg, err := config.Load(filepath.Dir(dir))
			if err != nil {
				t.Fatal(err)
			}
			planned, err := pipeline.PlannedSchema(cfg)
			if err != nil {
				t.Fatal(err)
			}
			var script strings.Builder
			if err := report.SchemaSQL(&script, planned); err != nil {
				t.Fatal(err)
			}
			if !planned.Catalog.Yugabyte && len(planned.Catalog.Servers) == 0 {
				pgtest.Database(t).MustScript(script.String())
			}

			cfg.Schema, cfg.Dir = []string{filepath.Join(t.TempDir(), "planned.sql")}, ""
			if err := os.WriteFile(cfg.Schema[0], []byte(script.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			again, err := pipeline.Run(cfg)
			if err != nil {
				t.Fatal(err)
			}
			// A printed schema has no ANALYZE, which is all that some findings on foreign tables are.
			wanted := func(f pipeline.Finding) bool {
				return f.Writable() && !strings.HasPrefix(f.Steps[0].Up, "ANALYZE")
			}
			if i := slices.IndexFunc(again.Findings, wanted); i >= 0 || len(again.Skipped) > 0 {
				t.Errorf("a run on the planned schema skips %v, and has finding %d of %v", again.Skipped, i,
					again.Findings)
			}
		})
	}
}
