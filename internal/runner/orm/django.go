package orm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

type django struct {
	folder Folder
	// apps maps the label of each of the project's own apps to its migrations package.
	apps map[string]string
	// installed holds the dotted names of all apps, other people's too.
	installed []string
	// home is the app that takes the migrations for tables of other people's apps.
	home   string
	tables map[string]*djangoModel
	// leaves holds, for each app, the migrations that no other of that app depends on.
	leaves map[string][]string
	// added holds the migrations of this run, each of which depends on the one before.
	added          []djangoKey
	oneTransaction bool
}

// OpenDjango opens a folder that holds apps, such as the one with manage.py, or one app's migrations package.
func OpenDjango(folder Folder, rules *pack.Rules, _ time.Time) (Writer, error) {
	d := &django{
		folder: folder, apps: djangoApps(folder), installed: installedApps(folder),
		tables: map[string]*djangoModel{}, leaves: map[string][]string{}, oneTransaction: rules.OneTransaction,
	}
	if len(d.apps) == 0 {
		return nil, errors.New("no app has a migrations package; run `manage.py makemigrations` for one first")
	}
	models, sizes := djangoModels{}, map[string]int{}
	for _, m := range djangoMigrations(folder, d.apps) {
		models.apply(m.app, m.operations.assigned("operations"))
		d.leaves[m.app] = append(slices.DeleteFunc(d.leaves[m.app], func(leaf string) bool {
			return slices.Contains(m.dependencies, djangoKey{m.app, leaf})
		}), m.name)
	}
	for _, model := range models {
		if other := d.tables[model.tableName()]; other == nil || other.unmanaged {
			d.tables[model.tableName()] = model
		}
		sizes[model.app]++
	}
	bySize := func(a, b string) int { return sizes[a] - sizes[b] }
	d.home, rules.Owner = slices.MaxFunc(slices.Sorted(maps.Keys(d.apps)), bySize), d.owner
	return d, nil
}

// owner returns the app whose migrations change a table.
func (d *django) owner(table catalog.Name) string {
	if model := d.tables[table.Name]; model != nil {
		return model.app
	}
	return cmp.Or(labelOf(table, slices.Collect(maps.Keys(d.apps))), d.home)
}

// contribTables holds the tables of Django's own apps whose names do not start with the app's label.
var contribTables = map[string]string{
	"django_session": "sessions", "django_admin_log": "admin", "django_content_type": "contenttypes",
	"django_site": "sites", "django_flatpage": "flatpages", "django_redirect": "redirects",
}

// labelOf returns the longest of the labels that a table's name starts with, or "".
func labelOf(table catalog.Name, labels []string) string {
	longest := ""
	for _, label := range labels {
		starts := strings.HasPrefix(table.Name, label+"_") || contribTables[table.Name] == label
		if starts && len(label) > len(longest) {
			longest = label
		}
	}
	return longest
}

// Declare has nothing for raw SQL, since makemigrations compares the models with the migrations, not the database.
func (d *django) Declare(c pack.Change) []Declaration {
	var declarations []Declaration
	for _, step := range c.Parsed() {
		if index, ok := d.index(step); ok {
			instruction := "Add to Meta.indexes of " + index.model.app + "." + index.model.name
			if index.imports != nil {
				instruction += ", with `" + strings.Join(index.imports, "` and `") + "`"
			}
			declarations = append(declarations, Declaration{instruction + ":", index.code + ","})
		}
		if model := d.declaring(step); model != nil {
			instruction := "Remove " + step.Drops.Name + " from Meta.indexes of " + model.app + "." + model.name + "."
			declarations = append(declarations, Declaration{Instruction: instruction})
		}
	}
	return declarations
}

// declaring returns the model that lists the index which a step drops, or nil.
func (d *django) declaring(step pack.Step) *djangoModel {
	model := d.tables[step.Table.Name]
	if model == nil || model.unmanaged || d.oneTransaction || !canState(step.Up) ||
		step.Drops.Name == "" || !slices.Contains(model.indexes, step.Drops.Name) {
		return nil
	}
	return model
}

func (d *django) Add(m pack.Migration, _ string) ([]File, error) {
	app := d.owner(m.Steps[0].Table)
	if len(d.leaves[app]) > 1 {
		return nil, fmt.Errorf("%s has several last migrations (%s); run `manage.py makemigrations --merge` first",
			app, strings.Join(d.leaves[app], ", "))
	}
	s := &source{Language: Python}
	d.preamble(s, m)
	s.comments(m.Header)
	s.lines("class Migration(migrations.Migration):")
	s.indented(indent, func() {
		if !m.Transactional() {
			s.lines("atomic = False", "")
		}
		s.lines("dependencies = [")
		for _, key := range d.dependencies(app, m) {
			s.lines(indent + "(" + s.str(key.app) + ", " + s.str(key.name) + "),")
		}
		s.lines("]", "", "operations = [")
		s.indented(indent, func() { d.operations(s, m) })
		s.lines("]")
	})

	var files []File
	marker := path.Join(d.apps[app], "__init__.py")
	if d.leaves[app] == nil && !slices.Contains(d.folder.Names, marker) {
		files = append(files, File{Name: marker})
	}
	name := fmt.Sprintf("%04d_%s", d.lastNumber(app)+1, m.Name)
	d.leaves[app], d.added = []string{name}, append(d.added, djangoKey{app, name})
	return append(files, File{Name: path.Join(d.apps[app], name+".py"), Text: s.String()}), nil
}

