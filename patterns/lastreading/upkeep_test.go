package lastreading_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
)

// mustSettle makes writes until the view has nothing left to look up. A large statement always folds.
func mustSettle(t *testing.T, db *pgtest.DB, p *pipeline.Plan, when string) {
	t.Helper()
	mustAgree(t, db.Conn, p, when)
	for range 5 {
		db.MustExec(`INSERT INTO readings (truck_id, ts) SELECT n, '2026-02-27' FROM generate_series(1001, 1200) n ON CONFLICT DO NOTHING;
			DELETE FROM readings WHERE truck_id > 1000`)
		if staleCount(db) == "0" {
			mustAgree(t, db.Conn, p, when+", and a fold")
			return
		}
	}
	t.Fatalf("%s: %s entities stay stale", when, staleCount(db))
}

func TestEveryKindOfWrite(t *testing.T) {
	db, p := migrated(t, keyed, someReadings, latestRows)
	for _, write := range []string{
		`INSERT INTO readings (truck_id, ts) VALUES (1, '2026-02-28'), (1, '2025-01-01'), (2, '2025-01-01'), (30, '2025-01-01')`,
		`INSERT INTO readings (truck_id, ts) VALUES (1, '2026-02-28'), (3, '2026-02-28') ON CONFLICT (truck_id, ts) DO UPDATE SET milage = 7`,
		`UPDATE readings SET ts = '2024-01-01' WHERE truck_id = 1 AND ts = '2026-02-28'`,
		`UPDATE readings SET truck_id = 31 WHERE truck_id = 4`,
		`UPDATE readings SET milage = -milage`,
		`WITH gone AS (DELETE FROM readings WHERE truck_id = 5 RETURNING *) INSERT INTO readings SELECT id, 32, ts FROM gone`,
		`SAVEPOINT s; DELETE FROM readings WHERE truck_id = 6; ROLLBACK TO s; DELETE FROM readings WHERE truck_id = 7`,
		`SET LOCAL session_replication_role = replica; DELETE FROM readings WHERE truck_id = 8; UPDATE readings SET truck_id = 33 WHERE truck_id = 9`,
		`ALTER TABLE readings DISABLE TRIGGER readings_latest_delete; DELETE FROM readings WHERE truck_id = 10; ALTER TABLE readings ENABLE TRIGGER readings_latest_delete`,
		`ALTER TABLE readings DISABLE TRIGGER ALL; DELETE FROM readings WHERE truck_id = 11; ALTER TABLE readings ENABLE TRIGGER ALL; SELECT readings_latest_watch()`,
		`ALTER TABLE readings ADD FOREIGN KEY (truck_id) REFERENCES trucks ON DELETE CASCADE NOT VALID; DELETE FROM trucks WHERE id = 12; ALTER TABLE readings DROP CONSTRAINT readings_truck_id_fkey`,
		`DELETE FROM readings_latest_state; DELETE FROM readings_latest_rows WHERE truck_id = 13`,
		`TRUNCATE readings; INSERT INTO readings (truck_id, ts) VALUES (1, '2020-01-01')`,
		`SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE readings; INSERT INTO readings (truck_id, ts) SELECT generate_series(1, 200), now(); TRUNCATE readings`,
	} {
		db.MustExec("BEGIN;" + write + "; COMMIT")
		mustSettle(t, db, p, write)
	}
	_, err := db.Conn.PgConn().CopyFrom(t.Context(), strings.NewReader("1\t2026-02-02\n1\t2026-02-01\n"), `COPY readings (truck_id, ts) FROM STDIN`)
	must(t, err)
	mustSettle(t, db, p, "COPY")
}

func TestPartitionsOfOtherTools(t *testing.T) {
	db, p := migrated(t, partitioned, someReadings, latestRows)
	for _, change := range []string{
		`INSERT INTO february (truck_id, ts) VALUES (1, '2026-02-28'); DELETE FROM february WHERE truck_id = 2`,
		`UPDATE readings SET ts = '2026-01-01' WHERE truck_id = 3 AND ts >= '2026-02-01'`,
		`CREATE TABLE march PARTITION OF readings FOR VALUES FROM ('2026-03-01') TO ('2026-04-01')`,
		`INSERT INTO march (truck_id, ts) VALUES (4, '2026-03-02'), (5, '2026-03-02'); INSERT INTO readings (truck_id, ts) VALUES (6, '2026-03-02')`,
		`UPDATE march SET truck_id = 7 WHERE truck_id = 4`,
		`TRUNCATE march`,
		`SELECT readings_latest_watch(); INSERT INTO march (truck_id, ts) VALUES (8, '2026-03-02')`,
		`CREATE TABLE april (milage int, ts timestamptz NOT NULL, truck_id int NOT NULL, id int NOT NULL);
		 INSERT INTO april VALUES (1, '2026-04-02', 9, 9001), (1, '2026-04-02', 40, 9002);
		 ALTER TABLE readings ATTACH PARTITION april FOR VALUES FROM ('2026-04-01') TO ('2026-05-01')`,
		`DELETE FROM april WHERE truck_id = 9`,
		`ALTER TABLE readings DETACH PARTITION april; UPDATE april SET truck_id = 41;
		 ALTER TABLE readings ATTACH PARTITION april FOR VALUES FROM ('2026-04-01') TO ('2026-05-01')`,
		`ALTER TABLE readings DETACH PARTITION march CONCURRENTLY`,
		`DROP TABLE april`,
		`DROP TABLE january`,
	} {
		db.MustExec(change)
		mustSettle(t, db, p, change)
	}
	db.MustExec(`ALTER TABLE readings DISABLE TRIGGER readings_latest_delete; SELECT readings_latest_fold(); DELETE FROM readings WHERE truck_id = 10`)
	mustAgree(t, db.Conn, p, "while a trigger is off")
	// The detached partition still has its triggers.
	db.MustDown(stepsOf(p))
}

