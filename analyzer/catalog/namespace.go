package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (s *Schema) identify() Dependent { return Dependent{Kind: "schema", Name: s.Name} }

func (s *Schema) remove(r *replay) {
	dropEach(r, r.members(s.Name))
	r.DefaultPrivileges = slices.DeleteFunc(r.DefaultPrivileges, func(d *DefaultPrivileges) bool { return d.Schema == s.Name })
	r.Imports = slices.DeleteFunc(r.Imports, func(i *Import) bool { return i.LocalSchema == s.Name })
	for _, publication := range r.Publications {
		publication.Schemas = without(publication.Schemas, s.Name)
	}
	delete(r.schemas, s.Name)
}

func inSchema[T any](objects map[Name]T, schema string) []T {
	members := map[Name]T{}
	for name, o := range objects {
		if name.Schema == schema {
			members[name] = o
		}
	}
	return sortedByName(members)
}

func asObjects[T object](items []T) []object {
	return tree.Map(items, func(item T) object { return item })
}

// members returns the objects that a schema holds, leaving out the parts of tables.
func (c *Catalog) members(schema string) []object {
	members := slices.Concat(
		asObjects(inSchema(c.tables, schema)), asObjects(inSchema(c.sequences, schema)), asObjects(inSchema(c.types, schema)),
		asObjects(slices.Concat(inSchema(c.overloads, schema)...)), asObjects(inSchema(c.statistics, schema)),
	)
	for _, extension := range c.Extensions {
		if extension.Schema == schema {
			members = append(members, extension)
		}
	}
	for _, other := range c.Others {
		if other.Name.Schema == schema {
			members = append(members, other)
		}
	}
	return members
}

func (r *replay) createSchema(statement *pg.CreateSchemaStmt) {
	owner := r.roleName(statement.Authrole)
	name := cmp.Or(statement.Schemaname, owner)
	if r.schemas[name] == nil {
		r.schemas[name] = &Schema{Name: name, Owner: owner, Grants: r.defaultGrants("schemas", "")}
		r.touch(nil)
	}
	outer := r.settings
	defer func() { r.settings = outer }()
	r.path, r.role = append([]string{name}, r.path...), owner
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

func (r *replay) renameSchema(schema *Schema, to string) {
	if r.schemas[to] != nil {
		fail(duplicateSchema, "schema %q already exists", to)
	}
	from := schema.Name
	for _, member := range r.members(from) {
		if name := nameOf(member); name.Schema == from {
			r.move(member, Name{to, name.Name})
		}
	}
	for _, defaults := range r.DefaultPrivileges {
		if defaults.Schema == from {
			defaults.Schema = to
		}
	}
	for _, publication := range r.Publications {
		if i := slices.Index(publication.Schemas, from); i >= 0 {
			publication.Schemas[i] = to
		}
	}
	delete(r.schemas, from)
	schema.Name, r.schemas[to] = to, schema
}

func (e *Extension) identify() Dependent { return Dependent{Kind: "extension", Name: e.Name} }

func (e *Extension) remove(r *replay) { r.Extensions = without(r.Extensions, e) }

func (r *replay) createExtension(statement *pg.CreateExtensionStmt) {
	if r.Extension(statement.Extname) != nil || statement.Extname == "plpgsql" {
		return
	}
	schema := tree.Constant(tree.Option(statement.Options, "schema").GetArg())
	extension := &Extension{Name: statement.Extname, Schema: r.place(Name{Schema: schema}).Schema}
	r.number(extension)
	r.Extensions = append(r.Extensions, extension)
}
