package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// IsTrue reports whether the value of a setting or option means true.
func IsTrue(setting string) bool {
	return slices.Contains([]string{"true", "t", "on", "yes", "y", "1"}, strings.ToLower(setting))
}

// WithOptions applies a list of storage parameters or foreign options to those already set.
func WithOptions(options []Option, nodes []*pg.Node) []Option {
	for _, node := range nodes {
		element := node.GetDefElem()
		option := Option{Name: optionName(element), Value: "true"}
		if element.Arg != nil {
			option.Value = tree.Constant(element.Arg)
		}
		switch {
		case element.Defaction == pg.DefElemAction_DEFELEM_DROP:
			options = WithoutOption(options, option.Name)
		case !isSecret(option.Name):
			options = WithOption(options, option)
		}
	}
	return options
}

func WithoutOptions(options []Option, nodes []*pg.Node) []Option {
	for _, node := range nodes {
		options = WithoutOption(options, optionName(node.GetDefElem()))
	}
	return options
}

func WithOption(options []Option, option Option) []Option {
	options = slices.Clone(options)
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Name == option.Name }); i >= 0 {
		options[i] = option
		return options
	}
	return append(options, option)
}

func WithoutOption(options []Option, name string) []Option {
	return slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.Name == name })
}

func optionName(element *pg.DefElem) string {
	return Name{element.Defnamespace, element.Defname}.Written()
}

// isSecret is true for the foreign options that carry credentials, which are never kept.
func isSecret(option string) bool {
	option = strings.ToLower(option)
	marks := []string{"password", "passwd", "pwd", "secret", "token", "api_key", "apikey", "access_key", "sa_key",
		"private_key", "conn_string"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(option, mark) })
}

// Option is a name with its value.
type Option struct {
	Name  string
	Value string
}
