// Package runner knows the migration tools: how to recognise a folder of theirs, replay it in
// their order, and add files that they will run correctly.
package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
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
}

var numberedSQL = regexp.MustCompile(`^(\d+)[^/]*\.sql$`)

var (
	goose = &Runner{
		Name:   "goose",
		file:   regexp.MustCompile(`^(\d+)_[^/]*\.(?:sql|go)$`),
		marker: regexp.MustCompile(`(?im)^--\s*\+goose\s+up\b`),
	}
	golangMigrate = &Runner{Name: "golang-migrate", file: regexp.MustCompile(`^(\d+)_[^/]*\.up\.[^/]*sql$`)}
	dbmate        = &Runner{
		Name: "dbmate", file: numberedSQL, byName: true,
		marker: regexp.MustCompile(`(?m)^--\s*migrate:up\b`),
	}
	flyway   = &Runner{Name: "flyway", file: regexp.MustCompile(`(?:^|/)(?:[VB](\d+(?:[._]\d+)*)|R)__[^/]*\.(?:sql|java|kt)$`)}
	atlas    = &Runner{Name: "atlas", file: regexp.MustCompile(`^(\d*)[^/]*\.sql$`), byName: true}
	prisma   = &Runner{Name: "prisma", file: regexp.MustCompile(`^(\d*)[^/]*/migration\.sql$`), byName: true}
	supabase = &Runner{Name: "supabase", file: regexp.MustCompile(`^(\d+)_[^/]*\.sql$`), byName: true}
	plain    = &Runner{Name: "sql", file: regexp.MustCompile(`(?i)^(\d*)[^/]*\.sql$`)}

	// These are read, and recognised so that no file of another layout is written among theirs.
	tern       = &Runner{Name: "tern", file: numberedSQL, marker: regexp.MustCompile(`(?m)^---- create above / drop below ----`)}
	sqlMigrate = &Runner{Name: "sql-migrate", file: numberedSQL, marker: regexp.MustCompile(`(?m)^--\s*\+migrate\s+Up\b`)}

	writable = []*Runner{goose, golangMigrate, dbmate, flyway, atlas, prisma, supabase, plain}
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
