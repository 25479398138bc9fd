package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
)

//go:embed workload.sql
var workload string

const textbookTrigger = `
	CREATE TABLE last_reading (truck_id int PRIMARY KEY, ts timestamptz NOT NULL);
	INSERT INTO last_reading SELECT truck_id, max(ts) FROM truck_readings GROUP BY truck_id;
	CREATE FUNCTION note_reading() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
	  INSERT INTO last_reading VALUES (NEW.truck_id, NEW.ts) ON CONFLICT (truck_id) DO UPDATE SET ts = excluded.ts;
	  RETURN NULL;
	END $$;
	CREATE TRIGGER note_reading AFTER INSERT ON truck_readings FOR EACH ROW EXECUTE FUNCTION note_reading();
	ANALYZE last_reading;`

// forAnyWriter is what the textbook trigger needs, as ours has, to serve roles with no rights on its table.
const forAnyWriter = `ALTER FUNCTION note_reading SECURITY DEFINER SET search_path = public, pg_temp`

// writers is how many sessions ingest at once.
const writers = 4

type scale struct{ trucks, readings int }

// copyOf is one copy of the data, with its sessions.
type copyOf struct {
	*pgserver.Database
	sessions []*pgx.Conn
	// written counts the readings inserted since the load.
	written int
}

// model is the same data with no trigger, with the textbook's in two forms, and with ours.
type model struct {
	scale
	bare, textbook, definer, ours *copyOf
	// queries have the rewrites that read the kept table, and probes maps their names to the default rewrites.
	queries []pipeline.Query
	probes  map[string]string
}

func schemaSQL(partitioned bool) string {
	sql := `CREATE TABLE trucks (id int PRIMARY KEY);
		CREATE TABLE truck_readings (
		  truck_id int NOT NULL, ts timestamptz NOT NULL, milage int NOT NULL, PRIMARY KEY (truck_id, ts))`
	if !partitioned {
		return sql + ";"
	}
	var out strings.Builder
	out.WriteString(sql + " PARTITION BY RANGE (ts);")
	out.WriteString("CREATE TABLE readings_default PARTITION OF truck_readings DEFAULT;")
	for month := range 15 {
		fmt.Fprintf(&out,
			"CREATE TABLE readings_%d PARTITION OF truck_readings FOR VALUES FROM ('%d-%02d-01') TO ('%d-%02d-01');",
			month, 2026+month/12, 1+month%12, 2026+(month+1)/12, 1+(month+1)%12)
	}
	return out.String()
}

func planFor(schema string, keep ...string) (pipeline.Finding, error) {
	dir, err := os.MkdirTemp("", "lastreading")
	if err != nil {
		return pipeline.Finding{}, err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.WriteFile(filepath.Join(dir, "schema.sql"), []byte(schema), 0o600),
		os.WriteFile(filepath.Join(dir, "workload.sql"), []byte(workload), 0o600))
	if err != nil {
		return pipeline.Finding{}, err
	}
	cfg := config.Config{
		Root: dir, Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"last-reading"}, Allow: []string{"all"},
	}
	cfg.LastReading.Keep = keep
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return pipeline.Finding{}, err
	}
	return plan.Findings[0], nil
}

func newModel(ctx context.Context, server *pgserver.Server, size scale, partitioned bool) (*model, error) {
	schema := schemaSQL(partitioned)
	byDefault, err := planFor(schema)
	if err != nil {
		return nil, err
	}
	finding, err := planFor(schema, "truck_readings")
	if err != nil {
		return nil, err
	}
	source, err := server.CreateDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Drop(ctx) }()
	// A year of readings, in the order of their arrival.
	err = errors.Join(source.Exec(ctx, schema+fmt.Sprintf(`
		INSERT INTO trucks SELECT generate_series(1, %[1]d);
		INSERT INTO truck_readings
		SELECT n %% %[1]d + 1, '2026-01-01'::timestamptz + n * (interval '365 days' / (%[1]d * %[2]d)), n / %[1]d
		FROM generate_series(0, %[1]d * %[2]d - 1) n`, size.trucks, size.readings)), source.Exec(ctx, "VACUUM ANALYZE"))
	if err != nil {
		return nil, err
	}
	m := &model{scale: size, queries: finding.Queries, probes: map[string]string{}}
	for _, query := range byDefault.Queries {
		m.probes[query.Name] = query.RewriteSQL
	}
	for _, c := range []**copyOf{&m.bare, &m.textbook, &m.definer, &m.ours} {
		if *c, err = clone(ctx, source); err != nil {
			return nil, err
		}
	}
	return m, errors.Join(m.textbook.Exec(ctx, textbookTrigger), m.definer.Exec(ctx, textbookTrigger+forAnyWriter),
		measure.Up(ctx, m.ours.sessions[0], finding.Steps), source.Exec(ctx, "CHECKPOINT"))
}

func clone(ctx context.Context, source *pgserver.Database) (*copyOf, error) {
	database, err := source.Clone(ctx)
	if err != nil {
		return nil, err
	}
	c := &copyOf{Database: database}
	for range writers {
		session, err := database.Connect(ctx)
		if err != nil {
			return nil, err
		}
		for name, sql := range map[string]string{"one": insertOne, "batch": insertBatch} {
			if _, err := session.Prepare(ctx, name, sql); err != nil {
				return nil, err
			}
		}
		c.sessions = append(c.sessions, session)
	}
	return c, nil
}

func (m *model) close(ctx context.Context) {
	for _, c := range []*copyOf{m.bare, m.textbook, m.definer, m.ours} {
		_ = c.Drop(ctx)
	}
}
