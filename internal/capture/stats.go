package capture

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
)

// describeCounters gives the age of the server's counters in days, whether they tell the whole story, and whether
// tables have files. From PostgreSQL 15, a database's stats_reset is null until someone resets it; the archiver's is
// when the cluster last lost its counters. A standby or a YugabyteDB node counts only what it ran itself.
const describeCounters = `
SELECT greatest(extract(epoch FROM now() - coalesce(
         (SELECT stats_reset FROM pg_catalog.pg_stat_database WHERE datname = current_database()),
         (SELECT stats_reset FROM pg_catalog.pg_stat_archiver), pg_postmaster_start_time())), 0)::float8 / 86400,
       current_setting('track_counts')::bool AND NOT pg_is_in_recovery() AND NOT yugabyte, NOT yugabyte
FROM (SELECT ` + isYugabyte + `) AS server (yugabyte)`

// listTables takes sizes from the catalog, since the size functions wait for locks. The exception is a table
// without a row count: autovacuum never analyzes an empty one, so only its file shows that it is empty.
// A table that Citus distributes, known by its trigger, looks empty on the coordinator.
const listTables = `
SELECT c.oid, coalesce(i.inhparent, 0), n.nspname, c.relname, c.relkind = 'p',
       greatest(c.reltuples, pg_stat_get_live_tuples(c.oid), 0)::float8,
       greatest(c.relpages, 0)::int8 * current_setting('block_size')::int8,
       has_rows OR analyzed AND NOT distributed,
       CASE WHEN $1 AND c.relkind = 'r' AND c.relpersistence = 'p' AND NOT (has_rows OR distributed)
                 AND c.oid NOT IN (SELECT relation FROM pg_catalog.pg_locks
                                   WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL)
            THEN coalesce(pg_relation_size(c.oid) = 0, false) ELSE false END,
       pg_stat_get_tuples_inserted(c.oid)::float8, pg_stat_get_tuples_updated(c.oid)::float8,
       pg_stat_get_tuples_hot_updated(c.oid)::float8, pg_stat_get_tuples_deleted(c.oid)::float8,
       pg_stat_get_numscans(c.oid)::float8, pg_stat_get_tuples_returned(c.oid)::float8
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid AND i.inhseqno = 1,
LATERAL (SELECT c.reltuples > 0 OR pg_stat_get_live_tuples(c.oid) > 0,
                coalesce(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) IS NOT NULL,
                EXISTS (SELECT FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_proc p ON p.oid = t.tgfoid
                        WHERE t.tgrelid = c.oid AND p.proname = 'citus_truncate_trigger')
        ) AS known (has_rows, analyzed, distributed)
WHERE c.relkind IN ('r', 'p', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY c.oid`

// listIndexes adds the indexes of partitions to the partitioned index that they belong to.
const listIndexes = `
WITH RECURSIVE part (whole, oid) AS (
  SELECT indexrelid, indexrelid FROM pg_catalog.pg_index
  UNION ALL
  SELECT part.whole, i.inhrelid FROM part JOIN pg_catalog.pg_inherits i ON i.inhparent = part.oid
)
SELECT x.indrelid, c.relname, NOT x.indisvalid,
       sum(greatest(p.relpages, 0))::int8 * current_setting('block_size')::int8,
       sum(pg_stat_get_numscans(p.oid))::float8
FROM part
JOIN pg_catalog.pg_index x ON x.indexrelid = part.whole
JOIN pg_catalog.pg_class c ON c.oid = part.whole
JOIN pg_catalog.pg_class p ON p.oid = part.oid
GROUP BY part.whole, 1, 2, 3`

// listColumns leaves out the common values and the histograms, which are values from rows.
// A parent table can have figures with and without its children. Those with children come last, and are kept.
const listColumns = `
SELECT schemaname, tablename, attname, avg_width, n_distinct::float8, null_frac::float8,
       coalesce(correlation, 0)::float8, most_common_freqs[1:10]::float8[],
       coalesce(cardinality(most_common_freqs), 0),
       (SELECT coalesce(sum(share::float8), 0) FROM unnest(most_common_freqs) share)
FROM pg_catalog.pg_stats WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema' ORDER BY inherited`

type table struct {
	stats.Table
	activity    stats.Activity
	name        catalog.Name
	oid, parent uint32
	partitioned bool
	// measured is false where the server has no count, which is not a count of zero.
	measured bool
	// empty is set when the files of the table and of all its partitions hold nothing.
	empty bool
	// largest is the largest partition or child table.
	largest *table
}

