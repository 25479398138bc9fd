package synth_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/pgtest"
	"schemagen/internal/verify/synth"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const application = `
	CREATE TYPE state AS ENUM ('new', 'pending', 'done');
	CREATE DOMAIN code AS text CHECK (VALUE ~ '^[A-Z]{2}-\d{3}$');
	CREATE TABLE tenants (id uuid PRIMARY KEY, name varchar(6) NOT NULL UNIQUE, parent uuid REFERENCES tenants);
	CREATE TABLE users (
		tenant uuid NOT NULL REFERENCES tenants, id int, email text NOT NULL CHECK (email LIKE '%@%'),
		deleted_at timestamptz, PRIMARY KEY (tenant, id));
	CREATE UNIQUE INDEX ON users (lower(email));
	CREATE TABLE jobs (
		id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tenant uuid NOT NULL REFERENCES tenants,
		author int NOT NULL, reviewer int, state state NOT NULL, kind text NOT NULL, code code NOT NULL,
		priority smallint NOT NULL CHECK (priority BETWEEN 1 AND 4), price numeric(4,2), title text NOT NULL,
		labels text[] NOT NULL, details jsonb NOT NULL, url text, path text, address inet NOT NULL,
		created_at timestamptz NOT NULL, ended_at timestamptz NOT NULL,
		  double int GENERATED ALWAYS AS (priority * 2) STORED,
		FOREIGN KEY (tenant, author) REFERENCES users, FOREIGN KEY (tenant, reviewer) REFERENCES users,
		CHECK (ended_at >= created_at), CHECK (num_nonnulls(url, path) = 1));
	CREATE TABLE logs (job bigint NOT NULL, day date NOT NULL, line text) PARTITION BY RANGE (day);
	CREATE TABLE logs_2020 PARTITION OF logs FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');`

// Every one of these must find or write some rows, and none may take in a tenth of a large table.
const queries = `
	SELECT * FROM users WHERE lower(email) = $1 AND deleted_at IS NULL;
	SELECT id FROM jobs WHERE state = 'pending' AND kind = 'mail';
	SELECT j.id FROM jobs j JOIN users u ON (u.tenant, u.id) = (j.tenant, j.author) WHERE u.email = $1 AND j.state = $2;
	SELECT id FROM jobs WHERE created_at >= $1 AND created_at < $2;
	SELECT id FROM jobs WHERE created_at > now() - $1;
	SELECT id FROM jobs WHERE tenant = $1 AND (created_at, id) < ($2, $3) ORDER BY created_at DESC, id DESC LIMIT $4;
	SELECT id FROM jobs WHERE title ILIKE '%' || $1 || '%';
	SELECT id FROM jobs WHERE title LIKE '%urgent%';
	SELECT id FROM jobs WHERE labels @> $1;
	SELECT id FROM jobs WHERE details @> '{"retry": true}';
	SELECT id FROM jobs WHERE details -> 'owner' ->> 'team' = $1;
	SELECT id FROM jobs WHERE id = ANY ($1) AND ($2 IS NULL OR kind = $2);
	WITH input AS (SELECT unnest($1::bigint[]) AS wanted) SELECT line
	FROM logs JOIN input ON job = wanted JOIN jobs ON id = job;
	INSERT INTO users (tenant, id, email) VALUES ($1, $2, $3);
	UPDATE jobs SET priority = $1 WHERE id = $2;
	DELETE FROM jobs WHERE ended_at < now() - interval '30 days';`

const rows = 4000

