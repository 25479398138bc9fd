package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/pgserver"
	"schemagen/internal/verify/measure"
)

const writers = 2

// copyRecipe is the usual conversion, which keeps writers out while it copies.
const copyRecipe = `
	ALTER TABLE truck_readings RENAME TO old_readings;
	CREATE TABLE truck_readings (LIKE old_readings) PARTITION BY RANGE (ts);
	CREATE TABLE copied_readings PARTITION OF truck_readings DEFAULT;
	INSERT INTO truck_readings TABLE old_readings;
	ALTER TABLE truck_readings ADD PRIMARY KEY (truck_id, ts), ADD FOREIGN KEY (truck_id) REFERENCES trucks`

// stall converts tables of three sizes under writers, and prints the longest that one insert took.
func (b bench) stall(ctx context.Context, table io.Writer) error {
	fmt.Fprintf(table, "\nLongest insert\tcopy\tschemagen\tratio\n")
	for _, rows := range []int{b.rows / 100, b.rows / 10, b.rows} {
		source, conn, err := b.open(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(conn.Close(ctx),
			load(ctx, source, rows, "now() - interval '1 year'", "now()")); err != nil {
			return err
		}
		copying, copyErr := longestInsert(ctx, source, func(conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, copyRecipe)
			return err
		})
		ours, err := longestInsert(ctx, source, func(conn *pgx.Conn) error {
			return measure.Up(ctx, conn, b.finding.Steps)
		})
		if err := errors.Join(copyErr, err, source.Drop(ctx)); err != nil {
			return err
		}
		fmt.Fprintf(table, "converting %d rows\t%.0f ms\t%.0f ms\t%.0fx\n", rows, copying, ours, copying/ours)
	}
	return nil
}

func longestInsert(ctx context.Context, source *pgserver.Database, migrate func(*pgx.Conn) error) (float64, error) {
	database, err := source.Clone(ctx)
	if err != nil {
		return 0, err
	}
	sessions := make([]*pgx.Conn, writers+1)
	for i := range sessions {
		if sessions[i], err = database.Connect(ctx); err != nil {
			return 0, err
		}
		defer sessions[i].Close(ctx)
	}

	migrating, done := context.WithCancel(ctx)
	longest, failures := make([]float64, writers), make([]error, writers)
	var running sync.WaitGroup
	for i := range writers {
		running.Go(func() {
			for failures[i] == nil && migrating.Err() == nil {
				start := time.Now()
				_, failures[i] = sessions[i].Exec(ctx,
					"INSERT INTO truck_readings (truck_id, ts, milage) VALUES ($1, now(), 0)", i+1)
				longest[i] = max(longest[i], milliseconds(time.Since(start)))
				time.Sleep(time.Millisecond)
			}
		})
	}
	err = migrate(sessions[writers])
	done()
	running.Wait()
	return slices.Max(longest), errors.Join(append(failures, err, database.Drop(ctx))...)
}
