// Package tune chooses among indexes, rewrites and planner statistics by measuring them in a scratch database.
//
// It guesses what each candidate would save from the plans measured so far, picks the best set as if the guesses
// were true, and builds a member of that set. Measurements then replace the guesses, until the set holds no guess.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify"
)

// DefaultBudget is how long a search may take.
const DefaultBudget = 5 * time.Minute

// Limits bound a search.
type Limits struct {
	// Budget starts once the data is loaded; 0 means DefaultBudget.
	Budget time.Duration
	// MaxBytes is the most that the new indexes may take together; nil for no limit.
	MaxBytes *uint64
}

// Run tunes a project on a server of its own, or in new databases on the target's.
// If ctx is cancelled during the search, it returns the best set so far.
func Run(
	ctx context.Context, cfg config.Config, target verify.Target, limits Limits,
	progress func(task string, done, total int),
) (*Report, error) {
	cfg.IgnoreLock = true
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return nil, err
	}
	if !plan.Server().HasTransactionalDDL() {
		return nil, errors.New("tune cannot run on YugabyteDB, which does not roll back DDL: use verify")
	}
	options, err := verify.NewOptions(cfg, progress)
	if err != nil {
		return nil, err
	}
	server, err := target.Open(ctx, cfg.Root, plan.PGVersion, progress)
	if err != nil {
		return nil, err
	}
	report, err := On(ctx, server, cfg, plan, options, limits)
	return report, errors.Join(err, server.Stop())
}

// On is Run on a given server, for a plan that was made without a lock.
func On(
	ctx context.Context, server *pgserver.Server, cfg config.Config, plan *pipeline.Plan, options verify.Options,
	limits Limits,
) (_ *Report, err error) {
	if server.Yugabyte {
		return nil, errors.New("the plan is for PostgreSQL, and the server is YugabyteDB")
	}
	options.Tuning, limits.Budget = true, cmp.Or(limits.Budget, DefaultBudget)
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	lab, err := verify.OpenLab(ctx, server, cfg, plan, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lab.Close(ctx)) }()
	s, err := newSearch(ctx, lab, cfg, limits, options.Progress)
	if err != nil {
		return nil, err
	}
	defer s.conn.Close(ctx)

	limited, cancel := context.WithTimeout(ctx, limits.Budget)
	defer cancel()
	ending := Finished
	switch err := s.run(limited); {
	case ctx.Err() != nil:
		ending = Interrupted
	case limited.Err() != nil || errors.Is(err, errOutOfTime):
		ending = OutOfTime
	case err != nil:
		return nil, err
	}
	if s.best == nil {
		return nil, s.whyNothingRan(ending)
	}
	return s.report(ending), nil
}

func (s *search) whyNothingRan(ending Ending) error {
	if failed := s.lab.NotRun(); ending == Finished && len(failed) > 0 {
		return fmt.Errorf("no statement could run: %s: %s", failed[0].Position, failed[0].Reason)
	} else if ending == Finished {
		return errors.New("the workload has no statement to tune")
	}
	return errors.New("no statement was measured within the budget: raise --budget")
}
