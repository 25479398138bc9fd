package index_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/stats"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
)

// The folders imitate real applications. Each has the indexes that should be written by default, and no others.
func TestApplications(t *testing.T) {
	for folder, want := range map[string][]string{
		"cascade-composite":    {"handoffs (plan, step, round, slot)", "mishaps (plan, step, round, slot)"},
		"eav-lower":            {"traits (trait, (lower(val)))"},
		"empty-table-stats":    nil,
		"hot-cost-undisclosed": {"o (status, updated_at)"},
		"link-table-join": {
			"ingredient (name) INCLUDE (id)", "recipe_cook (recipe_id) INCLUDE (cook_id)",
			"recipe_ingredient (ingredient_id) INCLUDE (recipe_id)",
		},
		"matview-refresh":       nil,
		"miss-or-purge":         {"errands (state, ended_at)"},
		"miss-queue-order":      {"errands (lane, rank, due_at, id) WHERE state = 'ready'"},
		"one-row-table":         nil,
		"optional-filters":      nil,
		"outbox-flag":           {"n (id) WHERE NOT sent"},
		"partial-twin-function": nil,
		"partial-twin-param":    nil,
		"queue-or-states":       {"letters (made_at) WHERE state IN ('new', 'retry', 'claimed')"},
		"rare-admin-fk":         nil,
		"seeded-lookup-table":   nil,
		"silent-index-budget":   {"issues (updated_on)"},
		"sort-hijack":           {"seats (choir) INCLUDE (singer_id)"},
		"unread-count":          {"alerts (member_id) WHERE seen_at IS NULL", "alerts (member_id, id DESC)"},
	} {
		cfg := config.Config{
			Root: filepath.Join("testdata", folder), Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		}
		if strings.HasSuffix(folder, "-stats") {
			cfg.Stats = "stats.json"
		}
		plan, err := pipeline.Run(cfg)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, concurrentSteps(plan)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", folder, diff)
		}
		if folder == "hot-cost-undisclosed" && !strings.Contains(plan.Findings[0].Cost, "no longer be HOT") {
			t.Errorf("%s: the cost is %q", folder, plan.Findings[0].Cost)
		}
	}
}

const tracker = `
CREATE TABLE orgs (id bigint PRIMARY KEY, name text);
CREATE TABLE users (id bigint PRIMARY KEY, org_id bigint NOT NULL REFERENCES orgs, email text, team text);
CREATE TABLE boards (id bigint PRIMARY KEY, org_id bigint NOT NULL REFERENCES orgs, name text, UNIQUE (org_id, name));
CREATE TABLE cards (id bigint PRIMARY KEY, org_id bigint NOT NULL REFERENCES orgs, board_id bigint REFERENCES boards,
	owner_id bigint REFERENCES users, code text, made_at timestamptz);
CREATE INDEX ON cards (owner_id);
CREATE TABLE stars (id bigint PRIMARY KEY, user_id bigint REFERENCES users, a int, b int, c int, d int);
CREATE TABLE audit_events (id bigint PRIMARY KEY, org_id bigint NOT NULL REFERENCES orgs,
	user_id bigint REFERENCES users, at timestamptz);
CREATE TABLE nonces (id bigint PRIMARY KEY, created_at timestamptz);
CREATE MATERIALIZED VIEW coded AS SELECT id FROM cards WHERE code = 'X1';
`

func TestSigns(t *testing.T) {
	const (
		listUsers = "SELECT * FROM users;\n"
		byTeam    = "SELECT * FROM users WHERE team = $1"
		ownersBy  = "SELECT * FROM cards WHERE owner_id = $1 "
	)
	// Each workload gets an index on the table, which is held for the sign, or written where there is none.
	for _, c := range []struct{ workload, table, sign string }{
		{byTeam, "users", ""},
		{listUsers + byTeam, "users", "returns all of public.users"},
		{listUsers + "SELECT * FROM users WHERE email = $1", "users", ""},
		{listUsers + "-- calls: 5000\n" + byTeam, "users", ""},
		{ownersBy + "AND code = $2", "cards", "cards_owner_id_idx already leads to few rows"},
		{ownersBy + "ORDER BY made_at DESC LIMIT 20", "cards", ""},
		{"SELECT * FROM cards WHERE $1::text IS NULL OR code = $1", "cards", "optional"},
		{"SELECT * FROM boards WHERE name = $1", "boards", "all tenants"},
		{"DELETE FROM cards WHERE code LIKE 'tmp-%'", "cards", "background task"},
		{"DELETE FROM cards WHERE code = $1", "cards", ""},
		{"REFRESH MATERIALIZED VIEW coded", "cards", "refresh"},
		{"DELETE FROM users WHERE id = $1", "stars", "public.users are probably seldom deleted"},
		{"DELETE FROM users WHERE id = $1", "audit_events", ""},
		{"DELETE FROM orgs WHERE id = $1", "audit_events", "public.orgs are probably seldom deleted"},
		{"DELETE FROM boards WHERE id = $1", "cards", "public.boards are probably seldom deleted"},
		{"DELETE FROM stars WHERE user_id = $1", "stars", "public.users are probably seldom deleted"},
		{"SELECT * FROM stars WHERE a = $1 OR b = $2 OR c = $3 OR d = $4", "stars", "4 new indexes"},
		{"SELECT * FROM stars WHERE a = $1 OR b = $2 OR c = $3", "stars", ""},
		{"DELETE FROM nonces WHERE created_at < now() - interval '1 hour'", "nonces", "within a day"},
		{"DELETE FROM nonces WHERE created_at < now() - interval '90 days'", "nonces", ""},
	} {
		plan := byDefault(indexCase{schema: tracker, workload: c.workload}).plan(t)
		i := slices.IndexFunc(plan.Findings, func(f pipeline.Finding) bool { return f.TableName.Name == c.table })
		if i < 0 {
			t.Errorf("%s: no index on %s", c.workload, c.table)
			continue
		}
		f := plan.Findings[i]
		if slices.Contains(f.Hazards, pattern.Marginal) != (c.sign != "") || !strings.Contains(f.Reason, c.sign) {
			t.Errorf("%s: want the sign %q on %s, got %v: %s", c.workload, c.sign, c.table, f.Hazards, f.Reason)
		}
	}
}

