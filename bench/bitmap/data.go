package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	tags = 100
	// period is the recipe's segment size. Each tag's members repeat with it, so that loading is mostly copying.
	period = 5_000_000
)

// distribution gives the share of users that have a tag.
type distribution func(tag int) float64

func dense(int) float64    { return 0.5 }
func zipf(tag int) float64 { return 0.5 / float64(tag) }

// members draws one tag's bitmap for a period.
func (d distribution) members(tag int) []byte {
	bitmap, share := make([]byte, period/8), d(tag)
	if share == 0.5 {
		_, _ = rand.NewChaCha8([32]byte{byte(tag)}).Read(bitmap)
		return bitmap
	}
	random := rand.New(rand.NewPCG(1, uint64(tag)))
	gap := func() int { return int(random.ExpFloat64() / -math.Log1p(-share)) }
	for id := gap(); id < period; id += 1 + gap() {
		bitmap[id/8] |= 0x80 >> (id % 8)
	}
	return bitmap
}

// loadBitmaps fills the recipe's table and ours with the same members. Ours is written
// directly, since a membership table of this size would take hours to load.
func (b *bench) loadBitmaps(d distribution, segments int) error {
	err := b.exec("CREATE TEMP TABLE periods (tag int, v varbit); ALTER TABLE tag_bitmaps SET UNLOGGED")
	if err != nil {
		return err
	}
	rows := pgx.CopyFromSlice(tags, func(i int) ([]any, error) {
		return []any{i + 1, pgtype.Bits{Bytes: d.members(i + 1), Len: period, Valid: true}}, nil
	})
	_, err = b.conn.CopyFrom(b.ctx, pgx.Identifier{"periods"}, []string{"tag", "v"}, rows)
	if err != nil {
		return err
	}
	load := fmt.Sprintf(`INSERT INTO tag_bitmaps SELECT tag, n, v FROM periods, generate_series(0, %[1]d - 1) AS n;
		DO $$
		DECLARE
			width int := user_tags_by_tag_id.bit_of(-1) + 1;
			users bigint := %[1]d::bigint * %[2]d;
			p record;
		BEGIN
			SET LOCAL schemagen.refresh = on;
			FOR p IN SELECT tag, v || v AS twice FROM periods LOOP
				INSERT INTO user_tags_by_tag_id.stored (tag, segment, members, bits)
				SELECT p.tag, first / width, bit_count(bits), bits
				FROM generate_series(0, users - 1, width) AS first, least(width, users - first) AS size,
					pg_catalog.bit(substring(p.twice, (first %% %[2]d)::int + 1, size::int), width, true) AS bits;
			END LOOP;
		END $$`, segments, period)
	// VACUUM marks pages all-visible only once their commit is on disk.
	return b.exec("SET synchronous_commit = on", load, "VACUUM ANALYZE tag_bitmaps, user_tags_by_tag_id.stored",
		"CHECKPOINT")
}

// loadMembership fills the membership table with the first users of a period, before the migration.
func (b *bench) loadMembership(d distribution, users int) error {
	if err := b.exec("ALTER TABLE user_tags DROP CONSTRAINT user_tags_pkey"); err != nil {
		return err
	}
	var bitmap []byte
	tag, id := 0, users
	rows := pgx.CopyFromFunc(func() ([]any, error) {
		for {
			if id++; id >= users {
				if tag++; tag > tags {
					return nil, nil
				}
				bitmap, id = d.members(tag), 0
			}
			if bitmap[id/8]&(0x80>>(id%8)) != 0 {
				return []any{int32(id), int32(tag)}, nil
			}
		}
	})
	if _, err := b.conn.CopyFrom(b.ctx, pgx.Identifier{"user_tags"}, []string{"user_id", "tag_id"}, rows); err != nil {
		return err
	}
	return b.exec("ALTER TABLE user_tags ADD PRIMARY KEY (tag_id, user_id)", "VACUUM ANALYZE user_tags")
}
