package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/tune"
	"schemagen/internal/verify"
	"schemagen/internal/verify/present"
)

// withTuned adds a set for each limit. It is what plan gives under the lock that tune writes.
func withTuned(
	ctx context.Context, base *pgserver.Database, cfg config.Config, plan *pipeline.Plan, sets []*indexSet,
) ([]*indexSet, error) {
	for limit := range strings.SplitSeq(*maxSize, ",") {
		bytes, err := bytesOf(limit, sets)
		if err != nil {
			return nil, err
		}
		tuned, err := tune.On(ctx, base.Server, cfg, plan, verify.Options{Source: base.URL()},
			tune.Limits{Budget: *budget, MaxBytes: bytes})
		if err != nil {
			return nil, err
		}
		if err := present.TuneText(os.Stderr, tuned, false); err != nil {
			return nil, err
		}
		in := *plan.Inputs
		in.Lock = tuned.Lock
		locked, err := in.Plan(cfg)
		if err != nil {
			return nil, err
		}
		set, err := setOf("tune:"+limit, locked)
		if err != nil {
			return nil, err
		}
		if err := set.apply(ctx, base); err != nil {
			return nil, fmt.Errorf("%s: %w", set.name, err)
		}
		sets = append(sets, set)
	}
	return sets, nil
}

func bytesOf(limit string, sets []*indexSet) (*uint64, error) {
	name, parts := limit, uint64(1)
	switch limit {
	case none:
		return nil, nil //nolint:nilnil // There is no limit.
	case "half":
		name, parts = ours, 2
	}
	if i := slices.IndexFunc(sets, func(set *indexSet) bool { return set.name == name }); i >= 0 {
		return new(sets[i].addedBytes / parts), nil
	}
	bytes, err := humanize.ParseBytes(limit)
	return &bytes, err
}
