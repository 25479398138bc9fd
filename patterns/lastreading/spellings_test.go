package lastreading_test

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
)

var (
	//go:embed testdata/spellings.sql
	spellings string
	//go:embed testdata/near-misses.sql
	nearMisses string
)

const (
	someTies  = `INSERT INTO readings (truck_id, ts, milage) SELECT truck_id, ts, milage FROM readings WHERE truck_id % 2 = 0;`
	someNulls = `INSERT INTO readings (truck_id, ts) VALUES (1, NULL), (1, NULL), (2, NULL), (21, NULL), (NULL, NULL), (NULL, '2026-01-05'), (NULL, '2026-01-06');`
)

func mustRewriteAll(t *testing.T, p *pipeline.Plan) {
	t.Helper()
	for _, query := range p.Queries {
		if !slices.ContainsFunc(p.Findings, func(finding pipeline.Finding) bool {
			return slices.ContainsFunc(finding.Queries, func(q pipeline.Query) bool { return q.Analysis == query && q.Rewrite != "" })
		}) {
			t.Errorf("no rewrite for %s", query.Text)
		}
	}
}

// throughChanges compares rewrites with their originals while rows are stored, marked, and gone.
func throughChanges(t *testing.T, db *pgtest.DB, p *pipeline.Plan, changes ...string) {
	t.Helper()
	mustRewriteAll(t, p)
	mustAgree(t, db.Conn, p, "after the backfill")
	for _, change := range changes {
		db.MustExec("BEGIN")
		db.MustExec(change)
		if diff, err := differsNow(t.Context(), db.Conn, p); diff != "" || err != nil {
			t.Fatalf("before the commit of %s: %s %v", change, diff, err)
		}
		db.MustExec("COMMIT")
		mustAgree(t, db.Conn, p, change)
	}
}

func TestEverySpellingKeepsItsAnswer(t *testing.T) {
	for name, c := range map[string]struct{ schema, data string }{
		"keyed": {keyed, ""}, "tied": {tied, someTies}, "loose": {loose, someTies + someNulls}, "partitioned": {partitioned, someTies},
	} {
		t.Run(name, func(t *testing.T) {
			db, p := migrated(t, c.schema, someReadings+c.data, spellings)
			if len(p.Findings) != 1 {
				t.Errorf("got %d findings, want one view for all", len(p.Findings))
			}
			throughChanges(t, db, p,
				`DELETE FROM readings WHERE truck_id = 4 OR truck_id < 9 AND milage > 50`,
				`DELETE FROM readings WHERE truck_id IS NOT NULL`,
				`DELETE FROM readings`)
		})
	}
}

func TestRewritesLeaveTheTable(t *testing.T) {
	// These two want other rows beside the latest.
	stillRead := []string{"SELECT r.id, m.max FROM", "WHERE ts IN (SELECT max(ts) FROM readings GROUP BY"}
	for _, query := range plan(t, tied, spellings).Findings[0].Queries {
		reads := strings.Contains(query.Rewrite, "FROM readings") || strings.Contains(query.Rewrite, "JOIN readings")
		if want := slices.ContainsFunc(stillRead, func(s string) bool { return strings.Contains(query.Analysis.Text, s) }); reads != want {
			t.Errorf("reads the table: %t, want %t, in %s", reads, want, query.Rewrite)
		}
	}
}

func TestNearMissesStaySilent(t *testing.T) {
	const digits = `CREATE FUNCTION digits(int) RETURNS SETOF text LANGUAGE sql RETURN string_to_table($1::text, NULL);`
	for _, finding := range plan(t, tied+digits, nearMisses).Findings {
		for _, query := range finding.Queries {
			t.Errorf("%s: %s", finding.Message, query.Analysis.Text)
		}
	}
}

func TestLatestRowByItsID(t *testing.T) {
	db, p := migrated(t, loose, someReadings+someTies+someNulls, `
		SELECT t.name, r.id FROM trucks t LEFT JOIN readings r ON r.id = (SELECT id FROM readings WHERE truck_id = t.id ORDER BY ts DESC, id DESC LIMIT 1);
		SELECT * FROM readings r WHERE id = (SELECT id FROM readings n WHERE n.truck_id = r.truck_id ORDER BY ts DESC NULLS LAST, id LIMIT 1);
		SELECT t.name, r.ts FROM trucks t JOIN readings r ON r.id = (SELECT max(id) FROM readings WHERE truck_id = t.id);
		SELECT * FROM readings WHERE id IN (SELECT max(id) FROM readings GROUP BY truck_id);`)
	throughChanges(t, db, p, `DELETE FROM readings WHERE id % 3 = 0`)
}