func TestWritersOfOneEntityDoNotMeet(t *testing.T) {
	const batch = `INSERT INTO readings (truck_id, ts) SELECT generate_series(1, 200), clock_timestamp();`
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"} {
		t.Run(level, func(t *testing.T) {
			db, p := migrated(t, keyed, someReadings, latestRows)
			first, second := db.Session(), db.Session()
			run := func(conn *pgx.Conn, sql string) {
				t.Helper()
				_, err := conn.Exec(t.Context(), "SET statement_timeout = '20s';"+sql)
				must(t, err)
			}
			// One goroutine runs both, so any wait would last for ever. The first folds early, and holds its locks.
			run(first, "BEGIN ISOLATION LEVEL "+level+"; SET CONSTRAINTS ALL IMMEDIATE;"+batch)
			run(second, "BEGIN ISOLATION LEVEL "+level+";"+batch+"COMMIT")
			run(second, "BEGIN ISOLATION LEVEL "+level+";"+batch)
			run(first, batch+"COMMIT")
			// The second now folds under a snapshot that is older than the last fold.
			run(second, batch+"COMMIT")
			mustAgree(t, db.Conn, p, "after both")
			run(first, "BEGIN ISOLATION LEVEL "+level+";"+batch+"COMMIT")
			if stale := staleCount(db); stale != "0" {
				t.Errorf("%s entities stay stale after a lone writer", stale)
			}
			mustAgree(t, db.Conn, p, "after a fold")
		})
	}
}

// A fold by the middle transaction would make it the pivot between the reader and the last writer.
func TestSerializableWriterDoesNotFoldBesideAReader(t *testing.T) {
	const begin = `BEGIN ISOLATION LEVEL SERIALIZABLE;`
	db, p := migrated(t, keyed, someReadings, latestRows)
	reader, folder, writer := db.Session(), db.Session(), db.Session()
	for _, turn := range []struct {
		conn *pgx.Conn
		sql  string
	}{
		{reader, begin + `SELECT count(*) FROM readings_latest`},
		{writer, begin + `INSERT INTO readings (truck_id, ts) VALUES (1, now())`},
		{folder, begin + `SET CONSTRAINTS ALL IMMEDIATE; INSERT INTO readings (truck_id, ts) SELECT generate_series(1, 200), clock_timestamp()`},
		{writer, `COMMIT`}, {folder, `COMMIT`}, {reader, `COMMIT`},
	} {
		_, err := turn.conn.Exec(t.Context(), turn.sql)
		must(t, err)
	}
	mustSettle(t, db, p, "after all three")
}

func TestDeleteUnderAnOldSnapshot(t *testing.T) {
	db, p := migrated(t, keyed, someReadings, latestRows)
	old := db.Session()
	_, err := old.Exec(t.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM trucks`)
	must(t, err)
	db.MustExec(`INSERT INTO readings (truck_id, ts) SELECT generate_series(1, 200), '2026-01-20 12:00'`)
	_, err = old.Exec(t.Context(), `DELETE FROM readings WHERE ts > '2026-01-20'; COMMIT`)
	must(t, err)
	mustSettle(t, db, p, "after the delete")
}

func TestBacklogBeyondOneFold(t *testing.T) {
	db, p := migrated(t, keyed, "", latestRows)
	db.MustExec(`ALTER TABLE readings_latest_requests DISABLE TRIGGER ALL;
		INSERT INTO readings (truck_id, ts) SELECT generate_series(1, 11000), now()`)
	folder := db.Session()
	for more, folds := true, 0; more; folds++ {
		must(t, folder.QueryRow(t.Context(), `SELECT readings_latest_fold()`).Scan(&more))
		if folds == 0 && staleCount(db) == "0" {
			t.Fatal("one fold took the whole backlog of another session")
		}
		if folds < 2 {
			mustAgree(t, db.Conn, p, "between folds")
		}
	}
	mustAgree(t, db.Conn, p, "at the end")
	if stale := staleCount(db); stale != "0" {
		t.Errorf("%s entities stay stale", stale)
	}
}

func TestCopiedColumnsCannotBeDropped(t *testing.T) {
	db, _ := migrated(t, keyed, someReadings, latestRows)
	if _, err := db.Conn.Exec(t.Context(), `ALTER TABLE readings DROP COLUMN milage`); err == nil {
		t.Error("the column was dropped from under the view")
	}
}
