package pattern

import (
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
)

// Installed returns what earlier migrations and earlier patterns have put on a table.
func (in *Input) Installed(table *catalog.Table) []installed.Installation {
	if in.installations == nil {
		in.installations = installed.Find(in.Catalog)
	}
	return in.installations[table]
}
