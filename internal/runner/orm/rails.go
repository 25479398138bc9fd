package orm

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

type rails struct {
	None
	// version is that of Active Record, as in "7.1", or the least that it can be.
	version string
	// acronyms changes the class name that Rails expects in a file.
	acronyms map[string]string
	// classes holds the names of the migrations, which must all differ.
	classes map[string]bool
	// dumpsRuby is set when new databases are loaded from schema.rb.
	dumpsRuby bool
	// checked is set when the strong_migrations gem is there, which refuses SQL that no one has vouched for.
	checked bool
}

var (
	railsVersion = regexp.MustCompile(`(?:ActiveRecord::(?:Migration|Schema)\[|(?m:^    activerecord \())(\d+\.\d+)`)
	railsAcronym = regexp.MustCompile(`(?m)^[^#\n]*\.acronym[ (]+["'](\w+)`)
	railsName    = regexp.MustCompile(`^\d+_([a-z0-9_]+)`)
)

// OpenRails opens db/migrate.
func OpenRails(folder Folder, _ *pack.Rules, _ time.Time) (Writer, error) {
	r := &rails{version: "5.0", acronyms: map[string]string{}, classes: map[string]bool{}}
	if application, ok := strings.CutSuffix(folder.Path, "/db/migrate"); ok {
		folder.Project = os.DirFS(application)
	}
	texts := folder.sources(func(name string) bool {
		return name == "Gemfile.lock" || name == "db/schema.rb" ||
			strings.HasSuffix(path.Dir(name), "config/initializers")
	})
	for _, source := range texts {
		r.checked = r.checked || strings.Contains(source, " strong_migrations (")
		for _, match := range railsAcronym.FindAllStringSubmatch(source, -1) {
			r.acronyms[strings.ToLower(match[1])] = match[1]
		}
	}
	for _, name := range folder.Names {
		if match := railsName.FindStringSubmatch(path.Base(name)); match != nil && path.Ext(name) == ".rb" {
			r.classes[camel(match[1], r.acronyms)] = true
			texts = append(texts, text(folder.Files, name))
		}
	}
	for _, source := range texts {
		if match := railsVersion.FindStringSubmatch(source); match != nil && !r.atLeast(match[1]) {
			r.version = match[1]
		}
	}
	_, err := fs.Stat(folder.Project, "db/structure.sql")
	r.dumpsRuby = err != nil
	return r, nil
}

func (r *rails) atLeast(version string) bool { return semver.Compare("v"+r.version, "v"+version) >= 0 }

// Declare has nothing for the models, since Rails compares none with the database. But schema.rb can be inexact.
func (r *rails) Declare(c pack.Change) []Declaration {
	const setting = "config.active_record.schema_format = :sql"
	includes := func(index *catalog.Index) bool { return len(index.Include) > 0 }
	switch {
	case !r.dumpsRuby:
	case !c.OnlyIndexes():
		return []Declaration{{"db/schema.rb cannot hold all of this change. For databases that are loaded " +
			"from the schema to have it, set in config/application.rb:", setting}}
	case !r.atLeast("7.1") && slices.ContainsFunc(c.Indexes, includes):
		return []Declaration{{"Before 7.1, Rails writes INCLUDE columns as keys in db/schema.rb. A database loaded " +
			"from it gets an index that serves the same queries. For an exact copy, set in config/application.rb:",
			setting}}
	}
	return nil
}

func (r *rails) Add(m pack.Migration, version string) ([]File, error) {
	name := m.Name
	if !word.MatchString(name) {
		name = "change_" + name
	}
	if r.classes[camel(name, r.acronyms)] {
		name += "_" + version
	}
	class := camel(name, r.acronyms)
	r.classes[class] = true

	s := &source{Language: Ruby}
	// Ruby takes settings from the comments on the first two lines, so no user's text may stand there.
	s.lines("# frozen_string_literal: true", "")
	s.comments(m.Header)
	s.lines("class " + class + " < ActiveRecord::Migration[" + r.version + "]")
	s.indented("  ", func() {
		if !m.Transactional() {
			s.lines("disable_ddl_transaction!", "")
		}
		r.method(s, "up", m.Up())
		s.lines("")
		r.method(s, "down", m.Down())
	})
	s.lines("end")
	return []File{{Name: version + "_" + name + ".rb", Text: s.String()}}, nil
}

func (r *rails) method(s *source, name string, statements []pack.Statement) {
	body := func() {
		for _, statement := range statements {
			s.explain(statement.Comment)
			if call := r.addIndex(statement.Step); call != "" && statement.IsUp {
				s.states(statement.SQL)
				s.lines(call)
			} else {
				s.lines("execute " + s.literal(statement, s.margin))
			}
		}
	}
	s.lines("def " + name)
	s.indented("  ", func() {
		switch {
		case len(statements) == 0:
			s.lines("# Nothing to do in this direction.")
		case r.checked:
			s.lines("safety_assured do")
			s.indented("  ", body)
			s.lines("end")
		default:
			body()
		}
	})
	s.lines("end")
}

// addIndex returns the call that makes exactly the step's index, or "" if this version of Rails has none.
func (r *rails) addIndex(step pack.Step) string {
	index := step.Index
	if !isOrdinary(step) || !word.MatchString(index.Table.Name.Name) || !lists.All(index.Include, word.MatchString) ||
		len(index.Include) > 0 && !r.atLeast("7.1") || step.IfMissing && !r.atLeast("6.1") {
		return ""
	}
	arguments := []string{":" + index.Table.Name.Name, "", "name: " + Ruby.str(index.Name)}
	option := func(set bool, text string) {
		if set {
			arguments = append(arguments, text)
		}
	}
	var columns, orders, opclasses []string
	for _, key := range index.Keys {
		if word.MatchString(key.Column) && key.Collation == "" && hasUsualNulls(key) {
			columns = append(columns, key.Column)
		}
		if key.Descending {
			orders = append(orders, key.Column+": :desc")
		}
		if key.Opclass != "" {
			opclasses = append(opclasses, key.Column+": "+Ruby.str(key.Opclass))
		}
	}
	if len(columns) == len(index.Keys) && r.atLeast("5.2") {
		arguments[1] = "%i[" + strings.Join(columns, " ") + "]"
		option(orders != nil, "order: { "+strings.Join(orders, ", ")+" }")
		option(opclasses != nil, "opclass: { "+strings.Join(opclasses, ", ")+" }")
	} else {
		arguments[1] = Ruby.str(strings.Join(lists.Map(index.Keys, keySQL), ", "))
	}
	option(index.Unique, "unique: true")
	option(index.Method != "btree", "using: "+Ruby.str(index.Method))
	option(len(index.Include) > 0, "include: %i["+strings.Join(index.Include, " ")+"]")
	option(index.Predicate != nil, "where: "+Ruby.str(index.Predicate.SQL()))
	option(true, "algorithm: :concurrently")
	option(step.IfMissing, "if_not_exists: true")
	return "add_index " + strings.Join(arguments, ", ")
}
