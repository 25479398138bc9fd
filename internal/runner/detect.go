package runner

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/runner/orm"
)

func (f *Folder) detect() *Runner {
	isDrizzleSnapshot := func(name string) bool {
		return path.Base(name) == "snapshot.json" && slices.Contains(f.names, path.Dir(name)+"/migration.sql")
	}
	switch {
	case slices.ContainsFunc(f.names, prisma8.file.MatchString):
		return prisma8
	case slices.ContainsFunc(f.names, isDrizzleSnapshot):
		return drizzle1
	case slices.Contains(f.names, "migration_lock.toml"), slices.ContainsFunc(f.names, prisma.file.MatchString):
		return prisma
	case strings.HasSuffix(filepath.ToSlash(f.path), "/supabase/migrations"):
		return supabase
	case slices.Contains(f.names, orm.DrizzleJournal):
		return drizzle
	}
	if marked := f.marked(); marked != nil {
		return marked
	}
	for _, r := range []*Runner{golangMigrate, postgrator, diesel} {
		if slices.ContainsFunc(f.names, r.file.MatchString) {
			return r
		}
	}
	if f.holdsMigratus() {
		return migratus
	}
	if f.holdsFlyway() {
		return flyway
	}
	// Atlas also keeps a sum beside files in the other runners' formats, so it comes last.
	if slices.Contains(f.names, atlasSum) {
		return atlas
	}
	return f.framework()
}

// framework recognises migrations that are code. Numbered SQL files beside them are the team's own history.
func (f *Folder) framework() *Runner {
	if slices.ContainsFunc(f.names, plain.file.MatchString) {
		return nil
	}
	for _, r := range []*Runner{rails, typeORM, alembic, django} {
		const tries = 5
		tried := 0
		for _, name := range f.names {
			// A folder above Rails's own is not one of its folders.
			if tried < tries && r.file.MatchString(name) && (r != rails || path.Dir(name) == ".") {
				if file, _ := f.read(name); r.marker.MatchString(file.Text) {
					return r
				}
				tried++
			}
		}
	}
	manage, _ := f.read("manage.py")
	switch _, err := os.Stat(filepath.Join(f.path, "..", "script.py.mako")); {
	case slices.Contains(f.names, "script.py.mako"), err == nil && filepath.Base(f.path) == "versions":
		return alembic
	case strings.Contains(manage.Text, "django"):
		return django
	case strings.HasSuffix(filepath.ToSlash(f.path), "/db/migrate") && f.besideRails():
		return rails
	}
	return nil
}

func (f *Folder) besideRails() bool {
	_, err := os.Stat(filepath.Join(f.path, "..", "..", "config", "application.rb"))
	return err == nil
}

// marked looks for a runner's directives in the first numbered file and the last.
func (f *Folder) marked() *Runner {
	numbered := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool {
		return !numberedSQL.MatchString(name)
	})
	if len(numbered) == 0 {
		return nil
	}
	for _, name := range []string{numbered[0], numbered[len(numbered)-1]} {
		file, _ := f.read(name) // Reading the history reports an unreadable file.
		for _, r := range []*Runner{goose, dbmate, tern, sqlMigrate, nodePG} {
			if r.marker.MatchString(file.Text) {
				return r
			}
		}
	}
	return nil
}

// holdsMigratus is false if there are other numbered files too. Then the team's own script runs the folder.
func (f *Folder) holdsMigratus() bool {
	isOther := func(name string) bool {
		return numberedSQL.MatchString(name) && !migratus.file.MatchString(name) && !neverUp(name, f.names)
	}
	return slices.ContainsFunc(f.names, migratus.file.MatchString) && !slices.ContainsFunc(f.names, isOther)
}

// holdsFlyway is true for Flyway's own folder, which may have subfolders, but not for a folder above it.
func (f *Folder) holdsFlyway() bool {
	nested := false
	others := false
	for _, name := range f.names {
		switch {
		case path.Ext(name) != ".sql" || neverUp(name, f.names):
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

var (
	// companion matches down files, Flyway's undo files and callbacks, and Go tests.
	companion = regexp.MustCompile(`(?:^|[/.])(?:down|rollback|undo)\.sql$|(?:^|/)\d+\.undo\.[^/]*$|` +
		`(?:^|/)(?:down|revert|rollback)/[^/]+$|` +
		`(?:^|/)U\d[\d._]*__[^/]*$|_test\.go$|` +
		`(?:^|/)(?:before|after)(?:Each)?(?:Migrate|Undo|Clean|Info|Validate|` +
		`Baseline|Repair|Connect|Repeatables|Versioned|CreateSchema)\w*\.sql$`)
	// halfOfPair matches a name that means "down" only beside its twin: 7_scale_down.sql may well migrate up.
	halfOfPair = regexp.MustCompile(`^(.*)([_-])(?:down|rollback)\.sql$`)
)

// neverUp is true for a file that belongs among migrations and does not migrate up.
func neverUp(name string, siblings []string) bool {
	if match := halfOfPair.FindStringSubmatch(name); match != nil {
		return slices.Contains(siblings, match[1]+match[2]+"up.sql") || slices.Contains(siblings, match[1]+".sql")
	}
	return companion.MatchString(name)
}

// isLoose is true for a schema file that shares a plain folder with numbered migrations.
func (f *Folder) isLoose(name string) bool {
	return (!f.Recognised() || f.HoldsCode()) && strings.EqualFold(path.Ext(name), ".sql") &&
		!f.Runner.file.MatchString(name) && !neverUp(name, f.names)
}
