package orm

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/lists"
)

// djangoKey names a migration: its app's label, and its file without ".py".
type djangoKey struct{ app, name string }

type djangoMigration struct {
	djangoKey
	file         string
	dependencies []djangoKey
	operations   python
}

// djangoModel is a model as its app's migrations leave it.
type djangoModel struct {
	app, name string
	// table is empty for the default.
	table string
	// unmanaged is set on a proxy too. Django runs no operation for either.
	unmanaged bool
	fields    map[string]djangoField
	indexes   []string
}

type djangoField struct {
	// column is empty for the default.
	column, class string
	isRelation    bool
}

func (m *djangoModel) tableName() string { return cmp.Or(m.table, m.app+"_"+strings.ToLower(m.name)) }

// field returns the name of a column's field, or "".
func (m *djangoModel) field(column string) string {
	for name, field := range m.fields {
		if field.column == column ||
			field.column == "" && column == name+map[bool]string{true: "_id"}[field.isRelation] {
			return name
		}
	}
	return ""
}

// djangoApps maps the label of each app below the folder to its migrations package.
// A folder with no app below it is one app's package.
func djangoApps(folder Folder) map[string]string {
	apps := map[string]string{}
	for _, name := range folder.Names {
		if dir := path.Dir(name); path.Base(dir) == "migrations" && path.Base(name) == "__init__.py" {
			app := path.Dir(dir)
			apps[appLabel(path.Join(folder.Path, app), text(folder.Files, path.Join(app, "apps.py")))] = dir
		}
	}
	if len(apps) == 0 && !slices.Contains(folder.Names, "manage.py") {
		app := path.Dir(folder.Path)
		config := folder.sources(func(name string) bool { return strings.HasSuffix(app+"/apps.py", "/"+name) })
		apps[appLabel(app, strings.Join(config, "\n"))] = "."
	}
	return apps
}

var labelSetting = regexp.MustCompile(`(?m)^\s+label\s*=\s*["'](\w+)["']`)

func appLabel(dir, config string) string {
	if match := labelSetting.FindStringSubmatch(config); match != nil {
		return match[1]
	}
	return path.Base(dir)
}

// djangoMigrations returns the apps' migrations, each after those it depends on. A squashed one stands for its parts.
func djangoMigrations(folder Folder, apps map[string]string) []djangoMigration {
	labels := map[string]string{}
	for label, dir := range apps {
		labels[dir] = label
	}
	var all []djangoMigration
	replacedBy := map[djangoKey]djangoKey{}
	for _, file := range folder.Names {
		name, isPython := strings.CutSuffix(path.Base(file), ".py")
		app, inApp := labels[path.Dir(file)]
		if !isPython || !inApp || strings.HasPrefix(name, "_") || strings.HasPrefix(name, "~") {
			continue
		}
		_, class, isMigration := strings.Cut(text(folder.Files, file), "\nclass Migration(")
		if !isMigration {
			continue
		}
		code := parsePython(class)
		m := djangoMigration{djangoKey{app, name}, file, djangoKeys(code.assigned("dependencies")), code}
		for _, key := range djangoKeys(code.assigned("replaces")) {
			replacedBy[key] = m.djangoKey
		}
		all = append(all, m)
	}
	for _, m := range all {
		for i := range m.dependencies {
			// A squashed migration can be squashed again. The bound ends a cycle.
			for range len(replacedBy) {
				next, replaced := replacedBy[m.dependencies[i]]
				if !replaced {
					break
				}
				m.dependencies[i] = next
			}
		}
	}
	all = slices.DeleteFunc(all, func(m djangoMigration) bool { return replacedBy[m.djangoKey] != djangoKey{} })
	return inOrder(all, func(m djangoMigration) (djangoKey, []djangoKey) { return m.djangoKey, m.dependencies })
}

func djangoKeys(list python) []djangoKey {
	var keys []djangoKey
	for _, item := range list.items() {
		if pair := item.strings(); len(pair) == 2 {
			keys = append(keys, djangoKey{pair[0], pair[1]})
		}
	}
	return keys
}

