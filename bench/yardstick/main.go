// Command yardstick times a workload under schemagen's plan and under each stored index set.
//
//	go run ./bench/yardstick [-budget TIME] [-max-size BYTES] [-work] FOLDER
//
// The folder holds schema.sql, data.sql, workload.sql and, optionally, indexes/*.sql.
package main

import (
	"cmp"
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
	"schemagen/analyzer/workload"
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
	name   string
	script string
	// rewrites holds the text that each query has under one of schemagen's plans. It is nil for other sets.
	rewrites map[*workload.Query]string
	conn     *pgx.Conn
	// addedBytes is the size of its new indexes, and indexMB that of all.
	addedBytes uint64
	indexMB    float64
	// ms holds each query's time, in workload order.
	ms []float64
}

var (
	glob    = flag.String("sets", "*", "glob of the stored index sets to time")
	byWork  = flag.Bool("work", false, "count pages and rows in thousands, as verify does, and not milliseconds")
	budget  = flag.Duration("budget", 0, "also run tune for this long, under each of -max-size")
	maxSize = flag.String("max-size", "none,half",
		"tune's limits, comma-separated: none, half of what the untuned plan adds, a stored set's name, or bytes")
)

func main() {
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: yardstick [flags] FOLDER")
	}
	if err := run(context.Background(), flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string) (err error) {
	cfg := config.Config{
		Root: folder, Schema: []string{"schema.sql"}, Workload: []string{"workload.sql"}, Allow: []string{"all"},
		Now: time.Now(), IgnoreLock: true,
	}
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return err
	}
	sets, err := readSets(folder, plan)
	if err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	base, err := load(ctx, server, folder, sets)
	if err == nil && *budget > 0 {
		sets, err = withTuned(ctx, base, cfg, plan, sets)
	}
	if err != nil {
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

func readSets(folder string, plan *pipeline.Plan) ([]*indexSet, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "indexes", *glob+".sql"))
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
	own, err := setOf(ours, plan)
	return append(sets, own), err
}

func setOf(name string, plan *pipeline.Plan) (*indexSet, error) {
	var script strings.Builder
	err := report.SQL(&script, plan)
	set := &indexSet{name: name, script: script.String(), rewrites: map[*workload.Query]string{}}
	for _, finding := range plan.Findings {
		for _, query := range finding.Queries {
			if !finding.Held && query.RewriteSQL != "" {
				set.rewrites[query.Analysis.Query] = query.RewriteSQL
			}
		}
	}
	return set, err
}

// load returns the database that the sets' own are copies of.
func load(ctx context.Context, server *pgserver.Server, folder string, sets []*indexSet) (*pgserver.Database, error) {
	base, err := server.CreateDatabase(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"schema.sql", "data.sql"} {
		script, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		// VACUUM cannot mark a page all-visible until the commit of its rows has been flushed.
		if _, err := base.Psql(ctx, "SET synchronous_commit = on;\n"+string(script)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, set := range sets {
		if err := set.apply(ctx, base); err != nil {
			return nil, fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return base, nil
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
	old, err := base.Psql(ctx, "SELECT array_agg(indexrelid) FROM pg_stat_user_indexes")
	if err != nil {
		return err
	}
	return s.conn.QueryRow(ctx, `
		SELECT sum(bytes)::float8 / 2^20,
		       coalesce(sum(bytes) FILTER (WHERE indexrelid <> ALL ($1::text::oid[])), 0)::int8
		FROM pg_stat_user_indexes, pg_relation_size(indexrelid) bytes`, old).Scan(&s.indexMB, &s.addedBytes)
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
				if *byWork && round > 0 {
					break
				}
				bound.SQL = cmp.Or(set.rewrites[query.Query], query.SQL)
				cost, err := costOf(ctx, set.conn, bound)
				if err != nil {
					return fmt.Errorf("%s: %w", set.name, err)
				}
				if round == 0 || cost < best[i] {
					best[i] = cost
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

func costOf(ctx context.Context, conn *pgx.Conn, query measure.Query) (float64, error) {
	if !*byWork {
		run, err := query.Measure(ctx, conn, effort)
		return run.MS(), err
	}
	if _, err := query.Plan(ctx, conn); err != nil { // The first plan also reads each index's metapage.
		return 0, err
	}
	_, work, err := query.Count(ctx, conn)
	return work.Total() / 1000, err
}
