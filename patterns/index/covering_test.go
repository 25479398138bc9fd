package index_test

import (
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/internal/config"
	"schemagen/patterns/pattern"
)

// one is a case on the readings table.
func one(name, workload string, want ...string) indexCase {
	for i := range want {
		want[i] = "readings " + want[i]
	}
	return indexCase{name: name, schema: readings, workload: workload, want: want}
}

func (c indexCase) given(ddl string) indexCase {
	c.schema += ddl
	return c
}

func TestKeys(t *testing.T) {
	check(t, []indexCase{
		one("equality then range", `SELECT * FROM readings WHERE ts > $2 AND device_id = $1`, "(device_id, ts)"),
		one("equality then order", `SELECT * FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 5`,
			"(device_id, ts DESC)"),
		one("null order", `SELECT * FROM readings WHERE device_id = $1 ORDER BY gone_at DESC NULLS LAST LIMIT 5`,
			"(device_id, gone_at DESC NULLS LAST)"),
		one("mixed directions", `SELECT * FROM readings ORDER BY device_id, ts DESC LIMIT 20`, "(device_id, ts DESC)"),
		one("keyset page",
			`SELECT * FROM readings WHERE device_id = $1 AND (ts, id) < ($2, $3) ORDER BY ts DESC, id DESC LIMIT 9`,
			"(device_id, ts DESC, id DESC)"),
		one("max", `SELECT max(ts) FROM readings WHERE device_id = $1`, "(device_id, ts DESC)"),
		one("min and max of two columns", `SELECT min(ts), max(value) FROM readings`, "(ts)", "(value DESC)"),
		one("list", `SELECT * FROM readings WHERE device_id = ANY($1) AND ts >= $2`, "(device_id, ts)"),
		one("expression", `SELECT * FROM readings WHERE lower(email) = $1`, "((lower(email)))"),
		one("prefix", `SELECT * FROM readings WHERE email LIKE 'ann%'`, "(email text_pattern_ops)"),
		one("collation", `SELECT * FROM readings ORDER BY email COLLATE "C" LIMIT 5`, `(email COLLATE "C")`),
		one("a name brings its collation", `SELECT * FROM readings WHERE email = current_user::text`,
			`(email COLLATE "C")`),
		one("unless the column has its own", `SELECT * FROM readings WHERE owner = current_user`,
			`(owner)`).given(`ALTER TABLE readings ADD owner text COLLATE "C";`),
		one("or arms", `SELECT * FROM readings WHERE email = $1 OR device_id = $2`, "(device_id)", "(email)"),
		one("or arms under an order", `SELECT * FROM readings WHERE email = $1 OR device_id = $2 ORDER BY ts LIMIT 20`,
			"(device_id)", "(email)"),
		one("optional filter beside a required one",
			`SELECT * FROM readings WHERE device_id = $1 AND ($2::text IS NULL OR email = $2)`, "(device_id)"),
		one("optional filter alone", `SELECT * FROM readings WHERE $1::text IS NULL OR email = $1`, "(email)"),
		{
			name: "a later round leaves no idle index",
			schema: `CREATE TABLE people (id uuid PRIMARY KEY);
				CREATE TABLE logins (provider text NOT NULL, subject text NOT NULL, id bigint UNIQUE,
				person_id uuid REFERENCES people, PRIMARY KEY (provider, subject));`,
			workload: `SELECT * FROM logins WHERE provider LIKE 'chat:%'
				AND person_id IS NULL LIMIT 10 FOR UPDATE SKIP LOCKED; UPDATE logins SET person_id = $2 WHERE id = $1;
				SELECT * FROM people WHERE NOT EXISTS (SELECT FROM logins WHERE person_id = people.id) LIMIT 10`,
			want: []string{"logins (person_id)", "logins (provider text_pattern_ops) WHERE person_id IS NULL"},
		},
		one("three queries, one index", `SELECT * FROM readings WHERE device_id = $1;
			SELECT * FROM readings WHERE device_id = $1 AND ts >= $2;
			SELECT * FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 1;`, "(device_id, ts DESC)"),
		one("equalities reordered to share", `SELECT * FROM readings WHERE device_id = $1 AND email = $2;
			SELECT * FROM readings WHERE email = $1;`, "(email, device_id)"),
	})
}

