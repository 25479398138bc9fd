package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func newPublication(s *session.Session, name string) *catalog.Publication {
	publication := &catalog.Publication{Name: name}
	s.Add(publication)
	return publication
}

func createPublication(s *session.Session, statement *pg.CreatePublicationStmt) {
	if s.Publication(statement.Pubname) != nil {
		session.Fail(session.DuplicateObject, "publication %q already exists", statement.Pubname)
	}
	publication := newPublication(s, statement.Pubname)
	publication.AllTables, publication.Options = statement.ForAllTables, catalog.WithOptions(nil, statement.Options)
	publish(s, publication, statement.Pubobjects, false)
}

// alterPublication assumes that an unknown publication exists, since hosting providers create their own.
func alterPublication(s *session.Session, statement *pg.AlterPublicationStmt) {
	publication := s.Publication(statement.Pubname)
	if publication == nil {
		publication = newPublication(s, statement.Pubname)
	}
	publication.Options = catalog.WithOptions(publication.Options, statement.Options)
	if statement.Action == pg.AlterPublicationAction_AP_SetObjects && len(statement.Pubobjects) > 0 {
		catalog.DropEach(s.Catalog, publication.Members)
		publication.Schemas = nil
	}
	publish(s, publication, statement.Pubobjects, statement.Action == pg.AlterPublicationAction_AP_DropObjects)
}

func publish(s *session.Session, publication *catalog.Publication, objects []*pg.Node, withdraw bool) {
	for _, node := range objects {
		spec := node.GetPublicationObjSpec()
		if spec.Pubtable == nil {
			schema := s.Qualify(catalog.Name{Schema: spec.Name}).Schema
			if publication.Schemas = lists.Without(publication.Schemas, schema); !withdraw {
				publication.Schemas = append(publication.Schemas, schema)
			}
			continue
		}
		named := s.RequireNamed(spec.Pubtable.Relation)
		for _, table := range named.FamilyUnless(!spec.Pubtable.Relation.Inh || named.PartitionKey != nil) {
			if i := slices.Index(publication.Tables, table); i >= 0 {
				s.Drop(publication.Members[i])
			}
			if !withdraw {
				addMember(s, publication, table, spec.Pubtable)
			}
		}
	}
}

func addMember(s *session.Session, publication *catalog.Publication, table *catalog.Table, spec *pg.PublicationTable) {
	member := &catalog.PublishedTable{Table: table, Columns: tree.Words(spec.Columns), Publication: publication}
	member.Where = bind.Expression(s, spec.WhereClause, member, table)
	catalog.UseColumns(member, table, member.Columns)
	table.UsedBy(member, nil)
	s.Add(member)
}
