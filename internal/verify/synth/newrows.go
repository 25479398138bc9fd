package synth

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// NewRows returns a query for rows that a table would accept: copies of some of its own, with new
// keys. Calls with different offsets give different keys for the same parents.
func NewRows(of *catalog.Table, rows, offset int) string {
	renewed := map[string]string{}
	for _, key := range uniqueKeys(of) {
		if slices.ContainsFunc(key, func(name string) bool { return renewed[name] != "" }) {
			continue
		}
		last := key[len(key)-1]
		name, expression := last, fmt.Sprintf("coalesce(lead(%s, %d) OVER (), %[1]s)", quote.Ident(last), offset)
		for _, candidate := range key {
			// A time column is changed only if few others can be, since a new time may fall outside the partitions.
			if fresh := freshValue(of, of.Column(candidate), offset); fresh != "" &&
				(name == last || familyOf(of.Column(candidate).Type) != times) {
				name, expression = candidate, fresh
			}
		}
		renewed[name] = expression
	}
	var outputs []string
	for _, c := range writable(of) {
		output := quote.Ident(c.Name)
		if expression := renewed[c.Name]; expression != "" {
			output = "(" + expression + ")::" + c.Type.SQL + " AS " + output
		}
		outputs = append(outputs, output)
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT * FROM %s ORDER BY random() LIMIT %d) copied",
		strings.Join(outputs, ", "), of.Name.SQL(), rows)
}

// InsertFrom returns the statement that inserts the rows of a relation made by NewRows.
func InsertFrom(of *catalog.Table, relation string) string {
	var names []string
	for _, c := range writable(of) {
		names = append(names, quote.Ident(c.Name))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT * FROM %s %s",
		of.Name.SQL(), strings.Join(names, ", "), relation, skipConflicts(of))
}

func writable(of *catalog.Table) []*catalog.Column {
	return slices.DeleteFunc(slices.Clone(of.Columns), func(c *catalog.Column) bool { return c.Generated != nil })
}

// freshValue returns SQL for an unused value near a column's own, or "" where it must keep to known ones.
func freshValue(of *catalog.Table, c *catalog.Column, offset int) string {
	if c == nil || c.Type.Array || slices.ContainsFunc(of.Constraints, func(constraint *catalog.Constraint) bool {
		return constraint.Kind == catalog.ForeignKey && slices.Contains(constraint.Columns, c.Name)
	}) {
		return ""
	}
	name := quote.Ident(c.Name)
	switch familyOf(c.Type) {
	case numbers:
		return fmt.Sprintf("(SELECT max(%s) FROM %s) + row_number() OVER () + %d * count(*) OVER ()", name,
			of.Name.SQL(), offset-1)
	case texts:
		return fmt.Sprintf("chr(%d) || %s", 'a'+offset, name)
	case uuids:
		return fmt.Sprintf("md5(%s::text || %d)", name, offset)
	case times:
		if c.Type.Base == "date" {
			return fmt.Sprintf("%s - %d", name, offset)
		}
		return fmt.Sprintf("%s + interval '%d seconds'", name, offset)
	}
	return ""
}
