package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/internal/base"
	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
	"schemagen/internal/runner/orm"
	"schemagen/internal/verify"
	"schemagen/internal/verify/present"
)

func newGenerate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write the plan as migration files",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	ref := baseFlag(cmd)
	verified := cmd.Flags().Bool("verified", false, "write only what verify proves; takes the flags below")
	prove := proofFlags(cmd)
	plan := func(cfg config.Config) (*pipeline.Plan, error) {
		plan, err := base.Run(cfg, *ref)
		if err != nil || !*verified {
			return plan, err
		}
		proofs, err := prove(cfg, plan)
		if err == nil {
			err = present.Text(cmd.ErrOrStderr(), proofs, false)
		}
		if err != nil {
			return nil, err
		}
		return verify.OnlyProven(cfg, proofs)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		result, err := generate.Run(cfg, plan)
		if len(result.Finished) > 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "An earlier run was interrupted. Its remaining files come first.")
		}
		for _, file := range slices.Concat(result.Finished, result.Files) {
			fmt.Fprintln(cmd.OutOrStdout(), quote.Line(file.Name))
		}
		if err != nil {
			return err
		}
		summarize(cmd.ErrOrStderr(), result)
		return nil
	}
	return cmd
}

// summarize says what the list of files does not: what was left out, and what the user must still do.
func summarize(w io.Writer, result generate.Result) {
	warnOf(w, result.Plan)
	for _, finding := range result.Plan.Findings {
		if finding.Held {
			fmt.Fprintln(w, quote.Line("held: "+finding.Message+" (--allow "+finding.ID+")"))
		}
		for _, query := range finding.Queries {
			if finding.Writable() && query.Rewrite != "" {
				fmt.Fprintln(w, quote.Line("note: change the query at "+query.Position.String()+" to gain; the "+
					"migration shows how"))
			}
		}
	}
	if len(result.Files) == 0 {
		fmt.Fprintln(w, report.Summary(result.Plan), "Nothing to write.")
		return
	}
	if result.Runner == "flyway" {
		fmt.Fprintln(w, "note: run Flyway with postgresql.transactional.lock=false, or a concurrent build waits for "+
			"Flyway's own lock")
	}
	fmt.Fprintf(w, "%s Written for the %s runner.\n", report.Summary(result.Plan), result.Runner)
	for _, script := range result.Scripts {
		fmt.Fprintln(w, "\nOn a database with many rows, build the indexes before you migrate:")
		fmt.Fprintln(w, quote.Line("    psql -f "+script))
	}
	for _, line := range orm.Lines(result.Declarations) {
		fmt.Fprintln(w, quote.Line(line))
	}
}
