package main

import (
	"context"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"schemagen/internal/capture"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/tune"
	"schemagen/internal/verify"
)

// modes are the ways to get a fix from schemagen. They must not change the database.
var modes = map[string]func(context.Context, *loaded) (fix, error){
	"plan":  planFromFiles,
	"stats": planWithStatistics,
	"tune":  planByTuning,
}

var budget = flag.Duration("budget", 15*time.Second, "how long the mode tune may search")

func (c *slowCase) config() config.Config {
	return config.Config{
		Root: c.folder, Schema: []string{"schema.sql"}, Workload: []string{workloadFile},
		Allow: []string{"all"}, Now: time.Now(),
	}
}

func planFromFiles(_ context.Context, db *loaded) (fix, error) {
	plan, err := pipeline.Run(db.config())
	if err != nil {
		return fix{}, err
	}
	return db.fixOf(plan)
}

func planWithStatistics(ctx context.Context, db *loaded) (fix, error) {
	captured, err := capture.Read(ctx, db.URL())
	if err != nil {
		return fix{}, err
	}
	in, err := pipeline.Load(db.config())
	if err != nil {
		return fix{}, err
	}
	in.Stats = captured.Stats
	plan, err := in.Plan(db.config())
	if err != nil {
		return fix{}, err
	}
	return db.fixOf(plan)
}

// planByTuning searches on a copy of the data, and plans from the files and the lock, as a user would.
func planByTuning(ctx context.Context, db *loaded) (fix, error) {
	plan, err := pipeline.Run(db.config())
	if err != nil {
		return fix{}, err
	}
	tuned, err := tune.On(ctx, db.Server, db.config(), plan, verify.Options{Source: db.URL()},
		tune.Limits{Budget: *budget})
	if err != nil {
		return fix{}, err
	}
	plan.Inputs.Lock = tuned.Lock
	if plan, err = plan.Inputs.Plan(db.config()); err != nil {
		return fix{}, err
	}
	return db.fixOf(plan)
}

// fixOf takes a plan's steps and its rewrite of the case's statement.
func (c *slowCase) fixOf(plan *pipeline.Plan) (fix, error) {
	var script strings.Builder
	if err := report.SQL(&script, plan); err != nil {
		return fix{}, err
	}
	// Without the comments, plans that differ only in their reasons are measured once.
	lines := slices.DeleteFunc(strings.Split(script.String(), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "--")
	})
	proposed := fix{Script: strings.Join(lines, "\n"), Query: c.query.SQL}
	for _, finding := range plan.Findings {
		for _, query := range finding.Queries {
			if !finding.Held && query.RewriteSQL != "" && filepath.Base(query.File) == workloadFile {
				proposed.Query = query.RewriteSQL
			}
		}
	}
	return proposed, nil
}
