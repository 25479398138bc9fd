package lastreading_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"schemagen/internal/pgtest"
	"schemagen/internal/verify/measure"
)

const someWrites = `INSERT INTO readings (truck_id, ts) SELECT n, clock_timestamp() FROM generate_series(1, 40) n;
	DELETE FROM readings WHERE truck_id % 5 = 0; UPDATE readings SET milage = id WHERE truck_id % 3 = 0;`

func TestRenamesAreFollowed(t *testing.T) {
	db, p := migrated(t, keyed, someReadings, latestRows, kept)
	db.MustExec(`ALTER TABLE readings RENAME truck_id TO lorry; ALTER TABLE readings RENAME ts TO at;
		ALTER TABLE readings RENAME TO samples; CREATE SCHEMA fleet; ALTER TABLE samples SET SCHEMA fleet;
		ALTER SCHEMA fleet RENAME TO depot`)
	db.MustExec(strings.NewReplacer("readings", "depot.samples", "truck_id", "lorry", ", ts",
		", at").Replace(someWrites))
	db.MustExec(`ALTER TABLE depot.samples RENAME lorry TO truck_id; ALTER TABLE depot.samples RENAME at TO ts;
		ALTER TABLE depot.samples SET SCHEMA public; ALTER TABLE samples RENAME TO readings`)
	mustRecover(t, db, p, "after renames")

	// Like any view, it keeps to the column and not to its name.
	db.MustExec(`ALTER TABLE readings RENAME milage TO miles; ALTER TABLE readings ADD milage text;
		INSERT INTO readings (truck_id, ts, miles, milage) VALUES (1, 'infinity', 7, 'other')`)
	if got := db.MustRows(`SELECT milage FROM readings_latest WHERE truck_id = 1`); !slices.Equal(got, []string{"7"}) {
		t.Errorf("got %v", got)
	}
}

func TestChangesOfTheCopiedColumnsAreRefused(t *testing.T) {
	db, _ := migrated(t, keyed, someReadings, latestRows, kept)
	for _, change := range []string{"DROP milage", "ALTER truck_id TYPE bigint",
		"ALTER milage TYPE int USING -milage"} {
		if _, err := db.Conn.Exec(t.Context(), "ALTER TABLE readings "+change); err == nil {
			t.Errorf("%s was accepted", change)
		}
	}
}

func TestOtherChangesOfTheTable(t *testing.T) {
	// A descending loose scan itself stops at the first null, so its rewrite relies on NOT NULL as it does.
	descending := regexp.MustCompile(`WITH RECURSIVE[^;]*truck_id DESC[^;]*;`)
	db, p := migrated(t, keyed, someReadings, descending.ReplaceAllString(spellings, ""), kept)
	for _, change := range []string{
		`ALTER TABLE readings DROP CONSTRAINT readings_pkey;` + someTies,
		`ALTER TABLE readings ALTER truck_id DROP NOT NULL, ALTER ts DROP NOT NULL;` + someNulls,
		`ALTER TABLE readings ADD note float8 DEFAULT random()`,
		`ALTER TABLE readings ALTER note TYPE text`,
		`ALTER TABLE readings DROP note`,
		`VACUUM FULL readings`,
		`ALTER TABLE readings DISABLE TRIGGER ALL; DELETE FROM readings WHERE truck_id = 1;
		 ALTER TABLE readings ENABLE TRIGGER ALL`,
		`SET session_replication_role = replica; DELETE FROM readings WHERE truck_id = 2;
		 RESET session_replication_role`,
		`CREATE TABLE parent (LIKE readings); ALTER TABLE readings INHERIT parent;
		 DELETE FROM parent WHERE truck_id = 3;
		 ALTER TABLE readings NO INHERIT parent`,
		`INSERT INTO readings (truck_id, ts) VALUES (1, now());
		 TRUNCATE readings, trucks, readings_latest.stored, readings_latest.state;` + someReadings,
	} {
		db.MustExec(change)
		// The spellings with a star would return the added column too, which no view does.
		if !strings.Contains(change, " note ") {
			mustAgree(t, db.Conn, p, change)
			db.MustExec(`INSERT INTO readings (truck_id, ts) VALUES (4, clock_timestamp())`)
			mustRecover(t, db, p, change)
		}
	}
}

func TestRestores(t *testing.T) {
	source, p := migrated(t, partitioned, someReadings, latestRows, kept)
	for name, dumps := range map[string][][]string{
		"whole":             {nil},
		"schema, then data": {{"--schema-only"}, {"--data-only"}},
		"without triggers":  {{"--schema-only"}, {"--data-only", "--disable-triggers"}},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.Database(t)
			for _, options := range dumps {
				db.MustScript(source.MustDumpWith(options...))
			}
			if isCurrent(db) {
				t.Error("the restored copy is trusted")
			}
			throughChanges(t, db, p, `DELETE FROM readings WHERE milage > 40`)
			mustRecover(t, db, p, name)
		})
	}
}

func TestPublicationOfAllTables(t *testing.T) {
	const publication = `CREATE PUBLICATION everything FOR ALL TABLES;`
	if p := plan(t, keyed+publication, latestRows, kept); len(p.Findings) != 1 || len(stepsOf(p)) > 0 ||
		!strings.Contains(p.Findings[0].Reason, "publication everything") {
		t.Errorf("want only the rewrite, and the reason: %+v", p.Findings)
	}
	db := pgtest.Database(t)
	db.MustExec(keyed + publication)
	before := db.MustDump()
	err := measure.Up(t.Context(), db.Conn, stepsOf(plan(t, keyed, latestRows, kept)))
	if err == nil || !strings.Contains(err.Error(), "list its tables") || db.MustDump() != before {
		t.Errorf("a publication that the files lack must stop the migration with the remedy: %v", err)
	}
}

// Both sides have run the migrations, as they must for logical replication.
func TestSubscriberToALaterPublication(t *testing.T) {
	publisher, p := migrated(t, keyed, someReadings, latestRows, kept)
	subscriber, _ := migrated(t, keyed, "", latestRows, kept)
	publisher.MustExec(`CREATE PUBLICATION everything FOR ALL TABLES`)
	// A subscription to the same server cannot make its own slot.
	publisher.MustExec(`SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, subscriber.Name)
	subscriber.MustExec(fmt.Sprintf(`CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION everything
		WITH (create_slot = false)`,
		subscriber.Name, publisher.URL()))
	defer subscriber.MustExec(`DROP SUBSCRIPTION ` + subscriber.Name)

	const digest = `SELECT count(*), sum(hashtext(r::text)) FROM readings r`
	for _, write := range []string{`SELECT`, someWrites, `CALL readings_latest.refresh()`, someWrites,
		`TRUNCATE readings; INSERT INTO readings (truck_id, ts) VALUES (1, now())`, someWrites} {
		publisher.MustExec(write)
		mustAgree(t, publisher.Conn, p, "on the publisher, after "+write)
		for start := time.Now(); !slices.Equal(subscriber.MustRows(digest), publisher.MustRows(digest)); {
			if time.Sleep(20 * time.Millisecond); time.Since(start) > 2*time.Minute {
				t.Fatalf("the subscriber stopped after %s:\n%s", write, subscriber.Server.Log())
			}
		}
		mustAgree(t, subscriber.Conn, p, "on the subscriber, after "+write)
	}
	mustRecover(t, subscriber, p, "on the subscriber")
}
