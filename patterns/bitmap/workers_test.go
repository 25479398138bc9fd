package bitmap_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"schemagen/internal/verify/measure"
)

const (
	// gated has six segments in which tags 1 and 2 share 1,024 ids. Its policy holds workers
	// back while advisory lock 1 is taken, and fails them while lock 2 is.
	gated = `CREATE TABLE t (tag int, seg int, v varbit, PRIMARY KEY (tag, seg));
		CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
			IF current_setting('application_name') = 'schemagen_worker' THEN
				IF NOT pg_try_advisory_xact_lock_shared(2) THEN RAISE 'broken'; END IF;
				WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP PERFORM pg_sleep(0.01); END LOOP;
			END IF;
			RETURN true;
		END $$;
		ALTER TABLE t ENABLE ROW LEVEL SECURITY;
		CREATE POLICY open ON t USING (gate() AND seg::text IS DISTINCT FROM current_setting('app.hidden', true))`
	countBoth  = "SELECT t_by_tag_count(all_of => '{1,2}')"
	allWorkers = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() " +
		"AND application_name = 'schemagen_worker'"
	busyWorkers = allWorkers + " AND state <> 'idle'"
	// ownSegments is how many segments this transaction has counted for itself.
	ownSegments = "SELECT pg_stat_get_xact_function_calls('t_by_tag_segment'::regproc)"
)

// caller is the application's session, with the warnings that it has had.
type caller struct {
	*pgx.Conn
	warnings []string
}

func newGated(t *testing.T) (*site, *caller) {
	t.Helper()
	s := newSite(t, gated, perSegment)
	s.MustExec("INSERT INTO t SELECT tag, seg, repeat('1', 1024)::varbit " +
		"FROM generate_series(1, 2) AS tag, generate_series(1, 6) AS seg")
	s.migrate()
	s.addWorkers()
	config, c := s.as(s.app).Config(), &caller{}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { c.warnings = append(c.warnings, notice.Message) }
	var err error
	if c.Conn, err = pgx.ConnectConfig(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close(context.Background()) })
	return s, c
}

// wantCount checks the answer, and how many of the six segments the caller counted, inside the caller's transaction.
func (s *site) wantCount(c *caller, count, own int) {
	s.t.Helper()
	before := s.value(c.Conn, "SELECT coalesce(("+ownSegments+"), 0)")
	s.want(c.Conn, countBoth, fmt.Sprint(count))
	s.want(c.Conn, ownSegments+" - "+before, fmt.Sprint(own))
}

func (s *site) wantWarning(c *caller, part string) {
	s.t.Helper()
	if got := strings.Join(c.warnings, "\n"); !strings.Contains(got, part) || part == "" && got != "" {
		s.t.Fatalf("got the warnings %q, want %q", got, part)
	}
	c.warnings = nil
}

func (s *site) await(sql, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); s.value(s.Conn, sql) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.want(s.Conn, sql, want)
		}
	}
}

// start runs a statement in the background. The function returned waits for its rows or error.
func (s *site) start(conn *pgx.Conn, sql string) func() string {
	done := make(chan string, 1)
	go func() {
		rows, err := measure.Fetch(s.t.Context(), conn, sql)
		if err != nil {
			done <- err.Error()
			return
		}
		done <- strings.Join(rows.Lines(), " ")
	}()
	return func() string { return <-done }
}

func TestWorkersOverlapAndAreBounded(t *testing.T) {
	s, c := newGated(t)
	s.exec(c.Conn, "SET max_parallel_workers_per_gather = 3")
	s.MustExec("SELECT pg_advisory_lock(1)")
	result := s.start(c.Conn, countBoth)
	s.await(allWorkers+" AND wait_event = 'PgSleep'", "3")
	s.MustExec("SELECT pg_advisory_unlock(1)")
	if got := result(); got != "6144" {
		t.Fatal(got)
	}
	s.exec(c.Conn, "BEGIN")
	s.wantCount(c, 6144, 2)
	s.want(s.Conn, allWorkers, "3")
	s.await(busyWorkers, "0")
	s.wantWarning(c, "")
}

func TestCancelLeavesNoWorker(t *testing.T) {
	s, c := newGated(t)
	s.MustExec("SELECT pg_advisory_lock(1)")
	result := s.start(c.Conn, countBoth)
	s.await(allWorkers+" AND wait_event = 'PgSleep'", "2")
	s.MustExec("SELECT pg_cancel_backend($1)", c.PgConn().PID())
	if got := result(); !strings.Contains(got, "57014") {
		t.Fatalf("got %s, want a cancel", got)
	}
	s.await(allWorkers, "0")
	s.MustExec("SELECT pg_advisory_unlock(1)")
	s.exec(c.Conn, "BEGIN")
	s.wantCount(c, 6144, 2)
}

