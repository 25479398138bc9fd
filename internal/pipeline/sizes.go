package pipeline

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/patterns/pattern"
)

// withStatedRows returns the statistics with the sizes that the settings state.
func withStatedRows(captured stats.Stats, schema *catalog.Catalog, rows map[string]float64) (stats.Stats, error) {
	if len(rows) == 0 {
		return captured, nil
	}
	named := map[string][]catalog.Name{}
	for _, table := range schema.Tables() {
		for _, spelling := range []string{table.Name.Name, table.Name.Schema + "." + table.Name.Name} {
			named[spelling] = append(named[spelling], table.Name)
		}
	}
	all := stats.Stats{}
	maps.Copy(all, captured)
	for _, spelling := range slices.Sorted(maps.Keys(rows)) {
		stated, names := rows[spelling], named[spelling]
		switch {
		case len(names) == 0:
			return nil, fmt.Errorf("rows: the schema has no table %q", spelling)
		case len(names) > 1:
			return nil, fmt.Errorf("rows: several schemas have a table %q: write schema.table", spelling)
		case stated < 0 || math.IsNaN(stated) || math.IsInf(stated, 0):
			return nil, fmt.Errorf("rows: %s cannot have %g rows", spelling, stated)
		}
		figures := all[names[0]]
		// The columns of a much smaller or larger table, as in a development database, say nothing of this one.
		if stated > 10*figures.Rows || stated < figures.Rows/10 {
			figures = stats.Table{}
		}
		figures.Rows = stated
		all[names[0]] = figures
	}
	return all, nil
}

// basis is the finding's own, or else what is known of its table and its queries.
func (r renderer) basis(f pattern.Finding) pattern.Basis {
	timed := func(served pattern.Served) bool { return served.Query.MeanMS() > 0 }
	switch known := r.sizes[f.Table]; {
	case f.Basis != "":
		return f.Basis
	case known != nil && known.Known, slices.ContainsFunc(f.Queries, timed):
		return pattern.Statistics
	default:
		return pattern.Assumed
	}
}

// Roughly keeps two digits of an estimate.
func Roughly(estimate float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(estimate, 'g', 2, 64), 64)
	return rounded
}
