package report

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"schemagen/analyzer/schema"
	"schemagen/internal/pipeline"
)

// tableChange is a table's whole definition, with the lines that the plan removes and adds marked.
type tableChange struct {
	table, diff string
}

// tableChanges covers the tables that findings name, worst first, and then those that the plan creates.
func tableChanges(plan *pipeline.Plan) ([]tableChange, error) {
	if !slices.ContainsFunc(plan.Findings, pipeline.Finding.Writable) {
		return nil, nil
	}
	before, _, err := plan.Inputs.Catalog()
	if err != nil {
		return nil, err
	}
	var names []schema.Name
	for _, finding := range WorstFirst(plan.Findings) {
		names = append(names, finding.TableName)
	}
	for _, table := range plan.Catalog.Tables() {
		if before.Table(table.Name) == nil {
			names = append(names, table.Name)
		}
	}
	var changes []tableChange
	seen := map[schema.Name]bool{}
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		var definitions [2]string
		for i, catalog := range []*schema.Catalog{before, plan.Catalog} {
			if table := catalog.Table(name); table != nil {
				if definitions[i], err = plan.Inputs.Templates.TableSQL(catalog, table); err != nil {
					return nil, err
				}
				definitions[i] += "\n"
			}
		}
		if definitions[0] != definitions[1] {
			changes = append(changes, tableChange{name.String(), wholeDiff(definitions[0], definitions[1])})
		}
	}
	return changes, nil
}

// wholeDiff is a unified diff with every line as context, and no header.
func wholeDiff(before, after string) string {
	diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), strings.Count(before, "\n")) // The edits fit the text.
	_, lines, _ := strings.Cut(diff, "@@\n")
	return lines
}
