package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// caseClock is the time in every golden case that sets none.
var caseClock = time.Date(2026, time.January, 15, 12, 0, 0, 0, time.UTC)

// LoadCase reads the settings of a golden case. What its settings file leaves out is taken
// from the files with the customary names, and the clock stands still.
func LoadCase(dir string) (Config, error) {
	cfg, err := Load(dir)
	if len(cfg.Schema) == 0 {
		cfg.Schema = existing(dir, "schema.sql", "schema")
	}
	if len(cfg.Workload) == 0 {
		cfg.Workload = existing(dir, "workload", "workload.*")
	}
	if cfg.Stats == "" && len(existing(dir, "stats.json")) > 0 {
		cfg.Stats = "stats.json"
	}
	cfg.Dir = cmp.Or(cfg.Dir, "migrations")
	if cfg.Now.IsZero() {
		cfg.Now = caseClock
	}
	return cfg, err
}

// IsCase reports whether a folder holds the inputs of a golden case.
func IsCase(dir string) bool {
	return len(existing(dir, FileName, "workload.sql")) > 0 ||
		len(existing(dir, "schema.sql", "schema", "migrations")) > 0 && len(existing(dir, "workload", "workload.*")) > 0
}

// existing returns the names in dir that match any of the patterns.
func existing(dir string, patterns ...string) []string {
	entries, _ := os.ReadDir(dir) // The run itself reports a folder that cannot be read.
	var names []string
	for _, entry := range entries {
		matches := func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name())
			return matched
		}
		if slices.ContainsFunc(patterns, matches) &&
			!slices.Contains([]string{".go", ".md"}, filepath.Ext(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}
