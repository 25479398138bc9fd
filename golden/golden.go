// Package golden pins what schemagen proposes for a schema and a workload, so that a change to
// either, to a template or to schemagen itself shows up as a diff.
//
// A case is a folder with schema.sql or migrations/, workload.sql, an optional schemagen.yaml,
// and the expected output under expected/. From a Go test:
//
//	var update = flag.Bool("update", false, "rewrite the expected files")
//
//	func TestSchema(t *testing.T) {
//		golden.Run(t, "testdata", golden.Options{Update: *update})
//	}
package golden

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schemagen/internal/config"
)

// Options adjusts Run.
type Options struct {
	// Update rewrites the expected files instead of comparing with them.
	Update bool
}

// Run checks each case in or below dir in a subtest of its own.
func Run(t *testing.T, dir string, options Options) {
	t.Helper()
	cases, err := Find(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			check, report := c.Check, t.Error
			if options.Update {
				check, report = c.Update, t.Log
			}
			differences, err := check()
			if err != nil {
				t.Fatal(err)
			}
			for _, difference := range differences {
				report(difference)
			}
		})
	}
}

// Case is one folder of inputs and expected files.
type Case struct {
	// Name is the folder's path from where the search started, with slashes.
	Name string
	Dir  string
}

// Find lists the cases in or below dir. Finding none is an error, so that a wrong path cannot pass.
func Find(dir string) ([]Case, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	var cases []Case
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == "." {
			return err
		}
		if base := entry.Name(); strings.HasPrefix(base, ".") || base == "node_modules" || base == "vendor" {
			return fs.SkipDir
		}
		if c := (Case{Name: name, Dir: filepath.Join(dir, name)}); config.IsCase(c.Dir) || c.hasOutput() {
			cases = append(cases, c)
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	// A project's root has settings too. With cases below it, it is one only if it expects something.
	if c := (Case{Name: ".", Dir: dir}); c.hasOutput() || len(cases) == 0 && config.IsCase(dir) {
		cases = append([]Case{c}, cases...)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoCases)
	}
	return cases, nil
}

// ErrNoCases says that Find found none.
var ErrNoCases = fmt.Errorf("no cases: a case is a folder with workload.sql or %s", config.FileName)
