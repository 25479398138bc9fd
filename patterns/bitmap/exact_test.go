package bitmap_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"schemagen/internal/verify/measure"
)

func load(t *testing.T, sh shape) *site {
	t.Helper()
	s := newSite(t, sh.schema, sh.queries...)
	s.MustExec("SELECT setseed(0.5); " + pairs + "; " + sh.data + "; ANALYZE")
	s.addWorkers()
	return s
}

func randomTag(random *rand.Rand) string {
	return strconv.Itoa(1 + min(random.IntN(9), random.IntN(9)))
}

// randomArgument is mostly an ordinary value, and sometimes NULL, empty, or a list with NULLs or repeats.
func randomArgument(random *rand.Rand, sqlType, query string, number int) string {
	switch {
	case random.IntN(20) == 0:
		return measure.Null
	case strings.Contains(query, fmt.Sprintf("id > $%d", number)):
		return strconv.Itoa(random.IntN(2400) - 800)
	case !strings.HasSuffix(sqlType, "[]"):
		return randomTag(random)
	}
	tags := make([]string, []int{0, 1, 1, 2, 2, 2, 3, 4}[random.IntN(8)])
	for i := range tags {
		if tags[i] = randomTag(random); random.IntN(25) == 0 {
			tags[i] = "NULL"
		}
	}
	return "{" + strings.Join(tags, ",") + "}"
}

// compare runs a query and its rewrite with the same random arguments.
func (s *site) compare(conn *pgx.Conn, random *rand.Rand, i int) {
	s.t.Helper()
	original, rewrite := s.finding.Queries[i].Analysis.SQL, s.finding.Queries[i].RewriteSQL
	description, err := conn.PgConn().Prepare(s.t.Context(), "", original, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	var arguments []string
	for n, oid := range description.ParamOIDs {
		sqlType := s.value(conn, fmt.Sprintf("SELECT %d::regtype", oid))
		arguments = append(arguments, randomArgument(random, sqlType, original, n+1))
	}
	want, got := s.fetch(conn, original, arguments...), s.fetch(conn, rewrite, arguments...)
	diff := want.Diff(got)
	if diff == "" && !slices.Equal(want.Types, got.Types) {
		diff = fmt.Sprint("types ", want.Types, " became ", got.Types)
	}
	if diff == "" && strings.Contains(original, "ORDER BY") && !slices.Equal(want.Lines(), got.Lines()) {
		diff = "the order differs"
	}
	if diff != "" {
		s.t.Fatalf("%s\n%s\n%q: %s", original, rewrite, arguments, diff)
	}
}

func TestRewritesReturnWhatTheirQueriesDo(t *testing.T) {
	for name, sh := range shapes {
		t.Run(name, func(t *testing.T) {
			s := load(t, sh)
			before := s.MustDump()
			s.migrate()
			conn, random := s.as(s.app), rand.New(rand.NewPCG(1, 1))
			for round := range 10 {
				// Starting the server's workers takes longer than all the rest.
				s.exec(conn, fmt.Sprint("SET max_parallel_workers_per_gather = ", max(0, 2-round)))
				if round == 7 {
					s.MustExec("VACUUM FULL t") // Derived bitmaps are no longer trusted, so the table answers.
				}
				for i := range sh.queries {
					s.compare(conn, random, i)
				}
				for range 10 {
					write := sh.writes[random.IntN(len(sh.writes))]
					s.fetch(conn, write, strconv.Itoa(random.IntN(2400)-800), randomTag(random))
				}
			}
			s.exec(conn, "TRUNCATE t")
			s.compare(conn, random, 0)
			s.MustDown(s.steps())
			if after := s.MustDump(); after != before {
				t.Errorf("down left a difference:\n%s", cmp.Diff(before, after))
			}
		})
	}
}

// isConflict holds for the errors after which an application runs its transaction again.
func isConflict(err error) bool {
	var failure *pgconn.PgError
	return errors.As(err, &failure) && (failure.Code == "40001" || failure.Code == "40P01")
}

// write runs a random transaction for each turn. All writers change the same few ids.
func write(ctx context.Context, conn *pgx.Conn, sh shape, seed int, level pgx.TxIsoLevel, turns <-chan bool) error {
	random := rand.New(rand.NewPCG(2, uint64(seed)))
	undo := errors.New("undo")
	for range turns {
		err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: level}, func(pgx.Tx) error {
			for range 1 + random.IntN(3) {
				id, sql := strconv.Itoa(random.IntN(4*segmentBits)-segmentBits), sh.writes[random.IntN(len(sh.writes))]
				if _, err := measure.Fetch(ctx, conn, sql, id, randomTag(random)); err != nil {
					return err
				}
			}
			if random.IntN(10) == 0 {
				return undo
			}
			return nil
		})
		if err != nil && !errors.Is(err, undo) && !isConflict(err) && !strings.Contains(err.Error(), `"t_pkey"`) {
			return fmt.Errorf("%s writer: %s", level, measure.Describe(err))
		}
	}
	return nil
}

