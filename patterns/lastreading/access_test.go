package lastreading_test

import (
	"strings"
	"testing"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
)

// withRoles returns a function that gives names such as @reader to roles of this database alone.
func withRoles(db *pgtest.DB, roles ...string) func(string) string {
	named := strings.NewReplacer("@", db.Name+"_").Replace
	for _, role := range roles {
		db.MustExec(named("CREATE ROLE @" + role))
	}
	return named
}

// mustSeeNothing tries every way to the copy's rows as a role.
func mustSeeNothing(t *testing.T, db *pgtest.DB, role string) {
	t.Helper()
	db.MustExec("SET ROLE " + role)
	defer db.MustExec("RESET ROLE")
	for _, source := range []string{
		"readings_latest", "readings_latest.stored", "readings_latest.marker", "readings_latest.all_latest()",
	} {
		if rows, err := measure.Fetch(t.Context(), db.Conn, "SELECT * FROM "+source); err == nil &&
			len(rows.Lines()) > 0 {
			t.Errorf("%s reads %s", role, source)
		}
	}
}

func TestGrantsAndRevokesTakeEffectAtOnce(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, loose, latestRows, kept)
	named := withRoles(db, "owner", "reader", "columns", "fewer", "writer", "stranger")
	db.MustExec(loose + someReadings + someNulls + named(`ALTER TABLE readings OWNER TO @owner;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO @stranger, PUBLIC;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO @stranger;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO @stranger;`))
	db.MustUp(stepsOf(p))
	db.MustExec(named(`GRANT SELECT ON readings TO @reader; GRANT INSERT ON readings TO @writer;
		GRANT SELECT (id, truck_id, ts, milage) ON readings TO @columns;
			GRANT SELECT (truck_id, ts) ON readings TO @fewer`))
	db.MustExec(`CALL readings_latest.refresh()`)
	db.MustExec(named(`SET ROLE @writer; INSERT INTO readings SELECT 5000 + n, n, now() FROM generate_series(1, 200) n;
		RESET ROLE`))
	mustUseCopy(t, db, p, "after a batch by a role that can only insert")
	for _, role := range []string{"@owner", "@reader", "@columns", "pg_read_all_data"} {
		db.MustExec(named("SET ROLE " + role))
		mustAgree(t, db.Conn, p, role)
	}
	db.MustExec(named(`RESET ROLE; REVOKE SELECT ON readings FROM @reader;
		REVOKE SELECT (milage) ON readings FROM @columns`))
	for _, role := range []string{"@reader", "@columns", "@fewer", "@writer", "@stranger"} {
		mustSeeNothing(t, db, named(role))
	}
}

func TestPreparedReadNoticesARevoke(t *testing.T) {
	db, _ := migrated(t, keyed, someReadings, latestRows, kept)
	named := withRoles(db, "reader")
	db.MustExec(named(`GRANT SELECT ON readings TO @reader`))
	reader := db.Session()
	_, err := reader.Exec(t.Context(), named(`SET ROLE @reader; PREPARE q AS TABLE readings_latest; EXECUTE q`))
	must(t, err)
	db.MustExec(named(`REVOKE SELECT ON readings FROM @reader`))
	if _, err := reader.Exec(t.Context(), `EXECUTE q`); measure.SQLState(err) != "42501" {
		t.Errorf("got %v, want permission denied", err)
	}
}

func TestLaterPoliciesApply(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, loose, latestRows, kept)
	named := withRoles(db, "owner", "reader")
	db.MustExec(loose + someReadings + someNulls + named(`ALTER TABLE readings OWNER TO @owner;
		GRANT SELECT, DELETE ON readings TO @reader`))
	db.MustUp(stepsOf(p))
	db.MustExec(`ALTER TABLE readings ENABLE ROW LEVEL SECURITY;
		CREATE POLICY early ON readings USING (milage < 20 AND truck_id < 5)`)
	for _, change := range []string{
		`DELETE FROM readings WHERE truck_id = 1`,
		`ALTER TABLE readings FORCE ROW LEVEL SECURITY`,
		`DELETE FROM readings WHERE truck_id = 2`,
		`ALTER TABLE readings NO FORCE ROW LEVEL SECURITY`,
	} {
		db.MustExec(change)
		for _, role := range []string{"@reader", "@owner", "pg_read_all_data", "NONE"} {
			db.MustExec(named("SET ROLE " + role))
			mustAgree(t, db.Conn, p, change+" as "+role)
		}
	}
	mustRecover(t, db, p, "once the owner is exempt again")
	db.MustExec(`SET ROLE pg_read_all_data`)
	if rows := db.MustRows(`TABLE readings_latest.stored`); len(rows) > 0 {
		t.Errorf("pg_read_all_data, to which the policy applies, reads %d stored rows", len(rows))
	}
}

