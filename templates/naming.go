package templates

import (
	"cmp"
	"fmt"
	"strings"

	"schemagen/analyzer/quote"
)

// Naming is a team's style for the names of new indexes and tables. Its names may be too long
// or taken, so they go through FreeName.
type Naming struct {
	Index indexStyle `yaml:"index"`
	Table tableStyle `yaml:"table"`
	// IndexLength is the longest name that the application's framework accepts; 0 for no limit.
	IndexLength int `yaml:"-"`
}

// IndexName names an index, by default as in "orders_customer_id_placed_at_idx".
func (n Naming) IndexName(table string, columns ...string) string {
	style := cmp.Or(string(n.Index), "{table}_{columns}_idx")
	name := fill(style, table, "{columns}", strings.Join(columns, "_"))
	return quote.Shorten(name, cmp.Or(n.IndexLength, len(name)))
}

// TableName names a table that is derived from another, by default as in "readings_latest".
func (n Naming) TableName(table, purpose string) string {
	style := cmp.Or(string(n.Table), "{table}_{purpose}")
	return fill(style, table, "{purpose}", purpose)
}

// fill replaces both placeholders in one pass, since a name may hold braces of its own.
func fill(style, table, placeholder, value string) string {
	parts := strings.Split(style, "{table}")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, placeholder, value)
	}
	return strings.Join(parts, table)
}

type (
	indexStyle string
	tableStyle string
)

func (s *indexStyle) UnmarshalText(text []byte) error {
	*s = indexStyle(text)
	return checkStyle(string(text), "{table}", "{columns}")
}

func (s *tableStyle) UnmarshalText(text []byte) error {
	*s = tableStyle(text)
	return checkStyle(string(text), "{table}", "{purpose}")
}

func checkStyle(style, first, second string) error {
	rest := strings.NewReplacer(first, "", second, "").Replace(style)
	if !strings.Contains(style, first) || !strings.Contains(style, second) || strings.ContainsAny(rest, "{}") {
		return fmt.Errorf("%q must hold %s and %s, and no other braces", style, first, second)
	}
	return nil
}
