package setup

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner"
)

// repo is the files of a project that may matter to us, with slashes.
type repo struct {
	root  string
	files []string
}

// passedOver names the folders that hold other people's SQL, build output or test fixtures.
var passedOver = []string{
	"node_modules", "vendor", "venv", "target", "build", "dist",
	"testdata", "test", "tests", "__tests__", "e2e", "cypress", "dev-resources", "fixtures", "seeds", "down",
}

func scan(root string) (repo, error) {
	r := repo{root: root}
	if _, err := os.Stat(root); err != nil {
		return r, err
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return fs.SkipDir // A folder that cannot be listed, such as a server's data, is no input.
		case entry.IsDir() && name != "." && (strings.HasPrefix(base, ".") || slices.Contains(passedOver, base)):
			return fs.SkipDir
		case !entry.IsDir() && (sqltext.IsSQL(base) || slices.Contains(sqlcNames, base)):
			r.files = append(r.files, name)
		}
		return nil
	})
	return r, err
}

// head returns the start of a file's text, which is enough to tell what it is.
func (r repo) head(name string) string {
	const limit = 256 << 10
	file, err := os.Open(filepath.Join(r.root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(file, limit), sqltext.Decoder()))
	return string(text)
}

// existing resolves paths against dir, and keeps those that name something.
func (r repo) existing(dir string, paths []string) []string {
	var found []string
	for _, name := range paths {
		name = path.Join(dir, name)
		if inputs, _ := sqltext.Find(r.root, []string{name}, sqltext.IsSQL); len(inputs) > 0 {
			found = append(found, name)
		}
	}
	return found
}

var migrationsName = regexp.MustCompile(`(?i)migrat`)

// migrationFolders lists the runners' folders, and plain ones named like them, largest first.
func (r repo) migrationFolders() []*runner.Folder {
	var folders []*runner.Folder
	tried := map[string]bool{}
	for _, name := range r.files {
		dir := path.Dir(strings.TrimSuffix(name, "/migration.sql"))
		if tried[dir] {
			continue
		}
		tried[dir] = true
		folder, err := runner.Open(r.root, dir, "")
		if err != nil {
			continue
		}
		folder = r.outermost(folder)
		known := slices.ContainsFunc(folders, func(f *runner.Folder) bool { return f.Dir == folder.Dir })
		if !known && (folder.Recognised() || folder.Len() > 0 && migrationsName.MatchString(path.Base(dir))) {
			folders = append(folders, folder)
		}
	}
	slices.SortStableFunc(folders, func(a, b *runner.Folder) int { return b.Len() - a.Len() })
	return folders
}

// outermost steps up from one of Flyway's subfolders to the folder that Flyway is pointed at.
func (r repo) outermost(folder *runner.Folder) *runner.Folder {
	if parent := path.Dir(folder.Dir); folder.Runner.Name == "flyway" && migrationsName.MatchString(path.Base(parent)) {
		if above, err := runner.Open(r.root, parent, ""); err == nil && above.Runner == folder.Runner {
			return above
		}
	}
	return folder
}

var (
	createsTable = regexp.MustCompile(`(?im)^\s*create\s+(?:unlogged\s+|foreign\s+)?table\b`)
	startsQuery  = regexp.MustCompile(`(?im)^(?:select\s[^;]*\sfrom|with|update|delete)\s`)
	// runsOnce matches the path of a script that is no part of a workload.
	runsOnce   = regexp.MustCompile(`(?i)(?:\b|_)migrat|backfill|(?:^|/)(?:seed|scripts/)`)
	changesDDL = regexp.MustCompile(`(?im)^\s*(?:create|alter|drop)\s`)
)

// looseFiles sorts the SQL files outside the migration folders into DDL and queries. A project that names
// its queries names them all, so its other files are scripts and test data.
func (r repo) looseFiles(folders []*runner.Folder) database {
	var loose database
	var unnamed []string
	for _, name := range r.files {
		inFolder := func(f *runner.Folder) bool {
			return strings.HasPrefix(name, f.Dir+"/") || f.Dir == "." && name[0] >= '0' && name[0] <= '9'
		}
		if !sqltext.IsSQL(name) || slices.ContainsFunc(folders, inFolder) {
			continue
		}
		switch text := r.head(name); {
		case sqltext.NamesQueries(text):
			loose.queries = append(loose.queries, name)
		case startsQuery.MatchString(text) && !changesDDL.MatchString(text) && !runsOnce.MatchString(name):
			unnamed = append(unnamed, name)
		case createsTable.MatchString(text):
			loose.schema = append(loose.schema, name)
		}
	}
	if len(loose.queries) == 0 {
		loose.queries = unnamed
	}
	return loose
}

// shorten replaces files by their folder where they are all the SQL in it, so that new ones count too.
func (r repo) shorten(paths []string) []string {
	short := slices.Clone(paths)
	for i, name := range paths {
		dir := path.Dir(name)
		left := func(file string) bool {
			return strings.HasPrefix(file, dir+"/") && sqltext.IsSQL(file) && !slices.Contains(paths, file)
		}
		if dir != "." && slices.Contains(r.files, name) && !slices.ContainsFunc(r.files, left) {
			short[i] = dir
		}
	}
	slices.Sort(short)
	short = slices.Compact(short)
	return slices.DeleteFunc(slices.Clone(short), func(name string) bool {
		return slices.ContainsFunc(short, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	})
}