func fill(
	t *testing.T, ddl, sql string, request synth.Request, focus ...string,
) (*pgtest.DB, synth.Filled, []*access.Query) {
	t.Helper()
	schema := catalog.New()
	replay.Apply(schema, sqltext.Schema(sqltext.File{Text: ddl}))
	var skipped []sqltext.Skipped
	if request.Queries, skipped = access.Analyze(schema,
		workload.Parse(sqltext.File{Text: sql}).Queries); len(skipped) > 0 {
		t.Fatal(skipped)
	}
	for _, name := range focus {
		request.Focus = append(request.Focus, schema.Table(catalog.Name{Name: name}))
	}
	request.Rows = rows
	// The session keeps its triggers, so the server checks every foreign key.
	db := pgtest.Database(t)
	db.MustExec(ddl)
	filled, err := synth.Fill(t.Context(), []*pgx.Conn{db.Conn}, request, func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return db, filled, request.Queries
}

func wantTrue(t *testing.T, db *pgtest.DB, claims ...string) {
	t.Helper()
	for _, claim := range claims {
		if got := db.MustRows("SELECT " + claim); got[0] != "t" {
			t.Errorf("not so: %s", claim)
		}
	}
}

func TestRowsFitTheSchemaAndQueriesFindSome(t *testing.T) {
	db, filled, queries := fill(t, application, queries, synth.Request{}, "jobs", "logs")
	if len(filled.Problems) > 0 {
		t.Fatal(filled.Problems)
	}
	wantTrue(t, db,
		"count(*) > 3000 FROM logs JOIN jobs ON id = job",
		"corr(id, extract(epoch FROM created_at)) > 0.5 FROM jobs",
		"max(n) > 4 * avg(n) FROM (SELECT count(*) n FROM logs GROUP BY job) skew",
		"count(reviewer) > 0 AND count(url) > 0 AND count(path) > 0 FROM jobs",
		"nextval('jobs_id_seq') > max(id) FROM jobs")
	for _, query := range queries {
		calls, err := synth.Calls(t.Context(), db.Conn, query, true)
		if err != nil {
			t.Errorf("%s: %v", query.Text, err)
			continue
		}
		if found, err := calls[0].Rows(t.Context(), db.Conn); err != nil || found.Affected == 0 ||
			found.Affected > rows/10 {
			t.Errorf("%s with %q: %d rows, %v", query.Text, calls[0].Arguments, found.Affected, err)
		}
	}
}

func TestSeedDecidesTheRows(t *testing.T) {
	digest := func(seed uint64) string {
		db, _, _ := fill(t, application, "SELECT 1 FROM jobs", synth.Request{Seed: seed}, "jobs")
		return db.MustRows(
			"SELECT md5(string_agg(concat(id, tenant, author, title, details), '' ORDER BY id)) FROM jobs")[0]
	}
	if first := digest(1); first != digest(1) || first == digest(2) {
		t.Error("the rows do not follow from the seed")
	}
}

func TestStatisticsShapeTheRows(t *testing.T) {
	known := stats.Stats{{Schema: "public", Name: "t"}: {Rows: 1e6, Columns: map[string]stats.Column{
		"few": {Distinct: 7}, "sparse": {Distinct: 1e5, NullFraction: 0.9, Width: 100},
	}}}
	db, _, _ := fill(t, "CREATE TABLE t (few int, sparse text)", "SELECT 1 FROM t", synth.Request{Stats: known})
	wantTrue(t, db, "count(*) = 4000 AND count(DISTINCT few) = 7 FROM t",
		"count(sparse) BETWEEN 300 AND 500 AND min(length(sparse)) = 100 FROM t")
}

func TestOwnsUpToRulesThatItCannotMeet(t *testing.T) {
	db, filled, _ := fill(t, `CREATE TABLE t (a text NOT NULL CONSTRAINT odd CHECK (md5(a) = reverse(a)));
		CREATE DOMAIN never AS int CHECK (VALUE * 0 = 1);
		CREATE TABLE u (a never NOT NULL);`, "SELECT 1 FROM t, u", synth.Request{})
	if p := filled.Problems; len(p) != 2 || !strings.Contains(p[0].Reason, "check odd") ||
		!strings.Contains(p[1].Reason, "no rows could be made for public.u") {
		t.Errorf("got %v", p)
	}
	wantTrue(t, db, "count(*) > 0 FROM t")
}

func TestASequenceThatNoColumnOwnsMovesPastTheRows(t *testing.T) {
	db, _, _ := fill(t, "CREATE SEQUENCE ids; CREATE TABLE t (id bigint PRIMARY KEY DEFAULT nextval('ids'::regclass))",
		"TABLE t", synth.Request{}, "t")
	wantTrue(t, db, "nextval('ids') > max(id) FROM t")
}
