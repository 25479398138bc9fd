package catalog

import (
	"reflect"
	"slices"
	"strings"

	"schemagen/internal/lists"
)

// UseColumns records that an object depends on the named columns, and updates the names when they are renamed.
func UseColumns(by Object, table *Table, names []string) {
	for i := range names {
		UseColumn(by, table, &names[i])
	}
}

// UseColumn is UseColumns for one name.
func UseColumn(by Object, table *Table, name *string) {
	if column := table.Column(*name); column != nil {
		column.UsedBy(by, func() { *name = column.Name })
	}
}

// columnDefault is a column's default. It is a separate object because DROP FUNCTION ... CASCADE can drop it alone.
type columnDefault struct {
	ObjectInfo
	column *Column
}

// Object is anything in the catalog: it can be added, moved and dropped, and other objects can depend on it.
type Object interface {
	Info() *ObjectInfo
}

// ObjectInfo is what every object has. Kinds of object that have no owner or privileges leave those fields empty.
type ObjectInfo struct {
	// Owner is empty when the files do not say.
	Owner, Comment string
	// Grants has an entry for each role, privilege and column, including those that the server gives by default.
	Grants  []Grant
	Dropped bool

	// uses are the places where other objects name this one.
	uses []use
	// version goes up when the object is redefined, which cancels the uses that the old definition made.
	version int
	// serial numbers the objects in the order of their creation.
	serial int
}

// Info returns the fields that every object has.
func (o *ObjectInfo) Info() *ObjectInfo { return o }

// use is one place where an object names another.
type use struct {
	by      Object
	version int
	// refresh updates that place after a rename. It is nil if the place holds a pointer instead of a name.
	refresh func()
}

// UsedBy records that another object depends on this one. refresh, which may be nil, runs after a rename.
func (o *ObjectInfo) UsedBy(by Object, refresh func()) {
	o.uses = append(o.uses, use{by, by.Info().version, refresh})
}

func (u use) current() bool {
	return !u.by.Info().Dropped && u.by.Info().version == u.version
}

// Users returns the objects that depend on this one, each once.
func (o *ObjectInfo) Users() []Object {
	var users []Object
	seen := map[Object]bool{}
	for _, u := range o.uses {
		if u.current() && !seen[u.by] {
			seen[u.by] = true
			users = append(users, u.by)
		}
	}
	return users
}

// Renamed updates every place that names the object.
func (o *ObjectInfo) Renamed() {
	for _, u := range o.uses {
		if u.current() && u.refresh != nil {
			u.refresh()
		}
	}
}

// Dependent is an object that depends on a table. It stays with the table when that is renamed.
type Dependent struct {
	// Kind is "view", "materialized view", "foreign key", "publication", "function" (by its
	// signature or a BEGIN ATOMIC body), "column" or "type" (by the row type), "rule",
	// "statistics", "policy" or "trigger" (of another table), "check", "default" or "index".
	Kind string
	Name string
	// Table is the relation that the dependent is or belongs to, if any.
	Table *Table
}

func (d Dependent) String() string {
	if d.Table == nil || d.Name == d.Table.Name.String() {
		return d.Kind + " " + d.Name
	}
	return d.Kind + " " + d.Name + " on " + d.Table.Name.String()
}

// Dependents returns the objects outside a table that depend on it, and also its own rules,
// statistics and self-referencing foreign keys.
func (c *Catalog) Dependents(table *Table) []Dependent {
	var dependents []Dependent
	for _, user := range table.Users() {
		dependent := Describe(user)
		if key, ok := user.(*Constraint); ok && key.Parent != nil {
			continue
		}
		if dependent.Table != table || dependent.Kind == string(ForeignKey) {
			dependents = append(dependents, dependent)
		}
	}
	for _, rule := range table.Rules {
		dependents = append(dependents, Describe(rule))
	}
	for _, statistics := range table.Statistics {
		dependents = append(dependents, Describe(statistics))
	}
	for _, publication := range c.Publications {
		if publication.AllTables || slices.Contains(publication.Schemas, table.Name.Schema) {
			dependents = lists.With(dependents, Dependent{Kind: "publication", Name: publication.Name})
		}
	}
	return dependents
}

