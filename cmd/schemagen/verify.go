package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/verify"
	"schemagen/internal/verify/present"
)

func newVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove the plan on a scratch PostgreSQL: time, rows, size, locks and rollback",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	prove := proofFlags(cmd)
	format := cmd.Flags().String("format", "text", "`text|markdown|json|html`")
	ref := cmd.Flags().String("base", "", "only what the branch has introduced or generated since the git `REF`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		write := map[string]func(io.Writer, *verify.Report) error{
			"text":     func(w io.Writer, proofs *verify.Report) error { return present.Text(w, proofs, colored(w)) },
			"json":     report.Encode[*verify.Report],
			"markdown": present.Markdown,
			"html":     present.HTML,
		}[*format]
		if write == nil {
			return fmt.Errorf("unknown format %q: use text, markdown, json or html", *format)
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		branch, err := verify.OpenBranch(cfg, *ref)
		if err != nil {
			return err
		}
		plan, err := branch.Inputs.Plan(branch.Config)
		if err != nil {
			return err
		}
		proofs, err := prove(branch.Config, plan)
		if err != nil {
			return err
		}
		branch.Reconcile(proofs)
		if err := write(out, proofs); err != nil || proofs.Passed() {
			return err
		}
		return errFailed
	}
	return cmd
}

// proofFlags adds labFlags, and returns a function that verifies.
func proofFlags(cmd *cobra.Command) func(cfg config.Config, plan *pipeline.Plan) (*verify.Report, error) {
	inLab := labFlags(cmd)
	return func(cfg config.Config, plan *pipeline.Plan) (proofs *verify.Report, err error) {
		err = inLab(cfg, func(ctx context.Context, cfg config.Config, target verify.Target, progress progress) error {
			proofs, err = verify.Plan(ctx, cfg, plan, target, progress)
			return err
		})
		return proofs, err
	}
}

type (
	progress = func(task string, done, total int)
	labWork  = func(context.Context, config.Config, verify.Target, progress) error
)

// labFlags adds the flags that say where and on what data to measure. The function that it returns
// runs work with progress on standard error, under a context that an interrupt cancels.
func labFlags(cmd *cobra.Command) func(config.Config, labWork) error {
	var given config.Verify
	var target verify.Target
	flags := cmd.Flags()
	flags.StringVar(&given.Data, "data", "",
		"rows: an SQL file, a pg_dump archive, or a database to copy (`FILE|URL`; default: synthetic rows)")
	flags.IntVar(&given.Rows, "rows", 0,
		"`N` synthetic rows in the largest tables (default 100000; fewer for many tables)")
	flags.Uint64Var(&given.Seed, "seed", 0, "`N` that decides the synthetic rows")
	flags.DurationVar(&given.Timeout, "timeout", 0, "longest `TIME` for one run of a query (default 10s)")
	flags.StringVar(&target.Bin, "pg-bin", "",
		"`FOLDER` that holds initdb and postgres (default: an installed server, else a download)")
	flags.StringVar(&target.URL, "database-url", "",
		"run on the server at `URL`, in new databases that are dropped afterwards")
	cmd.MarkFlagsMutuallyExclusive("pg-bin", "database-url")
	cmd.MarkFlagsMutuallyExclusive("data", "rows")

	return func(cfg config.Config, work labWork) error {
		if verify.IsURL(given.Data) {
			cfg.Verify.Source, given.Data = given.Data, ""
		}
		if flags.Changed("rows") {
			cfg.Verify.Data = ""
		}
		override(flags, "data", &cfg.Verify.Data, given.Data)
		override(flags, "rows", &cfg.Verify.Rows, given.Rows)
		override(flags, "seed", &cfg.Verify.Seed, given.Seed)
		override(flags, "timeout", &cfg.Verify.Timeout, given.Timeout)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		// A second interrupt ends the process at once.
		context.AfterFunc(ctx, stop)
		stderr := cmd.ErrOrStderr()
		show, finish := present.Progress(stderr, stderr == io.Writer(os.Stderr) && isatty.IsTerminal(os.Stderr.Fd()))
		defer finish()
		err := work(ctx, cfg, target, show)
		if err != nil && ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return err
	}
}
