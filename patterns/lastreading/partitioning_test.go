package lastreading_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
)

func only(patterns ...string) func(*config.Config) {
	return func(cfg *config.Config) { cfg.Only = patterns }
}

func TestWithRangePartitionInEitherOrder(t *testing.T) {
	const (
		schema   = tied + `CREATE INDEX ON readings (truck_id, ts);`
		workload = latestRows + `; DELETE FROM readings WHERE ts < now() - interval '1 year';`
	)
	for name, runs := range map[string][][]string{
		"at once":          {{"range-partition", "last-reading"}},
		"partitions first": {{"range-partition"}, {"last-reading"}},
		"partitions later": {{"last-reading"}, {"range-partition"}},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.Database(t)
			db.MustExec(schema + someReadings + `INSERT INTO readings (truck_id, ts) VALUES (21, '2020-01-01'), (22, now() + interval '9 years')`)
			crowd := startCrowd(t, db, 1, []string{"readings"}, mixedLevels...)
			before, applied := db.MustDump(), schema
			var plans []*pipeline.Plan
			for _, patterns := range runs {
				p := plan(t, applied, workload, only(patterns...))
				crowd.until(t, 5, func() {})
				db.MustUp(stepsOf(p))
				applied, plans = applied+upSQL(p), append(plans, p)
			}
			crowd.until(t, 20, func() { mustMatchTable(t, db.Conn) })
			crowd.finish(t, db)

			settled := plan(t, applied, workload, only("range-partition", "last-reading"))
			if len(stepsOf(settled)) > 0 {
				t.Errorf("a later run has steps:\n%s", upSQL(settled))
			}
			settled.Findings = slices.DeleteFunc(settled.Findings, func(f pipeline.Finding) bool { return f.Pattern != "last-reading" })
			for _, upkeep := range []string{
				`INSERT INTO readings (truck_id, ts) VALUES (23, now() + interval '6 months')`,
				`SELECT readings_make_partitions(8)`,
				`DELETE FROM readings WHERE truck_id = 23; INSERT INTO readings_default (truck_id, ts) VALUES (24, now() + interval '8 years')`,
				`SELECT readings_drop_partitions('2021-01-01'::timestamptz)`,
				`SELECT readings_drop_partitions(now() - interval '1 day')`,
			} {
				db.MustExec(upkeep)
				mustSettle(t, db, settled, upkeep)
			}
			if slow := db.MustRows(`SELECT tgrelid::regclass FROM pg_trigger WHERE tgname = 'readings_latest_row' AND tgenabled <> 'R'`); strings.Join(slow, " ") != "readings" {
				t.Errorf("these are left with the row trigger: %v", slow)
			}

			for _, p := range slices.Backward(plans) {
				db.MustDown(stepsOf(p))
				if name == "partitions later" && p != plans[0] {
					mustSettle(t, db, settled, "as a plain table again")
				}
			}
			if after := db.MustDump(); after != before {
				t.Errorf("down left another schema:\n%s", after)
			}
		})
	}
}
