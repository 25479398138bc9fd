package lastreading_test

import (
	_ "embed"
	"regexp"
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
	someTies = `INSERT INTO readings (truck_id, ts, milage)
		SELECT truck_id, ts, milage FROM readings WHERE truck_id % 2 = 0;`
	someNulls = `INSERT INTO readings (truck_id, ts) VALUES
		(1, NULL), (1, NULL), (2, NULL), (21, NULL), (NULL, NULL), (NULL, '2026-01-05'), (NULL, '2026-01-06');`
)

func withoutRewrite(p *pipeline.Plan) []string {
	var texts []string
	for _, query := range p.Queries {
		isRewritten := func(q pipeline.Query) bool { return q.Analysis == query && q.Rewrite != "" }
		if !slices.ContainsFunc(written(p), func(f pipeline.Finding) bool {
			return slices.ContainsFunc(f.Queries, isRewritten)
		}) {
			texts = append(texts, query.Text)
		}
	}
	return texts
}

func mustRewriteAll(t *testing.T, p *pipeline.Plan) {
	t.Helper()
	for _, text := range withoutRewrite(p) {
		t.Errorf("no rewrite for %s", text)
	}
}

// throughChanges compares rewrites with their originals at first, and before the commit of each change.
func throughChanges(t *testing.T, db *pgtest.DB, p *pipeline.Plan, changes ...string) {
	t.Helper()
	mustAgree(t, db.Conn, p, "after the migration")
	for _, change := range changes {
		db.MustExec("BEGIN")
		db.MustExec(change)
		mustAgree(t, db.Conn, p, change)
		db.MustExec("COMMIT")
	}
}

func TestEverySpellingKeepsItsAnswer(t *testing.T) {
	const nullsLast = `CREATE INDEX ON readings (truck_id DESC, ts DESC NULLS LAST);`
	for name, c := range map[string]struct{ schema, data string }{
		"keyed": {keyed, ""}, "tied": {tied, someTies}, "partitioned": {partitioned, someTies},
		"loose": {loose, someTies + someNulls}, "nulls last": {loose + nullsLast, someTies + someNulls},
	} {
		t.Run(name, func(t *testing.T) {
			bothFixes(t, func(t *testing.T, fix option) {
				db, p := migrated(t, c.schema, someReadings+c.data, spellings, fix)
				if len(p.Findings) != 1 {
					t.Errorf("got %d findings, want one for all", len(p.Findings))
				}
				throughChanges(t, db, p,
					`DELETE FROM readings WHERE truck_id = 4 OR truck_id < 9 AND milage > 50`,
					`ALTER TABLE readings DISABLE TRIGGER ALL; DELETE FROM readings WHERE milage > 40`,
					`DELETE FROM readings WHERE truck_id IS NOT NULL`,
					`DELETE FROM readings`)
			})
		})
	}
}

func TestWhichSpellingsAreRewritten(t *testing.T) {
	mustRewriteAll(t, plan(t, tied, spellings, kept))
	// These cost one probe for each entity already, or read one page of entities.
	fastAlready := regexp.MustCompile(`trucks.*LATERAL|generate_series.*LATERAL|RECURSIVE|LIMIT 5|` +
		`truck_id = (t|trucks)\.id( ORDER BY ts DESC LIMIT 1)?\)`)
	p := plan(t, tied, spellings)
	for _, query := range p.Queries {
		if left := slices.Contains(withoutRewrite(p), query.Text); left != fastAlready.MatchString(query.Text) {
			t.Errorf("left as it is: %t, for %s", left, query.Text)
		}
	}
}