func TestSilence(t *testing.T) {
	check(t, []indexCase{
		one("primary key", `SELECT * FROM readings WHERE id = $1 AND device_id = $2`),
		one("no filter", `SELECT * FROM readings ORDER BY ts`),
		one("lone boolean", `SELECT id FROM readings WHERE live; SELECT id FROM readings WHERE live = $1`),
		one("lone null test", `SELECT id FROM readings WHERE gone_at IS NULL`),
		one("stable expression", `SELECT * FROM readings WHERE to_char(ts, 'Dy') = $1`),
		one("an arm that no index serves", `SELECT * FROM readings WHERE email = $1 OR live`),
		one("existing index, read backward",
			`SELECT * FROM readings WHERE device_id = $1
				ORDER BY ts DESC LIMIT 5`).given(`CREATE INDEX ON readings (device_id, ts);`),
		one("existing keys without INCLUDE",
			`SELECT value FROM readings WHERE device_id = $1`).given(`CREATE INDEX ON readings (device_id);`),
		one("existing index with a tie-break missing",
			`SELECT * FROM readings ORDER BY ts, id LIMIT 5`).given(`CREATE INDEX ON readings (ts);`),
		one("existing partial index as a dump prints it",
			`SELECT * FROM readings WHERE status = 'open' ORDER BY ts LIMIT 5`).
			given(`CREATE INDEX ON readings (ts) WHERE (status = ANY (ARRAY['open'::text, 'new'::text]));`),
		one("existing NOT NULL predicate",
			`SELECT * FROM readings WHERE gone_at < $1`).given(`CREATE INDEX ON readings (gone_at)
				WHERE gone_at IS NOT NULL;`),
		one("existing collation as a dump prints it",
			`SELECT * FROM readings ORDER BY email COLLATE "C" LIMIT 5; SELECT * FROM readings WHERE email LIKE 'a%'`).
			given(`CREATE INDEX ON readings (email COLLATE pg_catalog."C");`),
		one("prefix on a column in byte order", `SELECT * FROM readings WHERE code LIKE 'a%'`).
			given(`ALTER TABLE readings ADD code text COLLATE pg_catalog."C" UNIQUE;`),
		one("existing BRIN",
			`SELECT * FROM readings WHERE ts BETWEEN $1 AND $2`).given(`CREATE INDEX ON readings USING brin (ts);`),
		one("opted out", "-- schemagen:ignore covering-index\nSELECT * FROM readings WHERE email = $1"),
		{
			name:     "few states under a check",
			schema:   `CREATE TABLE t (id int PRIMARY KEY, s text CHECK (s IN ('a', 'b', 'c')))`,
			workload: `SELECT id FROM t WHERE s = $1`,
		},
	})
}

func TestExistingIndexThatDoesNotServe(t *testing.T) {
	check(t, []indexCase{
		one("other predicate", `SELECT * FROM readings WHERE email = $1`,
			"(email)").given(`CREATE INDEX ON readings (email) WHERE live;`),
		one("other collation", `SELECT * FROM readings ORDER BY email LIMIT 5`,
			"(email)").given(`CREATE INDEX ON readings (email COLLATE "C");`),
		one("other null order", `SELECT * FROM readings ORDER BY gone_at NULLS FIRST LIMIT 5`,
			"(gone_at NULLS FIRST)").given(`CREATE INDEX ON readings (gone_at);`),
		one("second key only", `SELECT * FROM readings WHERE email = $1`,
			"(email)").given(`CREATE INDEX ON readings (ts, email);`),
	})
}

