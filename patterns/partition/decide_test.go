package partition_test

import (
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/internal/config"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const monthly = `CREATE TABLE readings (truck_id int NOT NULL, ts timestamptz NOT NULL, milage int,
	PRIMARY KEY (truck_id, ts)) PARTITION BY RANGE (ts);
	CREATE TABLE readings_jan PARTITION OF readings FOR VALUES FROM ('2026-01-01 00:00+00') TO ('2026-02-01 00:00+00');`

var supplied = strings.Replace(monthly, "2026-02", "2030-02", 1)

const epochs = `CREATE TABLE readings (id int, sent_at bigint NOT NULL, clock int NOT NULL, milage int NOT NULL)`

func rows(count float64) stats.Stats {
	return stats.Stats{catalog.Name{Schema: "public", Name: "readings"}: {Rows: count}}
}

func keeping(age string) string {
	return "DELETE FROM readings WHERE ts < now() - interval '" + age + "';"
}

func trigger(when, body string) string {
	return "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + "; RETURN NEW; END $$;" +
		"CREATE TRIGGER tg " + when + " ON readings FOR EACH ROW EXECUTE FUNCTION f();"
}

func function(body string) string {
	return "CREATE FUNCTION g() RETURNS void LANGUAGE sql AS $$" + body + "$$;"
}

func settings(partitions pattern.PartitionSettings) config.Config {
	return config.Config{Settings: pattern.Settings{Partitions: partitions}}
}

func TestFiresAndSettles(t *testing.T) {
	for name, c := range map[string]struct {
		project
		want string
	}{
		"a month kept":   {project{schema: readings, workload: keeping("30 days")}, "by day of ts"},
		"a quarter kept": {project{schema: readings, workload: keeping("90 days")}, "by week of ts"},
		"a year kept":    {project{schema: readings, workload: purge + window}, "by month of ts"},
		"ten years kept": {project{schema: readings, workload: keeping("10 years")}, "by year of ts"},
		"retention unknown": {project{schema: readings,
			workload: "DELETE FROM readings WHERE $1 > ts;"}, "by month of ts"},
		"wide windows": {project{schema: readings, workload: keeping("60 days") +
			"SELECT count(*) FROM readings WHERE ts > now() - interval '45 days';"}, "by week of ts"},
		"reads by the clock": {project{schema: readings, workload: keeping("60 days") + window}, "by week of ts"},
		"purge by whole months": {project{schema: readings,
			workload: "DELETE FROM readings WHERE ts < date_trunc('month', now()) - interval '2 months';"},
			"by month of ts"},
		"purge by the day": {project{schema: readings,
			workload: "DELETE FROM readings WHERE ts::date < current_date - 90;"}, "by week of ts"},
		"purge by a sum": {project{schema: readings,
			workload: "DELETE FROM readings WHERE ts + interval '30 days' < now();"}, "by day of ts"},
		"purge by a difference": {project{schema: readings,
			workload: "DELETE FROM readings WHERE now() - ts >= interval '90 days';"}, "by week of ts"},
		"purge by age()": {project{schema: readings,
			workload: "DELETE FROM readings WHERE age(ts) > interval '10 years';"}, "by year of ts"},
		"purge that counts": {project{schema: readings,
			workload: "WITH gone AS (DELETE FROM readings WHERE ts < now() - interval '30 days' RETURNING id) " +
				"SELECT count(*) FROM gone;"}, "by day of ts"},
		"another table's key and ctid": {project{
			workload: purge + "SELECT t.ctid FROM trucks t, readings r WHERE r.ts > $1;",
			schema: readings +
				function("SELECT t.id, seen FROM trucks t JOIN readings r ON r.truck_id = t.id GROUP BY t.id")},
			"by month of ts"},
		"joins of all rows are no lookups": {project{schema: readings, workload: purge +
			`SELECT DISTINCT ON (t.id) r.* FROM trucks t JOIN readings r ON r.truck_id = t.id ORDER BY t.id, r.ts DESC;
			SELECT t.id, max(ts) FROM trucks t LEFT JOIN readings r ON r.truck_id = t.id GROUP BY t.id;`},
			"by month of ts"},
		"purge in batches": {project{schema: readings,
			workload: "DELETE FROM readings WHERE id IN (SELECT id FROM readings WHERE ts < $1 LIMIT 1000);"},
			"by month of ts"},
		"large and read by window": {project{schema: readings, workload: window, stats: rows(5e7)}, "by month of ts"},
		"latest rows are no lookups": {project{schema: readings, workload: keeping("6 months") +
			`SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts DESC;
			SELECT milage FROM readings WHERE truck_id = $1 ORDER BY ts DESC LIMIT 1;
			SELECT * FROM readings r WHERE NOT EXISTS (SELECT FROM readings l WHERE l.truck_id = r.truck_id
			AND l.ts > r.ts);
			SELECT t.id, (SELECT max(ts) FROM readings WHERE truck_id = t.id) FROM trucks t;`}, "by month of ts"},
		"settings": {project{schema: readings, workload: window, cfg: settings(pattern.PartitionSettings{
			Interval: templates.Day,
			Tables:   map[string]pattern.TablePartitions{"readings": {Interval: templates.Quarter}},
		})}, "by quarter of ts"},
		"conflict on a key that stays": {project{schema: readings + "CREATE UNIQUE INDEX ON readings (truck_id, ts);",
			workload: purge +
				"INSERT INTO readings (truck_id, ts) VALUES ($1, $2) ON CONFLICT (truck_id, ts) " +
				"DO UPDATE SET milage = 1;" +
				"INSERT INTO readings (truck_id, ts) VALUES ($1, $2) ON CONFLICT DO NOTHING;" + window},
			"by month of ts"},
		"grouping that needs no key": {project{schema: readings,
			workload: purge + "SELECT id, max(milage) FROM readings GROUP BY id;"}, "by month of ts"},
		"trigger that reads the time": {project{
			schema:   readings + trigger("BEFORE INSERT", "IF NEW.ts = now() THEN NEW.milage := 0; END IF"),
			workload: purge}, "by month of ts"},
		"running out": {project{schema: monthly, workload: window}, "ahead, by month: it has none from 2026-02-01 on"},
		"running out, Yugabyte": {project{schema: monthly, workload: window, cfg: config.Config{Dialect: "yugabyte"}},
			"ahead, by month: it has none from 2026-02-01 on"},
		"supplied but purged by DELETE": {project{schema: supplied, workload: purge},
			"by dropping partitions, with readings_drop_partitions"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := c.plan(t)
			if len(plan.Findings) != 1 || len(stepsOf(plan)) == 0 {
				t.Fatalf("want one finding with steps, got %+v", plan.Findings)
			}
			_, advice, _ := strings.Cut(plan.Findings[0].Message, "public.readings ")
			same(t, "message", c.want, advice)
			c.history = stepsOf(plan)
			same(t, "steps of a second run", nil, stepsOf(c.plan(t)))
		})
	}
}

func TestNoRewriteForAPurgeThatACallWouldNotEqual(t *testing.T) {
	for _, workload := range []string{
		"DELETE FROM readings WHERE ts::date <= $1;",
		"DELETE FROM readings WHERE ts + interval '1 month' < now();",
		"WITH gone AS (DELETE FROM readings WHERE ts < $1 RETURNING 1) SELECT count(*) FROM gone;",
	} {
		same(t, workload, "", project{schema: readings, workload: workload}.plan(t).Findings[0].Queries[0].Rewrite)
	}
}

func TestStaysSilent(t *testing.T) {
	for name, p := range map[string]project{
		"size unknown":     {schema: readings, workload: window},
		"small":            {schema: readings, workload: purge + window, stats: rows(5000)},
		"large, no window": {schema: readings, workload: "SELECT count(*) FROM readings;", stats: rows(5e7)},
		"looked up by id": {schema: readings,
			workload: purge + window + "-- calls: 500\nSELECT * FROM readings WHERE id = $1;"},
		"looked up by a join": {schema: readings + "CREATE TABLE plates (truck_id int, plate text);",
			workload: purge + "SELECT milage FROM plates JOIN readings USING (truck_id) WHERE plate = $1;"},
		"purged by status": {schema: readings,
			workload: "DELETE FROM readings WHERE ts < $1 AND milage = 0;" + window},
		"rows that expire": {schema: readings, workload: "DELETE FROM readings WHERE ts < now();" + window},
		"rows that expire, in UTC": {schema: readings,
			workload: "DELETE FROM readings WHERE ts < (now() AT TIME ZONE 'utc')::timestamptz;"},
		"epochs that expire": {schema: epochs,
			workload: "DELETE FROM readings WHERE sent_at < floor(extract(epoch FROM now()) * 1000)::bigint;"},
		"purged by a measurement": {schema: epochs, workload: "DELETE FROM readings WHERE milage < $1;"},
		"epochs looked up by id": {schema: epochs,
			workload: "DELETE FROM readings WHERE sent_at < $1; SELECT * FROM readings WHERE id = $1;"},
		"young rows deleted": {schema: readings,
			workload: "DELETE FROM readings WHERE now() - ts < interval '1 day';"},
		"each row has its own life": {schema: readings,
			workload: "DELETE FROM readings WHERE ts + milage * interval '1 day' < now();"},
		"newer rows deleted": {schema: readings, workload: "DELETE FROM readings WHERE ts > $1;" + window},
		"rows are archived": {schema: readings,
			workload: "DELETE FROM readings WHERE ts < $1 RETURNING *;" + window},
		"ignored": {schema: readings,
			workload: "-- schemagen:ignore range-partition\n" + purge + window},
		"updated a lot": {schema: readings,
			workload: purge + "-- calls: 100\nINSERT INTO readings (truck_id, ts) VALUES ($1, $2);\n" +
				"-- calls: 90\nUPDATE readings SET milage = $1 WHERE truck_id = $2 AND ts = $3;"},
		"plenty of partitions": {schema: supplied, workload: window},
		"open-ended partition": {schema: strings.Replace(monthly, "'2026-02-01 00:00+00'", "MAXVALUE", 1),
			workload: window},
		"own upkeep": {workload: window,
			schema: monthly + `CREATE FUNCTION extend(parent text, day date) RETURNS void LANGUAGE plpgsql AS $$
			BEGIN EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES
			FROM (%L) TO (%L)', parent || day, parent, day, day + 1); END $$;`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, finding := range p.plan(t).Findings {
				t.Errorf("got %q", finding.Message)
			}
		})
	}
}