func byDefault(c indexCase) indexCase {
	c.cfg.Allow = []string{}
	return c
}

func TestStatedRows(t *testing.T) {
	c := byDefault(indexCase{schema: tracker, workload: "SELECT * FROM users; SELECT * FROM users WHERE team = $1"})
	for rows, want := range map[float64][]string{300: nil, 5e6: {"users (team)"}} {
		c.cfg.Rows = map[string]float64{"users": rows}
		plan := c.plan(t)
		if got := concurrentSteps(plan); !slices.Equal(got, want) || len(plan.Findings) != len(want) {
			t.Errorf("%g rows: got %q in %d findings", rows, got, len(plan.Findings))
		} else if len(want) > 0 && plan.Findings[0].Basis != pattern.Statistics {
			t.Errorf("the basis is %s", plan.Findings[0].Basis)
		}
	}
}

func TestLikelyGainsRankFirst(t *testing.T) {
	plan := byDefault(indexCase{schema: tracker, workload: `SELECT * FROM users; SELECT * FROM users WHERE team = $1;
		SELECT * FROM stars WHERE a = $1; SELECT * FROM audit_events WHERE user_id = $1`}).plan(t)
	benefit := map[string]float64{}
	for _, f := range plan.Findings {
		benefit[f.TableName.Name] = f.Benefit
	}
	if benefit["audit_events"] <= benefit["stars"] || benefit["stars"] <= benefit["users"] || benefit["users"] == 0 {
		t.Errorf("want the growing table first and the small one last, got %v", benefit)
	}
}

func TestAnIndexThatIsLeftOutIsExplained(t *testing.T) {
	const claim = "SELECT id FROM readings WHERE device_id = $1 AND gone_at IS NULL ORDER BY ts LIMIT 1 FOR UPDATE;\n"
	limited := one("", "SELECT * FROM readings WHERE device_id = $1 ORDER BY ts LIMIT 5").
		given(`CREATE INDEX ON readings (device_id);`)
	limited.cfg.Indexes.MaxPerTable = new(1)
	for reason, c := range map[string]indexCase{
		"max-per-table allows only 1": limited,
		"read all the finished rows":  one("", claim+"SELECT * FROM readings WHERE ts > $1"),
		"cost the writes more than it": one("", "-- calls: 1\nSELECT * FROM readings WHERE email = $1;\n"+
			"-- calls: 1000000000\nINSERT INTO readings (id) VALUES ($1)"),
	} {
		if got := c.plan(t).Unserved; len(got) != 1 || !strings.Contains(got[0].Reason, reason) {
			t.Errorf("want %q, got %+v", reason, got)
		}
	}
}

func TestAQueueWithItsOwnIndexOnTheTimeIsSafe(t *testing.T) {
	check(t, []indexCase{one("same first key", `SELECT * FROM readings WHERE ts > $1;
		SELECT id FROM readings WHERE gone_at IS NULL ORDER BY ts LIMIT 1 FOR UPDATE`,
		"(ts)", "(ts) WHERE gone_at IS NULL")})
}

// Statistics hold no values, so they cannot say that the constant is the common one.
func TestStatisticsKeepTheIndexForARareConstant(t *testing.T) {
	for _, frequencies := range [][]float64{nil, {0.99, 0.01}, {0.9, 0.1}} {
		c := byDefault(one("", `SELECT * FROM readings WHERE device_id = 0 ORDER BY id DESC LIMIT 10`))
		c.stats = stats.Stats{{Schema: "public", Name: "readings"}: {
			Rows: 3e5, Columns: map[string]stats.Column{"device_id": {Width: 4, Distinct: 2, Frequencies: frequencies}},
		}}
		if got := concurrentSteps(c.plan(t)); !slices.Equal(got, []string{"readings (id DESC) WHERE device_id = 0"}) {
			t.Errorf("frequencies %v: got %q", frequencies, got)
		}
	}
}

func TestRandomWorkloadsSettleByDefault(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		c := byDefault(indexCase{schema: readings, workload: randomWorkload(random, "readings", 1+random.IntN(14))})
		c.checkSettles(t, c.plan(t))
	}
}
