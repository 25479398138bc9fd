package bitmap_test

import (
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
)

// These tests change a database after the migration, as teams do over the years.

const (
	bothTags   = "SELECT count(*) FROM (SELECT id FROM t WHERE tag = 1 INTERSECT SELECT id FROM t WHERE tag = 2) AS s"
	someWrites = `INSERT INTO t (id, tag) SELECT n, tag
		FROM generate_series(2000, 2100) AS n, generate_series(1, 2) AS tag
			ON CONFLICT DO NOTHING;
		DELETE FROM t WHERE id = (SELECT min(id) FROM t WHERE tag = 2);
		UPDATE t SET id = -id WHERE id = (SELECT min(id) FROM t WHERE tag = 2 AND id > 0);`
)

// wantRight compares the function with the query, as the superuser.
func (s *site) wantRight() {
	s.t.Helper()
	s.want(s.Conn, countBoth, s.value(s.Conn, bothTags))
}

// wantRecovery checks that answers are right with bitmaps that are not trusted, and that refresh() repairs them.
func (s *site) wantRecovery() {
	s.t.Helper()
	s.want(s.Conn, "SELECT t_by_tag.is_current()", "f")
	s.wantRight()
	s.MustExec(someWrites)
	s.wantRight()
	s.MustExec("CALL t_by_tag.refresh()")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
	s.wantRight()
}

// wantNoBitmaps tries every way to the bitmaps, as a role that may not see the whole table.
func (s *site) wantNoBitmaps(role string) {
	s.t.Helper()
	conn := s.as(role)
	for _, from := range []string{"stored", "gate", "matches(0, '{1}', NULL, '{}', false) WHERE bit_count(bits) > 0"} {
		rows, err := measure.Fetch(s.t.Context(), conn, "SELECT * FROM t_by_tag."+from)
		if len(rows.Values) > 0 || err != nil && !strings.Contains(err.Error(), "permission denied") {
			s.t.Errorf("%s gives %d rows, %v", from, len(rows.Values), err)
		}
	}
}

func TestGrantsAndRevokesApplyAtOnce(t *testing.T) {
	s := newDense(t, `ALTER DEFAULT PRIVILEGES FOR ROLE OWNER GRANT SELECT ON TABLES TO PUBLIC;
		ALTER DEFAULT PRIVILEGES FOR ROLE OWNER GRANT USAGE ON SCHEMAS TO PUBLIC;
		ALTER DEFAULT PRIVILEGES FOR ROLE OWNER REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC`)
	role := s.newRole()
	conn := s.as(role)
	for _, privileges := range []string{"SELECT", "SELECT (id, tag)"} {
		s.MustExec("GRANT " + privileges + " ON t TO " + role)
		s.MustExec("CALL t_by_tag.refresh()") // A grant on the first column changes the fingerprint.
		s.want(conn, countBoth, "512")
		s.want(conn, "SELECT count(*) FROM t_by_tag.gate", "63")
		s.MustExec("REVOKE ALL ON t FROM " + role + "; GRANT INSERT, SELECT (id) ON t TO " + role)
		for _, call := range []string{"count('{1}')", "ids('{1}')", "segments('{1}')", "count_none('{1}', 0, 9)"} {
			s.wantError(conn, "SELECT t_by_tag_"+call, "permission denied")
		}
		s.wantNoBitmaps(role)
	}
	s.MustExec("CALL t_by_tag.refresh()")
	s.exec(conn, "INSERT INTO t VALUES (1, 2)")
	s.wantError(conn, "SELECT t_by_tag.reread(2, 0, '{1}')", "permission denied")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
}