func TestDeclinesByName(t *testing.T) {
	altered := func(sql string) project { return project{schema: readings + sql, workload: purge + window} }
	queried := func(sql string) project { return project{schema: readings, workload: purge + window + sql} }
	for want, p := range map[string]project{
		"foreign key c_p_id_fkey on public.c points at": altered("CREATE TABLE c (p_id bigint REFERENCES readings);"),
		"ts is nullable":             altered("ALTER TABLE readings ALTER ts DROP NOT NULL;"),
		"materialized view public.m": altered("CREATE MATERIALIZED VIEW m AS SELECT ts FROM readings;"),
		"view public.v groups by":    altered("CREATE VIEW v AS SELECT id, milage FROM readings GROUP BY id;"),
		"has TRUNCATE ONLY":          queried("TRUNCATE gone, ONLY public.readings;"),
		"view public.v says ONLY":    altered("CREATE VIEW v AS SELECT id FROM ONLY readings;"),
		"function public.g": altered(
			"CREATE FUNCTION g() RETURNS SETOF readings LANGUAGE sql AS 'TABLE readings';"),
		"function public.g has ON CONFLICT": altered("CREATE FUNCTION g() RETURNS void " +
			"LANGUAGE sql AS 'INSERT INTO readings (id, ts) VALUES (1, now()) ON CONFLICT (id) DO NOTHING';"),
		"function public.g updates ts": altered("CREATE FUNCTION g() RETURNS void " +
			"LANGUAGE sql AS 'UPDATE public.readings r SET milage = 0, ts = now()';"),
		"function public.g copies": altered(
			"CREATE FUNCTION g() RETURNS void LANGUAGE sql AS $$COPY readings (id) TO '/out'$$;"),
		"function public.g uses ctid": altered(
			function("DELETE FROM readings WHERE ctid IN (SELECT ctid FROM readings LIMIT 10)")),
		"function public.g returns": altered(
			function("INSERT INTO readings (truck_id, ts) VALUES (1, now()) RETURNING xmax = 0")),
		"function public.g groups by": altered(
			function("SELECT r.* FROM readings AS r JOIN trucks ON true GROUP BY r.id ORDER BY ts")),
		"public.g groups by readings_pkey": altered(function("SELECT milage FROM readings GROUP BY id")),
		"readings_pkey alone, which":       queried("SELECT to_jsonb(r) FROM readings r GROUP BY id;"),
		"pkey alone, which would":          queried("SELECT milage FROM readings GROUP BY (id, truck_id);"),
		"has ON CONFLICT on readings_pkey": {
			schema:   readings + "CREATE VIEW v (number, at) AS SELECT id, ts FROM readings;",
			workload: purge + "INSERT INTO v VALUES ($1, $2) ON CONFLICT (number) DO NOTHING;"},
		"copies the table out":              queried("COPY readings TO STDOUT (FORMAT csv);"),
		"has COPY FREEZE":                   queried("COPY readings FROM STDIN (FREEZE);"),
		"exclusion constraint":              altered("ALTER TABLE readings ADD EXCLUDE (milage WITH =);"),
		"inheritance":                       altered("CREATE TABLE heir () INHERITS (readings);"),
		"not fire trigger tg":               altered(trigger("AFTER DELETE", "PERFORM 1")),
		"trigger tg sets ts":                altered(trigger("BEFORE INSERT", "NEW.ts = now()")),
		"trigger tg reads the table's name": altered(trigger("AFTER INSERT", "PERFORM pg_notify(TG_TABLE_NAME, '')")),
		"publication p lists its columns":   altered("CREATE PUBLICATION p FOR TABLE readings (id);"),
		"publication p sends other": altered(
			"CREATE TABLE o (n int) PARTITION BY LIST (n); CREATE PUBLICATION p FOR ALL TABLES;"),
		"updates ts": queried("UPDATE readings SET ts = $2 WHERE id = $1;"),
		"ON CONFLICT on readings_pkey": queried(
			"INSERT INTO readings (id, ts) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING;"),
		"has ON CONFLICT": queried(
			"INSERT INTO readings (id, ts) VALUES ($1, $2) ON CONFLICT DO NOTHING;"),
		"CONFLICT on readings_pkey, which": queried("INSERT INTO readings (id, ts) VALUES ($1, $2) " +
			"ON CONFLICT ON CONSTRAINT readings_pkey DO UPDATE SET milage = 0;"),
		"groups by readings_pkey":       queried("SELECT r.id, r.milage, count(*) FROM readings r GROUP BY 1;"),
		"groups by readings_pkey alone": queried("SELECT r.*, count(*) FROM readings r GROUP BY r.id;"),
		"returns xmax": queried(
			"INSERT INTO readings (truck_id, ts) VALUES ($1, $2) RETURNING xmax = 0;"),
		"uses ctid": {schema: readings,
			workload: "DELETE FROM readings WHERE ctid IN (SELECT ctid FROM readings WHERE ts < $1 LIMIT 1000);"},
		"YugabyteDB cannot convert": {schema: readings,
			workload: purge + window, cfg: config.Config{Dialect: "yugabyte"}},
		"sent_at is a number": {schema: epochs, workload: "DELETE FROM readings WHERE sent_at < $1;"},
		"clock is a number": {schema: epochs,
			workload: "DELETE FROM readings WHERE clock < extract(epoch FROM now()) - 86400;"},
		"partitions: sent_at is a number": {schema: epochs + " PARTITION BY RANGE (sent_at)",
			workload: "DELETE FROM readings WHERE sent_at < $1;"},
		"trigger tg on public.readings_jan": {workload: purge,
			schema: supplied + strings.Replace(trigger("AFTER DELETE", "PERFORM 1"), "ON readings", "ON readings_jan",
				1)},
		"points at public.readings_jan": {workload: purge,
			schema: supplied +
				"CREATE TABLE c (truck_id int, ts timestamptz, FOREIGN KEY (truck_id, ts) REFERENCES readings_jan);"},
		"has index own": {schema: monthly + "CREATE INDEX own ON readings_jan (milage);", workload: window},
	} {
		t.Run(want, func(t *testing.T) {
			plan := p.plan(t)
			if len(plan.Findings) != 1 || len(stepsOf(plan)) > 0 || !strings.Contains(plan.Findings[0].Message, want) {
				t.Errorf("want one finding with no steps, got %d findings and %d steps", len(plan.Findings),
					len(stepsOf(plan)))
				for _, finding := range plan.Findings {
					t.Log(finding.Message)
				}
			}
		})
	}
}

func TestWeakensUniquenessOnlyWhenAKeyChanges(t *testing.T) {
	hazards := func(schema string) []pattern.Hazard {
		return project{schema: schema, workload: purge}.plan(t).Findings[0].Hazards
	}
	same(t, "key without time", []pattern.Hazard{pattern.ReplacesTable, pattern.WeakensUniqueness}, hazards(readings))
	same(t, "key with time", []pattern.Hazard{pattern.ReplacesTable},
		hazards("CREATE TABLE readings (id int, ts date, PRIMARY KEY (id, ts));"))
}

func TestABackupInTheLogIsNoObstacle(t *testing.T) {
	plan := project{schema: readings,
		workload: purge + "COPY public.readings (id, truck_id, ts, milage) TO stdout;"}.plan(t)
	if len(stepsOf(plan)) == 0 {
		t.Errorf("got no conversion: %+v", plan.Findings)
	}
}
