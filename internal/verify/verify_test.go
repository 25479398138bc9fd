package verify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/internal/verify"
	"schemagen/patterns"
	"schemagen/templates"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const shop = `
	CREATE TABLE customers (id serial PRIMARY KEY, email text NOT NULL);
	CREATE TABLE orders (
		id bigserial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE,
		total int NOT NULL CHECK (total > 0), paid boolean NOT NULL, placed_at timestamptz NOT NULL);`

type project struct {
	*testing.T
	server  *pgserver.Server
	cfg     config.Config
	plan    *pipeline.Plan
	options verify.Options
}

func newProject(t *testing.T, schema, workload string, only ...string) *project {
	t.Helper()
	t.Parallel()
	p := &project{T: t, server: pgtest.Server(t), options: verify.Options{Rows: 6000}}
	var err error
	p.cfg, err = config.LoadCase(testkit.Folder(t, map[string]string{"schema.sql": schema, "workload.sql": workload}))
	p.must(err)
	p.cfg.Only = only
	p.plan, err = pipeline.Run(p.cfg)
	p.must(err)
	return p
}

// badPlan is a project whose findings are the test's own.
func badPlan(t *testing.T, schema, workload string) *project {
	p := newProject(t, schema, workload, patterns.All[0].ID)
	p.plan.Findings = nil
	return p
}

