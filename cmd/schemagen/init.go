package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/internal/capture"
	"schemagen/internal/config"
	"schemagen/internal/setup"
)

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find the project's migrations and queries, or capture a database, and write " + config.FileName,
		Args:  cobra.NoArgs,
	}
	url := databaseURLFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		root := directory(cmd)
		if err := setup.CheckNew(root); err != nil {
			return err
		}
		if cmd.Flags().Changed(urlFlag) {
			// A project whose own files hold the schema can do without pg_dump.
			_, err := setup.Find(root)
			if err := saveCapture(cmd, cmd.ErrOrStderr(), *url, capture.DefaultDir, err != nil); err != nil {
				return err
			}
		}
		project, err := setup.Find(root)
		if err != nil {
			return err
		}
		if err := project.Write(root); err != nil {
			return err
		}
		next := "Next: schemagen plan"
		if len(project.Workload) == 0 {
			next = "No queries were found. List files or a log under workload, or save production's with `schemagen " +
				"capture`."
		}
		fmt.Fprint(cmd.OutOrStdout(), project.Text())
		if project.Note != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "\nnote:", quote.Line(project.Note))
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nWrote %s. %s\n", config.FileName, next)
		return nil
	}
	return cmd
}
