package partitioning

import (
	"cmp"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
	"schemagen/internal/lists"
)

// Makers holds the functions that make partitions.
type Makers struct {
	schema *catalog.Catalog
	// ours says by its marker which table it serves, while the others must be read.
	ours   map[*catalog.Table]*catalog.Function
	others []*catalog.Function
}

// FindMakers reads every function of a schema once.
func FindMakers(schema *catalog.Catalog) *Makers {
	m := &Makers{schema: schema, ours: map[*catalog.Table]*catalog.Function{}}
	for _, function := range schema.Functions {
		if !function.Mentions("partition", "of") && !function.Mentions("attach", "partition") {
			continue
		}
		if marked := installed.MarkedTable(schema, function.Name); marked == nil {
			m.others = append(m.others, function)
		} else if m.ours[marked] == nil {
			m.ours[marked] = function
		}
	}
	return m
}

// Of reports whether something makes a table's partitions at run time, so that the files do not show them all.
// That is pg_partman, a DO block, or a function that names the table or takes any table, which Of then returns.
func (m *Makers) Of(table *catalog.Table) (maker *catalog.Function, found bool) {
	if table.PartitionKey.Strategy == "hash" {
		return nil, table.RuntimePartitions
	}
	if table.RuntimePartitions || m.schema.Extension("pg_partman") != nil {
		return nil, true
	}
	takesTable := func(argument catalog.Type) bool {
		return slices.Contains([]string{"text", "varchar", "name", "regclass"}, argument.Base)
	}
	maker = cmp.Or(lists.First(m.others, func(function *catalog.Function) bool {
		return slices.ContainsFunc(function.Arguments, takesTable) || function.MentionsTable(table)
	}), m.ours[table])
	return maker, maker != nil
}
