package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/config"
	"schemagen/patterns/pattern"
)

// The dialects.
const (
	Postgres = "postgres"
	Yugabyte = "yugabyte"
)

const (
	// oldestVersion is the base of the oldest YugabyteDB, and the first with INCLUDE.
	oldestVersion = 11
	// twoDigits tells a major version from a server_version_num.
	twoDigits     = 99
	allowAll      = "all"
	hashSharding  = "hash"
	rangeSharding = "range"
)

var findingIDForm = regexp.MustCompile(`^[a-z-]+-[0-9a-f]{8}$`)

func validate(cfg config.Config) error {
	if len(cfg.Schema) == 0 && cfg.Dir == "" {
		return errors.New("no schema: pass --schema or --dir, or run `schemagen init`")
	}
	if slices.Contains(cfg.Schema, "") || slices.Contains(cfg.Workload, "") {
		return errors.New("a schema or workload path is empty")
	}
	if slices.Contains(cfg.Schema, "-") && slices.Contains(cfg.Workload, "-") {
		return errors.New("standard input can hold the schema or the workload, not both")
	}
	if cfg.Dialect != "" && cfg.Dialect != Postgres && cfg.Dialect != Yugabyte {
		return fmt.Errorf("unknown dialect %q: use %s or %s", cfg.Dialect, Postgres, Yugabyte)
	}
	if !slices.Contains([]string{"", hashSharding, rangeSharding}, cfg.DefaultSharding) {
		return fmt.Errorf("unknown default-sharding %q: use %s or %s", cfg.DefaultSharding, hashSharding, rangeSharding)
	}
	if cfg.PGVersion != 0 && (cfg.PGVersion < oldestVersion || cfg.PGVersion > twoDigits) {
		return fmt.Errorf("pg-version %d: give a major version, %d or later", cfg.PGVersion, oldestVersion)
	}
	if limit := cfg.Indexes.MaxPerTable; limit != nil && *limit < 0 {
		return fmt.Errorf("a table cannot have at most %d indexes: give 0 or more", *limit)
	}
	if factor := cfg.Indexes.MinBenefit; factor != 0 && (factor < 1 || math.IsNaN(factor)) {
		return fmt.Errorf("min-benefit %g: give a speed-up factor of 1 or more", factor)
	}
	for _, name := range cfg.Allow {
		if name != allowAll && pattern.Risks[pattern.Hazard(name)] == "" && !findingIDForm.MatchString(name) {
			return fmt.Errorf("cannot allow %q: give a finding's id, all, or one of %s", name, hazardNames())
		}
	}
	return refuseSources(cfg)
}

func hazardNames() string {
	var names []string
	for _, hazard := range slices.Sorted(maps.Keys(pattern.Risks)) {
		names = append(names, string(hazard))
	}
	return strings.Join(names, ", ")
}
