// Package catalog holds the catalog, and replays DDL onto it as the server would.
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"schemagen/analyzer/tree"
)

// Catalog is a database's schema after some statements.
type Catalog struct {
	// Version is the major server version that a dump states; 0 when none does.
	Version int
	// Yugabyte is set once the files use YSQL syntax. Set it before the first Apply to
	// read plain PostgreSQL DDL as YugabyteDB would.
	Yugabyte bool
	// Colocated says that the YugabyteDB database is colocated, and RangeByDefault that a
	// first key column with no order is ASC. The files set them where they show them.
	Colocated, RangeByDefault bool

	Functions         []*Function
	Extensions        []*Extension
	Servers           []*Server
	Publications      []*Publication
	Imports           []*Import
	DefaultPrivileges []*DefaultPrivileges
	// Roles are those that the files create.
	Roles []string
	// Others are the objects that are kept as written, such as aggregates and collations.
	Others []*Other

	schemas    map[string]*Schema
	tables     map[Name]*Table
	indexes    map[Name]*Index
	sequences  map[Name]*Sequence
	types      map[Name]*UserType
	statistics map[Name]*Statistics
	overloads  map[Name][]*Function
	// constraints holds those of each name in a schema, which the server consults when it makes up a name.
	constraints map[Name][]*Constraint
	// partNames holds the tables that have had a trigger or policy of each name.
	partNames map[string][]*Table
	// created numbers objects in the order of their creation.
	created int

	databaseSettings
}

// New returns the catalog of an empty database.
func New() *Catalog {
	return &Catalog{
		schemas:     map[string]*Schema{publicSchema: {Name: publicSchema}},
		tables:      map[Name]*Table{},
		indexes:     map[Name]*Index{},
		sequences:   map[Name]*Sequence{},
		types:       map[Name]*UserType{},
		statistics:  map[Name]*Statistics{},
		overloads:   map[Name][]*Function{},
		constraints: map[Name][]*Constraint{},
		partNames:   map[string][]*Table{},
	}
}

// Tables returns every relation, sorted by name.
func (c *Catalog) Tables() []*Table { return sortedByName(c.tables) }

// Sequences returns every sequence, sorted by name.
func (c *Catalog) Sequences() []*Sequence { return sortedByName(c.sequences) }

// Types returns the types that the schema declares, sorted by name.
func (c *Catalog) Types() []*UserType { return sortedByName(c.types) }

// Schemas returns every schema, sorted by name.
func (c *Catalog) Schemas() []*Schema {
	return slices.SortedFunc(maps.Values(c.schemas), func(a, b *Schema) int { return cmp.Compare(a.Name, b.Name) })
}

// Table returns the relation that a query means by a name, or nil. An empty schema
// follows the application's search path.
func (c *Catalog) Table(name Name) *Table { return findForQuery(c, c.tables, name) }

// Index returns the named index, or nil.
func (c *Catalog) Index(name Name) *Index { return findForQuery(c, c.indexes, name) }

// Overloads returns the functions that a query can mean by a name.
func (c *Catalog) Overloads(name Name) []*Function { return findForQuery(c, c.overloads, name) }

// Extension returns the named extension, or nil.
func (c *Catalog) Extension(name string) *Extension {
	return first(c.Extensions, func(e *Extension) bool { return e.Name == name })
}

// NameTaken reports whether a table, view, index, sequence or type has the name.
func (c *Catalog) NameTaken(name Name) bool {
	return c.relationExists(name) || c.types[name] != nil
}

func (c *Catalog) relationExists(name Name) bool {
	return c.tables[name] != nil || c.indexes[name] != nil || c.sequences[name] != nil ||
		c.types[name] != nil && c.types[name].Kind == compositeType
}

// findForQuery looks a name up on the application's search path. The connection string may
// set a path that no file shows, so a name that only one schema holds is found there too.
func findForQuery[T any](c *Catalog, objects map[Name]T, name Name) T {
	found, ok := find(objects, name, c.SearchPath())
	if ok || name.Schema != "" {
		return found
	}
	var matches []T
	for schema := range c.schemas {
		if object, ok := objects[Name{schema, name.Name}]; ok {
			matches = append(matches, object)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return found
}

func find[T any](objects map[Name]T, name Name, path []string) (found T, ok bool) {
	if name.Schema != "" {
		found, ok = objects[name]
		return found, ok
	}
	for _, schema := range path {
		if found, ok = objects[Name{schema, name.Name}]; ok {
			break
		}
	}
	return found, ok
}

func sortedByName[T any](objects map[Name]T) []T {
	names := slices.SortedFunc(maps.Keys(objects), func(a, b Name) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return tree.Map(names, func(name Name) T { return objects[name] })
}
