package base

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
)

// isFolder holds for a base that is written as a path. No git ref starts with a dot or a slash.
func isFolder(base string) bool { return filepath.IsAbs(base) || strings.HasPrefix(base, ".") }

// inFolder returns the config that reads the schema and workload from another checkout, where they can
// be files that git does not follow, such as the log of a test run. What that checkout lacks is new.
func inFolder(cfg config.Config, dir string) (config.Config, error) {
	root, err := filepath.Abs(cfg.Root)
	if err != nil {
		return cfg, err
	}
	present := snapshot{root: root}
	past := cfg
	past.Root, past.Stats, past.Templates = present.present(dir), present.present(cfg.Stats),
		present.present(cfg.Templates)
	if info, err := os.Stat(past.Root); err != nil || !info.IsDir() {
		return cfg, fmt.Errorf("--base %s: no such folder", dir)
	}
	isMissing := func(name string) bool {
		_, err := sqltext.Find(past.Root, []string{name}, sqltext.IsSQL)
		return err != nil
	}
	past.Schema = slices.DeleteFunc(slices.Clone(cfg.Schema), isMissing)
	past.Workload = slices.DeleteFunc(slices.Clone(cfg.Workload), isMissing)
	return past, nil
}
