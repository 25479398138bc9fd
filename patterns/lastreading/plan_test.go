package lastreading_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestSecondRunShowsTheRewriteAndNoSteps(t *testing.T) {
	// Neither a comment nor another layout of a function hides an installation.
	edited := strings.NewReplacer("RETURN NULL;", "RETURN  NULL;", "-- PostgreSQL database dump complete",
		"COMMENT ON VIEW public.readings_latest IS 'ours';").Replace
	for _, schema := range []string{keyed, loose, partitioned} {
		bothFixes(t, func(t *testing.T, fix option) {
			db, first := migrated(t, schema, "", latestRows, fix)
			rewrite, dump := first.Findings[0].Queries[0].Rewrite, db.MustDump()
			applied := []string{schema + upSQL(first), dump}
			if strings.Contains(rewrite, "readings_latest") {
				applied = append(applied, edited(dump), dump+"CALL readings_latest.refresh();")
			}
			for _, files := range applied {
				second := plan(t, files, latestRows, fix)
				if len(second.Findings) != 1 || len(stepsOf(second)) > 0 {
					t.Fatalf("second run: %+v", second.Findings)
				}
				if got := second.Findings[0].Queries[0].Rewrite; got != rewrite {
					t.Errorf("the rewrite became %s, from %s", got, rewrite)
				}
				if third := plan(t, files, rewrite, fix, only()); len(stepsOf(third)) > 0 {
					t.Errorf("the rewritten query still has steps:\n%s", upSQL(third))
				}
			}
		})
	}
}

func TestTheKeptTableIsAnAlternativeForFrequentQueries(t *testing.T) {
	const often, write = "-- calls: 5000\n", "; \n-- calls: 100000000\nINSERT INTO readings DEFAULT VALUES"
	allowAll := func(cfg *config.Config) { cfg.Allow = []string{"all"} }
	for workload, want := range map[string]int{latestRows: 1, often + latestRows: 2, often + latestRows + write: 1} {
		p := plan(t, tied, workload)
		if len(p.Findings) != want || len(written(p)) != 1 || strings.Contains(upSQL(p), "TRIGGER") {
			t.Errorf("%s: got %d findings, want %d, and no trigger by default", workload, len(p.Findings), want)
		}
		if p = plan(t, tied, workload, allowAll); len(p.Findings) != 1 ||
			strings.Contains(upSQL(p), "TRIGGER") != (want == 2) {
			t.Errorf("%s: want one fix when all is allowed, got %d", workload, len(p.Findings))
		}
	}
}

func TestOneSetOfTriggersForATable(t *testing.T) {
	const (
		times  = `SELECT truck_id, max(ts) FROM readings GROUP BY truck_id;`
		others = `SELECT milage, max(ts) FROM readings GROUP BY milage;`
	)
	db, first := migrated(t, loose, someReadings, times+others, kept)
	second := plan(t, loose+upSQL(first), times+others+latestRows, kept)
	if n := strings.Count(upSQL(first)+upSQL(second), "CREATE SCHEMA"); n != 1 {
		t.Errorf("got %d copies", n)
	}
	db.MustUp(stepsOf(second))
	mustRewriteAll(t, second)
	throughChanges(t, db, second, `DELETE FROM readings WHERE milage > 30`)
}

func TestNoIndexForWhatIsRewritten(t *testing.T) {
	bothFixes(t, func(t *testing.T, fix option) {
		if p := plan(t, tied, latestRows, fix, only()); len(p.Findings) != 1 {
			t.Errorf("got %d findings:\n%s", len(p.Findings), upSQL(p))
		}
	})
}

func TestDeclinesAndSaysWhy(t *testing.T) {
	for schema, reason := range map[string]string{
		keyed + `ALTER TABLE readings ENABLE ROW LEVEL SECURITY;`:                "row-level security",
		keyed + `ALTER TABLE readings SET UNLOGGED;`:                             "unlogged",
		keyed + `GRANT SELECT (ts) ON readings TO analyst;`:                      "only some of the columns",
		keyed + `CREATE TABLE heir () INHERITS (readings);`:                      "child tables",
		`CREATE TABLE readings (id int, truck_id numeric, ts date, milage int);`: "of type",
	} {
		p := plan(t, schema, latestRows, kept)
		if len(p.Findings) != 1 || strings.Contains(upSQL(p), "TRIGGER") ||
			!strings.Contains(p.Findings[0].Message+p.Findings[0].Reason, reason) {
			t.Errorf("want no triggers because of %s, got %+v", reason, p.Findings)
		}
	}
}

