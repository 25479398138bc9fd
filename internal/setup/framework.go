package setup

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/runner"
	"schemagen/internal/runner/orm"
)

var (
	drizzleConfig = regexp.MustCompile(`^drizzle\.config\.[cm]?[jt]s(?:on)?$`)
	drizzleOut    = regexp.MustCompile("\\bout\"?\\s*:\\s*[\"'`]([^\"'`]+)")
	typeORMConfig = regexp.MustCompile(`(?i)^(?:[\w.-]*data-?source|ormconfig|typeorm)[\w.-]*\.[cm]?[jt]s(?:on)?$`)
	// typeORMGlob matches the folder in the first glob of the option migrations.
	typeORMGlob = regexp.MustCompile(
		"\\bmigrations\"?\\s*:\\s*\\[([^\\]]*?)[\"'`](?:\\$\\{__dirname\\})?([^\"'`*$]*)/\\*")
)

// marksFramework holds for the name of a file that may show where a framework keeps its migrations.
func marksFramework(name string) bool {
	base := path.Base(name)
	return slices.Contains([]string{"manage.py", "script.py.mako", "ops.json"}, base) || path.Ext(base) == ".prisma" ||
		path.Ext(base) == ".rb" && (path.Base(path.Dir(name)) == "migrate" || base == "application.rb") ||
		drizzleConfig.MatchString(base) || typeORMConfig.MatchString(base) || orm.TypeORMFile.MatchString(base)
}

// frameworkFolder returns the folder that such a file points to. The runner is named where the folder may be empty.
func (r repo) frameworkFolder(name string) (dir, runnerName string) {
	dir, base := path.Dir(name), path.Base(name)
	switch {
	case base == "script.py.mako":
		return path.Join(dir, "versions"), "alembic"
	case base == "application.rb":
		return path.Join(dir, "..", "db", "migrate"), ""
	case base == "ops.json":
		return path.Join(dir, "..", ".."), ""
	case base == "schema.prisma" && strings.Contains(r.head(name), `"postgres`):
		return path.Join(dir, "migrations"), "prisma"
	case drizzleConfig.MatchString(base) && strings.Contains(r.head(name), "postgres"):
		return path.Join(dir, cmp.Or(lastGroup(drizzleOut, r.head(name)), "drizzle")), "drizzle"
	case typeORMConfig.MatchString(base) && !slices.ContainsFunc(r.files, isTypeORMMigration):
		return r.typeORMFolder(name)
	}
	return dir, ""
}

func isTypeORMMigration(name string) bool { return orm.TypeORMFile.MatchString(path.Base(name)) }

// typeORMFolder is for a project with no migration yet. Its settings may name the compiled files.
func (r repo) typeORMFolder(settings string) (dir, runnerName string) {
	text := r.head(settings)
	if !strings.Contains(text, "entities") || !strings.Contains(text, "postgres") {
		return path.Dir(settings), ""
	}
	switch dir = lastGroup(typeORMGlob, text); {
	case dir == "":
		dir = path.Join(path.Dir(settings), "migrations")
	case strings.Contains(typeORMGlob.FindString(text), "__dirname"):
		dir = path.Join(path.Dir(settings), dir)
	default:
		top := strings.TrimSuffix(path.Dir(settings), "src")
		dir = path.Join(top, strings.Replace(dir, "dist/", "src/", 1))
	}
	return dir, "typeorm"
}

func lastGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[len(match)-1]
	}
	return ""
}

// frameworkFolders lists the folders of the frameworks that the project uses, even those that are still empty.
func (r repo) frameworkFolders() []*runner.Folder {
	var folders []*runner.Folder
	tried := map[string]bool{}
	for _, name := range r.files {
		if !marksFramework(name) {
			continue
		}
		dir, runnerName := r.frameworkFolder(name)
		if tried[dir+"\x00"+runnerName] {
			continue
		}
		tried[dir+"\x00"+runnerName] = true
		folder, err := runner.Open(r.root, dir, "")
		if err == nil && !folder.Recognised() && runnerName != "" {
			folder, err = runner.Open(r.root, dir, runnerName)
		}
		if err == nil && (folder.HoldsCode() || runnerName != "") {
			folders = append(folders, folder)
		}
	}
	return folders
}
