package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/scratch"
)

var (
	//go:embed sql/confine-servers.sql
	confineServers string
	//go:embed sql/confine-dblink.sql
	confineDblink string
	//go:embed sql/foreign-tables.sql
	foreignTables string
	//go:embed sql/yugabyte.sql
	yugabyteFunctions string
)

// harmless extensions need a superuser to install them, but give no one files, programs or the
// network. Those that PostgreSQL marks as trusted need no entry: the login installs them itself.
var harmless = []string{
	"autoinc", "bloom", "earthdistance", "fuzzystrmatch", "h3", "hll", "hypopg", "insert_username", "intagg", "ip4r",
	"moddatetime", "pg_buffercache", "pg_stat_statements", "pg_uuidv7", "pgrowlocks", "pgstattuple", "postgis",
	"postgis_topology", "refint", "roaringbitmap", "rum", "tablefunc", "unaccent", "vector",
}

// wrappers maps the extensions that open connections to their foreign-data wrappers.
var wrappers = map[string]string{"postgres_fdw": "postgres_fdw", "dblink": "dblink_fdw"}

func (d *Database) addExtension(ctx context.Context, conn *pgx.Conn, extension scratch.Class) error {
	var available, installed bool
	err := conn.QueryRow(ctx, `
		SELECT count(*) > 0, count(installed_version) > 0, coalesce(nullif($2, ''), current_schema(), 'public')
		FROM pg_catalog.pg_available_extensions WHERE name = $1`,
		extension.Name, extension.Schema).Scan(&available, &installed, &extension.Schema)
	switch {
	case err != nil || installed:
		return err
	case !available:
		return fmt.Errorf("extension %s is not available on this server", extension.Name)
	}
	create := "CREATE EXTENSION " + quote.Ident(extension.Name) + " SCHEMA " +
		quote.Ident(extension.Schema) + " CASCADE;"
	switch wrapper := wrappers[extension.Name]; {
	case wrapper != "":
		return d.addWrapper(ctx, create, wrapper, extension.Schema)
	case slices.Contains(harmless, extension.Name):
		return d.asAdmin(ctx, create)
	}
	_, err = conn.Exec(ctx, create)
	return err
}

// addWrapper installs an extension that opens connections, in one transaction with what confines them.
func (d *Database) addWrapper(ctx context.Context, create, wrapper, schema string) (err error) {
	if d.Remote == nil {
		if d.Remote, err = d.sandbox.createDatabase(ctx); err != nil {
			return err
		}
	}
	script := confineServers
	if wrapper == "dblink_fdw" && !d.sandbox.options.Trusted {
		script += confineDblink
	}
	script = strings.NewReplacer(
		":login", d.sandbox.login, ":password", d.sandbox.password, ":remote", d.Remote.Name, ":schema",
		quote.Ident(schema),
	).Replace(script)
	return d.asAdmin(ctx, create+script+"GRANT USAGE ON FOREIGN DATA WRAPPER "+wrapper+" TO "+d.sandbox.login)
}

// link gives each foreign server a user mapping, as an operator would.
func (d *Database) link(ctx context.Context) error {
	if d.Remote == nil {
		return nil
	}
	return d.asAdmin(ctx, "CALL schemagen_guard.link()")
}

// mirrorForeignTables creates in the remote database a table for each foreign table.
func (d *Database) mirrorForeignTables(ctx context.Context, conn *pgx.Conn) error {
	if d.Remote == nil {
		return nil
	}
	if _, err := conn.Exec(ctx, "SET search_path = pg_catalog"); err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, foreignTables)
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	remote, err := d.Remote.Connect(ctx)
	if err != nil {
		return err
	}
	defer remote.Close(ctx)
	for _, statement := range statements {
		// A table that cannot be mirrored fails the queries that read it, and they say why.
		_, _ = remote.Exec(ctx, statement)
	}
	return ctx.Err()
}
