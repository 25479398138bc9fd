package main

import (
	"fmt"
	"slices"
	"time"

	"schemagen/internal/verify/measure"
)

const upkeepUsers = 1_000_000

// writes each add rows for users that are not there yet, starting at the id %d.
var writes = []struct {
	name, sql string
	rows      int
}{
	{"single-row inserts", "DO $$ BEGIN FOR n IN 0 .. 19999 LOOP INSERT INTO user_tags VALUES (%d + n, 1 + n %% 100); COMMIT; END LOOP; END $$", 20_000},
	{"one bulk insert", "INSERT INTO user_tags SELECT %d + n, 1 + n %% 100 FROM generate_series(0, 199999) AS n", 200_000},
}

// scatteredWrites leaves changes pending all over the bitmaps, as a live table has.
const scatteredWrites = `DO $$ BEGIN FOR n IN 1 .. 20000 LOOP
	INSERT INTO user_tags VALUES (n::bigint * 7919 % 1000000, 1 + n % 100) ON CONFLICT DO NOTHING; COMMIT;
END LOOP; END $$`

func (b *bench) againstMembership() error {
	fmt.Printf("\n%d million users, %d Zipf tags, against the membership table\n", period/1_000_000, tags)
	if err := b.migrate(); err != nil {
		return err
	}
	if err := b.loadMembership(zipf, period); err != nil {
		return err
	}
	if err := b.loadBitmaps(zipf, 1); err != nil {
		return err
	}
	return b.table([]string{"plain", "rewrite"}, b.plainAndRewrite)
}

func (b *bench) upkeep() error {
	fmt.Printf("\n%d million users, %d Zipf tags: the cost of upkeep\n", upkeepUsers/1_000_000, tags)
	if err := b.loadMembership(zipf, upkeepUsers); err != nil {
		return err
	}
	before, err := b.timeWrites(upkeepUsers)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := b.migrate(); err != nil {
		return err
	}
	fmt.Printf("migration: %.1f s\n", time.Since(start).Seconds())
	after, err := b.timeWrites(2 * upkeepUsers)
	if err != nil {
		return err
	}
	for i, write := range writes {
		fmt.Printf("%s: %.1f µs a row before, %.1f after\n", write.name, before[i], after[i])
	}
	if err := b.timeWidestOr("compacted", "SELECT user_tags_by_tag_id_compact()", "VACUUM"); err != nil {
		return err
	}
	return b.timeWidestOr("after 20,000 scattered writes", scatteredWrites)
}

func (b *bench) plainAndRewrite(q question) []measure.Query {
	query := b.query(q.name)
	return []measure.Query{{SQL: query.Analysis.SQL, Arguments: q.arguments()}, {SQL: query.RewriteSQL, Arguments: q.arguments()}}
}

// timeWrites returns the microseconds that each of the writes takes for a row.
func (b *bench) timeWrites(firstID int) ([]float64, error) {
	var times []float64
	for _, write := range writes {
		start := time.Now()
		if err := b.exec(fmt.Sprintf(write.sql, firstID)); err != nil {
			return nil, err
		}
		times = append(times, float64(time.Since(start).Microseconds())/float64(write.rows))
		firstID += write.rows
	}
	return times, nil
}

// timeWidestOr shows what pending changes cost the question that can skip the least.
func (b *bench) timeWidestOr(state string, preparation ...string) error {
	if err := b.exec(preparation...); err != nil {
		return err
	}
	all := questions()
	widest := all[slices.IndexFunc(all, func(q question) bool { return q.name == "OR" && q.size == tags })]
	ms, err := b.race(b.plainAndRewrite(widest)...)
	if err != nil {
		return err
	}
	fmt.Printf("OR of %d tags, %s: %.1f ms against %.1f\n", tags, state, ms[1], ms[0])
	return nil
}