func TestFailedWorkersAreReportedAndReplaced(t *testing.T) {
	s, c := newGated(t)
	s.exec(c.Conn, "BEGIN")
	s.MustExec("SELECT pg_advisory_lock(2)")
	s.wantCount(c, 6144, 6)
	s.wantWarning(c, "broken")
	s.await(allWorkers, "0")
	s.MustExec("SELECT pg_advisory_unlock(2)")
	s.wantCount(c, 6144, 2)

	s.MustExec(strings.Replace(allWorkers, "count(*)", "pg_terminate_backend(pid)", 1))
	s.await(allWorkers, "0")
	s.wantCount(c, 6144, 2)
	s.wantWarning(c, "")
}

func TestWorkersNeverAnswerForAnotherSnapshot(t *testing.T) {
	s, c := newGated(t)
	s.exec(c.Conn, "BEGIN ISOLATION LEVEL REPEATABLE READ")
	s.wantCount(c, 6144, 2)
	s.MustExec("UPDATE t SET v = set_bit(v, 0, 0) WHERE tag = 1 AND seg = 6; INSERT INTO t SELECT tag, 7, v " +
		"FROM t WHERE seg = 1")
	s.wantCount(c, 6144, 3)
	s.MustExec("DELETE FROM t WHERE seg = 7")

	s.exec(c.Conn, "ROLLBACK; BEGIN; SAVEPOINT inside")
	s.wantCount(c, 6143, 2)
	s.exec(c.Conn, "DO $$ BEGIN ASSERT ("+countBoth+") = 6143; EXCEPTION WHEN division_by_zero THEN NULL; END $$")
	s.exec(c.Conn, "DELETE FROM t WHERE tag = 1 AND seg = 5")
	s.wantCount(c, 5119, 6)

	s.exec(c.Conn, "ROLLBACK; BEGIN ISOLATION LEVEL SERIALIZABLE")
	s.wantCount(c, 6143, 6)

	// The workers lack this setting, and so see a segment that the caller may not.
	s.exec(c.Conn, "ROLLBACK; SET app.hidden = '4'")
	s.want(c.Conn, countBoth, "5119")
	s.wantWarning(c, "")
}

func TestQueuedAlterTableDoesNotDeadlock(t *testing.T) {
	s, c := newGated(t)
	s.exec(c.Conn, "BEGIN; SELECT FROM t")
	altered := s.start(s.as(s.owner), "ALTER TABLE t ADD COLUMN note text")
	s.await("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted", "1")
	s.wantCount(c, 6144, 6)
	s.wantWarning(c, "lock timeout")
	s.exec(c.Conn, "COMMIT")
	if got := altered(); got != "" {
		t.Fatal(got)
	}
}

func TestMisconfiguredWorkersAreNotUsed(t *testing.T) {
	for name, change := range map[string]struct{ sql, warning string }{
		"no mapping": {"DROP USER MAPPING FOR APP SERVER schemagen_workers", ""},
		"wrong password": {"ALTER USER MAPPING FOR APP SERVER schemagen_workers OPTIONS (SET password 'wrong')",
			"could not establish connection"},
		"another role": {"ALTER USER MAPPING FOR APP SERVER schemagen_workers OPTIONS (SET user 'OWNER')",
			"own server, database and role"},
		"a twin": {"ALTER SERVER schemagen_workers OPTIONS (SET dbname 'TWIN')",
			"own server, database and role"},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := newGated(t)
			twin := s
			if strings.Contains(change.sql, "TWIN") {
				twin, _ = newGated(t)
			}
			names := strings.NewReplacer("FOR APP", "FOR "+s.app, "OWNER", s.owner, "TWIN", twin.Name)
			s.MustExec(names.Replace(change.sql))
			s.exec(c.Conn, "BEGIN")
			s.wantCount(c, 6144, 6)
			s.wantWarning(c, change.warning)
			twin.await(allWorkers, "0")
		})
	}
}

func TestBorrowedRoleKeepsNoConnection(t *testing.T) {
	s, _ := newGated(t)
	s.MustExec("SET ROLE " + s.app + "; BEGIN")
	s.wantCount(&caller{Conn: s.Conn}, 6144, 2)
	s.want(s.Conn, "SELECT tools.dblink_get_connections()", "NULL")
}
