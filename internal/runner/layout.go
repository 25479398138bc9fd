package runner

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"schemagen/internal/runner/pack"
)

// File is a file to add to a folder.
type File struct {
	// Name is the path within the folder, with slashes.
	Name string `json:"name"`
	Text string `json:"text"`
	// Replaces is the present text of atlas.sum, the only file that is ever changed.
	Replaces string `json:"replaces,omitempty"`
}

var flywayUndoFile = regexp.MustCompile(`(?:^|/)U\d[\d._]*__[^/]*\.sql$`)

// Layout returns the files that carry out the changes, in an order in which any prefix is safe
// to apply. It adds the runner's own rules to those given, and writes nothing.
func (f *Folder) Layout(changes []pack.Change, rules pack.Rules, now time.Time) ([]File, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	if err := f.checkWritable(); err != nil {
		return nil, err
	}
	rules.Dir, rules.Splits, rules.Resumes = f.Dir, f.Runner.splits, f.Runner == atlas
	migrations, err := rules.Pack(changes)
	if err != nil {
		return nil, err
	}
	var files []File
	version := f.lastVersion()
	latest := f.latest()
	flywayUndo := slices.ContainsFunc(f.names, flywayUndoFile.MatchString)
	for _, m := range migrations {
		version = f.Runner.nextVersion(version, now)
		s := script{Migration: m, version: version, splits: f.Runner.splits, flywayUndo: flywayUndo}
		if line := f.Runner.misread(m.Steps); line != "" {
			return nil, fmt.Errorf("%s: %s would take this line of SQL for a directive: %s", m.Name, f.Runner.Name, line)
		}
		if f.Runner.byName && s.stem() <= latest {
			return nil, fmt.Errorf("%s: %s sorts files by name, so %s would run before %s; "+
				"pad the versions with zeros", f.Dir, f.Runner.Name, s.stem(), latest)
		}
		if f.Runner == plain && plain.file.FindStringSubmatch(s.stem() + ".sql")[1] != version {
			return nil, fmt.Errorf("%s: %s would not be read as the next version; "+
				"rename the last file, whose date is not valid", f.Dir, version)
		}
		latest = s.stem()
		if m.Script.Name != "" {
			files = append(files, File{Name: m.Script.Name, Text: m.Script.Text})
		}
		files = append(files, f.Runner.files(s)...)
	}
	if f.Runner == atlas || slices.Contains(f.names, atlasSum) {
		sum, err := f.sumWith(files)
		return append(files, sum), err
	}
	return files, nil
}

func (f *Folder) checkWritable() error {
	switch {
	case f.shown != nil && f.shown.files == nil:
		return fmt.Errorf("%s belongs to %s, whose migrations are read but not written; choose another --dir",
			f.Dir, f.shown.Name)
	case f.shown != nil && f.shown != f.Runner:
		return fmt.Errorf("%s belongs to %s, which would not run files for %s; drop --runner or choose another --dir",
			f.Dir, f.shown.Name, f.Runner.Name)
	}
	return nil
}

// latest is the name of the migration that runs last.
func (f *Folder) latest() string {
	if len(f.migrations) == 0 {
		return ""
	}
	return f.migrations[len(f.migrations)-1].name
}

var directiveLine = map[string]*regexp.Regexp{
	"goose":  regexp.MustCompile(`(?m)^\s*--.*\+goose.*`),
	"dbmate": regexp.MustCompile(`(?m)^--\s*migrate:(?:up|down).*`),
}

// misread returns a line that the runner would act on although it stands in a string or a function body.
func (r *Runner) misread(steps []pack.Step) string {
	for _, step := range steps {
		if directive := directiveLine[r.Name]; directive != nil {
			if line := directive.FindString(step.Up + "\n" + step.Down); line != "" {
				return line
			}
		}
	}
	return ""
}
