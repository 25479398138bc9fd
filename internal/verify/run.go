package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/lock"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
)

// mostRows keeps made-up keys and their children's references within memory.
const mostRows = 10_000_000

// Target says which server to verify on. The zero value starts a throwaway one.
type Target struct {
	// URL names a server of the user's; Bin is the folder of the binaries to start one from.
	URL, Bin string
}

// Plan proves a plan that was made under some settings. It starts no server when there is nothing to measure.
func Plan(
	ctx context.Context, cfg config.Config, plan *pipeline.Plan, target Target,
	progress func(task string, done, total int),
) (*Report, error) {
	options, err := NewOptions(cfg, progress)
	if err != nil {
		return nil, err
	}
	var server *pgserver.Server
	if slices.ContainsFunc(plan.Findings, Measurable) && (plan.Dialect != pipeline.Yugabyte || target.URL != "") {
		if server, err = target.Open(ctx, cfg.Root, plan.PGVersion, progress); err != nil {
			return nil, err
		}
	}
	report, err := Prove(ctx, server, cfg, plan, options)
	if server != nil {
		err = errors.Join(err, server.Stop())
	}
	return report, err
}

// NewOptions checks the settings, and reads the data scripts.
func NewOptions(cfg config.Config, progress func(task string, done, total int)) (Options, error) {
	given := cfg.Verify
	options := Options{
		Rows: given.Rows, Seed: given.Seed, Timeout: given.Timeout, Source: given.Source, Progress: progress,
	}
	path := given.Data
	if !filepath.IsAbs(path) {
		path = filepath.Join(cfg.Root, path)
	}
	switch {
	case given.Rows < 0 || given.Rows > mostRows:
		return options, fmt.Errorf("--rows takes 1 to %d; load more with --data", mostRows)
	case given.Timeout < 0:
		return options, errors.New("--timeout cannot be negative")
	case given.Data == "":
		return options, nil
	case IsURL(given.Data):
		// The settings may come from a pull request, which must not choose what to connect to.
		return options, errors.New(config.FileName + " cannot name a database as the data: pass its URL with --data")
	case isArchive(path):
		options.Archive = path
		return options, nil
	}
	var err error
	options.Data, err = sqltext.Load(cfg.Root, []string{given.Data})
	return options, err
}

// Open starts the server, or attaches to it.
func (t Target) Open(
	ctx context.Context, root string, version int, progress func(string, int, int),
) (*pgserver.Server, error) {
	if t.URL != "" {
		return pgserver.Attach(ctx, t.URL)
	}
	if t.Bin != "" && !filepath.IsAbs(t.Bin) {
		t.Bin = filepath.Join(root, t.Bin)
	}
	progress("starting PostgreSQL", 0, 0)
	return pgserver.Start(ctx, pgserver.Options{Bin: t.Bin, Version: version,
		Progress: func(task string) { progress(task, 0, 0) }})
}

// OnlyProven plans again, under a lock that admits only the steps that a report proves.
func OnlyProven(cfg config.Config, report *Report) (*pipeline.Plan, error) {
	in := *report.Inputs
	proven := *cmp.Or(in.Lock, &lock.Lock{})
	proven.Proven = map[string]lock.Proof{}
	for _, p := range report.Findings {
		if p.Verdict == Proven {
			proven.Proven[p.ID] = lock.Proof{Basis: p.Basis, Speedup: p.Speedup}
		}
	}
	in.Lock = &proven
	return in.Plan(cfg)
}
