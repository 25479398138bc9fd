package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"schemagen/analyzer/quote"
	"schemagen/golden"
)

func newTest() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Compare golden case folders with the output that they expect",
		Args:  cobra.MaximumNArgs(1),
	}
	update := cmd.Flags().Bool("update", false, "rewrite the expected files")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cases, err := golden.Find(pathArgument(cmd, args))
		if errors.Is(err, golden.ErrNoCases) {
			fmt.Fprintln(cmd.ErrOrStderr(), "schemagen:", err)
			return errFailed
		}
		if err != nil {
			return err
		}
		if *update {
			return updateCases(cmd.OutOrStdout(), cases)
		}
		return checkCases(cmd.OutOrStdout(), cases)
	}
	return cmd
}

// pathArgument resolves a command's optional path against the folder that -C names.
func pathArgument(cmd *cobra.Command, args []string) string {
	name := append(args, ".")[0]
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(directory(cmd), name)
}

func checkCases(w io.Writer, cases []golden.Case) error {
	failed := 0
	for _, c := range cases {
		differences, err := c.Check()
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		if len(differences) == 0 {
			fmt.Fprintln(w, "ok  ", quote.Line(c.Name))
			continue
		}
		failed++
		fmt.Fprintln(w, "FAIL", quote.Line(c.Name))
		for _, difference := range differences {
			for line := range strings.SplitSeq(difference.String(), "\n") {
				fmt.Fprintln(w, "    ", quote.Line(line))
			}
		}
	}
	if failed > 0 {
		fmt.Fprintf(w, "%d of %d failed. If the new output is right, run again with --update.\n", failed, len(cases))
		return errFailed
	}
	fmt.Fprintf(w, "%d passed.\n", len(cases))
	return nil
}

func updateCases(w io.Writer, cases []golden.Case) error {
	updated := 0
	for _, c := range cases {
		differences, err := c.Update()
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		updated += min(1, len(differences))
		for _, difference := range differences {
			fmt.Fprintln(w, "updated", quote.Line(filepath.Join(c.Name, difference.File)))
		}
	}
	fmt.Fprintf(w, "%d of %d updated.\n", updated, len(cases))
	return nil
}
