package pipeline_test

import (
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/internal/config"
	"schemagen/internal/lock"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

const (
	lockedSchema = `CREATE TABLE jobs (id int PRIMARY KEY, queue int NOT NULL, owner int NOT NULL, state varchar(9));
		CREATE INDEX jobs_by_owner ON jobs (owner);`
	lockedQuery = "-- name: Next\nSELECT id FROM jobs WHERE queue = $1 AND state = 'new';\n"
)

// lockedProject has a lock that chooses an index which no pattern would.
func lockedProject(t *testing.T) config.Config {
	t.Helper()
	cfg, err := config.LoadCase(testkit.Folder(t, testkit.Files{
		"schema.sql": lockedSchema, "workload.sql": lockedQuery,
	}))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	query := lock.OfQuery(plan.Queries[0].Runnable)
	l := lock.Lock{
		Version: lock.Version, Basis: "measured",
		Tables: map[string]string{
			"public.jobs": lock.OfTable(plan.Catalog.Table(catalog.Name{Schema: "public", Name: "jobs"})),
		},
		Queries: []lock.Query{{Name: "Next", Fingerprint: query, Speedup: 40, ReliesOn: []string{"jobs_by_owner"}}},
		Indexes: []lock.Index{{
			Table: "public.jobs", Keys: []lock.Key{{Column: "id"}}, Where: "state = 'new'", Pattern: "covering-index",
			Serves: []string{query}, Speedup: 40,
		}},
	}
	if err := l.Write(cfg.Root); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestALockHoldsUntilItsQueryOrTableChanges(t *testing.T) {
	const locked, estimated = "measured (id) WHERE state = 'new'", "assumed (queue"
	for name, c := range map[string]struct{ schema, workload, want, stale string }{
		"no change": {lockedSchema, lockedQuery, locked, ""},
		"restyled":  {lockedSchema, "select id -- next\nfrom JOBS where queue=:queue and state = 'new';", locked, ""},
		"merged": {lockedSchema + "CREATE INDEX x ON public.jobs USING btree (id) WHERE ((state)::text = 'new'::text);",
			lockedQuery, "", ""},
		"query changed": {lockedSchema, "SELECT * FROM jobs WHERE queue = $1;", estimated, "the query Next"},
		"column added": {lockedSchema + "ALTER TABLE jobs ADD note text;", lockedQuery, estimated,
			"the table public.jobs"},
		"index dropped": {lockedSchema + "DROP INDEX jobs_by_owner;", lockedQuery, estimated,
			"the index jobs_by_owner"},
		"a new query": {lockedSchema, lockedQuery + "SELECT * FROM jobs WHERE queue = $1;", locked + estimated, ""},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := lockedProject(t)
			testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": c.schema, "workload.sql": c.workload})
			plan, err := pipeline.Run(cfg)
			if err != nil {
				t.Fatal(err)
			}
			got, notes := "", strings.Join(plan.Notes, " ")
			for _, f := range plan.Findings {
				got += string(f.Basis) + strings.TrimPrefix(f.Message, "Index public.jobs")
			}
			if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") ||
				!strings.Contains(notes, c.stale) || strings.Contains(notes, "stale") != (c.stale != "") {
				t.Errorf("got %q with the notes %q", got, notes)
			}
		})
	}
}

func TestALockCannotAddAStatementToAMigration(t *testing.T) {
	cfg := lockedProject(t)
	l, _ := lock.Read(cfg.Root)
	l.Indexes[0].Where += "; DROP TABLE jobs"
	if err := l.Write(cfg.Root); err != nil {
		t.Fatal(err)
	}
	plan, err := pipeline.Run(cfg)
	if err != nil || len(plan.Findings) > 0 || !strings.Contains(strings.Join(plan.Notes, " "), "not valid SQL") {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestADamagedLockIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "run `schemagen tune` again",
		"version: 2\nlater: true":    "upgrade schemagen",
		"version: 1\n<<<<<<< HEAD\n": "line 2",
		"version: 1\nindexs: []":     "indexs",
	} {
		cfg := lockedProject(t)
		testkit.WriteFiles(t, cfg.Root, testkit.Files{lock.FileName: text})
		if _, err := pipeline.Run(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
