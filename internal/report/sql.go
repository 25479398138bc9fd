package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
)

// SQL prints the up steps that generate would write, as one script for psql -f.
func SQL(w io.Writer, plan *pipeline.Plan) error {
	out := bufio.NewWriter(w)
	if slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
		// By default psql goes on after an error, and would drop an index whose replacement failed to build.
		fmt.Fprint(out, "\\set ON_ERROR_STOP on\n\n")
	}
	return writeSteps(out, plan)
}

// SchemaSQL prints a script that builds a schema in an empty database.
func SchemaSQL(w io.Writer, schema *pipeline.Schema) error {
	sql, err := schema.SQL()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, sql)
	if schema.SetUp == nil || !slices.ContainsFunc(schema.SetUp.Findings, pipeline.Finding.Writable) {
		return out.Flush()
	}
	fmt.Fprintln(out)
	return writeSteps(out, schema.SetUp)
}

func writeSteps(out *bufio.Writer, plan *pipeline.Plan) error {
	for _, finding := range plan.Findings {
		if !finding.Writable() {
			continue
		}
		for _, line := range generate.Header(finding) {
			fmt.Fprintln(out, strings.TrimSpace("-- "+line))
		}
		for _, step := range finding.Steps {
			statements := []string{step.SetTimeout(), step.Up, step.ResetTimeout()}
			if step.Transactional {
				statements = []string{"BEGIN;", step.SetTimeout(), step.Up, "COMMIT;"}
			}
			for _, statement := range statements {
				if statement != "" {
					fmt.Fprintln(out, statement)
				}
			}
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}