func TestRewritesReadFewRows(t *testing.T) {
	const manyReadings = `INSERT INTO trucks SELECT n, n % 3 FROM generate_series(1, 20) n;
		INSERT INTO readings (truck_id, ts, milage)
		SELECT n % 20 + 1, '2026-01-01'::timestamptz + n * interval '1 minute', n FROM generate_series(1, 80000) n;`
	// These two want other rows beside the latest.
	readsOthers := regexp.MustCompile(`SELECT r.id, m.max FROM|WHERE ts IN \(SELECT max\(ts\) FROM readings GROUP BY`)
	for _, schema := range []string{keyed, loose} {
		bothFixes(t, func(t *testing.T, fix option) {
			db, p := migrated(t, schema, manyReadings, spellings, fix)
			db.MustExec(`VACUUM ANALYZE`)
			for _, query := range p.Findings[0].Queries {
				const rowsRead = `SELECT pg_stat_get_xact_tuples_returned('readings'::regclass)
					+ (SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
						WHERE indrelid = 'readings'::regclass)`
				db.MustExec(`BEGIN; SET LOCAL max_parallel_workers_per_gather = 0`)
				before := db.MustRows(rowsRead)[0]
				db.MustRows(query.RewriteSQL)
				few := db.MustRows(rowsRead + " - " + before + " < 1000")[0] == "t"
				db.MustExec(`COMMIT`)
				if !few && !readsOthers.MatchString(query.Analysis.Text) {
					t.Errorf("reads many rows: %s", query.Rewrite)
				}
			}
		})
	}
}

func TestNearMissesStaySilent(t *testing.T) {
	const digits = `CREATE FUNCTION digits(int) RETURNS SETOF text LANGUAGE sql RETURN string_to_table($1::text, NULL);`
	for _, finding := range plan(t, tied+digits, nearMisses, kept).Findings {
		for _, query := range finding.Queries {
			t.Errorf("%s: %s", finding.Message, query.Analysis.Text)
		}
	}
}

func TestFilterThatTellsEqualEntitiesApart(t *testing.T) {
	const schema = `CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE TABLE names (name text COLLATE blind);
		CREATE TABLE samples (size numeric, host text COLLATE blind, plain text, ts timestamptz NOT NULL);`
	for filter, want := range map[string]int{
		`(size) * FROM samples WHERE size::text = '1.0' ORDER BY size`:                   0,
		`(size) * FROM samples WHERE scale(size) > 0 ORDER BY size`:                      0,
		`(host) * FROM samples WHERE host COLLATE "C" LIKE 'A%' ORDER BY host`:           0,
		`(host) * FROM samples, LATERAL (SELECT WHERE ascii(host) = 65) a ORDER BY host`: 0,
		`(host) * FROM samples ORDER BY host`:                                            1,
		`(plain) * FROM samples WHERE plain LIKE '%a' ORDER BY plain`:                    1,
	} {
		if p := plan(t, schema, `SELECT DISTINCT ON `+filter+`, ts DESC`); len(p.Findings) != want {
			t.Errorf("%s: got %d findings, want %d", filter, len(p.Findings), want)
		}
	}
	// One name equals several values of plain, so one probe for each name would lose rows.
	p := plan(t, schema, `SELECT DISTINCT ON (plain) ts FROM names JOIN samples ON plain = name
		ORDER BY plain, ts DESC`)
	if rewrite := p.Findings[0].Queries[0].Rewrite; !strings.Contains(rewrite, "RECURSIVE") {
		t.Errorf("got %s", rewrite)
	}
}

func TestKnownEntitiesNeedNoLooseScan(t *testing.T) {
	const workload = `
		SELECT DISTINCT ON (t.id) t.name, r.ts FROM trucks t JOIN readings r ON r.truck_id = t.id WHERE t.fleet = 1
		ORDER BY t.id, r.ts DESC;
		SELECT name, max(ts) FROM readings JOIN trucks ON trucks.id = truck_id WHERE fleet = 2 GROUP BY trucks.id;
		SELECT DISTINCT ON (t.id) r.* FROM trucks t LEFT JOIN readings r ON r.truck_id = t.id
		ORDER BY t.id, r.ts DESC NULLS LAST, r.id;`
	db, p := migrated(t, loose, someReadings+someTies+someNulls, workload)
	mustRewriteAll(t, p)
	for _, query := range p.Findings[0].Queries {
		if strings.Contains(query.Rewrite, "RECURSIVE") {
			t.Errorf("got %s", query.Rewrite)
		}
	}
	throughChanges(t, db, p, `DELETE FROM readings WHERE id % 3 = 0`)
}

