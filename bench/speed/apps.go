package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
)

var applications = []struct {
	name    string
	schema  []string
	queries string
}{
	{"minder", []string{"database/migrations"}, "database/query"},
	{"hatchet", []string{
		"sql/schema/v0.sql", "sql/schema/v1-core.sql", "sql/schema/v1-olap.sql", "sql/schema/pg-stubs.sql",
		"pkg/repository/sqlcv1/concurrency-additional-tables.sql",
	}, "pkg/repository/sqlcv1"},
}

// apps gives sqlc and schemagen the same files of each application.
func (b *bench) apps(folder, sqlc string) error {
	if folder == "" {
		return nil
	}
	for _, app := range applications {
		root, err := filepath.Abs(filepath.Join(folder, app.name))
		if err != nil {
			return err
		}
		// sqlc takes paths relative to its config.
		toRoot, err := filepath.Rel(b.scratch, root)
		if err != nil {
			return err
		}
		args := []string{"plan", "-C", root, "--workload", app.queries}
		var schema []string
		for _, path := range app.schema {
			args, schema = append(args, "--schema", path), append(schema, filepath.Join(toRoot, path))
		}
		schemaJSON, _ := json.Marshal(schema)
		config, err := b.write(app.name+".yaml", fmt.Sprintf(
			`{version: "2", sql: [{engine: postgresql, schema: %s, queries: %q, `+
				`gen: {go: {package: db, out: db, sql_package: pgx/v5}}}]}`,
			schemaJSON, filepath.Join(toRoot, app.queries)))
		if err != nil {
			return err
		}
		times, err := medians(21, process(b.schemagen, args...), process(sqlc, "compile", "-f", config))
		if err != nil {
			return err
		}
		b.report(app.name, times[0], "sqlc compile", times[1])
	}
	return nil
}
