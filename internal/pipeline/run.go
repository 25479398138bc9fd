package pipeline

import (
	"cmp"
	"errors"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/dialect"
	"schemagen/analyzer/size"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
)

// Run reads the files that a config names and plans for them. It does not keep Inputs.Schema,
// whose trees would be a fifth of a large run's memory.
func Run(cfg config.Config) (*Plan, error) {
	in, err := load(cfg, func(in *Inputs) { in.ready, in.Schema = in.replay(), nil })
	if err != nil {
		return nil, err
	}
	return in.Plan(cfg)
}

// Plan runs the patterns in order, each on the catalog as the earlier ones left it.
func (in *Inputs) Plan(cfg config.Config) (*Plan, error) {
	plan, err := in.analyze(cfg)
	if err != nil {
		return nil, err
	}
	cfg.Naming.IndexLength = in.indexNameLength
	renderer := renderer{templates: in.Templates, catalog: plan.Catalog, sizes: plan.Sizes, cfg: cfg}
	renderer.leftOut = map[*workload.Query]string{}
	if !in.newDatabase {
		renderer.late = in.late
	}
	rewrites, unread := newRewrites(plan), lists.Map(in.unread(plan.Queries), statementOf)
	var toBeReplaced []catalog.Name
	var filters access.Filters
	added := in.addedIndexes(plan.Catalog)
	input := func() *pattern.Input {
		return &pattern.Input{
			Catalog: plan.Catalog, Queries: rewrites.queries, Unread: unread, Left: rewrites.left,
			Stats: plan.Stats, Sizes: plan.Sizes, Declined: plan.Declined, Dialect: plan.Server(), Now: cfg.Now,
			Settings: cfg.Settings, NewDatabase: in.newDatabase, ToBeReplaced: toBeReplaced, Filters: &filters,
			Added: added,
		}
	}
	choices := newChoices(plan, renderer)
	for _, p := range choices.patterns() {
		if !runs(cfg, p.ID) {
			continue
		}
		findings, err := renderer.findings(p.ID, p.Find(input()))
		if err != nil {
			return nil, err
		}
		failing, err := plan.add(findings)
		if err != nil {
			return nil, err
		}
		if len(failing) > 0 {
			return in.planPast(cfg, failing)
		}
		for _, finding := range findings {
			if finding.Held && slices.Contains(finding.Hazards, pattern.ReplacesTable) {
				toBeReplaced = append(toBeReplaced, finding.TableName)
			}
		}
		rewrites.follow(findings, func(q *access.Query) []Finding {
			alone := input()
			alone.Queries = []*access.Query{q}
			again, _ := renderer.findings(p.ID, p.Find(alone))
			return again
		})
		if p.ReplacesTables && slices.ContainsFunc(findings, Finding.Writable) {
			rewrites.resolveAgain()
		}
	}
	if err := plan.addMissingIndexes(in.Templates, input()); err != nil {
		return nil, err
	}
	rewrites.share()
	plan.Notes, plan.Unserved = plan.notes(cfg), plan.unserved(cfg, rewrites.queries, renderer.leftOut)
	return plan, choices.finish()
}

// unread returns the workload's statements other than the understood ones, which come in its order.
func (in *Inputs) unread(understood []*access.Query) []*workload.Query {
	statements := slices.Clone(in.Workload.Unread)
	for _, query := range in.Workload.Queries {
		if len(understood) > 0 && understood[0].Query == query {
			understood = understood[1:]
		} else {
			statements = append(statements, query)
		}
	}
	return statements
}

func statementOf(q *workload.Query) sqltext.Statement { return q.Statement }

// analyze returns a plan with the facts and no findings yet.
func (in *Inputs) analyze(cfg config.Config) (*Plan, error) {
	if len(cfg.Workload) == 0 {
		return nil, errors.New("no workload: pass --workload, or list queries, an export or a log under workload " +
			"in " + config.FileName)
	}
	schema, schemaSkipped, err := in.Catalog()
	if err != nil {
		return nil, err
	}
	in.completeWorkload(schema)
	queries, unresolved := access.Analyze(schema, in.Workload.Queries)
	workloadSkipped := slices.Concat(in.Workload.Skipped, unresolved)
	slices.SortStableFunc(workloadSkipped, byPosition)
	switch {
	case len(queries)+len(workloadSkipped) == 0:
		return nil, errors.New("no statement of the workload was understood: it holds no query")
	case len(queries) == 0:
		return nil, withCauses("no statement of the workload was understood", workloadSkipped)
	case len(workloadSkipped) > 0 &&
		!slices.ContainsFunc(queries, func(q *access.Query) bool { return len(q.Accesses) > 0 }):
		// A health check's SELECT 1 must not let a workload pass against the wrong schema.
		return nil, withCauses("no statement of the workload that uses a table was understood", workloadSkipped)
	}
	if err := checkSelection(cfg, schema); err != nil {
		return nil, err
	}
	product := cmp.Or(cfg.Dialect, Postgres)
	if cfg.Dialect == "" && schema.Yugabyte {
		product = Yugabyte
	}
	version := schema.Version
	if product == Yugabyte {
		version = schema.YugabyteVersion
	}
	figures, err := withStatedRows(in.Stats, schema, cfg.Rows)
	if err != nil {
		return nil, err
	}
	return &Plan{
		Findings:   []Finding{},
		Skipped:    append(append([]sqltext.Skipped{}, schemaSkipped...), workloadSkipped...),
		Statements: len(queries) + len(workloadSkipped) - in.completed.Count,
		Understood: len(queries) - in.completed.Count,
		Ignored:    in.Workload.Utility,
		Dialect:    product,
		PGVersion:  dialect.New(product == Yugabyte, cmp.Or(cfg.PGVersion, version)).Version,
		Inputs:     in,
		Catalog:    schema,
		Queries:    queries,
		Stats:      figures,
		Sizes:      size.Estimate(schema, queries, figures),
		Declined:   map[*workload.Query]string{},
	}, nil
}

func byPosition(a, b sqltext.Skipped) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
