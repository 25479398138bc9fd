package capture

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
)

// listTables takes sizes from the catalog, since the size functions wait for locks. A table that Citus
// distributes, known by its trigger, looks empty on the coordinator, so that is not taken as a count.
const listTables = `
SELECT c.oid, coalesce(i.inhparent, 0), n.nspname, c.relname, c.relkind = 'p',
       greatest(c.reltuples, pg_stat_get_live_tuples(c.oid), 0)::float8,
       greatest(c.relpages, 0)::int8 * current_setting('block_size')::int8,
       c.reltuples > 0 OR pg_stat_get_live_tuples(c.oid) > 0
         OR coalesce(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) IS NOT NULL
           AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_proc p ON p.oid = t.tgfoid
                           WHERE t.tgrelid = c.oid AND p.proname = 'citus_truncate_trigger')
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid AND i.inhseqno = 1
WHERE c.relkind IN ('r', 'p', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY c.oid`

// listColumns leaves out the common values and the histograms, which are values from rows.
// A parent table can have figures with and without its children. Those with children come last, and are kept.
const listColumns = `
SELECT schemaname, tablename, attname, avg_width, n_distinct::float8, null_frac::float8,
       coalesce(correlation, 0)::float8
FROM pg_catalog.pg_stats WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema' ORDER BY inherited`

type table struct {
	stats.Table
	name        catalog.Name
	parent      uint32
	partitioned bool
	// measured is false where the server has no count, which is not a count of zero.
	measured bool
	// largest is the largest partition or child table.
	largest *table
}

func (c *Capture) readStats(ctx context.Context, tx pgx.Tx) error {
	tables, err := readTables(ctx, tx)
	if err != nil {
		return err
	}
	if err := readColumns(ctx, tx, tables); err != nil {
		return err
	}
	c.Stats = stats.Stats{}
	unmeasured, unreadable := 0, 0
	for _, t := range tables {
		if !t.measured {
			unmeasured++
			continue
		}
		figures := stats.Table{Rows: math.Round(t.Rows), Bytes: t.Bytes, Columns: t.columns()}
		if c.Stats[t.name] = figures; len(figures.Columns) == 0 && t.Rows > 0 {
			unreadable++
		}
	}
	if unmeasured > 0 {
		c.warn("tables left out because the server has no row count for them (run ANALYZE): %d", unmeasured)
	}
	if unreadable > 0 {
		c.warn("tables without column statistics (run ANALYZE, or capture as a role that may read all their rows): %d",
			unreadable)
	}
	return nil
}

func readTables(ctx context.Context, tx pgx.Tx) ([]*table, error) {
	var tables []*table
	var oid uint32
	var row table
	byOID := map[uint32]*table{}
	result, _ := tx.Query(ctx, listTables)
	fields := []any{
		&oid, &row.parent, &row.name.Schema, &row.name.Name, &row.partitioned, &row.Rows, &row.Bytes, &row.measured,
	}
	_, err := pgx.ForEachRow(result, fields, func() error {
		t := row
		if t.Columns = map[string]stats.Column{}; t.partitioned {
			t.Rows, t.Bytes, t.measured = 0, 0, false
		}
		byOID[oid], tables = &t, append(tables, &t)
		return nil
	})
	// A parent counts the rows of its partitions, and of child tables such as a hypertable's chunks.
	own := make([]table, len(tables))
	for i, t := range tables {
		own[i] = *t
	}
	for i, child := range own {
		for parent := byOID[child.parent]; parent != nil && !child.partitioned; parent = byOID[parent.parent] {
			parent.Rows, parent.Bytes = parent.Rows+child.Rows, parent.Bytes+child.Bytes
			parent.measured = parent.measured || child.measured
			if parent.largest == nil || child.Rows > parent.largest.Rows {
				parent.largest = &own[i]
			}
		}
	}
	return tables, err
}

func readColumns(ctx context.Context, tx pgx.Tx, tables []*table) error {
	byName := map[catalog.Name]*table{}
	for _, t := range tables {
		byName[t.name] = t
	}
	var name catalog.Name
	var columnName string
	var column stats.Column
	result, _ := tx.Query(ctx, listColumns)
	fields := []any{
		&name.Schema, &name.Name, &columnName,
		&column.Width, &column.Distinct, &column.NullFraction, &column.Correlation,
	}
	_, err := pgx.ForEachRow(result, fields, func() error {
		if t := byName[name]; t != nil {
			t.Columns[columnName] = column
		}
		return nil
	})
	return err
}

// columns turns the ratios of pg_stats into counts. Autovacuum never analyzes a partitioned
// table, so its largest partition may have to stand in for it.
func (t *table) columns() map[string]stats.Column {
	known := t.Columns
	if len(known) == 0 && t.largest != nil {
		known = t.largest.Columns
	}
	columns := map[string]stats.Column{}
	for name, column := range known {
		if column.Distinct < 0 {
			column.Distinct *= -t.Rows
		}
		column.Distinct = math.Round(column.Distinct)
		column.NullFraction = math.Round(column.NullFraction*1e4) / 1e4
		column.Correlation = math.Round(column.Correlation*1e4) / 1e4
		columns[name] = column
	}
	return columns
}
