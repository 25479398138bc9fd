// Package installed finds the objects that earlier migrations of ours have put on a table.
//
// Each installation has a marker: an empty view on the table, which names the pattern, the version of its SQL and
// the columns that it uses. Unlike a comment or a function's text, a view's meaning survives pg_dump, reformatting
// and renames.
package installed

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// The first two columns of a marker.
const (
	PatternColumn = "schemagen_pattern"
	VersionColumn = "schemagen_version"
)

// Version is that of the SQL that is generated today. Version 1 wrote no marker.
const Version = 2

// Installation is what one finding of a pattern has put on a table.
type Installation struct {
	Pattern string
	Version int
	Table   *catalog.Table
	// Name is the marker's. In version 1 it is the name that the installation's objects start with.
	Name catalog.Name
	// Columns are the table's columns that the installation uses, in the marker's order.
	Columns []Column
}

// Column is a column of the table, with the label under which the marker shows it.
type Column struct {
	Label string
	// Name is the column's name today, after any rename.
	Name string
}

// Column returns the name of the column with a label, or "".
func (i Installation) Column(label string) string {
	if at := slices.IndexFunc(i.Columns, func(c Column) bool { return c.Label == label }); at >= 0 {
		return i.Columns[at].Name
	}
	return ""
}

// unmarked lists the functions that recognise each pattern's version 1 by its objects.
var unmarked = []func(*catalog.Catalog, []*catalog.Table) []Installation{
	lastReadingVersion1,
	partitionVersion1,
	bitmapVersion1,
}

// Find returns each table's installations.
func Find(schema *catalog.Catalog) map[*catalog.Table][]Installation {
	found := map[*catalog.Table][]Installation{}
	relations := schema.Tables()
	for _, relation := range relations {
		if installation, ok := readMarker(relation); ok {
			found[installation.Table] = append(found[installation.Table], installation)
		}
	}
	for _, recognise := range unmarked {
		for _, installation := range recognise(schema, relations) {
			found[installation.Table] = append(found[installation.Table], installation)
		}
	}
	return found
}

// MarkerName is the name of the marker in a schema that holds nothing but one installation.
const MarkerName = "marker"

// Owns reports whether an object is in such a schema.
func Owns(schema *catalog.Catalog, object catalog.Name) bool {
	return MarkedTable(schema, catalog.Name{Schema: object.Schema, Name: MarkerName}) != nil
}

// MarkedTable returns the table whose marker has the name, or nil.
func MarkedTable(schema *catalog.Catalog, name catalog.Name) *catalog.Table {
	if view := schema.Table(name); view != nil {
		marker, _ := readMarker(view)
		return marker.Table
	}
	return nil
}

func readMarker(view *catalog.Table) (Installation, bool) {
	if view.Kind != catalog.View || len(view.ReadsFrom) != 1 || len(view.Columns) < 2 ||
		view.Columns[0].Name != PatternColumn || view.Columns[1].Name != VersionColumn {
		return Installation{}, false
	}
	targets := view.Query.Node.GetSelectStmt().GetTargetList()
	if len(targets) != len(view.Columns) {
		return Installation{}, false
	}
	marker := Installation{Table: view.ReadsFrom[0], Name: view.Name}
	marker.Pattern = tree.Constant(tree.Uncast(targets[0].GetResTarget().Val))
	marker.Version, _ = tree.Integer(targets[1].GetResTarget().Val)
	for i := 2; i < len(targets); i++ {
		name := tree.ColumnName(targets[i].GetResTarget().Val)
		marker.Columns = append(marker.Columns, Column{Label: view.Columns[i].Name, Name: name})
	}
	return marker, true
}
