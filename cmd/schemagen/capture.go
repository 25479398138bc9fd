package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/internal/capture"
)

func newCapture() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Save the workload and table statistics of a live database, read-only",
		Args:  cobra.NoArgs,
	}
	url := cmd.Flags().String("database-url", "", "the database's `URL`; the password may come from PGPASSWORD or ~/.pgpass")
	out := cmd.Flags().String("out", "", "`DIR` to write "+capture.WorkloadFile+" and "+capture.StatsFile+" into")
	cobra.CheckErr(cmd.MarkFlagRequired("database-url"))
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		captured, err := capture.Read(cmd.Context(), *url)
		if err != nil {
			return err
		}
		dir := *out
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(directory(cmd), dir)
		}
		if err := captured.Save(dir); err != nil {
			return err
		}
		for _, warning := range captured.Warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), quote.Line("warning: "+warning))
		}
		if captured.Workload != nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %d queries, for --workload\n", filepath.Join(*out, capture.WorkloadFile), len(captured.Workload.Queries))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d tables, for --stats\n", filepath.Join(*out, capture.StatsFile), len(captured.Stats))
		return err
	}
	return cmd
}
