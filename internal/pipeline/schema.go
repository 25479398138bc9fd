package pipeline

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/patterns"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// Schema is a catalog that is to be printed.
type Schema struct {
	Catalog *catalog.Catalog
	// Skipped holds what was not followed, and what the dialect would refuse.
	Skipped []sqltext.Skipped

	// SetUp holds the findings whose steps must follow SQL as they are; nil without a plan.
	SetUp *Plan

	// declared is Catalog without what those make.
	declared  *catalog.Catalog
	templates *templates.Set
}

// ReadSchema returns the schema that the files make.
func ReadSchema(cfg config.Config) (*Schema, error) {
	cfg.Workload, cfg.Stats, cfg.IgnoreLock = nil, "", true
	in, err := Load(cfg)
	if err != nil {
		return nil, err
	}
	schema, skipped, err := in.Catalog()
	if err != nil {
		return nil, err
	}
	return in.schema(schema, skipped), nil
}

// harmlessWhenEmpty are the hazards of changing a database that is in use.
var harmlessWhenEmpty = []string{
	string(pattern.DropsIndex), string(pattern.ReplacesTable), string(pattern.RewritesTable),
	string(pattern.BlocksWrites),
}

// PlannedSchema returns the schema for a new database, with the plan built in.
func PlannedSchema(cfg config.Config) (*Schema, error) {
	cfg.Allow = slices.Concat(cfg.Allow, harmlessWhenEmpty)
	in, err := Load(cfg)
	if err != nil {
		return nil, err
	}
	in.newDatabase = true
	plan, err := in.Plan(cfg)
	if err != nil {
		return nil, err
	}
	planned := in.schema(plan.Catalog, plan.Skipped)
	declared, _, err := in.Catalog()
	if err != nil {
		return nil, err
	}
	planned.declared, planned.SetUp = declared, &Plan{}
	builtIn := Plan{Catalog: declared}
	for _, finding := range plan.Findings {
		// A finding on a table that only set-up steps make must follow them.
		if p, _ := patterns.Lookup(finding.Pattern); p.SetsUp || declared.Table(finding.TableName) == nil {
			planned.SetUp.Findings = append(planned.SetUp.Findings, finding)
		} else if _, err := builtIn.add([]Finding{finding}); err != nil {
			return nil, err
		}
	}
	return planned, nil
}

func (in *Inputs) schema(schema *catalog.Catalog, skipped []sqltext.Skipped) *Schema {
	if schema.Yugabyte {
		skipped = slices.Concat(skipped, schema.Refused())
	}
	for _, table := range schema.Tables() {
		if managed := table.ManagedAs; managed.Kind != "" && !managed.Unsure && len(table.Options) == 0 {
			reason := table.Name.String() + " is printed as an ordinary table, although " + managed.Reason()
			skipped = append(skipped, sqltext.Skipped{Position: table.Position, Reason: reason})
		}
	}
	return &Schema{Catalog: schema, Skipped: skipped, declared: schema, templates: in.Templates}
}

// SQL builds the schema in an empty database, up to SetUp.
func (s *Schema) SQL() (string, error) { return s.templates.SchemaSQL(s.declared) }
