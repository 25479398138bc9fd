package main

import (
	"fmt"
	"time"

	"schemagen/internal/verify/measure"
)

// writes each add rows for users that are not there yet, starting at the id %d.
var writes = []struct {
	name, sql string
	rows      int
}{
	{"single-row inserts", "DO $$ BEGIN FOR n IN 0 .. 19999 LOOP INSERT INTO user_tags VALUES (%d + n, 1 + n %% 100); COMMIT; END LOOP; END $$", 20_000},
	{"one bulk insert", "INSERT INTO user_tags SELECT %d + n, 1 + n %% 100 FROM generate_series(0, 199999) AS n", 200_000},
}

// scatteredWrites leaves changes pending all over the bitmaps, as a live table has.
const scatteredWrites = `DO $$ BEGIN FOR n IN 1 .. 16000 LOOP
	INSERT INTO user_tags VALUES (n::bigint * 7919 % 5000000, 1 + n % 100) ON CONFLICT DO NOTHING; COMMIT;
END LOOP; END $$`

func (b *bench) againstMembership() error {
	fmt.Printf("\n%d million users, %d Zipf tags, in a membership table\n", period/1_000_000, tags)
	if err := b.loadMembership(zipf); err != nil {
		return err
	}
	before, err := b.timeWrites(period)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := b.migrate(); err != nil {
		return err
	}
	fmt.Printf("migration: %.1f s\n", time.Since(start).Seconds())
	if err := b.table([]string{"plain", "rewrite"}, b.plainAndRewrite); err != nil {
		return err
	}

	after, err := b.timeWrites(period + 200_000 + 20_000)
	if err != nil {
		return err
	}
	for i, write := range writes {
		fmt.Printf("%s: %.1f µs a row before, %.1f after\n", write.name, before[i], after[i])
	}
	return b.timeBacklog()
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

// timeBacklog shows what pending changes cost the question that can skip the least.
func (b *bench) timeBacklog() error {
	if err := b.exec("VACUUM user_tags_by_tag_id_pending", scatteredWrites); err != nil {
		return err
	}
	all := questions()
	ms, err := b.race(b.plainAndRewrite(all[len(all)-2])...)
	if err != nil {
		return err
	}
	fmt.Printf("OR of 100 tags after 16,000 scattered writes: %.1f ms, %.1fx\n", ms[1], ms[0]/ms[1])
	return nil
}
