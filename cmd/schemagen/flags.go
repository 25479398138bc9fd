package main

import (
	"io"
	"os"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"schemagen/internal/config"
)

const directoryFlag = "directory"

// configFlags adds the flags that are also keys of schemagen.yaml. The function that it
// returns gives the file's settings with those flags laid over them.
func configFlags(cmd *cobra.Command) func() (config.Config, error) {
	var given config.Config
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&given.Schema, "schema", nil,
		"DDL, a dump or a migration folder: a file, folder, glob or - (repeatable `PATH`)")
	flags.StringArrayVar(&given.Workload, "workload", nil,
		"queries, a pg_stat_statements export or a log (repeatable `PATH`)")
	flags.StringVar(&given.Stats, "stats", "", "table statistics `FILE` from capture")
	flags.StringVar(&given.Dir, "dir", "", "migration `FOLDER`: read as schema, and written to by generate")
	flags.StringVar(&given.Runner, "runner", "", "migration `TOOL` (default: what the folder shows)")
	flags.BoolVar(&given.SingleTransaction, "single-transaction", false,
		"the runner wraps all its migrations in one transaction")
	flags.StringVar(&given.Templates, "templates", "", "`FOLDER` of templates that override the built-in ones")
	flags.StringVar(&given.Dialect, "dialect", "", "`postgres|yugabyte` (default: what the schema shows)")
	flags.BoolVar(&given.Colocated, "colocated", false,
		"the YugabyteDB database is colocated (default: what the schema shows)")
	flags.StringVar(&given.DefaultSharding, "default-sharding", "",
		"`hash|range`: what YugabyteDB makes of a first key column with no order (default hash)")
	flags.IntVar(&given.PGVersion, "pg-version", 0,
		"major PostgreSQL version `N` (default: the dump's, else 14; 11 on YugabyteDB)")
	flags.StringSliceVar(&given.Only, "only", nil, "only these patterns, finding ids or tables: `NAME,...`")
	flags.StringSliceVar(&given.Skip, "skip", nil, "leave out these patterns, finding ids or tables: `NAME,...`")
	flags.StringSliceVar(&given.Allow, "allow", nil, "release held findings by `HAZARD-OR-FINDING,...` or all")
	given.Indexes.MaxPerTable = flags.Int("max-indexes", 0, "at most `N` non-unique indexes on a table (default 10)")
	flags.Float64Var(&given.Indexes.MinBenefit, "min-benefit", 0,
		"least estimated speed-up `FACTOR` for a new index (default 2)")
	flags.TimeVar(&given.Now, "now", time.Time{}, []string{time.RFC3339},
		"the clock, as `RFC3339` (default: the present)")

	return func() (config.Config, error) {
		cfg, err := config.Load(directory(cmd))
		override(flags, "schema", &cfg.Schema, given.Schema)
		override(flags, "workload", &cfg.Workload, given.Workload)
		override(flags, "stats", &cfg.Stats, given.Stats)
		override(flags, "dir", &cfg.Dir, given.Dir)
		override(flags, "runner", &cfg.Runner, given.Runner)
		override(flags, "single-transaction", &cfg.SingleTransaction, given.SingleTransaction)
		override(flags, "templates", &cfg.Templates, given.Templates)
		override(flags, "dialect", &cfg.Dialect, given.Dialect)
		override(flags, "colocated", &cfg.Colocated, given.Colocated)
		override(flags, "default-sharding", &cfg.DefaultSharding, given.DefaultSharding)
		override(flags, "pg-version", &cfg.PGVersion, given.PGVersion)
		override(flags, "only", &cfg.Only, given.Only)
		override(flags, "skip", &cfg.Skip, given.Skip)
		override(flags, "allow", &cfg.Allow, given.Allow)
		override(flags, "max-indexes", &cfg.Indexes.MaxPerTable, given.Indexes.MaxPerTable)
		override(flags, "min-benefit", &cfg.Indexes.MinBenefit, given.Indexes.MinBenefit)
		override(flags, "now", &cfg.Now, given.Now)
		if cfg.Now.IsZero() {
			cfg.Now = time.Now()
		}
		return cfg, err
	}
}

func override[T any](flags *pflag.FlagSet, name string, setting *T, given T) {
	if flags.Changed(name) {
		*setting = given
	}
}

// directory is the folder that -C names.
func directory(cmd *cobra.Command) string {
	return cmd.Flag(directoryFlag).Value.String()
}

// colored reports whether w is a terminal that wants colour.
func colored(w io.Writer) bool {
	return w == io.Writer(os.Stdout) && !color.NoColor
}
