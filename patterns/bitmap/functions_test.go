package bitmap_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const membership = "CREATE TABLE t (id int, tag int, PRIMARY KEY (tag, id))"

// longTag is 16 kB that do not compress.
const longTag = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) AS n)"

// newDense has the ids 0 to 1023: tag 1 on all of them, tag 2 on every second, and tag 3 on every third.
func newDense(t *testing.T, before string) *site {
	t.Helper()
	s := newSite(t, membership, allOf)
	s.MustExec(`INSERT INTO t SELECT id, tag FROM generate_series(0, 1023) AS id, generate_series(1, 3) AS tag
		WHERE id % tag = 0`)
	s.MustExec(strings.NewReplacer("OWNER", s.owner, "APP", s.app).Replace(before))
	s.migrate()
	return s
}

func TestStoredBitmapsHaveNoneOfTheAggregatesFaults(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (tag int, seg int, v varbit)", perSegment)
	s.MustExec(`INSERT INTO t VALUES (1, -1, '0011'), (2, -1, '011'), (1, 0, '1111'), (3, 0, '01'), (4, 0, ''),
		(5, 9, repeat('1', 512)::varbit), (6, 9, repeat('0', 512)::varbit || B'1')`)
	s.migrate()
	for call, want := range map[string]string{
		"count(all_of => '{1,2}')":                                "1",
		"count(all_of => '{1,2}', skip_missing => true)":          "5",
		"count(all_of => '{1,1,2}')":                              "1",
		"count(all_of => '{1,4}')":                                "0",
		"count(all_of => '{}')":                                   "0",
		"count(any_of => '{}')":                                   "0",
		"count(any_of => '{4,3,2}')":                              "3",
		"count(any_of => '{5,6}')":                                "513",
		"count(all_of => '{1}', any_of => '{2,3}')":               "2",
		"count('{1,2}', '{3}', either => true)":                   "2",
		"count('{1}', '{2}', none_of => '{3,4}', either => true)": "6",
		"count_none('{2,3}', -3, 6, segment_bits => 4)":           "7",
		"ids(4, any_of => '{1,2}', none_of => '{3}')":             "-3 -2 -1 0 2 3",
		"ids(4, any_of => '{1,2}', after_id => -2, max_ids => 2)": "-1 0",
		"segments(all_of => '{1}', none_of => '{2}')":             "-1|0001|2 0|1111|1",
	} {
		s.want(s.Conn, "SELECT * FROM t_by_tag_"+call, want)
	}
	s.wantError(s.Conn, "SELECT t_by_tag_ids(4, any_of => '{5}')", "more than segment_bits")

	reader := s.newRole()
	s.wantError(s.as(reader), countBoth, "permission denied")
	s.MustExec("GRANT SELECT (tag, seg, v) ON t TO " + reader)
	s.want(s.as(reader), countBoth, "1")
	s.MustExec("ALTER TABLE t RENAME v TO bitmap; ALTER TABLE t RENAME TO renamed")
	s.want(s.Conn, countBoth, "1")
}

func TestDerivedFunctionsAnswerFromBitmapsAndWithout(t *testing.T) {
	s := newDense(t, "")
	app := s.as(s.app)
	for _, usable := range []string{"t", "f"} {
		s.want(s.Conn, "SELECT t_by_tag.usable('{2,3}', NULL, '{}', false, NULL)", usable)
		for call, want := range map[string]string{
			"count('{2}')":                               "512",
			"count('{2,3}')":                             "171",
			"count('{2,3}', matching => 1)":              "512",
			"count('{2}', '{3}', '{9}', either => true)": "683",
			"count_none('{2,3}', -2, 12)":                "6",
			"ids('{2,3}', after_id => 44, max_ids => 2)": "48 54",
			"segments('{2,3}') OFFSET 20":                "20|00100000100000100000100000000000000000000000000000",
		} {
			s.want(app, "SELECT * FROM t_by_tag_"+call, want)
		}
		s.MustExec("DELETE FROM t_by_tag.state")
	}
}

