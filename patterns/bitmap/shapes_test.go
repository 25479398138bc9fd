package bitmap_test

// shape is a way to store tags, with every spelling that gets a rewrite. Tags are 1 to 8, and rarer as they grow.
type shape struct {
	schema string
	// data fills the table from pairs (id, tag).
	data string
	// writes change the rows of id $1 with tag $2.
	writes  []string
	queries []string
}

// pairs has dense ids on both sides of zero, a block near each end of bigint, and a few strays.
const pairs = `CREATE TEMP TABLE pairs AS
	WITH ids (id) AS (
		SELECT generate_series(-700, 1500) UNION SELECT 9223372036854775807 - generate_series(0, 300)
		UNION SELECT (-9223372036854775808)::bigint + generate_series(0, 300) UNION
			SELECT generate_series(1, 6) * 1234567890123)
	SELECT id, tag FROM ids, generate_series(1, 8) AS tag
	WHERE random() < 1.4 / tag AND (tag <> 2 OR id NOT BETWEEN 200 AND 900)`

const allOf = "SELECT id FROM t WHERE tag = ANY ($1) GROUP BY id HAVING count(DISTINCT tag) = cardinality($1)"

var membershipWrites = []string{
	"INSERT INTO t (id, tag) VALUES ($1, $2) ON CONFLICT DO NOTHING",
	"INSERT INTO t (id, tag) SELECT $1::bigint + n, $2 FROM generate_series(0, 40) AS n ON CONFLICT DO NOTHING",
	"DELETE FROM t WHERE id = $1 AND tag = $2",
	"DELETE FROM t WHERE id BETWEEN $1::bigint AND $1::bigint + 20 AND tag = $2",
	"UPDATE t SET id = id + 1 WHERE id = $1 AND tag = $2 AND NOT EXISTS (SELECT FROM t AS o " +
		"WHERE o.id = t.id + 1 AND o.tag = t.tag)",
	"UPDATE t SET tag = $2 WHERE id = $1 AND tag = '3' AND NOT EXISTS (SELECT FROM t AS o WHERE o.id = t.id " +
		"AND o.tag = $2)",
}

var membershipQueries = []string{
	allOf,
	"SELECT count(*) FROM (" + allOf + ") AS s",
	"SELECT count(*) AS n FROM (SELECT 1 FROM t WHERE tag IN ($1, $2, $3) GROUP BY id " +
		"HAVING count(DISTINCT tag) = 3) AS s",
	"SELECT count(*)::int FROM (SELECT id FROM t WHERE tag = ANY ($1) GROUP BY 1 HAVING count(DISTINCT tag) = $2) AS s",
	"SELECT id FROM t WHERE tag = ANY ($1) GROUP BY id HAVING count(DISTINCT tag) >= array_length($1, 1) " +
		"ORDER BY id DESC LIMIT 5 OFFSET 2",
	"SELECT id AS who FROM t WHERE tag = ANY ($1) AND id > $2 GROUP BY id " +
		"HAVING count(DISTINCT tag) = cardinality($1) ORDER BY id LIMIT $3",
	"SELECT id FROM t WHERE tag = $1 INTERSECT SELECT id FROM t WHERE tag = $2 ORDER BY 1",
	"SELECT id FROM t WHERE tag = $1 UNION SELECT id FROM t WHERE tag = ANY ($2)",
	"SELECT id FROM t WHERE tag = '1' EXCEPT SELECT id FROM t WHERE tag = $1 OR tag = $2 EXCEPT SELECT id " +
		"FROM t WHERE tag = ANY ($3)",
	"SELECT count(*) FROM (" + allOf + " INTERSECT SELECT id FROM t WHERE tag = ANY ($2) EXCEPT SELECT id " +
		"FROM t WHERE tag = ANY ($3)) AS s",
	"WITH s AS (" + allOf + " UNION SELECT id FROM t WHERE tag = ANY ($2) EXCEPT SELECT id FROM t " +
		"WHERE tag = $3) SELECT count(id) FROM s",
	"SELECT * FROM (SELECT id FROM t WHERE tag = $1 INTERSECT SELECT id FROM t WHERE tag IN ($2, $3)) AS s " +
		"WHERE s.id > $4 ORDER BY id LIMIT 300",
	"WITH a AS (SELECT id FROM t WHERE tag = $1), b AS (SELECT id FROM t WHERE tag = ANY ($2)) SELECT * FROM a " +
		"INTERSECT SELECT id FROM b",
	"WITH a AS (SELECT id FROM t WHERE tag = $1), b AS (SELECT id FROM t WHERE tag = $2) " +
		"SELECT (SELECT count(*) FROM (TABLE a EXCEPT TABLE b) AS s), count(*) FROM a",
	"SELECT count(DISTINCT id) FROM t WHERE tag = ANY ($1)",
	"SELECT count(DISTINCT a.id) FROM t AS a WHERE a.tag = $1 AND a.id IN (SELECT id FROM t WHERE tag = $2) " +
		"AND NOT EXISTS (SELECT 1 FROM t AS b WHERE b.id = a.id AND b.tag = ANY ($3))",
	"SELECT DISTINCT id FROM t WHERE tag = ANY ($1) AND id NOT IN (SELECT id FROM t WHERE tag = $2)",
	"SELECT n FROM generate_series(-50, 50) AS n WHERE n IN (" + allOf + ")",
}

