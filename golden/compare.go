package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/sqltext"
)

// Difference is one way in which a case's output is not what it expects.
type Difference struct {
	// File is the path within the case, such as "expected/plan.txt".
	File string
	// Problem is "differs", "is missing" or "is left over".
	Problem string
	// Diff leads from the expected text to the actual one.
	Diff string
}

func (d Difference) String() string {
	return strings.TrimSpace(d.File + " " + d.Problem + "\n" + d.Diff)
}

// Check runs the case and compares its output with the expected files. It writes nothing.
func (c Case) Check() ([]Difference, error) {
	want, err := c.expected()
	if err != nil {
		return nil, err
	}
	return compare(want, c.output()), nil
}

// Update makes the expected files match the case's output, and returns how they differed.
func (c Case) Update() ([]Difference, error) {
	want, err := c.expected()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(c.Dir, expectedDir)
	if len(want) > 0 && !c.hasOutput() {
		return nil, fmt.Errorf("%s holds no %s, so it may be another tool's; empty it to use it for this case", dir,
			planFile)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	got := c.output()
	differences := compare(want, got)
	for _, difference := range differences {
		name := strings.TrimPrefix(difference.File, expectedDir+"/")
		if text, keep := got[name]; keep {
			err = errors.Join(err, root.WriteFile(name, []byte(text), 0o666))
		} else {
			err = errors.Join(err, root.Remove(name))
		}
	}
	return differences, err
}

// hasOutput reports whether expected/ holds a file that a case writes.
func (c Case) hasOutput() bool {
	return slices.ContainsFunc([]string{planFile, migrationsFile, errorFile}, func(name string) bool {
		_, err := os.Stat(filepath.Join(c.Dir, expectedDir, name))
		return err == nil
	})
}

// expected reads the files under expected/, whatever line endings a checkout gave them.
func (c Case) expected() (map[string]string, error) {
	dir := os.DirFS(filepath.Join(c.Dir, expectedDir))
	files := map[string]string{}
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		if err != nil {
			return err
		}
		file, err := sqltext.Decode(path.Join(expectedDir, name), data)
		files[name] = file.Text
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	return files, err
}

func compare(want, got map[string]string) []Difference {
	all := maps.Clone(want)
	maps.Copy(all, got)
	var differences []Difference
	for _, name := range slices.Sorted(maps.Keys(all)) {
		expected, isExpected := want[name]
		actual, isActual := got[name]
		d := Difference{File: path.Join(expectedDir, name)}
		switch {
		case !isActual:
			d.Problem = "is left over"
		case !isExpected:
			d.Problem, d.Diff = "is missing", udiff.Unified("expected", "actual", "", actual)
		case !cmp.Equal(expected, actual):
			d.Problem, d.Diff = "differs", udiff.Unified("expected", "actual", expected, actual)
		default:
			continue
		}
		differences = append(differences, d)
	}
	return differences
}
