package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"schemagen/internal/pipeline"
	"schemagen/internal/report"
)

func newSchema() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print the schema as understood, or with the plan built in",
		Args:  cobra.NoArgs,
	}
	loadConfig := configFlags(cmd)
	format := cmd.Flags().String("format", "sql", "`sql|json`")
	planned := cmd.Flags().Bool("planned", false, "build the plan in, for a new database")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format != "sql" && *format != "json" {
			return fmt.Errorf("unknown format %q: use sql or json", *format)
		}
		cfg, err := loadConfig()
		if err != nil {
			return err
		}
		read := pipeline.ReadSchema
		if *planned {
			read = pipeline.PlannedSchema
		}
		schema, err := read(cfg)
		if err != nil {
			return err
		}
		warn(cmd.ErrOrStderr(), schema.Skipped)
		if *format == "json" {
			return report.SchemaJSON(cmd.OutOrStdout(), schema)
		}
		return report.SchemaSQL(cmd.OutOrStdout(), schema)
	}
	return cmd
}