var arrayQueries = []string{
	"SELECT count(*) FROM t WHERE tags @> $1",
	"SELECT count(id) FROM t WHERE $1 && tags",
	"SELECT id FROM t WHERE $1 <@ tags AND tags && $2 AND NOT tags && $3",
	"SELECT count(*) FROM t WHERE (tags @> $1 OR tags && $2) AND NOT (tags && $3)",
	"SELECT count(*) FROM t WHERE tags && $1 AND NOT tags && $2",
	"SELECT count(*) FROM t WHERE tags @> '{1,3}' AND $1 = ANY (tags)",
	"SELECT id FROM t WHERE tags @> $1 AND id > $2 ORDER BY id LIMIT 40",
	"SELECT id FROM t WHERE tags @> $1 EXCEPT SELECT id FROM t WHERE tags && $2",
}

func arrayShape(schema, element string) shape {
	return shape{
		schema: schema,
		data: "INSERT INTO t (id, tags) SELECT id, array_agg(tag::text)::" + element + "[] FROM pairs GROUP BY id;" +
			"UPDATE t SET tags = CASE id % 4 WHEN 0 THEN NULL WHEN 1 THEN '{}' WHEN 2 THEN tags || tags ELSE " +
			"array_append(tags, NULL) END WHERE id % 9 = 0",
		writes: []string{
			"INSERT INTO t (id, tags) VALUES ($1, ARRAY[$2::" + element + "]) " +
				"ON CONFLICT (id) DO UPDATE SET tags = t.tags || excluded.tags",
			"UPDATE t SET tags = array_remove(tags, $2) WHERE id BETWEEN $1::bigint AND $1::bigint + 20",
			"UPDATE t SET tags = array_append(tags, $2) WHERE id BETWEEN $1::bigint AND $1::bigint + 20",
			"UPDATE t SET note = $2 WHERE id = $1",
			"DELETE FROM t WHERE id = $1 AND $2 = ANY (tags)",
		},
		queries: arrayQueries,
	}
}

const (
	storedData = `INSERT INTO t (tag, seg, v)
		SELECT tag, seg, (SELECT string_agg((random() < 1.2 / tag + 0 * n)::int::text, '')
			FROM generate_series(seg, seg + 1023) AS n)::varbit
		FROM generate_series(1, 8) AS tag, generate_series(-3, 6) AS seg WHERE random() < 0.85;
		UPDATE t SET v = v # v WHERE tag = '7' AND seg < 2`
	perSegment = "SELECT seg, bit_and(v) AS v FROM t WHERE tag = ANY ($1) GROUP BY seg"
)

