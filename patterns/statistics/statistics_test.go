package statistics_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/analyzer/stats"
	"schemagen/internal/capture"
	"schemagen/internal/config"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func plan(t *testing.T, schema, workload string, figures stats.Stats) *pipeline.Plan {
	t.Helper()
	cfg := config.Config{
		Root: t.TempDir(), Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"planner-statistics"},
	}
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": schema, "workload.sql": workload})
	in, err := pipeline.Load(cfg)
	if err != nil {
		t.Fatal(err)
	}
	in.Stats = figures
	made, err := in.Plan(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func messages(p *pipeline.Plan) string {
	var lines []string
	for _, finding := range p.Findings {
		lines = append(lines, finding.Message)
	}
	return strings.Join(lines, "\n")
}

func TestKeyValueTablesAndPeriods(t *testing.T) {
	const schema = `CREATE TABLE t (id int, post_id int, meta_key text, meta_value text, a text, b text,
		"At" timestamptz, day timestamp, doc json, c text, d text); CREATE INDEX ON t (c, d, post_id)`
	const page = " ORDER BY id LIMIT 5"
	for query, want := range map[string]string{
		"SELECT id FROM t WHERE meta_value IN ($1, $2) AND meta_key = 'k'" + page: "meta_key, meta_value",
		"SELECT id FROM t WHERE lower(meta_value) = $1 AND meta_key = $2" + page:  "meta_key, lower(meta_value)",
		"SELECT id FROM t WHERE meta_value = $1 AND post_id = $2" + page:          "",
		"SELECT id FROM t WHERE meta_value::int = $1 AND meta_key = $2" + page:    "",

		"SELECT id FROM t WHERE id IN (SELECT post_id FROM t WHERE c = $1 AND d = $2)" + page: "c, d",
		"SELECT id FROM t WHERE id IN (SELECT post_id FROM t WHERE a = $1 AND b = $2)" + page: "",

		"SELECT x.id FROM t x JOIN t y USING (post_id) " +
			"WHERE x.a = $1 AND x.b = $2 AND y.a = $3 AND y.b = $4": "a, b",
		"SELECT id FROM t WHERE a = $1 AND b = $2 UNION SELECT id FROM t WHERE a = $3 AND b = $4": "",
		`SELECT count(*) FROM t GROUP BY date("At"), a`:                                           `a, "At"::date`,

		"SELECT count(*) FROM t GROUP BY date_trunc('day', day)":    "date_trunc('day', day)",
		"SELECT count(*) FROM t GROUP BY date_trunc('second', day)": "",
		"SELECT count(*) FROM t GROUP BY date_trunc($1, day)":       "",
		"SELECT count(*) FROM t GROUP BY day::date, doc ->> 'k'":    "",
	} {
		if want != "" {
			want = "Gather statistics on public.t (" + want + ")"
		}
		if diff := cmp.Diff(want, messages(plan(t, schema, query, nil))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", query, diff)
		}
	}
}

var estimates = regexp.MustCompile(`rows=(\d+) width=\d+\) \(actual rows=(\d+)`)

// Each rule is run on captured statistics, and must bring a bad estimate near the truth.
func TestEstimatesImprove(t *testing.T) {
	for name, c := range map[string]struct{ schema, data, query, probe string }{
		"key and value": {
			"CREATE TABLE t (id int, key text, value text)",
			"SELECT g, g % 20, g % 20 || '.' || g / 20 % 2 FROM generate_series(1, 10000) g",
			"SELECT id FROM t WHERE key = $1 AND value = $2 ORDER BY id LIMIT 5",
			"SELECT FROM t WHERE key = '3' AND value = '3.1'",
		},
		"twin columns": {
			"CREATE TABLE t (id int, code int, town text)",
			"SELECT g, n, 'town ' || n FROM generate_series(1, 10000) g, floor(40 * (g / 1e4) ^ 2) n",
			"SELECT id FROM t WHERE code = $1 AND town = $2 ORDER BY id LIMIT 5",
			"SELECT FROM t WHERE code = 20 AND town = 'town 20'",
		},
		"period": {
			"CREATE TABLE t (at timestamptz)",
			"SELECT timestamptz '2026-01-01' + g * interval '1 min' FROM generate_series(1, 100000) g",
			"SELECT date_trunc('day', at), count(*) FROM t GROUP BY 1",
			"SELECT FROM t GROUP BY date_trunc('day', at)",
		},
		"partial index": {
			"CREATE TABLE t (id int, mail text, live boolean); CREATE INDEX ON t (lower(mail)) WHERE live",
			"SELECT g, g, true FROM generate_series(1, 10000) g",
			"SELECT id FROM t WHERE lower(mail) = $1 AND live ORDER BY id LIMIT 5",
			"SELECT FROM t WHERE lower(mail) = '7' AND live",
		},
		"huge values": {
			"CREATE TABLE t (parent int); CREATE INDEX ON t (parent)",
			"SELECT CASE WHEN g <= 100 THEN g ELSE -(g % 5) END FROM generate_series(1, 20000) g",
			"SELECT count(*) FROM unnest($1::int[]) wanted JOIN t ON t.parent = wanted",
			"SELECT FROM generate_series(1, 50) wanted JOIN t ON t.parent = wanted",
		},
		"full list": {
			"CREATE TABLE t (id int, owner int); CREATE INDEX ON t (owner)",
			"SELECT g, CASE WHEN g <= 10 THEN -g ELSE g % 150 END FROM generate_series(1, 25000) g",
			"SELECT id FROM t WHERE owner = $1 ORDER BY id LIMIT 5",
			"SELECT FROM t WHERE owner = -3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.Database(t)
			db.MustScript(c.schema + "; INSERT INTO t " + c.data + "; ANALYZE t;")
			captured, err := capture.Read(t.Context(), db.URL())
			if err != nil {
				t.Fatal(err)
			}
			made := plan(t, c.schema, c.query, captured.Stats)
			if len(made.Findings) != 1 {
				t.Fatalf("want one finding, got %q", messages(made))
			}
			before := misjudgement(db, c.probe)
			db.MustUp(made.Findings[0].Steps)
			after := misjudgement(db, c.probe)
			if again := plan(t, db.MustDump(), c.query, captured.Stats); len(again.Findings) > 0 {
				t.Errorf("a run on the dump wants %q", messages(again))
			}
			db.MustDown(made.Findings[0].Steps)
			if undone := misjudgement(db, c.probe); before < 10 || after > 2 || undone < 10 {
				t.Errorf("the estimate is off %.1fx before, %.1fx after up and %.1fx after down", before, after, undone)
			}
		})
	}
}

// misjudgement is the factor between the rows that the planner expects of a query and those that it returns.
func misjudgement(db *pgtest.DB, query string) float64 {
	match := estimates.FindStringSubmatch(db.MustRows("EXPLAIN (ANALYZE, TIMING OFF) " + query)[0])
	expected, _ := strconv.ParseFloat(match[1], 64)
	actual, _ := strconv.ParseFloat(match[2], 64)
	return max(expected/actual, actual/expected)
}