func TestPartial(t *testing.T) {
	check(t, []indexCase{
		one("constant state", `SELECT * FROM readings WHERE status = 'open' ORDER BY ts LIMIT 50`,
			"(ts) WHERE status = 'open'"),
		one("parameter", `SELECT * FROM readings WHERE status = $1 ORDER BY ts LIMIT 50`, "(status, ts)"),
		one("sample value", "-- args: 'open'\nSELECT * FROM readings WHERE status = $1 ORDER BY ts LIMIT 50",
			"(status, ts)"),
		one("constant that is data", `SELECT * FROM readings WHERE device_id = 7 ORDER BY ts LIMIT 50`,
			"(device_id, ts)"),
		one("constant that is a name", `SELECT * FROM readings WHERE email = 'Smith' ORDER BY ts LIMIT 50`,
			"(email, ts)"),
		one("several states share a key", `SELECT * FROM readings WHERE status = 'open' ORDER BY ts LIMIT 50;
			SELECT * FROM readings WHERE status = 'done' ORDER BY ts LIMIT 50`, "(status, ts)"),
		one("queue, though its flag ends HOT updates",
			"-- calls: 900\nSELECT * FROM readings WHERE gone_at IS NULL AND ts <= now() ORDER BY ts LIMIT 10;\n"+
				"-- calls: 900\nUPDATE readings SET gone_at = now() WHERE id = $1", "(ts) WHERE gone_at IS NULL"),
		one("one of several queues, whose finished rows are all due", `UPDATE readings SET status = 'taken' WHERE id = (
			SELECT id FROM readings WHERE device_id = $1 AND status = 'ready' AND ts <= now()
			ORDER BY ts LIMIT 1 FOR UPDATE SKIP LOCKED)`,
			"(device_id, ts) WHERE status = 'ready'"),
		one("the same with a flag",
			`SELECT * FROM readings WHERE device_id = $1 AND gone_at IS NULL AND ts <= now() ORDER BY ts LIMIT 10;
			UPDATE readings SET gone_at = now() WHERE id = $1`, "(device_id, ts) WHERE gone_at IS NULL"),
		one("a label that the enum lacks stays out of predicates",
			`SELECT * FROM readings WHERE m = 'glad' ORDER BY ts LIMIT 5`, "(m, ts)").
			given(`CREATE TYPE mood AS ENUM ('a', 'b', 'c'); ALTER TABLE readings ADD m mood;`),
		one("soft delete", `SELECT * FROM readings WHERE email = $1 AND gone_at IS NULL`,
			"(email) WHERE gone_at IS NULL"),
		one("soft delete in only one query", `SELECT * FROM readings WHERE email = $1 AND gone_at IS NULL;
			SELECT * FROM readings WHERE email = $1`, "(email)"),
	})
}

func TestInclude(t *testing.T) {
	check(t, []indexCase{
		one("narrow columns", `SELECT id, value FROM readings WHERE device_id = $1`, "(device_id) INCLUDE (id, value)"),
		one("narrow report over many rows", `SELECT sum(value) FROM readings WHERE ts < $1`, "(ts) INCLUDE (value)"),
		one("unbounded column", `SELECT id, email FROM readings WHERE device_id = $1`, "(device_id)"),
		one("locked rows", `SELECT id FROM readings WHERE device_id = $1 FOR UPDATE`, "(device_id)"),
		one("column that only the predicate tests", `SELECT id FROM readings WHERE device_id = $1 AND live`,
			"(device_id) INCLUDE (id) WHERE live"),
		one("updated column",
			`SELECT value FROM readings WHERE device_id = $1; UPDATE readings SET value = value + 1 WHERE id = $1`,
			"(device_id)"),
		one("rarely updated column",
			"-- calls: 90000\nSELECT value FROM readings WHERE device_id = $1;\n-- calls: 3\n"+
				"UPDATE readings SET value = 0 WHERE id = $1",
			"(device_id) INCLUDE (value)"),
		one("column that a trigger updates",
			`SELECT ts FROM readings WHERE device_id = $1; UPDATE readings SET value = 0 WHERE id = $1`, "(device_id)").
			given(`CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.ts := now(); RETURN NEW;
				END $$;
				CREATE TRIGGER touch BEFORE UPDATE ON readings FOR EACH ROW EXECUTE FUNCTION touch();`),
	})
}

func TestWrites(t *testing.T) {
	check(t, []indexCase{
		one("hot column stays out of the key",
			"-- calls: 500\nSELECT * FROM readings WHERE device_id = $1 ORDER BY ts;\n"+
				"-- calls: 500000\nUPDATE readings SET ts = now() WHERE id = $1", "(device_id)"),
		one("one report does not pay for a billion inserts", "-- calls: 1\nSELECT * FROM readings WHERE email = $1;\n"+
			"-- calls: 1000000000\nINSERT INTO readings (id) VALUES ($1)"),
	})
}

