// Package runner knows the migration tools: how to recognise a folder of theirs, replay it in
// their order, and add files that they will run correctly.
package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/runner/orm"
)

// Runner is one migration tool's conventions.
type Runner struct {
	Name string
	// file matches the path, within the folder, of a file that migrates up. Its first group is the version.
	file *regexp.Regexp
	// byName orders migrations by their names' bytes, not by their versions' values.
	byName bool
	// marker matches a line that only this runner's files hold.
	marker *regexp.Regexp
	// splits is true when the server gets a file one statement at a time, so that a statement
	// that cannot run in a transaction may share its file with others.
	splits bool
	// files lays out one migration as SQL.
	files func(script) []File
	// open gives a framework's writer. A runner with neither this nor files is only read.
	open orm.Opener
	// language is set where migrations are code. Only those that schemagen wrote are read.
	language *orm.Language
	// order lists the migrations where their names do not give the order.
	order func(orm.Folder) []string
}

func (r *Runner) writes() bool { return r.files != nil || r.open != nil }

const ternDivider = "---- create above / drop below ----"

// dayOrNumber matches a version that may be a date with separators, and perhaps a time.
const dayOrNumber = `(?:19|20)\d\d[-_]\d\d[-_]\d\d(?:[-_]\d+)?|\d+`

var numberedSQL = regexp.MustCompile(`^(\d+)[^/]*\.sql$`)

var (
	goose = &Runner{
		Name: "goose", files: gooseFiles, splits: true,
		file:   regexp.MustCompile(`^(\d+)_[^/]*\.(?:sql|go)$`),
		marker: regexp.MustCompile(`(?im)^--\s*\+goose\s+up\b`),
	}
	golangMigrate = &Runner{
		Name: "golang-migrate", files: golangMigrateFiles,
		file: regexp.MustCompile(`^(\d+)_[^/]*\.up\.[^/]*sql$`),
	}
	dbmate = &Runner{
		Name: "dbmate", files: dbmateFiles, byName: true,
		file:   numberedSQL,
		marker: regexp.MustCompile(`(?m)^--\s*migrate:up\b`),
	}
	flyway = &Runner{
		Name: "flyway", files: flywayFiles, splits: true,
		file: regexp.MustCompile(`(?:^|/)(?:[VB](\d+(?:[._]\d+)*)|R)__[^/]*\.(?:sql|java|kt)$`),
	}
	atlas = &Runner{
		Name: "atlas", files: atlasFiles, splits: true, byName: true,
		file: regexp.MustCompile(`^(\d*)[^/]*\.sql$`),
	}
	prisma = &Runner{
		Name: "prisma", files: prismaFiles, open: orm.OpenPrisma, byName: true,
		file: regexp.MustCompile(`^(\d*)[^/]*/migration\.sql$`),
	}
	supabase = &Runner{
		Name: "supabase", files: plainFiles, byName: true,
		file: regexp.MustCompile(`^(\d+)_[^/]*\.sql$`),
	}
	plain = &Runner{
		Name: "sql", files: plainFiles, splits: true,
		file: regexp.MustCompile(`(?i)^(` + dayOrNumber + `)[^/]*\.sql$`),
	}
	drizzle = &Runner{Name: "drizzle", files: drizzleFiles, open: orm.OpenDrizzle, splits: true, file: numberedSQL}
	rails   = &Runner{
		Name: "rails", open: orm.OpenRails, language: orm.Ruby, splits: true,
		file:   regexp.MustCompile(`(?:^|/)(\d+)_[^/]*\.rb$`),
		marker: regexp.MustCompile(`ActiveRecord::Migration|Migration\[`),
	}
	typeORM = &Runner{
		Name: "typeorm", open: orm.OpenTypeORM, language: orm.JavaScript, splits: true,
		file: orm.TypeORMFile, marker: regexp.MustCompile(`[qQ]ueryRunner|typeorm`),
	}
	django = &Runner{
		Name: "django", open: orm.OpenDjango, language: orm.Python, order: orm.DjangoOrder, splits: true,
		file:   regexp.MustCompile(`(?:^|(?:^|/)migrations/)()\d[^/]*\.py$`),
		marker: regexp.MustCompile(`(?m)^class Migration\(`),
	}
	alembic = &Runner{
		Name: "alembic", open: orm.OpenAlembic, language: orm.Python, order: orm.AlembicOrder, splits: true,
		file:   regexp.MustCompile(`^(?:versions/)?()[^/]*\.py$`),
		marker: regexp.MustCompile(`(?m)^down_revision\b`),
	}

	// These are read, and recognised so that no file of another layout is written among theirs.
	tern       = &Runner{Name: "tern", file: numberedSQL, marker: regexp.MustCompile(ternDivider)}
	sqlMigrate = &Runner{
		Name: "sql-migrate", file: numberedSQL, marker: regexp.MustCompile(`(?m)^--\s*\+migrate\s+Up\b`),
	}
	nodePG = &Runner{
		Name: "node-pg-migrate", file: numberedSQL, marker: regexp.MustCompile(`(?im)^--\s*up migration\s*$`),
	}
	drizzle1 = &Runner{Name: "drizzle 1", file: prisma.file, byName: true}
	// Prisma 8's migrations are lists of operations, which are not read.
	prisma8    = &Runner{Name: "prisma 8", file: regexp.MustCompile(`^(?:app/)?()[^/]+/ops\.json$`)}
	postgrator = &Runner{Name: "postgrator", file: regexp.MustCompile(`^(\d+)\.do\.(?:[^/]*\.)?sql$`)}
	migratus   = &Runner{Name: "migratus", file: regexp.MustCompile(`^(\d+)-[^/]*\.(?:up\.sql|edn)$`)}
	diesel     = &Runner{Name: "diesel", file: regexp.MustCompile(`^(\d+)[^/]*/up\.sql$`), byName: true}

	writable = []*Runner{
		goose, golangMigrate, dbmate, flyway, atlas, prisma, supabase, rails, django, alembic, drizzle, typeORM, plain,
	}
)

// Names lists the values of --runner.
func Names() []string {
	names := make([]string, len(writable))
	for i, r := range writable {
		names[i] = r.Name
	}
	return names
}

// named returns the runner of that name, or nil for the empty name.
func named(name string) (*Runner, error) {
	if name == "" {
		return nil, nil
	}
	i := slices.Index(Names(), strings.ToLower(name))
	if i < 0 {
		return nil, fmt.Errorf("unknown runner %q; the runners are %s", name, strings.Join(Names(), ", "))
	}
	return writable[i], nil
}
