// Package dialect says what a server can do, by product and version. Patterns and templates ask for the
// ability that they need, so that a new release or product changes this package alone.
package dialect

import "cmp"

// Dialect is the server that generated SQL must run on.
type Dialect struct {
	// Yugabyte is set for YugabyteDB. Test it directly only to choose YSQL syntax or wording.
	Yugabyte bool
	// Version is the major PostgreSQL version, or the one that YugabyteDB is based on:
	// 11 up to v2024.2, and 15 from v2025.1.
	Version int
}

// The versions that are assumed when neither the settings nor a dump state one. SQL for them also runs on later ones.
const (
	assumedPostgres = 14
	assumedYugabyte = 11
)

// New returns the dialect of a server. A version of 0 means that it is unknown.
func New(yugabyte bool, version int) Dialect {
	if yugabyte {
		return Dialect{Yugabyte: true, Version: cmp.Or(version, assumedYugabyte)}
	}
	return Dialect{Version: cmp.Or(version, assumedPostgres)}
}

// Product is the server's name in messages.
func (d Dialect) Product() string {
	if d.Yugabyte {
		return "YugabyteDB"
	}
	return "PostgreSQL"
}

// HasHashSharding reports whether a key can start with HASH columns, which spread its rows over tablets.
func (d Dialect) HasHashSharding() bool { return d.Yugabyte }

// HasHeap reports whether rows live in heap pages, with ctid, xmin, HOT updates, a visibility map, CLUSTER and
// storage parameters. Otherwise a table is stored in the order of its primary key.
func (d Dialect) HasHeap() bool { return !d.Yugabyte }

// HasExtendedStatistics reports whether the planner can be relied on to use CREATE STATISTICS, on expressions too.
// YugabyteDB's planner uses no column statistics unless its cost-based optimizer is switched on.
func (d Dialect) HasExtendedStatistics() bool { return !d.Yugabyte && d.Version >= 14 }

// HasIndexMethod reports whether the server has an index method, given by its PostgreSQL name.
// YugabyteDB accepts USING hash, but builds its ordinary index.
func (d Dialect) HasIndexMethod(method string) bool {
	return !d.Yugabyte || method != "hash" && method != "gist" && method != "spgist" && method != "brin"
}

// LimitsIndexRowSize reports whether a B-tree rejects a row of more than about 2,700 bytes.
func (d Dialect) LimitsIndexRowSize() bool { return !d.Yugabyte }

// HasTransactionalDDL reports whether ROLLBACK undoes DDL. On YugabyteDB that is off by default.
func (d Dialect) HasTransactionalDDL() bool { return !d.Yugabyte }

// HasTemplateDatabases reports whether CREATE DATABASE can copy a database that holds rows.
func (d Dialect) HasTemplateDatabases() bool { return !d.Yugabyte }

// HasTableLocks reports whether LOCK TABLE works, and DDL waits for writers for at most lock_timeout.
func (d Dialect) HasTableLocks() bool { return !d.Yugabyte }

// HasTransitionTables reports whether a trigger can have REFERENCING OLD TABLE or NEW TABLE.
func (d Dialect) HasTransitionTables() bool { return !d.Yugabyte }

// HasConcurrentDrop reports whether DROP INDEX CONCURRENTLY works.
func (d Dialect) HasConcurrentDrop() bool { return !d.Yugabyte }

// HasConcurrentReindex reports whether REINDEX CONCURRENTLY works.
func (d Dialect) HasConcurrentReindex() bool { return !d.Yugabyte && d.Version >= 12 }

// HasConcurrentDetach reports whether DETACH PARTITION ... CONCURRENTLY works.
func (d Dialect) HasConcurrentDetach() bool { return !d.Yugabyte && d.Version >= 14 }

// HasPartitionTree reports whether pg_partition_tree, pg_partition_root and pg_partition_ancestors exist.
func (d Dialect) HasPartitionTree() bool { return d.Version >= 12 }

// HasMaterializedCTEs reports whether a WITH query can say MATERIALIZED. Before that, every one is.
func (d Dialect) HasMaterializedCTEs() bool { return d.Version >= 12 }

// HasGeneratedColumns reports whether stored generated columns, and pg_attribute.attgenerated, exist.
func (d Dialect) HasGeneratedColumns() bool { return d.Version >= 12 }

// HasWithTies reports whether a query can say FETCH FIRST ... WITH TIES.
func (d Dialect) HasWithTies() bool { return d.Version >= 13 }

// HasBeginAtomic reports whether a function can have a SQL-standard body: BEGIN ATOMIC or RETURN.
func (d Dialect) HasBeginAtomic() bool { return d.Version >= 14 }

// HasSecurityInvokerViews reports whether a view can have the option security_invoker.
func (d Dialect) HasSecurityInvokerViews() bool { return d.Version >= 15 }

// HasNullsNotDistinct reports whether a unique index can say NULLS NOT DISTINCT.
func (d Dialect) HasNullsNotDistinct() bool { return d.Version >= 15 }

// HasForeignBatches reports whether postgres_fdw has batch_size and async_capable.
// No YugabyteDB release is confirmed to accept them.
func (d Dialect) HasForeignBatches() bool { return !d.Yugabyte && d.Version >= 14 }

// ShipsSemiJoins reports whether postgres_fdw sends EXISTS and IN subqueries to the remote server.
func (d Dialect) ShipsSemiJoins() bool { return !d.Yugabyte && d.Version >= 17 }
