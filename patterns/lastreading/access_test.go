package lastreading_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/pgtest"
)

func TestRolesSeeNoMoreThanBefore(t *testing.T) {
	db := pgtest.Database(t)
	named := strings.NewReplacer("@", db.Name+"_").Replace
	db.MustExec(named(`
		CREATE ROLE @owner; CREATE ROLE @reader; CREATE ROLE @columns; CREATE ROLE @fewer; CREATE ROLE @writer; CREATE ROLE @stranger;` + loose + someReadings + `
		ALTER TABLE readings OWNER TO @owner;
		GRANT SELECT ON readings TO @reader;
		GRANT SELECT (id, truck_id, ts, milage) ON readings TO @columns;
		GRANT SELECT (truck_id, ts) ON readings TO @fewer;
		GRANT INSERT ON readings TO @writer;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO @stranger, PUBLIC;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO @stranger;`))
	before, p := db.MustDump(), plan(t, loose, latestRows)
	db.MustUp(stepsOf(p))

	db.MustExec(named(`SET ROLE @writer; INSERT INTO readings SELECT 5000 + n, n, now() FROM generate_series(1, 200) n; RESET ROLE`))
	if stale := staleCount(db); stale != "0" {
		t.Errorf("%s entities are stale after a batch by a role that can only insert", stale)
	}
	db.MustExec(`DELETE FROM readings_latest_state`)
	for _, role := range []string{"@owner", "@reader", "@columns", "pg_read_all_data"} {
		db.MustExec(named("SET ROLE " + role))
		mustAgree(t, db.Conn, p, role)
	}
	for _, role := range []string{"@fewer", "@writer", "@stranger"} {
		db.MustExec("RESET ROLE")
		open := db.MustRows(fmt.Sprintf(`
			SELECT relname FROM pg_class WHERE relname LIKE 'readings\_latest%%' AND relkind IN ('r', 'v')
			  AND (has_any_column_privilege('%[1]s', oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege('%[1]s', oid, 'DELETE, TRUNCATE'))
			UNION ALL SELECT proname FROM pg_proc WHERE proname LIKE 'readings\_latest%%' AND prosecdef AND has_function_privilege('%[1]s', oid, 'EXECUTE')`, named(role)))
		if len(open) > 0 {
			t.Errorf("%s may use %v", role, open)
		}
		db.MustExec(named("SET ROLE " + role))
		if _, err := db.Conn.Exec(t.Context(), `SELECT readings_latest_probe(ARRAY[ROW(1, NULL, NULL)]::readings_latest_marks[])`); err == nil {
			t.Errorf("%s can probe the table", role)
		}
	}

	db.MustExec(named(`RESET ROLE; SELECT readings_latest_fold();
		ALTER TABLE readings ENABLE ROW LEVEL SECURITY; CREATE POLICY early ON readings USING (milage < 20 AND truck_id < 5); SET ROLE @reader`))
	mustAgree(t, db.Conn, p, "under a policy that came later")
	db.MustExec(`RESET ROLE; DROP POLICY early ON readings; ALTER TABLE readings DISABLE ROW LEVEL SECURITY`)

	db.MustDown(stepsOf(p))
	if after := db.MustDump(); after != before {
		t.Errorf("down left another schema:\n%s", after)
	}
}

func TestOwnerWhoIsNoSuperuserCanMigrate(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, partitioned, latestRows)
	db.MustExec(fmt.Sprintf(`CREATE ROLE %[1]s; GRANT CREATE ON SCHEMA public TO %[1]s; SET ROLE %[1]s;`, db.Name+"_owner") + partitioned + someReadings)
	db.MustUp(stepsOf(p))
	db.MustExec(`DELETE FROM readings WHERE milage > 40`)
	mustSettle(t, db, p, "as the owner")
	db.MustDown(stepsOf(p))
}

func TestPublicationsDoNotTakeTheNewTables(t *testing.T) {
	db, p := migrated(t, keyed+`CREATE PUBLICATION everything FOR ALL TABLES;`, someReadings, latestRows)
	if got := db.MustRows(`SELECT tablename FROM pg_publication_tables ORDER BY 1`); !slices.Equal(got, []string{"readings", "trucks"}) {
		t.Errorf("published: %v", got)
	}
	mustSettle(t, db, p, "under a publication")
}

func TestPublicationThatTheFilesLack(t *testing.T) {
	db, p := migrated(t, keyed, someReadings+`CREATE PUBLICATION everything FOR ALL TABLES;`, latestRows)
	mustSettle(t, db, p, "under a publication")
}

func TestNamesStayText(t *testing.T) {
	for _, names := range [][4]string{
		{`"a $$ %s ""b'; --` + "\n" + `*/ <c> \ and so long that it must be clipped"`, `"e%1$s;'$body1$"`, `"t""` + "\n" + `"`, `"Select"`},
		{"due", "budget", "progress", "m"}, {"walk", "xact", "fresh", "tie"}, {"r", "loop", "marked", "new"}, {"changed", "shape", "sample", "taken"},
	} {
		named := strings.NewReplacer("TABLE_", `"s ""%;".`+names[0], "ENTITY", names[1], "TIME_", names[2], "VALUE_", names[3]).Replace
		schema := named(`CREATE SCHEMA "s ""%;"; CREATE TABLE TABLE_ (ENTITY int, TIME_ date, VALUE_ int) PARTITION BY RANGE (TIME_);
			CREATE TABLE "p ""%$$" PARTITION OF TABLE_ DEFAULT; GRANT SELECT ON TABLE_ TO PUBLIC;`)
		workload := named(`SELECT DISTINCT ON (ENTITY) * FROM TABLE_ WHERE TIME_ > '2000-01-01' ORDER BY ENTITY, TIME_ DESC, VALUE_`)
		for _, dialect := range dialects {
			db, p := pgtest.Database(t), plan(t, schema, workload, dialect.option)
			db.MustExec(schema + named(`INSERT INTO TABLE_ VALUES (1, '2026-01-01', 1), (2, '2026-01-02', 2)`))
			before := db.MustDump()
			db.MustUp(onPostgres(p))
			throughChanges(t, db, p,
				named(`INSERT INTO TABLE_ SELECT n % 7, '2026-02-01'::date + n % 5, n FROM generate_series(1, 200) n`),
				named(`SET LOCAL session_replication_role = `+dialect.role+`; UPDATE TABLE_ SET ENTITY = 9 WHERE ENTITY = 1`),
				named(`TRUNCATE TABLE_`))
			db.MustDown(onPostgres(p))
			if db.MustDump() != before {
				t.Errorf("down left another schema for %s", names[0])
			}
		}
	}
	mustHaveFolded(t)
}
