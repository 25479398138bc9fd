package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v5"
)

// present turns a nil pointer into a nil object.
func present[T any, P interface {
	*T
	object
}](pointer P) object {
	if pointer == nil {
		return nil
	}
	return pointer
}

// find returns the object that a DROP, COMMENT or ALTER statement names. It returns nil for
// one that may be missing and is, and for the kinds of object that the catalog does not hold.
func (r *replay) find(kind pg.ObjectType, node *pg.Node, missingOK bool) object {
	name := objectName(node)
	var found object
	switch kind {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW,
		pg.ObjectType_OBJECT_FOREIGN_TABLE, pg.ObjectType_OBJECT_SEQUENCE:
		return r.relation(name, missingOK)
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		return present(r.function(node.GetObjectWithArgs(), missingOK))
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_TRIGGER,
		pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_RULE:
		parts := node.GetList().GetItems()
		table, _ := r.relation(dotted(parts[:len(parts)-1]), missingOK).(*Table)
		if table == nil {
			return nil
		}
		found, missingOK = table.part(kind, name.Name), missingOK || table.ColumnsUnknown
	case pg.ObjectType_OBJECT_INDEX:
		found = r.relation(name, true)
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN:
		if found = present(lookUp(r, r.types, name)); found == nil && r.mayBeForeign(name) {
			return present(r.other(kind, name))
		}
	case pg.ObjectType_OBJECT_STATISTIC_EXT:
		found = present(lookUp(r, r.statistics, name))
	case pg.ObjectType_OBJECT_PUBLICATION:
		return present(r.publication(name.Name))
	case pg.ObjectType_OBJECT_SCHEMA:
		return present(r.schemas[name.Name])
	case pg.ObjectType_OBJECT_EXTENSION:
		return present(r.Extension(name.Name))
	case pg.ObjectType_OBJECT_FOREIGN_SERVER:
		return present(r.findServer(name.Name))
	case pg.ObjectType_OBJECT_CAST:
		types := node.GetList().GetItems()
		return present(r.other(kind, r.castName(types[0].GetTypeName(), types[1].GetTypeName())))
	default:
		return present(r.other(kind, Name{Name: name.Name}))
	}
	if found == nil && !missingOK {
		fail(undefinedObject, "%s %q does not exist", kindName(kind), name.written())
	}
	return found
}

func (t *Table) part(kind pg.ObjectType, name string) object {
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN:
		return present(t.Column(name))
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return present(t.Constraint(name))
	case pg.ObjectType_OBJECT_TRIGGER:
		return present(t.trigger(name))
	case pg.ObjectType_OBJECT_POLICY:
		return present(t.policy(name))
	}
	return present(t.rule(name))
}

func (r *replay) dropNamed(statement *pg.DropStmt) {
	var objects []object
	for _, node := range statement.Objects {
		var found object
		// What is not there is as good as dropped, and must not save the rest of the list.
		if problem := catch(func() { found = r.find(statement.RemoveType, node, statement.MissingOk) }); problem != nil {
			if len(statement.Objects) == 1 {
				panic(problem)
			}
			r.report(problem)
		}
		if index, ok := found.(*Index); ok && (index.Constraint != nil || index.Parent != nil) {
			r.changing(index.Table)
			fail(dependentObjects, "cannot drop index %q: a constraint or a partitioned index requires it", index.Name)
		}
		if found != nil {
			objects = append(objects, found)
		}
	}
	r.dropAll(objects, statement.Behavior == pg.DropBehavior_DROP_CASCADE)
}

func (r *replay) comment(statement *pg.CommentStmt) {
	// A comment changes nothing that a plan rests on, so one on an unknown object is let go.
	switch o := r.find(statement.Objtype, statement.Object, true).(type) {
	case *Table:
		o.Comment = statement.Comment
	case *Column:
		o.Comment = statement.Comment
	case *Constraint:
		o.Comment = statement.Comment
	case *Index:
		o.Comment = statement.Comment
	case *Trigger:
		o.Comment = statement.Comment
	case *Policy:
		o.Comment = statement.Comment
	case *Function:
		o.Comment = statement.Comment
	case *Sequence:
		o.Comment = statement.Comment
	case *UserType:
		o.Comment = statement.Comment
	case *Schema:
		o.Comment = statement.Comment
	}
}
