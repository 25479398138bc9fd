package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/source"
)

// Folder is a folder of migrations, which need not exist yet.
type Folder struct {
	// Dir is the folder as reports show it.
	Dir    string
	Runner *Runner

	// path is where the folder is on disk.
	path string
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
	return slices.Contains([]string{".go", ".java", ".kt"}, path.Ext(m.name))
}

// Open lists a folder. With no runner named, it takes the one that the folder shows, else plain SQL.
func Open(root, dir, runnerName string) (*Folder, error) {
	chosen, err := named(runnerName)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: display(root, dir), path: resolve(root, dir), chosen: chosen}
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
	if f.history != nil && f.history.shown.files != nil {
		fallback = f.history.shown
	}
	f.Runner = cmp.Or(f.chosen, f.shown, fallback)
	f.migrations = f.list(cmp.Or(f.shown, f.Runner))
}

// Recognised reports whether the folder's contents show which runner it belongs to.
func (f *Folder) Recognised() bool {
	return f.shown != nil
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
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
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

func (f *Folder) detect() *Runner {
	switch {
	case slices.Contains(f.names, "migration_lock.toml"), slices.ContainsFunc(f.names, prisma.file.MatchString):
		return prisma
	case strings.HasSuffix(filepath.ToSlash(f.path), "/supabase/migrations"):
		return supabase
	}
	if marked := f.marked(); marked != nil {
		return marked
	}
	if slices.ContainsFunc(f.names, golangMigrate.file.MatchString) {
		return golangMigrate
	}
	if f.holdsFlyway() {
		return flyway
	}
	// Atlas also keeps a sum beside files in the other runners' formats, so it comes last.
	if slices.Contains(f.names, atlasSum) {
		return atlas
	}
	return nil
}

// marked looks for a runner's directives in the first numbered file and the last.
func (f *Folder) marked() *Runner {
	numbered := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return !numberedSQL.MatchString(name) })
	if len(numbered) == 0 {
		return nil
	}
	for _, name := range []string{numbered[0], numbered[len(numbered)-1]} {
		file, _ := f.read(name) // Reading the history reports an unreadable file.
		for _, r := range []*Runner{goose, dbmate, tern, sqlMigrate} {
			if r.marker.MatchString(file.Text) {
				return r
			}
		}
	}
	return nil
}

// holdsFlyway tells Flyway's folder, which may keep its files in subfolders, from one above it.
func (f *Folder) holdsFlyway() bool {
	nested := false
	others := false
	for _, name := range f.names {
		switch {
		case path.Ext(name) != ".sql" || notUp.MatchString(name):
		case !strings.Contains(name, "__") || !flyway.file.MatchString(name):
			others = true
		case path.Dir(name) == ".":
			return true
		default:
			nested = true
		}
	}
	return nested && !others
}

// notUp matches files that belong in a migration folder and never migrate up: down files,
// Flyway's undo files and callbacks, and Go tests.
var notUp = regexp.MustCompile(`(?:^|[/.])down\.sql$|(?:^|/)down/[^/]+$|(?:^|/)U\d[\d._]*__[^/]*$|(?:^|/)(?:before|after)[A-Z][^/]*\.sql$|_test\.go$`)

func (f *Folder) list(r *Runner) []migration {
	names := f.names
	if r == flyway {
		names = slices.Concat(names, f.classesBeside())
	}
	var found []migration
	for _, name := range names {
		if match := r.file.FindStringSubmatch(name); match != nil && !notUp.MatchString(name) {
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

func (f *Folder) read(name string) (source.File, error) {
	data, err := os.ReadFile(filepath.Join(f.path, name))
	if err != nil {
		return source.File{}, err
	}
	return source.Decode(path.Join(f.Dir, name), data)
}

// Len counts the folder's migrations.
func (f *Folder) Len() int {
	return len(f.migrations)
}
