// Package sandbox loads users' schemas and data into scratch databases, where their SQL has no
// privilege beyond the database and can reach no other host.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgserver"
	"schemagen/internal/verify/measure"
)

// SQLSTATE codes. A role that exists gives the first, and one being created just now the second.
const (
	duplicateObject     = "42710"
	uniqueViolation     = "23505"
	foreignKeyViolation = "23503"
	undefinedTable      = "42P01"
	undefinedSchema     = "3F000"
	duplicateTable      = "42P07"
)

// Sandbox is a login with the databases and roles made for it.
type Sandbox struct {
	Server *pgserver.Server
	// LeftOut lists the statements that were not run, or that the server refused.
	LeftOut []sqltext.Skipped

	options         Options
	login, password string
	// superuser says whether the server's admin is one. Without it, less can be loaded.
	superuser bool
	// onYugabyte says that the server takes YSQL.
	onYugabyte bool
	created    []string
	// databases may be cloned side by side.
	databases []*pgserver.Database
	mutex     sync.Mutex
}

// Options shape a sandbox.
type Options struct {
	// Trusted makes the login a superuser and keeps objects' owners. It is for the project's own test cases.
	Trusted bool
	// Catalog gives the application's search path, the schema's dialect and YugabyteDB's settings. It may be nil.
	Catalog *catalog.Catalog
}

// Open creates the login. Close removes all that the sandbox has made.
func Open(ctx context.Context, server *pgserver.Server, options Options) (*Sandbox, error) {
	if options.Catalog == nil {
		options.Catalog = catalog.New()
	}
	s := &Sandbox{Server: server, options: options, login: pgserver.ScratchName(), password: rand.Text()}
	conn, err := server.Admin.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := conn.QueryRow(ctx, "SELECT current_setting('is_superuser')::bool").Scan(&s.superuser); err != nil {
		return nil, err
	}
	s.onYugabyte = measure.Dialect(conn).Yugabyte
	create := "CREATE ROLE " + s.login + " LOGIN PASSWORD " + quote.Literal(s.password)
	switch {
	case options.Trusted:
		create += " SUPERUSER"
	case s.superuser:
		// Policies often read settings that only the application makes.
		create += " BYPASSRLS"
	default:
		create += "; GRANT " + s.login + " TO CURRENT_USER"
	}
	if _, err := conn.Exec(context.WithoutCancel(ctx), create); err != nil {
		return nil, fmt.Errorf("create a login for the scratch database: %w", err)
	}
	s.created = []string{s.login}
	return s, nil
}

// Close drops the sandbox's databases and roles, even once ctx is cancelled.
func (s *Sandbox) Close(ctx context.Context) error {
	var failures []error
	for _, database := range s.databases {
		failures = append(failures, database.Drop(ctx))
	}
	// Sandboxes on a throwaway server share roles, which go with the server.
	if !s.Server.Throwaway() {
		for _, role := range s.created {
			failures = append(failures, s.Server.Admin.Exec(context.WithoutCancel(ctx), "DROP ROLE "+quote.Ident(role)))
		}
	}
	return errors.Join(failures...)
}

// addRole creates a role that has no login and no attribute, unless it exists.
func (s *Sandbox) addRole(ctx context.Context, name string) error {
	// The login joins no role that was there before, since that could be a superuser.
	err := s.Server.Admin.Exec(context.WithoutCancel(ctx), "CREATE ROLE "+quote.Ident(name)+" ROLE "+s.login)
	if state := measure.SQLState(err); state == duplicateObject || state == uniqueViolation {
		return nil
	}
	if err == nil {
		s.created = append(s.created, name)
	}
	return err
}

// Database is a scratch database. It connects as the sandbox's login.
type Database struct {
	*pgserver.Database
	// Remote is where foreign servers lead; nil while there is none.
	Remote *Database

	sandbox *Sandbox
	admin   *pgserver.Database
}

// setDefaultSharding makes a key with no order mean what the plan assumed. Releases without the setting always hash.
const setDefaultSharding = `DO $$ BEGIN
	IF current_setting('yb_use_hash_splitting_by_default', true)::bool <> %[2]t THEN
		ALTER DATABASE %[1]s SET yb_use_hash_splitting_by_default = %[2]t;
	END IF;
END $$`

func (s *Sandbox) createDatabase(ctx context.Context) (*Database, error) {
	var options []string
	schema := s.options.Catalog
	if s.onYugabyte {
		// A cluster may colocate new databases by default, so both cases are stated.
		options = append(options, fmt.Sprintf("colocation = %t", schema.Colocated))
	}
	admin, err := s.Server.CreateDatabase(ctx, options...)
	if err != nil {
		return nil, err
	}
	database, err := s.adopt(ctx, admin)
	if err != nil {
		return nil, err
	}
	handOver := "ALTER SCHEMA public OWNER TO " + s.login
	if !s.superuser || s.options.Trusted {
		handOver = "GRANT ALL ON SCHEMA public TO " + s.login
	}
	if s.onYugabyte {
		handOver += ";\n" + fmt.Sprintf(setDefaultSharding, admin.Name, !schema.RangeByDefault)
	} else if schema.Yugabyte {
		handOver += ";\n" + yugabyteFunctions
	}
	return database, database.asAdmin(ctx, handOver)
}

// adopt opens a database to the login. The admin stays its owner, so users' SQL cannot alter it.
func (s *Sandbox) adopt(ctx context.Context, admin *pgserver.Database) (*Database, error) {
	s.mutex.Lock()
	s.databases = append(s.databases, admin)
	s.mutex.Unlock()
	database := &Database{Database: admin.As(s.login, s.password), sandbox: s, admin: admin}
	return database, s.Server.Admin.Exec(ctx, "GRANT ALL ON DATABASE "+admin.Name+" TO "+s.login)
}

// Clone copies a database that has no open session. The copy shares its remote database.
func (d *Database) Clone(ctx context.Context) (*Database, error) {
	admin, err := d.admin.Clone(ctx)
	if err != nil {
		return nil, err
	}
	clone, err := d.sandbox.adopt(ctx, admin)
	if err != nil {
		return nil, err
	}
	clone.Remote = d.Remote
	return clone, clone.link(ctx)
}

// asAdmin runs our own SQL, under a search path that holds nothing of the user's.
func (d *Database) asAdmin(ctx context.Context, sql string) error {
	return d.admin.Exec(ctx, "SET search_path = pg_catalog, pg_temp; "+sql)
}

// Session connects with the application's search path.
func (d *Database) Session(ctx context.Context) (*pgx.Conn, error) {
	conn, err := d.Connect(ctx)
	if err != nil {
		return conn, err
	}
	var path []string
	for _, name := range d.sandbox.options.Catalog.SearchPath() {
		path = append(path, quote.Ident(name))
	}
	// VACUUM cannot mark a page all-visible until the commit of its rows has been flushed.
	_, err = conn.Exec(ctx, "SET synchronous_commit = on; SET search_path = "+strings.Join(path, ", "))
	return conn, err
}

// BulkSession connects with triggers and foreign keys switched off, where the admin may do that.
func (d *Database) BulkSession(ctx context.Context) (*pgx.Conn, error) {
	if !d.sandbox.superuser {
		return d.Session(ctx)
	}
	role := "ALTER ROLE " + d.sandbox.login
	if err := d.asAdmin(ctx, role+" SET session_replication_role = replica"); err != nil {
		return nil, err
	}
	conn, err := d.Session(ctx)
	return conn, errors.Join(err, d.asAdmin(ctx, role+" RESET session_replication_role"))
}
