// Package verify proves a plan on a scratch server: it loads the schema, fills it, and measures
// the workload before and after.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/internal/verify/synth"
)

// defaultTimeout bounds each run of a query.
const defaultTimeout = 10 * time.Second

// Options say how to fill and use a scratch database.
type Options struct {
	// Data holds scripts that load rows, Archive is the path of a pg_dump archive, and Source the URL of a database
	// to copy the rows of. With none of them, rows are made up from Rows and Seed.
	Data            []sqltext.File
	Archive, Source string
	Rows            int
	Seed            uint64
	// Timeout bounds each run of a query; 0 means defaultTimeout.
	Timeout time.Duration
	// Trusted loads the schema as a superuser, with its owners, and prepares every query.
	// It is for the project's own test cases.
	Trusted bool
	// Tuning prepares every query, and not only those that the plan could affect.
	Tuning bool
	// Progress, if set, is told what is being done; total is 0 for work that has no parts.
	Progress func(task string, done, total int)
}

// Lab is a scratch database that holds the user's schema and some data, with queries ready to run on it.
type Lab struct {
	Sandbox  *sandbox.Sandbox
	Database *sandbox.Database
	// Plan is made from the user's inputs and the partitions that only the scratch database has.
	Plan *pipeline.Plan
	// Catalog is the schema before the plan.
	Catalog *catalog.Catalog
	// Subjects are the queries that the plan could affect, reads first.
	Subjects []*Subject
	Data     Data

	cfg     config.Config
	options Options
	queries []*access.Query
	// madeRows counts the made-up rows of each table.
	madeRows map[catalog.Name]int
	// statements build the scratch database's schema.
	statements []sqltext.Statement
}

// Subject is a workload query with the arguments to run it with.
type Subject struct {
	*access.Query
	Calls []measure.Query
	// Unusable says why there are no calls.
	Unusable string

	// checks is set on a query that stands for the server's own lookup on behalf of a foreign key.
	checks *catalog.Constraint
	// bypassesPolicies is set if it could not run under row-level security, and runs without.
	bypassesPolicies bool
}

// Writes reports whether the query changes any table.
func (s *Subject) Writes() bool {
	return slices.ContainsFunc(s.Accesses, func(use *access.Access) bool { return use.Action != access.Read })
}

// Touches reports whether the query names a table, or one of its partitions.
func (s *Subject) Touches(table *catalog.Table) bool {
	return table != nil && slices.ContainsFunc(s.Accesses, func(use *access.Access) bool {
		return use.Table.Root().Name == table.Root().Name
	})
}

// OpenLab loads and fills a database for a plan. Close removes it.
func OpenLab(
	ctx context.Context, server *pgserver.Server, cfg config.Config, plan *pipeline.Plan, options Options,
) (*Lab, error) {
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	box, err := sandbox.Open(ctx, server, sandbox.Options{Trusted: options.Trusted, Catalog: plan.Catalog})
	if err != nil {
		return nil, err
	}
	lab := &Lab{Sandbox: box, Plan: plan, cfg: cfg, options: options}
	for _, stage := range []func(context.Context) error{lab.loadSchema, lab.loadData, lab.prepareCalls} {
		if err := stage(ctx); err != nil {
			return nil, errors.Join(err, lab.Close(ctx))
		}
	}
	return lab, nil
}

// Close drops the lab's databases.
func (l *Lab) Close(ctx context.Context) error { return l.Sandbox.Close(ctx) }

func (l *Lab) loadSchema(ctx context.Context) (err error) {
	l.options.Progress("loading the schema", 0, 0)
	if l.Catalog, _, err = l.Plan.Inputs.Catalog(); err != nil {
		return err
	}
	// The queries show which tables an IMPORT FOREIGN SCHEMA brings.
	l.queries, _ = access.Analyze(l.Catalog, l.Plan.Inputs.Workload.Queries)
	l.statements = slices.Concat(expandImports(l.Plan.Inputs.With().Schema, l.Catalog), workerSetup(l.Plan))
	if l.Database, err = l.Sandbox.Load(ctx, l.statements); err != nil {
		return err
	}
	partitions, err := runtimePartitions(ctx, l.Database, l.Catalog)
	if err != nil {
		return err
	}
	if len(partitions) > 0 {
		replay.Apply(l.Catalog, partitions)
		l.statements = append(l.statements, partitions...)
		if l.Plan, err = l.Plan.Inputs.With(partitions...).Plan(l.cfg); err != nil {
			return err
		}
	}
	for _, query := range l.queries {
		if subject := (&Subject{Query: query}); l.options.Trusted || l.options.Tuning || l.concerns(subject) {
			l.Subjects = append(l.Subjects, subject)
		}
	}
	l.Subjects = slices.Concat(
		l.keyCheckSubjects(),
		slices.DeleteFunc(slices.Clone(l.Subjects), (*Subject).Writes),
		slices.DeleteFunc(slices.Clone(l.Subjects), func(s *Subject) bool { return !s.Writes() }))
	return nil
}