func (c *Capture) readStats(ctx context.Context, tx pgx.Tx) error {
	var days float64
	var counted, hasFiles bool
	if err := tx.QueryRow(ctx, describeCounters).Scan(&days, &counted, &hasFiles); err != nil {
		return err
	}
	tables, err := readTables(ctx, tx, hasFiles)
	if err != nil {
		return err
	}
	if err := readColumns(ctx, tx, tables); err != nil {
		return err
	}
	if err := readIndexes(ctx, tx, tables); err != nil {
		return err
	}
	c.Stats = stats.Stats{}
	unmeasured, unreadable := 0, 0
	for _, t := range tables {
		if !t.measured && !t.empty {
			unmeasured++
			continue
		}
		figures := stats.Table{Rows: math.Round(t.Rows), Bytes: t.Bytes, Columns: t.columns(), Indexes: t.Indexes}
		if counted {
			t.activity.Days, figures.Activity = rounded(days), &t.activity
		}
		if c.Stats[t.name] = figures; len(figures.Columns) == 0 && t.Rows > 0 {
			unreadable++
		}
	}
	if !counted {
		c.warn("write and scan counts were left out: they need a PostgreSQL primary with track_counts on")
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

func readTables(ctx context.Context, tx pgx.Tx, hasFiles bool) ([]*table, error) {
	var tables []*table
	var row table
	byOID := map[uint32]*table{}
	result, _ := tx.Query(ctx, listTables, hasFiles)
	fields := []any{
		&row.oid, &row.parent, &row.name.Schema, &row.name.Name, &row.partitioned, &row.Rows, &row.Bytes,
		&row.measured, &row.empty, &row.activity.Inserts, &row.activity.Updates, &row.activity.HOTUpdates,
		&row.activity.Deletes, &row.activity.SeqScans, &row.activity.SeqRows,
	}
	_, err := pgx.ForEachRow(result, fields, func() error {
		t := row
		if t.Columns = map[string]stats.Column{}; t.partitioned {
			t.Rows, t.Bytes, t.measured, t.empty = 0, 0, false, true
		}
		byOID[t.oid], tables = &t, append(tables, &t)
		return nil
	})
	// A parent counts the rows of its partitions, and of child tables such as a hypertable's chunks.
	own := make([]table, len(tables))
	for i, t := range tables {
		own[i] = *t
	}
	for i, child := range own {
		for parent := byOID[child.parent]; parent != nil && !child.partitioned; parent = byOID[parent.parent] {
			parent.add(&own[i])
		}
	}
	return tables, err
}

func (t *table) add(child *table) {
	t.Rows += child.Rows
	t.Bytes += child.Bytes
	t.activity.Inserts += child.activity.Inserts
	t.activity.Updates += child.activity.Updates
	t.activity.HOTUpdates += child.activity.HOTUpdates
	t.activity.Deletes += child.activity.Deletes
	t.activity.SeqScans += child.activity.SeqScans
	t.activity.SeqRows += child.activity.SeqRows
	t.measured, t.empty = t.measured || child.measured, t.empty && child.empty
	if t.largest == nil || child.Rows > t.largest.Rows {
		t.largest = child
	}
}

func readIndexes(ctx context.Context, tx pgx.Tx, tables []*table) error {
	byTable := map[uint32]map[string]stats.Index{}
	var oid uint32
	var name string
	var index stats.Index
	result, _ := tx.Query(ctx, listIndexes)
	_, err := pgx.ForEachRow(result, []any{&oid, &name, &index.Invalid, &index.Bytes, &index.Scans}, func() error {
		if byTable[oid] == nil {
			byTable[oid] = map[string]stats.Index{}
		}
		byTable[oid][name] = index
		return nil
	})
	for _, t := range tables {
		t.Indexes = byTable[t.oid]
	}
	return err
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
		&column.Width, &column.Distinct, &column.NullFraction, &column.Correlation, &column.Frequencies,
		&column.CommonValues, &column.CommonShare,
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
		column.NullFraction, column.Correlation = rounded(column.NullFraction), rounded(column.Correlation)
		column.CommonShare = rounded(column.CommonShare)
		for i, share := range column.Frequencies {
			column.Frequencies[i] = rounded(share)
		}
		columns[name] = column
	}
	return columns
}

func rounded(figure float64) float64 { return math.Round(figure*1e4) / 1e4 }
