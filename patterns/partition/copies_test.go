package partition_test

import (
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/config"
)

const latest = "-- calls: 100000\nSELECT DISTINCT ON (truck_id) truck_id, ts, milage FROM readings " +
	"ORDER BY truck_id, ts DESC;\n"

var withLatest = config.Config{Only: []string{"last-reading"}}

func TestUpkeepKeepsACopyCurrentAndFreeOfPurgedRows(t *testing.T) {
	db, steps := project{schema: readings, workload: purge + latest, cfg: withLatest}.load(t)
	db.MustExec("INSERT INTO trucks VALUES (1), (2); INSERT INTO readings (truck_id, ts) VALUES (1, now())")
	db.MustUp(steps)
	schema := db.MustRows("SELECT pronamespace::regnamespace FROM pg_proc WHERE proname = 'keep'")[0]
	stored := fmt.Sprintf("SELECT truck_id, %s.fingerprint() IN (TABLE %[1]s.state) FROM %[1]s.stored ORDER BY 1",
		schema)

	db.MustExec("SELECT readings_make_partitions(6)")
	db.MustExec("INSERT INTO readings (truck_id, ts) VALUES (2, now() + interval '5 months')")
	expect(t, db, stored, "1|t 2|t")
	db.MustExec("SELECT FROM readings_drop_partitions(now() + interval '3 months')")
	expect(t, db, "SELECT to_regclass('readings_initial')", "NULL")
	expect(t, db, stored, "2|t")
}

func TestTableWithACopyIsNotConverted(t *testing.T) {
	history := stepsOf(project{schema: readings, workload: latest, cfg: withLatest}.plan(t))
	findings := project{schema: readings, workload: purge, history: history}.plan(t).Findings
	if len(findings) != 1 || len(findings[0].Steps) > 0 ||
		!strings.Contains(findings[0].Message, "last-reading has derived") {
		t.Errorf("want advice that names the copy, got %+v", findings)
	}
}
