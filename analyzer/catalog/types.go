package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// standardNames holds the built-in types that the server prints under another name.
// A modifier goes where the % stands.
var standardNames = map[string]string{
	"bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint",
	"float4": "real", "float8": "double precision", "char": `"char"`,
	"numeric": "numeric%", "bpchar": "character%", "varchar": "character varying%",
	"bit": "bit%", "varbit": "bit varying%", "interval": "interval%", "json": "json", "text": "text",
	"time": "time% without time zone", "timetz": "time% with time zone",
	"timestamp": "timestamp% without time zone", "timestamptz": "timestamp% with time zone",
}

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

// intervalFields spells the bit masks that the grammar makes of an interval's fields.
var intervalFields = map[int]string{
	4: " year", 2: " month", 8: " day", 1024: " hour", 2048: " minute", 4096: " second",
	6: " year to month", 1032: " day to hour", 3080: " day to minute", 7176: " day to second",
	3072: " hour to minute", 7168: " hour to second", 6144: " minute to second",
}

func builtInType(base string) Type {
	return Type{SQL: typeSQL(Name{Name: base}, nil), Base: base}
}

// TypeOf returns the type that a query means by a type name.
func (c *Catalog) TypeOf(name *pg.TypeName) Type {
	return (&replay{Catalog: c, session: session{settings: settings{path: c.SearchPath()}}}).resolveType(name)
}

// resolveType reads a type name. One that the files do not declare is built in or an extension's.
func (r *replay) resolveType(typeName *pg.TypeName) Type {
	if typeName.PctType {
		return r.columnType(typeName.Names)
	}
	name := dotted(typeName.Names)
	var resolved Type
	_, standard := standardNames[name.Name]
	if !standard || name.builtIn().Schema != "" {
		resolved.Defined = lookUp(r, r.types, name)
		if resolved.Defined == nil && !isBuiltInType(name) {
			resolved.rowOf = lookUp(r, r.tables, name)
		}
	}
	resolved.bracketed = len(typeName.ArrayBounds) > 0
	if resolved.declaration() != nil {
		resolved.refresh()
		return resolved
	}
	modifiers := tree.Map(typeName.Typmods, tree.Constant)
	if name.Name == "numeric" && len(modifiers) == 1 {
		modifiers = append(modifiers, "0")
	}
	for _, modifier := range modifiers {
		if number, err := strconv.Atoi(modifier); err == nil {
			resolved.Modifiers = append(resolved.Modifiers, number)
		}
	}
	resolved.Base, resolved.Array = name.Name, resolved.bracketed
	resolved.SQL = typeSQL(name.builtIn(), modifiers) + resolved.brackets()
	return resolved
}

// isBuiltInType holds for the server's types whose names tables often have too.
func isBuiltInType(name Name) bool {
	return name.builtIn().Schema == "" &&
		slices.Contains([]string{"date", "name", "path", "line", "point", "box", "circle", "polygon", "money", "record", "trigger", "uuid", "xml"}, name.Name)
}

// columnType reads table.column%TYPE.
func (r *replay) columnType(parts []*pg.Node) Type {
	last := len(parts) - 1
	if table := lookUp(r, r.tables, dotted(parts[:last])); table != nil && table.Column(tree.Word(parts[last])) != nil {
		return table.Column(tree.Word(parts[last])).Type
	}
	return Type{}
}

func typeSQL(name Name, modifiers []string) string {
	suffix := ""
	if name == (Name{Name: "interval"}) && len(modifiers) > 0 {
		mask, _ := strconv.Atoi(modifiers[0])
		suffix, modifiers = intervalFields[mask], modifiers[1:]
	}
	if len(modifiers) > 0 {
		suffix += "(" + strings.Join(tree.Map(modifiers, modifierSQL), ",") + ")"
	}
	standard, ok := standardNames[name.Name]
	switch {
	case !ok || name.Schema != "":
		return quote.Qualified(name.Schema, name.Name) + suffix
	case name.Name == "bpchar" && suffix == "":
		return name.Name
	}
	return strings.Replace(standard, "%", suffix, 1)
}

func modifierSQL(modifier string) string {
	if _, err := strconv.Atoi(modifier); err == nil {
		return modifier
	}
	return quote.Ident(modifier)
}

func (t *Type) brackets() string {
	if t.bracketed {
		return "[]"
	}
	return ""
}

// declaration returns the declared type or the table whose row type this is, or nil.
func (t *Type) declaration() *linked {
	switch {
	case t.Defined != nil:
		return t.Defined.links()
	case t.rowOf != nil:
		return t.rowOf.links()
	}
	return nil
}

// refresh spells a declared type under its current name.
func (t *Type) refresh() {
	var name Name
	var underlying Type
	if t.Defined != nil {
		name, underlying = t.Defined.Name, t.Defined.Underlying
	} else {
		name = t.rowOf.Name
	}
	t.SQL = name.SQL() + t.brackets()
	t.Base = cmp.Or(underlying.Base, name.Name)
	t.Modifiers, t.Array = underlying.Modifiers, underlying.Array || t.bracketed
}

// heldBy records that an object has this type.
func (t *Type) heldBy(holder object) {
	if declaration := t.declaration(); declaration != nil {
		declaration.usedBy(holder, func() {
			t.refresh()
			if domain, ok := holder.(*UserType); ok {
				domain.renamed()
			}
		})
	}
}
