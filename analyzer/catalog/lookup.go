package catalog

import (
	"cmp"
	"slices"
)

// Lookup finds objects as a session with a given search path does. Its methods return nil for a name that it lacks.
type Lookup struct {
	catalog *Catalog
	path    []string
}

// OnPath looks unqualified names up among the temporary objects, and then in the given schemas.
func (c *Catalog) OnPath(path []string) Lookup { return Lookup{c, path} }

// forQuery looks a name up on the application's search path. The connection string may set a path that
// no file shows, so a name that only one schema has is found there too.
func (c *Catalog) forQuery(name Name, isWanted func(Object) bool) Lookup {
	usual := c.OnPath(c.SearchPath())
	if name.Schema != "" || usual.find(name, isWanted) != nil {
		return usual
	}
	var holders []string
	for schema := range c.schemas {
		if slices.ContainsFunc(c.objects[Name{schema, name.Name}], isWanted) {
			holders = append(holders, schema)
		}
	}
	if len(holders) == 1 {
		return c.OnPath(holders)
	}
	return usual
}

func is[T Object](o Object) bool {
	_, ok := o.(T)
	return ok
}

func (l Lookup) find(name Name, isWanted func(Object) bool) Object {
	in := func(schema string) Object {
		named := l.catalog.objects[Name{schema, name.Name}]
		if i := slices.IndexFunc(named, isWanted); i >= 0 {
			return named[i]
		}
		return nil
	}
	found := in(cmp.Or(name.Schema, TemporarySchema))
	for i := 0; found == nil && name.Schema == "" && i < len(l.path); i++ {
		found = in(l.path[i])
	}
	return found
}

func find[T Object](l Lookup, name Name) T {
	found, _ := l.find(name, is[T]).(T)
	return found
}

// Table finds a table, view, materialized view or foreign table.
func (l Lookup) Table(name Name) *Table { return find[*Table](l, name) }

// Index finds an index.
func (l Lookup) Index(name Name) *Index { return find[*Index](l, name) }

// Sequence finds a sequence.
func (l Lookup) Sequence(name Name) *Sequence { return find[*Sequence](l, name) }

// Type finds a type that the schema declares.
func (l Lookup) Type(name Name) *UserType { return find[*UserType](l, name) }

// Statistics finds an extended statistics object.
func (l Lookup) Statistics(name Name) *Statistics { return find[*Statistics](l, name) }

// Relation finds a table, view, index or sequence.
func (l Lookup) Relation(name Name) Object { return l.find(name, isRelation) }

func isRelation(o Object) bool { return is[*Table](o) || is[*Index](o) || is[*Sequence](o) }

// Functions finds the overloads of a name, in the first schema that has any.
func (l Lookup) Functions(name Name) []*Function {
	if first := find[*Function](l, name); first != nil {
		return OfType[*Function](l.catalog.objects[first.Name])
	}
	return nil
}

// RelationExists reports whether a qualified name is taken in pg_class, which lists composite types too.
func (c *Catalog) RelationExists(name Name) bool {
	return slices.ContainsFunc(c.objects[name], func(o Object) bool {
		userType, ok := o.(*UserType)
		return isRelation(o) || ok && userType.Kind == CompositeType
	})
}

// ConstraintExists reports whether any table or domain in a schema has a constraint of that name.
func (c *Catalog) ConstraintExists(name Name) bool {
	return slices.ContainsFunc(c.objects[name], is[*Constraint])
}

// Schema returns the named schema, or nil.
func (c *Catalog) Schema(name string) *Schema { return c.schemas[name] }

// All returns the objects of one type, sorted by name.
func All[T Object](c *Catalog) []T {
	var all []T
	for _, named := range c.objects {
		all = append(all, OfType[T](named)...)
	}
	return sortedByName(all)
}

// Named returns the objects that have a name, in any schema.
func (c *Catalog) Named(name string) []Object {
	named := slices.Clone(c.objects[Name{TemporarySchema, name}])
	for schema := range c.schemas {
		named = append(named, c.objects[Name{schema, name}]...)
	}
	return sortedByName(named)
}

// Members returns the objects in a schema, without those that are part of a table or domain.
func (c *Catalog) Members(schema string) []Object {
	var members []Object
	for name, named := range c.objects {
		if name.Schema == schema {
			members = append(members, named...)
		}
	}
	return sortedByName(slices.DeleteFunc(members, func(o Object) bool {
		return is[*Index](o) || is[*Constraint](o) || is[*Trigger](o) || is[*Policy](o) || is[*Rule](o)
	}))
}

func sortedByName[T Object](objects []T) []T {
	slices.SortStableFunc(objects, func(a, b T) int {
		x, y := NameOf(a), NameOf(b)
		return cmp.Or(cmp.Compare(x.Schema, y.Schema), cmp.Compare(x.Name, y.Name))
	})
	return objects
}

// OfType returns those of the objects that have one type.
func OfType[T Object](objects []Object) []T {
	var kept []T
	for _, o := range objects {
		if wanted, ok := o.(T); ok {
			kept = append(kept, wanted)
		}
	}
	return kept
}
