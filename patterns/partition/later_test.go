package partition_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"schemagen/analyzer/quote"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
	"schemagen/templates"
)

// These tests apply a migration, and then do to the database what happens to it over the years.

func converted(t *testing.T, schema string) *pgtest.DB {
	t.Helper()
	db, steps := project{schema: readings + schema, workload: purge}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1); INSERT INTO readings (truck_id, ts) VALUES (1, now())")
	db.MustUp(steps)
	return db
}

// readable lists the table and those of its partitions that a role may read.
func readable(role string) string {
	return "SELECT relid FROM pg_partition_tree('readings') WHERE has_any_column_privilege('" + role +
		"', relid, 'SELECT')"
}

func TestLaterRevokeLeavesNoPartitionReadable(t *testing.T) {
	db := converted(t, `GRANT SELECT ON readings TO part_app; GRANT SELECT (ts) ON readings TO part_auditor;
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO part_app;`)
	db.MustExec("SELECT readings_make_partitions(6)")
	expect(t, db, readable("part_app"), "readings")
	db.MustExec("REVOKE SELECT ON readings FROM part_app, part_auditor; SELECT readings_make_partitions(7)")
	expect(t, db, readable("part_app"), "")
	expect(t, db, readable("part_auditor"), "")
}

func TestHelperRunsNothingForAnotherRole(t *testing.T) {
	db := converted(t, "GRANT ALL ON readings TO part_app;")
	db.MustExec("SET ROLE part_app")
	_, err := db.Conn.Exec(t.Context(), "SELECT readings_run_locked('{readings}', 'SELECT 1')")
	refused(t, err, "must be owner")
}

func TestUpkeepFollowsRenamesAndARestore(t *testing.T) {
	db := converted(t, "")
	db.MustExec(`RESET ROLE; ALTER TABLE readings RENAME ts TO taken_at; ALTER TABLE readings RENAME TO samples;
		ALTER SCHEMA public RENAME TO fleet; CREATE SCHEMA public`)
	dump := db.MustDump()
	restored := pgtest.Database(t)
	restored.MustScript(dump)
	for _, db := range []*pgtest.DB{db, restored} {
		expect(t, db, "SELECT count(*) FROM fleet.readings_make_partitions(5)", "2")
		db.MustExec("SELECT FROM fleet.readings_drop_partitions(now() + interval '3 months')")
		expect(t, db, "SELECT count(*), to_regclass('fleet.readings_initial') FROM fleet.samples", "0|NULL")
	}
	later := project{schema: dump, workload: "DELETE FROM fleet.samples WHERE taken_at < $1;"}.plan(t)
	same(t, "steps of a later run", nil, stepsOf(later))
	same(t, "rewrite", "SELECT FROM fleet.readings_drop_partitions($1)", later.Findings[0].Queries[0].Rewrite)
}

func TestUpkeepWorksForALaterOwner(t *testing.T) {
	db := converted(t, "")
	db.MustExec(`RESET ROLE; GRANT CREATE ON SCHEMA public TO part_app; GRANT REFERENCES ON trucks TO part_app;
		ALTER TABLE readings OWNER TO part_app; SET ROLE part_app`)
	made := db.MustRows("SELECT readings_make_partitions(4)")[0]
	expect(t, db, "SELECT has_table_privilege('part_owner', '"+made+"', 'SELECT')", "f")
	db.MustExec("SELECT FROM readings_drop_partitions(now() + interval '3 months')")
	expect(t, db, "SELECT count(*) FROM readings", "0")
}

func TestPurgeKeepsToALaterPolicy(t *testing.T) {
	db := converted(t, "")
	db.MustExec(`ALTER TABLE readings ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY other_trucks ON readings USING (truck_id > 1);
		SELECT FROM readings_drop_partitions('infinity'); RESET ROLE`)
	expect(t, db, "SELECT count(*) FROM readings", "1")
}

// subscribe returns a database that has the schema and follows the publication "feed".
func subscribe(t *testing.T, publisher *pgtest.DB, schema string) *pgtest.DB {
	t.Helper()
	db, slot := pgtest.Database(t), publisher.Conn.Config().Database
	db.MustExec(schema)
	publisher.MustExec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	db.MustExec("CREATE SUBSCRIPTION follower CONNECTION " + quote.Literal(publisher.URL()) +
		" PUBLICATION feed WITH (create_slot = false, copy_data = false, slot_name = " + quote.Literal(slot) + ")")
	t.Cleanup(func() { must(t, db.Exec(context.Background(), "DROP SUBSCRIPTION follower")) })
	return db
}

