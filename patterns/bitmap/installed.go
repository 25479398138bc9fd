package bitmap

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/tagset"
	"schemagen/analyzer/installed"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

// installedPrefix returns the start of the names of the functions that an earlier migration has made for a layout.
func installedPrefix(in *pattern.Input, layout tagset.Layout) (catalog.Name, bool) {
	wanted := markedColumns(layout)
	for _, made := range in.Installed(layout.Table) {
		isRead := func(column installed.Column) bool {
			return slices.Contains(made.Columns, installed.Column{Name: column.Name})
		}
		switch {
		case made.Pattern != id:
		case made.Version == 1 && layout.Bits != nil && lists.All(wanted, isRead):
			return made.Name, true
		case !slices.Equal(made.Columns, wanted):
		case layout.Bits != nil:
			return withoutSuffix(made.Name, installed.MarkerName)
		default:
			return derivedPrefix(in.Catalog, made)
		}
	}
	return catalog.Name{}, false
}

// derivedPrefix goes by the one function outside the bitmaps' schema that reads their gate, which is X_count.
func derivedPrefix(schema *catalog.Catalog, made installed.Installation) (catalog.Name, bool) {
	if gate := schema.Table(catalog.Name{Schema: made.Name.Schema, Name: "gate"}); gate != nil {
		for _, function := range catalog.OfType[*catalog.Function](gate.Users()) {
			if function.Name.Schema != made.Name.Schema {
				return withoutSuffix(function.Name, "count")
			}
		}
	}
	return catalog.Name{}, false
}

func withoutSuffix(name catalog.Name, suffix string) (prefix catalog.Name, found bool) {
	name.Name, found = strings.CutSuffix(name.Name, "_"+suffix)
	return name, found
}

// version1Table returns the table of derived bitmaps of an installation of version 1, or nil.
func version1Table(in *pattern.Input, made installed.Installation) *catalog.Table {
	if made.Pattern != id || made.Version != 1 {
		return nil
	}
	return in.Catalog.Table(catalog.Name{Schema: made.Name.Schema, Name: made.Name.Name + "_bitmaps"})
}

// version1Advice says to remove the bitmaps that version 1 derived. Its functions on a table's own bitmaps are safe.
func version1Advice(in *pattern.Input) []pattern.Finding {
	var findings []pattern.Finding
	for _, table := range in.Catalog.Tables() {
		for _, made := range in.Installed(table) {
			if bitmaps := version1Table(in, made); bitmaps != nil {
				findings = append(findings, in.Version1(made, bitmaps))
			}
		}
	}
	return findings
}
