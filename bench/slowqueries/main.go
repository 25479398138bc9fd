// Command slowqueries scores schemagen on reports of a slow query, against the fix that worked.
//
//	go run ./bench/slowqueries [-cases NAME,...] [-database-url URL] [-v] FOLDER...
//
// Each case is a folder with schema.sql, data.sql, a workload.sql of one statement, and fix.sql.
// docs/benchmarks/slow-queries.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"

	"schemagen/internal/pgserver"
)

type options struct {
	cases, modes, databaseURL string
	verbose                   bool
}

func main() {
	var o options
	flag.StringVar(&o.cases, "cases", "*", "the cases to score: names or globs, comma-separated")
	flag.StringVar(&o.modes, "modes", "plan,stats", "how schemagen is run, comma-separated; empty to check new cases")
	flag.StringVar(&o.databaseURL, "database-url", "",
		"a scratch server that preloads pg_stat_statements; loaded data and measurements stay on it for later runs")
	flag.BoolVar(&o.verbose, "v", false, "print each fix and its query plan")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: slowqueries [flags] FOLDER...")
	}
	if err := run(context.Background(), o, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, folders []string) (err error) {
	cases, err := readCases(folders, strings.Split(o.cases, ","))
	if err != nil {
		return err
	}
	board := scoreboard{modes: strings.Fields(strings.ReplaceAll(o.modes, ",", " ")), verbose: o.verbose}
	for _, name := range board.modes {
		if modes[name] == nil {
			return fmt.Errorf("no mode is called %q", name)
		}
	}
	server, err := openServer(ctx, o.databaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	board.printHeader(server.Version)
	for _, c := range cases {
		scored, err := score(ctx, server, c, board.modes)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		board.add(scored)
	}
	board.printTotals()
	return nil
}

func openServer(ctx context.Context, databaseURL string) (*pgserver.Server, error) {
	if databaseURL != "" {
		return pgserver.Attach(ctx, databaseURL)
	}
	settings := map[string]string{"shared_preload_libraries": "pg_stat_statements"}
	return pgserver.Start(ctx, pgserver.Options{Settings: settings})
}

func score(ctx context.Context, server *pgserver.Server, c *slowCase, modeNames []string) (s scores, err error) {
	db, err := load(ctx, server, c)
	if err != nil {
		return s, err
	}
	if server.Throwaway() {
		defer func() { err = errors.Join(err, db.Drop(ctx)) }()
	}
	s.name = c.name
	if s.before, err = db.try(ctx, fix{Query: c.query.SQL}); err != nil {
		return s, err
	}
	if s.theirs, err = db.try(ctx, c.theirs); err != nil {
		return s, fmt.Errorf("fix.sql: %w", err)
	}
	for _, name := range modeNames {
		var ours outcome
		proposed, err := modes[name](ctx, db)
		if err == nil {
			ours, err = db.try(ctx, proposed)
		}
		ours.failure = err
		s.ours = append(s.ours, ours)
	}
	return s, nil
}
