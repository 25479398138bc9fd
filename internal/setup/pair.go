package setup

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner"
)

const tableName = `(?:[\w"]+\.)?["':]?(\w+)`

var (
	// createdTable also matches Rails's and Alembic's create_table.
	createdTable = regexp.MustCompile(
		`(?i)\bcreate[\s_]+(?:unlogged\s+|foreign\s+)?table[\s(]+(?:if\s+not\s+exists\s+)?` + tableName)
	usedTable = regexp.MustCompile(`(?i)\b(?:from|join|into|update)\s+` + tableName)
	// ledgers holds the table in which each framework records its migrations.
	ledgers = map[string]string{
		"rails": "ar_internal_metadata", "django": "django_migrations", "alembic": "alembic_version",
		"drizzle": "__drizzle_migrations", "prisma": "_prisma_migrations",
	}
)

// tables is a set of names in lower case, without their schemas.
type tables map[string]bool

// tablesIn collects the names that a pattern finds in files, and in the files below folders.
func (r repo) tablesIn(pattern *regexp.Regexp, paths ...string) tables {
	wanted := func(name string) bool {
		return sqltext.IsSQL(name) || slices.Contains([]string{".rb", ".py", ".ts", ".js"}, path.Ext(name))
	}
	found := tables{}
	inputs, _ := sqltext.Find(r.root, paths, wanted) // A folder that is not there yet has no tables.
	for _, input := range inputs {
		text, _ := os.ReadFile(input.Location)
		file, _ := sqltext.Decode(input.Path, text)
		for _, match := range pattern.FindAllStringSubmatch(file.Text, -1) {
			found[strings.ToLower(match[1])] = true
		}
	}
	return found
}

func (r repo) tablesOf(folder *runner.Folder) tables {
	made := tables{}
	if folder.Runner.Name != "django" {
		made = r.tablesIn(createdTable, folder.Dir)
	}
	made[ledgers[folder.Runner.Name]] = true
	return made
}

func (t tables) shared(other tables) int {
	count := 0
	for name := range t {
		if other[name] {
			count++
		}
	}
	return count
}

// pair sorts the folders so that the one which fits best comes first, and leaves out the queries of the others.
// The best one makes most of the schema's tables or, without a schema, serves the most query files.
func (r repo) pair(folders []*runner.Folder, schema, queries []string) (kept []string) {
	if len(folders) < 2 {
		return queries
	}
	made, fit := map[*runner.Folder]tables{}, map[*runner.Folder]int{}
	dumped := r.tablesIn(createdTable, schema...)
	for _, folder := range folders {
		made[folder] = r.tablesOf(folder)
		if fit[folder] = made[folder].shared(dumped); dumped[ledgers[folder.Runner.Name]] {
			fit[folder] += len(dumped)
		}
	}
	serves, owners := map[*runner.Folder]int{}, map[string]*runner.Folder{}
	for _, name := range queries {
		used := r.tablesIn(usedTable, name)
		owners[name] = slices.MaxFunc(folders, func(a, b *runner.Folder) int {
			return cmp.Or(made[a].shared(used)-made[b].shared(used), nearness(a.Dir, name)-nearness(b.Dir, name))
		})
		serves[owners[name]]++
	}
	slices.SortStableFunc(folders, func(a, b *runner.Folder) int { return cmp.Or(fit[b]-fit[a], serves[b]-serves[a]) })
	return slices.DeleteFunc(slices.Clone(queries), func(name string) bool { return owners[name] != folders[0] })
}

// nearness counts the leading folders that two paths share.
func nearness(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	count := 0
	for count < min(len(first), len(second)) && first[count] == second[count] {
		count++
	}
	return count
}
