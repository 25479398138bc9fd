package fdw_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/testkit"
)

const depot = `
CREATE EXTENSION postgres_fdw; CREATE EXTENSION hstore; CREATE EXTENSION pg_trgm;
CREATE SERVER depot FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE picks (id int PRIMARY KEY, sku int NOT NULL);
CREATE FOREIGN TABLE stock (sku int, name text, qty int, at timestamptz) SERVER depot;
CREATE FOREIGN TABLE moves (sku int, qty int, attrs hstore) SERVER depot;
`

const (
	probe  = "SELECT qty FROM picks JOIN stock USING (sku) WHERE id = $1;\n"
	lookup = "SELECT qty FROM stock WHERE sku = $1;\n"
	shards = `
CREATE SERVER annex FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE hits (site int, n int) PARTITION BY LIST (site);
CREATE FOREIGN TABLE hits_1 PARTITION OF hits FOR VALUES IN (1) SERVER annex;
CREATE FOREIGN TABLE hits_2 PARTITION OF hits FOR VALUES IN (2) SERVER annex;
`
)

func plan(t *testing.T, cfg config.Config, schema, workload string) *pipeline.Plan {
	t.Helper()
	cfg.Root, cfg.Schema, cfg.Workload = t.TempDir(), []string{"schema.sql"}, []string{"workload.sql"}
	cfg.Only, cfg.Allow = []string{"fdw-options"}, []string{"all"}
	testkit.WriteFiles(t, cfg.Root, testkit.Files{"schema.sql": schema, "workload.sql": workload})
	p, err := pipeline.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Skipped) > 0 {
		t.Fatalf("not understood: %#v", p.Skipped)
	}
	return p
}

var ceremony = strings.NewReplacer("ALTER ", "", "FOREIGN TABLE ", "", "public.", "", "OPTIONS ", "", ";", "")

var mainStatement = regexp.MustCompile(`(?m)^(ALTER|ANALYZE) .*`)

