package catalog

import (
	"slices"

	"schemagen/internal/lists"
)

// NameOf returns an object's name. A part of a table or domain counts as being in its schema.
// Columns, defaults and members of publications have the zero Name.
func NameOf(o Object) Name {
	switch o := o.(type) {
	case *Table:
		return o.Name
	case *Sequence:
		return o.Name
	case *UserType:
		return o.Name
	case *Function:
		return o.Name
	case *Statistics:
		return o.Name
	case *Other:
		return o.Name
	case *Extension:
		return Name{o.Schema, o.Name}
	case *Index:
		return o.FullName()
	case *Constraint:
		if o.Domain != nil {
			return Name{o.Domain.Name.Schema, o.Name}
		}
		return Name{o.Table.Name.Schema, o.Name}
	case *Trigger:
		return Name{o.Table.Name.Schema, o.Name}
	case *Policy:
		return Name{o.Table.Name.Schema, o.Name}
	case *Rule:
		return Name{o.Table.Name.Schema, o.Name}
	case *Server:
		return Name{Name: o.Name}
	case *Publication:
		return Name{Name: o.Name}
	}
	return Name{}
}

func (c *Catalog) file(o Object) { c.objects[NameOf(o)] = append(c.objects[NameOf(o)], o) }

func (c *Catalog) unfile(o Object) { c.objects[NameOf(o)] = lists.Without(c.objects[NameOf(o)], o) }

// Add puts a new object in the catalog, and in its table's lists. The caller checks that its name is free.
func (c *Catalog) Add(o Object) {
	c.Revision++
	o.Info().serial = c.Revision
	c.file(o)
	c.list(o, true)
}

// list adds an object to the list that holds its kind, or removes it.
func (c *Catalog) list(o Object, present bool) {
	switch o := o.(type) {
	case *Index:
		update(&o.Table.Indexes, o, present)
	case *Constraint:
		if o.Domain != nil {
			update(&o.Domain.Checks, o, present)
		} else {
			update(&o.Table.Constraints, o, present)
		}
	case *Trigger:
		update(&o.Table.Triggers, o, present)
	case *Policy:
		update(&o.Table.Policies, o, present)
	case *Rule:
		update(&o.Table.Rules, o, present)
	case *Statistics:
		update(&o.Table.Statistics, o, present)
	case *Function:
		update(&c.Functions, o, present)
	case *Extension:
		update(&c.Extensions, o, present)
	case *Server:
		update(&c.Servers, o, present)
	case *Publication:
		update(&c.Publications, o, present)
	case *PublishedTable:
		update(&o.Publication.Members, o, present)
		update(&o.Publication.Tables, o.Table, present)
	case *Other:
		update(&c.Others, o, present)
	case *Schema:
		if c.schemas[o.Name] = o; !present {
			delete(c.schemas, o.Name)
		}
	}
}

func update[T comparable](list *[]T, item T, present bool) {
	if present {
		*list = append(*list, item)
	} else {
		*list = lists.Without(*list, item)
	}
}

// Move gives an object another name or schema, and updates every definition that names it.
// The caller checks that the name is free.
func (c *Catalog) Move(o Object, to Name) {
	c.Revision++
	moving := []Object{o}
	if to.Schema != NameOf(o).Schema {
		moving = append(moving, PartsOf(o)...)
	}
	for _, each := range moving {
		c.unfile(each)
	}
	c.setName(o, to)
	for _, each := range moving {
		c.file(each)
	}
	o.Info().Renamed()
}

func (c *Catalog) setName(o Object, to Name) {
	switch o := o.(type) {
	case *Table:
		o.Name = to
		for _, column := range o.Columns {
			if owned := column.Sequence; owned != nil && owned.Name.Schema != to.Schema {
				c.Move(owned, Name{to.Schema, owned.Name.Name})
			}
		}
	case *Index:
		if o.Name = to.Name; o.Constraint != nil {
			c.Rename(o.Constraint, to.Name)
		}
	case *Function:
		o.Name, o.Definition.Node.GetCreateFunctionStmt().Funcname = to, to.Nodes()
	case *Rule:
		o.Name, o.Definition.Node.GetRuleStmt().Rulename = to.Name, to.Name
	case *Other:
		if defined := o.Definition.Node.GetDefineStmt(); defined != nil {
			o.Name, defined.Defnames = to, to.Nodes()
		}
	case *Sequence:
		o.Name = to
	case *UserType:
		o.Name = to
	case *Statistics:
		o.Name = to
	case *Extension:
		o.Schema = to.Schema
	case *Constraint:
		o.Name = to.Name
	case *Trigger:
		o.Name = to.Name
	case *Policy:
		o.Name = to.Name
	case *Server:
		o.Name = to.Name
	case *Publication:
		o.Name = to.Name
	case *Schema:
		c.renameSchema(o, to.Name)
	}
}

