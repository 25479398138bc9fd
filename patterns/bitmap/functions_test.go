package bitmap_test

import (
	"strings"
	"testing"
)

const membership = "CREATE TABLE t (id int, tag int, PRIMARY KEY (tag, id))"

// newDense has the ids 0 to 1023: tag 1 on all of them, tag 2 on every second, and tag 3 on every third.
func newDense(t *testing.T, before string) *site {
	t.Helper()
	s := newSite(t, membership, allOf)
	s.MustExec("INSERT INTO t SELECT id, tag FROM generate_series(0, 1023) AS id, generate_series(1, 3) AS tag WHERE id % tag = 0")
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
}

func TestDerivedBitmapsAnswerAndFold(t *testing.T) {
	s := newDense(t, "")
	app := s.as(s.app)
	s.want(app, "SELECT count(*), sum(members), (SELECT count(*) FROM t_by_tag_pending) FROM t_by_tag_bitmaps", "12|1878|0")
	s.want(app, "SELECT t_by_tag_usable('{2,3}'), t_by_tag_count('{2,3}'), t_by_tag_count_none('{2,3}', -2, 12)", "t|171|6")

	// One change stays pending, and a second folds both.
	s.exec(app, "INSERT INTO t VALUES (1, 2)")
	s.want(app, "SELECT t_by_tag_count('{2}'), count(*) FROM t_by_tag_pending", "513|1")
	s.exec(app, "DELETE FROM t WHERE id = 2 AND tag = 2")
	s.want(app, "SELECT t_by_tag_count('{2}'), count(*) FROM t_by_tag_pending", "512|0")

	s.exec(app, "BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM t WHERE id < 10 AND tag = 2; COMMIT")
	s.want(app, "SELECT t_by_tag_count('{2}'), count(*) FROM t_by_tag_pending", "507|5")
	s.exec(s.as(s.owner), "SELECT t_by_tag_compact()")
	s.want(app, "SELECT t_by_tag_count('{2}'), count(*) FROM t_by_tag_pending", "507|0")

	s.MustExec("SET session_replication_role = replica; UPDATE t SET id = -5 WHERE id = 10 AND tag = 2; RESET session_replication_role")
	s.want(app, "SELECT t_by_tag_ids('{2}', max_ids => 2)", "-5 12")

	s.MustExec("ALTER TABLE t DISABLE TRIGGER USER; DELETE FROM t WHERE tag = 2 AND id > 0")
	s.want(app, "SELECT t_by_tag_count('{2}')", "1")
}

func TestWritersNeverWaitForAFold(t *testing.T) {
	s := newDense(t, "CREATE PUBLICATION everything FOR ALL TABLES")
	first, second, stale := s.as(s.app), s.as(s.app), s.as(s.app)
	s.exec(stale, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.exec(first, "BEGIN; INSERT INTO t VALUES (1, 2), (3, 2)")
	s.exec(second, "SET lock_timeout = 1; INSERT INTO t VALUES (5, 2), (7, 2)")
	s.exec(first, "COMMIT")
	s.exec(stale, "INSERT INTO t VALUES (9, 2), (11, 2); COMMIT")
	s.want(first, "SELECT t_by_tag_usable('{2}'), t_by_tag_count('{2}')", "t|518")
}

func TestSnapshotsFromBeforeTheMigration(t *testing.T) {
	s := newSite(t, membership, allOf)
	s.MustExec("INSERT INTO t SELECT n, tag FROM generate_series(1, 100) AS n, generate_series(1, 2) AS tag")
	writer, reader := s.as(s.app), s.as(s.app)
	s.exec(writer, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.MustUp(s.steps()[:1])
	s.exec(writer, "INSERT INTO t VALUES (101, 1), (102, 1); COMMIT")
	s.want(s.Conn, "SELECT count(*) FROM t_by_tag_bitmaps", "0")

	s.exec(writer, "INSERT INTO t VALUES (103, 1), (104, 1)")
	s.exec(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.exec(writer, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	s.MustUp(s.steps()[1:])
	s.exec(writer, "DELETE FROM t WHERE tag = 2 AND id <= 2; COMMIT")
	s.want(writer, "SELECT t_by_tag_count('{2}')", "98")
	s.want(reader, "SELECT t_by_tag_count('{1}')", "104")
}

func TestScatteredIDsGetNoBitmaps(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id bigint PRIMARY KEY, tags text[])", arrayQueries[0])
	s.MustExec("INSERT INTO t SELECT n::bigint << 40, '{a,b}' FROM generate_series(1, 500) AS n")
	s.migrate()
	s.want(s.Conn, "SELECT t_by_tags_usable('{a,b}'), t_by_tags_count('{a,b}'), count(*) FROM t_by_tags_bitmaps", "f|500|0")

	const long = "(SELECT array_agg(tag) FROM (SELECT string_agg(md5(n::text), '') AS tag FROM generate_series(1, 500) AS n) AS l)"
	s.MustExec("INSERT INTO t SELECT n, '{a}' || " + long + " FROM generate_series(1, 5000) AS n")
	s.want(s.Conn, "SELECT t_by_tags_count('{a}' || "+long+")", "5000")
}

func TestBitmapsShowNoMoreThanTheirSource(t *testing.T) {
	s := newDense(t, `ALTER DEFAULT PRIVILEGES FOR ROLE OWNER GRANT ALL ON TABLES TO PUBLIC, APP;
		ALTER DEFAULT PRIVILEGES FOR ROLE OWNER GRANT ALL ON FUNCTIONS TO APP`)
	app, stranger := s.as(s.app), s.newRole()
	s.wantError(app, "DELETE FROM t_by_tag_pending", "permission denied")
	s.wantError(app, "SELECT t_by_tag_rebuild()", "permission denied")
	s.want(app, "SELECT has_function_privilege('t_by_tag_track()', 'EXECUTE')", "f")

	s.MustExec("GRANT INSERT, SELECT (id) ON t TO " + stranger + "; SELECT t_by_tag_copy_rights()")
	s.exec(s.as(stranger), "INSERT INTO t VALUES (1, 2), (3, 2)")
	for _, sql := range []string{countBoth, "SELECT t_by_tag_segment(0, '{1}')", "TABLE t_by_tag_bitmaps", "TABLE t_by_tag_pending"} {
		s.wantError(s.as(stranger), sql, "permission denied")
	}
	s.MustExec("GRANT SELECT (tag) ON t TO " + stranger + "; SELECT t_by_tag_copy_rights()")
	s.want(s.as(stranger), countBoth, "514")

	s.MustExec("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON t USING (id < 10)")
	s.want(app, countBoth, "7")
	s.wantError(app, "SELECT t_by_tag_segments('{1}')", "row-level security")
}
