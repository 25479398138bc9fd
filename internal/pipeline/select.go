package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/internal/config"
	"schemagen/patterns"
)

// checkSelection fails for an entry of only or skip that is no pattern, finding id or table.
func checkSelection(cfg config.Config, schema *catalog.Catalog) error {
	for _, entry := range slices.Concat(cfg.Only, cfg.Skip) {
		_, err := patterns.Lookup(entry)
		if err != nil && !findingIDForm.MatchString(entry) &&
			!slices.ContainsFunc(schema.Tables(), func(t *catalog.Table) bool { return namesTable(entry, t) }) {
			return fmt.Errorf("%w; nor is it a finding's id or a table of the schema", err)
		}
	}
	return nil
}

// runs reports whether only and skip can leave any finding of a pattern.
func runs(cfg config.Config, patternID string) bool {
	mayName := func(entry string) bool {
		_, err := patterns.Lookup(entry)
		return entry == patternID ||
			err != nil && (!findingIDForm.MatchString(entry) || strings.HasPrefix(entry, patternID))
	}
	return !slices.Contains(cfg.Skip, patternID) && (len(cfg.Only) == 0 || slices.ContainsFunc(cfg.Only, mayName))
}

// selects reports whether only and skip leave a finding in the plan.
func selects(cfg config.Config, schema *catalog.Catalog, patternID, id string, table catalog.Name) bool {
	names := func(entry string) bool {
		return entry == patternID || entry == id || namesTable(entry, schema.Table(table))
	}
	return !slices.ContainsFunc(cfg.Skip, names) && (len(cfg.Only) == 0 || slices.ContainsFunc(cfg.Only, names))
}

// namesTable reports whether an entry names a table, with or without its schema, or one that it is a partition of.
func namesTable(entry string, table *catalog.Table) bool {
	entry = strings.ReplaceAll(entry, `"`, "")
	for ; table != nil; table = table.PartitionOf {
		if strings.EqualFold(entry, table.Name.Name) ||
			strings.EqualFold(entry, table.Name.Schema+"."+table.Name.Name) {
			return true
		}
	}
	return false
}
