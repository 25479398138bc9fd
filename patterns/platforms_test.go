package patterns_test

import (
	"fmt"
	"strings"
	"testing"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/testkit"
)

const (
	pulses = "CREATE TABLE pulses (id bigint NOT NULL, at timestamptz NOT NULL, probe int NOT NULL, " +
		"level float8, tags int[], note text)"
	timescale = "CREATE EXTENSION timescaledb;"
	dump      = "-- Dumped from database version 16.4\n"
	// everyPattern gives last-reading, range-partition and the index patterns each a reason to fire.
	everyPattern = `
		-- calls: 1000
		SELECT at, level FROM pulses WHERE probe = $1 ORDER BY at DESC LIMIT 50;
		-- calls: 1000
		SELECT count(*) FROM pulses WHERE at > now() - interval '1 hour';
		-- calls: 100000
		SELECT DISTINCT ON (probe) probe, at, level FROM pulses ORDER BY probe, at DESC;
		DELETE FROM pulses WHERE at < now() - interval '90 days';
		-- calls: 100000
		SELECT count(*) FROM pulses WHERE tags @> '{1,2}' AND NOT tags && '{3}';
		SELECT id FROM pulses WHERE note ILIKE $1;`
)

func project(t *testing.T, schema, workload string) config.Config {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, testkit.Files{"schema.sql": schema, "workload.sql": workload})
	cfg, err := config.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Schema, cfg.Workload, cfg.Allow = []string{"schema.sql"}, []string{"workload.sql"}, []string{"all"}
	return cfg
}

// planned returns the SQL of every up step, with all hazards allowed.
func planned(t *testing.T, schema, workload string) (sql string) {
	t.Helper()
	plan, err := pipeline.Run(project(t, schema, workload))
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			sql += step.Up + "\n"
		}
	}
	return sql
}

func expect(t *testing.T, name, sql string, wanted, unwanted []string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(sql, text) {
			t.Errorf("%s: no %q in:\n%s", name, text, sql)
		}
	}
	for _, text := range unwanted {
		if strings.Contains(sql, text) {
			t.Errorf("%s: unwanted %q in:\n%s", name, text, sql)
		}
	}
}

func TestManagedTablesGetOnlyIndexesThatTheyTake(t *testing.T) {
	const (
		perChunk   = "WITH (timescaledb.transaction_per_chunk)"
		plain      = "CREATE INDEX pulses_"
		concurrent = "CREATE INDEX CONCURRENTLY"
		onTime     = "ON public.pulses (at"
		guarded    = "; DO $$ BEGIN IF EXISTS (SELECT FROM pg_extension WHERE extname = 'x') THEN %s; END IF; END $$"
		call       = "create_hypertable('pulses', 'at')"
	)
	hypertable := [2][]string{{perChunk}, {concurrent, onTime}}
	unindexed := [2][]string{{perChunk, onTime}, {concurrent}}
	unsure := [2][]string{{plain}, {concurrent, perChunk, onTime}}
	distributed := [2][]string{{concurrent, "USING gin"}, {"TABLESPACE"}}
	columnar := [2][]string{{concurrent}, {"USING gin", "INCLUDE"}}
	check := func(want [2][]string, schemas ...string) {
		for _, schema := range schemas {
			unwanted := append([]string{"TRIGGER", "PARTITION", "CREATE TABLE"}, want[1]...)
			expect(t, schema, planned(t, schema, everyPattern), want[0], unwanted)
		}
	}
	check(hypertable,
		pulses+"; SELECT "+call,
		pulses+"; SELECT * FROM public.create_hypertable('public.pulses'::regclass, by_range('at'))",
		pulses+"; SELECT create_hypertable(time_column_name => 'at', relation => 'pulses')",
		pulses+";\n-- schemagen:reads-as nothing\nSELECT "+call,
		pulses+" WITH (tsdb.hypertable)",
		timescale+pulses+"; DO $$ BEGIN PERFORM "+call+"; END $$",
		pulses+";\n-- schemagen:reads-as SELECT "+call+"\n"+fmt.Sprintf(guarded[2:], "PERFORM "+call))
	check(unindexed,
		pulses+"; SELECT create_hypertable('pulses', 'at', create_default_indexes => false)",
		pulses+"; SELECT create_hypertable('pulses', by_range('at'), false)",
		pulses+"; CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (pulses)")
	check(unsure,
		pulses+fmt.Sprintf(guarded, "PERFORM "+call),
		pulses+fmt.Sprintf(guarded, "EXECUTE 'SELECT create_hypertable(''pulses'', ''at'')'"),
		pulses+"; DO $$ BEGIN PERFORM "+call+"; EXCEPTION WHEN others THEN NULL; END $$",
		dump+timescale+pulses+"; CREATE INDEX pulses_at_idx ON pulses (at DESC)",
		pulses+`; CREATE FUNCTION hyper(t regclass) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
			IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb') THEN RETURN; END IF;
			PERFORM create_hypertable(t, 'at'); END $$; SELECT hyper('pulses')`)
	check(distributed,
		pulses+" TABLESPACE fast; SELECT create_distributed_table('pulses', 'probe')",
		pulses+fmt.Sprintf(guarded, "PERFORM create_reference_table('pulses')"),
		"SELECT citus_schema_distribute('public');"+pulses,
		dump+"CREATE EXTENSION citus;"+pulses)
	check(columnar,
		pulses+" USING columnar",
		"SET default_table_access_method = columnar;"+pulses,
		pulses+"; SELECT alter_table_set_access_method('pulses', 'columnar')")
	undone := pulses + "; SELECT create_distributed_table('pulses', 'probe'); SELECT undistribute_table('pulses')"
	for _, schema := range []string{pulses, timescale + pulses, undone} {
		expect(t, schema, planned(t, schema, everyPattern), []string{"TRIGGER", concurrent}, []string{perChunk})
	}
}

