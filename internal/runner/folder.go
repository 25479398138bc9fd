package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/runner/orm"
)

// Folder is a folder of migrations, which need not exist yet.
type Folder struct {
	// Dir is the folder as reports show it.
	Dir    string
	Runner *Runner

	// path is where the folder is on disk, and root where its project is.
	path, root string
	// chosen is the runner that the user named, and shown the one that the contents point to.
	chosen, shown *Runner
	// history is the folder that this one continues, if any.
	history *Folder
	// names holds every file below the folder, with slashes.
	names []string
	// migrations stand in the runner's order.
	migrations []migration
}

type migration struct {
	name string
	// version is empty for a repeatable or unnumbered file.
	version string
}

func (m migration) isCode() bool {
	return slices.Contains([]string{".go", ".java", ".kt", ".edn"}, path.Ext(m.name))
}

// Open lists a folder. With no runner named, it takes the one that the folder shows, else plain SQL.
func Open(root, dir, runnerName string) (*Folder, error) {
	chosen, err := named(runnerName)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: display(root, dir), path: resolve(root, dir), root: resolve(root, "."), chosen: chosen}
	return f, f.scan()
}

// Discover opens those of the paths that are folders of a recognised runner.
func Discover(root string, paths []string, runnerName string) []*Folder {
	var folders []*Folder
	for _, name := range paths {
		if folder, err := Open(root, name, runnerName); err == nil && folder.Recognised() {
			folders = append(folders, folder)
		}
	}
	return folders
}

// Follow makes the folder continue another's history: with its runner, unless one is named
// or shown, and with versions after its last.
func (f *Folder) Follow(history *Folder) {
	f.history = history
	f.settle()
}

func (f *Folder) scan() (err error) {
	f.names, err = filesBelow(f.path)
	f.shown = f.detect()
	f.settle()
	return err
}

func (f *Folder) settle() {
	fallback := plain
	if f.history != nil && f.history.shown.files != nil && f.history.shown != drizzle {
		fallback = f.history.shown
	}
	f.Runner = cmp.Or(f.chosen, f.shown, fallback)
	f.migrations = f.list(cmp.Or(f.shown, f.Runner))
}

// Recognised reports whether the folder's contents show which runner it belongs to.
func (f *Folder) Recognised() bool {
	return f.shown != nil
}

// HoldsCode reports whether the migrations are programs, so that the schema must come from a dump.
func (f *Folder) HoldsCode() bool {
	return cmp.Or(f.shown, f.Runner).language != nil || f.shown == prisma8
}

func (f *Folder) forFramework() orm.Folder {
	return orm.Folder{
		Path: filepath.ToSlash(f.path), Names: f.names, Files: os.DirFS(f.path), Project: os.DirFS(f.root),
	}
}

func resolve(root, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	if abs, err := filepath.Abs(name); err == nil {
		return abs
	}
	return name
}

// display gives a path relative to the root, unless it was given as an absolute one outside it.
func display(root, name string) string {
	if rel, err := filepath.Rel(resolve(root, "."), name); err == nil && filepath.IsLocal(rel) {
		name = rel
	}
	return filepath.ToSlash(filepath.Clean(name))
}

func filesBelow(dir string) ([]string, error) {
	var names []string
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission) && name != ".":
			return fs.SkipDir // Django's folder is the whole project, which may hold a server's data.
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case orm.IsForeign(files, name):
			return fs.SkipDir
		}
		return nil
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = filepath.Join(dir, pathErr.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

func (f *Folder) list(r *Runner) []migration {
	if r.order != nil {
		return lists.Map(r.order(f.forFramework()), func(name string) migration { return migration{name: name} })
	}
	names := f.names
	if r == flyway {
		names = slices.Concat(names, f.classesBeside())
	}
	var found []migration
	for _, name := range names {
		if match := r.file.FindStringSubmatch(name); match != nil && !neverUp(name, f.names) {
			found = append(found, migration{name: name, version: match[1]})
		}
	}
	slices.SortStableFunc(found, r.compare)
	return found
}

// classesBeside finds Flyway's Java and Kotlin migrations, which Maven and Gradle keep apart from the SQL.
func (f *Folder) classesBeside() []string {
	module, _, ok := strings.Cut(filepath.ToSlash(f.path), "/src/main/resources")
	if !ok {
		return nil
	}
	var classes []string
	for _, language := range []string{"java", "kotlin"} {
		dir := filepath.Join(module, "src", "main", language)
		names, _ := filesBelow(dir) // Sources that cannot be listed only go unreported.
		for _, name := range names {
			if rel, err := filepath.Rel(f.path, filepath.Join(dir, name)); err == nil {
				classes = append(classes, filepath.ToSlash(rel))
			}
		}
	}
	return classes
}

func (f *Folder) read(name string) (sqltext.File, error) {
	data, err := os.ReadFile(filepath.Join(f.path, name))
	if err != nil {
		return sqltext.File{}, err
	}
	return sqltext.Decode(path.Join(f.Dir, name), data)
}

// Len counts the folder's migrations.
func (f *Folder) Len() int {
	return len(f.migrations)
}
