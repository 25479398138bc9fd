package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"schemagen/templates"
)

// Change is a finding as the writers see it.
type Change struct {
	// Title names the files.
	Title string
	// Header explains the change. Each line is the text of a comment, made safe by templates.Comment.
	Header []string
	Steps  []templates.Step
}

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
// to apply. It writes nothing.
func (f *Folder) Layout(changes []Change, now time.Time) ([]File, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	if err := f.checkWritable(); err != nil {
		return nil, err
	}
	var files []File
	version := f.lastVersion()
	latest := f.latest()
	flywayUndo := slices.ContainsFunc(f.names, flywayUndoFile.MatchString)
	for _, change := range changes {
		groups := f.Runner.group(change.Steps)
		for i, steps := range groups {
			version = f.Runner.nextVersion(version, now)
			s := script{
				version: version, name: slug(change.Title), header: change.Header, steps: steps,
				splits: f.Runner.splits, flywayUndo: flywayUndo,
			}
			if len(groups) > 1 {
				s.name += fmt.Sprintf("_%d_of_%d", i+1, len(groups))
				part := fmt.Sprintf("This is part %d of %d. Apply the parts in order.", i+1, len(groups))
				s.header = slices.Concat(s.header, []string{"", part})
			}
			if line := f.Runner.misread(steps); line != "" {
				return nil, fmt.Errorf("%s: %s would take this line of SQL for a directive: %s",
					change.Title, f.Runner.Name, line)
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
			files = append(files, f.Runner.files(s)...)
		}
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

// repeatable matches a statement that does no harm and little work when a retry runs it again.
var repeatable = regexp.MustCompile(
	`^(?:--.*\n)*(?:$|DROP [A-Z ]*IF EXISTS |ANALYZE |ALTER INDEX .* ATTACH PARTITION )`)

// group packs steps into migrations. A transaction is a migration of its own, so that its locks
// are held no longer than planned. A runner retries a failed migration from its start, so other
// steps share one only when all that runs before the last statement is repeatable, in both directions.
func (r *Runner) group(steps []templates.Step) [][]templates.Step {
	mayPrecede := func(first, then string) bool {
		return first == "" || then == "" || r.splits && repeatable.MatchString(first)
	}
	var groups [][]templates.Step
	for _, step := range steps {
		conflicts := func(earlier templates.Step) bool {
			return earlier.Transactional || !mayPrecede(earlier.Up, step.Up) || !mayPrecede(step.Down, earlier.Down)
		}
		if last := len(groups) - 1; last >= 0 && !step.Transactional && !slices.ContainsFunc(groups[last], conflicts) {
			groups[last] = append(groups[last], step)
		} else {
			groups = append(groups, []templates.Step{step})
		}
	}
	return groups
}

var directiveLine = map[string]*regexp.Regexp{
	"goose":  regexp.MustCompile(`(?m)^\s*--.*\+goose.*`),
	"dbmate": regexp.MustCompile(`(?m)^--\s*migrate:(?:up|down).*`),
}

// misread returns a line that the runner would act on although it stands in a string or a function body.
func (r *Runner) misread(steps []templates.Step) string {
	for _, step := range steps {
		if directive := directiveLine[r.Name]; directive != nil {
			if line := directive.FindString(step.Up + "\n" + step.Down); line != "" {
				return line
			}
		}
	}
	return ""
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug gives a file name that every runner and file system takes.
func slug(title string) string {
	const maxLength = 70
	name := notInSlug.ReplaceAllString(strings.ToLower(title), "_")
	if name = strings.Trim(name[:min(len(name), maxLength)], "_"); name == "" {
		return "change"
	}
	return name
}
