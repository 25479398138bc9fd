package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
)

func placements(schema *catalog.Catalog) []string {
	var lines []string
	for _, table := range schema.Tables() {
		lines = append(lines, fmt.Sprint(table.Name, table.Colocated, table.Tablegroup, table.Split))
		for _, index := range table.Indexes {
			lines = append(lines, index.Name+index.Split)
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestKeyLayouts(t *testing.T) {
	const plain = "CREATE TABLE t (a int, b int, PRIMARY KEY (a, b))"
	for _, c := range []struct {
		name, sql, want string
		settings        func(*catalog.Catalog)
	}{
		{name: "PostgreSQL", sql: plain, want: "a,b"},
		{name: "the dialect", sql: plain, want: "a:hash,b", settings: func(c *catalog.Catalog) { c.Yugabyte = true }},
		{name: "YSQL further on", sql: plain + "; CREATE TABLE u (a int, PRIMARY KEY (a ASC))", want: "a:hash,b"},
		{name: "a dump's header", sql: "-- Dumped from database version 15.12-YB-2025.2.0.0-b0\n\n" + plain,
			want: "a:hash,b"},
		{name: "a group before its columns", sql: "CREATE TABLE t (PRIMARY KEY ((a, b), c DESC), a int, b int, c int)",
			want: "a:hash,b:hash,c:desc:nulls-first"},
		{name: "range by default", sql: plain, want: "a,b",
			settings: func(c *catalog.Catalog) { c.Yugabyte, c.RangeByDefault = true, true }},
		{name: "range for the session", sql: "SET yb_use_hash_splitting_by_default = off; " + plain, want: "a,b"},
		{name: "a colocated database", sql: "CREATE DATABASE d WITH colocation = true; " + plain, want: "a,b"},
		{name: "a table that opts out",
			sql: "CREATE DATABASE d WITH colocation = true; " + plain + " WITH (colocation = false)", want: "a:hash,b"},
		{name: "colocation in a dump", sql: plain + "; CREATE TABLE u (a int) WITH (colocation_id = '20001')",
			want: "a,b"},
		{name: "a tablegroup", sql: "CREATE TABLEGROUP g; " + plain + " TABLEGROUP g", want: "a,b"},
		{name: "a changed key", sql: plain + " SPLIT INTO 3 TABLETS; ALTER TABLE t DROP CONSTRAINT t_pkey; " +
			"ALTER TABLE t ADD PRIMARY KEY (b ASC, a)", want: "b,a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			schema := catalog.New()
			if c.settings != nil {
				c.settings(schema)
			}
			if skipped := replay.Apply(schema, parse(c.sql)); len(skipped) > 0 {
				t.Fatal(skipped)
			}
			expectFacts(t, schema, "index public.t t_pkey btree unique "+c.want)
			sql := printed(t, schema)
			expectSame(t, "read back", facts(schema), facts(replayed(t, parse(sql))))
			if strings.Contains(sql, "SPLIT INTO") {
				t.Errorf("a range key cannot be split by count:\n%s", sql)
			}
		})
	}
}

func TestWhatYugabyteRefusesIsLeftOutAndReported(t *testing.T) {
	schema := catalog.New()
	schema.Yugabyte = true
	replay.Apply(schema, parse(`CREATE UNLOGGED TABLE t (`+
		`id int PRIMARY KEY WITH (fillfactor = 50), `+
		`during tsrange, ip inet, doc jsonb, EXCLUDE USING gist (during WITH &&));
		CREATE INDEX ON t USING brin (id);
		CREATE INDEX ON t (ip);
		CREATE INDEX ON t USING gin (doc);
		CLUSTER t USING t_pkey`))
	var lines []int
	for _, refused := range schema.Refused() {
		lines = append(lines, refused.Line)
	}
	sql := printed(t, schema)
	if !slices.Equal(lines, []int{1, 2, 3}) || strings.Count(sql, "-- Left out") != 3 ||
		!strings.Contains(sql, "USING ybgin (doc)") {
		t.Errorf("reported lines %v, and printed:\n%s", lines, sql)
	}
	for _, word := range []string{"UNLOGGED", "fillfactor", "CLUSTER"} {
		if strings.Contains(sql, word) {
			t.Errorf("%s in:\n%s", word, sql)
		}
	}
	if again := replayed(t, parse(sql)); len(again.Refused()) > 0 {
		t.Errorf("the printed schema still has %v", again.Refused())
	}
}