func TestLaterRowLevelSecurity(t *testing.T) {
	s := newDense(t, "GRANT pg_read_all_data TO APP")
	app := s.as(s.app)
	s.want(app, countBoth, "512")
	s.MustExec("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON t USING (id < 10)")
	s.want(app, countBoth, "5")
	s.want(app, "SELECT segment, bit_count(bits) FROM t_by_tag_segments('{1}')", "0|10")
	s.wantNoBitmaps(s.app)

	s.MustExec("ALTER TABLE t FORCE ROW LEVEL SECURITY")
	s.exec(app, "INSERT INTO t VALUES (1, 2)")
	s.want(s.as(s.owner), countBoth, "6")
	s.wantNoBitmaps(s.owner)
	s.MustExec("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
	s.wantRecovery()
}

func TestNewOwner(t *testing.T) {
	s := newDense(t, "")
	role := s.newRole()
	s.MustExec("ALTER TABLE t OWNER TO " + role)
	s.want(s.as(role), countBoth, "512")
	s.wantError(s.as(s.owner), countBoth, "permission denied")
	s.exec(s.as(role), someWrites)
	s.want(s.as(role), countBoth, s.value(s.Conn, bothTags))
	s.wantNoBitmaps(s.owner)
	s.MustExec("REASSIGN OWNED BY " + s.owner + " TO " + role)
	s.wantRecovery()
}

func TestADeleteLeavesNoValueBehind(t *testing.T) {
	s := newSite(t, "CREATE TABLE t (id int, tag varchar(20), PRIMARY KEY (tag, id))", allOf)
	s.MustExec("INSERT INTO t VALUES (1, 'common'), (2, 'common'), (777, 'common'), (777, 'secret')")
	s.migrate()
	s.MustExec("ANALYZE")
	s.exec(s.as(s.app), "BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM t WHERE id IN (2, 777); COMMIT")
	s.want(s.Conn, "SELECT tag, segment, position('1' IN sparse_bits), members FROM t_by_tag.stored", "common|0|2|1")
	s.want(s.Conn, "SELECT count(*) FROM pg_stats WHERE tablename = 'stored'", "0")
	if strings.Contains(s.MustDumpWith("--data-only"), "secret") {
		t.Error("the dump holds a deleted tag")
	}
}

func TestRenamesAreFollowed(t *testing.T) {
	s := newDense(t, "")
	s.MustExec(someWrites)
	want := s.value(s.Conn, countBoth)
	s.MustExec(`ALTER TABLE t RENAME id TO person; ALTER TABLE t RENAME tag TO label; ALTER TABLE t ADD tag text;
		ALTER TABLE t RENAME TO labels; ALTER SCHEMA public RENAME TO crm`)
	s.MustExec("INSERT INTO crm.labels SELECT n, 2, 'other' FROM generate_series(1, 99, 2) AS n WHERE n > 20")
	s.want(s.Conn, "SELECT crm.t_by_tag_count('{1,2}') - 40", want)
	s.MustExec("ALTER TABLE crm.labels DROP tag; UPDATE crm.labels SET label = 4 WHERE label = 3")
	s.MustExec("CALL t_by_tag.refresh()")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
}

func TestChangesThatBitmapsCannotFollowAreRefused(t *testing.T) {
	s := newDense(t, "")
	for _, change := range []string{
		"ALTER tag TYPE bigint", "ALTER id TYPE int USING -id", "DROP tag", "DROP CONSTRAINT t_pkey",
		"ALTER id DROP NOT NULL",
	} {
		s.wantError(s.Conn, "ALTER TABLE t "+change, "ERROR")
	}
}

func TestAKeyThatIsNotThePrimaryOne(t *testing.T) {
	const schema = "CREATE TABLE t (id int NOT NULL, tag int); CREATE UNIQUE INDEX pair ON t (id, tag)"
	s := newSite(t, schema, allOf)
	s.migrate()
	s.MustExec(someWrites)
	s.wantError(s.Conn, "DROP INDEX pair", "depend")
	s.MustExec("REINDEX INDEX CONCURRENTLY pair")
	s.wantError(s.Conn, "DROP INDEX pair", "depend")
	pgtest.Database(t).MustScript(s.MustDump())

	s.MustExec("ALTER TABLE t ALTER id DROP NOT NULL; INSERT INTO t VALUES (NULL, 1), (NULL, 2)")
	s.wantRight()
	s.MustExec("DELETE FROM t WHERE id IS NULL; ALTER TABLE t ALTER id SET NOT NULL")
	s.wantRecovery()
}

func TestWritesThatTheTriggersMiss(t *testing.T) {
	s := newDense(t, "")
	for _, change := range []string{
		"ALTER TABLE t DISABLE TRIGGER ALL;" + someWrites + "ALTER TABLE t ENABLE TRIGGER ALL",
		"DROP TRIGGER schemagen_delete ON t; DELETE FROM t WHERE id < 100",
		`CREATE TABLE parent (LIKE t); ALTER TABLE t INHERIT parent; DELETE FROM parent WHERE id < 200;
			ALTER TABLE t NO INHERIT parent`,
		"INSERT INTO t VALUES (1, 2); TRUNCATE t, t_by_tag.stored, t_by_tag.state",
		"TRUNCATE t",
	} {
		s.MustExec(change)
		s.wantRecovery()
	}
	s.MustExec("SET session_replication_role = replica;" + someWrites + "RESET session_replication_role")
	s.want(s.Conn, wrongBits("t_by_tag"), "t|0")
}

func TestRestores(t *testing.T) {
	source := newDense(t, "")
	for name, dumps := range map[string][][]string{
		"whole":             {nil},
		"schema, then data": {{"--schema-only"}, {"--data-only"}},
		"without triggers":  {{"--schema-only"}, {"--data-only", "--disable-triggers"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{DB: pgtest.Database(t), t: t}
			for _, options := range dumps {
				s.MustScript(source.MustDumpWith(options...))
			}
			s.wantRecovery()
		})
	}
}

// A restore can give every object the OID that it had before, so the saved state must also name the cluster.
func TestTheStateOfAnotherClusterIsNotTrusted(t *testing.T) {
	s := newDense(t, "")
	s.MustExec(`UPDATE t_by_tag.state SET fingerprint = replace(fingerprint, system_identifier::text, '7')
		FROM pg_control_system()`)
	s.wantRecovery()
}

func TestPublicationOfAllTables(t *testing.T) {
	const publication = "CREATE PUBLICATION everything FOR ALL TABLES"
	f := plan(t, membership+";"+publication, allOf)[0]
	if len(f.Steps) > 0 || !strings.Contains(f.Reason, "everything") {
		t.Errorf("want no steps, and the reason: %+v", f)
	}
	s := newSite(t, membership, allOf)
	s.MustExec(publication)
	before := s.MustDump()
	err := measure.Up(t.Context(), s.Conn, s.steps())
	if err == nil || !strings.Contains(err.Error(), "list its tables") || s.MustDump() != before {
		t.Errorf("a publication that the files lack must stop the migration with the remedy: %v", err)
	}
}

// Both sides have run the migrations, as they must for logical replication.
func TestSubscribers(t *testing.T) {
	for tables, trusted := range map[string]bool{"TABLE t": true, "ALL TABLES": false} {
		publisher, subscriber := newDense(t, ""), newSite(t, membership, allOf)
		subscriber.migrate()
		publisher.MustExec("CREATE PUBLICATION later FOR " + tables)
		// A subscription to the same server cannot make its own slot.
		publisher.MustExec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", subscriber.Name)
		subscriber.MustExec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION '%s' "+
			"PUBLICATION later WITH (create_slot = false)",
			subscriber.Name, publisher.URL()))
		const digest = "SELECT count(*), sum(hashtext(t::text)) FROM t"
		for _, write := range []string{"SELECT", someWrites, "CALL t_by_tag.refresh()", someWrites} {
			publisher.MustExec(write)
			subscriber.await(digest, publisher.value(publisher.Conn, digest))
			subscriber.wantRight()
		}
		subscriber.MustExec("DROP SUBSCRIPTION " + subscriber.Name)
		publisher.want(publisher.Conn, wrongBits("t_by_tag"), "t|0")
		if trusted {
			subscriber.want(subscriber.Conn, wrongBits("t_by_tag"), "t|0")
		} else {
			subscriber.wantRecovery()
		}
	}
}
