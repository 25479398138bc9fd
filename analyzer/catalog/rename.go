package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v5"
)

func (r *replay) rename(statement *pg.RenameStmt) {
	from, to := statement.Subname, statement.Newname
	switch kind := statement.RenameType; kind {
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_TRIGGER,
		pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_RULE:
		if table, ok := r.relation(relationName(statement.Relation), statement.MissingOk).(*Table); ok {
			r.touch(r.changing(table))
			r.renamePart(table, kind, from, to)
		}
	case pg.ObjectType_OBJECT_ATTRIBUTE:
		r.renameField(r.userType(relationName(statement.Relation)), from, to)
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		if check := r.userType(objectName(statement.Object)).check(from); check != nil {
			r.setConstraintName(check, to)
		}
	case pg.ObjectType_OBJECT_SCHEMA:
		if schema := r.schemas[from]; schema != nil {
			r.renameSchema(schema, to)
		}
	case pg.ObjectType_OBJECT_ROLE, pg.ObjectType_OBJECT_DATABASE, pg.ObjectType_OBJECT_TABLESPACE:
	default:
		if o := r.find(kind, namedBy(statement.Relation, statement.Object), statement.MissingOk); o != nil {
			r.move(o, Name{nameOf(o).Schema, to})
		}
	}
}

func namedBy(relation *pg.RangeVar, other *pg.Node) *pg.Node {
	if relation == nil {
		return other
	}
	return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: relation}}
}

func (r *replay) renamePart(table *Table, kind pg.ObjectType, from, to string) {
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN:
		r.renameColumn(table, from, to)
		return
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		r.renameConstraint(table, from, to)
		return
	}
	r.partNames[to] = append(r.partNames[to], table)
	switch part := table.part(kind, from).(type) {
	case *Trigger:
		part.Name = to
	case *Policy:
		part.Name = to
	case *Rule:
		part.rename(to)
	default:
		fail(undefinedObject, "%s %q for table %q does not exist", kindName(kind), from, table.Name.String())
	}
}

func (r *replay) setSchema(statement *pg.AlterObjectSchemaStmt) {
	if o := r.find(statement.ObjectType, namedBy(statement.Relation, statement.Object), statement.MissingOk); o != nil {
		if name := nameOf(o); name.Schema != statement.Newschema {
			r.move(o, r.place(Name{statement.Newschema, name.Name}))
		}
	}
}

func nameOf(o object) Name {
	switch o := o.(type) {
	case *Table:
		return o.Name
	case *Index:
		return o.FullName()
	case *Sequence:
		return o.Name
	case *UserType:
		return o.Name
	case *Function:
		return o.Name
	case *Statistics:
		return o.Name
	case *Extension:
		return Name{o.Schema, o.Name}
	case *Other:
		return o.Name
	}
	return Name{}
}

// move gives an object another name or schema.
func (r *replay) move(o object, to Name) {
	r.touch(o.identify().Table)
	switch o := o.(type) {
	case *Table:
		r.moveTable(o, to)
	case *Index:
		r.renameIndex(o, to.Name)
	case *Sequence:
		r.moveSequence(o, to)
	case *UserType:
		r.moveType(o, to)
	case *Function:
		r.moveFunction(o, to)
	case *Statistics:
		r.moveStatistics(o, to)
	case *Extension:
		o.Schema = to.Schema
	case *Server:
		o.Name = to.Name
	case *Publication:
		o.Name = to.Name
	case *Other:
		if defined := o.Definition.Node.GetDefineStmt(); defined != nil {
			o.Name, defined.Defnames = to, to.nodes()
		}
	}
}

// moveTable takes a table's indexes, constraints and own sequences along to a new schema.
// A rename leaves their names alone.
func (r *replay) moveTable(table *Table, to Name) {
	r.claim(to, false)
	if to.Schema != table.Name.Schema {
		r.moveConstraints(table.Constraints, to.Schema)
		for _, index := range table.Indexes {
			delete(r.indexes, index.FullName())
			r.indexes[Name{to.Schema, index.Name}] = index
		}
		for _, column := range table.Columns {
			if sequence := column.Sequence; sequence != nil && sequence.Name.Schema != to.Schema {
				r.moveSequence(sequence, Name{to.Schema, sequence.Name.Name})
			}
		}
	}
	delete(r.tables, table.Name)
	table.Name, r.tables[to] = to, table
	table.renamed()
}

func (r *replay) moveConstraints(constraints []*Constraint, schema string) {
	for _, constraint := range constraints {
		r.moveConstraint(constraint, Name{schema, constraint.Name})
	}
}