func eventually(t *testing.T, db *pgtest.DB, sql, want string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if strings.Join(db.MustRows(sql), " ") == want {
			return
		}
	}
	expect(t, db, sql, want)
}

func TestSubscriberFollowsConversionAndPurge(t *testing.T) {
	const schema = "CREATE TABLE readings (id int, ts timestamptz, PRIMARY KEY (id, ts));"
	for _, scope := range []string{"TABLE readings", "ALL TABLES"} {
		t.Run(scope, func(t *testing.T) {
			db, steps := project{schema: schema + "RESET ROLE; CREATE PUBLICATION feed FOR " + scope,
				workload: purge}.load(t)
			subscriber := subscribe(t, db, schema)
			db.MustExec("SET synchronous_commit = on; INSERT INTO readings VALUES (1, now())")
			db.MustUp(steps)
			db.MustExec("INSERT INTO readings " +
				"VALUES (2, now() + interval '2 months'), (3, now() + interval '9 months')")
			eventually(t, subscriber, "SELECT id FROM readings ORDER BY 1", "1 2 3")
			db.MustExec("SELECT FROM readings_drop_partitions(now() + interval '8 months')")
			eventually(t, subscriber, "SELECT id FROM readings", "3")
			db.MustExec("SELECT FROM readings_drop_partitions(now() + interval '8 months', local_only => true)")
			expect(t, db, partitionNames, "readings_default")
		})
	}
}

func TestLaterPublicationOfEachPartition(t *testing.T) {
	db, steps := project{schema: monthly, workload: purge + window, defaults: true}.load(t)
	db.MustUp(steps)
	db.MustExec("RESET ROLE; SET synchronous_commit = on; CREATE PUBLICATION feed FOR ALL TABLES")
	subscriber := subscribe(t, db, monthly)
	db.MustExec("INSERT INTO readings VALUES (1, '2026-01-10')")
	eventually(t, subscriber, "SELECT count(*) FROM readings", "1")

	_, err := db.Conn.Exec(t.Context(), "SELECT readings_make_partitions()")
	refused(t, err, "subscribers would not know")
	db.MustExec("SELECT FROM readings_drop_partitions(now())")
	eventually(t, subscriber, "SELECT count(*) FROM readings", "0")
}

func TestUpkeepOfVersion1IsReplacedAndNotDoubled(t *testing.T) {
	for name, schedule := range map[string]string{"converted": "3|t|f", "supplied": "8|f|t"} {
		t.Run(name, func(t *testing.T) {
			folder := "golden/testdata/partition/version1-" + name
			p := project{schema: testkit.Read(t, folder+"/schema.sql"), workload: purge + window}
			migrations, _ := fs.Glob(os.DirFS(testkit.Root(t)), folder+"/migrations/*.up.sql")
			for _, path := range migrations {
				p.history = append(p.history, templates.Step{Up: testkit.Read(t, path)})
			}
			db, steps := p.load(t)
			for _, step := range p.history {
				db.MustExec(step.Up)
			}
			before := db.MustDump()
			reformatted := strings.ReplaceAll(before, "inhparent = ", "inhparent  =\n")
			for _, p := range []project{p, {schema: reformatted, workload: p.workload}} {
				p.defaults = true
				findings := p.plan(t).Findings
				if len(findings) != 1 || !findings[0].Held || !strings.HasPrefix(findings[0].Title, "upgrade") {
					t.Fatalf("want only the held upgrade, got %+v", findings)
				}
			}

			db.MustUp(steps)
			expect(t, db, `SELECT substring(pg_get_function_arguments(oid) FROM 'DEFAULT (\d+)'),
				prosrc ~ '1 month', prosrc ~ '1 week' FROM pg_proc WHERE proname = 'readings_make_partitions'`,
				schedule)
			db.MustExec("BEGIN")
			ahead, _, _ := strings.Cut(schedule, "|")
			expect(t, db, fmt.Sprintf("SELECT count(*) FROM readings_make_partitions(%s + 1)", ahead), "1")
			db.MustExec("SELECT FROM readings_drop_partitions('infinity')")
			expect(t, db, partitionNames, "readings_default")
			db.MustExec("ROLLBACK")
			p.history = append(p.history, steps...)
			same(t, "steps after the upgrade", nil, stepsOf(p.plan(t)))
			db.MustDown(steps)
			same(t, "dump", before, db.MustDump())
		})
	}
}
