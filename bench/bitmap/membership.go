package main

import (
	"errors"
	"fmt"
	"time"

	"schemagen/internal/verify/measure"
)

const upkeepUsers = 1_000_000

// writes each add rows for users that are not there yet, starting at the id %d.
var writes = []struct {
	name, sql string
	rows      int
}{
	{"single-row inserts", `DO $$ BEGIN FOR n IN 0 .. 19999 LOOP
		INSERT INTO user_tags VALUES (%d + n, 1 + n %% 100); COMMIT; END LOOP; END $$`, 20_000},
	{"one bulk insert", "INSERT INTO user_tags SELECT %d + n, 1 + n %% 100 FROM generate_series(0, 199999) n", 200_000},
}

func (b *bench) againstMembership() error {
	fmt.Printf("\n%d million users, %d Zipf tags, against the membership table\n", period/1_000_000, tags)
	if err := b.loadMembership(zipf, period); err != nil {
		return err
	}
	start := time.Now()
	if err := b.migrate(); err != nil {
		return err
	}
	fmt.Printf("migration: %.1f s\n", time.Since(start).Seconds())
	if err := b.exec("VACUUM ANALYZE"); err != nil {
		return err
	}
	return b.table([]string{"plain", "rewrite"}, b.plainAndRewrite)
}

func (b *bench) upkeep() error {
	fmt.Printf("\n%d million users, %d Zipf tags: the cost of upkeep\n", upkeepUsers/1_000_000, tags)
	if err := b.loadMembership(zipf, upkeepUsers); err != nil {
		return err
	}
	if err := b.timeWrites("before", upkeepUsers); err != nil {
		return err
	}
	if err := b.migrate(); err != nil {
		return err
	}
	return b.timeWrites("after", 2*upkeepUsers)
}

func (b *bench) plainAndRewrite(q question) []measure.Query {
	query := b.query(q.name)
	return []measure.Query{
		{SQL: query.Analysis.SQL, Arguments: q.arguments()}, {SQL: query.RewriteSQL, Arguments: q.arguments()},
	}
}

// timeWrites prints the time and the WAL that each of the writes takes for a row.
func (b *bench) timeWrites(state string, firstID int) error {
	const position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8"
	for _, write := range writes {
		var before, after float64
		err := b.conn.QueryRow(b.ctx, position).Scan(&before)
		start := time.Now()
		err = errors.Join(err, b.exec(fmt.Sprintf(write.sql, firstID)))
		took, rows := time.Since(start), float64(write.rows)
		if err = errors.Join(err, b.conn.QueryRow(b.ctx, position).Scan(&after)); err != nil {
			return err
		}
		fmt.Printf("%s %s the migration: %.1f µs and %.0f bytes of WAL a row\n",
			write.name, state, float64(took.Microseconds())/rows, (after-before)/rows)
		firstID += write.rows
	}
	return nil
}
