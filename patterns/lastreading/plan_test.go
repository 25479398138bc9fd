package lastreading_test

import (
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
)

func TestSecondRunShowsTheRewriteAndNoSteps(t *testing.T) {
	for _, schema := range []string{keyed, loose, partitioned} {
		for _, dialect := range dialects {
			first := plan(t, schema, latestRows, dialect.option)
			db := pgtest.Database(t)
			db.MustExec(schema)
			db.MustUp(onPostgres(first))
			for _, applied := range []string{schema + upSQL(first), db.MustDump()} {
				second := plan(t, applied, latestRows, dialect.option)
				if len(second.Findings) != 1 || len(stepsOf(second)) > 0 {
					t.Fatalf("second run: %+v", second.Findings)
				}
				if got, want := second.Findings[0].Queries[0].Rewrite, first.Findings[0].Queries[0].Rewrite; got != want {
					t.Errorf("the rewrite became %s, from %s", got, want)
				}
				if third := plan(t, applied, first.Findings[0].Queries[0].Rewrite, dialect.option); len(third.Findings) > 0 {
					t.Errorf("the rewritten query still has findings: %+v", third.Findings)
				}
			}
		}
	}
}

func TestNoIndexForWhatIsRewritten(t *testing.T) {
	both := only("last-reading", "covering-index")
	first := plan(t, tied, latestRows, both)
	second := plan(t, tied+upSQL(first), latestRows, both)
	adopted := plan(t, tied+upSQL(first), first.Findings[0].Queries[0].Rewrite, only())
	if len(first.Findings) != 1 || len(stepsOf(second)) > 0 || len(adopted.Findings) > 0 {
		t.Errorf("got %d findings at first, then %d steps, then %d findings", len(first.Findings), len(stepsOf(second)), len(adopted.Findings))
	}
}

func TestLaterQueryThatNeedsAnotherColumn(t *testing.T) {
	const times = `SELECT truck_id, max(ts) FROM readings GROUP BY truck_id;`
	db, first := migrated(t, loose, someReadings, times)
	second := plan(t, loose+upSQL(first), times+latestRows)
	if sql := upSQL(second); !strings.Contains(sql, "CREATE VIEW public.readings_latest2 ") || strings.Contains(sql, "CONCURRENTLY") {
		t.Errorf("want a second view, on the indexes of the first:\n%s", sql)
	}
	db.MustUp(stepsOf(second))
	throughChanges(t, db, second, `DELETE FROM readings WHERE milage > 30`)
}

func TestLeavesATriggerOfTheSameNameAlone(t *testing.T) {
	db, _ := migrated(t, keyed+`CREATE TRIGGER readings_latest_insert BEFORE UPDATE ON readings
		FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();`, someReadings, latestRows)
	if got := db.MustRows(`SELECT tgfoid::regproc FROM pg_trigger WHERE tgname = 'readings_latest_insert'`); got[0] != "suppress_redundant_updates_trigger" {
		t.Errorf("the trigger now calls %s", got)
	}
}

func TestIndexOnTheLatestTime(t *testing.T) {
	const lateral = `SELECT t.name FROM trucks t, LATERAL (SELECT ts FROM readings WHERE truck_id = t.id ORDER BY ts DESC LIMIT 1) r`
	for workload, want := range map[string]bool{
		`SELECT truck_id FROM readings GROUP BY truck_id HAVING max(ts) < '2020-01-01'`:                                                true,
		`SELECT truck_id, max(ts) AS seen FROM readings GROUP BY truck_id ORDER BY seen DESC LIMIT 10`:                                 true,
		`SELECT * FROM (SELECT DISTINCT ON (truck_id) * FROM readings ORDER BY truck_id, ts DESC) l ORDER BY ts LIMIT 10`:              true,
		`SELECT * FROM (SELECT truck_id, max(ts) AS seen FROM readings GROUP BY 1) m WHERE seen BETWEEN '2020-01-01' AND '2020-02-01'`: true,
		lateral + ` WHERE r.ts < '2020-01-01'`: true,
		lateral:                                false,
		latestRows:                             false,
	} {
		if p := plan(t, keyed, workload); strings.Contains(upSQL(p), "readings_latest_ts_idx") != want {
			t.Errorf("want an index: %t, for %s", want, workload)
		}
		if !want {
			continue
		}
		db, p := migrated(t, keyed, `INSERT INTO readings (truck_id, ts) SELECT n, now() - n * interval '1 minute' FROM generate_series(1, 3000) n;`, workload)
		run, err := measure.Query{SQL: p.Findings[0].Queries[0].RewriteSQL}.Explain(t.Context(), db.Conn)
		must(t, err)
		if used := strings.Join(run.Plan.Indexes(), " "); !strings.Contains(used, "readings_latest_ts_idx") {
			t.Errorf("the rewrite of %s uses only %q", workload, used)
		}
	}
}

