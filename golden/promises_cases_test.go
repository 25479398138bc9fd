package golden_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/analyzer/source"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
)

// TestPromises checks the promises on every golden case and example that gives a plan.
func TestPromises(t *testing.T) {
	for _, root := range []string{"testdata", "../examples"} {
		check(t, filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !config.IsCase(dir) {
				return nil //nolint:nilerr // TestCases reports a folder that is missing.
			}
			t.Run(strings.TrimPrefix(strings.TrimPrefix(dir, "testdata/"), "../"), func(t *testing.T) {
				t.Parallel()
				checkCase(t, dir)
			})
			return fs.SkipDir
		}))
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
	var data *source.File
	if text, err := os.ReadFile(filepath.Join(dir, "data.sql")); err == nil && strings.HasPrefix(dir, "testdata") {
		data = new(must(source.Decode("data.sql", text))(t))
	}
	checkPromises(t, in, cfg, data)
}
