package lastreading_test

import (
	"strings"
	"testing"

	"schemagen/internal/verify/measure"
)

func TestEveryKindOfWrite(t *testing.T) {
	for name, dialect := range map[string]option{"postgres": byDefault, "yugabyte": yugabyte} {
		t.Run(name, func(t *testing.T) {
			db, p := migrated(t, keyed, someReadings, latestRows, kept, dialect)
			for _, write := range []string{
				`INSERT INTO readings (truck_id, ts)
				 VALUES (1, '2026-02-28'), (1, '2025-01-01'), (2, '2025-01-01'), (30, '2025-01-01')`,
				`INSERT INTO readings (truck_id, ts) VALUES (1, '2026-02-28'), (3, '2026-02-28')
				 ON CONFLICT (truck_id, ts) DO UPDATE SET milage = 7`,
				`UPDATE readings SET ts = '2024-01-01' WHERE truck_id = 1 AND ts = '2026-02-28'`,
				`UPDATE readings SET truck_id = 31 WHERE truck_id = 4`,
				`UPDATE readings SET milage = -milage`,
				`WITH gone AS (DELETE FROM readings WHERE truck_id = 5 RETURNING *)
				 INSERT INTO readings SELECT id, 32, ts FROM gone`,
				`SAVEPOINT s; DELETE FROM readings WHERE truck_id = 6; ROLLBACK TO s;
				 DELETE FROM readings WHERE truck_id = 7`,
				`ALTER TABLE readings ADD FOREIGN KEY (truck_id) REFERENCES trucks ON DELETE CASCADE NOT VALID;
				 DELETE FROM trucks WHERE id = 12; ALTER TABLE readings DROP CONSTRAINT readings_truck_id_fkey`,
				`CREATE FUNCTION reject() RETURNS trigger LANGUAGE plpgsql AS
				   'BEGIN DELETE FROM readings WHERE id = NEW.id; RETURN NULL; END';
				 CREATE TRIGGER a AFTER INSERT ON readings FOR EACH ROW EXECUTE FUNCTION reject();
				 INSERT INTO readings (truck_id, ts) VALUES (13, now()); DROP TRIGGER a ON readings`,
			} {
				db.MustExec("BEGIN;" + write + "; COMMIT")
				mustUseCopy(t, db, p, write)
			}
			rows := strings.NewReader("1\t2027-02-02\n1\t2027-02-01\n")
			_, err := db.Conn.PgConn().CopyFrom(t.Context(), rows, `COPY readings (truck_id, ts) FROM STDIN`)
			must(t, err)
			mustUseCopy(t, db, p, "COPY")
			db.MustExec(`TRUNCATE readings; INSERT INTO readings (truck_id, ts) VALUES (1, '2020-01-01')`)
			mustRecover(t, db, p, "TRUNCATE")
		})
	}
}

func TestPartitionsOfOtherTools(t *testing.T) {
	db, p := migrated(t, partitioned, someReadings, latestRows, kept)
	changes := []string{
		`INSERT INTO february (truck_id, ts) VALUES (1, '2026-02-28'); DELETE FROM february WHERE truck_id = 2`,
		`UPDATE readings SET ts = '2026-01-01' WHERE truck_id = 3 AND ts >= '2026-02-01'`,
		`CREATE TABLE march PARTITION OF readings FOR VALUES FROM ('2026-03-01') TO ('2026-04-01');
		 INSERT INTO march (truck_id, ts) VALUES (4, '2026-03-02'), (5, '2026-03-02')`,
		`UPDATE march SET truck_id = 7 WHERE truck_id = 4`,
		`TRUNCATE march`,
		`CREATE TABLE april (milage int, ts timestamptz NOT NULL, truck_id int NOT NULL, id int NOT NULL);
		 INSERT INTO april VALUES (1, '2026-04-02', 9, 9001), (1, '2026-04-02', 40, 9002);
		 ALTER TABLE readings ATTACH PARTITION april FOR VALUES FROM ('2026-04-01') TO ('2026-05-01')`,
		`DELETE FROM april WHERE truck_id = 9; INSERT INTO readings (truck_id, ts) VALUES (6, '2026-04-02')`,
		`ALTER TABLE readings DETACH PARTITION april; UPDATE april SET truck_id = 41;
		 ALTER TABLE readings ATTACH PARTITION april FOR VALUES FROM ('2026-04-01') TO ('2026-05-01')`,
		`ALTER TABLE readings DETACH PARTITION march CONCURRENTLY`,
		`INSERT INTO march (truck_id, ts) VALUES (8, '2026-03-09')`,
		`DROP TABLE april`,
		`DROP TABLE january`,
	}
	for _, change := range changes {
		db.MustExec(change)
		mustRecover(t, db, p, change)
	}
	// The detached partition still has its triggers.
	db.MustDown(stepsOf(p))
}

func TestDeleteUnderAnOldSnapshotFailsAndCanBeRetried(t *testing.T) {
	db, p := migrated(t, keyed, someReadings, latestRows, kept)
	old := db.Session()
	_, err := old.Exec(t.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM trucks`)
	must(t, err)
	// This row is not the latest yet, but the delete would make it so without seeing it.
	db.MustExec(`INSERT INTO readings (truck_id, ts) VALUES (1, '2026-01-20 12:00')`)
	if _, err = old.Exec(t.Context(), `DELETE FROM readings WHERE ts > '2026-01-20'`); !isRetryable(err) {
		t.Fatalf("got %v, want a serialization failure", err)
	}
	mustUseCopy(t, db, p, "after the delete")
}

func isRetryable(err error) bool {
	return measure.SQLState(err) == "40001" || measure.SQLState(err) == "40P01"
}
