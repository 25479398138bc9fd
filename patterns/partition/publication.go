package partition

import (
	"slices"
	"strings"

	"schemagen/analyzer/schema"
)

func publications(catalog *schema.Catalog, table *schema.Table) []*schema.Publication {
	return slices.DeleteFunc(slices.Clone(catalog.Publications), func(p *schema.Publication) bool { return !publishes(p, table) })
}

func publishes(p *schema.Publication, table *schema.Table) bool {
	return p.AllTables || slices.Contains(p.Schemas, table.Name.Schema) || slices.Contains(p.Tables, table)
}

// publishesViaRoot reports whether subscribers get a partition's changes under its parent's name.
func publishesViaRoot(p *schema.Publication) bool {
	return slices.ContainsFunc(p.Options, func(option schema.Option) bool {
		return option.Name == "publish_via_partition_root" && !slices.Contains([]string{"false", "off", "0"}, strings.ToLower(option.Value))
	})
}

func (s *series) publicationObstacles(catalog *schema.Catalog) (found clauses) {
	for _, p := range publications(catalog, s.table) {
		found.add(slices.ContainsFunc(p.Members, func(member *schema.PublishedTable) bool { return member.Table == s.table && len(member.Columns) > 0 }),
			"publication %s lists its columns", p.Name)
		// Turning the option on would rename what subscribers get from those tables.
		found.add(!publishesViaRoot(p) && slices.ContainsFunc(catalog.Tables(), func(other *schema.Table) bool { return other.PartitionKey != nil && publishes(p, other) }),
			"publication %s sends other tables' partitions under their own names", p.Name)
	}
	return found
}
