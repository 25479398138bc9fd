package advice_test

import (
	"strings"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/patterns/index/advice"
	"schemagen/patterns/pattern"
)

const events = `
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TABLE events (id bigint PRIMARY KEY, n int, at timestamptz, local timestamp, day date, price numeric(10,2),
	token uuid, mood mood, tags varchar(9)[], name text, doc jsonb, sizes int[], owners bigint[]);
CREATE FUNCTION tenant() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION inlined_tenant() RETURNS int LANGUAGE sql AS 'SELECT current_setting(''app.tenant'')::int';
`

func input(t *testing.T, ddl, queries string) *pattern.Input {
	t.Helper()
	schema := catalog.New()
	skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Path: "schema.sql", Text: ddl}))
	understood, unresolved := access.Analyze(schema, workload.Parse(sqltext.File{Path: "q.sql", Text: queries}).Queries)
	if len(skipped)+len(unresolved) > 0 || len(understood) == 0 {
		t.Fatal(queries, skipped, unresolved)
	}
	return &pattern.Input{Catalog: schema, Queries: understood}
}

func summary(in *pattern.Input) string {
	var lines []string
	for _, finding := range advice.Find(in) {
		_, rewrite, _ := strings.Cut(finding.Queries[0].Query.Rewrite(), "WHERE ")
		lines = append(lines, strings.TrimSuffix(finding.Subject+": "+rewrite, ": "))
	}
	return strings.Join(lines, "; ")
}

func TestAdvice(t *testing.T) {
	for filter, want := range map[string]string{
		`date(at) = $1`: `local time at: date(at) = $1 AND at >= $1::date - interval '3 hours' AND at <= $1::date + 1`,
		`n = 1 AND ($1 IS NULL OR $1 <= e.at::date)`: `local time at: n = 1 AND ($1 IS NULL OR $1 <= e.at::date ` +
			`AND e.at >= $1::date - interval '3 hours')`,
		`to_char(at, 'YYYY-MM') = $1`: `local time at`,
		`extract(year FROM at) = $1`:  `local time at`,
		`NOT date(at) < $1`:           `local time at`,
		`CAST(id AS text) = '42'`:     `cast id: id = '42'`,
		`id::text = '042'`:            `cast id`,
		`id::text = ANY($1)`:          `cast id`,
		`name::int = $1`:              `cast name`,
		`n = $1::numeric`:             `wider value n`,
		`(n + 1) > ($1)`: `arithmetic n: (n + 1) > ($1) ` +
			`AND n >= least(greatest($1, -2147483648), 2147483647)::bigint - 1`,
		`n + 1 > $1::int`:                          `arithmetic n: n > $1::int::bigint - 1`,
		`price + 0.25 >= $1`:                       `arithmetic price`,
		`day + 30 < $1`:                            `arithmetic day: day + 30 < $1 AND day <= $1::date - 30`,
		`n::bigint = $1`:                           `cast n: n = $1 + 0::bigint`,
		`$1 = ANY(owners)`:                         `array member owners`,
		`date(at) = (SELECT max(day) FROM events)`: `local time at`,
		`id + 1 > $1`:                              `arithmetic id`,
		`price * 100 > $1`:                         `arithmetic price`,
		`at + interval '1 hour' < now()`:           `arithmetic at: at < now() - interval '1 hour'`,
		`now() - at < interval '2 days'`:           `arithmetic at: at > now() - interval '48 hours'`,
		`(doc ->> 'n')::date = $1`:                 `unsafe expression doc`,
		`at > clock_timestamp() - interval '1h'`:   `volatile value at`,
		`to_tsvector(name) @@ $1`:                  `unsafe search name`,
		`concat(name, ' ', mood) ILIKE $1`:         `unsafe search name`,
		`to_tsvector($1, name) @@ $2`:              `open expression name`,
		`doc ->> $1 = $2`:                          `open expression doc`,
		`n = tenant()`:                             `volatile value n`,
		`$1::text = ANY(tags)`:                     `array member tags: tags @> ARRAY[$1::text]::character varying[]`,
		`$1 = ANY(tags)`:                           `array member tags`,
		`COALESCE($1 = ANY(tags), true)`:           `array member tags`,
		`at < $1 OR (at = $1 AND id < $2)`:         `expanded keyset at: (at, id) < ($1, $2)`,
		`at < $1 OR (at = $2 AND id < $3)`:         `expanded keyset at`,
		`true ORDER BY at LIMIT 20 OFFSET 50000`:   `offset`,
		`true ORDER BY at LIMIT $1 OFFSET $2`:      `offset`,

		`date(local) = $1`:                            ``,
		`(at AT TIME ZONE 'UTC')::date = $1`:          ``,
		`to_tsvector('english', name) @@ $1`:          ``,
		`lower(name) = $1`:                            ``,
		`id = $1 AND date(at) = $2`:                   ``,
		`at >= $1 AND extract(dow FROM at) = 1`:       ``,
		`n + id > $1`:                                 ``,
		`distance(name, place($1, $2)) < 5`:           ``,
		`n = inlined_tenant()`:                        ``,
		`n = $1 ORDER BY at LIMIT $2 OFFSET $3`:       ``,
		`true ORDER BY at LIMIT 20 OFFSET 40`:         ``,
		`(at, id) < ($1, $2) AND n::int = $3::bigint`: ``,
	} {
		if got := summary(input(t, events, "SELECT id FROM events e WHERE "+filter)); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", filter, got, want)
		}
	}
}

func TestAdviceDependsOnTheSetting(t *testing.T) {
	const byDay = "SELECT id FROM events WHERE date(at) = $1"
	for _, c := range []struct{ name, ddl, query, want string }{
		{"an expression index exists", `CREATE INDEX ON events (((doc ->> 'n'::text)::integer), (id::text));`,
			`SELECT 1 FROM events WHERE (doc->>'n')::int = $1 AND id::text = $2`, ``},
		{
			"a parameter may stand for an index's constant", `CREATE INDEX ON events ((doc ->> 'k'));`,
			`SELECT 1 FROM events WHERE doc ->> $1 = $2`, ``,
		},
		{"ignored", ``, "-- schemagen:ignore covering-index\n" + byDay, ``},
		{
			"a sample offset is deep", ``,
			"-- args: 1, 90000\nSELECT * FROM events WHERE n = $1 ORDER BY at LIMIT 9 OFFSET $2", `offset`,
		},
		{
			"a view holds the filter", `CREATE VIEW today AS SELECT * FROM events WHERE date(at) = current_date;`,
			`SELECT * FROM today`, `local time at`,
		},
		{
			"a subquery computes the operand", ``, `SELECT * FROM (SELECT date(at) AS d FROM events) s WHERE d = $1`,
			`local time at`,
		},
	} {
		if got := summary(input(t, events+c.ddl, c.query)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}

	in := input(t, events, byDay+";"+byDay+" AND n = 1")
	if findings := advice.Find(in); len(findings) != 1 || len(findings[0].Queries) != 2 ||
		len(findings[0].Changes) != 0 {
		t.Errorf("two queries with one fault gave %+v", findings)
	}
	in.Sizes = size.Sizes{{Schema: "public", Name: "events"}: {Rows: 200}}
	if got := summary(in); got != "" {
		t.Errorf("a small table gave %q", got)
	}
}
