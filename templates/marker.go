package templates

import (
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
)

// Marker is the empty view by which later runs recognise what a pattern has installed on a table.
type Marker struct {
	// Name is the view's.
	Name catalog.Name
	// Pattern is the pattern's id.
	Pattern string
	// Table is the table that the installation is for.
	Table catalog.Name
	// Columns are those that the installation uses. The server refuses to drop or retype them.
	Columns []installed.Column
}

// Version is that of the generated SQL.
func (Marker) Version() int { return installed.Version }
