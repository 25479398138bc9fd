package sandbox

import (
	"context"
	"strings"

	"schemagen/internal/verify/measure"
)

// A partitioned table stands for its partitions.
const ownTablesSQL = `
	SELECT oid::regclass::text FROM pg_catalog.pg_class
	WHERE relkind IN ('r', 'p', 'm') AND NOT relispartition AND relpersistence <> 't'
	  AND oid >= 16384 AND pg_has_role(relowner, 'USAGE') ORDER BY oid`

// Vacuum vacuums the login's tables.
func (d *Database) Vacuum(ctx context.Context) error { return d.onOwnTables(ctx, "VACUUM ") }

// VacuumAnalyze also gathers their statistics.
func (d *Database) VacuumAnalyze(ctx context.Context) error {
	return d.onOwnTables(ctx, "VACUUM ANALYZE ")
}

// onOwnTables names the tables, since a VACUUM of the whole database fails when it meets a temporary
// table that a closed session is just dropping.
func (d *Database) onOwnTables(ctx context.Context, command string) error {
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	tables, err := measure.Fetch(ctx, conn, ownTablesSQL)
	if err != nil || len(tables.Values) == 0 {
		return err
	}
	_, err = conn.Exec(ctx, command+strings.Join(tables.Lines(), ", "))
	return err
}
