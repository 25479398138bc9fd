package partition_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"schemagen/internal/verify/measure"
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
				INSERT INTO fleet.readings (truck_id, ts, milage) SELECT 1, now() - n * interval '1 day', n FROM generate_series(1, 50) n;
				TRUNCATE fleet.audit; SET ROLE ` + role)
			before := db.MustDump()
			db.MustUp(steps)

			db.MustExec("SET ROLE part_app; INSERT INTO fleet.readings (truck_id, ts, milage) VALUES (1, now() + interval '5 years', 7)")
			expect(t, db, "SELECT id, serial_no, km FROM fleet.readings", "110|51|11.263")
			db.MustExec("SET ROLE " + role)
			expect(t, db, "SELECT count(*) > 0 FROM fleet.readings_make_partitions()", "t")
			expect(t, db, "SELECT count(*) FROM fleet.readings_default", "0")
			expect(t, db, "SELECT note FROM fleet.audit ORDER BY 1", "each_row each_statement")
			expect(t, db, "SELECT * FROM fleet.by_depot", "north|51")
			expect(t, db, "SELECT tablename FROM pg_publication_tables", "readings")
			expect(t, db, "SELECT conname, condeferred FROM pg_constraint WHERE conrelid = 'fleet.readings'::regclass AND condeferrable ORDER BY 1",
				"readings_moment_key|f readings_serial_key|t")
			expect(t, db, `SELECT DISTINCT relowner::regrole, relrowsecurity, relreplident, reloptions, (SELECT count(*) FROM pg_index WHERE indrelid = oid),
					has_any_column_privilege('part_outsider', oid, 'SELECT') OR has_any_column_privilege('part_auditor', oid, 'SELECT')
				FROM pg_class JOIN pg_inherits ON inhrelid = oid WHERE inhparent = 'fleet.readings'::regclass`,
				"part_owner|t|i|{fillfactor=90,autovacuum_vacuum_scale_factor=0.01}|8|f")
			expect(t, db, "SELECT has_table_privilege('part_outsider', 'fleet.readings', 'SELECT'), has_sequence_privilege('part_outsider', 'fleet.readings_id_seq', 'USAGE')", "f|f")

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
				INSERT INTO readings (truck_id, ts) VALUES (1, '-infinity'), (1, now()), (1, now() + interval '80 days'), (1, '2999-05-05'), (1, 'infinity')`)
			rows := db.MustRows("SELECT * FROM readings ORDER BY id")
			db.MustUp(steps)
			same(t, "rows", rows, db.MustRows("SELECT * FROM readings ORDER BY id"))
			expect(t, db, "SELECT tableoid::regclass FROM readings ORDER BY id",
				"readings_initial readings_initial readings_initial readings_p29990501 readings_default")
			db.MustExec("SET TimeZone = 'UTC'; SET DateStyle = 'ISO'")
			expect(t, db, `SELECT DISTINCT pg_get_expr(relpartbound, oid) ~ 'TO [(]''[0-9]{4}-..-01( 00:00:00([+]00)?)?''[)]' FROM pg_class
				WHERE relispartition AND relkind = 'r' AND relname <> 'readings_default'`, "t")
		})
	}
}

func TestTimeThatOnlyItsDomainKeepsFromBeingNull(t *testing.T) {
	p := project{workload: purge, schema: "CREATE DOMAIN moment AS timestamptz NOT NULL;" + strings.Replace(readings, "timestamptz NOT NULL", "moment", 1)}
	db, steps := p.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, now()), (1, '2999-01-01')")
	before := db.MustDump()
	db.MustUp(steps)
	expect(t, db, "SELECT tableoid::regclass FROM readings ORDER BY id", "readings_initial readings_p29990101")
	p.history = steps
	same(t, "steps of a second run", nil, stepsOf(p.plan(t)))
	db.MustDown(steps)
	same(t, "dump", before, db.MustDump())

	db.MustExec("ALTER DOMAIN moment DROP NOT NULL")
	refused(t, measure.Up(t.Context(), db.Conn, steps), "how nulls are kept out of ts")
}

func TestSwapLooksAgainAtWhatCameAfterTheFirstStep(t *testing.T) {
	for late, want := range map[string]string{
		"CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM readings": "materialized view totals",
		// To move the far row would delete it on the subscriber.
		"CREATE PUBLICATION feed FOR TABLE readings WITH (publish_via_partition_root)": "readings_partition_bound",
	} {
		db, steps := project{schema: readings, workload: purge}.load(t)
		db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, '2999-01-01')")
		swap := len(steps) - 2
		db.MustUp(steps[:swap])
		db.MustExec(late)
		refused(t, measure.Up(t.Context(), db.Conn, steps[swap:]), want)
	}
}

func TestManyFutureRowsStayInTheFirstPartition(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) SELECT 1, now() + n * interval '6 hours' FROM generate_series(1, 2000) n")
	db.MustUp(steps)
	expect(t, db, "SELECT tableoid::regclass, count(*) FROM readings GROUP BY 1", "readings_initial|2000")
}