// propose adds a finding on orders that serves the first query.
func (p *project) propose(up, down, rewrite string) {
	query := p.plan.Queries[0]
	finding := pipeline.Finding{
		ID: up + rewrite, TableName: catalog.Name{Schema: "public", Name: "orders"},
		Queries: []pipeline.Query{{Position: query.Position, Analysis: query, RewriteSQL: rewrite}},
	}
	if up != "" {
		finding.Steps = []templates.Step{{Up: up, Down: down, Transactional: true}}
	}
	p.plan.Findings = append(p.plan.Findings, finding)
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// want verifies the plan and expects each finding's "verdict: reason" to start in a given way.
func (p *project) want(outcomes ...string) *verify.Report {
	p.Helper()
	report, err := verify.Prove(p.Context(), p.server, p.cfg, p.plan, p.options)
	p.must(err)
	var got []string
	for _, proof := range report.Findings {
		got = append(got, string(proof.Verdict)+": "+proof.Why)
	}
	if !slices.EqualFunc(got, outcomes, strings.HasPrefix) {
		p.Fatalf("got %q, want %q; left out %#v, not run %v", got, outcomes, report.LeftOut, report.NotRun)
	}
	return report
}

const recentOrders = "-- name: Recent\n" +
	"SELECT id, total FROM orders WHERE customer_id = $1 ORDER BY placed_at DESC LIMIT 5;\n"

func TestProvesAnIndex(t *testing.T) {
	report := newProject(t, shop, recentOrders, "covering-index").want("proven")
	proof := report.Findings[0]
	m := proof.Measurements[0]
	if !*proof.Used || !*proof.RollsBack || proof.Bytes <= 0 || proof.InsertRatio <= 0 ||
		proof.Lock != "SHARE UPDATE EXCLUSIVE" || !report.Passed() {
		t.Errorf("evidence: %+v", proof.Evidence)
	}
	if m.Name != "Recent" || m.Answer != "same rows" || m.After.Rows*10 > m.Before.Rows ||
		!strings.Contains(m.Before.Plan, "Seq Scan on orders") || !strings.Contains(m.After.Plan, "Index") {
		t.Errorf("measurement: %+v", m)
	}
}

func TestCatchesAUselessIndex(t *testing.T) {
	p := badPlan(t, shop, recentOrders)
	p.propose("CREATE INDEX useless ON orders (total)", "DROP INDEX useless", "")
	p.propose("CREATE INDEX useful ON orders (customer_id, placed_at)", "DROP INDEX useful", "")
	p.propose("CREATE INDEX twin ON orders (customer_id, placed_at)", "DROP INDEX twin", "")
	report := p.want("no gain: the planner does not use it", "no gain", "proven")
	if !report.Passed() || report.Findings[0].Lock != "SHARE" {
		t.Errorf("passed %v, lock %s", report.Passed(), report.Findings[0].Lock)
	}
}

func TestCatchesARewriteThatChangesTheRows(t *testing.T) {
	p := badPlan(t, shop, recentOrders)
	const from = " FROM orders WHERE customer_id = $1 ORDER BY placed_at"
	p.propose("", "", "SELECT id, total"+from+" DESC LIMIT 4")
	p.propose("", "", "SELECT id, total"+from+" LIMIT 5")
	p.propose("", "", "SELECT * FROM (SELECT id, total"+from+" DESC LIMIT 5) newest ORDER BY id")
	p.propose("", "", "SELECT id, total::bigint"+from+" DESC LIMIT 5")
	p.propose("", "", "SELECT id, total / 0 AS total"+from+" DESC LIMIT 5")
	const changed = "failed: the rewrite of Recent does not give the same answer: "
	if p.want(changed+"5 rows became 4", changed, changed+"the rows come in another order",
		changed+"the names or types", changed+"it fails").Passed() {
		t.Error("the report passes")
	}
}

func TestAllowsForTiesAndTheClock(t *testing.T) {
	p := badPlan(t, shop, "SELECT id, paid, clock_timestamp() FROM orders ORDER BY paid LIMIT 5")
	p.propose("", "", "SELECT id, paid, clock_timestamp() FROM orders ORDER BY paid, id DESC LIMIT 5")
	p.propose("", "", "SELECT id, paid, clock_timestamp() FROM orders ORDER BY paid DESC LIMIT 5")
	report := p.want("no gain", "failed")
	if answer := report.Findings[0].Measurements[0].Answer; answer != "same rows but for ties" {
		t.Errorf("got %q", answer)
	}
}

func TestCatchesADownThatLeavesSomething(t *testing.T) {
	p := badPlan(t, shop, recentOrders)
	p.propose("CREATE INDEX fine ON orders (customer_id)", "DROP INDEX fine", "")
	p.propose("CREATE VIEW one AS SELECT 1; CREATE FUNCTION f() RETURNS int RETURN 1", "DROP VIEW one", "")
	p.propose("ALTER TABLE orders ALTER total DROP NOT NULL", "SELECT 1", "")
	p.propose("CREATE VIEW two AS SELECT 2", "DROP VIEW three", "")
	p.propose("CREATE INDEX ON orders (total COLLATE \"C\")", "", "")
	p.want("proven", "failed: after down, function public.f() is left behind",
		"failed: after down, column public.orders.total is not as it was", "failed: down fails", "failed: up fails")
}

func TestCatchesAPlanThatSlowsAQueryItDoesNotName(t *testing.T) {
	p := badPlan(t, shop+"CREATE INDEX by_total ON orders (total);",
		recentOrders+"-- name: ByTotal\nSELECT id FROM orders WHERE total = $1")
	p.options.Rows = 30000
	p.propose("CREATE INDEX fine ON orders (customer_id)", "DROP INDEX fine", "")
	p.propose("DROP INDEX by_total", "CREATE INDEX by_total ON orders (total)", "")
	report := p.want("proven", "regressed: ByTotal got slower")
	if len(report.Slower) != 1 || report.Passed() {
		t.Errorf("slower: %+v", report.Slower)
	}
}

func TestBlamesOnlyTheDropThatAQueryMisses(t *testing.T) {
	p := badPlan(t, shop+"CREATE INDEX by_total ON orders (total); CREATE INDEX wide ON orders (placed_at, id); "+
		"CREATE INDEX narrow ON orders (placed_at);",
		"SELECT id, (SELECT max(placed_at) FROM orders) FROM orders WHERE total = $1")
	p.options.Rows = 30000
	p.propose("DROP INDEX narrow", "CREATE INDEX narrow ON orders (placed_at)", "")
	p.propose("DROP INDEX by_total", "CREATE INDEX by_total ON orders (total)", "")
	p.want("proven", "regressed")
}

func TestCatchesAPlanThatBreaksAWrite(t *testing.T) {
	p := badPlan(t, shop,
		"INSERT INTO orders (customer_id, total, paid, placed_at) VALUES ($1, $2, $3, now()) RETURNING id")
	p.propose("ALTER TABLE orders ADD CONSTRAINT never CHECK (false) NOT VALID",
		"ALTER TABLE orders DROP CONSTRAINT never", "")
	p.want("failed: workload.sql:1 no longer gives the same answer: it fails")
}

func TestSeesTheGainInsideAForeignKeyTrigger(t *testing.T) {
	newProject(t, shop, "DELETE FROM customers WHERE id = $1", "foreign-key-index").want("proven")
}

func TestProvesAHeldDrop(t *testing.T) {
	report := newProject(t,
		shop+"CREATE INDEX ON orders (customer_id); CREATE INDEX ON orders (customer_id, placed_at);",
		recentOrders, "redundant-index").want("proven: no query is slower without it")
	if proof := report.Findings[0]; !proof.Held || proof.Bytes >= 0 {
		t.Errorf("held %v, bytes %d", proof.Held, proof.Bytes)
	}
}

func TestGivesPartitionsToATableThatHasNone(t *testing.T) {
	newProject(t, "CREATE TABLE hits (site int NOT NULL, at date NOT NULL) PARTITION BY RANGE (at);",
		"SELECT at FROM hits WHERE site = $1", "covering-index").want("proven")
}

func TestUsesGivenDataAndArguments(t *testing.T) {
	p := newProject(t, shop, "-- args: 'user' || 7\nSELECT id FROM customers WHERE email = $1", "covering-index")
	p.options.Data = []sqltext.File{{Path: "data.sql",
		Text: "INSERT INTO customers (email) SELECT 'user' || n FROM generate_series(1, 5000) n"}}
	report := p.want("proven")
	if before := report.Findings[0].Measurements[0].Before; report.Data.Kind != "file" ||
		!strings.Contains(before.Plan, "rows=1 discarded=4999") {
		t.Errorf("data %+v, before %+v", report.Data, before)
	}
}

func TestSaysWhyItCouldNotCheck(t *testing.T) {
	report := newProject(t,
		"CREATE EXTENSION no_such_extension; CREATE TABLE places (id int PRIMARY KEY, city int, area no_such_type);",
		"SELECT id FROM places WHERE city = $1", "covering-index").want("not checked: its table was left out")
	if len(report.LeftOut) < 2 || !report.Passed() {
		t.Errorf("left out %v", report.LeftOut)
	}
}

// YugabyteDB can neither clone a database nor roll back DDL. This runs the same route on PostgreSQL.
func TestProvesWithoutClonesOrTransactionalDDL(t *testing.T) {
	p := newProject(t, shop+"CREATE INDEX ON orders (total); CREATE INDEX ON orders (total, paid);", recentOrders,
		"covering-index", "redundant-index")
	server, err := pgserver.Attach(t.Context(), p.server.Admin.URL())
	p.must(err)
	p.server, server.Yugabyte, p.plan.Dialect = server, true, pipeline.Yugabyte
	p.want("proven", "proven")
}

func TestARewriteIsNotProvenWithoutItsOriginalsAnswer(t *testing.T) {
	p := badPlan(t, shop, "SELECT pg_sleep(600) IS NULL AS slept FROM orders LIMIT 1")
	p.options.Timeout = time.Second
	p.propose("", "", "SELECT false AS slept")
	if m := p.want("not checked: workload.sql:1 ran out of time").Findings[0].Measurements[0]; !m.Before.TimedOut ||
		m.Answer != "" {
		t.Errorf("got %+v", m)
	}
}

func TestProvesOptionsOfImportedTables(t *testing.T) {
	report := newProject(t, `CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
		CREATE SCHEMA depot; CREATE TABLE depot.stock (id int PRIMARY KEY, amount int);
		IMPORT FOREIGN SCHEMA depot FROM SERVER far INTO public`,
		"INSERT INTO public.stock (id, amount) SELECT n, 1 FROM generate_series(1, 2000) n",
		"fdw-options").want("proven")
	if m := report.Findings[0].Measurements[0]; m.After.RoundTrips >= m.Before.RoundTrips {
		t.Errorf("got %+v", m)
	}
}

func TestOnlyProven(t *testing.T) {
	p := newProject(t, shop, recentOrders+"SELECT id FROM customers WHERE email = $1", "covering-index")
	report := p.want("proven", "proven")
	report.Findings[0].Verdict = verify.NoGain
	plan, err := verify.OnlyProven(p.cfg, report)
	p.must(err)
	if len(plan.Findings) != 1 || plan.Findings[0].ID != report.Findings[1].ID {
		t.Errorf("got %+v", plan.Findings)
	}
}

func TestStoredBitmapsAreFewAndLong(t *testing.T) {
	p := newProject(t, `CREATE TABLE bitmaps (tag int NOT NULL, segment int NOT NULL, bits varbit NOT NULL,
		PRIMARY KEY (tag, segment));`,
		`SELECT sum(bit_count(b)) FROM (SELECT bit_or(bits) b FROM bitmaps WHERE tag IN (1, 2, 3) GROUP BY segment) s;`,
		"parallel-bitmap")
	proof := p.want("no gain").Findings[0]
	if proof.InsertRatio != 0 {
		t.Errorf("functions alone make inserts %.1fx slower", proof.InsertRatio)
	}
}

func TestSaysWhenFiguresAreShared(t *testing.T) {
	p := newProject(t, `CREATE TABLE pings (host int NOT NULL, at timestamptz NOT NULL, code int NOT NULL);`,
		`SELECT host, max(at) FROM pings GROUP BY host; SELECT at FROM pings WHERE code = $1;`, "last-reading",
		"covering-index")
	for _, proof := range p.want("", "proven").Findings {
		if shared := strings.Contains(strings.Join(proof.Notes, " "),
			"other findings"); shared != (proof.Pattern == "last-reading") {
			t.Errorf("%s has the notes %q", proof.Pattern, proof.Notes)
		}
	}
}

func TestBlamesASlowTriggerAndNotTheIndexItUses(t *testing.T) {
	p := badPlan(t, shop, "UPDATE orders SET paid = true WHERE id = $1")
	p.options.Rows = 30000
	p.propose("CREATE INDEX by_total ON orders (total)", "DROP INDEX by_total", "")
	p.propose(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off
		AS 'BEGIN PERFORM count(*) FROM orders WHERE total > 0; RETURN NULL; END';
		CREATE TRIGGER slow AFTER UPDATE ON orders EXECUTE FUNCTION slow()`,
		"DROP TRIGGER slow ON orders; DROP FUNCTION slow", "")
	p.want("no gain", "regressed")
}

func TestSaysWhenAGainRestsOnAnInventedSize(t *testing.T) {
	const query = "SELECT id FROM customers WHERE email = $1"
	p := newProject(t, shop, query, "covering-index")
	if proof := p.want("proven").Findings[0]; proof.IfRows != 6000 || proof.Basis != "assumed" ||
		!strings.Contains(proof.Measurements[0].Before.Plan, "rows=1 ") {
		t.Errorf("got %+v", proof)
	}
	p.cfg.Rows = map[string]float64{"customers": 4000}
	var err error
	p.plan, err = pipeline.Run(p.cfg)
	p.must(err)
	if proof := p.want("proven").Findings[0]; proof.IfRows != 0 || proof.Basis != "statistics" ||
		!strings.Contains(proof.Measurements[0].Before.Plan, "discarded=3999") {
		t.Errorf("got %+v", proof)
	}
}

func TestProvesIndexesThatWorkOnlyTogether(t *testing.T) {
	p := badPlan(t, shop, "SELECT id FROM orders WHERE total = $1 OR placed_at = $2")
	p.propose("CREATE INDEX one ON orders (total)", "DROP INDEX one", "")
	p.propose("CREATE INDEX idle ON orders (paid)", "DROP INDEX idle", "")
	p.propose("CREATE INDEX other ON orders (placed_at)", "DROP INDEX other", "")
	if m := p.want("proven", "no gain", "proven").Findings[1].Measurements[0]; m.Change != verify.Unchanged {
		t.Errorf("the idle index is shown with the gain of the others: %+v", m)
	}
}

func TestAQueueHasABacklog(t *testing.T) {
	p := badPlan(t, shop+"CREATE INDEX ON orders (paid);",
		"SELECT id FROM orders WHERE NOT paid ORDER BY placed_at LIMIT 5")
	p.options.Rows = 30000
	p.propose("CREATE INDEX lure ON orders (placed_at)", "DROP INDEX lure", "")
	p.want("regressed")
}

func TestRunsQueriesUnderRowLevelSecurity(t *testing.T) {
	p := badPlan(t, shop+`ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON orders TO shopper USING (customer_id = current_setting('app.customer')::int);`,
		"SELECT id FROM orders WHERE abs(total) = $1")
	// The first serves only the policy. The second is of no use under it, since abs is not leakproof.
	p.propose("CREATE INDEX mine ON orders (customer_id)", "DROP INDEX mine", "")
	p.propose("CREATE INDEX leaky ON orders (abs(total))", "DROP INDEX leaky", "")
	p.want("proven", "no gain")
}

func TestRunsEveryQueryThatTheServerCanPrepare(t *testing.T) {
	p := badPlan(t, shop+`CREATE TABLE profiles (customer_id int PRIMARY KEY REFERENCES customers);
		CREATE TYPE mood AS ENUM ('glad');
		CREATE MATERIALIZED VIEW sums AS SELECT sum(total) FROM orders;`,
		`SELECT (SELECT id FROM orders ORDER BY total LIMIT $1);
		 SELECT $1::text::mood, $2::text::uuid FROM orders LIMIT 1;
		 INSERT INTO profiles (customer_id) SELECT $1 FROM orders LIMIT 1;
		 REFRESH MATERIALIZED VIEW sums;`)
	p.propose("CREATE INDEX by_total ON orders (total)", "DROP INDEX by_total", "")
	if report := p.want("proven"); len(report.NotRun) > 0 {
		t.Errorf("not run: %v", report.NotRun)
	}
}
