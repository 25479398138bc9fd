// Command yardstick times a workload under schemagen's plan and under each stored index set.
//
//	go run ./bench/yardstick FOLDER
//
// The folder holds schema.sql, data.sql, workload.sql and, optionally, indexes/*.sql.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/verify/measure"
)

// The sets that are not another advisor's.
const (
	none      = "none"
	reference = "reference"
	ours      = "schemagen"
)

const rounds = 3

var effort = measure.Effort{Runs: 11, Time: 100 * time.Millisecond}

// indexSet is one advisor's choice, applied to its own copy of the data.
type indexSet struct {
	name    string
	script  string
	conn    *pgx.Conn
	indexMB float64
	// ms holds each query's time, in workload order.
	ms []float64
}

func main() {
	sets := flag.String("sets", "*", "glob of the stored index sets to time")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: yardstick [-sets GLOB] FOLDER")
	}
	if err := run(context.Background(), flag.Arg(0), *sets); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder, glob string) (err error) {
	plan, err := pipeline.Run(config.Config{
		Root: folder, Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"}, Allow: []string{"all"}, Now: time.Now(),
	})
	if err != nil {
		return err
	}
	sets, err := readSets(folder, glob, plan)
	if err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if err := load(ctx, server, folder, sets); err != nil {
		return err
	}
	for _, query := range plan.Queries {
		if err := timeQuery(ctx, query, sets); err != nil {
			return fmt.Errorf("%s: %w", query.Position, err)
		}
	}
	fmt.Printf("PostgreSQL %d\n\n", server.Version)
	printPlan(plan)
	return printResults(plan.Queries, sets)
}

func readSets(folder, glob string, plan *pipeline.Plan) ([]*indexSet, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "indexes", glob+".sql"))
	if err != nil {
		return nil, err
	}
	sets := []*indexSet{{name: none}}
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if name := strings.TrimSuffix(filepath.Base(path), ".sql"); name != none {
			sets = append(sets, &indexSet{name: name, script: string(script)})
		}
	}
	var script strings.Builder
	err = report.SQL(&script, plan)
	return append(sets, &indexSet{name: ours, script: script.String()}), err
}

func load(ctx context.Context, server *pgserver.Server, folder string, sets []*indexSet) error {
	base, err := server.CreateDatabase(ctx)
	if err != nil {
		return err
	}
	for _, name := range []string{"schema.sql", "data.sql"} {
		script, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		if _, err := base.Psql(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, set := range sets {
		if err := set.apply(ctx, base); err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return nil
}

func (s *indexSet) apply(ctx context.Context, base *pgserver.Database) error {
	db, err := base.Clone(ctx)
	if err != nil {
		return err
	}
	if _, err := db.Psql(ctx, s.script+"\nVACUUM ANALYZE;\nCHECKPOINT;"); err != nil {
		return err
	}
	if s.conn, err = db.Connect(ctx); err != nil {
		return err
	}
	return s.conn.QueryRow(ctx, "SELECT sum(pg_relation_size(indexrelid))::float8 / 2^20 FROM pg_stat_user_indexes").Scan(&s.indexMB)
}

// timeQuery averages over the query's argument lines. The sets take turns, so that a slow
// moment of the machine falls on them all, and each keeps its best round.
func timeQuery(ctx context.Context, query *access.Query, sets []*indexSet) error {
	lines := query.Args
	if len(lines) == 0 {
		lines = [][]string{nil}
	}
	mean := make([]float64, len(sets))
	for _, line := range lines {
		bound, err := measure.Bind(ctx, sets[0].conn, query.SQL, line)
		if err != nil {
			return err
		}
		best := make([]float64, len(sets))
		for round := range rounds {
			for i, set := range sets {
				run, err := bound.Measure(ctx, set.conn, effort)
				if err != nil {
					return fmt.Errorf("%s: %w", set.name, err)
				}
				if round == 0 || run.MS() < best[i] {
					best[i] = run.MS()
				}
			}
		}
		for i := range sets {
			mean[i] += best[i] / float64(len(lines))
		}
	}
	for i, set := range sets {
		set.ms = append(set.ms, mean[i])
	}
	return nil
}
