// Package capture saves the schema, the workload and the table statistics of a live database.
package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/dialect"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
)

// Capture is what was read. It holds no value from any row or statement.
type Capture struct {
	// Schema is empty until Dump has succeeded.
	Schema string
	Stats  stats.Stats
	// Workload is nil when pg_stat_statements cannot be read; Warnings then says why.
	Workload *workload.Workload
	Warnings []string

	url, password string
	server        dialect.Dialect
}

// session keeps a capture from waiting on a busy server, and from running anyone else's functions or operators.
// The settings are local to the transaction, which a connection pooler passes on intact.
const session = `SET LOCAL statement_timeout = '2min'; SET LOCAL lock_timeout = '5s';
	SET LOCAL search_path = pg_catalog, pg_temp`

// Read reads a database in one read-only transaction. On YugabyteDB it also visits the cluster's other nodes.
func Read(ctx context.Context, databaseURL string) (*Capture, error) {
	databaseURL = standardURL(databaseURL)
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		// The parser's own error may repeat the password.
		return nil, errors.New("the database URL must look like postgres://user:password@host:port/database, " +
			"with special characters percent-encoded")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 15 * time.Second
	}
	c := &Capture{url: databaseURL, password: config.Password}
	return c, readOnly(ctx, config, func(tx pgx.Tx) error {
		const version = `SELECT current_setting('server_version_num')::int / 10000, version() LIKE '%-YB-%'`
		if err := tx.QueryRow(ctx, version).Scan(&c.server.Version, &c.server.Yugabyte); err != nil {
			return err
		}
		if err := c.readStats(ctx, tx); err != nil {
			return fmt.Errorf("reading table statistics: %w", err)
		}
		if err := c.readWorkload(ctx, tx); err != nil {
			return fmt.Errorf("reading pg_stat_statements: %w", err)
		}
		return nil
	})
}

func readOnly(ctx context.Context, config *pgx.ConnConfig, read func(pgx.Tx) error) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, session); err != nil {
			return err
		}
		return read(tx)
	})
}

func (c *Capture) warn(format string, arguments ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, arguments...))
}
