package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

func createSchema(s *session.Session, statement *pg.CreateSchemaStmt) {
	owner := s.RoleName(statement.Authrole)
	name := cmp.Or(statement.Schemaname, owner)
	if s.Schema(name) == nil {
		schema := &catalog.Schema{Name: name}
		s.Create(schema)
		schema.Owner = owner
	}
	outer := s.Settings
	defer func() { s.Settings = outer }()
	s.Path, s.Role = append([]string{name}, s.Path...), owner
	elements := slices.Clone(statement.SchemaElts)
	slices.SortStableFunc(elements, func(a, b *pg.Node) int { return cmp.Compare(elementOrder(a), elementOrder(b)) })
	for _, element := range elements {
		run(s, element)
	}
}

// elementOrder is the order in which the server runs the parts of a CREATE SCHEMA.
func elementOrder(node *pg.Node) int {
	isKind := []bool{node.GetCreateSeqStmt() != nil, node.GetCreateStmt() != nil, node.GetViewStmt() != nil, true}
	return slices.Index(isKind, true)
}

func createExtension(s *session.Session, statement *pg.CreateExtensionStmt) {
	if s.Extension(statement.Extname) != nil || statement.Extname == "plpgsql" {
		return
	}
	schema := tree.Constant(tree.Option(statement.Options, "schema").GetArg())
	extension := &catalog.Extension{Name: statement.Extname, Schema: s.Qualify(catalog.Name{Schema: schema}).Schema}
	s.Add(extension)
}