func TestLatestRowByItsID(t *testing.T) {
	bothFixes(t, func(t *testing.T, fix option) {
		for _, workload := range []string{`
			SELECT t.name, r.id FROM trucks t LEFT JOIN readings r
			  ON r.id = (SELECT id FROM readings WHERE truck_id = t.id ORDER BY ts DESC, id DESC LIMIT 1);
			SELECT * FROM readings r WHERE id = (
			  SELECT id FROM readings n WHERE n.truck_id = r.truck_id ORDER BY ts DESC NULLS LAST, id LIMIT 1);`, `
			SELECT t.name, r.ts FROM trucks t JOIN readings r ON r.id = (SELECT max(id) FROM readings
				WHERE truck_id = t.id);
			SELECT * FROM readings WHERE id IN (SELECT max(id) FROM readings GROUP BY truck_id);`,
		} {
			db, p := migrated(t, loose, someReadings+someTies+someNulls, workload, fix)
			throughChanges(t, db, p, `DELETE FROM readings WHERE id % 3 = 0`)
		}
	})
}

func TestQueriesThroughAView(t *testing.T) {
	const views = `
		CREATE VIEW newest AS SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts DESC, id;
		CREATE VIEW ranked (truck, at, place) AS
		SELECT truck_id, ts, row_number() OVER (PARTITION BY truck_id ORDER BY ts DESC) FROM readings;`
	bothFixes(t, func(t *testing.T, fix option) {
		db, p := migrated(t, tied+views, someReadings+someTies, `
			SELECT t.name, n.* FROM newest n JOIN trucks t ON t.id = n.truck_id;
			SELECT * FROM ranked WHERE place = 1;`, fix)
		mustRewriteAll(t, p)
		throughChanges(t, db, p, `DELETE FROM readings WHERE id % 3 = 0`)
	})

	// The view's readers could not run a rewrite that goes around it.
	p := plan(t, tied+views+`GRANT SELECT ON newest TO analyst;`, `SELECT * FROM newest; SELECT * FROM ranked`)
	if len(p.Findings) > 0 {
		t.Errorf("got %+v", p.Findings)
	}
}

func TestCompositeEntities(t *testing.T) {
	const workload = `
		SELECT DISTINCT ON (site, sensor) site, sensor, at, value FROM samples ORDER BY site, sensor, at DESC, value;
		SELECT sensor, site, max(at) FROM samples GROUP BY sensor, site;
		SELECT sensor, site, max(at) FROM samples WHERE site = 2 GROUP BY sensor, site;
		SELECT * FROM samples s WHERE NOT EXISTS (
		  SELECT FROM samples n WHERE (n.site, n.sensor) = (s.site, s.sensor) AND n.at > s.at);
		SELECT * FROM (SELECT DISTINCT site, sensor FROM samples) e, LATERAL (
		  SELECT at FROM samples WHERE site = e.site AND sensor = e.sensor ORDER BY at DESC LIMIT 1) l;`
	const looseScan = `
		WITH RECURSIVE l AS ((SELECT * FROM samples ORDER BY site, sensor, at DESC LIMIT 1)
		UNION ALL SELECT n.* FROM l, LATERAL (SELECT * FROM samples s WHERE (s.site, s.sensor) > (l.site, l.sensor)
		  ORDER BY site, sensor, at DESC LIMIT 1) n) SELECT * FROM l;`
	const data = `INSERT INTO samples SELECT site, 's' || sensor, '2026-01-01'::date + day, day
		FROM generate_series(1, 4) site, generate_series(1, 200) sensor, generate_series(1, 3) day;`
	for name, c := range map[string]struct{ columns, data, workload string }{
		"keyed": {`sensor text COLLATE "C", at date, value int, PRIMARY KEY (sensor, site, at)`, "", looseScan},
		"nulls": {`sensor varchar(9), at date, value int`, `INSERT INTO samples VALUES
			(1, NULL, '2026-01-01', 1), (2, NULL, '2026-01-01', 1), (NULL, 's1', '2026-01-01', 2), (3, 's1', NULL, 0);`,
			""},
	} {
		t.Run(name, func(t *testing.T) {
			bothFixes(t, func(t *testing.T, fix option) {
				db, p := migrated(t, `CREATE TABLE samples (site int, `+c.columns+`);`, data+c.data,
					workload+c.workload, fix)
				throughChanges(t, db, p,
					`DELETE FROM samples WHERE value = 3 AND site = 2`, `UPDATE samples SET site = 9 WHERE site = 1`)
			})
		})
	}
}