// Lists this long are read in several steps, and segments drop out of them once they are settled.
func TestManyTags(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id int PRIMARY KEY, tags int[])", arrayQueries[3], arrayQueries[2])
	// The first segments, which the estimates come from, are unlike the others.
	s.MustExec(`SELECT setseed(0.5); INSERT INTO t SELECT id, ARRAY(SELECT tag FROM generate_series(1, 30) AS tag
		WHERE random() < CASE WHEN id < 200 THEN 0.5 WHEN id < 900 THEN 0.93 ELSE 0.03 END)
		FROM generate_series(0, 1999) AS id`)
	s.migrate()
	const low, high = "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "18,19,20,21,22,23,24,25,26,27,28,29,30"
	const first, last, every = "{" + low + "}", "{" + high + "}", "{" + low + "," + high + "}"
	for _, lists := range [][]string{
		{first, last, "{}"}, {every, "{}", "{}"}, {"{99}", every, "{}"}, {"{}", "{1}", last}, {"{1}", first, last},
	} {
		for _, query := range s.finding.Queries {
			want, got := s.fetch(s.Conn, query.Analysis.SQL, lists...), s.fetch(s.Conn, query.RewriteSQL, lists...)
			if diff := want.Diff(got); diff != "" {
				t.Errorf("%s %q: %s", query.RewriteSQL, lists, diff)
			}
		}
	}
}

func TestLargeCountsUseTheServersWorkers(t *testing.T) {
	s := newDense(t, "")
	plans, config := "", s.Conn.Config()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { plans += notice.Message }
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	s.exec(conn, `LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;
		SET auto_explain.log_nested_statements = on; SET auto_explain.log_analyze = on; SET ROLE `+s.app)
	// The workers see what this transaction has written.
	s.exec(conn, "BEGIN; SAVEPOINT inside; INSERT INTO t VALUES (1, 2)")
	s.want(conn, countBoth, "513")
	if !strings.Contains(plans, "Workers Launched: 2") {
		t.Errorf("no workers in\n%s", plans)
	}
}

func TestWritersOfOneBitmapTakeTurns(t *testing.T) {
	s := newDense(t, "")
	first, second, stale := s.as(s.app), s.as(s.app), s.as(s.app)
	s.exec(stale, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.exec(first, "BEGIN; INSERT INTO t VALUES (1, 2)")
	s.exec(second, "SET lock_timeout = 1; INSERT INTO t VALUES (1, 3), (501, 2); RESET lock_timeout")
	s.exec(second, "SET lock_timeout = 1; UPDATE t SET id = id WHERE tag = 2; RESET lock_timeout")
	waiting := s.start(second, "INSERT INTO t VALUES (3, 2)")
	s.await("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "+
		"AND wait_event_type = 'Lock'", "1")
	s.exec(first, "COMMIT")
	if got := waiting(); got != "" {
		t.Fatal(got)
	}
	s.wantError(stale, "INSERT INTO t VALUES (5, 2)", "40001")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
	s.want(first, "SELECT t_by_tag_count('{2}')", "515")
}

func TestSnapshotsFromBeforeTheMigration(t *testing.T) {
	s := newSite(t, membership, allOf)
	s.MustExec("INSERT INTO t SELECT n, tag FROM generate_series(1, 100) AS n, generate_series(1, 2) AS tag")
	writer, reader := s.as(s.app), s.as(s.app)
	s.exec(writer, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.exec(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.MustExec("DELETE FROM t WHERE tag = 2")
	s.migrate()
	s.want(reader, countBoth, "100")
	s.wantError(writer, "INSERT INTO t VALUES (1, 2)", "40001")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
}

func TestScatteredIDsAndLongTagsAreReadFromTheTable(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id bigint PRIMARY KEY, tags text[])", arrayQueries[0])
	s.MustExec("INSERT INTO t SELECT n::bigint << 40, '{a,b}' FROM generate_series(1, 100) AS n")
	s.MustExec("UPDATE t SET tags = tags || " + longTag + " WHERE id = 1::bigint << 40")
	s.migrate()
	s.want(s.Conn, "SELECT t_by_tags.usable('{a,b}', NULL, '{}', false), t_by_tags_count('{a,b}')", "f|100")

	s.MustExec("INSERT INTO t SELECT n, ARRAY['c', left(" + longTag + ", 2000), " + longTag + "] " +
		"FROM generate_series(1, 60) AS n")
	s.want(s.Conn, "SELECT t_by_tags_count(ARRAY['c', "+longTag+"])", "60")
	s.want(s.Conn, "SELECT t_by_tags_count(ARRAY['c', left("+longTag+", 2000)])", "60")
}