// lastNumber also counts the migrations that a squashed one such as 0001_squashed_0007_x stands for.
func (d *django) lastNumber(app string) int {
	highest := 0
	names := slices.Clone(d.leaves[app])
	for _, name := range d.folder.Names {
		if path.Dir(name) == d.apps[app] {
			names = append(names, path.Base(name))
		}
	}
	for _, name := range names {
		for part := range strings.SplitSeq(name, "_squashed_") {
			digits, _, _ := strings.Cut(part, "_")
			number, _ := strconv.Atoi(digits) // Other files count as 0.
			highest = max(highest, number)
		}
	}
	return highest
}

// dependencies are the app's last migration, the one before in this run, and the first of any other app whose table
// is changed. A dependency on "__latest__" would make the history inconsistent when that app is upgraded.
func (d *django) dependencies(app string, m pack.Migration) []djangoKey {
	keys := lists.Map(d.leaves[app], func(name string) djangoKey { return djangoKey{app, name} })
	if len(d.added) > 0 {
		keys = lists.With(keys, d.added[len(d.added)-1])
	}
	labels := lists.Map(d.installed, func(name string) string { return name[strings.LastIndex(name, ".")+1:] })
	for _, step := range m.Steps {
		label := labelOf(step.Table, labels)
		if label != "" && d.apps[label] == "" && d.tables[step.Table.Name] == nil {
			keys = lists.With(keys, djangoKey{label, "__first__"})
		}
	}
	return keys
}

const addIndexIfMissing = `class AddIndexIfMissing(AddIndexConcurrently):
    # Skips an index that an earlier attempt at this migration has built.
    def database_forwards(self, app_label, schema_editor, from_state, to_state):
        with schema_editor.connection.cursor() as cursor:
            cursor.execute("SELECT to_regclass(%s)", [schema_editor.quote_name(self.index.name)])
            (existing,) = cursor.fetchone()
        if existing is None:
            super().database_forwards(app_label, schema_editor, from_state, to_state)`

func (d *django) preamble(s *source, m pack.Migration) {
	var imports []string
	modules, skips := "migrations", false
	for _, step := range m.Steps {
		if index, ok := d.index(step); ok {
			imports = append(append(imports, index.imports...),
				"from django.contrib.postgres.operations import AddIndexConcurrently")
			modules, skips = "migrations, models", skips || step.IfMissing
		}
		if d.declaring(step) != nil {
			imports = append(imports, "from django.contrib.postgres.operations import RemoveIndexConcurrently")
		}
	}
	imports = append(imports, "from django.db import "+modules)
	slices.Sort(imports)
	s.lines(slices.Compact(imports)...)
	// Python takes an encoding from a comment on the first two lines, so no user's text may stand there.
	if s.lines("", ""); skips {
		s.lines(addIndexIfMissing, "", "")
	}
}

func (d *django) operations(s *source, m pack.Migration) {
	if m.Transactional() {
		runSQL(s, m.Up(), m.Down())
		return
	}
	// Django undoes the operations last first, so each change of the timeout is undone by the opposite change.
	var timeout pack.Step
	setting := func(from, to pack.Step) []pack.Statement {
		return []pack.Statement{{SQL: cmp.Or(to.SetTimeout(), from.ResetTimeout())}}
	}
	changeTimeout := func(next pack.Step) {
		if next.LockTimeout != timeout.LockTimeout {
			runSQL(s, setting(timeout, next), setting(next, timeout))
		}
		timeout = next
	}
	for _, step := range m.Steps {
		changeTimeout(step)
		s.explain(step.Comment)
		d.operation(s, step)
	}
	changeTimeout(pack.Step{})
}

func (d *django) operation(s *source, step pack.Step) {
	call := func(operation string, model *djangoModel, argument string) {
		s.states(step.Up)
		s.lines(operation+"(", indent+"model_name="+s.str(strings.ToLower(model.name))+",", indent+argument+",", "),")
	}
	index, declarable := d.index(step)
	switch model := d.declaring(step); {
	case declarable && step.IfMissing:
		call("AddIndexIfMissing", index.model, "index="+index.code)
	case declarable:
		call("AddIndexConcurrently", index.model, "index="+index.code)
	case model != nil:
		call("RemoveIndexConcurrently", model, "name="+s.str(step.Drops.Name))
	default:
		runSQL(s, []pack.Statement{{SQL: step.Up, IsUp: true}}, []pack.Statement{{SQL: step.Down}})
	}
}

// runSQL passes lists, since Django may cut a lone string into statements by its own rules.
func runSQL(s *source, up, down []pack.Statement) {
	list := func(name string, statements []pack.Statement) {
		statements = slices.DeleteFunc(statements, func(statement pack.Statement) bool { return statement.SQL == "" })
		if len(statements) <= 1 && lists.All(statements, func(one pack.Statement) bool { return one.Comment == nil }) {
			literals := lists.Map(statements, func(one pack.Statement) string { return s.literal(one, "") })
			s.lines(name + "=[" + strings.Join(literals, "") + "],")
			return
		}
		s.lines(name + "=[")
		s.indented(indent, func() {
			for _, statement := range statements {
				s.explain(statement.Comment)
				s.lines(s.literal(statement, "") + ",")
			}
		})
		s.lines("],")
	}
	s.lines("migrations.RunSQL(")
	s.indented(indent, func() {
		list("sql", up)
		list("reverse_sql", down)
	})
	s.lines("),")
}

// Lists updates the files in which django-linear-migrations keeps the name of each app's last migration.
func (d *django) Lists() []File {
	var files []File
	for _, key := range d.added {
		name := path.Join(d.apps[key.app], "max_migration.txt")
		if old, err := fs.ReadFile(d.folder.Files, name); err == nil && d.leaves[key.app][0] == key.name {
			files = append(files, File{Name: name, Text: key.name + "\n", Replaces: string(old)})
		}
	}
	return files
}
