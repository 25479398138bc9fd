package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func WithoutModifiers(t Type) Type {
	if len(t.Modifiers) == 0 || t.Array {
		return t
	}
	return *BuiltIn(t.Base)
}

// Type is a column's type.
type Type struct {
	// SQL is the declared type as DDL writes it: "character varying(20)", "public.mood[]".
	SQL string
	// Base is the pg_type name with domains resolved and no array mark: "varchar", "int8", "timestamptz".
	// It is empty when unknown, as for a view's computed column.
	Base string
	// Modifiers are those of the base type, such as a length.
	Modifiers []int
	Array     bool
	// Defined is the enum, domain, composite or range type that the schema declares, if any.
	Defined *UserType

	RowOf *Table
	// Bracketed is set if the type is written with [], and not just a domain over an array.
	Bracketed bool
}

// StandardNames holds the built-in types that the server prints under another name.
// A modifier goes where the % stands.
var StandardNames = map[string]string{
	"bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint",
	"float4": "real", "float8": "double precision", "char": `"char"`,
	"numeric": "numeric%", "bpchar": "character%", "varchar": "character varying%",
	"bit": "bit%", "varbit": "bit varying%", "interval": "interval%", "json": "json", "text": "text",
	"time": "time% without time zone", "timetz": "time% with time zone",
	"timestamp": "timestamp% without time zone", "timestamptz": "timestamp% with time zone",
}

// intervalFields maps the parser's bit masks for an interval's fields to their SQL.
var intervalFields = map[int]string{
	4: " year", 2: " month", 8: " day", 1024: " hour", 2048: " minute", 4096: " second",
	6: " year to month", 1032: " day to hour", 3080: " day to minute", 7176: " day to second",
	3072: " hour to minute", 7168: " hour to second", 6144: " minute to second",
}

// TypeOf resolves a type name. A type that the files do not declare is assumed to be built in or an extension's.
func (l Lookup) TypeOf(typeName *pg.TypeName) Type {
	if typeName.PctType {
		return l.columnType(typeName.Names)
	}
	name := DottedName(typeName.Names)
	var resolved Type
	_, standard := StandardNames[name.Name]
	if !standard || name.BuiltIn().Schema != "" {
		resolved.Defined = l.Type(name)
		if resolved.Defined == nil && !isBuiltInType(name) {
			resolved.RowOf = l.Table(name)
		}
	}
	resolved.Bracketed = len(typeName.ArrayBounds) > 0
	if resolved.Declaration() != nil {
		resolved.refresh()
		return resolved
	}
	modifiers := lists.Map(typeName.Typmods, tree.Constant)
	if name.Name == "numeric" && len(modifiers) == 1 {
		modifiers = append(modifiers, "0")
	}
	for _, modifier := range modifiers {
		if number, err := strconv.Atoi(modifier); err == nil {
			resolved.Modifiers = append(resolved.Modifiers, number)
		}
	}
	resolved.Base, resolved.Array = name.Name, resolved.Bracketed
	resolved.SQL = typeSQL(name.BuiltIn(), modifiers) + resolved.brackets()
	return resolved
}

// isBuiltInType recognises the built-in types whose names are also common table names.
func isBuiltInType(name Name) bool {
	return name.BuiltIn().Schema == "" &&
		slices.Contains([]string{"date", "name", "path", "line", "point", "box", "circle", "polygon", "money", "record",
			"trigger", "uuid", "xml"}, name.Name)
}

// columnType reads table.column%TYPE.
func (l Lookup) columnType(parts []*pg.Node) Type {
	last := len(parts) - 1
	if table := l.Table(DottedName(parts[:last])); table != nil && table.Column(tree.Word(parts[last])) != nil {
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
		suffix += "(" + strings.Join(lists.Map(modifiers, modifierSQL), ",") + ")"
	}
	standard, ok := StandardNames[name.Name]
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
	if t.Bracketed {
		return "[]"
	}
	return ""
}

// Declaration returns the declared type or the table whose row type this is, or nil.
func (t *Type) Declaration() *ObjectInfo {
	switch {
	case t.Defined != nil:
		return t.Defined.Info()
	case t.RowOf != nil:
		return t.RowOf.Info()
	}
	return nil
}

// refresh updates the text of a declared type after a rename.
func (t *Type) refresh() {
	var name Name
	var underlying Type
	if t.Defined != nil {
		name, underlying = t.Defined.Name, t.Defined.Underlying
	} else {
		name = t.RowOf.Name
	}
	t.SQL = name.SQL() + t.brackets()
	t.Base = cmp.Or(underlying.Base, name.Name)
	t.Modifiers, t.Array = underlying.Modifiers, underlying.Array || t.Bracketed
}

// HeldBy records that an object depends on this type.
func (t *Type) HeldBy(holder Object) {
	if declaration := t.Declaration(); declaration != nil {
		declaration.UsedBy(holder, func() {
			t.refresh()
			if domain, ok := holder.(*UserType); ok {
				domain.Renamed()
			}
		})
	}
}

// TypeOf returns the type that a query means by a type name.
func (c *Catalog) TypeOf(name *pg.TypeName) Type { return c.OnPath(c.SearchPath()).TypeOf(name) }

const (
	EnumType      = "enum"
	DomainType    = "domain"
	CompositeType = "composite"
	RangeType     = "range"
)