func TestStatisticsCanRuleItOut(t *testing.T) {
	for figures, want := range map[string]int{
		`"rows": 0`:   0,
		`"rows": 500`: 0,
		`"rows": 1e6, "columns": {"truck_id": {"distinct": 9e5}}`:  0,
		`"rows": 1e6, "columns": {"ts": {"null_fraction": 0.5}}`:   0,
		`"rows": 1e6, "columns": {"truck_id": {"distinct": 2000}}`: 1,
	} {
		p := plan(t, loose, latestRows, func(cfg *config.Config) {
			cfg.Stats = "stats.json"
			stats := `{"tables": [{"schema": "public", "name": "readings", ` + figures + `}]}`
			testkit.WriteFiles(t, cfg.Root, testkit.Files{cfg.Stats: stats})
		})
		if len(p.Findings) != want {
			t.Errorf("%s: got %d findings, want %d", figures, len(p.Findings), want)
		}
	}
}

func TestYugabyteUsesOnlyWhatItHas(t *testing.T) {
	sql := upSQL(plan(t, tied, latestRows, kept, yugabyte))
	for _, wanted := range []string{"FOR EACH ROW", "PRIMARY KEY (truck_id HASH)"} {
		if !strings.Contains(sql, wanted) {
			t.Errorf("the SQL lacks %s", wanted)
		}
	}
	for _, refused := range []string{"REFERENCING", "ctid", "xmin", "fillfactor", "LOCK TABLE", "advisory"} {
		if strings.Contains(sql, refused) {
			t.Errorf("the SQL has %s", refused)
		}
	}
}

func TestFaultsOfAnExistingTrigger(t *testing.T) {
	const (
		upsert = `INSERT INTO seen VALUES (NEW.truck_id, NEW.ts) ON CONFLICT (truck_id) DO UPDATE
			SET at = EXCLUDED.at`
		eachRow  = `AFTER INSERT ON readings FOR EACH ROW`
		backward = "backwards"
	)
	for _, c := range []struct{ schema, trigger, body, has, lacks string }{
		{keyed, eachRow, upsert, backward + ",deletes,each row", "partition"},
		{keyed, eachRow, `UPDATE seen SET at = new.ts WHERE truck_id = new.truck_id`, backward, "partition"},
		{keyed, eachRow, upsert + ` WHERE seen.at < EXCLUDED.at`, "deletes", backward},
		{keyed, `AFTER INSERT OR DELETE ON readings FOR EACH ROW`,
			`UPDATE seen SET at = greatest(at, NEW.ts) WHERE truck_id = NEW.truck_id`, "updates", "deletes"},
		{partitioned, `AFTER INSERT ON readings REFERENCING NEW TABLE AS n`,
			`INSERT INTO seen SELECT truck_id, max(ts) FROM n GROUP BY 1 ON CONFLICT (truck_id) DO UPDATE
			 SET at = EXCLUDED.at`, "directly to a partition", "each row"},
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

// The released version wrote the migrations of this case.
func TestUpgradeFromVersion1(t *testing.T) {
	files, err := filepath.Glob("../../golden/testdata/last-reading/version1/migrations/*.sql")
	must(t, err)
	db, applied, undo := pgtest.Database(t), keyed, ""
	db.MustExec(keyed + someReadings)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		up, down, _ := strings.Cut(string(text), "-- +goose Down")
		db.MustScript(up)
		applied, undo = applied+up, down+undo
	}
	withoutMarks := regexp.MustCompile(`(?m)^-- \+goose.*`)
	for _, schema := range []string{withoutMarks.ReplaceAllString(applied, ""), db.MustDump()} {
		p := plan(t, schema, latestRows, kept)
		tellsOfLeak := func(f pipeline.Finding) bool { return strings.Contains(f.Reason, "REVOKE") }
		if len(stepsOf(p)) > 0 || !slices.ContainsFunc(p.Findings, tellsOfLeak) {
			t.Errorf("want advice and no second installation, got %+v", p.Findings)
		}
	}
	advice := plan(t, withoutMarks.ReplaceAllString(applied, ""), "SELECT 1").Findings[0].Reason
	comments := regexp.MustCompile(`-- schemagen:reads-as [^"]*`).FindAllString(advice, -1)
	undo = strings.ReplaceAll(undo, "DO $$", strings.Join(comments, "\n")+"\nDO $$")
	db.MustScript(undo)
	p := plan(t, withoutMarks.ReplaceAllString(applied+undo, ""), latestRows, kept)
	db.MustUp(stepsOf(p))
	mustUseCopy(t, db, p, "after the upgrade")
}

func TestDownCopiedIntoANewMigration(t *testing.T) {
	first := plan(t, partitioned, latestRows, kept)
	files := partitioned + upSQL(first)
	for _, step := range slices.Backward(stepsOf(first)) {
		files += step.Down + "\n"
	}
	if again := plan(t, files, latestRows, kept); upSQL(again) != upSQL(first) {
		t.Errorf("want the same migration again, got:\n%s", upSQL(again))
	}
}
