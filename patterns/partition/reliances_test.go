package partition_test

import (
	"strings"
	"testing"
)

func routine(body string) string {
	return "CREATE FUNCTION g(wanted bigint, at timestamptz) RETURNS void LANGUAGE plpgsql AS $$ DECLARE n int; " +
		"r record; c refcursor; BEGIN " + body + "; END $$;"
}

func TestDeclinesForWhatAFunctionDoes(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{routine("UPDATE readings SET (milage, ts) = (0, at) WHERE id = wanted"), "updates ts"},
		{routine("IF n > 0 THEN UPDATE /* late */ readings SET ts = r.ts RETURNING id INTO n; END IF"), "updates ts"},
		{routine("MERGE INTO readings USING (SELECT wanted) s ON id = wanted WHEN MATCHED THEN UPDATE SET ts = at"),
			"updates ts"},
		{routine("FOR r IN SELECT x.id FROM readings y, ONLY readings x LOOP n := n + 1; END LOOP"), "says ONLY"},
		{routine("OPEN c FOR SELECT tableoid FROM readings"), "uses tableoid"},
		{routine("IF EXISTS (SELECT milage FROM readings GROUP BY id HAVING milage > n) THEN RETURN; END IF"),
			"groups by readings_pkey"},
		{routine("PERFORM ctid FROM readings WHERE id = g.wanted"), "uses ctid"},
		{routine("TRUNCATE ONLY readings"), "has TRUNCATE ONLY"},
		{routine("COPY readings FROM '/in' (FREEZE)"), "has COPY FREEZE"},
		{"CREATE VIEW v AS TABLE readings; CREATE VIEW w AS TABLE v;" +
			routine("INSERT INTO w (id, ts) VALUES (wanted, at) ON CONFLICT (id) DO NOTHING"),
			"has ON CONFLICT on readings_pkey"},

		{routine("EXECUTE 'UPDATE readings SET milage = 0, ts = $1 WHERE ' || r.filter USING at"),
			"has SET in SQL that cannot"},
		{routine("EXECUTE format('INSERT INTO %I VALUES ($1) ON CONFLICT DO NOTHING', 'readings')"),
			"has ON CONFLICT in SQL that cannot"},
		{routine("SELECT 'SELECT * FROM readings r' || ' GROUP BY r.id' INTO r"), "has GROUP BY in SQL that cannot"},
		{routine("n := count(*) FROM ONLY public.readings"), "says ONLY"},
		{routine("DELETE FROM readings WHERE ctid IN (SELECT place FROM made_elsewhere)"),
			"has CTID in SQL that cannot"},
		{`CREATE FUNCTION g() RETURNS void LANGUAGE plpython3u AS $$plpy.execute("copy readings to '/out'")$$;`,
			"has COPY in SQL that cannot"},
	} {
		plan := project{schema: readings + c.schema, workload: purge + window}.plan(t)
		if message := plan.Findings[0].Message; len(stepsOf(plan)) > 0 ||
			!strings.Contains(message, "function public.g "+c.want) {
			t.Errorf("%s: got %q, want %q", c.schema, message, c.want)
		}
	}
}

func TestConvertsBesideAHarmlessFunction(t *testing.T) {
	for _, body := range []string{
		"UPDATE readings SET milage = 0 WHERE id = wanted AND ts = at",
		"SELECT id, count(*) INTO r FROM readings GROUP BY id",
		"SELECT t.ctid INTO r FROM trucks t JOIN readings ON truck_id = t.id",
		"INSERT INTO readings (truck_id, ts) VALUES (1, at) ON CONFLICT DO NOTHING",
		"-- UPDATE readings SET ts = at\nRAISE 'only the owner can update readings'",
		"EXECUTE 'SELECT truck_id, count(*) FROM readings WHERE ' || r.filter || ' GROUP BY truck_id'",
		"EXECUTE 'UPDATE readings_old SET ts = now()'",
	} {
		plan := project{schema: readings + routine(body), workload: purge + window}.plan(t)
		if len(stepsOf(plan)) == 0 {
			t.Errorf("%s: %s", body, plan.Findings[0].Message)
		}
	}
}

func TestDeclinesForAFunctionWithItsOwnSearchPath(t *testing.T) {
	plan := project{
		schema: readings + "CREATE SCHEMA fleet; CREATE TABLE fleet.readings (ts timestamptz NOT NULL);" +
			"CREATE FUNCTION g() RETURNS void " +
			"LANGUAGE sql SET search_path = fleet AS 'UPDATE readings SET ts = now()';",
		workload: "DELETE FROM fleet.readings WHERE ts < $1;",
	}.plan(t)
	if message := plan.Findings[0].Message; !strings.Contains(message, "function public.g updates ts") {
		t.Errorf("got %q", message)
	}
}

func TestScreensStatementsThatWereNotUnderstood(t *testing.T) {
	for _, c := range []struct{ statement, want string }{
		{"INSERT INTO readings SELECT * FROM made_elsewhere ON CONFLICT (id) DO NOTHING;",
			"the statement at workload.sql:3 has ON CONFLICT"},
		{`UPDATE "readings" SET "ts" = now() WHERE {filter};`, "the statement at workload.sql:3 has SET"},
		{"-- calls: -1\nSELECT * FROM ONLY readings;", "the statement at workload.sql:4 has ONLY"},
		{"SELECT * FROM readings ORDER BY {order};", "Partition public.readings"},
		{"INSERT INTO old_readings VALUES (1) ON CONFLICT DO NOTHING;", "Partition public.readings"},
	} {
		plan := project{schema: readings, workload: purge + window + c.statement, skipped: 1}.plan(t)
		if message := plan.Findings[0].Message; !strings.Contains(message, c.want) ||
			(len(stepsOf(plan)) > 0) != strings.HasPrefix(c.want, "Partition") {
			t.Errorf("%s: got %q, want %q", c.statement, message, c.want)
		}
	}
}
