package index_test

import (
	"testing"

	"schemagen/analyzer/stats"
)

func TestGiSTAndNearest(t *testing.T) {
	const schema = `CREATE EXTENSION postgis; CREATE EXTENSION vector; CREATE TYPE span AS RANGE (subtype = float8);
		CREATE TABLE t (id int PRIMARY KEY, owner int, net cidr, ip inet, bits int, width span, starts timestamptz,
			ends timestamptz, spot point, shape geometry, place geography, lon float8, lat float8,
			small vector(3), huge vector(3072), half halfvec(3072));`
	var cases []indexCase
	for where, want := range map[string]string{
		"WHERE net >>= $1":                    "USING gist (net inet_ops)",
		"WHERE $1 << net":                     "USING gist (net inet_ops)",
		"WHERE ip << $1":                      "USING gist (ip inet_ops)",
		"WHERE bits << 2 = $1 + 1 + owner":    "",
		"WHERE width && $1":                   "USING gist (width)",
		"WHERE tstzrange(starts, ends) && $1": "USING gist ((tstzrange(starts, ends)))",
		"WHERE spot <@ $1::box":               "USING gist (spot)",

		"WHERE ST_Contains($1, shape)":                         "USING gist (shape)",
		"WHERE ST_DWithin(place, $1, 5) ORDER BY place <-> $1": "USING gist (place)",
		"WHERE ST_DWithin(shape::geography, $1, 5)":            "USING gist ((shape::geography))",
		"WHERE ST_DWithin(shape, $1::geography, 5)":            "",
		"WHERE ST_DWithin(shape, $1, lon)":                     "",
		"WHERE NOT ST_Intersects(shape, $1)":                   "",
		"WHERE ST_MakePoint(lon, lat) && $1":                   "USING gist ((st_makepoint(lon, lat)))",

		"WHERE shape && $1 ORDER BY shape <-> $2 LIMIT 5": "USING gist (shape)",
		"ORDER BY $1 <-> spot LIMIT 5":                    "USING gist (spot)",
		"ORDER BY small <=> $1 LIMIT 5":                   "USING hnsw (small vector_cosine_ops)",
		"ORDER BY half <#> $1 LIMIT 5":                    "USING hnsw (half halfvec_ip_ops)",
		"ORDER BY huge <=> $1 LIMIT 5":                    "",
		"ORDER BY small <=> $1 DESC LIMIT 5":              "",
		"ORDER BY small <=> $1":                           "",
		"WHERE owner = $2 ORDER BY small <=> $1 LIMIT 5":  "(owner)",
	} {
		c := indexCase{name: where, schema: schema, workload: "SELECT id FROM t " + where}
		if want != "" {
			c.want = []string{"t " + want}
		}
		cases = append(cases, c)
	}
	check(t, append(cases, indexCase{
		name: "a B-tree finds a subnet", schema: schema + "CREATE INDEX ON t (ip);",
		workload: "SELECT id FROM t WHERE ip << $1",
	}, indexCase{
		name:     "a pattern on a column that is searched by prefix",
		workload: "SELECT * FROM readings WHERE email LIKE $1",
		schema:   readings + "CREATE INDEX ON readings (device_id, email text_pattern_ops) WHERE live;",
		want:     []string{"readings (email text_pattern_ops)"},
	}, indexCase{
		name:     "a join by a search",
		schema:   schema + "CREATE TABLE u (kind int, at geometry); CREATE INDEX ON u (kind);",
		workload: "SELECT t.id FROM u JOIN t ON ST_Contains(t.shape, u.at) WHERE u.kind = $1",
		want:     []string{"t USING gist (shape)"},
	}, indexCase{
		name: "an OR with a long key", schema: "CREATE TABLE u (iri text UNIQUE, url text);",
		workload: "SELECT * FROM u WHERE iri = $1 OR url = $1", want: []string{"u USING hash (url)"},
	}, indexCase{
		name:     "as pg_dump prints them",
		workload: "SELECT id FROM t WHERE ST_DWithin(ST_Point(lon, lat)::geography, $1, 5)",
		schema:   schema + "CREATE INDEX ON t USING gist (((public.st_point(lon, lat))::public.geography));",
	}))
}

func TestBRINNeedsAWideRangeOfRowsInOrder(t *testing.T) {
	figures := func(correlation float64, work stats.Activity) stats.Stats {
		return stats.Stats{{Schema: "public", Name: "readings"}: {
			Rows: 1e7, Bytes: 1e9, Activity: &work,
			Columns: map[string]stats.Column{"ts": {Distinct: 1e7, Correlation: correlation}},
		}}
	}
	const report = "SELECT status, sum(value) FROM readings WHERE ts >= $1 GROUP BY 1;"
	const recent = "SELECT sum(value), max(email) FROM readings WHERE ts >= now() - interval "
	inserts := stats.Activity{Days: 100, Inserts: 1e7}
	inOrder, btree := figures(1, inserts), []string{"readings (ts)"}
	brin := []string{"readings USING brin (ts) WITH (pages_per_range = 32, autosummarize = on)"}
	cases := []indexCase{
		{name: "a report", workload: report, stats: inOrder, want: brin},
		{name: "a day of rows", workload: recent + "'1 day'", stats: inOrder, want: brin},
		{name: "a minute of rows", workload: recent + "'1 minute'", stats: inOrder, want: btree},
		{name: "no statistics", workload: report, want: btree},
		{name: "stray rows", workload: report, stats: figures(0.99, inserts), want: btree},
		{name: "counted deletes", workload: report, stats: figures(1, stats.Activity{Deletes: 1e6}), want: btree},
		{name: "a delete", workload: report + "DELETE FROM readings WHERE id = $1", stats: inOrder, want: btree},
		{name: "an order", workload: report + "SELECT * FROM readings ORDER BY ts LIMIT 9", stats: inOrder,
			want: btree},
	}
	for i := range cases {
		cases[i].schema = readings
	}
	check(t, cases)
}
