package partition_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
)

const partitionNames = "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = 'readings'::regclass " +
	"ORDER BY 1"

// series has partitions for January to March 2020, and rows in and around them.
func series(columnType string) string {
	sql := "CREATE TABLE readings (truck_id int, ts " + columnType + ", milage int) PARTITION BY RANGE (ts);" +
		"CREATE TABLE rest PARTITION OF readings DEFAULT;"
	for month := 1; month <= 3; month++ {
		sql += fmt.Sprintf("CREATE TABLE m%d PARTITION OF readings FOR VALUES "+
			"FROM ('2020-%02[1]d-01 00:00+00') TO ('2020-%02d-01 00:00+00');", month, month+1)
	}
	return sql
}

func fill(db *pgtest.DB) {
	db.MustExec("INSERT INTO readings SELECT 1, at " +
		"FROM generate_series(timestamptz '2019-12-20 00:00+00', '2020-04-10', '6 hours') at UNION ALL SELECT 1, NULL")
}

func TestRewriteLeavesTheSameRows(t *testing.T) {
	filters := map[string]string{
		"ts < $1": "('2020-03-01 00:00+00')", "ts <= $1": "('2020-02-10 06:00+00')",
		"$1 >= r.ts":              "('2020-02-29 23:59:59.999999+00')",
		"ts < '2020-02-10 12:00'": "", "ts <= date '2020-03-01'": "",
		"ts < $1::timestamptz - $2::interval": "('2020-03-15 03:00+00', '1 month')",
		"ts < now() - interval '1 day'":       "", "ts < $1::date": "(NULL)",
	}
	for _, columnType := range []string{"timestamptz", "timestamp", "date"} {
		var workload string
		for filter := range filters {
			workload += "DELETE FROM readings r WHERE " + filter + ";\n"
		}
		p := project{schema: series(columnType), workload: workload}
		db, steps := p.load(t)
		fill(db)
		db.MustUp(steps)
		db.MustExec("SET TimeZone = 'America/Los_Angeles'")
		findings := p.plan(t).Findings
		for _, query := range findings[len(findings)-1].Queries {
			_, filter, _ := strings.Cut(query.Analysis.Text, "WHERE ")
			after := func(sql string) []string {
				db.MustExec("BEGIN; PREPARE purge AS " + sql)
				defer db.MustExec("ROLLBACK; DEALLOCATE purge")
				expect(t, db, "EXECUTE purge "+filters[filter], "")
				return db.MustRows(`SELECT count(*)::text, min(ts)::text FROM readings
					UNION ALL SELECT parameter_types::text, '' FROM pg_prepared_statements WHERE name = 'purge'`)
			}
			same(t, columnType+": "+query.RewriteSQL, after(query.Analysis.Text), after(query.RewriteSQL))
		}
	}
}

func TestDropsOnlyWhereADeleteWouldDoNoMore(t *testing.T) {
	db, steps := project{schema: series("timestamptz"), workload: purge}.load(t)
	fill(db)
	db.MustUp(steps)
	for _, setup := range []string{
		"",
		"GRANT SELECT, DELETE ON readings TO part_app; SET LOCAL ROLE part_app",
		trigger("AFTER DELETE", "PERFORM 1"),
		strings.Replace(trigger("AFTER DELETE", "PERFORM 1"), "ON readings", "ON m1", 1),
		"CREATE UNIQUE INDEX ON m1 (ts); CREATE TABLE c (ts timestamptz REFERENCES m1 (ts))",
		"CREATE UNIQUE INDEX ON readings (ts); CREATE TABLE c (ts timestamptz REFERENCES readings (ts))",
	} {
		db.MustExec("BEGIN; SET LOCAL TimeZone = 'UTC';" + setup)
		db.MustExec("SELECT FROM readings_drop_partitions('2020-02-10', keep_partial => true)")
		expect(t, db, "SELECT min(ts) FROM readings", "2020-02-01 00:00:00+00")
		left := "m1 m2 m3 rest"
		if setup == "" {
			left = "m2 m3 rest"
		}
		expect(t, db, partitionNames, left)
		db.MustExec("ROLLBACK")
	}
}

