package pipeline

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/routine"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/stats"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/lock"
	"schemagen/internal/runner"
	"schemagen/templates"
)

// Inputs is everything read from the user's files. Any number of plans can be made from it.
type Inputs struct {
	// Schema holds the DDL in replay order.
	Schema    []sqltext.Statement
	Workload  *workload.Workload
	Stats     stats.Stats
	Templates *templates.Set
	// Lock holds the choices that were made by measurement; nil if there are none.
	Lock *lock.Lock
	// Tuning asks for a plan with its Alternatives.
	Tuning bool
	// Base is the schema where the branch started, under --base.
	Base *catalog.Catalog

	// completed is shared with every copy, as Workload is.
	completed                           *completion
	late                                map[string]bool
	gaps                                []sqltext.Skipped
	yugabyte, colocated, rangeByDefault bool
	version, indexNameLength            int
	newDatabase                         bool
	// files are parsed again where Schema was not kept.
	files []sqltext.File
	// ready is a replay that no one has taken yet.
	ready *replayed
}

// completion is the work on the workload that needs the schema. It is done once, for the first plan.
type completion struct {
	sync.Once
	routine.Added
}

func (in *Inputs) completeWorkload(schema *catalog.Catalog) {
	in.completed.Do(func() {
		in.Workload.RestoreConstants(schema)
		in.completed.Added = routine.Expand(schema, in.Workload)
	})
}

type replayed struct {
	catalog *catalog.Catalog
	skipped []sqltext.Skipped
}

// Load reads and parses the files that a config names. The workload may be absent.
func Load(cfg config.Config) (*Inputs, error) {
	return load(cfg, func(*Inputs) {})
}

// load calls withSchema as soon as the schema is parsed, while the workload is still being read.
func load(cfg config.Config, withSchema func(*Inputs)) (*Inputs, error) {
	if err := validate(cfg); err != nil {
		return nil, err
	}
	set, err := templates.Load(cfg.Root, cfg.Templates)
	if err != nil {
		return nil, err
	}
	in := &Inputs{Workload: &workload.Workload{}, Templates: set, completed: &completion{}}
	if !cfg.IgnoreLock {
		if in.Lock, err = lock.Read(cfg.Root); err != nil {
			return nil, err
		}
	}
	in.colocated, in.rangeByDefault = cfg.Colocated, cfg.DefaultSharding == rangeSharding
	in.version = cfg.PGVersion
	in.yugabyte = cfg.Dialect == Yugabyte || cfg.Dialect == "" && (cfg.Colocated || cfg.DefaultSharding != "")
	var workloadErr error
	var group errgroup.Group
	group.Go(func() error { return in.readSchema(cfg, withSchema) })
	if len(cfg.Workload) > 0 {
		in.Workload, workloadErr = workload.Read(cfg.Root, cfg.Workload)
	}
	if err := errors.Join(group.Wait(), workloadErr, in.readStats(cfg)); err != nil {
		return in, err
	}
	in.separateDefinitions()
	return in, nil
}

func (in *Inputs) readSchema(cfg config.Config, then func(*Inputs)) error {
	history, err := runner.Read(cfg.Root, cfg.Schema, cfg.Dir, cfg.Runner)
	if err != nil {
		return err
	}
	in.Schema, in.files, in.gaps = sqltext.Schema(history.Files...), history.Files, history.Skipped
	in.late, in.indexNameLength = history.Late, history.IndexNameLength
	then(in)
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
func (in *Inputs) Catalog() (*catalog.Catalog, []sqltext.Skipped, error) {
	result := in.ready
	if in.ready = nil; result == nil {
		result = in.replay()
	}
	if len(result.catalog.Tables()) == 0 {
		return nil, nil, withCauses("the schema defines no table", result.skipped)
	}
	return result.catalog, result.skipped, nil
}

func (in *Inputs) replay() *replayed {
	schema := catalog.New()
	schema.Yugabyte, schema.Colocated, schema.RangeByDefault = in.yugabyte, in.colocated, in.rangeByDefault
	schema.YugabyteVersion = in.version
	return &replayed{schema, slices.Concat(in.gaps, replay.Apply(schema, in.statements()))}
}

// addedIndexes lists the indexes that the base has neither under the same name nor with the same definition.
func (in *Inputs) addedIndexes(schema *catalog.Catalog) []*catalog.Index {
	if in.Base == nil {
		return nil
	}
	return slices.DeleteFunc(catalog.All[*catalog.Index](schema), func(index *catalog.Index) bool {
		old := in.Base.Table(index.Table.Name)
		return in.Base.Index(index.FullName()) != nil || old != nil && slices.ContainsFunc(old.Indexes, index.SameAs)
	})
}

// With returns inputs whose Schema is whole, and followed by more statements.
func (in *Inputs) With(more ...sqltext.Statement) *Inputs {
	extended := *in
	extended.Schema, extended.ready = slices.Concat(in.statements(), more), nil
	return &extended
}

func (in *Inputs) statements() []sqltext.Statement {
	if in.Schema == nil {
		return sqltext.Schema(in.files...)
	}
	return in.Schema
}

// withCauses is an error that quotes the first few things that were not understood.
func withCauses(problem string, skipped []sqltext.Skipped) error {
	const shown = 5
	for _, skip := range skipped[:min(shown, len(skipped))] {
		problem += fmt.Sprintf("\n  %s: %s", skip.Position, skip.Reason)
	}
	if len(skipped) > shown {
		problem += fmt.Sprintf("\n  and %d more", len(skipped)-shown)
	}
	return errors.New(problem)
}