func TestOneTenantsEntities(t *testing.T) {
	const workload = `
		SELECT DISTINCT ON (sensor) * FROM samples WHERE site = 2 ORDER BY sensor, at DESC;
		SELECT sensor, max(at) FROM samples WHERE site IN (1, 2) GROUP BY sensor;
		SELECT * FROM samples JOIN (SELECT sensor, max(at) AS at FROM samples WHERE site = 2
			GROUP BY 1) m USING (sensor, at);
		SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY sensor ORDER BY at DESC) n FROM samples
			WHERE site > 1) s
		WHERE n = 1;`
	const data = `INSERT INTO sensors SELECT site, sensor
		FROM generate_series(1, 3) site, generate_series(1, 20) sensor;
		INSERT INTO samples SELECT site, sensor, '2026-01-01'::date + day * 3 + site, day
		FROM sensors, generate_series(1, 3) day;`
	const tables = `CREATE TABLE sensors (site int, sensor int, PRIMARY KEY (site, sensor));
		CREATE TABLE samples (site int NOT NULL, sensor int NOT NULL, at date NOT NULL, value int`
	for _, key := range []string{"PRIMARY KEY (site, sensor, at)", "FOREIGN KEY (site, sensor) REFERENCES sensors"} {
		bothFixes(t, func(t *testing.T, fix option) {
			db, p := migrated(t, tables+", "+key+");", data, workload, fix)
			throughChanges(t, db, p,
				`DELETE FROM samples WHERE value = 3 AND site = 2`, `DELETE FROM samples WHERE site = 3 AND sensor < 9`)
		})
	}
	// The scan stays within the tenant.
	p := plan(t, tables+", PRIMARY KEY (site, sensor, at));", workload)
	if rewrite := p.Findings[0].Queries[0].Rewrite; !strings.Contains(rewrite, "site = 2 AND sensor < latest.sensor") {
		t.Errorf("got %s", rewrite)
	}
	// With no such key, site is a filter that changes which row is latest.
	if p := plan(t, tables+");", workload); len(p.Findings) > 0 {
		t.Errorf("got %s", p.Findings[0].Message)
	}
}

func TestTimeAsANumber(t *testing.T) {
	const schema = `CREATE TABLE pings (host text NOT NULL, sent_at_ms bigint NOT NULL, bytes bigint NOT NULL);`
	bothFixes(t, func(t *testing.T, fix option) {
		db, p := migrated(t, schema, `INSERT INTO pings SELECT n % 7, n / 20, n FROM generate_series(1, 200) n;`, `
			SELECT DISTINCT ON (host) * FROM pings ORDER BY host, sent_at_ms DESC, bytes;
			SELECT host, max(sent_at_ms) FROM pings GROUP BY host;`, fix)
		mustRewriteAll(t, p)
		throughChanges(t, db, p, `DELETE FROM pings WHERE bytes > 150`)
	})
	if p := plan(t, schema, `SELECT host, max(bytes) FROM pings GROUP BY host`); len(p.Findings) > 0 {
		t.Errorf("got %s", p.Findings[0].Message)
	}
}
