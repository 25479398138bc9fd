package installed

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
)

// The upkeep functions of range-partition, of any version, are told apart by their first parameter.
const (
	MakesPartitions = "ahead"
	DropsPartitions = "older_than"
)

// UpkeepKind returns MakesPartitions or DropsPartitions for a function with that first parameter, and otherwise "".
func UpkeepKind(function *catalog.Function) string {
	if len(function.Inputs) == 0 {
		return ""
	}
	if name := function.Inputs[0].Name; name == MakesPartitions || name == DropsPartitions {
		return name
	}
	return ""
}

// partitionVersion1 finds the upkeep functions by their first parameter, and by the table whose bounds they read.
func partitionVersion1(schema *catalog.Catalog, _ []*catalog.Table) []Installation {
	var found []Installation
	for _, function := range schema.Functions {
		if UpkeepKind(function) == "" {
			continue
		}
		name := stringAfter(function, "inhrelid", "and", "inhparent", "=")
		if table := schema.Table(catalog.ParseName(name)); table != nil && table.PartitionKey != nil {
			column := Column{Label: function.Name.Name, Name: table.PartitionKey.Keys[0].Column}
			found = append(found, Installation{
				Pattern: "range-partition", Version: 1, Table: table, Name: function.Name, Columns: []Column{column},
			})
		}
	}
	return found
}

// Version1Schedule reads from version 1's make_partitions its period, such as "month", and how many it makes ahead.
func Version1Schedule(function *catalog.Function) (period string, ahead int) {
	return stringAfter(function, "date_trunc", "("), int(function.Inputs[0].Defexpr.GetAConst().GetIval().GetIval())
}

// stringAfter returns the first string constant in a function's body that follows the words, or "".
func stringAfter(function *catalog.Function, words ...string) string {
	tokens := sqltext.Tokens(function.Body)
	is := func(token sqltext.Token, word string) bool { return token.Is(word) }
	for i := len(words); i < len(tokens); i++ {
		if tokens[i].Kind == sqltext.String && slices.EqualFunc(tokens[i-len(words):i], words, is) {
			return tokens[i].Name()
		}
	}
	return ""
}
