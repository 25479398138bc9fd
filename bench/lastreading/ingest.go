package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// The n-th reading is that of truck n, counted round and round, at n milliseconds into 2027.
const (
	insertOne = `INSERT INTO truck_readings
		VALUES ($1::int % $2 + 1, '2027-01-01'::timestamptz + $1 * interval '1 ms', $1)`
	insertBatch = `INSERT INTO truck_readings SELECT n % $2 + 1, '2027-01-01'::timestamptz + n * interval '1 ms', n
		FROM generate_series($1::int, $1 + $3 - 1) n`
)

// load is some inserts: each session runs its transactions, of so many statements, of so many rows.
type load struct {
	name                                     string
	sessions, transactions, statements, rows int
}

func (m *model) write(ctx context.Context, c *copyOf, l load) error {
	var group errgroup.Group
	for i, session := range c.sessions[:l.sessions] {
		first := c.written + i*l.rows
		group.Go(func() error { return m.writeFrom(ctx, session, l, first) })
	}
	c.written += l.sessions * l.transactions * l.statements * l.rows
	return group.Wait()
}

func (m *model) writeFrom(ctx context.Context, session *pgx.Conn, l load, next int) error {
	transaction := func(pgx.Tx) (err error) {
		for i := 0; i < l.statements && err == nil; i++ {
			if l.rows == 1 {
				_, err = session.Exec(ctx, "one", next, m.trucks)
			} else {
				_, err = session.Exec(ctx, "batch", next, m.trucks, l.rows)
			}
			next += l.sessions * l.rows
		}
		return err
	}
	var err error
	for i := 0; i < l.transactions && err == nil; i++ {
		if l.statements == 1 {
			err = transaction(nil)
		} else {
			err = pgx.BeginFunc(ctx, session, transaction)
		}
	}
	return err
}

func (m *model) ingest(ctx context.Context, table *tabwriter.Writer) error {
	fmt.Fprintln(table, "ingest\tno trigger ms\ttextbook ms\tas definer ms\tours ms\tfaster than textbook\tthan as "+
		"definer")
	for _, c := range []struct {
		load
		rounds int
		fsync  string
	}{
		{load{"1,000 single rows, each a transaction", 1, 1000, 1, 1}, 15, "off"},
		{load{"the same from 4 writers", writers, 250, 1, 1}, 15, "off"},
		{load{"the same in one transaction", 1, 1, 1000, 1}, 15, "off"},
		{load{"200 single rows, each flushed to disk", 1, 200, 1, 1}, 21, "on"},
		{load{"a batch of 2,000", 1, 1, 1, 2000}, 7, "off"},
		{load{"a batch of 200,000", 1, 1, 1, 200_000}, 1, "off"},
	} {
		for _, sql := range []string{"ALTER SYSTEM SET fsync = " + c.fsync, "SELECT pg_reload_conf()"} {
			if err := m.bare.Exec(ctx, sql); err != nil {
				return err
			}
		}
		on := func(target *copyOf) func() error { return func() error { return m.write(ctx, target, c.load) } }
		ms, err := race(c.rounds, on(m.bare), on(m.textbook), on(m.definer), on(m.ours))
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\t%.2fx\t%.2fx\n", c.name, ms[0], ms[1], ms[2], ms[3],
			ms[1]/ms[3], ms[2]/ms[3])
	}
	return m.check(ctx, m.queries[0])
}
