// Package patterns lists the catalog.
package patterns

import (
	"schemagen/patterns/bitmap"
	"schemagen/patterns/fdw"
	"schemagen/patterns/index"
	"schemagen/patterns/lastreading"
	"schemagen/patterns/partition"
	"schemagen/patterns/pattern"
	"schemagen/patterns/primarykey"
	"schemagen/patterns/rewrite"
	"schemagen/patterns/statistics"
	"schemagen/patterns/unused"
)

// All holds every pattern in the order of a run: keys and partitions, derived tables, rewrites, then indexes.
var All = []pattern.Pattern{
	primarykey.Pattern,
	partition.Pattern,
	lastreading.Pattern,
	bitmap.Pattern,
	rewrite.Pattern,
	// An invalid index must go before a new one can take its name.
	unused.Pattern,
	index.Covering,
	index.Search,
	index.ForeignKey,
	index.Redundant,
	statistics.Pattern,
	fdw.Options,
}
