package relations

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/internal/lists"
)

// tablespace returns the stated tablespace, or else the session's default. The database's default is "".
func tablespace(s *session.Session, stated string) string {
	if name := cmp.Or(stated, s.Tablespace); name != "pg_default" {
		return name
	}
	return ""
}

// MoveAll replays ALTER TABLE, INDEX or MATERIALIZED VIEW ALL IN TABLESPACE.
func MoveAll(s *session.Session, statement *pg.AlterTableMoveAllStmt) {
	from, to := tablespace(s, statement.OrigTablespacename), tablespace(s, statement.NewTablespacename)
	owners := lists.Map(statement.Roles, func(node *pg.Node) string { return s.RoleName(node.GetRoleSpec()) })
	kinds := map[pg.ObjectType]catalog.Kind{
		pg.ObjectType_OBJECT_TABLE: catalog.PlainTable, pg.ObjectType_OBJECT_MATVIEW: catalog.MaterializedView,
	}
	for _, table := range s.Tables() {
		if len(owners) > 0 && !slices.Contains(owners, table.Owner) {
			continue
		}
		if table.Kind == kinds[statement.Objtype] && table.Tablespace == from {
			table.Tablespace = to
		}
		for _, index := range table.Indexes {
			if statement.Objtype == pg.ObjectType_OBJECT_INDEX && index.Tablespace == from {
				index.Tablespace = to
			}
		}
	}
}

// RenameTablespace gives everything in a tablespace its new name.
func RenameTablespace(s *session.Session, from, to string) {
	for _, kind := range []pg.ObjectType{
		pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_INDEX,
	} {
		MoveAll(s, &pg.AlterTableMoveAllStmt{Objtype: kind, OrigTablespacename: from, NewTablespacename: to})
	}
}
