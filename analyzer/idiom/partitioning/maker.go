package partitioning

import (
	"regexp"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

var makesPartitions = regexp.MustCompile(`(?i)\b(partition\s+of|attach\s+partition)\b`)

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
		if makesPartitions.MatchString(function.Body) &&
			(names(function, table) || slices.ContainsFunc(function.Arguments, takesTable)) {
			return function, true
		}
	}
	return nil, false
}

// names reports whether a function's body has the table's whole name, and not that of a namesake in another schema.
func names(function *catalog.Function, table *catalog.Table) bool {
	qualified, bare := regexp.QuoteMeta(table.Name.SQL()), regexp.QuoteMeta(quote.Ident(table.Name.Name))
	return regexp.MustCompile(`(?i)(?:^|[^\w.])(?:` + qualified + `|` + bare + `)(?:\W|$)`).MatchString(function.Body)
}
