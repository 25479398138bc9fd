package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
)

// givePartitions lets a table whose partitions are made at run time show up in plans.
const givePartitions = `DO $$
DECLARE parent record;
BEGIN
  FOR parent IN SELECT partrelid::regclass AS name, partstrat FROM pg_partitioned_table
                WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = partrelid) LOOP
    EXECUTE format('CREATE TABLE part_%s PARTITION OF %s %s', parent.name::oid, parent.name,
                   CASE parent.partstrat WHEN 'h' THEN 'FOR VALUES WITH (MODULUS 1, REMAINDER 0)' ELSE 'DEFAULT' END);
  END LOOP;
END $$`

const plannerSettings = `SET enable_seqscan = off; SET enable_partition_pruning = off;
	SET plan_cache_mode = force_generic_plan`

// database is an application's schema with no rows.
type database struct {
	*pgserver.Database
	conn *pgx.Conn
}

func open(ctx context.Context, server *pgserver.Server, schema []sqltext.Statement) (*database, error) {
	db, err := server.CreateDatabase(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range schema {
		if _, err := conn.Exec(ctx, statement.Text); err != nil {
			log.Printf("%s: %v", statement.Position, err)
		}
	}
	return &database{db, conn}, nil
}

// nonUniqueDrops returns the statements that drop every index that enforces nothing.
func (d *database) nonUniqueDrops(ctx context.Context) (drops string, err error) {
	err = d.conn.QueryRow(ctx, `SELECT coalesce(string_agg(format('DROP INDEX %s;', indexrelid::regclass), E'\n'), '')
		FROM pg_index JOIN pg_class c ON c.oid = indexrelid
		WHERE NOT (indisunique OR indisexclusion OR relispartition)
			AND relnamespace::regnamespace::text !~ '^(pg_|information_schema)'`).Scan(&drops)
	return drops, err
}

func (d *database) apply(ctx context.Context, plan *pipeline.Plan) error {
	for _, finding := range plan.Findings {
		if err := measure.Up(ctx, d.conn, finding.Steps); err != nil {
			return fmt.Errorf("%s: %w", finding.Message, err)
		}
	}
	return nil
}

// plans is what the generic plans of a workload show.
type plans struct {
	explained int
	// conditions counts the scans with an index condition, by query and table.
	conditions map[string]int
	used       map[string]bool
}

func (d *database) explainAll(ctx context.Context, queries []*access.Query) plans {
	result := plans{conditions: map[string]int{}, used: map[string]bool{}}
	err := measure.RolledBack(ctx, d.conn, func() error {
		if _, err := d.conn.Exec(ctx, givePartitions+";"+plannerSettings); err != nil {
			return err
		}
		roots, err := measure.Fetch(ctx, d.conn, `SELECT c.relname, root.relname FROM pg_class c
			JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)`)
		rootOf := map[string]string{}
		for _, row := range roots.Values {
			rootOf[row[0]] = row[1]
		}
		for i, query := range queries {
			if plan, err := d.explain(ctx, fmt.Sprint("q", i), query); err == nil {
				result.add(query, plan, rootOf)
			}
		}
		_, failed := d.conn.Exec(ctx, "DEALLOCATE ALL")
		return cmp.Or(err, failed)
	})
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func (p *plans) add(query *access.Query, plan measure.Node, rootOf map[string]string) {
	p.explained++
	for node := range plan.All() {
		p.used[rootOf[node.Index]] = true
		if node.Relation != "" && hasCondition(node) {
			p.conditions[fmt.Sprintf("%s %s on %s", query.Position, query.Name, rootOf[node.Relation])]++
		}
	}
}

func hasCondition(scan measure.Node) bool {
	if scan.Type != "Bitmap Heap Scan" {
		return scan.IndexCondition != ""
	}
	for node := range scan.All() {
		if node.Type == "Bitmap Index Scan" && node.IndexCondition != "" {
			return true
		}
	}
	return false
}

func (d *database) explain(ctx context.Context, name string, query *access.Query) (measure.Node, error) {
	var explained []struct{ Plan measure.Node }
	err := measure.RolledBack(ctx, d.conn, func() error {
		prepared, err := d.conn.PgConn().Prepare(ctx, name, query.SQL, nil)
		if err != nil {
			return err
		}
		execute := "EXPLAIN (FORMAT JSON) EXECUTE " + name
		if count := len(prepared.ParamOIDs); count > 0 {
			execute += "(NULL" + strings.Repeat(", NULL", count-1) + ")"
		}
		rows, err := measure.Fetch(ctx, d.conn, execute)
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(rows.Values[0][0]), &explained)
	})
	if err != nil {
		return measure.Node{}, err
	}
	return explained[0].Plan, nil
}
