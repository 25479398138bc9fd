// Command partition times the range-partition pattern: its purge against DELETE, and how long
// its conversion stalls writers against a copy into a new table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"text/tabwriter"

	"github.com/jackc/pgx/v5"

	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
)

const (
	folder = "bench/partition"
	trucks = 2000
)

// bench is a server, and the conversion that schemagen plans for the model case.
type bench struct {
	server  *pgserver.Server
	schema  string
	finding pipeline.Finding
	rows    int
}

func main() {
	rows := flag.Int("rows", trucks*1000, "readings in the table")
	months := flag.Int("months", 12, "months that the readings span, for the purge")
	only := flag.String("only", "", "purge or stall; the default is both")
	flag.Parse()
	if *months < 2 {
		fmt.Fprintln(os.Stderr, "-months must be 2 or more")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *rows, *months, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rows, months int, only string) (err error) {
	schema, err := os.ReadFile(folder + "/schema.sql")
	if err != nil {
		return fmt.Errorf("run from the repository's root: %w", err)
	}
	plan, err := pipeline.Run(config.Config{Root: folder, Schema: []string{"schema.sql"},
		Workload: []string{"workload.sql"}, Only: []string{"range-partition"}})
	if err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{Settings: map[string]string{
		// Durability is on, as in production: it is part of what a DELETE and a lock cost.
		"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on",
		"checkpoint_timeout": "1h",
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	b := bench{server: server, schema: string(schema), finding: plan.Findings[0], rows: rows}
	fmt.Printf("PostgreSQL %d, %d trucks, %d readings\n", server.Version, trucks, rows)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	if only != "stall" {
		err = b.purge(ctx, table, months)
	}
	if only != "purge" && err == nil {
		err = b.stall(ctx, table)
	}
	return err
}

// open returns a new database with the schema and the trucks.
func (b bench) open(ctx context.Context) (*pgserver.Database, *pgx.Conn, error) {
	database, err := b.server.CreateDatabase(ctx)
	if err != nil {
		return nil, nil, err
	}
	conn, err := database.Connect(ctx)
	return database, conn, errors.Join(err,
		database.Exec(ctx, b.schema+fmt.Sprintf("INSERT INTO trucks SELECT generate_series(1, %d)", trucks)))
}

// load spreads readings evenly between two times, in the order of their arrival. It skips the
// foreign key's checks, which would take most of the run.
func load(ctx context.Context, database *pgserver.Database, rows int, from, to string) error {
	return errors.Join(database.Exec(ctx, fmt.Sprintf(`SET session_replication_role = replica;
		INSERT INTO truck_readings (truck_id, ts, milage)
		SELECT n %% %[1]d + 1, from_time + n * ((to_time - from_time) / %[2]d), n / %[1]d
		FROM generate_series(0, %[2]d - 1) n, (VALUES (%s, %s)) span (from_time, to_time)`, trucks, rows, from, to)),
		database.Exec(ctx, "VACUUM ANALYZE"), database.Exec(ctx, "CHECKPOINT"))
}
