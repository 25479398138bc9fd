package capture

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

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

// describeServer tells one server from another, whichever address leads to it, and says if it is part of a cluster.
const describeServer = `
SELECT concat_ws(' ', inet_server_addr(), inet_server_port(), extract(epoch FROM pg_postmaster_start_time())),
       ` + isYugabyte

const isYugabyte = `EXISTS (SELECT FROM pg_catalog.pg_proc
               WHERE proname = 'yb_servers' AND pronamespace = 'pg_catalog'::regnamespace)`

var errNoStatements = errors.New("add pg_stat_statements to shared_preload_libraries, " +
	"and run CREATE EXTENSION pg_stat_statements in this database")

// node is a server's pg_stat_statements. On YugabyteDB, each node counts only the statements that it ran.
type node struct {
	identity  string
	inCluster bool
	rows      []workload.Row
}

// address is where a YugabyteDB node listens.
type address struct {
	Host string
	Port uint16
}

func (c *Capture) readWorkload(ctx context.Context, tx pgx.Tx) error {
	first, err := readNode(ctx, tx)
	if errors.Is(err, errNoStatements) {
		c.warn("no workload was saved: %v", err)
		return nil
	}
	if err != nil {
		return err
	}
	nodes := map[string]node{first.identity: first}
	if first.inCluster {
		result, _ := tx.Query(ctx, "SELECT host, port FROM pg_catalog.yb_servers() ORDER BY 1, 2")
		addresses, err := pgx.CollectRows(result, pgx.RowToStructByPos[address])
		if err != nil {
			return err
		}
		if len(addresses) > 1 {
			c.readCluster(ctx, tx.Conn().Config(), addresses, nodes)
		}
	}
	c.Workload = workload.FromRows("pg_stat_statements", sumRows(nodes))
	for _, skipped := range c.Workload.Skipped {
		c.warn("pg_stat_statements, row %d by total time: %s", skipped.Line, skipped.Reason)
	}
	return ctx.Err()
}

func readNode(ctx context.Context, tx pgx.Tx) (n node, err error) {
	var schema, timeColumn string
	var loaded bool
	switch err := tx.QueryRow(ctx, findView).Scan(&schema, &timeColumn, &loaded); {
	case errors.Is(err, pgx.ErrNoRows), err == nil && !loaded:
		return n, errNoStatements
	case err != nil:
		return n, err
	}
	if err := tx.QueryRow(ctx, describeServer).Scan(&n.identity, &n.inCluster); err != nil {
		return n, err
	}
	result, _ := tx.Query(ctx, `
		SELECT query, calls::float8, `+quote.Ident(timeColumn)+` FROM `+quote.Qualified(schema, "pg_stat_statements")+`
		WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
		  AND query IS NOT NULL`)
	n.rows, err = pgx.CollectRows(result, pgx.RowToStructByPos[workload.Row])
	return n, err
}

// readCluster adds the nodes that it can reach, and warns of the others.
func (c *Capture) readCluster(ctx context.Context, config *pgx.ConnConfig, addresses []address, nodes map[string]node) {
	const connections = 16
	read, failures := make([]node, len(addresses)), make([]error, len(addresses))
	var group errgroup.Group
	group.SetLimit(connections)
	for i, to := range addresses {
		group.Go(func() error {
			failures[i] = readOnly(ctx, redirect(config, to), func(tx pgx.Tx) (err error) {
				read[i], err = readNode(ctx, tx)
				return err
			})
			return nil
		})
	}
	_ = group.Wait() // Each failure is kept apart, so that one node does not lose the others.
	var missed []string
	for i, to := range addresses {
		if failures[i] == nil {
			nodes[read[i].identity] = read[i]
		} else {
			missed = append(missed, net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
		}
	}
	// The first node may be among those missed, since it can have been reached by another address.
	if len(nodes) < len(addresses) && len(missed) > 0 {
		c.warn("the workload holds the statements of only %d of %d nodes. Could not read %s: %v",
			len(nodes), len(addresses), strings.Join(missed, ", "), cmp.Or(failures...))
	}
}

// redirect returns the same login and TLS settings for another node.
func redirect(config *pgx.ConnConfig, to address) *pgx.ConnConfig {
	first := pgconn.FallbackConfig{Host: config.Host, Port: config.Port}
	config = config.Copy()
	config.Host, config.Port = to.Host, to.Port
	if config.TLSConfig != nil {
		config.TLSConfig.ServerName = to.Host
	}
	// A fallback for the same host is sslmode's second try, as with prefer. The others name other hosts.
	config.Fallbacks = slices.DeleteFunc(config.Fallbacks, func(fallback *pgconn.FallbackConfig) bool {
		return fallback.Host != first.Host || fallback.Port != first.Port
	})
	for _, fallback := range config.Fallbacks {
		fallback.Host, fallback.Port = to.Host, to.Port
	}
	return config
}

// sumRows adds up each statement's calls and time over all roles and nodes, and puts the costliest first.
func sumRows(nodes map[string]node) []workload.Row {
	sums := map[string]workload.Row{}
	for _, identity := range slices.Sorted(maps.Keys(nodes)) {
		for _, row := range nodes[identity].rows {
			row.Calls, row.TotalMS = row.Calls+sums[row.Query].Calls, row.TotalMS+sums[row.Query].TotalMS
			sums[row.Query] = row
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b workload.Row) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), cmp.Compare(a.Query, b.Query))
	})
}