// DjangoOrder lists the files of all apps' migrations in an order in which they can run.
func DjangoOrder(folder Folder) []string {
	return lists.Map(djangoMigrations(folder, djangoApps(folder)), func(m djangoMigration) string { return m.file })
}

// djangoModels holds the models of all apps, by label and lower-case name.
type djangoModels map[djangoKey]*djangoModel

// apply follows the operations that name tables, columns and indexes.
func (models djangoModels) apply(app string, operations python) {
	for _, call := range operations.items() {
		text := func(name string, position int) string { return call.argument(name, position).text() }
		key := djangoKey{app, strings.ToLower(cmp.Or(text("model_name", 0), text("old_name", -1), text("name", -1)))}
		models.apply(app, call.argument("state_operations", -1))
		if call.callee() == "CreateModel" {
			models[key] = newDjangoModel(app, call)
		}
		model := models[key]
		if model == nil {
			continue
		}
		switch operation := call.callee(); {
		case operation == "DeleteModel":
			delete(models, key)
		case operation == "RenameModel":
			delete(models, key)
			model.name = text("new_name", 1)
			models[djangoKey{app, strings.ToLower(model.name)}] = model
		case operation == "AlterModelTable":
			model.table = strings.Join(call.argument("table", 1).strings(), "")
		case operation == "AddField", operation == "AlterField":
			model.fields[text("name", 1)] = newDjangoField(call.argument("field", 2))
		case operation == "RemoveField":
			delete(model.fields, text("name", 1))
		case operation == "RenameField":
			field := model.fields[text("old_name", 1)]
			delete(model.fields, text("old_name", 1))
			model.fields[text("new_name", 2)] = field
		case operation == "RenameIndex":
			model.indexes = append(lists.Without(model.indexes, text("old_name", 2)), text("new_name", 1))
		case strings.HasPrefix(operation, "AddIndex"):
			model.indexes = append(model.indexes, call.argument("index", 1).argument("name", -1).text())
		case strings.HasPrefix(operation, "RemoveIndex"):
			model.indexes = lists.Without(model.indexes, text("name", 1))
		}
	}
}

func newDjangoModel(app string, call python) *djangoModel {
	options := call.argument("options", 2)
	model := &djangoModel{
		app: app, name: call.argument("name", 0).text(), table: options.argument("db_table", -1).text(),
		unmanaged: options.argument("managed", -1).text() == "False" || options.argument("proxy", -1).text() == "True",
		fields:    map[string]djangoField{},
	}
	for _, pair := range call.argument("fields", 1).items() {
		if parts := pair.items(); len(parts) >= 2 {
			model.fields[parts[0].text()] = newDjangoField(parts[1])
		}
	}
	for _, index := range options.argument("indexes", -1).items() {
		model.indexes = append(model.indexes, index.argument("name", -1).text())
	}
	return model
}

func newDjangoField(call python) djangoField {
	return djangoField{
		column: strings.Join(call.argument("db_column", -1).strings(), ""), class: call.callee(),
		isRelation: call.argument("on_delete", -1) != nil,
	}
}

var appsSetting = regexp.MustCompile(`(?m)^\s*\w*APPS\b[^=\n]*=`)

// installedApps returns the dotted names in the settings' lists of apps.
func installedApps(folder Folder) []string {
	var names []string
	isSettings := func(name string) bool { return strings.Contains(name, "settings") && path.Ext(name) == ".py" }
	for _, settings := range folder.sources(isSettings) {
		for _, at := range appsSetting.FindAllStringIndex(settings, -1) {
			if value := parsePython(settings[at[1]:]); len(value) > 0 {
				names = append(names, value[:1].strings()...)
			}
		}
	}
	return lists.Map(names, func(name string) string {
		module, _, _ := strings.Cut(name, ".apps.")
		return module
	})
}
