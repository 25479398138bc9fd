package bitmap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

// segmentBits is tiny, so that a few thousand ids fill many segments.
const segmentBits = 50

func TestMain(m *testing.M) {
	pgtest.Settings["wal_level"], pgtest.Settings["wal_retrieve_retry_interval"] = "logical", "50ms"
	// Any count with two segments goes to workers.
	pgtest.Settings["min_parallel_table_scan_size"] = "0"
	pgtest.Settings["track_functions"] = "all"
	pgtest.Main(m)
}

func plan(t *testing.T, schema string, queries ...string) []pipeline.Finding {
	t.Helper()
	cfg := config.Config{
		Root: t.TempDir(), Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"parallel-bitmap"}, Allow: []string{"derived-table", "write-conflicts"},
	}
	cfg.Bitmap.SegmentBits = segmentBits
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": schema, "workload.sql": strings.Join(queries, ";\n")})
	result, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Skipped) > 0 {
		t.Fatalf("not understood: %+v", result.Skipped)
	}
	return result.Findings
}

// site is a database whose tables belong to a role that is no superuser.
// A second role only reads and writes them.
type site struct {
	*pgtest.DB
	t          *testing.T
	owner, app string
	finding    pipeline.Finding
}

const password = "test"

// newSite creates the schema and plans for the queries, each of which must get a rewrite.
func newSite(t *testing.T, schema string, queries ...string) *site {
	t.Helper()
	findings := plan(t, schema, queries...)
	if len(findings) != 1 || len(findings[0].Steps) == 0 {
		t.Fatalf("want one finding with steps, got %+v", findings)
	}
	s := &site{DB: pgtest.Database(t), t: t, finding: findings[0]}
	s.owner, s.app = s.newRole(), s.newRole()
	s.MustExec(fmt.Sprintf("GRANT CREATE ON SCHEMA public TO %s; GRANT CREATE ON DATABASE %s TO %[1]s",
		s.owner, s.Name))
	s.exec(s.as(s.owner), schema+"; GRANT ALL ON ALL TABLES IN SCHEMA public TO "+s.app)
	for i, query := range queries {
		if i >= len(s.finding.Queries) || s.finding.Queries[i].Line != i+1 || s.finding.Queries[i].RewriteSQL == "" {
			t.Fatalf("no rewrite for %s", query)
		}
	}
	return s
}

func (s *site) newRole() string {
	name := pgserver.ScratchName()
	s.MustExec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", name, password))
	return name
}

func (s *site) as(role string) *pgx.Conn { return s.SessionAs(role, password) }

func (s *site) steps() []templates.Step { return s.finding.Steps }

func (s *site) migrate() {
	s.t.Helper()
	if err := measure.Up(s.t.Context(), s.as(s.owner), s.steps()); err != nil {
		s.t.Fatal(measure.Describe(err))
	}
}

// addWorkers does the operator's part, for the application's role.
func (s *site) addWorkers() {
	s.MustExec(fmt.Sprintf(`CREATE SCHEMA tools; CREATE EXTENSION dblink SCHEMA tools;
		GRANT USAGE ON SCHEMA tools TO PUBLIC;
		CREATE SERVER schemagen_workers FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host %s, port %s, dbname %s);
		GRANT USAGE ON FOREIGN SERVER schemagen_workers TO %s;
		CREATE USER MAPPING FOR %[4]s SERVER schemagen_workers OPTIONS (user '%[4]s', password '%[5]s')`,
		quote.Literal(s.Host()), quote.Literal(s.Port()), quote.Literal(s.Name), s.app, password))
}

func (s *site) exec(conn *pgx.Conn, sql string) {
	s.t.Helper()
	if _, err := conn.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatalf("%s: %s", sql, measure.Describe(err))
	}
}

func (s *site) fetch(conn *pgx.Conn, sql string, arguments ...string) measure.Rows {
	s.t.Helper()
	rows, err := measure.Fetch(s.t.Context(), conn, sql, arguments...)
	if err != nil {
		s.t.Fatalf("%s %q: %s", sql, arguments, measure.Describe(err))
	}
	return rows
}

// value returns a query's rows as one line.
func (s *site) value(conn *pgx.Conn, sql string) string {
	s.t.Helper()
	return strings.Join(s.fetch(conn, sql).Lines(), " ")
}

func (s *site) want(conn *pgx.Conn, sql, want string) {
	s.t.Helper()
	if got := s.value(conn, sql); got != want {
		s.t.Fatalf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

func (s *site) wantError(conn *pgx.Conn, sql, part string) {
	s.t.Helper()
	if _, err := conn.Exec(s.t.Context(), sql); err == nil || !strings.Contains(err.Error(), part) {
		s.t.Fatalf("%s\ngot  %v\nwant an error with %q", sql, err, part)
	}
}