func TestJoins(t *testing.T) {
	const blog = `CREATE TABLE authors (id int PRIMARY KEY, email text UNIQUE, name text);
		CREATE TABLE posts (id int PRIMARY KEY, author_id int REFERENCES authors, body text, at timestamptz);`
	on := func(name, workload string, want ...string) indexCase {
		return indexCase{name: name, schema: blog, workload: workload, want: want}
	}
	check(t, []indexCase{
		on("child is probed", `SELECT p.* FROM authors a JOIN posts p ON p.author_id = a.id WHERE a.email = $1`,
			"posts (author_id)"),
		on("parent is probed", `SELECT a.name FROM posts p JOIN authors a ON p.author_id = a.id WHERE p.id = $1`),
		on("exists is probed",
			`SELECT * FROM authors a WHERE name = $1 AND EXISTS (SELECT FROM posts WHERE author_id = a.id
				AND at IS NOT NULL)`,
			"authors (name)", "posts (author_id) WHERE at IS NOT NULL"),
		on("aggregate for one parent",
			`SELECT count(p.body) FROM authors a JOIN posts p ON p.author_id = a.id WHERE a.name = $1`,
			"authors (name) INCLUDE (id)", "posts (author_id)"),
		on("a rare parent outweighs the order",
			`SELECT * FROM posts WHERE author_id IN (SELECT id FROM authors WHERE name = $1) ORDER BY at DESC LIMIT 10`,
			"authors (name) INCLUDE (id)", "posts (author_id)"),
		on("so does a rare tag two joins away",
			`SELECT p.* FROM posts p JOIN post_tags pt ON pt.post_id = p.id JOIN tags t ON t.id = pt.tag_id
			WHERE t.name = $1 ORDER BY p.id DESC LIMIT 20`, "post_tags (tag_id) INCLUDE (post_id)",
			"tags (name) INCLUDE (id)").
			given(`CREATE TABLE tags (id int PRIMARY KEY, name text);
				CREATE TABLE post_tags (post_id int, tag_id int, PRIMARY KEY (post_id, tag_id));`),
		on("a max over a join is no top-N", `SELECT max(at) FROM posts
			WHERE EXISTS (SELECT FROM authors a WHERE a.id = author_id AND a.email = $1)`,
			"posts (author_id) INCLUDE (at)"),
		on("a subquery for each day starts from that day", `SELECT (SELECT count(p.body) FROM posts p
			JOIN authors a ON a.id = p.author_id WHERE p.at = d AND a.name = $1) FROM unnest($2::timestamptz[]) d`,
			"posts (at)").given(`CREATE INDEX ON authors (name); CREATE INDEX ON posts (author_id);`),
		on("whole tables are hashed",
			`SELECT a.name, count(*) FROM posts p JOIN authors a ON p.author_id = a.id GROUP BY 1`),
		on("preserved side of an outer join",
			`SELECT p.* FROM posts p LEFT JOIN authors a ON p.author_id = a.id AND a.email = $1`),
		on("correlated subquery", `SELECT name, (SELECT count(*) FROM posts WHERE author_id = a.id) FROM authors a`,
			"posts (author_id)"),
		on("lateral top-N",
			`SELECT * FROM authors a, LATERAL (SELECT * FROM posts WHERE author_id = a.id ORDER BY at DESC LIMIT 3) p`,
			"posts (author_id, at DESC)"),
		on("order drives the join",
			`SELECT p.*, a.name FROM posts p JOIN authors a ON p.author_id = a.id ORDER BY p.at DESC LIMIT 10`,
			"posts (at DESC)"),
	})
}

