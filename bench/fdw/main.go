// Command fdw times a mixed postgres_fdw workload under the default options, under
// use_remote_estimate alone, and under schemagen's plan.
//
//	go run ./bench/fdw [FOLDER]
//
// The folder holds schema.sql, data.sql and workload.sql, and remote.sql for the other database.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/quote"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/verify/measure"
)

const rounds = 3

var effort = measure.Effort{Runs: 51, Time: 200 * time.Millisecond}

// contender is a set of options, applied to its own copy of the local database.
type contender struct {
	name, script string
	conn         *pgx.Conn
	// ms holds each query's time, in workload order.
	ms []float64
}

func main() {
	flag.Parse()
	if err := run(context.Background(), cmp.Or(flag.Arg(0), "bench/fdw/orders")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string) (err error) {
	plan, err := pipeline.Run(config.Config{
		Root: folder, Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"},
		Only: []string{"fdw-options"}, Now: time.Now(),
	})
	if err != nil {
		return err
	}
	var ours strings.Builder
	if err := report.SQL(&ours, plan); err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	remote, err := load(ctx, server, folder, "", "remote.sql")
	if err != nil {
		return err
	}
	var link, estimates string
	for _, s := range plan.Catalog.Servers {
		name := quote.Ident(s.Name)
		link += fmt.Sprintf("ALTER SERVER %s OPTIONS (host %s, port %s, dbname %s); "+
			"CREATE USER MAPPING FOR PUBLIC SERVER %[1]s OPTIONS (user %[5]s, password %s);",
			name, quote.Literal(remote.Host()), quote.Literal(remote.Port()), quote.Literal(remote.Name),
			quote.Literal(remote.User()), quote.Literal(remote.Password()))
		estimates += "ALTER SERVER " + name + " OPTIONS (use_remote_estimate 'true');"
	}
	contenders := []*contender{{name: "defaults"}, {name: "use_remote_estimate", script: estimates},
		{name: "schemagen", script: ours.String()}}
	for _, c := range contenders {
		local, err := load(ctx, server, folder, link+"\n"+c.script, "schema.sql", "data.sql")
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		if c.conn, err = local.Connect(ctx); err != nil {
			return err
		}
	}
	for _, query := range plan.Queries {
		if err := timeQuery(ctx, query, contenders); err != nil {
			return fmt.Errorf("%s: %w", query.Position, err)
		}
	}
	fmt.Printf("PostgreSQL %d\n\n", server.Version)
	return printResults(plan, contenders)
}

// load makes a database from the folder's files, and then runs the script.
func load(
	ctx context.Context, server *pgserver.Server, folder, script string, files ...string,
) (*pgserver.Database, error) {
	var text []byte
	for _, name := range files {
		part, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		text = append(text, part...)
	}
	db, err := server.CreateDatabase(ctx)
	if err == nil {
		_, err = db.Psql(ctx, string(text)+script)
	}
	return db, err
}

// timeQuery checks that all give the same rows. They then take turns, and each keeps its best round.
func timeQuery(ctx context.Context, query *access.Query, contenders []*contender) error {
	bound, err := measure.Bind(ctx, contenders[0].conn, query.SQL, append(query.Args, nil)[0])
	if err != nil {
		return err
	}
	var first measure.Rows
	for i, c := range contenders {
		rows, err := bound.Rows(ctx, c.conn)
		if i == 0 {
			first = rows
		}
		if err != nil || first.Diff(rows) != "" {
			return errors.Join(err, fmt.Errorf("%s gives other rows: %s", c.name, first.Diff(rows)))
		}
		c.ms = append(c.ms, math.Inf(1))
	}
	for range rounds {
		for _, c := range contenders {
			run, err := bound.Measure(ctx, c.conn, effort)
			if err != nil {
				return err
			}
			c.ms[len(c.ms)-1] = min(c.ms[len(c.ms)-1], run.MS())
		}
	}
	return nil
}

func printResults(plan *pipeline.Plan, contenders []*contender) error {
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			fmt.Println(step.Up)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(label, format string, value func(*contender) any) {
		fmt.Fprint(table, label, "\t")
		for _, c := range contenders {
			fmt.Fprintf(table, format+"\t", value(c))
		}
		fmt.Fprintln(table)
	}
	fmt.Println()
	row("ms", "%s", func(c *contender) any { return c.name })
	for i, query := range plan.Queries {
		row(query.Name, "%.2f", func(c *contender) any { return c.ms[i] })
	}
	row("geometric mean", "%.2f", func(c *contender) any { return c.mean() })
	row("against schemagen", "%.2fx", func(c *contender) any { return c.mean() / contenders[len(contenders)-1].mean() })
	return table.Flush()
}

func (c *contender) mean() float64 {
	sum := 0.0
	for _, ms := range c.ms {
		sum += math.Log(ms)
	}
	return math.Exp(sum / float64(len(c.ms)))
}
