package pipeline

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"schemagen/analyzer/schema"
	"schemagen/analyzer/source"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/runner"
	"schemagen/templates"
)

// Inputs is everything read from the user's files. Any number of plans can be made from it.
type Inputs struct {
	// Schema holds the DDL in replay order.
	Schema    []source.Statement
	Workload  *workload.Workload
	Stats     stats.Stats
	Templates *templates.Set

	gaps                                []source.Skipped
	yugabyte, colocated, rangeByDefault bool
	newDatabase                         bool
	// Lean inputs give up Schema at its first replay, and parse the files again for any other.
	lean  bool
	files []source.File
}

// Load reads and parses the files that a config names. The workload may be absent.
func Load(cfg config.Config) (*Inputs, error) {
	if err := validate(cfg); err != nil {
		return nil, err
	}
	set, err := templates.Load(cfg.Root, cfg.Templates)
	if err != nil {
		return nil, err
	}
	in := &Inputs{Workload: &workload.Workload{}, Templates: set}
	in.colocated, in.rangeByDefault = cfg.Colocated, cfg.DefaultSharding == rangeSharding
	in.yugabyte = cfg.Dialect == Yugabyte || cfg.Dialect == "" && (cfg.Colocated || cfg.DefaultSharding != "")
	var workloadErr error
	var group errgroup.Group
	group.Go(func() error { return in.readSchema(cfg) })
	if len(cfg.Workload) > 0 {
		in.Workload, workloadErr = workload.Read(cfg.Root, cfg.Workload)
	}
	return in, errors.Join(group.Wait(), workloadErr, in.readStats(cfg))
}

func (in *Inputs) readSchema(cfg config.Config) error {
	history, err := runner.Read(cfg.Root, cfg.Schema, cfg.Dir, cfg.Runner)
	if err != nil {
		return err
	}
	in.Schema, in.files, in.gaps = source.Schema(history.Files...), history.Files, history.Skipped
	return nil
}

func (in *Inputs) readStats(cfg config.Config) (err error) {
	switch {
	case cfg.Stats == "":
	case filepath.IsAbs(cfg.Stats):
		in.Stats, err = stats.Read(cfg.Stats)
	default:
		in.Stats, err = stats.Read(filepath.Join(cfg.Root, cfg.Stats))
	}
	return err
}

// Catalog replays the schema onto a new catalog, and lists what it could not follow.
func (in *Inputs) Catalog() (*schema.Catalog, []source.Skipped, error) {
	catalog := schema.New()
	catalog.Yugabyte, catalog.Colocated, catalog.RangeByDefault = in.yugabyte, in.colocated, in.rangeByDefault
	skipped := slices.Concat(in.gaps, catalog.Apply(in.statements()))
	if len(catalog.Tables()) == 0 {
		return nil, nil, withCauses("the schema defines no table", skipped)
	}
	return catalog, skipped, nil
}

// With returns inputs whose Schema is whole, and followed by more statements.
func (in *Inputs) With(more ...source.Statement) *Inputs {
	extended := *in
	extended.Schema = slices.Concat(extended.statements(), more)
	extended.lean = false
	return &extended
}

func (in *Inputs) statements() []source.Statement {
	statements := in.Schema
	if in.lean {
		if in.Schema = nil; statements == nil {
			return source.Schema(in.files...)
		}
	}
	return statements
}

// withCauses is an error that quotes the first few things that were not understood.
func withCauses(problem string, skipped []source.Skipped) error {
	const shown = 5
	for _, skip := range skipped[:min(shown, len(skipped))] {
		problem += fmt.Sprintf("\n  %s: %s", skip.Position, skip.Reason)
	}
	if len(skipped) > shown {
		problem += fmt.Sprintf("\n  and %d more", len(skipped)-shown)
	}
	return errors.New(problem)
}
