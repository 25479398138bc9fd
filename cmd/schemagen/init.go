package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"schemagen/internal/config"
	"schemagen/internal/setup"
)

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Find the project's migrations and queries, and write " + config.FileName,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := setup.Find(directory(cmd))
			if err != nil {
				return err
			}
			if err := project.Write(directory(cmd)); err != nil {
				return err
			}
			next := "Next: schemagen plan"
			if len(project.Workload) == 0 {
				next = "No query files were found. List some under workload, or save production's with `schemagen capture`."
			}
			fmt.Fprint(cmd.OutOrStdout(), project.Text())
			fmt.Fprintf(cmd.ErrOrStderr(), "\nWrote %s. %s\n", config.FileName, next)
			return nil
		},
	}
}
