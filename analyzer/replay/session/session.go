// Package session holds the state of one replay: its settings, its current statement and what it had to skip.
package session

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
)

// Session is one session that applies statements to a catalog.
type Session struct {
	*catalog.Catalog
	Settings
	// lasting is what the settings go back to when the transaction ends.
	lasting   Settings
	Temporary []*catalog.Table
	Statement sqltext.Statement
	// Subject is the table that the statement changes. If the statement fails, this table is put in doubt.
	Subject *catalog.Table
	Skipped []sqltext.Skipped

	// ExtensionCalls counts the tables that the current top-level statement has passed to extensions' functions.
	ExtensionCalls int

	// Waiting holds the foreign keys whose referenced table does not exist yet.
	Waiting []WaitingKey
}

// New starts a session with the database's settings.
func New(c *catalog.Catalog) *Session {
	s := &Session{Catalog: c}
	s.resetSettings()
	return s
}

// Changing sets the Subject.
func (s *Session) Changing(table *catalog.Table) *catalog.Table {
	s.Subject = table
	return table
}

// DropAll replays a DROP. Without CASCADE, it fails if another object depends on one of these.
func (s *Session) DropAll(objects []catalog.Object, cascade bool) {
	if user, used := catalog.Blocker(objects); user != nil && !cascade {
		s.Subject = catalog.Describe(used).Table
		Fail(DependentObjects, "cannot drop %s: %s depends on it", catalog.Describe(used), catalog.Describe(user))
	}
	for _, o := range objects {
		s.Subject = cmp.Or(s.Subject, catalog.Describe(o).Table)
		s.Drop(o)
	}
}

// WaitingKey is a foreign key to a table that does not exist yet. Hand-written files are
// often out of order, so it is tried again after the last statement.
type WaitingKey struct {
	Key       *catalog.Constraint
	Target    catalog.Name
	Path      []string
	Statement sqltext.Statement
}

// RequireTable returns the relation that a statement names, which must exist.
func (s *Session) RequireTable(name catalog.Name) *catalog.Table {
	table := s.Lookup().Table(name)
	if table == nil {
		table = s.ImportedOnPath(name, s.Path)
	}
	if table == nil {
		Fail(UndefinedTable, "relation %q does not exist", name.Written())
	}
	return table
}

// RequireNamed is RequireTable for a name in a parse tree.
func (s *Session) RequireNamed(relation *pg.RangeVar) *catalog.Table {
	return s.RequireTable(catalog.RelationName(relation))
}

// Qualify gives a new object's name its schema. A schema that the files do not create is
// assumed to exist, since migration tools and hosting providers create their own.
func (s *Session) Qualify(name catalog.Name) catalog.Name {
	if name.Schema == "" {
		name.Schema = s.CreationSchema()
	}
	if s.Schema(name.Schema) == nil && name.Schema != catalog.TemporarySchema && name.Schema != catalog.SystemSchema {
		s.Add(&catalog.Schema{Name: name.Schema})
	}
	return name
}

// CreationSchema is the schema in which an unqualified name is created.
func (s *Session) CreationSchema() string {
	for _, schema := range s.Path {
		if s.Schema(schema) != nil {
			return schema
		}
	}
	if len(s.Path) > 0 {
		return s.Path[0]
	}
	return catalog.PublicSchema
}

func (s *Session) QualifyRelation(relation *pg.RangeVar) catalog.Name {
	if relation.Relpersistence == "t" {
		return catalog.Name{Schema: catalog.TemporarySchema, Name: relation.Relname}
	}
	return s.Qualify(catalog.RelationName(relation))
}

// Claim reports whether a name is free for a new relation. If it is taken, Claim fails unless ifNotExists is set.
func (s *Session) Claim(name catalog.Name, ifNotExists bool) bool {
	if s.RelationExists(name) && !ifNotExists {
		s.Subject = s.Lookup().Table(name)
		Fail(DuplicateTable, "relation %q already exists", name.String())
	}
	return !s.RelationExists(name)
}

// Lookup finds objects on the session's search path, or on the database's if a dump has emptied that.
func (s *Session) Lookup() catalog.Lookup {
	if len(s.Path) == 0 {
		return s.OnPath(s.StartingPath())
	}
	return s.OnPath(s.Path)
}

// RequireRelation finds a table, view, index or sequence. It fails if there is none, unless missingOK is set.
func (s *Session) RequireRelation(name catalog.Name, missingOK bool) catalog.Object {
	if found := s.Lookup().Relation(name); found != nil || missingOK {
		return found
	}
	return s.RequireTable(name)
}

// MoveIfFree is Move, which fails if the new name is taken.
func (s *Session) MoveIfFree(o catalog.Object, to catalog.Name) {
	switch o := o.(type) {
	case *catalog.Table, *catalog.Sequence:
		s.Claim(to, false)
	case *catalog.Index:
		if s.Changing(o.Table); s.RelationExists(to) {
			Fail(DuplicateTable, "relation %q already exists", to.Name)
		}
	case *catalog.UserType:
		s.ClaimType(to)
	case *catalog.Schema:
		if s.Schema(to.Name) != nil {
			Fail(DuplicateSchema, "schema %q already exists", to.Name)
		}
	}
	s.Move(o, to)
}

// ClaimType fails if a type, or a table's row type, has the name.
func (s *Session) ClaimType(name catalog.Name) {
	if s.Lookup().Type(name) != nil || s.Lookup().Table(name) != nil {
		Fail(DuplicateObject, "type %q already exists", name.String())
	}
}