func TestQueriesThroughAView(t *testing.T) {
	const views = `
		CREATE VIEW newest AS SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts DESC, id;
		CREATE VIEW ranked (truck, at, place) AS SELECT truck_id, ts, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) FROM readings;`
	db, p := migrated(t, tied+views, someReadings+someTies, `
		SELECT t.name, n.* FROM newest n JOIN trucks t ON t.id = n.truck_id;
		SELECT * FROM ranked WHERE place = 1;`)
	throughChanges(t, db, p, `DELETE FROM readings WHERE id % 3 = 0`)

	// The view's readers could not run a rewrite that goes around it.
	if p := plan(t, tied+views+`GRANT SELECT ON newest TO analyst;`, `SELECT * FROM newest; SELECT * FROM ranked`); len(p.Findings) > 0 {
		t.Errorf("got %+v", p.Findings)
	}
}

func TestCompositeEntities(t *testing.T) {
	const workload = `
		SELECT DISTINCT ON (site, sensor) site, sensor, at, value FROM samples ORDER BY site, sensor, at DESC, value;
		SELECT sensor, site, max(at) FROM samples WHERE site = 2 GROUP BY sensor, site;
		SELECT * FROM samples s WHERE NOT EXISTS (SELECT FROM samples n WHERE (n.site, n.sensor) = (s.site, s.sensor) AND n.at > s.at);
		SELECT * FROM (SELECT DISTINCT site, sensor FROM samples) e, LATERAL (
		  SELECT at FROM samples WHERE site = e.site AND sensor = e.sensor ORDER BY at DESC LIMIT 1) l;`
	const looseScan = `
		WITH RECURSIVE l AS ((SELECT * FROM samples ORDER BY site, sensor, at DESC LIMIT 1) UNION ALL SELECT n.* FROM l, LATERAL (
		  SELECT * FROM samples s WHERE (s.site, s.sensor) > (l.site, l.sensor) ORDER BY site, sensor, at DESC LIMIT 1) n) SELECT * FROM l;`
	const data = `INSERT INTO samples SELECT site, 's' || sensor, '2026-01-01'::date + day, day
		FROM generate_series(1, 4) site, generate_series(1, 200) sensor, generate_series(1, 3) day;`
	for name, c := range map[string]struct{ schema, data, workload string }{
		"keyed": {`CREATE TABLE samples (site int, sensor text COLLATE "C", at date, value int, PRIMARY KEY (sensor, site, at));`, "", looseScan},
		"nulls": {`CREATE TABLE samples (site int, sensor varchar(9), at date, value int);`, `INSERT INTO samples VALUES (1, NULL, '2026-01-01', 1), (NULL, 's1', '2026-01-01', 2);`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			db, p := migrated(t, c.schema, data+c.data, workload+c.workload)
			throughChanges(t, db, p, `DELETE FROM samples WHERE value = 3 AND site = 2`, `UPDATE samples SET site = 9 WHERE site = 1`)
		})
	}
}

func TestOneTenantsEntities(t *testing.T) {
	const workload = `
		SELECT DISTINCT ON (sensor) * FROM samples WHERE site = 2 ORDER BY sensor, at DESC;
		SELECT sensor, max(at) FROM samples WHERE site IN (1, 2) GROUP BY sensor;
		SELECT * FROM samples JOIN (SELECT sensor, max(at) AS at FROM samples WHERE site = 2 GROUP BY 1) m USING (sensor, at);
		SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY sensor ORDER BY at DESC) n FROM samples WHERE site > 1) s WHERE n = 1;`
	const data = `INSERT INTO sensors SELECT site, sensor FROM generate_series(1, 3) site, generate_series(1, 20) sensor;
		INSERT INTO samples SELECT site, sensor, '2026-01-01'::date + day * 3 + site, day FROM sensors, generate_series(1, 3) day;`
	const tables = `CREATE TABLE sensors (site int, sensor int, PRIMARY KEY (site, sensor));
		CREATE TABLE samples (site int NOT NULL, sensor int NOT NULL, at date NOT NULL, value int`
	for _, key := range []string{"PRIMARY KEY (site, sensor, at)", "FOREIGN KEY (site, sensor) REFERENCES sensors"} {
		db, p := migrated(t, tables+", "+key+");", data, workload)
		throughChanges(t, db, p, `DELETE FROM samples WHERE value = 3 AND site = 2`, `DELETE FROM samples WHERE site = 3 AND sensor < 9`)
	}
	// With no such key, site is a filter that changes which row is latest.
	if p := plan(t, tables+");", workload); len(p.Findings) > 0 {
		t.Errorf("got %s", p.Findings[0].Message)
	}
}

func TestTimeAsANumber(t *testing.T) {
	const schema = `CREATE TABLE pings (host text NOT NULL, sent_at_ms bigint NOT NULL, bytes bigint NOT NULL);`
	db, p := migrated(t, schema, `INSERT INTO pings SELECT n % 7, n / 20, n FROM generate_series(1, 200) n;`,
		`SELECT DISTINCT ON (host) * FROM pings ORDER BY host, sent_at_ms DESC, bytes; SELECT host, max(sent_at_ms) FROM pings GROUP BY host;`)
	throughChanges(t, db, p, `DELETE FROM pings WHERE bytes > 150`)
	if p := plan(t, schema, `SELECT host, max(bytes) FROM pings GROUP BY host`); len(p.Findings) > 0 {
		t.Errorf("got %s", p.Findings[0].Message)
	}
}
