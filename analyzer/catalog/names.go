package catalog

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Identifier returns a name as the server stores it: unquoted or folded to lower case, and truncated.
func Identifier(text string) string {
	if inner, quoted := strings.CutPrefix(text, `"`); quoted {
		return quote.Clip(strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`), quote.MaxNameBytes)
	}
	return quote.Clip(strings.ToLower(text), quote.MaxNameBytes)
}

// Identifiers reads the names in a regclass literal or a search_path setting.
func Identifiers(text string) []string {
	var names []string
	for _, token := range sqltext.Tokens(strings.ReplaceAll(text, "$user", "")) {
		if token.IsName() {
			names = append(names, quote.Clip(token.Name(), quote.MaxNameBytes))
		}
	}
	return names
}

// ParseName reads a name from text, such as a regclass literal.
func ParseName(text string) Name {
	parts := append([]string{"", ""}, Identifiers(text)...)
	return Name{parts[len(parts)-2], parts[len(parts)-1]}
}

func IsSystemRelation(name Name) bool {
	return name.Schema == SystemSchema || name.Schema == "information_schema" || strings.HasPrefix(name.Name, "pg_")
}

// ImplicitName builds a name from a table, columns and a suffix as the server does. It
// shortens the longer of the first two parts until the name fits.
func ImplicitName(table string, columns []string, label string) string {
	middle := strings.Join(columns, "_")
	room := quote.MaxNameBytes - len(label) - 1
	if middle == "" {
		return quote.Clip(table, room) + "_" + label
	}
	room--
	forTable := min(len(table), max(room-len(middle), (room+1)/2))
	return quote.Clip(table, forTable) + "_" + quote.Clip(middle, room-forTable) + "_" + label
}

// DistinctNames appends a number to each repeated name of an index column.
func DistinctNames(names []string) []string {
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			number := strconv.Itoa(n)
			names[i] = quote.Clip(name, quote.MaxNameBytes-len(number)) + number
		}
	}
	return names
}

// DottedName reads a name that the grammar gives as a list of words.
func DottedName(parts []*pg.Node) Name {
	var name Name
	if n := len(parts); n > 0 {
		name.Name = tree.Word(parts[n-1])
		if n > 1 {
			name.Schema = tree.Word(parts[n-2])
		}
	}
	return name
}

// ObjectName reads the name in a DROP, COMMENT, GRANT or ALTER statement.
func ObjectName(node *pg.Node) Name {
	switch n := node.GetNode().(type) {
	case *pg.Node_List:
		return DottedName(n.List.Items)
	case *pg.Node_TypeName:
		return DottedName(n.TypeName.Names)
	case *pg.Node_ObjectWithArgs:
		return DottedName(n.ObjectWithArgs.Objname)
	case *pg.Node_RangeVar:
		return RelationName(n.RangeVar)
	}
	return Name{Name: tree.Word(node)}
}

func RelationName(relation *pg.RangeVar) Name {
	return Name{relation.GetSchemaname(), relation.GetRelname()}
}

func (n Name) Nodes() []*pg.Node {
	return []*pg.Node{pg.MakeStrNode(n.Schema), pg.MakeStrNode(n.Name)}
}

// Written is the name as a statement gave it, for messages.
func (n Name) Written() string { return strings.TrimPrefix(n.String(), ".") }

// BuiltIn removes pg_catalog, which dumps put before the names of built-in objects.
func (n Name) BuiltIn() Name {
	if n.Schema == SystemSchema {
		n.Schema = ""
	}
	return n
}

// OptionalSQL is the SQL for a collation or operator class, or "" for none.
func OptionalSQL(parts []*pg.Node) string {
	if len(parts) == 0 {
		return ""
	}
	name := DottedName(parts).BuiltIn()
	return quote.Qualified(name.Schema, name.Name)
}

func RegclassText(name Name) string {
	return RegclassPart(name.Schema) + "." + RegclassPart(name.Name)
}

// RegclassPart quotes a name for use inside a regclass literal, where Unicode escapes are not allowed.
func RegclassPart(name string) string {
	if quote.Ident(name) == name {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

const (
	PublicSchema    = "public"
	SystemSchema    = "pg_catalog"
	TemporarySchema = "pg_temp"
)

// Name is a schema-qualified name, unquoted.
type Name struct {
	Schema string
	Name   string
}

// String is the name for people to read.
func (n Name) String() string { return n.Schema + "." + n.Name }

// SQL is the name for the server to read.
func (n Name) SQL() string { return quote.Qualified(n.Schema, n.Name) }

// Sibling returns another name in the same schema.
func (n Name) Sibling(name string) Name { return Name{n.Schema, name} }