var storedQueries = []string{
	"SELECT sum(bit_count(v)) FROM (" + perSegment + ") AS s",
	"WITH s AS (" + perSegment + " HAVING count(*) = cardinality($1)) " +
		"SELECT coalesce(sum(bit_count(s.v)), 0) AS n FROM s",
	"SELECT seg, bit_count(v) FROM (" + perSegment + ") AS s ORDER BY seg",
	"SELECT sum(n) FROM (SELECT bit_count(bit_or(b.v)) AS n FROM t AS b WHERE b.tag IN ($1, $2, '5') " +
		"GROUP BY b.seg) AS s",
	"SELECT seg, bit_count(bit_and(v)), count(*) FROM t WHERE tag = ANY ($1) GROUP BY 1 ORDER BY count(*), seg",
	perSegment,
	"SELECT bit_count(bit_and(v)) FROM t WHERE seg = $2 AND tag = ANY ($1)",
	"SELECT sum(bit_count(~v)) FROM (SELECT bit_or(v) AS v FROM t WHERE tag = ANY ($1) GROUP BY seg) AS s",
	"SELECT sum(bit_count(a.v | b.v)) FROM (" + perSegment + ") AS a JOIN (SELECT seg, bit_or(v) AS v FROM t " +
		"WHERE tag = ANY ($2) GROUP BY seg) AS b USING (seg)",
}

var shapes = map[string]shape{
	"membership": {
		schema: `CREATE TABLE t (id bigint, tag int, PRIMARY KEY (id, tag));
			CREATE TABLE names (tag int PRIMARY KEY, name text NOT NULL UNIQUE)`,
		data:   "INSERT INTO t TABLE pairs; INSERT INTO names SELECT n, n FROM generate_series(1, 7) AS n",
		writes: membershipWrites,
		queries: append([]string{
			"SELECT count(*) FROM t WHERE tag = $1",
			"SELECT id FROM t WHERE tag IN (1, 3, 4) GROUP BY id HAVING count(*) = 3",
			"SELECT t.id FROM t JOIN names AS n ON n.tag = t.tag WHERE n.name = ANY ($1) GROUP BY t.id " +
				"HAVING count(DISTINCT n.name) = cardinality($1)",
			"SELECT id FROM t, names WHERE names.tag = t.tag AND name = $1 INTERSECT SELECT id FROM t " +
				"WHERE tag IN (SELECT tag FROM names WHERE name = ANY ($2))",
		}, membershipQueries...),
	},
	"membership with duplicates and no key": {
		schema:  "CREATE TABLE t (id bigint NOT NULL, tag varchar(20))",
		data:    "INSERT INTO t TABLE pairs; INSERT INTO t SELECT id, nullif(tag, 4) FROM pairs WHERE id % 3 = 0",
		writes:  membershipWrites,
		queries: membershipQueries,
	},
	"integer array": arrayShape("CREATE TABLE t (id bigint PRIMARY KEY, tags smallint[], note text)", "smallint"),
	"text array":    arrayShape("CREATE TABLE t (id bigint PRIMARY KEY, tags varchar(9)[], note text)", "varchar"),
	"enum array": arrayShape(`CREATE TYPE label AS ENUM ('1', '2', '3', '4', '5', '6', '7', '8', '9');
		CREATE TABLE t (id bigint PRIMARY KEY, tags label[], note text)`, "label"),
	"stored": {
		schema: "CREATE TABLE t (tag int, seg int, v varbit NOT NULL, PRIMARY KEY (tag, seg))",
		data:   storedData,
		writes: []string{
			"UPDATE t SET v = set_bit(v, abs($1::int) % 1024, 1 - get_bit(v, abs($1::int) % 1024)) " +
				"WHERE tag = $2 AND seg = $1::int / 256",
		},
		queries: append([]string{"SELECT sum(bit_count(v)) FROM t WHERE tag = $1"}, storedQueries...),
	},
	"stored with duplicates and NULLs": {
		schema: "CREATE TABLE t (tag text, seg smallint, v bit(1024))",
		data: storedData + `; INSERT INTO t SELECT tag, nullif(seg, 1), ~v FROM t WHERE tag IN ('3', '4') AND seg < 2;
			UPDATE t SET v = NULL WHERE seg = 5 AND tag < '5'`,
		writes:  []string{"UPDATE t SET v = ~v WHERE tag = $2 AND seg = $1::int / 256"},
		queries: storedQueries,
	},
}
