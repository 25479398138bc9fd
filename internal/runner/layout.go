package runner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"schemagen/internal/lists"
	"schemagen/internal/runner/orm"
	"schemagen/internal/runner/pack"
	"schemagen/templates"
)

// File is a file to add to a folder.
type File = orm.File

// Output is what carries out a list of changes.
type Output struct {
	// Files stand in an order in which any prefix is safe to apply.
	Files []File
	// Scripts names those of the files that must be run by hand first, on a database with many rows.
	Scripts []string
	// Declarations are the changes that the application's models need.
	Declarations []orm.Declaration
}

var flywayUndoFile = regexp.MustCompile(`(?:^|/)U\d[\d._]*__[^/]*\.sql$`)

// Layout adds the runner's own rules to those given, and lays out the changes. It writes nothing.
func (f *Folder) Layout(changes []pack.Change, rules pack.Rules, now time.Time) (Output, error) {
	if len(changes) == 0 {
		return Output{}, nil
	}
	if err := f.checkWritable(); err != nil {
		return Output{}, err
	}
	rules.Dir, rules.Splits, rules.Resumes = f.Dir, f.Runner.splits, f.Runner == atlas
	out, err := f.layout(slices.Clone(changes), rules, now)
	if err != nil {
		return Output{}, fmt.Errorf("%s: %w", f.Dir, err)
	}
	if f.Runner == atlas || slices.Contains(f.names, atlasSum) {
		sum, err := f.sumWith(out.Files)
		out.Files = append(out.Files, sum)
		return out, err
	}
	return out, nil
}

func (f *Folder) layout(changes []pack.Change, rules pack.Rules, now time.Time) (out Output, err error) {
	var framework orm.Writer = orm.None{}
	if f.Runner.open != nil {
		if framework, err = f.Runner.open(f.forFramework(), &rules, now); err != nil {
			return out, err
		}
	}
	for i, change := range changes {
		declarations := framework.Declare(change)
		changes[i].Header = slices.Concat(change.Header, lists.Map(orm.Lines(declarations), templates.Comment))
		out.Declarations = append(out.Declarations, declarations...)
	}
	migrations, err := rules.Pack(changes)
	if err != nil {
		return out, err
	}
	s := script{version: f.lastVersion(), splits: f.Runner.splits}
	s.flywayUndo = slices.ContainsFunc(f.names, flywayUndoFile.MatchString)
	latest := f.latest()
	for _, s.Migration = range migrations {
		s.version = f.Runner.nextVersion(s.version, now)
		if err := f.Runner.check(s, latest); err != nil {
			return out, err
		}
		if latest = s.stem(); s.Script.Name != "" {
			out.Files = append(out.Files, File{Name: s.Script.Name, Text: s.Script.Text})
			out.Scripts = append(out.Scripts, path.Join(f.Dir, s.Script.Name))
		}
		if f.Runner.files != nil {
			out.Files = append(out.Files, f.Runner.files(s)...)
		}
		files, err := framework.Add(s.Migration, s.version)
		if err != nil {
			return out, err
		}
		out.Files = append(out.Files, files...)
	}
	out.Files = append(out.Files, framework.Lists()...)
	return out, nil
}

// check fails if the runner would misread a script, or run it before the latest one.
func (r *Runner) check(s script, latest string) error {
	switch line := r.misread(s.Steps); {
	case line != "":
		return fmt.Errorf("%s would take this line of %s for a directive: %s", r.Name, s.Name, line)
	case r.byName && s.stem() <= latest:
		return fmt.Errorf("%s sorts files by name, so %s would run before %s; pad the versions with zeros",
			r.Name, s.stem(), latest)
	case r == plain && plain.file.FindStringSubmatch(s.stem() + ".sql")[1] != s.version:
		return fmt.Errorf("%s would not be read as the next version; rename the last file, whose date is not valid",
			s.version)
	}
	return nil
}

func (f *Folder) checkWritable() error {
	switch {
	case f.shown == prisma8:
		return fmt.Errorf("%s: %w", f.Dir, orm.ErrPrisma8)
	case f.shown != nil && !f.shown.writes():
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
	"goose":   regexp.MustCompile(`(?m)^\s*--.*\+goose.*`),
	"dbmate":  regexp.MustCompile(`(?m)^--\s*migrate:(?:up|down).*`),
	"drizzle": regexp.MustCompile(`.*` + breakpoint + `.*`),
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
