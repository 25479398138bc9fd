package pattern

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/installed"
)

// Installed returns what earlier migrations and earlier patterns have put on a table.
func (in *Input) Installed(table *catalog.Table) []installed.Installation {
	if in.installations == nil {
		in.installations = installed.Find(in.Catalog)
	}
	return in.installations[table]
}

// IsGenerated reports whether one of a table's triggers belongs to an installation.
func (in *Input) IsGenerated(trigger *catalog.Trigger, table *catalog.Table) bool {
	function := trigger.Function
	return slices.ContainsFunc(in.Installed(table.Root()), func(i installed.Installation) bool {
		return function.Schema == i.Name.Schema &&
			(function.Name == "keep" || strings.HasPrefix(function.Name, i.Name.Name))
	})
}

// PartitionMakers returns the functions that make partitions, ours and the users' own.
func (in *Input) PartitionMakers() *partitioning.Makers {
	if in.makers == nil {
		in.makers = partitioning.FindMakers(in.Catalog)
	}
	return in.makers
}
