package replay

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

// findObject returns the object that a DROP, COMMENT or ALTER statement names. It fails if
// there is none, unless missingOK is set or the catalog does not track that kind of object.
func findObject(s *session.Session, kind pg.ObjectType, node *pg.Node, missingOK bool) catalog.Object {
	name := catalog.ObjectName(node)
	var found catalog.Object
	switch kind {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW,
		pg.ObjectType_OBJECT_FOREIGN_TABLE, pg.ObjectType_OBJECT_SEQUENCE:
		return s.RequireRelation(name, missingOK)
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		return catalog.OrNil(findFunction(s, node.GetObjectWithArgs(), missingOK))
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_TRIGGER,
		pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_RULE:
		parts := node.GetList().GetItems()
		table, _ := s.RequireRelation(catalog.DottedName(parts[:len(parts)-1]), missingOK).(*catalog.Table)
		if table == nil {
			return nil
		}
		found, missingOK = relations.FindPart(table, kind, name.Name), missingOK || table.ColumnsUnknown
	case pg.ObjectType_OBJECT_INDEX:
		found = s.RequireRelation(name, true)
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN:
		if found = catalog.OrNil(s.Lookup().Type(name)); found == nil && mayBeDefinedElsewhere(s, name) {
			return catalog.OrNil(findOther(s, kind, name))
		}
	case pg.ObjectType_OBJECT_STATISTIC_EXT:
		found = catalog.OrNil(s.Lookup().Statistics(name))
	case pg.ObjectType_OBJECT_PUBLICATION:
		return catalog.OrNil(s.Publication(name.Name))
	case pg.ObjectType_OBJECT_SCHEMA:
		return catalog.OrNil(s.Schema(name.Name))
	case pg.ObjectType_OBJECT_EXTENSION:
		return catalog.OrNil(s.Extension(name.Name))
	case pg.ObjectType_OBJECT_FOREIGN_SERVER:
		return catalog.OrNil(s.Server(name.Name))
	case pg.ObjectType_OBJECT_CAST:
		types := node.GetList().GetItems()
		return catalog.OrNil(findOther(s, kind, castName(s, types[0].GetTypeName(), types[1].GetTypeName())))
	default:
		return catalog.OrNil(findOther(s, kind, catalog.Name{Name: name.Name}))
	}
	if found == nil && !missingOK {
		session.Fail(session.UndefinedObject, "%s %q does not exist", relations.KindName(kind), name.Written())
	}
	return found
}

func dropNamed(s *session.Session, statement *pg.DropStmt) {
	var objects []catalog.Object
	for _, node := range statement.Objects {
		var found catalog.Object
		// A missing object is reported, and the others in the list are still dropped.
		problem := session.Catch(func() { found = findObject(s, statement.RemoveType, node, statement.MissingOk) })
		if problem != nil {
			if len(statement.Objects) == 1 {
				panic(problem)
			}
			s.Report(problem)
		}
		if index, ok := found.(*catalog.Index); ok && (index.Constraint != nil || index.Parent != nil) {
			s.Changing(index.Table)
			session.Fail(session.DependentObjects,
				"cannot drop index %q: a constraint or a partitioned index requires it", index.Name)
		}
		if statement.RemoveType == pg.ObjectType_OBJECT_INDEX {
			s.DroppedIndexes[tree.LastWord(node.GetList().GetItems())] = s.Statement.Position
		}
		if found != nil {
			objects = append(objects, found)
		}
	}
	s.DropAll(objects, statement.Behavior == pg.DropBehavior_DROP_CASCADE)
}

// setComment ignores an unknown object, since no plan depends on a comment.
func setComment(s *session.Session, statement *pg.CommentStmt) {
	if o := findObject(s, statement.Objtype, statement.Object, true); o != nil {
		o.Info().Comment = statement.Comment
	}
}
