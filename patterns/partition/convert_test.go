package partition_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

func dependents(t *testing.T) project {
	t.Helper()
	schema, err := os.ReadFile("testdata/dependents.sql")
	must(t, err)
	return project{schema: string(schema), workload: "DELETE FROM fleet.readings WHERE ts < $1;"}
}

func TestCarriesEveryDependentThereAndBack(t *testing.T) {
	for _, role := range []string{"part_owner", "NONE"} {
		t.Run(role, func(t *testing.T) {
			db, steps := dependents(t).load(t)
			db.MustExec(`INSERT INTO fleet.trucks VALUES (1);
				INSERT INTO fleet.readings (truck_id, ts, milage) SELECT 1, now() - n * interval '1 day', n
				FROM generate_series(1, 50) n;
				TRUNCATE fleet.audit; SET ROLE ` + role)
			before := db.MustDump()
			db.MustUp(steps)

			db.MustExec("SET ROLE part_app; INSERT INTO fleet.readings (truck_id, ts, milage) " +
				"VALUES (1, now() + interval '5 years', 7)")
			expect(t, db, "SELECT id, serial_no, km FROM fleet.readings", "110|51|11.263")
			db.MustExec("SET ROLE " + role)
			expect(t, db, "SELECT count(*) > 0 FROM fleet.readings_make_partitions(5)", "t")
			expect(t, db, "SELECT count(*) FROM fleet.readings_default", "1")
			expect(t, db, "SELECT note FROM fleet.audit ORDER BY 1", "each_row each_statement")
			expect(t, db, "SELECT * FROM fleet.by_depot", "north|51")
			expect(t, db, "SELECT tablename FROM pg_publication_tables", "readings")
			expect(t, db, "SELECT conname, condeferred FROM pg_constraint WHERE conrelid = 'fleet.readings'::regclass "+
				"AND condeferrable ORDER BY 1",
				"readings_moment_key|f readings_serial_key|t")
			expect(t, db, `SELECT DISTINCT relowner::regrole, relrowsecurity, relreplident, reloptions,
					(SELECT count(*) FROM pg_index WHERE indrelid = oid),
					has_any_column_privilege('part_outsider', oid, 'SELECT')
					OR has_any_column_privilege('part_auditor', oid, 'SELECT')
				FROM pg_class JOIN pg_inherits ON inhrelid = oid WHERE inhparent = 'fleet.readings'::regclass`,
				"part_owner|t|i|{fillfactor=90,autovacuum_vacuum_scale_factor=0.01}|8|f")
			expect(t, db, "SELECT has_table_privilege('part_outsider', 'fleet.readings', 'SELECT'), "+
				"has_sequence_privilege('part_outsider', 'fleet.readings_id_seq', 'USAGE')", "f|f")

			rows := db.MustRows("SELECT * FROM fleet.readings ORDER BY id")
			db.MustExec("SELECT FROM fleet.readings_drop_partitions('2000-01-01')")
			db.MustDown(steps)
			same(t, "dump", before, db.MustDump())
			same(t, "rows", rows, db.MustRows("SELECT * FROM fleet.readings ORDER BY id"))
			expect(t, db, "INSERT INTO fleet.readings (truck_id) VALUES (1) RETURNING id, serial_no", "112|52")
		})
	}
}

func TestEveryPrefixIsUndone(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	before := db.MustDump()
	for i := range steps {
		db.MustUp(steps[:i])
		db.MustDown(steps[:i])
	}
	db.MustUp(steps)
	// The first partition may be long gone by the time of a rollback.
	db.MustExec("SELECT FROM readings_drop_partitions('infinity')")
	db.MustDown(steps)
	same(t, "dump", before, db.MustDump())
}

func TestSettlesOnADumpOfItsOwnWork(t *testing.T) {
	p := project{schema: readings, workload: purge + window}
	db, steps := p.load(t)
	db.MustUp(steps)
	p.schema = db.MustDump()
	same(t, "steps for the dump", nil, stepsOf(p.plan(t)))
	p.history = steps
	same(t, "steps for the dump beside its migrations", nil, stepsOf(p.plan(t)))
}

func TestRowsFromTheFuture(t *testing.T) {
	for _, columnType := range []string{"timestamptz", "timestamp", "date", "moment"} {
		t.Run(columnType, func(t *testing.T) {
			schema := "CREATE DOMAIN moment AS timestamptz; " + strings.Replace(readings, "timestamptz", columnType, 1)
			db, steps := project{schema: schema, workload: purge}.load(t)
			db.MustExec(`SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; INSERT INTO trucks VALUES (1);
				INSERT INTO readings (truck_id, ts)
				VALUES (1, '-infinity'), (1, now()), (1, now() + interval '80 days')`)
			rows := db.MustRows("SELECT * FROM readings ORDER BY id")
			db.MustUp(steps)
			same(t, "rows", rows, db.MustRows("SELECT * FROM readings ORDER BY id"))
			db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (1, '2999-05-05'), (1, 'infinity')")
			db.MustExec("SELECT readings_make_partitions(6)")
			expect(t, db, "SELECT tableoid::regclass FROM readings ORDER BY id",
				"readings_initial readings_initial readings_initial readings_default readings_default")
			db.MustExec("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'")
			expect(t, db, `SELECT DISTINCT pg_get_expr(relpartbound, oid)
					~ 'TO [(]''[0-9]{4}-..-01( 00:00:00([+]00)?)?''[)]' FROM pg_class
				WHERE relispartition AND relkind = 'r' AND relname <> 'readings_default'`, "t")
		})
	}
}

