package pattern

import (
	"cmp"

	"schemagen/analyzer/catalog"
	"schemagen/templates"
)

// PartitionSettings override what range-partition works out from the workload.
type PartitionSettings struct {
	Interval templates.Period `yaml:"interval"`
	// Ahead is how many intervals the upkeep makes in advance.
	Ahead uint16 `yaml:"ahead"`
	// Tables are keyed by name, with or without the schema. A table listed here counts as large.
	Tables map[string]TablePartitions `yaml:"tables"`
}

// TablePartitions are the settings for one table.
type TablePartitions struct {
	// Column has the table partitioned by that column, whatever the workload says.
	Column   string           `yaml:"column"`
	Interval templates.Period `yaml:"interval"`
	Ahead    uint16           `yaml:"ahead"`
}

// For returns a table's settings with the general ones filled in, and whether it is listed.
func (s PartitionSettings) For(table catalog.Name) (settings TablePartitions, listed bool) {
	if settings, listed = s.Tables[table.String()]; !listed {
		settings, listed = s.Tables[table.Name]
	}
	settings.Interval, settings.Ahead = cmp.Or(settings.Interval, s.Interval), cmp.Or(settings.Ahead, s.Ahead)
	return settings, listed
}
