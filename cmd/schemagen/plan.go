package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/base"
	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/runner"
)

var planFormats = []string{"text", "sql", "json", "diff", "markdown", "sarif", "github"}

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show the findings, the queries behind them and their SQL; write nothing",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	format := cmd.Flags().String("format", "text", "output `FORMAT`: "+strings.Join(planFormats, ", "))
	ref := baseFlag(cmd)
	check := cmd.Flags().Bool("check", false, "exit 1 if generate would write anything")
	strict := cmd.Flags().Bool("strict", false, "with --check, also exit 1 if a statement was not understood")
	details := cmd.Flags().Bool("details", false, "explain every finding, and not just the best few")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !slices.Contains(planFormats, *format) {
			return fmt.Errorf("unknown format %q: use one of %s", *format, strings.Join(planFormats, ", "))
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		plan, err := base.Run(cfg, *ref)
		if err != nil {
			return err
		}
		override(cmd.Flags(), "strict", &cfg.Strict, *strict)
		err = printPlan(cmd, *format, *details, cfg, plan)
		fails := slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) || cfg.Strict && len(plan.Skipped) > 0
		if err == nil && *check && fails {
			return errFailed
		}
		return err
	}
	return cmd
}

func baseFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("base", "",
		"only the findings that are new since the branch left the git `REF`, or since a checkout such as ../main")
}

func printPlan(cmd *cobra.Command, format string, details bool, cfg config.Config, plan *pipeline.Plan) error {
	out := cmd.OutOrStdout()
	switch format {
	case "json":
		return report.JSON(out, plan)
	case "sql":
		warnOf(cmd.ErrOrStderr(), plan)
		return report.SQL(out, plan)
	case "diff":
		warnOf(cmd.ErrOrStderr(), plan)
		files, err := diffFiles(cmd.ErrOrStderr(), cfg, plan)
		if err != nil {
			return err
		}
		return report.Diff(out, files, base.Locator(cfg.Root))
	case "markdown":
		return report.Markdown(out, plan)
	case "sarif":
		return report.SARIF(out, plan, base.Locator(cfg.Root))
	case "github":
		return report.GitHub(out, plan, base.Locator(cfg.Root))
	default:
		return report.Text(out, plan, report.TextOptions{Colored: colored(out), Details: details})
	}
}

// diffFiles returns the migrations, and the edits to those query files that a patch can hold.
func diffFiles(stderr io.Writer, cfg config.Config, plan *pipeline.Plan) ([]runner.File, error) {
	edits, byHand, err := generate.QueryEdits(cfg.Root, plan)
	if err != nil {
		return nil, err
	}
	warn(stderr, byHand)
	var files []runner.File
	if len(edits) == 0 || slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
		files, err = generate.Files(cfg, plan)
	}
	for _, file := range edits {
		if generate.IsUTF16(file.Text) {
			fmt.Fprintln(stderr,
				quote.Line("warning: "+file.Name+": a patch cannot hold UTF-16: use generate --edit-queries"))
		} else {
			files = append(files, file)
		}
	}
	return files, err
}

func warnOf(w io.Writer, plan *pipeline.Plan) {
	warn(w, plan.Skipped)
	for _, note := range plan.Notes {
		fmt.Fprintln(w, "note:", note)
	}
}

// warn lists what was not understood, for commands whose output has no place for it.
func warn(w io.Writer, skipped []sqltext.Skipped) {
	for _, skip := range skipped {
		fmt.Fprintln(w, quote.Line("warning: "+skip.Position.String()+": "+skip.Reason))
	}
}
