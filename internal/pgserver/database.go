package pgserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
)

// Database is one database, with the role that connects to it.
type Database struct {
	Server *Server
	Name   string

	address url.URL
}

// ScratchName returns a name for a database or role that no one else has.
func ScratchName() string {
	return "schemagen_" + strings.ToLower(rand.Text()[:12])
}

// CreateDatabase makes an empty database. Each option is SQL for CREATE DATABASE.
func (s *Server) CreateDatabase(ctx context.Context, options ...string) (*Database, error) {
	return s.create(ctx, "template0", options...)
}

// Clone makes a copy of a database that no one is connected to. Each option is SQL for CREATE DATABASE.
func (d *Database) Clone(ctx context.Context, options ...string) (*Database, error) {
	return d.Server.create(ctx, d.Name, options...)
}

// Database returns the server's database of that name, which need not exist.
func (s *Server) Database(name string) *Database {
	database := *s.Admin
	database.Name, database.address.Path = name, "/"+name
	database.dropParameters("dbname", "database")
	return &database
}

func (s *Server) create(ctx context.Context, template string, options ...string) (*Database, error) {
	database := s.Database(ScratchName())
	statement := "CREATE DATABASE " + database.Name + " TEMPLATE " + quote.Ident(template) + " " +
		strings.Join(options, " ")
	if s.Throwaway() && s.Version >= 15 {
		statement += " STRATEGY FILE_COPY"
	}
	// A cancel that came too late would leave a database that no one knows of.
	return database, s.Admin.Exec(context.WithoutCancel(ctx), statement)
}

// Drop removes a scratch database and ends its sessions, even once ctx is cancelled.
func (d *Database) Drop(ctx context.Context) error {
	statement := "DROP DATABASE IF EXISTS " + quote.Ident(d.Name)
	if d.Server.Version >= 13 {
		statement += " WITH (FORCE)"
	}
	return d.Server.Admin.Exec(context.WithoutCancel(ctx), statement)
}

// As returns the same database for another login.
func (d *Database) As(user, password string) *Database {
	other := *d
	other.address.User = url.UserPassword(user, password)
	other.dropParameters("user", "password")
	return &other
}

// dropParameters removes parameters that would override the other parts of the URL.
func (d *Database) dropParameters(names ...string) {
	parameters := d.address.Query()
	for _, name := range names {
		parameters.Del(name)
	}
	d.address.RawQuery = strings.ReplaceAll(parameters.Encode(), "+", "%20")
}

// URL is the connection URL, password included.
func (d *Database) URL() string { return d.address.String() }

// Host is the server's address, as a foreign server needs it.
func (d *Database) Host() string { return d.address.Hostname() }

// Port is the server's port.
func (d *Database) Port() string { return d.address.Port() }

// User is the role that connects.
func (d *Database) User() string { return d.address.User.Username() }

// Password is that role's password.
func (d *Database) Password() string {
	password, _ := d.address.User.Password()
	return password
}

// Connect opens a session. It caches no statements, since the schema changes under it.
func (d *Database) Connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(d.URL())
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	return pgx.ConnectConfig(ctx, config)
}

// Exec runs SQL in a session of its own. Several statements run as one transaction.
func (d *Database) Exec(ctx context.Context, sql string) error {
	conn, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// Psql runs a trusted script as psql -f would, stopping at the first error, and returns its rows unaligned.
func (d *Database) Psql(ctx context.Context, script string) (string, error) {
	return d.client(ctx, script,
		"psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--file=-")
}

var restrictLine = regexp.MustCompile(`(?m)^\\(un)?restrict \w+\n`)

// Dump returns pg_dump --schema-only.
func (d *Database) Dump(ctx context.Context) (string, error) { return d.DumpWith(ctx, "--schema-only") }

// DumpWith returns what pg_dump prints, without the lines that hold its random key.
func (d *Database) DumpWith(ctx context.Context, options ...string) (string, error) {
	dump, err := d.client(ctx, "", "pg_dump", options...)
	return restrictLine.ReplaceAllString(dump, ""), err
}

func (d *Database) client(ctx context.Context, input, tool string, arguments ...string) (string, error) {
	path, err := d.Server.Tool(tool)
	if err != nil {
		return "", err
	}
	// Other users can read a command line, so the password goes in the environment.
	address := d.address
	address.User = url.User(d.User())
	command := exec.CommandContext(ctx, path, append(arguments, "--no-password", "--dbname="+address.String())...)
	command.Env = append(os.Environ(), "PGPASSWORD="+d.Password(), "PGCLIENTENCODING=UTF8")
	var errors bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &errors
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", tool, err, bytes.TrimSpace(errors.Bytes()))
	}
	return string(out), nil
}