func TestForcedRowSecurityHoldsForTheOwnerToo(t *testing.T) {
	db, steps := project{workload: purge, schema: readings + `ALTER TABLE readings ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY tenant ON readings USING (truck_id = current_setting('app.truck')::int) WITH CHECK (true);`}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1), (2); INSERT INTO readings (truck_id, ts) VALUES (1, now()), (2, now())")
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (2, '2999-01-01')")
	expect(t, db, "SELECT readings_make_partitions()", "public.readings_p29990101")
	expect(t, db, "SELECT * FROM readings_initial UNION ALL SELECT * FROM readings_p29990101", "")
	db.MustExec("SET app.truck = 1; SELECT FROM readings_drop_partitions('infinity')")
	db.MustDown(steps)
	db.MustExec("RESET ROLE")
	expect(t, db, "SELECT truck_id FROM readings", "2 2")
}

func TestStopsAtWhatTheFilesDoNotShow(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec("RESET ROLE")
	for surprise, want := range map[string]string{
		"CREATE TABLE notes (reading bigint REFERENCES readings)":                                              "notes_reading_fkey",
		"ALTER TABLE readings ADD previous bigint REFERENCES readings":                                         "readings_previous_fkey",
		"CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM readings":                                     "materialized view totals",
		"CREATE VIEW keyed AS SELECT id, milage FROM readings GROUP BY id":                                     "view keyed",
		"CREATE VIEW alone AS SELECT id FROM ONLY readings":                                                    "view alone",
		"CREATE FUNCTION one() RETURNS readings LANGUAGE sql AS 'TABLE readings'":                              "function one()",
		"CREATE FUNCTION total() RETURNS bigint RETURN (SELECT count(*) FROM readings)":                        "function total()",
		"CREATE TABLE copies (whole readings[])":                                                               "column whole",
		"CREATE VIEW theirs AS TABLE readings; SET LOCAL ROLE part_owner":                                      "another role's view theirs",
		"CREATE TABLE heir () INHERITS (readings)":                                                             "table heir",
		"CREATE POLICY seen ON trucks USING (id IN (SELECT truck_id FROM readings))":                           "policy seen",
		"CREATE RULE keep AS ON DELETE TO readings DO INSTEAD NOTHING":                                         "rule keep",
		"CREATE UNIQUE INDEX once ON readings (milage) INCLUDE (ts)":                                           "index once",
		"CREATE PUBLICATION everything FOR ALL TABLES":                                                         "publication everything",
		"ALTER TABLE readings ALTER ts DROP NOT NULL":                                                          "nullable ts",
		"ALTER TABLE readings SET UNLOGGED":                                                                    "plain, logged table",
		"CREATE TRIGGER quiet BEFORE UPDATE ON readings EXECUTE FUNCTION suppress_redundant_updates_trigger()": "trigger quiet",
	} {
		_, err := db.Conn.Exec(t.Context(), fmt.Sprintf("BEGIN; %s; %s", surprise, steps[0].Up))
		refused(t, err, want)
		db.MustExec("ROLLBACK")
	}

	db.MustExec("ALTER TABLE readings DROP CONSTRAINT readings_pkey, ADD PRIMARY KEY (truck_id, id)")
	refused(t, measure.Up(t.Context(), db.Conn, steps), "readings_pkey is not what the schema files say")
}

func TestCarriesWhatTheFilesDoNotShow(t *testing.T) {
	db, steps := project{schema: readings, workload: purge}.load(t)
	db.MustExec(`INSERT INTO trucks VALUES (1); ALTER TABLE readings ADD extra text; CREATE INDEX by_extra ON readings (extra);
		CREATE VIEW late AS SELECT * FROM readings; GRANT SELECT ON readings TO part_auditor`)
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings (truck_id, ts, extra) VALUES (1, '2999-01-01', 'x')")
	expect(t, db, "SELECT extra, has_table_privilege('part_auditor', 'readings', 'SELECT'), pg_get_indexdef('by_extra'::regclass) FROM late",
		"x|t|CREATE INDEX by_extra ON ONLY public.readings USING btree (extra)")
}

func TestSubscribersHearOnlyOfRealWrites(t *testing.T) {
	for _, scope := range []string{"TABLE readings", "ALL TABLES"} {
		t.Run(scope, func(t *testing.T) {
			db, steps := project{workload: purge, schema: readings + "RESET ROLE; CREATE PUBLICATION feed FOR " + scope + ";"}.load(t)
			db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, now())")
			db.MustExec("SELECT pg_create_logical_replication_slot('feed', 'pgoutput', true)")
			db.MustUp(steps)
			db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (1, '2999-01-01')")
			db.MustExec("SELECT readings_make_partitions()")
			db.MustDown(steps)
			db.MustExec("SET synchronous_commit = on; DELETE FROM readings WHERE id = 1")
			expect(t, db, `SELECT chr(get_byte(data, 0)) FROM pg_logical_slot_get_binary_changes('feed', NULL, NULL, 'proto_version', '1', 'publication_names', 'feed')
				WHERE chr(get_byte(data, 0)) IN ('I', 'U', 'D', 'T')`, "I D")
			db.MustExec("SELECT pg_drop_replication_slot('feed')")
		})
	}
}