func TestAnotherOwner(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, keyed, latestRows, kept)
	named := withRoles(db, "old", "new")
	db.MustExec(keyed + someReadings + named(`ALTER TABLE readings OWNER TO @old`))
	db.MustUp(stepsOf(p))
	db.MustExec(named(`ALTER TABLE readings OWNER TO @new; SET ROLE @old`))
	if _, err := db.Conn.Exec(t.Context(), `TABLE readings_latest`); err == nil {
		t.Error("the old owner reads the view")
	}
	db.MustExec(named(`SET ROLE @new`))
	throughChanges(t, db, p, `INSERT INTO readings (truck_id, ts) VALUES (1, now())`,
		`DELETE FROM readings WHERE id < 99`)
	db.MustExec(`RESET ROLE`)
	mustSeeNothing(t, db, named("@old"))
}

func TestOwnerWhoIsNoSuperuserCanMigrate(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, partitioned, latestRows, kept)
	named := withRoles(db, "owner")
	db.MustExec(named(`GRANT CREATE ON SCHEMA public TO @owner; GRANT CREATE ON DATABASE `+db.Name+` TO @owner;
		SET ROLE @owner;`) + partitioned + someReadings)
	db.MustUp(stepsOf(p))
	db.MustExec(`DELETE FROM readings WHERE milage > 40`)
	mustUseCopy(t, db, p, "as the owner")
	db.MustDown(stepsOf(p))
}

func TestDeletedValuesLeaveTheCopyAtOnce(t *testing.T) {
	for _, removal := range []string{
		`DELETE FROM readings WHERE truck_id = 7`,
		`UPDATE readings SET truck_id = 8, milage = 0 WHERE truck_id = 7`,
		`SET LOCAL session_replication_role = replica; DELETE FROM readings WHERE truck_id = 7`,
		`DELETE FROM february WHERE truck_id = 7; DELETE FROM january WHERE truck_id = 7`,
		`TRUNCATE february`,
	} {
		db, _ := migrated(t, partitioned, someReadings+`INSERT INTO readings VALUES (0, 7, '2026-02-28', 4711);`,
			latestRows, kept)
		db.MustExec("BEGIN;" + removal)
		if got := db.MustRows(`SELECT * FROM readings_latest.stored WHERE truck_id = 7
			OR milage = 4711`); len(got) > 0 {
			t.Errorf("after %s, the copy holds %v", removal, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, names := range [][4]string{
		{`"a $$ %s ""b'; --` + "\n" + `*/ <c> \ and so long that it must be clipped"`, `"e%1$s;'$body1$"`,
			`"t""` + "\n" + `"`, `"Select"`},
		{"stored", "e", "trusted", "look_up"}, {"state", "r", "t", "new"}, {"changed", "s", "l", "started"},
		{"latest", "gate", "source", "found"}, {"e", "changed", "c", "stored"},
	} {
		named := strings.NewReplacer(
			"TABLE_", `"s ""%;".`+names[0], "ENTITY", names[1], "TIME_", names[2], "VALUE_", names[3]).Replace
		schema := named(`CREATE SCHEMA "s ""%;";
			CREATE TABLE TABLE_ (ENTITY int, TIME_ date, VALUE_ int) PARTITION BY RANGE (TIME_);
			CREATE TABLE "p ""%$$" PARTITION OF TABLE_ DEFAULT;`)
		workload := named(`-- calls: 100000
			SELECT DISTINCT ON (ENTITY) * FROM TABLE_ ORDER BY ENTITY, TIME_ DESC, VALUE_`)
		bothFixes(t, func(t *testing.T, fix option) {
			db, p := pgtest.Database(t), plan(t, schema, workload, fix)
			db.MustExec(schema + named(`INSERT INTO TABLE_ VALUES (1, '2026-01-01', 1), (2, '2026-01-02', 2)`))
			before := db.MustDump()
			db.MustUp(stepsOf(p))
			mustRewriteAll(t, p)
			throughChanges(t, db, p,
				named(`INSERT INTO TABLE_ SELECT n % 7, '2026-02-01'::date + n % 5, n FROM generate_series(1, 200) n`),
				named(`INSERT INTO TABLE_ VALUES (1, '2026-03-01', 1)`),
				named(`SET LOCAL session_replication_role = replica; UPDATE TABLE_ SET ENTITY = 9 WHERE ENTITY = 1`),
				named(`TRUNCATE TABLE_`))
			db.MustDown(stepsOf(p))
			if db.MustDump() != before {
				t.Errorf("down left another schema for %s", names[0])
			}
		})
	}
}