func TestTimeThatOnlyItsDomainKeepsFromBeingNull(t *testing.T) {
	p := project{workload: purge, schema: "CREATE DOMAIN moment AS timestamptz NOT NULL;" +
		strings.Replace(readings, "timestamptz NOT NULL", "moment", 1)}
	db, steps := p.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) " +
		"VALUES (1, now()), (1, '2999-01-01')")
	before := db.MustDump()
	db.MustUp(steps)
	expect(t, db, "SELECT tableoid::regclass FROM readings ORDER BY id", "readings_initial readings_initial")
	p.history = steps
	same(t, "steps of a second run", nil, stepsOf(p.plan(t)))
	db.MustDown(steps)
	same(t, "dump", before, db.MustDump())
}

// trialOf returns the number of the step that tries the swap.
func trialOf(steps []templates.Step) int {
	return slices.IndexFunc(steps, func(step templates.Step) bool { return strings.Contains(step.Up, "trial => true") })
}

func TestSwapLooksAgainAtWhatCameAfterTheTrial(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	next := trialOf(steps) + 1
	db.MustUp(steps[:next])
	db.MustExec("CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM readings")
	refused(t, measure.Up(t.Context(), db.Conn, steps[next:]), "materialized view totals")
}

func TestRowDatedInfinityStopsItBeforeAnyWriteIsRefused(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, 'infinity')")
	refused(t, measure.Up(t.Context(), db.Conn, steps), "dated infinity")
	db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (1, '2999-01-01')")
}

// The server prints these lists in one form, and reads that back as another.
func TestPlannedFromADumpAndNoStepReadsTheTableUnderALock(t *testing.T) {
	const schema = `CREATE TABLE readings (id int, ts timestamptz NOT NULL, kind varchar(9) CHECK (kind IN ('a', 'b')));
		CREATE INDEX ON readings (ts) WHERE kind IN ('a', 'b') AND id BETWEEN 1 AND 9;
		CREATE UNIQUE INDEX ON readings (id) WHERE kind IN ('a', 'c');
		CREATE POLICY listed ON readings USING (id BETWEEN 1 AND 9 AND kind IN ('a', 'b'));
		CREATE VIEW listed AS SELECT id FROM readings WHERE kind IN ('a', 'b');`
	db, _ := project{schema: schema, workload: purge}.load(t)
	db.MustExec("INSERT INTO readings SELECT n, now() - n * interval '1 hour', 'a' FROM generate_series(1, 999) n; " +
		"ANALYZE")
	locks, err := measure.UpWatched(t.Context(), db.Conn,
		stepsOf(project{schema: db.MustDump(), workload: purge}.plan(t)))
	must(t, err)
	same(t, "read under a lock", nil, locks.Stalled)
	expect(t, db, "SELECT count(*) FROM pg_index WHERE indrelid = 'readings_initial'::regclass", "2")
}

func TestManyFutureRowsStayInTheFirstPartition(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) " +
		"SELECT 1, now() + n * interval '6 hours' FROM generate_series(1, 2000) n")
	db.MustUp(steps)
	expect(t, db, "SELECT tableoid::regclass, count(*) FROM readings GROUP BY 1", "readings_initial|2000")
}

func TestForcedRowSecurityHoldsForTheOwnerToo(t *testing.T) {
	db, steps := project{workload: purge,
		schema: readings + `ALTER TABLE readings ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY tenant ON readings USING (truck_id = current_setting('app.truck')::int)
		WITH CHECK (true);`}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1), (2); INSERT INTO readings (truck_id, ts) VALUES (1, now()), (2, now())")
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (2, '2999-01-01')")
	expect(t, db, "SELECT * FROM readings_initial UNION ALL SELECT * FROM readings_default", "")
	db.MustExec("SET app.truck = 1; SELECT FROM readings_drop_partitions('infinity')")
	db.MustDown(steps)
	db.MustExec("RESET ROLE")
	expect(t, db, "SELECT truck_id FROM readings", "2 2")
}

