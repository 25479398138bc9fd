package partition

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

func publications(schema *catalog.Catalog, table *catalog.Table) []*catalog.Publication {
	return slices.DeleteFunc(slices.Clone(schema.Publications), func(p *catalog.Publication) bool {
		return !publishes(p, table)
	})
}

func publishes(p *catalog.Publication, table *catalog.Table) bool {
	return p.AllTables || slices.Contains(p.Schemas, table.Name.Schema) || slices.Contains(p.Tables, table)
}

// membership is the table's entry in a publication that lists it by name, or nil.
func membership(p *catalog.Publication, table *catalog.Table) *catalog.PublishedTable {
	return lists.First(p.Members, func(member *catalog.PublishedTable) bool { return member.Table == table })
}

// publishesViaRoot reports whether subscribers get a partition's changes under its parent's name.
func publishesViaRoot(p *catalog.Publication) bool {
	return slices.ContainsFunc(p.Options, func(option catalog.Option) bool {
		return option.Name == "publish_via_partition_root" &&
			!slices.Contains([]string{"false", "off", "0"}, strings.ToLower(option.Value))
	})
}

func (s *series) publicationObstacles(schema *catalog.Catalog) (found clauses) {
	for _, p := range publications(schema, s.table) {
		member := membership(p, s.table)
		found.add(member != nil && len(member.Columns) > 0, "publication %s lists its columns", p.Name)
		// Turning the option on would rename what subscribers get from those tables.
		found.add(!publishesViaRoot(p) && slices.ContainsFunc(schema.Tables(), func(other *catalog.Table) bool {
			return other.PartitionKey != nil && publishes(p, other)
		}),
			"publication %s sends other tables' partitions under their own names", p.Name)
	}
	return found
}
