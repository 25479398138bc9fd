package measure

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// activity is what a session has done to each table and index. Unlike a plan, it includes the work
// of triggers and functions. Only differences within one transaction mean anything.
type activity map[uint32]counters

type counters struct {
	// index is the name of an index, and empty for a table.
	index              string
	pages, rows, scans int64
}

func readActivity(ctx context.Context, conn *pgx.Conn) (activity, error) {
	rows, _ := conn.Query(ctx, `
		SELECT oid, CASE relkind WHEN 'i' THEN relname ELSE '' END, pg_stat_get_xact_blocks_fetched(oid),
		       pg_stat_get_xact_tuples_returned(oid), pg_stat_get_xact_numscans(oid)
		FROM pg_catalog.pg_class
		WHERE oid >= 16384 AND pg_stat_get_xact_blocks_fetched(oid) > 0`, pgx.QueryExecModeSimpleProtocol)
	read := activity{}
	var relation uint32
	var counted counters
	_, err := pgx.ForEachRow(rows, []any{&relation, &counted.index, &counted.pages, &counted.rows, &counted.scans},
		func() error {
			read[relation] = counted
			return nil
		})
	return read, err
}

// Work is what a statement did, counted in ways that the machine's load cannot change.
type Work struct {
	// Pages and Rows were touched and handled, by triggers and functions too.
	Pages, Rows int64
	// RoundTrips went to foreign servers, one after another.
	RoundTrips int64
	// Indexes were scanned, by triggers and functions too.
	Indexes []string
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
	work := Work{Indexes: run.Plan.Indexes()}
	for relation, counted := range a {
		work.Pages += counted.pages - before[relation].pages
		work.Rows += counted.rows - before[relation].rows
		// The planner also scans the ends of indexes, so scans count only if the plan may hide some work.
		if counted.index != "" && counted.scans > before[relation].scans && run.Plan.Opaque() {
			work.Indexes = append(work.Indexes, counted.index)
		}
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
