package catalog

import (
	"slices"
)

// object is anything that can depend on something else and be dropped with it.
type object interface {
	links() *linked
	// identify gives the object's kind and name, and the relation that it is or belongs to.
	identify() Dependent
	// remove takes the object and its parts out of the catalog.
	remove(r *replay)
}

// linked is an object's place in the dependency graph.
type linked struct {
	uses []use
	// epoch counts redefinitions, each of which voids the uses that the object made before.
	epoch   int
	serial  int
	dropped bool
}

func (l *linked) links() *linked { return l }

// use is one place where an object names another.
type use struct {
	by    object
	epoch int
	// refresh rewrites that place after a rename. It is nil where a pointer does the naming.
	refresh func()
}

func (l *linked) usedBy(by object, refresh func()) {
	l.uses = append(l.uses, use{by, by.links().epoch, refresh})
}

func (u use) current() bool {
	return !u.by.links().dropped && u.by.links().epoch == u.epoch
}

// users returns the objects that depend on this one, each once.
func (l *linked) users() []object {
	var users []object
	seen := map[object]bool{}
	for _, u := range l.uses {
		if u.current() && !seen[u.by] {
			seen[u.by] = true
			users = append(users, u.by)
		}
	}
	return users
}

// renamed brings every place that names the object up to date.
func (l *linked) renamed() {
	for _, u := range l.uses {
		if u.current() && u.refresh != nil {
			u.refresh()
		}
	}
}

// Dependent is an object that stands on a table, and follows it through a rename.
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

// Dependents returns what stands on a table: objects outside it, its rules and statistics,
// and foreign keys from itself to itself.
func (c *Catalog) Dependents(table *Table) []Dependent {
	var dependents []Dependent
	for _, user := range table.users() {
		dependent := user.identify()
		if key, ok := user.(*Constraint); ok && key.Parent != nil {
			continue
		}
		if dependent.Table != table || dependent.Kind == string(ForeignKey) {
			dependents = append(dependents, dependent)
		}
	}
	for _, rule := range table.Rules {
		dependents = append(dependents, rule.identify())
	}
	for _, statistics := range table.Statistics {
		dependents = append(dependents, statistics.identify())
	}
	for _, publication := range c.Publications {
		if publication.AllTables || slices.Contains(publication.Schemas, table.Name.Schema) {
			dependents = including(dependents, Dependent{Kind: "publication", Name: publication.Name})
		}
	}
	return dependents
}

// ReferencedBy returns the foreign keys that point at the table, leaving out partitions' copies.
func (t *Table) ReferencedBy() []*Constraint {
	var keys []*Constraint
	for _, user := range t.users() {
		if key, ok := user.(*Constraint); ok && key.References == t && key.Parent == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// number gives a new object its place in the order of creation.
func (r *replay) number(o object) {
	r.created++
	o.links().serial = r.created
	r.touch(o.identify().Table)
}

// drop removes an object and everything that depends on it.
func (r *replay) drop(o object) {
	links := o.links()
	if links.dropped {
		return
	}
	links.dropped = true
	r.touch(o.identify().Table)
	for _, user := range links.users() {
		r.drop(user)
	}
	o.remove(r)
}

// dropAll is a DROP statement: without CASCADE, nothing else may depend on what it names.
func (r *replay) dropAll(objects []object, cascade bool) {
	if !cascade {
		r.requireNoDependents(objects)
	}
	for _, o := range objects {
		r.drop(o)
	}
}

func (r *replay) requireNoDependents(objects []object) {
	going := map[object]bool{}
	for i := 0; i < len(objects); i++ {
		going[objects[i]] = true
		if table, ok := objects[i].(*Table); ok {
			for _, partition := range table.Partitions {
				objects = append(objects, partition)
			}
		}
	}
	for _, o := range objects {
		for _, user := range usersOf(o) {
			dependent := user.identify()
			// A table in doubt may have lost the dependency in a way that was not followed.
			uncertain := dependent.Table != nil && len(dependent.Table.Doubts) > 0
			if !going[user] && !going[dependent.Table] && !goesQuietly(user, o) && !uncertain {
				r.subject = o.identify().Table
				fail(dependentObjects, "cannot drop %s: %s depends on it", o.identify(), dependent)
			}
		}
	}
}

func usersOf(o object) []object {
	users := o.links().users()
	if table, ok := o.(*Table); ok {
		for _, heir := range table.Heirs {
			users = append(users, heir)
		}
	}
	return users
}

// goesQuietly reports whether the server drops user along with used even without CASCADE.
func goesQuietly(user, used object) bool {
	column, isColumn := used.(*Column)
	switch user := user.(type) {
	case *PublishedTable, *Statistics:
		return true
	case *Index:
		return isColumn
	case *Constraint:
		return isColumn && user.Table == column.table
	}
	return false
}
