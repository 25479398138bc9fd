package report

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"schemagen/analyzer/catalog"
	"schemagen/internal/parallel"
	"schemagen/internal/pipeline"
)

// tableChange is a table's whole definition, with the lines that the plan removes and adds marked.
type tableChange struct {
	table, diff string
}

// tableChanges covers the tables that findings change, in their order, and then those that the plan creates.
// It compares at most so many, and counts the rest.
func tableChanges(plan *pipeline.Plan, findings []pipeline.Finding, most int) (changes []tableChange, rest int,
	err error) {
	if !slices.ContainsFunc(findings, pipeline.Finding.Writable) {
		return nil, 0, nil
	}
	before, _, err := plan.Inputs.Catalog()
	if err != nil {
		return nil, 0, err
	}
	var names []catalog.Name
	seen := map[catalog.Name]bool{}
	add := func(name catalog.Name) {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	for _, finding := range findings {
		if finding.Writable() {
			add(finding.TableName)
		}
	}
	for _, table := range plan.Catalog.Tables() {
		if before.Table(table.Name) == nil {
			add(table.Name)
		}
	}
	changes, err = parallel.Try(names[:min(most, len(names))], func(name catalog.Name) (tableChange, error) {
		var definitions [2]string
		for i, schema := range []*catalog.Catalog{before, plan.Catalog} {
			if table := schema.Table(name); table != nil {
				sql, err := plan.Inputs.Templates.TableSQL(schema, table)
				if err != nil {
					return tableChange{}, err
				}
				definitions[i] = sql + "\n"
			}
		}
		return tableChange{name.String(), wholeDiff(definitions[0], definitions[1])}, nil
	})
	return slices.DeleteFunc(changes, func(c tableChange) bool { return c.diff == "" }), max(0, len(names)-most), err
}

// wholeDiff is a unified diff with every line as context, and no header.
func wholeDiff(before, after string) string {
	// It cannot fail, since the edits fit the text.
	diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), strings.Count(before, "\n"))
	_, lines, _ := strings.Cut(diff, "@@\n")
	return lines
}