// concerns reports whether some finding could change how a query runs.
func (l *Lab) concerns(subject *Subject) bool {
	return slices.ContainsFunc(l.Plan.Findings, func(finding pipeline.Finding) bool {
		return Measurable(finding) && l.affects(finding, subject)
	})
}

func (l *Lab) affects(finding pipeline.Finding, subject *Subject) bool {
	if subject.checks != nil {
		return needs(finding).ForeignKeyChecks && finding.TableName == subject.checks.Table.Name
	}
	if _, serves := Served(finding, subject); serves || len(finding.Steps) == 0 {
		return serves
	}
	table := l.Catalog.Table(finding.TableName)
	if table == nil {
		return false
	}
	return subject.Touches(table) || slices.ContainsFunc(subject.Accesses, func(use *access.Access) bool {
		sameServer := table.Server != nil && use.Table.Server == table.Server
		refers := func(c *catalog.Constraint) bool { return c.References == use.Table }
		return sameServer || use.Action == access.Delete && slices.ContainsFunc(table.Constraints, refers)
	})
}

// Served returns a finding's entry for a query.
func Served(finding pipeline.Finding, subject *Subject) (pipeline.Query, bool) {
	for _, query := range finding.Queries {
		if query.Analysis.Query == subject.Query.Query {
			return query, true
		}
	}
	return pipeline.Query{}, false
}

// Measurable is false for advice that comes with neither steps nor a rewrite.
func Measurable(finding pipeline.Finding) bool {
	return len(finding.Steps) > 0 || slices.ContainsFunc(finding.Queries, func(query pipeline.Query) bool {
		return query.RewriteSQL != ""
	})
}

// Session connects with the query timeout, and with one process per query so that all its work is counted.
func (l *Lab) Session(ctx context.Context, database *sandbox.Database) (*pgx.Conn, error) {
	conn, err := database.Session(ctx)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET statement_timeout = %d; SET max_parallel_workers_per_gather = 0;
		SET jit = off; SET synchronize_seqscans = off`, max(1, l.options.Timeout.Milliseconds())))
	return conn, err
}

func (l *Lab) prepareCalls(ctx context.Context) error {
	// Statements that lock rows go in one group, so that none waits for another.
	groups := [][]*Subject{nil}
	for _, subject := range l.Subjects {
		if subject.Writes() ||
			slices.ContainsFunc(subject.Accesses, func(use *access.Access) bool { return use.Locks }) {
			groups[0] = append(groups[0], subject)
		} else {
			groups = append(groups, []*Subject{subject})
		}
	}
	l.options.Progress("choosing arguments", 0, 0)
	connect := func(ctx context.Context) (*pgx.Conn, error) { return l.Session(ctx, l.Database) }
	err := share(ctx, connect, groups, func(conn *pgx.Conn, group []*Subject) (err error) {
		for _, subject := range group {
			if subject.Calls, err = synth.Calls(ctx, conn, subject.Query, l.options.madeUp()); conn.IsClosed() {
				return fmt.Errorf("%s: %w", subject.Position, cmp.Or(ctx.Err(), err, errors.New("the session ended")))
			}
			if err != nil {
				subject.Unusable = measure.Discreet(err)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return l.applyPolicies(ctx)
}

// NotRun lists the workload's queries that could not run.
func (l *Lab) NotRun() []sqltext.Skipped {
	skipped := []sqltext.Skipped{}
	for _, subject := range l.Subjects {
		if subject.Unusable != "" && subject.checks == nil {
			skipped = append(skipped, sqltext.Skipped{Position: subject.Position, Reason: subject.Unusable})
		}
	}
	return skipped
}

// Timeout bounds each run of a query.
func (l *Lab) Timeout() time.Duration { return l.options.Timeout }

// Later returns the inputs of a later run, once the findings that are not held have been merged.
func Later(plan *pipeline.Plan) *pipeline.Inputs {
	var files []sqltext.File
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			if !finding.Held {
				files = append(files, sqltext.File{Path: finding.ID, Text: step.Up})
			}
		}
	}
	return plan.Inputs.With(sqltext.Schema(files...)...)
}
