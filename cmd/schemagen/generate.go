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
	editQueries := cmd.Flags().Bool("edit-queries", false, "also put the rewrites into the query files")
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
		if *editQueries {
			err = writeQueries(cmd, cfg.Root, result.Plan)
		}
		if err == nil {
			summarize(cmd.ErrOrStderr(), result, *editQueries)
		}
		return err
	}
	return cmd
}

func writeQueries(cmd *cobra.Command, root string, plan *pipeline.Plan) error {
	files, byHand, err := generate.QueryEdits(root, plan)
	if err == nil {
		err = generate.WriteQueries(root, files)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(cmd.OutOrStdout(), quote.Line(file.Name))
	}
	warn(cmd.ErrOrStderr(), byHand)
	return nil
}

// summarize says what the list of files does not: what was left out, and what the user must still do.
func summarize(w io.Writer, result generate.Result, edited bool) {
	warnOf(w, result.Plan)
	for _, finding := range result.Plan.Findings {
		if finding.Held {
			fmt.Fprintln(w, quote.Line("held: "+finding.Message+" (--allow "+finding.ID+")"))
		}
		for _, query := range finding.Queries {
			if !finding.Held && !edited && query.Rewrite != "" {
				fmt.Fprintln(w, quote.Line("note: change the query at "+query.Position.String()+
					" to gain: plan shows how, and --edit-queries does it"))
			}
		}
	}
	if len(result.Files) == 0 {
		nothing := map[bool]string{false: "Nothing to write.", true: "No migration to write."}[edited]
		fmt.Fprintln(w, report.Summary(result.Plan), nothing)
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
