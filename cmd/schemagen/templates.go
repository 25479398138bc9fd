package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"schemagen/templates"
)

func newTemplates() *cobra.Command {
	return &cobra.Command{
		Use:   "templates [DIR [NAME...]]",
		Short: "List the built-in templates, or copy them into DIR for --templates",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			dir, names := "", templates.Names()
			if len(args) > 0 {
				dir = args[0]
				names, err = templates.Export(pathArgument(cmd, args), args[1:])
			}
			for _, name := range names {
				fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(dir, name))
			}
			return err
		},
	}
}
