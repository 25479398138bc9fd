package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/pgserver"
	"schemagen/internal/verify/measure"
)

// loaded is a case with its data on the server. Fixes are tried on copies of it.
type loaded struct {
	*slowCase
	*pgserver.Database
}

// outcome is what the statement did after a fix.
type outcome struct {
	Fix     fix
	Buffers int64
	// Answer is a hash of the rows returned, in any order, and of the number written.
	Answer string
	Plan   string

	failure error
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

// load finds the case's database by a hash of its contents, or else makes it.
func load(ctx context.Context, server *pgserver.Server, c *slowCase) (*loaded, error) {
	db := &loaded{c, server.Database("slowqueries_" + hash(c.setUp))}
	if db.Exec(ctx, "SELECT") == nil {
		return db, nil
	}
	scratch, err := server.CreateDatabase(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := scratch.Psql(ctx, c.setUp); err != nil {
		return nil, errors.Join(err, scratch.Drop(ctx))
	}
	return db, server.Admin.Exec(ctx, "ALTER DATABASE "+scratch.Name+" RENAME TO "+db.Name)
}

const createOutcomes = `CREATE TABLE IF NOT EXISTS slowqueries_outcomes (key text PRIMARY KEY, outcome jsonb)`

// try measures a fix, unless the server has the outcome of the same fix on the same data.
func (db *loaded) try(ctx context.Context, f fix) (result outcome, err error) {
	admin, err := db.Server.Admin.Connect(ctx)
	if err != nil {
		return result, err
	}
	defer admin.Close(ctx)
	if _, err := admin.Exec(ctx, createOutcomes); err != nil {
		return result, err
	}
	key := hash(fmt.Sprint(db.Name, db.query.Args, f))
	err = admin.QueryRow(ctx, "SELECT outcome FROM slowqueries_outcomes WHERE key = $1", key).Scan(&result)
	if !errors.Is(err, pgx.ErrNoRows) {
		return result, err
	}
	if result, err = db.tryOnCopy(ctx, f); err != nil {
		return outcome{Fix: f}, err
	}
	_, err = admin.Exec(ctx, "INSERT INTO slowqueries_outcomes VALUES ($1, $2) ON CONFLICT DO NOTHING", key, result)
	return result, err
}

func (db *loaded) tryOnCopy(ctx context.Context, f fix) (result outcome, err error) {
	strategy := ""
	if !db.Server.Throwaway() && db.Server.Version >= 15 {
		strategy = "STRATEGY FILE_COPY"
	}
	clone, err := db.Clone(ctx, strategy)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, clone.Drop(ctx)) }()
	if _, err := clone.Psql(ctx, "CREATE EXTENSION IF NOT EXISTS pg_stat_statements;\n"+f.Script); err != nil {
		return result, err
	}
	conn, err := clone.Connect(ctx)
	if err != nil {
		return result, err
	}
	defer conn.Close(ctx)
	query, err := db.bind(ctx, conn, f)
	if err != nil {
		return result, err
	}
	result, err = warmRun(ctx, conn, query)
	result.Fix = f
	return result, err
}

func (c *slowCase) bind(ctx context.Context, conn *pgx.Conn, f fix) (measure.Query, error) {
	query, err := measure.Bind(ctx, conn, f.Query, slices.Concat(c.query.Args...))
	if err != nil || !f.KeepsTypes {
		return query, err
	}
	original, err := conn.PgConn().Prepare(ctx, "", c.query.SQL, nil)
	if err == nil {
		query.Types = original.ParamOIDs
	}
	return query, err
}

const (
	thisDatabase  = `(SELECT oid FROM pg_database WHERE datname = current_database())`
	resetCounters = `SELECT pg_stat_statements_reset(0, ` + thisDatabase + `, 0)`
	countBuffers  = `SELECT sum(shared_blks_hit + shared_blks_read + local_blks_hit + local_blks_read
	                            + temp_blks_read + temp_blks_written)::int8
	                 FROM pg_stat_statements
	                 WHERE toplevel AND query NOT LIKE '%pg_stat_statements%' AND dbid = ` + thisDatabase
)

// warmRun runs the statement twice, undoing what it writes, and counts the buffers of the second run.
func warmRun(ctx context.Context, conn *pgx.Conn, query measure.Query) (result outcome, err error) {
	explain := query
	explain.SQL = "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, SUMMARY OFF) " + query.SQL
	plan, err := explain.Rows(ctx, conn)
	if err != nil {
		return result, err
	}
	if _, err := conn.Exec(ctx, resetCounters); err != nil {
		return result, err
	}
	rows, err := query.Rows(ctx, conn)
	if err != nil {
		return result, err
	}
	result.Plan = strings.Join(plan.Lines(), "\n")
	result.Answer = hash(fmt.Sprintf("%d %q", rows.Affected, slices.Sorted(slices.Values(rows.Lines()))))
	err = conn.QueryRow(ctx, countBuffers).Scan(&result.Buffers)
	return result, err
}
