// Command bitmap times parallel-bitmap against the published dblink recipe and against a membership table.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

//go:embed *.sql
var files embed.FS

func main() {
	users := flag.Int("users", 100_000_000, "users in the comparison with the recipe, a multiple of 5 million")
	full := flag.Bool("full", false, "use 2 billion users, which needs 50 GB of disk and, to be a fair test, of memory")
	parts := flag.String("parts", "dense,zipf,membership,upkeep", "the comparisons to run")
	buffers := flag.String("shared-buffers", "3GB", "the server's shared_buffers")
	flag.Parse()
	if *full {
		*users = 2_000_000_000
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *users/period, strings.Split(*parts, ","), *buffers)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bitmap:", measure.Describe(err))
		os.Exit(1)
	}
}

func run(ctx context.Context, segments int, parts []string, buffers string) error {
	plan, err := planned()
	if err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{Settings: map[string]string{
		"shared_buffers": buffers, "max_connections": strconv.Itoa(segments + 50),
		"work_mem": "256MB", "maintenance_work_mem": "1GB",
	}})
	if err != nil {
		return err
	}
	defer func() { _ = server.Stop() }()
	fmt.Printf("PostgreSQL %d\n", server.Version)
	for _, part := range parts {
		compare := map[string]func(*bench) error{
			"dense":      func(b *bench) error { return b.againstRecipe("dense", dense, segments) },
			"zipf":       func(b *bench) error { return b.againstRecipe("Zipf", zipf, segments) },
			"membership": (*bench).againstMembership,
			"upkeep":     (*bench).upkeep,
		}[part]
		if compare == nil {
			return fmt.Errorf("no part is called %q", part)
		}
		if err := inDatabase(ctx, server, plan, compare); err != nil {
			return err
		}
	}
	return nil
}

// bench is one comparison's database, with the tables of schema.sql and dblink set up.
type bench struct {
	ctx  context.Context
	conn *pgx.Conn
	plan *pipeline.Plan
}

func inDatabase(ctx context.Context, server *pgserver.Server, plan *pipeline.Plan, compare func(*bench) error) error {
	database, err := server.CreateDatabase(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = database.Drop(ctx) }()
	conn, err := database.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	b := &bench{ctx, conn, plan}
	err = b.exec(file("schema.sql"), fmt.Sprintf(`CREATE EXTENSION dblink;
		CREATE SERVER schemagen_workers FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host %s, port %s, dbname %s);
		CREATE USER MAPPING FOR CURRENT_USER SERVER schemagen_workers OPTIONS (user %s, password %s)`,
		quote.Literal(database.Host()), quote.Literal(database.Port()), quote.Literal(database.Name),
		quote.Literal(database.User()), quote.Literal(database.Password())))
	if err != nil {
		return err
	}
	return compare(b)
}

func file(name string) string {
	text, _ := files.ReadFile(name)
	return string(text)
}

func planned() (*pipeline.Plan, error) {
	root, err := os.MkdirTemp("", "bitmap")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	if err := os.CopyFS(root, files); err != nil {
		return nil, err
	}
	return pipeline.Run(config.Config{
		Root: root, Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"parallel-bitmap"}, Allow: []string{"derived-table", "write-conflicts"},
	})
}

func (b *bench) exec(scripts ...string) error {
	for _, script := range scripts {
		if _, err := b.conn.Exec(b.ctx, script); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) migrate() error {
	var steps []templates.Step
	for _, finding := range b.plan.Findings {
		steps = append(steps, finding.Steps...)
	}
	return measure.Up(b.ctx, b.conn, steps)
}

// query returns a query of workload.sql with its rewrite.
func (b *bench) query(name string) pipeline.Query {
	for _, finding := range b.plan.Findings {
		if i := slices.IndexFunc(finding.Queries, func(q pipeline.Query) bool { return q.Name == name }); i >= 0 {
			return finding.Queries[i]
		}
	}
	panic("no finding serves " + name)
}