func TestStopsAtWhatTheFilesDoNotShow(t *testing.T) {
	db, steps := project{workload: purge, schema: readings + trigger("AFTER INSERT", "PERFORM 1") +
		"CREATE POLICY known ON readings USING (true); CREATE INDEX by_truck ON readings (truck_id);"}.load(t)
	db.MustUp(steps[:trialOf(steps)])
	db.MustExec("RESET ROLE")
	for _, c := range []struct{ surprise, want string }{
		{"CREATE TABLE notes (reading bigint REFERENCES readings)", "other objects depend on it"},
		{"CREATE VIEW keyed AS SELECT id, milage FROM readings GROUP BY id", "other objects depend on it"},
		{"CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM readings", "materialized view totals"},
		{"CREATE VIEW late AS SELECT id FROM readings", "view late"},
		{"CREATE FUNCTION one() RETURNS readings LANGUAGE sql AS 'TABLE readings'", "function one()"},
		{"CREATE FUNCTION total() RETURNS bigint RETURN (SELECT count(*) FROM readings)", "function total()"},
		{"CREATE TABLE copies (whole readings[])", "table copies"},
		{"CREATE TABLE heir () INHERITS (readings)", "table heir"},
		{"CREATE TABLE base (); ALTER TABLE readings INHERIT base", "depends on table base"},
		{"CREATE POLICY seen ON trucks USING (id IN (SELECT truck_id FROM readings))", "policy seen"},
		{"ALTER POLICY known ON readings USING (truck_id = 1)", "truck_id = 1"},
		{"ALTER POLICY known ON readings TO part_app", "part_app"},
		{"ALTER TABLE readings ENABLE ROW LEVEL SECURITY", "row security=t"},
		{"CREATE RULE keep AS ON DELETE TO readings DO INSTEAD NOTHING", "rule keep"},
		{"CREATE UNIQUE INDEX once ON readings (milage) INCLUDE (ts)", "INDEX once"},
		{"DROP INDEX by_truck; CREATE INDEX by_truck ON readings (milage)", "btree (milage)"},
		{"DROP INDEX by_truck", "by_truck"},
		{"ALTER TABLE readings DROP CONSTRAINT readings_pkey, ADD PRIMARY KEY (truck_id, id)", "(truck_id, id)"},
		{"ALTER TABLE readings DROP CONSTRAINT readings_truck_id_fkey", "FOREIGN KEY"},
		{"ALTER TABLE readings ADD CHECK (milage > 0) NOT VALID", "NOT VALID"},
		{"ALTER TABLE readings ADD n int GENERATED ALWAYS AS IDENTITY", "identity=a"},
		{"CREATE PUBLICATION everything FOR ALL TABLES", "everything"},
		{"ALTER TABLE readings ALTER ts DROP NOT NULL", "ts is nullable"},
		{"ALTER TABLE readings SET UNLOGGED", "persistence=u"},
		{"ALTER TABLE readings DISABLE TRIGGER tg", "enabled=D"},
		{"CREATE TRIGGER quiet BEFORE UPDATE ON readings EXECUTE FUNCTION f()", "trigger quiet"},
		{"GRANT SELECT ON readings TO part_app WITH GRANT OPTION; SET LOCAL ROLE part_app;" +
			"GRANT SELECT ON readings TO part_auditor; SET LOCAL ROLE part_owner", "dependent privileges exist"},
	} {
		_, err := db.Conn.Exec(t.Context(), fmt.Sprintf("BEGIN; %s; %s", c.surprise, steps[trialOf(steps)].Up))
		refused(t, err, c.want)
		db.MustExec("ROLLBACK")
	}
}

func TestCarriesColumnsGrantsAndCommentsThatTheFilesDoNotShow(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec(`INSERT INTO trucks VALUES (1); ALTER TABLE readings ADD extra text;
		COMMENT ON TABLE readings IS 'raw'; GRANT SELECT ON readings TO part_auditor`)
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings (truck_id, ts, extra) VALUES (1, '2999-01-01', 'x'); SET ROLE part_auditor")
	expect(t, db, "SELECT extra, obj_description('readings'::regclass) FROM readings", "x|raw")
}

func TestSubscribersHearOnlyOfRealWrites(t *testing.T) {
	for _, scope := range []string{"TABLE readings", "ALL TABLES"} {
		t.Run(scope, func(t *testing.T) {
			db, steps := project{workload: purge, schema: readings + "RESET ROLE; CREATE PUBLICATION feed FOR " +
				scope + ";"}.load(t)
			db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, now())")
			db.MustExec("SELECT pg_create_logical_replication_slot('feed', 'pgoutput', true)")
			db.MustUp(steps)
			db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (1, '2999-01-01')")
			db.MustExec("SELECT readings_make_partitions()")
			db.MustDown(steps)
			db.MustExec("SET synchronous_commit = on; DELETE FROM readings WHERE id = 1")
			expect(t, db, `SELECT chr(get_byte(data, 0)) FROM pg_logical_slot_get_binary_changes('feed', NULL, NULL,
				'proto_version', '1', 'publication_names', 'feed')
				WHERE chr(get_byte(data, 0)) IN ('I', 'U', 'D', 'T')`, "I D")
			db.MustExec("SELECT pg_drop_replication_slot('feed')")
		})
	}
}
