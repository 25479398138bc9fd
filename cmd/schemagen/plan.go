package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/source"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
)

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the findings, the queries behind them and their SQL; write nothing",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	format := cmd.Flags().String("format", "text", "`text|sql|json`")
	check := cmd.Flags().Bool("check", false, "exit 1 if generate would write anything")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		plan, err := pipeline.Run(cfg)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		switch *format {
		case "text":
			err = report.Text(out, plan, colored(out))
		case "json":
			err = report.JSON(out, plan)
		case "sql":
			warn(cmd.ErrOrStderr(), plan.Skipped)
			err = report.SQL(out, plan)
		default:
			err = fmt.Errorf("unknown format %q: use text, sql or json", *format)
		}
		if err == nil && *check && slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
			return errFailed
		}
		return err
	}
	return cmd
}

// warn lists what was not understood, for commands whose output has no place for it.
func warn(w io.Writer, skipped []source.Skipped) {
	for _, skip := range skipped {
		fmt.Fprintln(w, quote.Line("warning: "+skip.Position.String()+": "+skip.Reason))
	}
}
