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
	"schemagen/analyzer/stats"
	"schemagen/internal/capture"
	"schemagen/internal/runner"
	"schemagen/internal/runner/orm"
)

// repo is the files of a project that may matter to us, with slashes.
type repo struct {
	root  string
	files []string
}

// passedOver names the folders that hold other people's SQL, build output or test fixtures.
var passedOver = []string{
	"vendor", "venv", "target", "build", "dist",
	"testdata", "test", "tests", "__tests__", "e2e", "cypress", "dev-resources", "fixtures", "seeds", "down",
}

func scan(root string) (repo, error) {
	r := repo{root: root}
	if _, err := os.Stat(root); err != nil {
		return r, err
	}
	files := os.DirFS(root)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return fs.SkipDir // A folder that cannot be listed, such as a server's data, is no input.
		case entry.IsDir() && (orm.IsForeign(files, name) || slices.Contains(passedOver, base)):
			return fs.SkipDir
		case entry.IsDir():
		case sqltext.IsSQL(base), slices.Contains(sqlcNames, base), base == capture.StatsFile, marksFramework(name):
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
	add := func(folder *runner.Folder) {
		if !slices.ContainsFunc(folders, func(f *runner.Folder) bool { return f.Dir == folder.Dir }) {
			folders = append(folders, folder)
		}
	}
	tried := map[string]bool{}
	for _, name := range r.files {
		dir := path.Dir(strings.TrimSuffix(name, "/migration.sql"))
		if tried[dir] || !sqltext.IsSQL(name) {
			continue
		}
		tried[dir] = true
		folder, err := runner.Open(r.root, dir, "")
		if err != nil {
			continue
		}
		folder = r.outermost(folder)
		named := folder.Len() > 0 && migrationsName.MatchString(path.Base(dir))
		if !folder.HoldsCode() && (folder.Recognised() || named) {
			add(folder)
		}
	}
	for _, folder := range r.frameworkFolders() {
		add(folder)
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
			return !f.HoldsCode() &&
				(strings.HasPrefix(name, f.Dir+"/") || f.Dir == "." && name[0] >= '0' && name[0] <= '9')
		}
		if !sqltext.IsSQL(name) || slices.ContainsFunc(folders, inFolder) {
			continue
		}
		text := r.head(name)
		if capture.Wrote(text) {
			continue
		}
		// One file may hold both. But in a dump, a line that starts like a query is part of a view or a function.
		hasTables := createsTable.MatchString(text)
		switch {
		case sqltext.NamesQueries(text) && !strings.Contains(text, dumpTitle):
			loose.queries = append(loose.queries, name)
		case !startsQuery.MatchString(text) || runsOnce.MatchString(name):
		case !changesDDL.MatchString(text), hasTables && holdsQuery(text):
			unnamed = append(unnamed, name)
		}
		if hasTables {
			loose.schema = append(loose.schema, name)
		}
	}
	if len(loose.queries) == 0 {
		loose.queries = unnamed
	}
	return loose
}

const dumpTitle = "database dump"

// holdsQuery reports whether a statement of its own reads or changes a table's rows.
func holdsQuery(text string) bool {
	return slices.ContainsFunc(sqltext.Schema(sqltext.File{Text: text}), func(statement sqltext.Statement) bool {
		return startsQuery.MatchString(statement.Text) &&
			sqltext.Tokens(statement.Text)[0].Is("select", "with", "update", "delete")
	})
}

// captured is the files of one capture. Only the statistics are always there.
type captured struct {
	stats            string
	schema, workload []string
}

// capture finds the capture that init itself makes, or else the one nearest the top.
func (r repo) capture() captured {
	var c captured
	for _, name := range r.files {
		if path.Base(name) != capture.StatsFile {
			continue
		}
		better := c.stats == "" || path.Dir(name) == capture.DefaultDir ||
			path.Dir(c.stats) != capture.DefaultDir && strings.Count(name, "/") < strings.Count(c.stats, "/")
		if _, err := stats.Read(filepath.Join(r.root, name)); err == nil && better {
			c.stats = name
		}
	}
	beside := func(base string) []string {
		if name := path.Join(path.Dir(c.stats), base); capture.Wrote(r.head(name)) {
			return []string{name}
		}
		return nil
	}
	c.schema, c.workload = beside(capture.SchemaFile), beside(capture.WorkloadFile)
	return c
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
