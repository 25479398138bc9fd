package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

func (r *replayer) createSchema(statement *pg.CreateSchemaStmt) {
	owner := r.RoleName(statement.Authrole)
	name := cmp.Or(statement.Schemaname, owner)
	if r.Schema(name) == nil {
		r.Add(&catalog.Schema{Name: name, Owner: owner, Grants: r.DefaultGrants("schemas", "")})
	}
	outer := r.Settings
	defer func() { r.Settings = outer }()
	r.Path, r.Role = append([]string{name}, r.Path...), owner
	elements := slices.Clone(statement.SchemaElts)
	slices.SortStableFunc(elements, func(a, b *pg.Node) int { return cmp.Compare(elementOrder(a), elementOrder(b)) })
	for _, element := range elements {
		r.run(element)
	}
}

// elementOrder is the order in which the server runs the parts of a CREATE SCHEMA.
func elementOrder(node *pg.Node) int {
	return slices.Index([]bool{node.GetCreateSeqStmt() != nil, node.GetCreateStmt() != nil, node.GetViewStmt() != nil, true}, true)
}

func createExtension(s *session.Session, statement *pg.CreateExtensionStmt) {
	if s.Extension(statement.Extname) != nil || statement.Extname == "plpgsql" {
		return
	}
	schema := tree.Constant(tree.Option(statement.Options, "schema").GetArg())
	extension := &catalog.Extension{Name: statement.Extname, Schema: s.Qualify(catalog.Name{Schema: schema}).Schema}
	s.Add(extension)
}
