package measure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/templates"
)

// LockMode is a table lock's mode. Stronger modes compare greater.
type LockMode int

// The modes, weakest first.
const (
	NoLock LockMode = iota
	AccessShare
	RowShare
	RowExclusive
	ShareUpdateExclusive
	// Share is the weakest mode that blocks writers.
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

var lockNames = []string{
	"", "ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE",
	"SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE",
}

func (m LockMode) String() string { return lockNames[m] }

// Locks is what steps did to the tables that were there before them.
type Locks struct {
	Strongest LockMode
	// Stalled names the tables that one transaction both read in full and locked against writers.
	Stalled []string
}

// UpWatched is Up, and notes the locks taken.
func UpWatched(ctx context.Context, conn *pgx.Conn, steps []templates.Step) (Locks, error) {
	var locks Locks
	var tables []uint32
	err := conn.QueryRow(ctx,
		`SELECT array_agg(oid) FROM pg_class WHERE relkind IN ('r', 'p', 'm', 'f') AND oid >= 16384`).Scan(&tables)
	if err != nil {
		return locks, err
	}
	for i, step := range steps {
		if err := locks.watch(ctx, conn, step, tables); err != nil {
			return locks, fmt.Errorf("up step %d: %w", i+1, err)
		}
	}
	return locks, nil
}

// watch reads a step's locks from inside its transaction, so that none is missed. A step meant
// to run alone is tried in one first, since many can.
func (l *Locks) watch(ctx context.Context, conn *pgx.Conn, step templates.Step, tables []uint32) error {
	var before activity
	inside := step
	inside.Transactional = true
	err := transact(ctx, conn, inside, step.Up, func() (err error) {
		before, err = readActivity(ctx, conn)
		return err
	}, func() error { return l.read(ctx, conn, tables, before) })
	if step.Transactional || !slices.Contains([]string{activeTransaction, invalidTermination}, SQLState(err)) {
		return err
	}
	mode := RowExclusive // A procedure that commits is a backfill, unless it alters a table too.
	switch {
	case SQLState(err) == activeTransaction:
		mode = ShareUpdateExclusive // Concurrent builds, drops and detaches, and VACUUM.
	case strings.Contains(step.Up, "LOCK TABLE") || strings.Contains(step.Up, "ALTER TABLE"):
		mode = AccessExclusive
	}
	l.Strongest = max(l.Strongest, mode)
	return apply(ctx, conn, step, step.Up)
}

func (l *Locks) read(ctx context.Context, conn *pgx.Conn, tables []uint32, before activity) error {
	after, err := readActivity(ctx, conn)
	if err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, `
		SELECT l.relation, l.relation::regclass::text, l.mode, coalesce(c.reltuples, 0)::bigint
		FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
		WHERE l.pid = pg_backend_pid() AND l.relation = ANY ($1)`, tables)
	var (
		table      uint32
		name, held string
		size       int64
	)
	_, err = pgx.ForEachRow(rows, []any{&table, &name, &held, &size}, func() error {
		mode := LockMode(slices.IndexFunc(lockNames, func(name string) bool {
			return strings.EqualFold(strings.ReplaceAll(name, " ", "")+"Lock", held)
		}))
		l.Strongest = max(l.Strongest, mode)
		if mode >= Share && size > 1 && after[table].rows-before[table].rows >= size &&
			!slices.Contains(l.Stalled, name) {
			l.Stalled = append(l.Stalled, name)
		}
		return nil
	})
	return err
}