func TestMakesPartitionsAroundThoseThatExist(t *testing.T) {
	db, steps := project{schema: series("timestamptz"), workload: window}.load(t)
	now := time.Now().UTC()
	month := func(n int) time.Time {
		return time.Date(now.Year(), now.Month()+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
	}
	fill(db)
	db.MustExec(fmt.Sprintf("CREATE TABLE unlisted PARTITION OF readings FOR VALUES FROM ('%s+00') TO ('%s+00')",
		month(0).Add(4*time.Hour).Format(time.DateTime), month(1).Add(4*time.Hour).Format(time.DateTime)))
	db.MustUp(steps)
	expect(t, db, partitionNames, "m1 m2 m3 rest unlisted")

	db.MustExec("BEGIN; SET LOCAL TimeZone = 'Pacific/Auckland'")
	const name = "public.readings_p20060102"
	want := []string{month(0).Format(name), month(1).Format(name) + "_0400", month(2).Format(name)}
	same(t, "partitions", want, db.MustRows("SELECT readings_make_partitions(2)"))
	expect(t, db, "SHOW lock_timeout", "0")
	db.MustExec("COMMIT")
	expect(t, db, "SELECT readings_make_partitions(2)", "")

	db.MustExec("INSERT INTO readings VALUES (1, $1)", month(2))
	db.MustDown(steps)
	expect(t, db, partitionNames, "m1 m2 m3 "+strings.TrimPrefix(want[2], "public.")+" rest unlisted")
}

func TestUpkeepIsUndone(t *testing.T) {
	db, steps := project{schema: monthly, workload: purge + window}.load(t)
	before := db.MustDump()
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings VALUES (1, now()), (1, now() + interval '2 months'); DELETE FROM readings")
	db.MustDown(steps)
	same(t, "dump", before, db.MustDump())
}

func TestUpkeepLeavesOwnJobBackupAndDetachWorking(t *testing.T) {
	schema := "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO part_auditor, part_outsider;" + monthly +
		"REVOKE SELECT ON readings FROM part_outsider;"
	db, steps := project{schema: schema, workload: purge + window, defaults: true}.load(t)
	db.MustUp(steps)
	db.MustExec(`CREATE TABLE own_job PARTITION OF readings
		FOR VALUES
		FROM (date_trunc('month', now(), 'UTC')) TO (date_trunc('month', now() + interval '1 month', 'UTC'))`)
	expect(t, db, "SELECT count(*) FROM readings_make_partitions(2)", "2")
	expect(t, db, "SELECT count(*) FROM ("+readable("part_auditor")+") r", "5")
	expect(t, db, readable("part_outsider"), "readings_jan own_job")
	db.MustExec("ALTER TABLE readings DETACH PARTITION readings_jan CONCURRENTLY")
}

func TestUpkeepThatWouldStopABackupIsHeld(t *testing.T) {
	const secured = monthly + "ALTER TABLE readings ENABLE ROW LEVEL SECURITY;"
	p := project{schema: secured, workload: window, defaults: true}
	same(t, "steps", nil, stepsOf(p.plan(t)))
	p.schema += "ALTER TABLE readings_jan ENABLE ROW LEVEL SECURITY;"
	same(t, "held where the partitions are secured too", false, p.plan(t).Findings[0].Held)
}

// No YugabyteDB server is at hand, so its functions run on PostgreSQL, where they use no YSQL.
func TestYugabyteUpkeepLogic(t *testing.T) {
	db, steps := project{schema: monthly, workload: purge + window, cfg: config.Config{Dialect: "yugabyte"}}.load(t)
	db.MustUp(steps)
	db.MustExec("INSERT INTO readings VALUES (1, '2026-01-10'), (1, now() + interval '2 months')")
	expect(t, db, "SELECT readings_drop_partitions('2026-02-10')", "readings_jan")
	expect(t, db, "SELECT count(*) FROM readings", "1")
}

func TestYugabyteUpkeepLeavesRowsWhereTheyAre(t *testing.T) {
	db, steps := project{schema: series("date"), workload: window, cfg: config.Config{Dialect: "yugabyte"}}.load(t)
	db.MustExec("SET TimeZone = 'UTC'; INSERT INTO readings VALUES (1, now() + interval '1 month')")
	db.MustUp(steps)
	const made = "SELECT count(*) FROM pg_class WHERE relname ^@ 'readings_p' AND relkind = 'r'"
	expect(t, db, made, "2")
	db.MustExec("INSERT INTO readings VALUES (1, now() + interval '2 months')")
	db.MustDown(steps)
	expect(t, db, made, "1")
	expect(t, db, "SELECT count(*) FROM readings", "2")
}

// A stand-in for YugabyteDB's function gives a clause that PostgreSQL takes in the same place.
func TestYugabytePartitionsKeepTablespaceAndSplitPoints(t *testing.T) {
	schema := monthly +
		"CREATE INDEX recent ON readings (milage) WHERE milage > 0; CREATE INDEX plain ON readings (ts);"
	db, steps := project{schema: schema, workload: window, cfg: config.Config{Dialect: "yugabyte"}}.load(t)
	db.MustExec("RESET ROLE; SET allow_in_place_tablespaces = on")
	db.MustExec("CREATE TABLESPACE part_region LOCATION ''")
	db.MustExec(`ALTER TABLE readings_jan SET TABLESPACE part_region;
		CREATE FUNCTION yb_get_range_split_clause(oid) RETURNS text
		RETURN CASE WHEN $1 = 'recent'::regclass THEN 'WITH (fillfactor = 50)' END`)
	for i := range steps {
		steps[i].Up = strings.ReplaceAll(steps[i].Up, "NONCONCURRENTLY ", "")
	}
	db.MustUp(steps)
	made := db.MustRows("SELECT readings_make_partitions(4)")[0]
	expect(t, db, `SELECT relkind, spcname, reloptions
		FROM pg_class LEFT JOIN pg_tablespace space ON space.oid = reltablespace
		LEFT JOIN pg_index ON indexrelid = pg_class.oid WHERE '`+made+`'::regclass IN (pg_class.oid, indrelid)
		ORDER BY 1, 3`,
		"i|part_region|{fillfactor=50} i|part_region|NULL i|part_region|NULL r|part_region|NULL")
}
