// Package pgtest gives tests fresh databases on one throwaway server per test binary.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/pgserver"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

// Settings override the server's. Change them in TestMain, before Main.
var Settings = map[string]string{"shared_buffers": "64MB"}

var (
	started *pgserver.Server
	start   = sync.OnceValue(func() (err error) {
		started, err = pgserver.Start(context.Background(), pgserver.Options{Settings: Settings, AnyVersion: true})
		return err
	})
)

// Main runs the tests, stops the server if one of them needed it, and exits. Call it from TestMain.
func Main(m *testing.M) {
	status := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// Server returns the server, starting it on first use. SCHEMAGEN_PG_BIN picks its binaries.
func Server(t testing.TB) *pgserver.Server {
	t.Helper()
	SkipIfShort(t)
	if err := start(); err != nil {
		t.Fatal(err)
	}
	return started
}

// DB is a database that lasts as long as a test. Its Must methods fail the test on an error.
type DB struct {
	*pgserver.Database
	// Conn is a superuser's session.
	Conn *pgx.Conn

	t testing.TB
}

// Database returns a new, empty database. Roles belong to the server, so tests share them.
func Database(t testing.TB) *DB {
	t.Helper()
	database, err := Server(t).CreateDatabase(t.Context())
	db := &DB{Database: database, t: t}
	db.must(err)
	t.Cleanup(func() { db.must(database.Drop(t.Context())) })
	db.Conn = db.Session()
	return db
}

// Session opens another superuser's session, which ends with the test.
func (db *DB) Session() *pgx.Conn {
	db.t.Helper()
	return db.SessionAs(db.User(), db.Password())
}

// SessionAs opens a session for a role that has a login, which ends with the test.
func (db *DB) SessionAs(user, password string) *pgx.Conn {
	db.t.Helper()
	conn, err := db.As(user, password).Connect(db.t.Context())
	db.must(err)
	db.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// MustExec runs SQL on Conn. Without arguments it may be several statements, which run as one transaction.
func (db *DB) MustExec(sql string, arguments ...any) {
	db.t.Helper()
	_, err := db.Conn.Exec(db.t.Context(), sql, arguments...)
	db.must(err)
}

// MustScript runs a script through psql, a statement at a time, and returns what it prints.
// The test is skipped where there is no psql.
func (db *DB) MustScript(script string) string {
	db.t.Helper()
	db.needTool("psql")
	out, err := db.Psql(db.t.Context(), script)
	db.must(err)
	return out
}

// MustDump returns pg_dump --schema-only. The test is skipped where there is no pg_dump.
func (db *DB) MustDump() string {
	db.t.Helper()
	return db.MustDumpWith("--schema-only")
}

// MustDumpWith returns what pg_dump prints with some options.
func (db *DB) MustDumpWith(options ...string) string {
	db.t.Helper()
	db.needTool("pg_dump")
	dump, err := db.DumpWith(db.t.Context(), options...)
	db.must(err)
	return dump
}

// MustRows runs a query on Conn and returns each row as text, with "|" between its columns.
func (db *DB) MustRows(sql string) []string {
	db.t.Helper()
	rows, err := measure.Fetch(db.t.Context(), db.Conn, sql)
	db.must(err)
	return rows.Lines()
}

// MustUp applies steps on Conn as a runner would.
func (db *DB) MustUp(steps []templates.Step) {
	db.t.Helper()
	db.must(measure.Up(db.t.Context(), db.Conn, steps))
}

// MustDown undoes steps on Conn, last first.
func (db *DB) MustDown(steps []templates.Step) {
	db.t.Helper()
	db.must(measure.Down(db.t.Context(), db.Conn, steps))
}

func (db *DB) needTool(name string) {
	db.t.Helper()
	if _, err := db.Server.Tool(name); err != nil {
		db.t.Skip(err)
	}
}

func (db *DB) must(err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatal(measure.Describe(err))
	}
}

// SkipIfShort skips a test that starts a server, under go test -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a server")
	}
}
