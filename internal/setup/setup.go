// Package setup finds a project's migrations and queries, and writes its first settings file.
package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"schemagen/analyzer/quote"
	"schemagen/internal/config"
	"schemagen/internal/runner"
)

// Project is what Find found.
type Project struct {
	Schema, Workload []string
	Stats            string
	Dir, Runner      string
	// Note says why generate will not write to the project's own migration folder.
	Note string
	// Others holds the schemas and migration folders that were not chosen.
	Others []string
}

// Find looks through a project. sqlc's settings, where there are any, say best what belongs together.
func Find(root string) (Project, error) {
	r, err := scan(root)
	if err != nil {
		return Project{}, err
	}
	databases, err := r.sqlcDatabases()
	if err != nil {
		return Project{}, err
	}
	folders, captured := r.migrationFolders(), r.capture()
	if len(databases) == 0 {
		loose := r.looseFiles(folders)
		loose.queries = r.pair(folders, captured.schema, loose.queries)
		if len(folders) > 0 {
			loose.schema = slices.DeleteFunc(loose.schema, func(name string) bool {
				return !isDumpOf(name, folders[0]) &&
					(!folders[0].HoldsCode() || !strings.Contains(r.head(name), dumpTitle))
			})
		}
		databases = []database{loose}
	} else {
		r.pair(folders, databases[0].schema, nil)
	}
	p := Project{Schema: databases[0].schema, Stats: captured.stats}
	p.Workload = slices.Concat(captured.workload, r.shorten(databases[0].queries))
	if len(p.Schema)+len(captured.schema) == 0 {
		if len(folders) == 0 {
			return p, errors.New("found no migrations, sqlc.yaml or file that creates a table; " + runner.GetDump)
		}
		if first := folders[0]; first.HoldsCode() || first.Len() == 0 {
			return p, fmt.Errorf("found a project of %s, but no SQL that shows its schema; %s", first.Runner.Name,
				runner.GetDump)
		}
	}
	for _, other := range databases[1:] {
		p.Others = append(p.Others, other.schema...)
	}
	p.chooseFolder(folders)
	p.Others = p.unused(p.Others)
	if captured.schema != nil {
		// The dump takes the place of the schema files. Migrations that it lacks are still read.
		p.Schema = slices.Concat(captured.schema, slices.DeleteFunc(p.Schema, func(name string) bool {
			return name == p.Dir || !slices.ContainsFunc(folders, func(f *runner.Folder) bool { return f.Dir == name })
		}))
	}
	return p, nil
}

// unused lists, once each, the paths that the project does not read anyway.
func (p Project) unused(paths []string) []string {
	read := append([]string{p.Dir}, p.Schema...)
	var unused []string
	for _, name := range paths {
		if !slices.Contains(read, name) && !slices.Contains(read, path.Dir(name)) && !slices.Contains(unused, name) {
			unused = append(unused, name)
		}
	}
	return unused
}

// isDumpOf holds for the dump that a runner or a team keeps beside a migration folder.
func isDumpOf(name string, folder *runner.Folder) bool {
	return path.Dir(name) == path.Dir(folder.Dir) &&
		slices.Contains([]string{"schema.sql", "structure.sql"}, path.Base(name))
}

// chooseFolder prefers the folder that the schema is read from, then the largest that no other database claims.
func (p *Project) chooseFolder(folders []*runner.Folder) {
	within := func(f *runner.Folder) func(string) bool {
		return func(name string) bool { return name == f.Dir || path.Dir(name) == f.Dir }
	}
	makesSchema := func(f *runner.Folder) bool {
		return slices.ContainsFunc(p.Schema, func(name string) bool { return within(f)(name) || isDumpOf(name, f) })
	}
	folders = slices.DeleteFunc(slices.Clone(folders), func(f *runner.Folder) bool {
		return slices.ContainsFunc(p.Others, within(f)) && !makesSchema(f)
	})
	if len(folders) == 0 {
		p.Dir, p.Runner = "migrations", "sql"
		if len(p.Schema) > 0 {
			p.Dir = path.Join(path.Dir(p.Schema[0]), p.Dir)
		}
		return
	}
	chosen := folders[max(0, slices.IndexFunc(folders, makesSchema))]
	p.Dir, p.Runner = chosen.Dir, chosen.Runner.Name
	writable := slices.Contains(runner.Names(), p.Runner)
	if !chosen.HoldsCode() && (!writable || chosen.Recognised()) {
		at := slices.IndexFunc(p.Schema, within(chosen))
		p.Schema = slices.DeleteFunc(p.Schema, within(chosen))
		switch {
		case at >= 0 && at < len(p.Schema):
			// The files after the migrations may alter their tables.
			p.Schema = slices.Insert(p.Schema, at, chosen.Dir)
		case !writable:
			p.Schema = append(p.Schema, chosen.Dir)
		}
	}
	if !writable {
		p.Dir, p.Runner = path.Join(path.Dir(chosen.Dir), "schemagen"), "sql"
		p.Note = chosen.Dir + " belongs to " + chosen.Runner.Name + ", for which schemagen writes no migrations. " +
			"It writes plain SQL into " + p.Dir + ", which you must apply yourself."
	}
	for _, folder := range folders {
		if folder != chosen {
			p.Others = append(p.Others, folder.Dir)
		}
	}
}

// Text is the project as a settings file.
func (p Project) Text() string {
	var text strings.Builder
	text.WriteString("# Settings for schemagen. Flags of the same names override them.\n")
	if len(p.Schema) > 0 {
		text.WriteString("\n# DDL to read first. Migrations that it already reflects are not applied " +
			"again.\nschema:\n" + list(p.Schema))
	}
	text.WriteString("\n# Migrations: read as the schema, and added to by `schemagen generate`.\ndir: " + scalar(p.Dir))
	fmt.Fprintf(&text, "\n# One of %s.\nrunner: %s\n", strings.Join(runner.Names(), ", "), p.Runner)
	text.WriteString("\n# Query files, pg_stat_statements exports or server logs.\nworkload:\n" + list(p.Workload))
	if len(p.Workload) == 0 {
		text.WriteString("  # - queries.sql\n")
	}
	if p.Stats != "" {
		text.WriteString("\n# Table statistics. `schemagen capture --database-url URL` refreshes the files in this " +
			"folder.\n")
		text.WriteString("stats: " + scalar(p.Stats))
	}
	text.WriteString("\n# Findings never to show again, each with its reason.\n# dismiss:\n#   " +
		"covering-index-0123abcd: only the nightly export runs this query\n")
	if len(p.Others) > 0 {
		text.WriteString("\n# Also found. Give each other database a settings file of its own, and run with -C.\n")
	}
	for _, other := range p.Others {
		text.WriteString("#   " + quote.Line(other) + "\n")
	}
	return text.String()
}

func list(items []string) string {
	text := ""
	for _, item := range items {
		text += "  - " + scalar(item)
	}
	return text
}

func scalar(text string) string {
	node := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text != quote.Line(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	encoded, _ := yaml.Marshal(&node) // Any string can be encoded.
	return string(encoded)
}

var errExists = errors.New(config.FileName + " exists; edit it, or delete it to start again")

// CheckNew fails unless root is a folder with no settings file.
func CheckNew(root string) error {
	if _, err := os.Lstat(filepath.Join(root, config.FileName)); err == nil {
		return errExists
	}
	_, err := os.Stat(root)
	return err
}

// Write creates the settings file in root, unless there is one.
func (p Project) Write(root string) error {
	file, err := os.OpenFile(filepath.Join(root, config.FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return errExists
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(p.Text())
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return err
}
