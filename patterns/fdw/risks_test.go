package fdw_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

const (
	bulkInsert = "INSERT INTO stock SELECT id FROM picks;\n"
	union      = "SELECT qty FROM stock WHERE sku = 1 UNION ALL SELECT id FROM picks WHERE id = 1"
	hotReport  = "-- calls: 5000\n" + lookup + "SELECT sum(qty) FROM stock"
	nextQty    = `CREATE FUNCTION next_qty() RETURNS int LANGUAGE plpgsql
		AS 'BEGIN RETURN (SELECT count(*) FROM stock WHERE sku < 0); END';`
	archive = `CREATE TABLE hits (site int, n int) PARTITION BY LIST (site);
		CREATE FOREIGN TABLE hits_1 PARTITION OF hits FOR VALUES IN (1) SERVER depot;
		CREATE TABLE hits_here PARTITION OF hits FOR VALUES IN (2);`
)

// defaultPlan allows no hazard, and accepts statements that are not understood.
func defaultPlan(t *testing.T, schema, workload string) *pipeline.Plan {
	t.Helper()
	p, err := pipeline.Run(config.Config{
		Root:   testkit.Folder(t, testkit.Files{"schema.sql": schema, "workload.sql": workload}),
		Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"}, Only: []string{"fdw-options"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRiskyOptionsAreHeld(t *testing.T) {
	const (
		results = "changes-results"
		ignored = "-- schemagen:ignore fdw-options\n"
		public  = "CREATE USER MAPPING FOR PUBLIC SERVER depot OPTIONS (user 'u');"
		shared  = "CREATE VIEW merged AS SELECT sku, qty FROM stock UNION ALL SELECT sku, id FROM picks;"
	)
	for _, c := range []struct{ name, schema, workload, option, hazard string }{
		{"plain insert", nextQty, bulkInsert, "batch_size", ""},
		{"built-in call", "", "INSERT INTO stock SELECT id, lower('A'), 1, now() FROM picks", "batch_size", ""},
		{"own function", nextQty, "INSERT INTO stock SELECT id, '', next_qty() FROM picks", "batch_size", results},
		{"unknown function", "", "INSERT INTO stock SELECT mystery(id) FROM picks", "batch_size", results},
		{"default", nextQty + "ALTER TABLE stock ALTER qty SET DEFAULT next_qty();", bulkInsert, "batch_size", results},
		{
			"function in a view", nextQty + "CREATE VIEW v AS SELECT next_qty() FROM picks;",
			"INSERT INTO stock SELECT * FROM v", "batch_size", results,
		},
		{
			"subquery", "", "INSERT INTO stock SELECT (SELECT count(*) FROM stock WHERE qty = id) FROM picks",
			"batch_size", results,
		},
		{
			"short list, ignored", nextQty,
			bulkInsert + ignored + "INSERT INTO stock VALUES (next_qty()), (next_qty())",
			"batch_size", results,
		},
		{"not understood", "", bulkInsert + "INSERT INTO stock SELECT f() FROM nowhere", "batch_size", results},
		{
			"insert in a function", "CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC " + bulkInsert + " END;",
			bulkInsert, "batch_size", results,
		},

		{"union", "", union, "async_capable", ""},
		{"sorted page", shards, "SELECT * FROM hits; SELECT * FROM hits ORDER BY n LIMIT 5", "async_capable", ""},
		{"first arm wins", "", union + " LIMIT 1", "async_capable", results},
		{"through a view", shared, "SELECT * FROM merged WHERE sku = 1 FETCH FIRST ROW ONLY", "async_capable", results},
		{"distinct on", shared, "SELECT DISTINCT ON (sku) * FROM merged ORDER BY sku", "async_capable", results},
		{"aggregate", shards, "SELECT array_agg(n) FROM hits", "async_capable", results},
		{"numbering", shards, "SELECT row_number() OVER () FROM hits", "async_capable", results},
		{"unread page", shared, union + "; SELECT nothing FROM merged LIMIT 1", "async_capable", results},

		{"hstore", "", "SELECT 1 FROM moves WHERE sku = 1 AND attrs @> $1", "hstore", ""},
		{"trigrams", "", "SELECT 1 FROM stock WHERE sku = 1 AND similarity(name, $1) > 0.5", "pg_trgm", results},

		{"one remote user", public, hotReport, "analyse", ""},
		{"mappings unknown", "", hotReport, "analyse", "exposes-rows"},
		{
			"two remote users", public + "CREATE USER MAPPING FOR ann SERVER depot OPTIONS (user 'ann');",
			hotReport, "analyse", "exposes-rows",
		},

		{"all on one server", shards, "SELECT sum(n) FROM hits", "use_remote_estimate", ""},
		{"a local partition", archive, "SELECT sum(n) FROM hits", "use_remote_estimate", "needs-remote"},
		{"the safe rest", archive, "SELECT sum(n) FROM hits", "fetch_size", ""},
		{"text order", "", "SELECT 1 FROM stock JOIN moves USING (sku) ORDER BY name", "use_remote_estimate", results},
		{"locks", "", "SELECT * FROM stock WHERE at < now() LIMIT 1 FOR UPDATE", "fetch_size", "write-conflicts"},
	} {
		findings := defaultPlan(t, depot+c.schema, c.workload).Findings
		i := slices.IndexFunc(findings, func(f pipeline.Finding) bool {
			return len(f.Steps) > 0 && strings.Contains(f.Message, c.option)
		})
		if i < 0 {
			t.Errorf("%s: no finding sets %s", c.name, c.option)
		} else if f := findings[i]; f.Held != (c.hazard != "") || f.Held && string(f.Hazards[0]) != c.hazard {
			t.Errorf("%s: %s has the hazards %q, want %q", c.name, c.option, f.Hazards, c.hazard)
		}
	}
}

func TestNoRewriteDelaysPruning(t *testing.T) {
	const query = "SELECT n FROM hits WHERE site = current_setting('app.site')::int"
	for _, finding := range defaultPlan(t, depot+archive, query).Findings {
		if rewrite := finding.Queries[0].RewriteSQL; rewrite != "" {
			t.Errorf("a read of the local partition would connect to the remote server: %s", rewrite)
		}
	}
}

func TestSafeExtensionsAreNotHeldWithTheOthers(t *testing.T) {
	const workload = `SELECT 1 FROM moves WHERE sku = 1 AND attrs @> $1;
		SELECT 1 FROM stock WHERE sku = 1 AND similarity(name, $1) > 0.5`
	written := defaultPlan(t, depot, workload)
	written.Findings = slices.DeleteFunc(written.Findings, func(f pipeline.Finding) bool { return f.Held })
	for want, p := range map[string]*pipeline.Plan{
		"SERVER depot (ADD extensions 'hstore')":         written,
		"SERVER depot (ADD extensions 'hstore,pg_trgm')": plan(t, config.Config{}, depot, workload),
	} {
		if got := statements(p); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Each probe must give the same answer after the default steps, and another one after the held steps.
func TestHazardsAreReal(t *testing.T) {
	for _, c := range []struct{ name, remote, schema, workload, setup, probe string }{
		{
			name: "batch_size hides rows", schema: nextQty,
			workload: "INSERT INTO stock SELECT -id, '', next_qty() FROM picks WHERE id <= 5",
			setup:    "INSERT INTO stock SELECT -id, '', next_qty() FROM picks WHERE id <= 5",
			probe:    "SELECT sum(qty) FROM stock WHERE sku < 0",
		},
		{
			name:     "async_capable lets another arm answer",
			workload: "SELECT qty FROM stock UNION ALL SELECT sku FROM picks LIMIT 1",
			probe:    "SELECT qty FROM stock UNION ALL SELECT sku FROM picks LIMIT 1",
		},
		{
			name:   "citext compares by the remote collation",
			remote: "CREATE EXTENSION citext; CREATE TABLE people AS SELECT 'a'::citext COLLATE \"und-x-icu\" AS name",
			schema: "CREATE EXTENSION citext; CREATE FOREIGN TABLE people (name citext) SERVER depot;",
			// The byte of { comes after every letter, but ICU sorts it before them.
			workload: "SELECT 1 FROM people WHERE name > $1::citext",
			probe:    "SELECT count(*) FROM people WHERE name > '{'::citext",
		},
		{
			name: "ANALYZE shows rows to a role that cannot read them", workload: hotReport,
			setup: `CREATE ROLE fdw_analyst; GRANT SELECT ON stock TO fdw_analyst;
				DROP USER MAPPING FOR PUBLIC SERVER depot; SET LOCAL ROLE fdw_analyst`,
			probe: "SELECT count(*) FROM pg_stats WHERE tablename = 'stock'",
		},
		{
			name: "remote estimates need the server for a local read", schema: archive,
			workload: "SELECT sum(n) FROM hits",
			setup:    "INSERT INTO hits VALUES (2, 5); ALTER SERVER depot OPTIONS (SET dbname 'no such database')",
			probe:    "SELECT sum(n) FROM hits WHERE site = 2 + 0 * extract(year FROM now())::int",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			remote := pgtest.Database(t)
			const icu = "SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'und-x-icu'"
			if strings.Contains(c.remote, "icu") && len(remote.MustRows(icu)) == 0 {
				t.Skip("this server was built without ICU")
			}
			remote.MustExec(remoteDepot + ";" + c.remote)
			db := linked(t, remote, depot+c.schema)
			answer := func() (text string) {
				db.MustExec("BEGIN;" + c.setup)
				defer db.MustExec("ROLLBACK")
				if err := db.Conn.QueryRow(t.Context(), "SELECT s::text FROM ("+c.probe+") s").Scan(&text); err != nil {
					return err.Error()
				}
				return text
			}
			want, findings := answer(), defaultPlan(t, depot+c.schema, c.workload).Findings
			for _, held := range []bool{false, true} {
				for _, finding := range findings {
					if finding.Held == held {
						db.MustUp(finding.Steps)
					}
				}
				if got := answer(); (got != want) != held {
					t.Errorf("with held steps: %t; the answer was %s and is %s", held, want, got)
				}
			}
		})
	}
}
