// Package schema holds the catalog, and replays DDL onto it as the server would.
package schema

import (
	"cmp"
	"maps"
	"slices"
)

// Catalog is a database's schema after some statements.
type Catalog struct {
	// Version is the major server version that a dump states; 0 when none does.
	Version int
	// Yugabyte is set once the files use YSQL syntax.
	Yugabyte     bool
	Functions    []*Function
	Extensions   []*Extension
	Servers      []*Server
	Publications []*Publication

	tables map[Name]*Table
}

// New returns the catalog of an empty database.
func New() *Catalog {
	return &Catalog{tables: map[Name]*Table{}}
}

// Tables returns every relation, sorted by name.
func (c *Catalog) Tables() []*Table {
	return slices.SortedFunc(maps.Values(c.tables), func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Name.Schema, b.Name.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
}

// Table returns the relation that a query means by a name, or nil. An empty schema
// follows the application's search path.
func (c *Catalog) Table(name Name) *Table {
	name.Schema = cmp.Or(name.Schema, "public")
	return c.tables[name]
}

// NameTaken reports whether a table, view, index, sequence or type has the name.
func (c *Catalog) NameTaken(name Name) bool {
	return c.tables[name] != nil
}
