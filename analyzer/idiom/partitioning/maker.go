package partitioning

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
)

// Maker reports whether something makes a table's partitions at run time, so that the files do not show them all.
// That is pg_partman, a DO block, or a function that names the table or takes any table, which Maker then returns.
func Maker(schema *catalog.Catalog, table *catalog.Table) (maker *catalog.Function, found bool) {
	if table.PartitionKey.Strategy == "hash" {
		return nil, table.RuntimePartitions
	}
	if table.RuntimePartitions || schema.Extension("pg_partman") != nil {
		return nil, true
	}
	takesTable := func(argument catalog.Type) bool {
		return slices.Contains([]string{"text", "varchar", "name", "regclass"}, argument.Base)
	}
	for _, function := range schema.Functions {
		if !function.Mentions("partition", "of") && !function.Mentions("attach", "partition") {
			continue
		}
		marked := installed.MarkedTable(schema, function.Name)
		if marked == table ||
			marked == nil && (function.MentionsTable(table) || slices.ContainsFunc(function.Arguments, takesTable)) {
			return function, true
		}
	}
	return nil, false
}
