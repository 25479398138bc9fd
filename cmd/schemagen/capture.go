package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/internal/capture"
	"schemagen/internal/config"
)

const urlFlag = "database-url"

func databaseURLFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String(urlFlag, "", "the database's `URL`; the password may come from PGPASSWORD or ~/.pgpass")
}

func newCapture() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Save the schema, workload and table statistics of a live database, read-only",
		Args:  cobra.NoArgs,
	}
	url := databaseURLFlag(cmd)
	out := cmd.Flags().String("out", "", "`DIR` to write "+capture.SchemaFile+", "+capture.WorkloadFile+" and "+
		capture.StatsFile+" into (default: that of the stats setting, else "+capture.DefaultDir+")")
	cobra.CheckErr(cmd.MarkFlagRequired(urlFlag))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *out == "" {
			cfg, err := config.Load(directory(cmd))
			if err != nil {
				return err
			}
			if *out = capture.DefaultDir; cfg.Stats != "" {
				*out = filepath.Dir(cfg.Stats)
			}
		}
		return saveCapture(cmd, cmd.OutOrStdout(), *url, *out, false)
	}
	return cmd
}

// saveCapture captures a database into the folder out, and lists the files on w.
func saveCapture(cmd *cobra.Command, w io.Writer, url, out string, needsSchema bool) error {
	if url == "" {
		return errors.New("--" + urlFlag + " is empty")
	}
	captured, err := capture.Read(cmd.Context(), url)
	if err != nil {
		return err
	}
	dir := out
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(directory(cmd), dir)
	}
	if err := captured.Dump(cmd.Context(), dir, needsSchema); err != nil {
		return err
	}
	if err := captured.Save(dir); err != nil {
		return err
	}
	for _, warning := range captured.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), quote.Line("warning: "+warning))
	}
	if captured.Schema != "" {
		fmt.Fprintf(w, "%s: the schema, for --schema\n", filepath.Join(out, capture.SchemaFile))
	}
	if workload := captured.Workload; workload != nil {
		fmt.Fprintf(w, "%s: %d queries, for --workload\n", filepath.Join(out, capture.WorkloadFile),
			len(workload.Queries))
	}
	_, err = fmt.Fprintf(w, "%s: %d tables, for --stats\n", filepath.Join(out, capture.StatsFile), len(captured.Stats))
	return err
}
