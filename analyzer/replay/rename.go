package replay

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
)

func rename(s *session.Session, statement *pg.RenameStmt) {
	from, to := statement.Subname, statement.Newname
	switch kind := statement.RenameType; kind {
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_TRIGGER,
		pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_RULE:
		table, ok := s.RequireRelation(catalog.RelationName(statement.Relation), statement.MissingOk).(*catalog.Table)
		if ok {
			s.Changing(table)
			relations.RenamePart(s, table, kind, from, to)
		}
	case pg.ObjectType_OBJECT_ATTRIBUTE:
		renameField(s, requireType(s, catalog.RelationName(statement.Relation)), from, to)
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		if check := requireType(s, catalog.ObjectName(statement.Object)).Check(from); check != nil {
			s.Rename(check, to)
		}
	case pg.ObjectType_OBJECT_SCHEMA:
		if schema := s.Schema(from); schema != nil {
			s.MoveIfFree(schema, catalog.Name{Name: to})
		}
	case pg.ObjectType_OBJECT_ROLE, pg.ObjectType_OBJECT_DATABASE:
	case pg.ObjectType_OBJECT_TABLESPACE:
		relations.RenameTablespace(s, from, to)
	default:
		if o := findObject(s, kind, bind.NamedBy(statement.Relation, statement.Object), statement.MissingOk); o != nil {
			s.MoveIfFree(o, catalog.NameOf(o).Sibling(to))
		}
	}
}

func setSchema(s *session.Session, statement *pg.AlterObjectSchemaStmt) {
	o := findObject(s, statement.ObjectType, bind.NamedBy(statement.Relation, statement.Object), statement.MissingOk)
	if o != nil {
		if name := catalog.NameOf(o); name.Schema != statement.Newschema {
			s.MoveIfFree(o, s.Qualify(catalog.Name{Schema: statement.Newschema, Name: name.Name}))
		}
	}
}
