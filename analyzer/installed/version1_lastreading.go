package installed

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// lastReadingVersion1 finds a view X over the table X_rows, beside the empty view X_columns on the source table.
func lastReadingVersion1(schema *catalog.Catalog, relations []*catalog.Table) []Installation {
	var found []Installation
	for _, view := range relations {
		if view.Kind != catalog.View {
			continue
		}
		rows, columns := schema.Table(beside(view.Name, "rows")), schema.Table(beside(view.Name, "columns"))
		if columns != nil && len(columns.ReadsFrom) == 1 && slices.Contains(view.ReadsFrom, rows) &&
			len(schema.Overloads(beside(view.Name, "probe"))) > 0 {
			found = append(found, Installation{
				Pattern: "last-reading", Version: 1, Table: columns.ReadsFrom[0], Name: view.Name,
			})
		}
	}
	return found
}

// beside is the name that version 1 gave to one of an installation's objects.
func beside(name catalog.Name, suffix string) catalog.Name {
	return catalog.Name{Schema: name.Schema, Name: quote.Shorten(name.Name+"_"+suffix, quote.MaxNameBytes)}
}
