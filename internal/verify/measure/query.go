package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/dialect"
	"schemagen/analyzer/sqltext"
)

// Dialect says what the server at the other end of a connection can do.
func Dialect(conn *pgx.Conn) dialect.Dialect {
	version := conn.PgConn().ParameterStatus("server_version")
	var major int
	_, _ = fmt.Sscanf(version, "%d", &major) // With no number, the dialect assumes one.
	return dialect.New(strings.Contains(version, "-YB-"), major)
}

// Query is a statement with values for its parameters.
type Query struct {
	SQL string
	// Arguments are the parameters' values as text, or Null.
	Arguments []string
	// Types are the parameters' type OIDs. The server infers those that are 0 or absent.
	Types []uint32
	// Setup is SQL to run first in the same transaction, such as SET LOCAL ROLE.
	Setup string
}

// Bind evaluates SQL expressions, such as those of an "-- args:" line, as a statement's arguments.
func Bind(ctx context.Context, conn *pgx.Conn, sql string, expressions []string) (Query, error) {
	query := Query{SQL: sql}
	for _, expression := range expressions {
		rows, err := Fetch(ctx, conn, "SELECT ("+expression+"\n)")
		if err != nil {
			return query, err
		}
		query.Arguments = append(query.Arguments, rows.Values[0][0])
	}
	return query, nil
}

// RolledBack runs work in a transaction, or a savepoint of the current one, and undoes it.
func RolledBack(ctx context.Context, conn *pgx.Conn, work func() error) error {
	begin, end := "BEGIN", "ROLLBACK"
	if conn.PgConn().TxStatus() != 'I' {
		begin, end = "SAVEPOINT measure", "ROLLBACK TO measure; RELEASE measure"
	}
	if _, err := conn.Exec(ctx, begin); err != nil {
		return err
	}
	err := work()
	_, undone := conn.Exec(ctx, end)
	return errors.Join(err, undone)
}

// Rows runs the query and undoes what it wrote.
func (q Query) Rows(ctx context.Context, conn *pgx.Conn) (rows Rows, err error) {
	err = RolledBack(ctx, conn, func() error {
		rows, err = q.Exec(ctx, conn)
		return err
	})
	return rows, err
}

// Exec runs the query and keeps what it wrote.
func (q Query) Exec(ctx context.Context, conn *pgx.Conn) (Rows, error) {
	if q.Setup != "" {
		if _, err := conn.Exec(ctx, q.Setup); err != nil {
			return Rows{}, err
		}
	}
	return fetch(ctx, conn, q, mostBytes)
}

// Plan returns the query's plan without running it.
func (q Query) Plan(ctx context.Context, conn *pgx.Conn) (Node, error) {
	run, err := q.explain(ctx, conn, "")
	return run.Plan, err
}

// Explain runs the query once under EXPLAIN ANALYZE and undoes what it wrote.
func (q Query) Explain(ctx context.Context, conn *pgx.Conn) (Run, error) {
	counters := "BUFFERS"
	if !Dialect(conn).HasHeap() {
		counters = "DIST"
	}
	return q.explain(ctx, conn, "ANALYZE, TIMING OFF, "+counters+", ")
}

func (q Query) explain(ctx context.Context, conn *pgx.Conn, options string) (Run, error) {
	if lexer := sqltext.NewLexer(q.SQL); lexer.Next().Is("refresh", "call", "do") {
		// EXPLAIN does not run these. The server's counters still show their work.
		run, start := Run{Plan: Node{Type: "Utility Statement"}}, time.Now()
		if options == "" {
			return run, nil
		}
		_, err := q.Rows(ctx, conn)
		run.Time, run.Fastest = time.Since(start), time.Since(start)
		return run, err
	}
	q.SQL = "EXPLAIN (" + options + "VERBOSE, FORMAT JSON) " + q.SQL
	rows, err := q.Rows(ctx, conn)
	if err != nil {
		return Run{}, err
	}
	return parseRun(rows.Values[0][0])
}

// Effort bounds the runs of a measurement.
type Effort struct {
	// Runs is the most runs to make.
	Runs int
	// Time ends the measurement early, once there are three runs.
	Time time.Duration
}

// Measure explains the query repeatedly and returns the run with the median time.
// The first run only warms the caches, unless it alone uses up the time.
func (q Query) Measure(ctx context.Context, conn *pgx.Conn, effort Effort) (Run, error) {
	start := time.Now()
	first, err := q.Explain(ctx, conn)
	if err != nil || effort.Runs <= 1 || time.Since(start) > 4*effort.Time {
		return first, err
	}
	var runs []Run
	for len(runs) < effort.Runs && (len(runs) < 3 || time.Since(start) < effort.Time) {
		run, err := q.Explain(ctx, conn)
		if err != nil {
			return Run{}, err
		}
		runs = append(runs, run)
	}
	// Rolled-back writes leave dead rows for later runs to wade through.
	buffers := runs[0].Buffers
	slices.SortFunc(runs, func(a, b Run) int { return int(a.Time - b.Time) })
	median := runs[len(runs)/2]
	median.Fastest, median.Buffers = runs[0].Time, buffers
	return median, nil
}
