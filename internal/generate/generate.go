// Package generate turns a plan into migration files that explain themselves.
package generate

import (
	"errors"
	"path"
	"slices"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/runner"
	"schemagen/internal/runner/pack"
	"schemagen/patterns/pattern"
)

var errNoFolder = errors.New("no folder for the migrations: pass --dir, or run `schemagen init`")

// Files returns what Run would write for a plan, named from the root. It writes nothing.
func Files(cfg config.Config, plan *pipeline.Plan) ([]runner.File, error) {
	folder, err := open(cfg)
	if err != nil {
		return nil, err
	}
	out, err := layout(folder, cfg, plan)
	return fromRoot(folder, out.Files), err
}

// Result is what a run did. Files are named from the root.
type Result struct {
	Plan   *pipeline.Plan
	Runner string
	// Finished holds the files that an interrupted run had left unwritten.
	Finished []runner.File
	// Output holds the files that were written for the plan.
	runner.Output
}

// Run plans and writes under one lock, so that a run which had to wait sees the other's files.
func Run(cfg config.Config, plan func(config.Config) (*pipeline.Plan, error)) (Result, error) {
	folder, err := open(cfg)
	if err != nil {
		return Result{}, err
	}
	// Locking creates the folder, which a run that fails or finds nothing must not leave behind.
	var early *pipeline.Plan
	if !folder.Exists() {
		if early, err = plan(cfg); err != nil || !slices.ContainsFunc(early.Findings, pipeline.Finding.Writable) {
			return Result{Plan: early}, err
		}
	}
	unlock, err := folder.Lock()
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	finished, err := folder.Finish()
	if err != nil {
		return Result{}, err
	}
	result := Result{Runner: folder.Runner.Name, Finished: fromRoot(folder, finished)}
	if result.Plan = early; early == nil || folder.Len() > 0 {
		if result.Plan, err = plan(cfg); err != nil {
			return result, err
		}
	}
	out, err := layout(folder, cfg, result.Plan)
	if err == nil {
		err = folder.Write(out.Files)
	}
	if err == nil {
		result.Output, result.Files = out, fromRoot(folder, out.Files)
	}
	return result, err
}

// open finds the output folder: --dir, or else the one migration folder among the schema's
// paths. A new folder beside that one takes its runner.
func open(cfg config.Config) (*runner.Folder, error) {
	known := runner.Discover(cfg.Root, cfg.Schema, cfg.Runner)
	if cfg.Dir == "" {
		if len(known) != 1 {
			return nil, errNoFolder
		}
		return known[0], nil
	}
	folder, err := runner.Open(cfg.Root, cfg.Dir, cfg.Runner)
	if err == nil && len(known) == 1 {
		folder.Follow(known[0])
	}
	return folder, err
}

func layout(folder *runner.Folder, cfg config.Config, plan *pipeline.Plan) (runner.Output, error) {
	var changes []pack.Change
	made := plan.Made()
	for _, f := range plan.Findings {
		if f.Writable() {
			changes = append(changes, pack.Change{
				ID: f.ID, Title: f.Title, Header: Header(f), Table: f.TableName, Steps: f.Steps,
				Indexes: made[f.ID].Indexes, Tables: made[f.ID].Tables,
			})
		}
	}
	return folder.Layout(changes, pack.Rules{
		OneTransaction: cfg.SingleTransaction, BlocksWrites: pipeline.Allows(cfg, pattern.BlocksWrites),
		Yugabyte: plan.Dialect == pipeline.Yugabyte, Templates: plan.Inputs.Templates,
	}, cfg.Now)
}

func fromRoot(folder *runner.Folder, files []runner.File) []runner.File {
	named := make([]runner.File, len(files))
	for i, file := range files {
		file.Name = path.Join(folder.Dir, file.Name)
		named[i] = file
	}
	return named
}
