package verify

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/scratch"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/templates"
)

// This file does for a scratch database what operators and autovacuum do for a real one.

const (
	childlessSQL = `
		SELECT n.nspname, c.relname, p.partstrat FROM pg_partitioned_table p
		JOIN pg_class c ON c.oid = p.partrelid JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) ORDER BY c.oid`
	partitionsSQL = `
		SELECT n.nspname, c.relname, format('CREATE TABLE %s PARTITION OF %s %s %s;', c.oid::regclass,
		  inhparent::regclass,
		       pg_get_expr(c.relpartbound, c.oid), 'PARTITION BY ' || pg_get_partkeydef(c.oid))
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_inherits ON inhrelid = c.oid
		WHERE c.relispartition AND c.relkind IN ('r', 'p') ORDER BY c.oid`
)

// runtimePartitions gives a partition to each partitioned table that has none, as the application
// would. It returns the DDL of all partitions that the catalog lacks, so that steps can cover them.
func runtimePartitions(
	ctx context.Context, database *sandbox.Database, schema *catalog.Catalog,
) ([]sqltext.Statement, error) {
	conn, err := database.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	childless, err := measure.Fetch(ctx, conn, childlessSQL)
	if err != nil {
		return nil, err
	}
	script := "SET search_path = pg_catalog;"
	for _, row := range childless.Values {
		bound := "DEFAULT"
		if row[2] == "h" {
			bound = "FOR VALUES WITH (MODULUS 1, REMAINDER 0)"
		}
		script += fmt.Sprintf("CREATE TABLE %s PARTITION OF %s %s;",
			quote.Qualified(row[0], templates.Name(row[1], "scratch")), quote.Qualified(row[0], row[1]), bound)
	}
	if _, err := conn.Exec(ctx, script); err != nil {
		return nil, err
	}
	partitions, err := measure.Fetch(ctx, conn, partitionsSQL)
	var unknown strings.Builder
	for _, row := range partitions.Values {
		if schema.Table(catalog.Name{Schema: row[0], Name: row[1]}) == nil {
			unknown.WriteString(row[2])
		}
	}
	return sqltext.Schema(sqltext.File{Path: "scratch partitions", Text: unknown.String()}), err
}

// expandImports replaces each IMPORT FOREIGN SCHEMA with the foreign tables whose columns the files give.
func expandImports(statements []sqltext.Statement, schema *catalog.Catalog) []sqltext.Statement {
	var spelled []sqltext.Statement
	for _, statement := range statements {
		script := ""
		if scratch.Classify(statement).Kind == scratch.Import {
			for _, table := range schema.Tables() {
				if table.Position == statement.Position && table.Kind == catalog.ForeignTable &&
					len(table.Columns) > 0 {
					script += createForeignTable(table)
				}
			}
		}
		if script != "" {
			statement = sqltext.Statement{Position: statement.Position, Text: script}
		}
		spelled = append(spelled, statement)
	}
	return spelled
}

func createForeignTable(table *catalog.Table) string {
	var columns []string
	for _, column := range table.Columns {
		columns = append(columns, quote.Ident(column.Name)+" "+cmp.Or(column.Type.SQL, "text"))
	}
	remote := remoteName(table)
	return fmt.Sprintf("CREATE FOREIGN TABLE %s (%s) SERVER %s OPTIONS (schema_name %s, table_name %s);",
		table.Name.SQL(), strings.Join(columns, ", "), quote.Ident(table.Server.Name), quote.Literal(remote.Schema),
		quote.Literal(remote.Name))
}

// indexRemoteTables assumes that a remote server has an index for each column that the workload searches by.
func indexRemoteTables(ctx context.Context, database *sandbox.Database, queries []*access.Query) error {
	if database.Remote == nil {
		return nil
	}
	conn, err := database.Remote.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	built := map[string]bool{}
	for _, query := range queries {
		for _, use := range query.Accesses {
			for _, condition := range use.Conditions {
				statement := "CREATE INDEX ON " + remoteName(use.Table).SQL() + " (" +
					quote.Ident(condition.Operand.Column) + ")"
				if use.Table.Kind == catalog.ForeignTable && condition.Operand.Column != "" && !built[statement] {
					built[statement] = true
					_, _ = conn.Exec(ctx, statement) // Some types have no B-tree.
				}
			}
		}
	}
	return database.Remote.VacuumAnalyze(ctx)
}

func remoteName(table *catalog.Table) catalog.Name {
	name := table.Name
	for _, option := range table.Options {
		switch option.Name {
		case "schema_name":
			name.Schema = option.Value
		case "table_name":
			name.Name = option.Value
		}
	}
	return name
}

const (
	// sampledPerTarget is how many rows ANALYZE samples for each unit of the statistics target.
	sampledPerTarget = 300
	// unanalyzedSQL lists the tables that have no statistics, or lack those of an index's expression.
	unanalyzedSQL = `
		SELECT c.oid::regclass::text FROM pg_class c
		WHERE c.relkind IN ('r', 'p', 'm') AND c.oid >= 16384 AND c.relpersistence <> 't'
		  AND pg_has_role(c.relowner, 'USAGE')
		  AND (c.relname NOT IN (SELECT tablename FROM pg_stats
		                         WHERE schemaname NOT IN ('pg_catalog', 'information_schema'))
		       OR EXISTS (SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
		                  WHERE i.indrelid = c.oid AND i.indexprs IS NOT NULL
		                    AND x.relname NOT IN (SELECT tablename FROM pg_stats)))`
	// emptyViewsSQL lists the materialized views that may be empty. YugabyteDB does not tell, so there it lists all.
	emptyViewsSQL = `
		SELECT oid::regclass::text FROM pg_class
		WHERE relkind = 'm' AND (NOT relispopulated OR version() LIKE '%-YB-%' OR pg_relation_size(oid) = 0)
		ORDER BY oid`
)

// analyze fills empty materialized views and gathers the statistics that are missing. Others stay
// as they are. Made-up tables are read in full, so that no plan depends on a random sample.
func (l *Lab) analyze(ctx context.Context, database *sandbox.Database) error {
	conn, err := database.Session(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// A view or table on which these fail shows in the queries that need it.
	views, err := measure.Fetch(ctx, conn, emptyViewsSQL)
	if err != nil {
		return err
	}
	for _, view := range views.Lines() {
		_, _ = conn.Exec(ctx, fmt.Sprintf("SET LOCAL statement_timeout = %d; REFRESH MATERIALIZED VIEW %s",
			l.options.Timeout.Milliseconds(), view))
	}
	tables, err := measure.Fetch(ctx, conn, unanalyzedSQL)
	if err != nil {
		return err
	}
	target := min(1000, max(100, l.Data.Rows/sampledPerTarget+1))
	return share(ctx, database.Session, tables.Lines(), func(conn *pgx.Conn, table string) error {
		_, _ = conn.Exec(ctx, fmt.Sprintf("SET LOCAL default_statistics_target = %d; ANALYZE %s", target, table))
		return ctx.Err()
	})
}
