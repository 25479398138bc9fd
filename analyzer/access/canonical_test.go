package access_test

import (
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const things = `
CREATE EXTENSION citext; CREATE EXTENSION unaccent;
CREATE TYPE "Mood" AS ENUM ('calm', 'cross');
CREATE DOMAIN handle AS varchar(30);
CREATE TABLE t (i int, big bigint, small smallint, n numeric(10,2), f float8, s text, v varchar(40),
	c char(3), ci citext, h handle,
	b bool, m "Mood", u uuid, d date, ts timestamp, tz timestamptz,
	j jsonb, js json, a text[], va varchar[], ia int[], "Odd ""name" text);
CREATE FUNCTION plain(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT public.unaccent('public.unaccent', $1) $$;
CREATE FUNCTION rank_of(mood "Mood") RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN CASE mood
	WHEN 'calm' THEN 1 ELSE 2 END; END $$;
CREATE FUNCTION as_number(text) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1::int;
CREATE FUNCTION on_path(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT unaccent($1) $$;
CREATE FUNCTION unsettled(text) RETURNS text STABLE LANGUAGE sql AS $$ SELECT lower($1) $$;
CREATE FUNCTION involved(s text) RETURNS text IMMUTABLE LANGUAGE plpgsql
	AS $$ BEGIN IF s = '' THEN RAISE 'empty'; END IF; RETURN s; END $$;
`

// The extremes of each type, on which an index expression must not raise.
const awkwardRows = `INSERT INTO t (i, big, small, n, f, s, v, c, ci, h, d, ts, tz, j, js, a) VALUES
	(-2147483648, -9223372036854775808, -32768, 'NaN', 'Infinity', '', '', '', '', '',
		'infinity', 'infinity', 'infinity', '1', '{"k": "\u0000"}', '{}'),
	(2147483647, 9223372036854775807, 32767, 99999999.99, 1e308, 'é', 'x', 'x', 'X', 'x',
		'4713-01-01 BC', '4000-01-01 BC', '4000-01-01 BC', '[null]', '[]', '{{a},{b}}')`

// roundTrip builds an index on the server, checks that the planner uses it for the query, and
// returns it as the catalog reads the server's own definition.
func roundTrip(t *testing.T, db *pgtest.DB, definition, query, wantInPlan string) (*catalog.Table, *catalog.Index) {
	t.Helper()
	db.MustExec("DROP INDEX IF EXISTS probe; CREATE INDEX probe ON t " + definition)
	if plan := strings.Join(db.MustRows("EXPLAIN "+query), "\n"); !strings.Contains(plan, "probe") ||
		!strings.Contains(plan, wantInPlan) {
		t.Errorf("%s does not use %s:\n%s", query, definition, plan)
	}
	dumped := db.MustRows(`SELECT pg_get_indexdef('public.probe'::regclass)
			FROM set_config('search_path', '', true)`)[0]
	table := catalogOf(t, things+dumped).Table(catalog.Name{Name: "t"})
	return table, table.Indexes[0]
}

func TestExpressionsMatchTheServers(t *testing.T) {
	db, schema := pgtest.Database(t), catalogOf(t, things)
	db.MustExec(things + awkwardRows + "; SET enable_seqscan = off")
	for _, text := range []string{
		`LOWER(t.v)`, `lower(v::text)`, `upper(c)`, `lower(ci)`, `ci::text`, `lower(h)`, `md5("Odd ""name")`,
		`trim(both from v)`, `trim(leading '0' from s)`,
		`left(s, 3)`, `right(v, -1)`, `substring(s from 2 for 3)`, `substr(v, 1, 4)`, `split_part(v, '@', 2)`,
		`length(v)`, `replace(s, '-', '')`,
		`regexp_replace(v, '\D', '', 'g')`, `s || ' ' || v`, `lower(coalesce(v, ''))`, `coalesce(s, v)`,
		`coalesce(big, 0)`, `coalesce(i, -1)`, `coalesce(big, -1)`,
		`coalesce(n, 0)`, `coalesce(f, 0.5)`, `coalesce(small, 0)`, `coalesce(big, i)`, `coalesce(tz, 'infinity')`,
		`coalesce(m, 'calm')`, `coalesce(b, false)`,
		`nullif(v, '')`, `nullif(i, 0)`, `greatest(tz, tz)`, `j ->> 'k'`, `j -> 'a' ->> 0`, `j ->> -1`, `j #>> '{a,b}'`,
		`lower(j->>'k')`, `(j -> 'k')::text`,
		`jsonb_extract_path_text(j, 'a', 'b')`, `date(ts)`, `ts::date`, `date_trunc('day', ts)`,
		`extract(YEAR from ts)`, `extract(month from d)`, `date_part('hour', ts)`,
		`(tz AT TIME ZONE 'UTC')::date`, `date_trunc('month', timezone('Europe/Paris', tz))`, `u::text`, `i::bigint`,
		`i % 10`, `big / 1000`, `big & 4`, `abs(n)`, `round(n, 1)`,
		`a[1]`, `cardinality(a)`, `s IS NULL`, `CASE WHEN b THEN 0 WHEN i > 3 THEN 1 END`,
		`CASE m WHEN 'calm' THEN 'a' ELSE 'b' END`, `CASE v WHEN 'x' THEN 1 ELSE 2.5 END`,
		`plain(lower(v))`, `rank_of(m)`,
		`to_tsvector('english', coalesce(v, '') || ' ' || s)`,
		`setweight(to_tsvector('simple', s), 'A') || to_tsvector('pg_catalog.simple', v)`,
	} {
		query := "SELECT 1 FROM t ORDER BY " + text
		operand := analyze(t, schema, query).Accesses[0].Order[0].Operand
		if !operand.Indexable {
			t.Errorf("%s is not indexable", text)
			continue
		}
		table, index := roundTrip(t, db, "(("+operand.Expression+"))", query, "Index")
		if again := access.KeyOperand(table, index.Keys[0]); again.Expression != operand.Expression {
			t.Errorf("%s is %s, but its dump %s is %s", text, operand.Expression, index.Keys[0].Expr.SQL(),
				again.Expression)
		}
	}
}

// The server must accept these in an index, although they raise for some values.
func TestExpressionsThatMayRaiseMatchTheServers(t *testing.T) {
	db, schema := pgtest.Database(t), catalogOf(t, things)
	db.MustExec(things + "; SET enable_seqscan = off")
	for _, text := range []string{
		`js::jsonb -> 'k'`, `js ->> 'k'`, `js -> 'a' ->> 'b'`, `js #>> '{a,b}'`, `s::jsonb ->> 'k'`, `(j ->> 'n')::int`,
		`(j ->> 'n')::numeric`, `(j ->> 'k')::uuid`, `(j -> 'k')::boolean`, `v::bigint`, `big::int`, `s::inet`,
		`i + big`, `n * i::numeric`, `jsonb_array_length(j)`, `jsonb_array_length(j -> 'k')`, `json_typeof(js)`,
		`tstzrange(tz, tz)`, `tsrange(ts, ts, '[]')`, `daterange(d, d)`, `to_timestamp(f)`, `ascii(v)`,
		`lpad(v, 9, '0')`,
		`string_to_array(s, ',')`, `encode(sha256(s::bytea), 'hex')`, `split_part(s, ',', i)`, `abs(i)`, `to_hex(big)`,
		`coalesce((j ->> 'n')::int, 0)`, `as_number(s)`, `involved(v)`,
	} {
		query := "SELECT 1 FROM t ORDER BY " + text
		operand := analyze(t, schema, query).Accesses[0].Order[0].Operand
		if !operand.MayRaise {
			t.Errorf("%s gives %+v", text, operand)
			continue
		}
		table, index := roundTrip(t, db, "(("+operand.Expression+"))", query, "Index")
		if again := access.KeyOperand(table, index.Keys[0]); again.Expression != operand.Expression {
			t.Errorf("%s is %s, but its dump is %s", text, operand.Expression, again.Expression)
		}
	}
	for _, text := range []string{
		`tz::date`, `date_trunc('day', tz)`, `date_trunc('day', d)`, `extract(year from tz)`, `to_char(ts, 'YYYY')`,
		`ts::text`, `m::text`, `d::timestamptz`, `(j ->> 'at')::timestamp`, `s::date`, `s::"Mood"`, `s::handle`,
		`to_tsvector(s)`, `concat(s, v)`, `s || tz`, `unaccent(s)`, `unsettled(s)`, `unheard_of(s)`, `js ->> $1`,
		`array_to_string(a, ',')`, `age(ts)`, `to_jsonb(s)`, `i + 1`, `(ts - ts)::text`,
	} {
		if o := analyze(t, schema, "SELECT 1 FROM t ORDER BY "+text).Accesses[0].Order[0]; o.MayRaise || o.Indexable {
			t.Errorf("%s gives %+v", text, o)
		}
	}
}

func TestPredicatesMatchTheServers(t *testing.T) {
	db, schema := pgtest.Database(t), catalogOf(t, things)
	db.MustExec(things + awkwardRows + "; SET enable_seqscan = off; SET TimeZone = 'Asia/Tokyo'")
	predicates := func(conditions []access.Condition) string {
		if slices.ContainsFunc(conditions, func(c access.Condition) bool { return c.Predicate == "" }) {
			return ""
		}
		return joined(conditions, " AND ", func(c access.Condition) string { return c.Predicate })
	}
	for _, text := range []string{
		`v = 'it''s'`, `'a\b' = s`, `v = 'x'::varchar`, `c = 'ab'`, `ci = 'Ab'`, `h <> ''`, `m = 'calm'::"Mood"`,
		`m >= 'calm'`, `u = 'C4CA4238A0B923820DCC509A6F75849B'`,
		`b`, `b = true`, `b = 'f'`, `NOT b`, `b IS TRUE`, `b IS NOT TRUE`, `coalesce(b, false) = false`, `tz IS NULL`,
		`NOT (v IS NULL)`,
		`i > -1`, `0 < big`, `big = 5000000000`, `big > -5000000000`, `small = '3'`, `n > 0`, `n > -1.50`, `f < 0.5`,
		`f > -2`, `i BETWEEN 1 AND 3`, `i < big`,
		`v IN ('b', 'a')`, `s NOT IN ('b', 'a', 'b')`, `m IN ('calm', 'cross')`, `big IN (2, 1)`, `small IN (2, -1)`,
		`n IN (1, 2.5)`, `c IN ('a', 'b')`, `h IN ('a', 'b')`,
		`s = ANY ('{a,b}')`, `v = ANY (ARRAY['a', 'b'])`, `s = 'a' OR s = 'b'`, `s IS NULL OR (i = 1 AND b)`,
		`s IS DISTINCT FROM 'a'`, `NOT (s = 'a')`,
		`v LIKE 'a%'`, `s NOT ILIKE '%a'`, `ci LIKE 'a%'`, `c LIKE 'a%'`, `v ~ '^a'`, `lower(v) = 'a'`,
		`j ->> 'k' = 'v'`, `j ? 'k'`, `j @> '{"b":1,  "a":[true]}'`,
		`a @> '{x}'`, `a && ARRAY['x', 'y']`, `va @> ARRAY['x']::varchar[]`, `ia @> ARRAY[1]`, `a <> '{}'`,
		`cardinality(a) > 0`, `i & 4 = 4`,
		`d > '2026-01-01'`, `ts >= '2026-01-01'`, `ts < timestamp '2026-01-01T10:30'`, `ts > date '2026-01-01'`,
		`tz > '2026-01-01 00:00Z'`, `tz < '2026-01-01 10:00:00 UTC'`,
	} {
		query := "SELECT 1 FROM t WHERE " + text
		predicate := predicates(analyze(t, schema, query).Accesses[0].Conditions)
		if predicate == "" {
			t.Errorf("%s has no predicate", text)
			continue
		}
		table, index := roundTrip(t, db, "(u) WHERE "+predicate, query, "")
		if again := predicates(access.Conditions(table, index.Predicate)); again != predicate {
			t.Errorf("%s is %s, but its dump %s is %s", text, predicate, index.Predicate.SQL(), again)
		}
	}
}

func TestWhatCannotStandInAnIndex(t *testing.T) {
	schema := catalogOf(t, things)
	for _, text := range []string{
		`tz::date`, `date_trunc('day', tz)`, `date_trunc('day', d)`, `extract(year from tz)`, `extract(hour from d)`,
		`to_char(ts, 'YYYY')`, `ts::text`, `m::text`, `d::timestamptz`,
		`s::int`, `(j->>'k')::uuid`, `big::int`, `n::int`, `s::handle`, `js ->> 'k'`, `i + 1`, `-i`, `abs(i)`,
		`i / big`, `i / -1`, `i % 0`, `tz + interval '1 day'`,
		`split_part(s, ',', i)`, `substr(s, 1, i)`, `to_tsvector(s)`, `concat(s, v)`, `s || tz`, `unaccent(s)`,
		`coalesce(s, $1)`, `coalesce(tz, now())`, `coalesce(tz, ts)`,
		`coalesce(tz, '2026-01-01')`, `as_number(s)`, `on_path(s)`, `unsettled(s)`, `involved(s)`, `unheard_of(s)`,
		`s ~ v`,
	} {
		if order := analyze(t, schema, "SELECT 1 FROM t ORDER BY "+text).Accesses[0].Order; len(order) != 1 ||
			order[0].Indexable {
			t.Errorf("%s gives %+v", text, order)
		}
	}
	for _, text := range []string{
		`tz > '2026-01-01'`, `d = 'today'`, `tz > date '2026-01-01'`, `ts < tz`, `i > 1.5`, `d > '01/02/2026'`,
		`tz > now()`, `s = $1`, `s = current_user`,
		`i IN (0` + strings.Repeat(", 1", 100) + `)`, `i IN (SELECT 1)`,
	} {
		if c := analyze(t, schema, "SELECT 1 FROM t WHERE "+text).Accesses[0].Conditions[0]; c.Predicate != "" {
			t.Errorf("%s has the predicate %s", text, c.Predicate)
		}
	}
}