func TestDeclinesAndSaysWhy(t *testing.T) {
	for schema, reason := range map[string]string{
		keyed + `ALTER TABLE readings ENABLE ROW LEVEL SECURITY;`:                                        "row-level security",
		keyed + `CREATE TABLE heir () INHERITS (readings);`:                                              "inheritance",
		`CREATE EXTENSION citext; CREATE TABLE readings (id int, truck_id citext, ts date, milage int);`: "of type",
	} {
		findings := plan(t, schema, latestRows).Findings
		if len(findings) != 1 || len(findings[0].Steps) > 0 || findings[0].Queries[0].Rewrite != "" || !strings.Contains(findings[0].Message, reason) {
			t.Errorf("want advice about %s, got %+v", reason, findings)
		}
	}
}

func TestStatisticsCanRuleItOut(t *testing.T) {
	for figures, want := range map[string]int{
		`"rows": 500`: 0,
		`"rows": 1e6, "columns": {"truck_id": {"distinct": 9e5}}`:  0,
		`"rows": 1e6, "columns": {"ts": {"null_fraction": 0.5}}`:   0,
		`"rows": 1e6, "columns": {"truck_id": {"distinct": 2000}}`: 1,
	} {
		p := plan(t, loose, latestRows, func(cfg *config.Config) {
			cfg.Stats = "stats.json"
			testkit.WriteFiles(t, cfg.Root, testkit.Files{cfg.Stats: `{"tables": [{"schema": "public", "name": "readings", ` + figures + `}]}`})
		})
		if len(p.Findings) != want {
			t.Errorf("%s: got %d findings, want %d", figures, len(p.Findings), want)
		}
	}
}

func TestFaultsOfAnExistingTrigger(t *testing.T) {
	const (
		upsert   = `INSERT INTO seen VALUES (NEW.truck_id, NEW.ts) ON CONFLICT (truck_id) DO UPDATE SET at = EXCLUDED.at`
		eachRow  = `AFTER INSERT ON readings FOR EACH ROW`
		backward = "backwards"
	)
	for _, c := range []struct{ schema, trigger, body, has, lacks string }{
		{keyed, eachRow, upsert, backward + ",deletes,each row,deadlock", "partition"},
		{keyed, eachRow, `UPDATE seen SET at = new.ts WHERE truck_id = new.truck_id`, backward, "partition"},
		{keyed, eachRow, upsert + ` WHERE seen.at < EXCLUDED.at`, "deletes", backward},
		{keyed, `AFTER INSERT OR DELETE ON readings FOR EACH ROW`, `UPDATE seen SET at = greatest(at, NEW.ts) WHERE truck_id = NEW.truck_id`, "updates", "deletes"},
		{partitioned, `AFTER INSERT ON readings REFERENCING NEW TABLE AS n`,
			`INSERT INTO seen SELECT truck_id, max(ts) FROM n GROUP BY 1 ON CONFLICT (truck_id) DO UPDATE SET at = EXCLUDED.at`, "directly to a partition", "each row"},
		{keyed, eachRow, `INSERT INTO seen VALUES (NEW.truck_id, NEW.ts)`, "", "trigger"},
		{keyed, eachRow, `UPDATE seen SET at = now() WHERE truck_id = NEW.truck_id`, "", "trigger"},
		{tied, eachRow, `UPDATE seen SET at = NEW.ts WHERE truck_id = NEW.id`, "", "trigger"},
	} {
		reason := ""
		for _, finding := range plan(t, c.schema+`CREATE TABLE seen (truck_id int PRIMARY KEY, at timestamptz);
			CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+c.body+`; RETURN NULL; END $$;
			CREATE TRIGGER note `+c.trigger+` EXECUTE FUNCTION note();`, `SELECT * FROM seen`).Findings {
			reason += finding.Reason
		}
		for fault := range strings.SplitSeq(c.has, ",") {
			if !strings.Contains(reason, fault) || strings.Contains(reason, c.lacks) {
				t.Errorf("%s: want %q and no %q in %q", c.body, fault, c.lacks, reason)
			}
		}
	}
}
