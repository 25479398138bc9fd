package measure

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
)

// activity is what a session has done to each table and index. Unlike a plan, it includes the work
// of triggers and functions. Only differences within one transaction mean anything.
type activity map[uint32]counters

type counters struct {
	name    catalog.Name
	isIndex bool
	// added counts the rows that were inserted, and changed those that were updated.
	pages, rows, scans, added, changed int64
}

func readActivity(ctx context.Context, conn *pgx.Conn) (activity, error) {
	rows, _ := conn.Query(ctx, `
		SELECT oid, (SELECT nspname FROM pg_catalog.pg_namespace n WHERE n.oid = relnamespace), relname, relkind = 'i',
		       pg_stat_get_xact_blocks_fetched(oid),
		       -- BRIN returns whole pages, and reports ten rows for each.
		       CASE relam WHEN (SELECT a.oid FROM pg_catalog.pg_am a WHERE amname = 'brin') THEN 0
		         ELSE pg_stat_get_xact_tuples_returned(oid) END,
		       pg_stat_get_xact_numscans(oid), pg_stat_get_xact_tuples_inserted(oid),
		       pg_stat_get_xact_tuples_updated(oid)
		FROM pg_catalog.pg_class
		WHERE oid >= 16384 AND pg_stat_get_xact_blocks_fetched(oid) > 0`, pgx.QueryExecModeSimpleProtocol)
	read := activity{}
	var relation uint32
	var c counters
	_, err := pgx.ForEachRow(rows,
		[]any{&relation, &c.name.Schema, &c.name.Name, &c.isIndex, &c.pages, &c.rows, &c.scans, &c.added, &c.changed},
		func() error {
			read[relation] = c
			return nil
		})
	return read, err
}

// Count runs the query once, undoes what it wrote, and returns its work.
func (q Query) Count(ctx context.Context, conn *pgx.Conn) (run Run, work Work, err error) {
	err = RolledBack(ctx, conn, func() error {
		before, err := readActivity(ctx, conn)
		if err != nil {
			return err
		}
		if run, err = q.Explain(ctx, conn); err != nil {
			return err
		}
		after, err := readActivity(ctx, conn)
		if err != nil {
			return err
		}
		work = after.since(before, run)
		work.RoundTrips, err = roundTrips(ctx, conn, run.Plan)
		return err
	})
	return run, work, err
}

func (a activity) since(before activity, run Run) Work {
	work := Work{Indexes: run.Plan.Indexes(), Tables: map[catalog.Name]Written{}}
	planned := map[catalog.Name]bool{}
	for node := range run.Plan.All() {
		planned[catalog.Name{Schema: node.Schema, Name: node.Relation}] = true
	}
	var scanned []string
	for relation, counted := range a {
		was := before[relation]
		work.Pages += counted.pages - was.pages
		work.Rows += counted.rows - was.rows
		switch {
		case counted.isIndex && counted.scans > was.scans:
			scanned = append(scanned, counted.name.Name)
		case !counted.isIndex && counted.pages > was.pages && counted.name.Schema != "pg_toast":
			work.Tables[counted.name] = Written{counted.added - was.added, counted.changed - was.changed}
			work.Hidden = work.Hidden || !planned[counted.name]
		}
	}
	// The planner also scans the ends of indexes, so scans count only if the plan may hide some work.
	if work.Hidden || run.Plan.Opaque() {
		work.Indexes = append(work.Indexes, scanned...)
	}
	work.Pages, work.Rows = max(work.Pages, run.Buffers), max(work.Rows, int64(run.Plan.RowsHandled()))
	slices.Sort(work.Indexes)
	work.Indexes = slices.Compact(work.Indexes)
	return work
}

// roundTrips counts the exchanges with foreign servers. Scans that overlap count as the longest of them.
func roundTrips(ctx context.Context, conn *pgx.Conn, plan Node) (int64, error) {
	const toOpenAndClose = 2
	var serial, overlapping float64
	for node := range plan.All() {
		switch {
		case node.RemoteSQL == "":
		case node.Type == "ModifyTable":
			serial += node.Children[0].Rows / max(1, node.BatchSize)
		default:
			var fetchSize float64
			if err := conn.QueryRow(ctx, fetchSizeSQL, node.Relation, node.Relations).Scan(&fetchSize); err != nil {
				return 0, err
			}
			trips := node.Loops * (toOpenAndClose + 1 + node.Rows/fetchSize)
			if node.Async {
				overlapping = max(overlapping, trips)
			} else {
				serial += trips
			}
		}
	}
	return int64(serial + overlapping), nil
}

// A pushed-down join fetches by the largest size among its tables.
const fetchSizeSQL = `
	SELECT coalesce(max(coalesce(
		(SELECT option_value FROM pg_options_to_table(f.ftoptions) WHERE option_name = 'fetch_size'),
		(SELECT option_value FROM pg_options_to_table(s.srvoptions) WHERE option_name = 'fetch_size'))::float8), 100)
	FROM pg_foreign_table f JOIN pg_class c ON c.oid = f.ftrelid JOIN pg_foreign_server s ON s.oid = f.ftserver
	WHERE c.relname = $1 OR strpos($2, '.' || quote_ident(c.relname)) > 0`
