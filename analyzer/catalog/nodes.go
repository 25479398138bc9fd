package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// without leaves the original alone, so that a loop over it may drop what it visits.
func without[T comparable](items []T, item T) []T {
	if i := slices.Index(items, item); i >= 0 {
		return append(items[:i:i], items[i+1:]...)
	}
	return items
}

func including[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// dotted reads a name that the grammar gives as a list of words.
func dotted(parts []*pg.Node) Name {
	var name Name
	if n := len(parts); n > 0 {
		name.Name = tree.Word(parts[n-1])
		if n > 1 {
			name.Schema = tree.Word(parts[n-2])
		}
	}
	return name
}

// objectName reads the name in a DROP, COMMENT, GRANT or ALTER statement.
func objectName(node *pg.Node) Name {
	switch n := node.GetNode().(type) {
	case *pg.Node_List:
		return dotted(n.List.Items)
	case *pg.Node_TypeName:
		return dotted(n.TypeName.Names)
	case *pg.Node_ObjectWithArgs:
		return dotted(n.ObjectWithArgs.Objname)
	case *pg.Node_RangeVar:
		return relationName(n.RangeVar)
	}
	return Name{Name: tree.Word(node)}
}

func relationName(relation *pg.RangeVar) Name {
	return Name{relation.GetSchemaname(), relation.GetRelname()}
}

func (n Name) nodes() []*pg.Node {
	return []*pg.Node{pg.MakeStrNode(n.Schema), pg.MakeStrNode(n.Name)}
}

// written is the name as a statement gave it, for messages.
func (n Name) written() string { return strings.TrimPrefix(n.String(), ".") }

// builtIn drops the schema that dumps put before the server's own names.
func (n Name) builtIn() Name {
	if n.Schema == systemSchema {
		n.Schema = ""
	}
	return n
}

// optionalSQL is the SQL for a collation or operator class, or "" for none.
func optionalSQL(parts []*pg.Node) string {
	if len(parts) == 0 {
		return ""
	}
	name := dotted(parts).builtIn()
	return quote.Qualified(name.Schema, name.Name)
}

func isTrue(setting string) bool {
	return slices.Contains([]string{"true", "t", "on", "yes", "y", "1"}, strings.ToLower(setting))
}

// withOptions applies a list of storage parameters or foreign options to those already set.
func withOptions(options []Option, nodes []*pg.Node) []Option {
	for _, node := range nodes {
		element := node.GetDefElem()
		option := Option{Name: optionName(element), Value: "true"}
		if element.Arg != nil {
			option.Value = tree.Constant(element.Arg)
		}
		switch {
		case element.Defaction == pg.DefElemAction_DEFELEM_DROP:
			options = withoutOption(options, option.Name)
		case !isSecret(option.Name):
			options = withOption(options, option)
		}
	}
	return options
}

func withoutOptions(options []Option, nodes []*pg.Node) []Option {
	for _, node := range nodes {
		options = withoutOption(options, optionName(node.GetDefElem()))
	}
	return options
}

func withOption(options []Option, option Option) []Option {
	options = slices.Clone(options)
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Name == option.Name }); i >= 0 {
		options[i] = option
		return options
	}
	return append(options, option)
}

func withoutOption(options []Option, name string) []Option {
	return slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.Name == name })
}

func optionName(element *pg.DefElem) string {
	return Name{element.Defnamespace, element.Defname}.written()
}

// isSecret holds for the foreign options that carry credentials, which are never kept.
func isSecret(option string) bool {
	option = strings.ToLower(option)
	marks := []string{"password", "passwd", "pwd", "secret", "token", "api_key", "apikey", "access_key", "sa_key", "private_key", "conn_string"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(option, mark) })
}
