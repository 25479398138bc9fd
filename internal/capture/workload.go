package capture

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/workload"
)

// findView gives the view's schema, its time column (renamed in version 1.8), and whether the module is loaded.
const findView = `
SELECT n.nspname, a.attname, current_setting('pg_stat_statements.max', true) IS NOT NULL
FROM pg_catalog.pg_extension e
JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace
JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = 'pg_stat_statements'
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attname IN ('total_exec_time', 'total_time')
WHERE e.extname = 'pg_stat_statements'`

func (c *Capture) readWorkload(ctx context.Context, tx pgx.Tx) error {
	var schema, timeColumn string
	var loaded bool
	switch err := tx.QueryRow(ctx, findView).Scan(&schema, &timeColumn, &loaded); {
	case errors.Is(err, pgx.ErrNoRows), err == nil && !loaded:
		c.warn("no workload was saved: add pg_stat_statements to shared_preload_libraries, " +
			"and run CREATE EXTENSION pg_stat_statements in this database")
		return nil
	case err != nil:
		return err
	}
	result, _ := tx.Query(ctx, `
		SELECT query, sum(calls)::float8, sum(`+quote.Ident(timeColumn)+`) FROM `+quote.Qualified(schema, "pg_stat_statements")+`
		WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) AND query IS NOT NULL
		GROUP BY 1 ORDER BY 3 DESC, 1`)
	rows, err := pgx.CollectRows(result, pgx.RowToStructByPos[workload.Row])
	if err != nil {
		return err
	}
	c.Workload = workload.FromRows("pg_stat_statements", rows)
	for _, skipped := range c.Workload.Skipped {
		c.warn("pg_stat_statements, row %d by total time: %s", skipped.Line, skipped.Reason)
	}
	return nil
}
