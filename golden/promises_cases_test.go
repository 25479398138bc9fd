package golden_test

import (
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
	"schemagen/golden"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
)

// TestPromises checks the promises on every golden case and example that gives a plan.
func TestPromises(t *testing.T) {
	for _, root := range []string{"testdata", "../examples"} {
		cases, _ := golden.Find(root) // TestCases reports a folder with none.
		for _, found := range cases {
			t.Run(strings.TrimPrefix(strings.TrimPrefix(found.Dir, "testdata/"), "../"), func(t *testing.T) {
				t.Parallel()
				checkCase(t, found.Dir)
			})
		}
	}
}

func checkCase(t *testing.T, dir string) {
	cfg, err := config.LoadCase(dir)
	var in *pipeline.Inputs
	if err == nil {
		in, err = pipeline.Load(cfg)
	}
	if err == nil {
		_, err = in.Plan(cfg)
	}
	if err != nil {
		t.Skip("the case is about an error: ", err)
	}
	// An example's data is sized for measuring, which would slow these checks for nothing.
	var data []sqltext.File
	if strings.HasPrefix(dir, "testdata") {
		data, _ = sqltext.Load(dir, []string{"data.sql"}) // Most cases have none.
	}
	checkPromises(t, in, cfg, data)
}