func TestAnswersStayExactUnderConcurrentWrites(t *testing.T) {
	for _, name := range []string{"membership", "membership with duplicates and no key", "integer array"} {
		t.Run(name, func(t *testing.T) {
			sh := shapes[name]
			s := load(t, sh)
			ctx, turns := t.Context(), make(chan bool, 24)
			// Writers get work in step with the reader, so that a slow machine has no more rows to read.
			startWrites := func() {
				for range cap(turns) - len(turns) {
					turns <- true
				}
			}
			var writers errgroup.Group
			defer func() {
				close(turns)
				if err := writers.Wait(); err != nil {
					t.Error(err)
				}
			}()
			s.MustExec("ALTER DATABASE " + s.Name + " SET deadlock_timeout = 20")
			levels := []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable}
			for writer, isolation := range levels {
				conn := s.as(s.app)
				writers.Go(func() error { return write(ctx, conn, sh, writer, isolation, turns) })
			}
			owner := s.as(s.owner)
			for i := range s.steps() {
				startWrites()
				if err := measure.Up(ctx, owner, s.steps()[i:i+1]); err != nil {
					t.Fatal(measure.Describe(err))
				}
			}
			conn, random := s.as(s.app), rand.New(rand.NewPCG(3, 3))
			s.exec(conn, "SET max_parallel_workers_per_gather = 0")
			for round := range 30 {
				startWrites()
				s.exec(conn, "BEGIN ISOLATION LEVEL REPEATABLE READ")
				s.compare(conn, random, round%len(sh.queries))
				s.exec(conn, "COMMIT")
				// Under READ COMMITTED, only one statement has one snapshot.
				s.want(s.Conn, wrongBits("t_by_"+tagColumn(sh)), "t|0")
				if round%10 == 5 {
					startWrites()
					s.exec(owner, "CALL t_by_"+tagColumn(sh)+".refresh()")
				}
			}
		})
	}
}

func tagColumn(sh shape) string {
	if strings.Contains(sh.schema, "tags") {
		return "tags"
	}
	return "tag"
}

// wrongBits gives whether the bitmaps in a schema are trusted, and how many bits and counts differ from the table.
func wrongBits(schema string) string {
	return fmt.Sprintf(`SELECT %s.is_current(), count(*) + (
			SELECT count(*) FROM %[1]s.stored WHERE members <> bit_count(coalesce(bits, sparse_bits)) OR members = 0)
		FROM (SELECT tag, id FROM %[1]s.stored, %[1]s.ids_in(segment, coalesce(bits, sparse_bits))) AS kept
		FULL JOIN %[1]s.all_pairs() AS source USING (tag, id) WHERE kept.id IS NULL OR source.id IS NULL`, schema)
}
