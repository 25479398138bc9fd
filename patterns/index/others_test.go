package index_test

import "testing"

func TestSearch(t *testing.T) {
	const docs = `CREATE TABLE docs (id int PRIMARY KEY, title text, code char(8), attrs jsonb, raw json, tags int[],
		words tsvector, during tstzrange);`
	on := func(name, condition string, want ...string) indexCase {
		return indexCase{name: name, schema: docs, workload: "SELECT id FROM docs WHERE " + condition, want: want}
	}
	served := on("existing GIN", `attrs @> $1`)
	served.schema += `CREATE INDEX ON docs USING gin (attrs);`
	elsewhere := on("extension in another schema", `title ILIKE $1`, "docs USING gin (title ext.gin_trgm_ops)")
	elsewhere.schema += `CREATE SCHEMA ext; CREATE EXTENSION pg_trgm SCHEMA ext;`
	check(t, []indexCase{
		on("substring", `title LIKE '%' || $1 || '%'`, "docs USING gin (title gin_trgm_ops)"),
		on("substring of an expression", `lower(title) LIKE '%needle%'`,
			"docs USING gin ((lower(title)) gin_trgm_ops)"),
		on("containment", `attrs @> $1`, "docs USING gin (attrs jsonb_path_ops)"),
		on("containment and key test", `attrs @> $1; SELECT id FROM docs WHERE attrs ? 'k'`, "docs USING gin (attrs)"),
		on("array", `tags && $1`, "docs USING gin (tags)"),
		on("full text", `words @@ to_tsquery($1)`, "docs USING gin (words)"),
		on("range", `during && $1`, "docs USING gist (during)"),
		on("either of two", `title ILIKE $1 OR attrs @> $2`, "docs USING gin (title gin_trgm_ops)",
			"docs USING gin (attrs jsonb_path_ops)"),
		on("pattern with no trigram", `title LIKE '%a%'`),
		on("negated", `title NOT LIKE '%needle%'`),
		on("type with no trigram class", `code LIKE '%needle%'`),
		on("contained by", `attrs <@ $1`),
		on("row already found", `id = $1 AND title LIKE '%needle%'`),
		on("row-level security binds every role",
			`title ILIKE $1`).given(`ALTER TABLE docs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;`),
		served, elsewhere,
	})
}

func TestForeignKey(t *testing.T) {
	const family = `CREATE TABLE a (id int PRIMARY KEY, name text);
		CREATE TABLE b (id int PRIMARY KEY, a_id int REFERENCES a ON DELETE CASCADE, live boolean);
		CREATE TABLE c (id int PRIMARY KEY, b_id int REFERENCES b);`
	on := func(name, workload string, want ...string) indexCase {
		return indexCase{name: name, schema: family, workload: workload, want: want}
	}
	check(t, []indexCase{
		on("delete follows cascades", `DELETE FROM a WHERE id = $1`, "b (a_id)", "c (b_id)"),
		on("key update", `UPDATE a SET id = $2 WHERE id = $1`, "b (a_id)"),
		on("other update", `UPDATE a SET name = $2 WHERE id = $1`),
		on("upsert that keeps its key",
			`INSERT INTO a VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET id = excluded.id`),
		on("delete of a child", `DELETE FROM c WHERE id = $1`),
		on("shared with a query", `UPDATE a SET id = $2 WHERE id = $1; SELECT * FROM b WHERE a_id = $1 AND live`,
			"b (a_id)"),
		on("prefix of a key", `UPDATE a SET id = $2 WHERE id = $1`).given(`CREATE UNIQUE INDEX ON b (a_id, id);`),
	})
}

func TestRedundant(t *testing.T) {
	on := func(name, indexes string, want ...string) indexCase {
		return indexCase{
			name: name, schema: `CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b int, s text);` + indexes,
			workload: `SELECT 1 FROM t WHERE id = $1`, want: want,
		}
	}
	const wide = `CREATE INDEX wide ON t (a, b);`
	check(t, []indexCase{
		on("prefix", `CREATE INDEX x ON t (a);`+wide, "DROP x"),
		on("reversed prefix", `CREATE INDEX x ON t (a DESC);`+wide, "DROP x"),
		on("repeats the primary key", `CREATE INDEX x ON t (id);`, "DROP x"),
		on("twins: one stays", `CREATE INDEX x ON t (a); CREATE INDEX y ON t (a);`, "DROP y"),
		on("chain", `CREATE INDEX x ON t (a); CREATE INDEX y ON t (a, b); CREATE INDEX z ON t (a, b, s);`, "DROP x",
			"DROP y"),
		on("unique", `CREATE UNIQUE INDEX x ON t (a);`+wide),
		on("constraint", `ALTER TABLE t ADD UNIQUE (id);`),
		on("replica identity", `CREATE UNIQUE INDEX x ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX x;`),
		on("clustered", `CREATE INDEX x ON t (a); ALTER TABLE t CLUSTER ON x;`+wide),
		on("foreign key may rest on it",
			`CREATE UNIQUE INDEX x ON t (a); CREATE TABLE r (a int REFERENCES t (a)); ALTER TABLE t ADD UNIQUE (a);`),
		on("operator class", `CREATE INDEX x ON t (s text_pattern_ops); CREATE INDEX y ON t (s, a);`),
		on("collation", `CREATE INDEX x ON t (s COLLATE "C"); CREATE INDEX y ON t (s, a);`),
		on("predicate", `CREATE INDEX x ON t (a) WHERE b > 0;`+wide),
		on("mixed directions", `CREATE INDEX x ON t (a, b DESC); CREATE INDEX y ON t (a, b, s);`),
		on("included column", `CREATE INDEX x ON t (a) INCLUDE (id);`+wide),
		on("method", `CREATE INDEX x ON t USING hash (a);`+wide),
		{
			name: "replaced by a new index", schema: readings + `CREATE INDEX x ON readings (device_id);`,
			workload: `SELECT * FROM readings WHERE device_id = $1 ORDER BY ts LIMIT 5`,
			want:     []string{"readings (device_id, ts)", "DROP x"},
		},
	})
}

func TestNoTwinsThatDifferInIncludedColumns(t *testing.T) {
	c := indexCase{schema: `CREATE TABLE wide (id int PRIMARY KEY, project int NOT NULL,
		a int, b int, c int, d int, e int, f int, g int, h int, i int, j int, k int, l int);`}
	for _, columns := range []string{"a + b + c + d", "e + f + g + h", "i + j + k + l"} {
		c.workload += "-- calls: 100000\nSELECT sum(" + columns + ") FROM wide WHERE project = $1;\n"
	}
	if steps := concurrentSteps(c.plan(t)); len(steps) != 1 {
		t.Errorf("want one index, got %q", steps)
	}
}