func TestATableBehindADumpedAggregateIsNotNamedInAMigration(t *testing.T) {
	const behind = "_timescaledb_internal._materialized_hypertable_2"
	schema := dump + timescale + "CREATE TABLE " + behind + " (hour timestamptz, probe int);" +
		"CREATE VIEW hourly AS SELECT hour, probe FROM " + behind
	if sql := planned(t, schema, "SELECT hour FROM hourly WHERE probe = $1"); sql != "" {
		t.Errorf("got a migration:\n%s", sql)
	}
}

func TestAnIndexStaysInItsTablesTablespace(t *testing.T) {
	const (
		table       = "CREATE TABLE t (id int, geo text, n int)"
		ysql        = "CREATE TABLE t (id int, geo text, n int, PRIMARY KEY (id HASH, geo))"
		listed      = " PARTITION BY LIST (geo)"
		onPartition = "t_eu (n HASH) INCLUDE (id) TABLESPACE eu;"
		eu          = "; CREATE TABLE t_eu PARTITION OF t FOR VALUES IN ('EU')"
	)
	for schema, want := range map[string]string{
		table + " TABLESPACE eu":                                              "TABLESPACE eu;",
		"SET default_tablespace = eu;" + ysql:                                 "TABLESPACE eu;",
		table + " TABLESPACE eu; CREATE INDEX ON t (id) TABLESPACE fast":      "TABLESPACE fast;",
		ysql + " TABLESPACE eu; CREATE INDEX ON t (geo) TABLESPACE us":        "TABLESPACE eu;",
		ysql + " TABLESPACE us; ALTER TABLESPACE us RENAME TO eu":             "TABLESPACE eu;",
		ysql + "; ALTER TABLE ALL IN TABLESPACE pg_default SET TABLESPACE eu": "TABLESPACE eu;",
		ysql + " TABLESPACE eu; ALTER TABLE t SET TABLESPACE pg_default":      "(id);",
		ysql + listed + " TABLESPACE eu" + eu:                                 onPartition,
		ysql + listed + eu + " TABLESPACE eu":                                 onPartition,
	} {
		expect(t, schema, planned(t, schema, "SELECT id FROM t WHERE n = $1"), []string{want}, nil)
	}
	sql := planned(t, ysql+listed+eu+" TABLESPACE eu", "SELECT id FROM t WHERE n = $1")
	expect(t, "a parent index, which new partitions would copy to the wrong region", sql, nil, []string{"ON ONLY"})
}