// Rename is Move within a schema.
func (c *Catalog) Rename(o Object, name string) { c.Move(o, Name{NameOf(o).Schema, name}) }

func (c *Catalog) renameSchema(schema *Schema, to string) {
	for _, member := range c.Members(schema.Name) {
		if name := NameOf(member); name.Schema == schema.Name {
			c.Move(member, Name{to, name.Name})
		}
	}
	for _, defaults := range c.DefaultPrivileges {
		if defaults.Schema == schema.Name {
			defaults.Schema = to
		}
	}
	for _, publication := range c.Publications {
		if i := slices.Index(publication.Schemas, schema.Name); i >= 0 {
			publication.Schemas[i] = to
		}
	}
	delete(c.schemas, schema.Name)
	schema.Name, c.schemas[to] = to, schema
}

// PartsOf returns the objects that are always in the schema of their table or domain.
func PartsOf(o Object) []Object {
	switch o := o.(type) {
	case *Table:
		return slices.Concat(AsObjects(o.Constraints), AsObjects(o.Indexes), AsObjects(o.Triggers),
			AsObjects(o.Policies), AsObjects(o.Rules))
	case *UserType:
		return AsObjects(o.Checks)
	}
	return nil
}

// Drop removes an object, its parts and everything that depends on it.
func (c *Catalog) Drop(o Object) {
	info := o.Info()
	if info.Dropped {
		return
	}
	c.Revision++
	info.Dropped = true
	DropEach(c, info.Users())
	switch o := o.(type) {
	case *Table:
		DropEach(c, slices.Concat(AsObjects(o.Children()), PartsOf(o), AsObjects(o.Statistics), AsObjects(o.Columns)))
		for _, parent := range o.Parents() {
			parent.Partitions, parent.Heirs = lists.Without(parent.Partitions,
				o), lists.Without(parent.Heirs, o)
		}
	case *Column:
		c.removeColumn(o)
	case *columnDefault:
		// The column can be given a new default, which must not inherit the old one's dependencies.
		if o.Dropped = false; o.column != nil {
			o.column.Default = nil
		}
		o.ForgetUses()
	case *Constraint:
		c.removeConstraint(o)
	case *Index:
		if DropEach(c, o.Partitions); o.Constraint != nil {
			c.Drop(o.Constraint)
		}
		if o.Parent != nil {
			o.Parent.Partitions = lists.Without(o.Parent.Partitions, o)
		}
	case *Sequence:
		o.SetOwnedBy(nil)
	case *UserType:
		DropEach(c, o.Checks)
	case *Server:
		c.Imports = slices.DeleteFunc(c.Imports, func(i *Import) bool { return i.Server == o })
	case *Publication:
		DropEach(c, o.Members)
	case *Schema:
		c.emptySchema(o.Name)
	}
	c.unfile(o)
	c.list(o, false)
}

func DropEach[T Object](c *Catalog, objects []T) {
	for _, o := range objects {
		c.Drop(o)
	}
}

func (c *Catalog) removeColumn(column *Column) {
	if column.Sequence != nil {
		c.Drop(column.Sequence)
	}
	c.Drop(&column.DefaultObject)
	switch table := column.Table; {
	case table == nil:
		column.Composite.Fields = lists.Without(column.Composite.Fields, column)
	case table.Dropped:
	case table.Query != nil || table.partitionsBy(column.Name):
		c.Drop(table)
	default:
		table.Columns = lists.Without(table.Columns, column)
		table.Grants = RenameInGrants(table.Grants, column.Name, "")
	}
}

func (c *Catalog) removeConstraint(constraint *Constraint) {
	if constraint.Domain != nil {
		return
	}
	if constraint.Index != nil {
		c.Drop(constraint.Index)
	}
	if constraint.Kind == PrimaryKey {
		constraint.Table.FitSplit(nil)
	}
	for _, child := range constraint.Table.Children() {
		for _, copied := range child.Constraints {
			if copied.Parent == constraint && copied.Kind == ForeignKey {
				c.Drop(copied)
			} else if copied.Parent == constraint {
				copied.Parent = nil
			}
		}
	}
}

func (c *Catalog) emptySchema(name string) {
	DropEach(c, c.Members(name))
	c.DefaultPrivileges = slices.DeleteFunc(c.DefaultPrivileges, func(d *DefaultPrivileges) bool {
		return d.Schema == name
	})
	c.Imports = slices.DeleteFunc(c.Imports, func(i *Import) bool { return i.LocalSchema == name })
	for _, publication := range c.Publications {
		publication.Schemas = lists.Without(publication.Schemas, name)
	}
}
