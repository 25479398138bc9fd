package lastreading_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

var dialects = []struct {
	option func(*config.Config)
	// role is a session_replication_role under which the dialect's row trigger fires.
	role string
}{{func(*config.Config) {}, "replica"}, {yugabyte, "origin"}}

// onPostgres returns a plan's steps without the clauses that only YugabyteDB knows.
func onPostgres(p *pipeline.Plan) []templates.Step {
	steps := stepsOf(p)
	for i := range steps {
		steps[i].Up, steps[i].Down = sqltext.Postgres(steps[i].Up), sqltext.Postgres(steps[i].Down)
	}
	return steps
}

func TestYugabyteUsesOnlyWhatItHas(t *testing.T) {
	p := plan(t, tied, latestRows, yugabyte, func(cfg *config.Config) { cfg.Allow = nil })
	if finding := p.Findings[0]; !finding.Held || !slices.Equal(finding.Hazards, []pattern.Hazard{pattern.WriteConflicts}) {
		t.Errorf("held: %t, hazards: %v", finding.Held, finding.Hazards)
	}
	sql := upSQL(p)
	for _, wanted := range []string{"FOR EACH ROW", "(truck_id HASH, ts DESC)", "PRIMARY KEY (truck_id HASH, tie ASC)"} {
		if !strings.Contains(sql, wanted) {
			t.Errorf("the SQL lacks %s", wanted)
		}
	}
	for _, refused := range []string{"REFERENCING", "CONSTRAINT TRIGGER", "ctid", "xmin", "fillfactor", "LOCK TABLE", "advisory", "WITH TIES"} {
		if strings.Contains(sql, refused) {
			t.Errorf("the SQL has %s", refused)
		}
	}
}

func TestYugabyteLogicOnPostgres(t *testing.T) {
	for name, c := range map[string]struct{ schema, data string }{"keyed": {keyed, ""}, "loose": {loose, someTies + someNulls}} {
		t.Run(name, func(t *testing.T) {
			db, p := pgtest.Database(t), plan(t, c.schema, spellings, yugabyte)
			db.MustExec(c.schema + someReadings + c.data)
			// DDL is not transactional there, so the step that creates everything may run twice.
			steps := onPostgres(p)
			db.MustUp(slices.Insert(steps, len(steps)-3, steps[len(steps)-4]))
			throughChanges(t, db, p,
				`INSERT INTO readings (truck_id, ts) VALUES (1, '2026-02-28'), (1, '2025-01-01'), (2, '2027-01-01'), (30, '2025-01-01');
				 UPDATE readings SET truck_id = 31 WHERE truck_id = 4; UPDATE readings SET ts = ts - interval '1 year' WHERE milage > 52;
				 DELETE FROM readings WHERE truck_id = 6 OR truck_id < 9 AND milage > 50`,
				`TRUNCATE readings; INSERT INTO readings (truck_id, ts) VALUES (1, '2020-01-01')`)
			if got := db.MustRows(`SELECT count(*) FROM readings_latest_state, readings_latest_rows WHERE layout = readings_latest_layout()`); got[0] != "1" {
				t.Errorf("%s rows are stored and in use, want 1", got[0])
			}
		})
	}
}

func TestYugabyteNoticesPartitions(t *testing.T) {
	db, p := pgtest.Database(t), plan(t, partitioned, latestRows, yugabyte)
	db.MustExec(partitioned + someReadings)
	db.MustUp(onPostgres(p))
	for _, change := range []string{
		`DELETE FROM february WHERE truck_id = 1`,
		`CREATE TABLE march (LIKE readings); INSERT INTO march VALUES (9001, 2, '2026-03-02');
		 ALTER TABLE readings ATTACH PARTITION march FOR VALUES FROM ('2026-03-01') TO ('2026-04-01')`,
		`TRUNCATE march`,
		`DROP TABLE february`,
	} {
		db.MustExec(change)
		mustAgree(t, db.Conn, p, change)
		db.MustExec(`CALL readings_latest_rebuild()`)
		mustAgree(t, db.Conn, p, change+", and a rebuild")
	}
}