func TestARegionThatIsPartitionedByTimeGetsAPartitionedIndex(t *testing.T) {
	const query = "SELECT id FROM t WHERE n = $1"
	schema := `CREATE TABLE t (id int, geo text, day int, n int, PRIMARY KEY (id HASH, geo, day))
		PARTITION BY LIST (geo);
		CREATE TABLE t_us PARTITION OF t FOR VALUES IN ('US') TABLESPACE us;
		CREATE TABLE t_eu PARTITION OF t FOR VALUES IN ('EU') PARTITION BY RANGE (day) TABLESPACE eu;
		CREATE TABLE t_eu_1 PARTITION OF t_eu FOR VALUES FROM (0) TO (10);`
	nested := "PARTITION BY RANGE (day) TABLESPACE us; CREATE TABLE t_us_1 PARTITION OF t_us DEFAULT;"
	for _, schema := range []string{schema, strings.Replace(schema, "TABLESPACE us;", nested, 1)} {
		sql := planned(t, schema, query)
		expect(t, "first run", sql, []string{"ON ONLY public.t_eu (n HASH) INCLUDE (id) TABLESPACE eu",
			"TABLESPACE us"},
			[]string{"ON ONLY public.t "})
		expect(t, "second run", planned(t, schema+sql, query), nil, []string{"INDEX"})
	}
}

func printed(t *testing.T, cfg config.Config) (sql, warnings string) {
	t.Helper()
	schema, err := pipeline.ReadSchema(cfg)
	if err == nil {
		sql, err = schema.SQL()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, skipped := range schema.Skipped {
		warnings += skipped.Reason + "\n"
	}
	return sql, warnings
}

func TestGeometryColumnsAreFollowed(t *testing.T) {
	sql, warnings := printed(t,
		project(t, `CREATE SCHEMA gis; CREATE TABLE gis.wells (id int); CREATE TABLE pits (id int);
		SELECT AddGeometryColumn('gis', 'wells', 'Place', 4326, 'POINT', 3);
		SELECT AddGeometryColumn('', 'pits', 'edge', -1, 'POLYGON', 2);
		SELECT AddGeometryColumn('pits', 'gone', 0, 'POINT', 2);
		SELECT DropGeometryColumn('pits', 'gone')`, ""))
	expect(t, "schema", sql+warnings, []string{`"Place" geometry(pointz`, "edge geometry(polygon"},
		[]string{"gone", "doubt"})
}

func TestPrintedSchemaHoldsNothingThatYugabyteRefuses(t *testing.T) {
	cfg := project(t, `
		CREATE TABLE t (id bigint PRIMARY KEY USING INDEX TABLESPACE fast, doc jsonb, a timestamptz, b timestamptz,
			name text COLLATE "en-US-x-icu", u int NOT NULL, v int GENERATED ALWAYS AS (u + 1) VIRTUAL, e vector(3));
		CREATE INDEX on_json ON t ((doc->'k'));
		CREATE INDEX on_text ON t ((doc->>'k'));
		CREATE INDEX on_interval ON t ((b - a));
		CREATE INDEX on_prefix ON t (name text_pattern_ops);
		CREATE INDEX on_bytes ON t (name COLLATE "C" text_pattern_ops);
		CREATE INDEX on_vector ON t USING ivfflat (e vector_l2_ops);
		CREATE UNIQUE INDEX on_u ON t (u) NULLS NOT DISTINCT;
		ALTER TABLE t REPLICA IDENTITY USING INDEX on_u;
		CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
		ALTER TABLE t DISABLE RULE r`, "")
	cfg.Dialect, cfg.PGVersion = pipeline.Yugabyte, 11
	sql, warnings := printed(t, cfg)
	var statements string
	for line := range strings.Lines(sql) {
		if !strings.HasPrefix(line, "--") {
			statements += line
		}
	}
	refused := []string{"on_json", "on_interval", "on_prefix", "on_vector", "REPLICA IDENTITY"}
	expect(t, "schema", statements, []string{"on_text", "on_bytes", "STORED"}, append(refused, "TABLESPACE", "RULE"))
	expect(t, "warnings", warnings, append(refused, "tablespace", "rule", "virtual", "NULLS NOT DISTINCT"), nil)
}