// ReferencedBy returns the foreign keys that reference the table, without their copies on partitions.
func (t *Table) ReferencedBy() []*Constraint {
	var keys []*Constraint
	for _, user := range t.Users() {
		if key, ok := user.(*Constraint); ok && key.References == t && key.Parent == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// Blocker finds a dependency that makes a DROP without CASCADE fail. It returns nils if there is none.
func Blocker(objects []Object) (user, used Object) {
	dropping := map[Object]bool{}
	for i := 0; i < len(objects); i++ {
		dropping[objects[i]] = true
		if table, ok := objects[i].(*Table); ok {
			objects = append(slices.Clip(objects), AsObjects(table.Partitions)...)
		}
	}
	for _, used := range objects {
		users := used.Info().Users()
		if table, ok := used.(*Table); ok {
			users = append(users, AsObjects(table.Heirs)...)
		}
		for _, user := range users {
			// A table in doubt may have lost the dependency through a statement that was skipped.
			table := Describe(user).Table
			if !dropping[user] && !dropping[table] && !isDroppedAutomatically(user, used) &&
				(table == nil || len(table.Doubts) == 0) {
				return user, used
			}
		}
	}
	return nil, nil
}

// isDroppedAutomatically reports whether the server drops user along with used even without CASCADE.
func isDroppedAutomatically(user, used Object) bool {
	column, isColumn := used.(*Column)
	switch user := user.(type) {
	case *PublishedTable, *Statistics:
		return true
	case *Index:
		return isColumn
	case *Constraint:
		return isColumn && user.Table == column.Table
	}
	return false
}

// ForgetUses cancels the object's dependencies on others, before it is given a new definition.
func (o *ObjectInfo) ForgetUses() { o.version++ }

// Describe gives an object's kind and name, and the relation that it is or belongs to.
func Describe(o Object) Dependent {
	switch o := o.(type) {
	case *Table:
		return Dependent{string(o.Kind), o.Name.String(), o}
	case *Column:
		if o.Composite != nil {
			return Describe(o.Composite)
		}
		return Dependent{"column", o.Name, o.Table}
	case *columnDefault:
		return Dependent{"default", o.column.Name, o.column.Table}
	case *Constraint:
		return Dependent{string(o.Kind), o.Name, o.Table}
	case *Index:
		return Dependent{"index", o.Name, o.Table}
	case *Trigger:
		return Dependent{"trigger", o.Name, o.Table}
	case *Policy:
		return Dependent{"policy", o.Name, o.Table}
	case *Rule:
		return Dependent{"rule", o.Name, o.Table}
	case *Statistics:
		return Dependent{"statistics", o.Name.String(), o.Table}
	case *Function:
		return Dependent{Kind: "function", Name: o.Signature()}
	case *PublishedTable:
		return Describe(o.Publication)
	case *Schema:
		return Dependent{Kind: "schema", Name: o.Name}
	case *Extension:
		return Dependent{Kind: "extension", Name: o.Name}
	case *Other:
		return Dependent{Kind: o.Kind, Name: o.Name.Written()}
	case *UserType:
		return Dependent{Kind: "type", Name: o.Name.String()}
	}
	// Sequences, servers and publications are described by the name of their Go type.
	return Dependent{Kind: strings.ToLower(reflect.TypeOf(o).Elem().Name()), Name: NameOf(o).Written()}
}

// RenameInGrants updates column privileges after a column is renamed, or dropped if to is empty.
func RenameInGrants(grants []Grant, from, to string) []Grant {
	var kept []Grant
	for _, grant := range grants {
		if slices.Contains(grant.Columns, from) {
			if grant.Columns = []string{to}; to == "" {
				continue
			}
		}
		kept = append(kept, grant)
	}
	return kept
}

// GroupedIn returns the views that group by all columns of a primary key, and so may depend on it.
func (c *Constraint) GroupedIn() []*Table {
	return lists.Map(c.groupedIn.Users(), func(view Object) *Table { return Describe(view).Table })
}

func AsObjects[T Object](items []T) []Object {
	return lists.Map(items, func(item T) Object { return item })
}

// NoteGroupedBy records that a view groups by all of this primary key.
func (c *Constraint) NoteGroupedBy(view *Table) { c.groupedIn.UsedBy(view, nil) }
