package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"schemagen/internal/config"
	"schemagen/internal/report"
	"schemagen/internal/tune"
	"schemagen/internal/verify"
	"schemagen/internal/verify/present"
)

func newTune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Choose the fixes by measuring them on a scratch PostgreSQL, and write schemagen.lock",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	inLab := labFlags(cmd)
	budget := cmd.Flags().Duration("budget", tune.DefaultBudget, "longest `TIME` to search, once the data is loaded")
	maxSize := cmd.Flags().String("max-size", "", "most `BYTES` for all new indexes, as in 500MB (default: no limit)")
	format := cmd.Flags().String("format", "text", "`text|json|html`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write := map[string]func(io.Writer, *tune.Report) error{
			"text": func(w io.Writer, tuned *tune.Report) error { return present.TuneText(w, tuned, colored(w)) },
			"json": report.Encode[*tune.Report],
			"html": present.TuneHTML,
		}[*format]
		if write == nil {
			return fmt.Errorf("unknown format %q: use text, json or html", *format)
		}
		limits := tune.Limits{Budget: *budget}
		if *budget <= 0 {
			return errors.New("--budget takes a time such as 90s or 5m")
		}
		if cmd.Flags().Changed("max-size") {
			bytes, err := humanize.ParseBytes(*maxSize)
			if limits.MaxBytes = &bytes; err != nil {
				return fmt.Errorf("--max-size takes a size such as 500MB or 2GiB, and not %q", *maxSize)
			}
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		var tuned *tune.Report
		err = inLab(cfg, func(ctx context.Context, cfg config.Config, target verify.Target, progress progress) error {
			tuned, err = tune.Run(ctx, cfg, target, limits, progress)
			return err
		})
		if err != nil {
			return err
		}
		if err := tuned.Lock.Write(cfg.Root); err != nil {
			return err
		}
		return write(cmd.OutOrStdout(), tuned)
	}
	return cmd
}
