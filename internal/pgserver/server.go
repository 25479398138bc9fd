// Package pgserver runs a throwaway PostgreSQL, and makes scratch databases on it or on a user's server.
package pgserver

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"schemagen/analyzer/dialect"
)

// Options say which server to start. The zero value is fine.
type Options struct {
	// Bin is the folder that holds initdb and postgres. The default is $SCHEMAGEN_PG_BIN,
	// else an installed server, else a download.
	Bin string
	// Version is the major version to prefer; 0 takes the first one found.
	Version int
	// AnyVersion accepts binaries older than schemagen supports, on which tests run SQL for YugabyteDB.
	AnyVersion bool
	// Settings override postgresql.conf. By default fsync, autovacuum and JIT are off.
	Settings map[string]string
	// Progress, if set, is told of slow work.
	Progress func(string)
}

// Server is a running PostgreSQL.
type Server struct {
	// Admin is the database that scratch databases are created from, with a role that may do so.
	Admin *Database
	// Dialect is the server's product and major version.
	dialect.Dialect

	bin, folder string
	stop        func() error
}

// Start runs a new server that listens on loopback only and asks for a password.
// It ends, and its folder goes, on Stop or when this process dies in any way.
func Start(ctx context.Context, options Options) (*Server, error) {
	binaries, err := findBinaries(ctx, options)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		server, err := launch(ctx, binaries, options.Settings)
		if err == nil || attempt == portAttempts || !strings.Contains(err.Error(), "could not bind") {
			return server, err
		}
	}
}

// Attach uses a server that is already running. Stop leaves it running.
func Attach(ctx context.Context, databaseURL string) (*Server, error) {
	address, err := url.Parse(databaseURL)
	if err != nil || address.Scheme != "postgres" && address.Scheme != "postgresql" {
		// The parser's own error would repeat the password.
		return nil, errors.New("the database URL must look like postgres://user:password@host:port/database")
	}
	server := &Server{stop: func() error { return nil }}
	server.Admin = &Database{Server: server, address: *address}
	conn, err := server.Admin.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT current_database(), current_setting('server_version_num')::int / 10000,
		version() LIKE '%-YB-%'`).Scan(&server.Admin.Name, &server.Version, &server.Yugabyte)
	return server, err
}

// Stop ends a server that Start ran, and removes its folder.
func (s *Server) Stop() error { return s.stop() }

// Throwaway reports whether Start ran the server.
func (s *Server) Throwaway() bool { return s.folder != "" }

// Log returns what a throwaway server has logged so far.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.folder, "log"))
	return string(text)
}

// Tool returns the path of a client such as psql or pg_dump: the one beside the server, else
// the one on PATH. A downloaded server comes with none.
func (s *Server) Tool(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(s.bin, name)); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}