// statements returns the main statement of each step, in short form.
func statements(p *pipeline.Plan) []string {
	var lines []string
	for _, finding := range p.Findings {
		for _, step := range finding.Steps {
			lines = append(lines, ceremony.Replace(mainStatement.FindString(step.Up)))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestOptions(t *testing.T) {
	yugabyte := config.Config{Dialect: "yugabyte"}
	for _, c := range []struct {
		name, schema, workload string
		cfg                    config.Config
		want                   []string
	}{
		{name: "probed join", workload: probe, want: []string{"stock (ADD use_remote_estimate 'true')"}},
		{
			name: "sort", workload: `SELECT * FROM stock ORDER BY at LIMIT 10`,
			want: []string{"stock (ADD use_remote_estimate 'true')"},
		},
		{
			name: "aggregate", workload: `SELECT sum(qty) FROM stock`,
			want: []string{"stock (ADD use_remote_estimate 'true')"},
		},
		{
			name: "lookups and single writes",
			workload: lookup +
				`SELECT count(*) FROM stock WHERE sku = $1; INSERT INTO stock VALUES ($1);
					UPDATE stock SET qty = 1 WHERE sku = 7`,
		},
		{name: "every table of the server", workload: `SELECT 1 FROM stock JOIN moves USING (sku) WHERE name = $1`,
			want: []string{"SERVER depot (ADD use_remote_estimate 'true')"}},
		{name: "a table that sees only lookups stays out", workload: probe + `SELECT qty FROM moves WHERE sku = $1`,
			want: []string{"stock (ADD use_remote_estimate 'true')"}},
		{name: "hot lookups beside a report", workload: "-- calls: 5000\n" + lookup + `SELECT sum(qty) FROM stock`,
			want: []string{"ANALYZE stock", "stock (ADD use_remote_estimate 'false')"}},
		{
			name: "hot lookups beside a probe", workload: "-- calls: 500\n" + lookup + probe,
			want: []string{"stock (ADD use_remote_estimate 'true')"},
		},
		{
			name: "bulk read", workload: `SELECT * FROM stock WHERE at > $1`,
			want: []string{"stock (ADD fetch_size '10000')"},
		},
		{name: "short page", workload: `SELECT * FROM stock LIMIT 20`},
		{
			name: "a local limit wastes a large fetch", workload: `SELECT * FROM stock WHERE at > now() LIMIT 20`,
			want: []string{"stock (ADD fetch_size '1000')"},
		},
		{
			name: "bulk insert", workload: `INSERT INTO stock SELECT id FROM picks`,
			want: []string{"stock (ADD batch_size '1000')"},
		},
		{name: "RETURNING is not batched", workload: `INSERT INTO stock SELECT id FROM picks RETURNING sku`},
		{name: "COPY is not batched on 14", workload: `COPY stock FROM STDIN`},
		{
			name: "COPY on 16", workload: `COPY stock FROM STDIN`, cfg: config.Config{PGVersion: 16},
			want: []string{"stock (ADD batch_size '1000')"},
		},
		{name: "union", workload: `SELECT qty FROM stock WHERE sku = $1 UNION ALL SELECT qty FROM moves WHERE sku = $1`,
			want: []string{"SERVER depot (ADD async_capable 'true')"}},
		{
			name: "partitions", schema: shards, workload: `SELECT * FROM hits WHERE n = $1`,
			want: []string{"SERVER annex (ADD async_capable 'true')"},
		},
		{name: "one partition", schema: shards, workload: `SELECT * FROM hits WHERE site = $1`},
		{
			name: "extension", workload: `SELECT 1 FROM moves WHERE sku = $1 AND attrs @> 'a=>1'`,
			want: []string{"SERVER depot (ADD extensions 'hstore')"},
		},
		{name: "another extension", schema: `ALTER SERVER depot OPTIONS (extensions 'hstore');`,
			workload: `SELECT 1 FROM stock WHERE sku = $1 AND similarity(name, $2) > 0.5`, want: []string{
				"SERVER depot (SET extensions 'hstore,pg_trgm')",
			}},
		{name: "a stable operator cannot be shipped", workload: `SELECT 1 FROM stock WHERE sku = $1 AND name % $2`},
		{name: "the user's values",
			schema: `ALTER SERVER depot OPTIONS (use_remote_estimate 'off');
				ALTER FOREIGN TABLE stock OPTIONS (fetch_size '500');`,
			workload: probe + `SELECT * FROM stock`},
		{name: "ignored", workload: "-- schemagen:ignore fdw-options\n" + probe},
		{name: "another wrapper",
			schema: `CREATE EXTENSION file_fdw; CREATE SERVER disk FOREIGN DATA WRAPPER file_fdw;
				CREATE FOREIGN TABLE lines (n int) SERVER disk;`,
			workload: `SELECT * FROM lines ORDER BY n`},
		{name: "imported", schema: `CREATE SCHEMA far; IMPORT FOREIGN SCHEMA public FROM SERVER depot INTO far;`,
			workload: `SELECT b.label FROM picks p JOIN far.bins b ON b.sku = p.sku WHERE p.id = $1`,
			want:     []string{"far.bins (ADD use_remote_estimate 'true')"}},
		{
			name: "YugabyteDB has no batches", cfg: yugabyte, workload: probe +
				`INSERT INTO moves SELECT id FROM picks`, want: []string{"stock (ADD use_remote_estimate 'true')"},
		},
		{
			name: "YugabyteDB cannot check for extensions", cfg: yugabyte,
			workload: `SELECT 1 FROM moves WHERE sku = $1 AND attrs @> 'a=>1'`,
		},
		{name: "YugabyteDB may reject ctid", cfg: yugabyte, workload: probe + `DELETE FROM stock WHERE sku = $1`,
			want: []string{"ANALYZE stock", "stock (ADD use_remote_estimate 'false')"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := plan(t, c.cfg, depot+c.schema, c.workload)
			if diff := cmp.Diff(c.want, statements(p)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			var applied strings.Builder
			if err := report.SQL(&applied, p); err != nil {
				t.Fatal(err)
			}
			if again := statements(plan(t, c.cfg, depot+c.schema+applied.String(), c.workload)); len(again) > 0 {
				t.Errorf("a second run wants %q", again)
			}
		})
	}
}

func TestAdvice(t *testing.T) {
	const (
		twins = `ALTER SERVER depot OPTIONS (dbname 'd');
			CREATE SERVER twin FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'd', port '5432');
			CREATE FOREIGN TABLE bins (sku int) SERVER twin;`
		views = `CREATE VIEW mine AS TABLE stock; ALTER VIEW mine OWNER TO ann; CREATE VIEW yours AS TABLE moves;
			ALTER VIEW yours OWNER TO bob;`
		semi = `SELECT 1 FROM stock s WHERE EXISTS (SELECT FROM moves m WHERE m.sku = s.sku)`
	)
	for _, c := range []struct {
		name, schema, workload string
		version                int
		want                   string
	}{
		{name: "two servers", schema: twins, workload: `SELECT 1 FROM stock JOIN bins USING (sku)`,
			want: "The join of bins with stock is not pushed down: two servers name one database"},
		{
			name: "two databases", schema: twins + `ALTER SERVER twin OPTIONS (SET dbname 'e');`,
			workload: `SELECT 1 FROM stock JOIN bins USING (sku)`,
		},
		{name: "two owners", schema: views, workload: `SELECT 1 FROM mine JOIN yours USING (sku)`,
			want: "The join of moves with stock is not pushed down: it needs two user mappings"},
		{
			name: "one owner", schema: views + `ALTER VIEW yours OWNER TO ann;`,
			workload: `SELECT 1 FROM mine JOIN yours USING (sku)`,
		},
		{name: "anti-join", workload: strings.Replace(semi, "EXISTS", "NOT EXISTS", 1), version: 17,
			want: "The join of moves with stock is not pushed down: it is an anti-join"},
		{name: "semi-join", workload: semi, want: "The join of moves with stock is not pushed down: it is a semi-join"},
		{name: "semi-join on 17", workload: semi, version: 17},
		{name: "function",
			schema:   `CREATE FUNCTION low(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN $1 < 3; END';`,
			workload: `SELECT 1 FROM stock WHERE low(qty)`, want: "A filter on stock is not shipped because of low()"},
		{
			name: "RETURNING", workload: `INSERT INTO stock SELECT 1 FROM picks RETURNING sku`,
			want: "A bulk insert into stock is sent row by row because of RETURNING",
		},
		{name: "a value that defeats", schema: `ALTER SERVER depot OPTIONS (batch_size '1');`,
			workload: `INSERT INTO stock SELECT 1 FROM picks`,
			want:     "Consider batch_size 1000 on stock"},
		{
			name: "an old server", version: 13, workload: `INSERT INTO stock SELECT 1 FROM picks`,
			want: "Consider batch_size 1000 on stock",
		},
		{name: "one index for three queries",
			workload: lookup + probe + `SELECT 1 FROM stock WHERE sku = $1 ORDER BY at DESC, qty LIMIT 5`,
			want:     "An index on (sku, at, qty DESC) belongs on the remote table stock of server depot"},
		{name: "a server that is not in the files",
			schema:   `CREATE FOREIGN TABLE far (id int) SERVER elsewhere OPTIONS (schema_name 's', table_name 't');`,
			workload: `SELECT 1 FROM far WHERE id = $1`,
			want:     "An index on (id) belongs on the remote table s.t of server elsewhere"},
		{name: "the remote schema is given",
			schema: `CREATE SCHEMA src; CREATE TABLE src.bins (id int PRIMARY KEY, sku int, label text);
			CREATE SCHEMA far; IMPORT FOREIGN SCHEMA src FROM SERVER depot INTO far;`,
			workload: `SELECT 1 FROM far.bins WHERE id = $1;
				SELECT 1 FROM far.bins JOIN stock ON qty > 0 WHERE label = $1`,
			want: "An index on (qty) belongs on the remote table stock of server depot; " +
				"An index on (label) belongs on the remote table src.bins of server depot"},
	} {
		var messages []string
		for _, finding := range plan(t, config.Config{PGVersion: c.version}, depot+c.schema, c.workload).Findings {
			if len(finding.Steps) == 0 {
				messages = append(messages, ceremony.Replace(finding.Message))
			}
		}
		slices.Sort(messages)
		slices.Reverse(messages)
		if got := strings.Join(messages, "; "); got != c.want {
			t.Errorf("%s:\n got: %s\nwant: %s", c.name, got, c.want)
		}
	}
}
