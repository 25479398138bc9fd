package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (p *Publication) identify() Dependent { return Dependent{Kind: "publication", Name: p.Name} }

func (p *Publication) remove(r *replay) {
	dropEach(r, p.Members)
	r.Publications = without(r.Publications, p)
}

func (m *PublishedTable) identify() Dependent { return m.publication.identify() }

func (m *PublishedTable) remove(*replay) {
	p := m.publication
	p.Members, p.Tables = without(p.Members, m), without(p.Tables, m.Table)
}

func (c *Catalog) publication(name string) *Publication {
	return first(c.Publications, func(p *Publication) bool { return p.Name == name })
}

func (r *replay) newPublication(name string) *Publication {
	publication := &Publication{Name: name}
	r.number(publication)
	r.Publications = append(r.Publications, publication)
	return publication
}

func (r *replay) createPublication(statement *pg.CreatePublicationStmt) {
	if r.publication(statement.Pubname) != nil {
		fail(duplicateObject, "publication %q already exists", statement.Pubname)
	}
	publication := r.newPublication(statement.Pubname)
	publication.AllTables, publication.Options = statement.ForAllTables, withOptions(nil, statement.Options)
	r.publish(publication, statement.Pubobjects, false)
}

// alterPublication takes an unknown publication to exist, as hosts make some of their own.
func (r *replay) alterPublication(statement *pg.AlterPublicationStmt) {
	publication := r.publication(statement.Pubname)
	if publication == nil {
		publication = r.newPublication(statement.Pubname)
	}
	publication.Options = withOptions(publication.Options, statement.Options)
	if statement.Action == pg.AlterPublicationAction_AP_SetObjects && len(statement.Pubobjects) > 0 {
		dropEach(r, publication.Members)
		publication.Schemas = nil
	}
	r.publish(publication, statement.Pubobjects, statement.Action == pg.AlterPublicationAction_AP_DropObjects)
}

func (r *replay) publish(publication *Publication, objects []*pg.Node, withdraw bool) {
	for _, node := range objects {
		spec := node.GetPublicationObjSpec()
		if spec.Pubtable == nil {
			schema := r.place(Name{Schema: spec.Name}).Schema
			if publication.Schemas = without(publication.Schemas, schema); !withdraw {
				publication.Schemas = append(publication.Schemas, schema)
			}
			continue
		}
		named := r.table(relationName(spec.Pubtable.Relation))
		for _, table := range named.familyUnless(!spec.Pubtable.Relation.Inh || named.PartitionKey != nil) {
			if i := slices.Index(publication.Tables, table); i >= 0 {
				r.drop(publication.Members[i])
			}
			if !withdraw {
				r.addMember(publication, table, spec.Pubtable)
			}
		}
	}
}

func (r *replay) addMember(publication *Publication, table *Table, spec *pg.PublicationTable) {
	member := &PublishedTable{Table: table, Columns: tree.Words(spec.Columns), publication: publication}
	member.Where = r.bind(spec.WhereClause, member, table)
	useColumns(member, table, member.Columns)
	table.usedBy(member, nil)
	publication.Members, publication.Tables = append(publication.Members, member), append(publication.Tables, table)
}