func TestStatistics(t *testing.T) {
	measured := func(c indexCase, rows float64, columns map[string]stats.Column) indexCase {
		c.stats = stats.Stats{catalog.Name{Schema: "public", Name: "readings"}: {Rows: rows, Columns: columns}}
		return c
	}
	const byEmail = `SELECT * FROM readings WHERE email = $1`
	check(t, []indexCase{
		measured(one("small table", byEmail), 300, nil),
		measured(one("few values", byEmail), 5e6, map[string]stats.Column{"email": {Width: 9, Distinct: 3}}),
		measured(one("long values", byEmail, "USING hash (email)"), 5e6,
			map[string]stats.Column{"email": {Width: 900, Distinct: 4e6}}),
		measured(one("rare nulls", `SELECT * FROM readings WHERE gone_at IS NULL`, "(gone_at) WHERE gone_at IS NULL"),
			5e6, map[string]stats.Column{"gone_at": {Width: 8, Distinct: 4e6, NullFraction: 0.001}}),
	})
}

func TestBudget(t *testing.T) {
	within := func(c indexCase, budget pattern.IndexSettings) indexCase {
		c.cfg.Indexes = budget
		return c
	}
	const two = "-- calls: 5\nSELECT * FROM readings WHERE email = $1;\n-- calls: 900\n" +
		"SELECT * FROM readings WHERE device_id = $1"
	check(t, []indexCase{
		within(one("heaviest first", two, "(device_id)"), pattern.IndexSettings{MaxPerTable: new(1)}),
		within(one("existing indexes count", two).given(`CREATE INDEX ON readings (ts);`),
			pattern.IndexSettings{MaxPerTable: new(1)}),
		within(one("least benefit", `SELECT * FROM readings WHERE ts > $1`), pattern.IndexSettings{MinBenefit: 50}),
	})
}

func TestTablesThatHoldRowsElsewhere(t *testing.T) {
	const byA = `SELECT * FROM p WHERE a = $1`
	const parent = `CREATE TABLE p (a int, b text, d date) PARTITION BY RANGE (d);
		CREATE TABLE p1 PARTITION OF p FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');`
	check(t, []indexCase{
		{
			name: "partitions", schema: parent + `CREATE TABLE p2 PARTITION OF p DEFAULT;`, workload: byA,
			want: []string{"p1 (a)", "p2 (a)"},
		},
		{
			name: "parent and partition queried", schema: parent, workload: byA + `; SELECT * FROM p1 WHERE a = $1`,
			want: []string{"p1 (a)"},
		},
		{name: "each partition indexed by itself", schema: parent + `CREATE INDEX ON p1 (a);`, workload: byA},
		{name: "foreign partition",
			schema: parent + `CREATE EXTENSION postgres_fdw; CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;
			CREATE FOREIGN TABLE p2 PARTITION OF p DEFAULT SERVER s;`, workload: byA, want: []string{"p1 (a)"}},
		{
			name: "heirs", schema: `CREATE TABLE p (a int, b text); CREATE TABLE h () INHERITS (p);`, workload: byA,
			want: []string{"h (a)", "p (a)"},
		},
	})
}

func TestYugabyte(t *testing.T) {
	yugabyte := func(c indexCase) indexCase {
		c.cfg = config.Config{Dialect: "yugabyte"}
		return c
	}
	check(t, []indexCase{
		yugabyte(one("hash, then order, with the key included",
			`SELECT id FROM readings WHERE device_id = $1 ORDER BY ts DESC LIMIT 50`,
			"(device_id HASH, ts DESC) INCLUDE (id)")),
		yugabyte(one("range", `SELECT * FROM readings WHERE value > $1`, "(value ASC)")),
		yugabyte(one("a hash key serves no range", `SELECT * FROM readings WHERE value > $1`,
			"(value ASC)").given(`CREATE INDEX ON readings (value HASH);`)),
		yugabyte(one("a hash group needs all its columns", `SELECT * FROM readings WHERE device_id = $1`,
			"(device_id HASH)").given(`CREATE INDEX ON readings ((device_id, email) HASH);`)),
		yugabyte(indexCase{
			name: "colocated", schema: `CREATE TABLE t (id int PRIMARY KEY, a int, b text) WITH (colocation = true);`,
			workload: `SELECT b FROM t WHERE a = $1`, want: []string{"t (a ASC)"},
		}),
		yugabyte(indexCase{name: "the primary key covers",
			schema:   `CREATE TABLE t (a int, at date, v int, PRIMARY KEY (a HASH, at DESC));`,
			workload: "-- calls: 9000\nSELECT sum(v) FROM t WHERE a = $1 AND at > $2"}),
	})
}
