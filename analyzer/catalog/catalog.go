// Package catalog holds a database's schema as data, and answers questions about it.
// Add, Move and Drop keep it consistent; package replay calls them for DDL.
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

// Catalog is a database's schema after some statements.
type Catalog struct {
	// Version is the major server version that a dump states, or 0.
	Version int
	// YugabyteVersion is the PostgreSQL version that YugabyteDB is based on; 0 when it is not stated.
	// It differs from Version when a PostgreSQL dump is read for YugabyteDB.
	YugabyteVersion int
	// DistributedSchemas are those whose tables Citus distributes.
	DistributedSchemas []string
	// Yugabyte is set once the files use YSQL syntax. Set it before the first Apply to
	// read plain PostgreSQL DDL as YugabyteDB would.
	Yugabyte bool
	// Colocated is set for a colocated YugabyteDB database. RangeByDefault is set if a first key
	// column without an order is ASC instead of HASH. Statements in the files override both.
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
	// DroppedIndexes and RebuiltIndexes say where DROP INDEX and REINDEX INDEX last named an index, by its name
	// without its schema. Captured statistics may be older than those statements.
	DroppedIndexes, RebuiltIndexes map[string]sqltext.Position

	schemas map[string]*Schema
	// objects holds every object under its NameOf. Objects of different kinds may share a name.
	objects map[Name][]Object
	// Revision counts the changes made by Add, Move and Drop.
	Revision int
	// DatabasePath and RolePaths are the search paths that ALTER DATABASE and ALTER ROLE give new sessions.
	DatabasePath []string
	RolePaths    map[string][]string
}

// New returns the catalog of an empty database.
func New() *Catalog {
	return &Catalog{
		DroppedIndexes: map[string]sqltext.Position{}, RebuiltIndexes: map[string]sqltext.Position{},
		schemas: map[string]*Schema{PublicSchema: {Name: PublicSchema}}, objects: map[Name][]Object{},
		RolePaths: map[string][]string{},
	}
}

// Tables returns every relation, sorted by name.
func (c *Catalog) Tables() []*Table { return All[*Table](c) }

// Sequences returns every sequence, sorted by name.
func (c *Catalog) Sequences() []*Sequence { return All[*Sequence](c) }

// Types returns the types that the schema declares, sorted by name.
func (c *Catalog) Types() []*UserType { return All[*UserType](c) }

// Schemas returns every schema, sorted by name.
func (c *Catalog) Schemas() []*Schema {
	return slices.SortedFunc(maps.Values(c.schemas), func(a, b *Schema) int { return cmp.Compare(a.Name, b.Name) })
}

// Table finds a relation as the application's queries do, on their search path. It returns nil if there is none.
func (c *Catalog) Table(name Name) *Table { return c.forQuery(name, is[*Table]).Table(name) }

// Index returns the named index, or nil.
func (c *Catalog) Index(name Name) *Index { return c.forQuery(name, is[*Index]).Index(name) }

// Overloads finds the functions of a name, on the application's search path.
func (c *Catalog) Overloads(name Name) []*Function {
	return c.forQuery(name, is[*Function]).Functions(name)
}

// Extension returns the named extension, or nil.
func (c *Catalog) Extension(name string) *Extension {
	return lists.First(c.Extensions, func(e *Extension) bool { return e.Name == name })
}

// NameTaken reports whether a table, view, index, sequence or type has the name.
func (c *Catalog) NameTaken(name Name) bool {
	return c.RelationExists(name) || slices.ContainsFunc(c.objects[name], is[*UserType])
}

func (c *Catalog) Publication(name string) *Publication {
	return lists.First(c.Publications, func(p *Publication) bool { return p.Name == name })
}

// SearchPath returns the schemas in which the application's queries find unqualified names:
// those set with ALTER ROLE where all roles agree, else those set with ALTER DATABASE, else public.
func (c *Catalog) SearchPath() []string {
	var agreed []string
	for path := range maps.Values(c.RolePaths) {
		if agreed != nil && !slices.Equal(agreed, path) {
			return c.StartingPath()
		}
		agreed = path
	}
	if agreed == nil {
		return c.StartingPath()
	}
	return agreed
}

var defaultPath = []string{PublicSchema}

// StartingPath returns the search path of a new session.
func (c *Catalog) StartingPath() []string {
	if c.DatabasePath != nil {
		return c.DatabasePath
	}
	return defaultPath
}
