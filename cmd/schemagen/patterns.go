package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"schemagen/docs"
	"schemagen/patterns"
)

func newPatterns() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patterns [ID]",
		Short: "List the patterns, or explain one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listPatterns(cmd.OutOrStdout())
			}
			return explainPattern(cmd.OutOrStdout(), args[0])
		},
	}
	for _, p := range patterns.All {
		cmd.ValidArgs = append(cmd.ValidArgs, p.ID)
	}
	return cmd
}

func listPatterns(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, p := range patterns.All {
		fmt.Fprintf(table, "%s\t%s\n", p.ID, p.Summary)
	}
	return table.Flush()
}

func explainPattern(w io.Writer, id string) error {
	if _, err := patterns.Lookup(id); err != nil {
		return err
	}
	page, err := docs.Pattern(id)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, page)
	return err
}
