package verify

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
	"schemagen/patterns"
	"schemagen/patterns/pattern"
)

// needs returns what a finding's pattern asks of verify.
func needs(finding pipeline.Finding) pattern.Verification {
	p, _ := patterns.Lookup(finding.Pattern) // An unknown pattern asks for nothing.
	return p.Verify
}

var (
	//go:embed sql/age-rows.sql
	ageRows string
	//go:embed sql/age-partitions.sql
	agePartitions string
)

// keyCheckSubjects returns the lookups that foreign keys make in the tables that get an index for one.
// A delete reaches such a lookup only if the deleted row has descendants all the way down.
func (l *Lab) keyCheckSubjects() []*Subject {
	var subjects []*Subject
	for _, table := range l.Catalog.Tables() {
		indexesKeys := func(f pipeline.Finding) bool { return f.TableName == table.Name && needs(f).ForeignKeyChecks }
		if l.options.Tuning || !slices.ContainsFunc(l.Plan.Findings, indexesKeys) {
			continue
		}
		for _, key := range table.Constraints {
			if key.Kind != catalog.ForeignKey {
				continue
			}
			var equalities []string
			for i, column := range key.Columns {
				equalities = append(equalities, fmt.Sprintf("%s = $%d", quote.Ident(column), i+1))
			}
			lookup := sqltext.File{Text: "SELECT ROW(t.*) IS NULL FROM " + table.Name.SQL() + " t WHERE " +
				strings.Join(equalities, " AND ")}
			queries, _ := access.Analyze(l.Catalog, workload.Parse(lookup).Queries)
			for _, query := range queries {
				query.Name, query.Position = "check of "+key.Name, table.Position
				subjects = append(subjects, &Subject{Query: query, checks: key})
			}
		}
	}
	return subjects
}

func (t *trial) keyChecks(c *candidate) []*pair {
	var pairs []*pair
	for _, subject := range t.Subjects {
		if subject.checks != nil && t.affects(c.Finding, subject) {
			pairs = append(pairs, t.pairs[subject]...)
		}
	}
	return pairs
}

// workerSetup is what an operator runs to give the bitmap functions their workers.
func workerSetup(plan *pipeline.Plan) []sqltext.Statement {
	if !slices.ContainsFunc(plan.Findings, func(f pipeline.Finding) bool { return needs(f).Workers && Measurable(f) }) {
		return nil
	}
	return sqltext.Schema(sqltext.File{Path: "bitmap workers", Text: `CREATE EXTENSION IF NOT EXISTS dblink;
		CREATE SERVER IF NOT EXISTS schemagen_workers FOREIGN DATA WRAPPER dblink_fdw`})
}

// checkWorkers compares a rewrite's answer again with workers forced on. Measurements leave them
// off, as they do the server's own parallel workers.
func (t *trial) checkWorkers(ctx context.Context, c *candidate, p *pair) error {
	return measure.RolledBack(ctx, t.afterConn, func() error {
		if _, err := t.afterConn.Exec(ctx,
			"SET LOCAL max_parallel_workers_per_gather = 2; SET LOCAL min_parallel_table_scan_size = 0"); err != nil {
			return err
		}
		same, err := CompareAnswers(ctx, p.subject, p.before.Run, p.after.Run)
		if same.Difference != "" {
			c.decide(Failed, "with workers, the rewrite of "+label(p.subject)+
				" does not give the same answer: "+same.Difference)
		}
		return t.lost(err)
	})
}

// converts reports whether a finding turns a plain table into a partitioned one.
func (t *trial) converts(c *candidate) bool {
	table := t.Catalog.Table(c.TableName)
	return c.applied && needs(c.Finding).Partitions && table != nil && table.PartitionKey == nil
}

// addsPartitions reports whether a finding gives a partitioned table more partitions.
func (t *trial) addsPartitions(c *candidate) bool {
	return needs(c.Finding).Partitions &&
		slices.ContainsFunc(c.is.Without(c.was), func(o measure.Object) bool { return o.Kind == "table" })
}

// measureAged judges a conversion as it will be once the old table has aged out. Just after it,
// all rows are still in the first partition, and nothing is faster yet.
func (t *trial) measureAged(ctx context.Context, c *candidate) (err error) {
	t.options.Progress("ageing partitions", 0, 0)
	aged := &trial{Lab: t.Lab, candidates: []*candidate{c}, aged: true}
	if aged.before, err = t.before.Clone(ctx); err != nil {
		return err
	}
	if aged.after, err = t.after.Clone(ctx); err != nil {
		return err
	}
	conn, err := aged.after.Session(ctx)
	if err != nil {
		return err
	}
	table, key := pgx.Identifier{c.TableName.Schema, c.TableName.Name}.Sanitize(), ""
	err = conn.QueryRow(ctx,
		`SELECT attname FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = $1::text::regclass`, table).Scan(&key)
	// The partitions get no credit for the indexes that come with them.
	for _, other := range t.candidates {
		if err == nil {
			err = dropIndexes(ctx, conn, other.indexes())
		}
	}
	_ = conn.Close(ctx)
	scripts := map[*sandbox.Database]string{aged.before: ageRows, aged.after: ageRows + agePartitions}
	for database, script := range scripts {
		if err == nil {
			err = runOnTable(ctx, database, script, table, key)
		}
	}
	if err != nil {
		c.decide(NotChecked, "its partitions could not be aged: "+measure.Message(err))
		return ctx.Err()
	}
	c.note("measured as it will be once the old table has aged out")
	err = aged.measure(ctx)
	t.slower = append(t.slower, aged.slower...)
	return err
}

func runOnTable(ctx context.Context, database *sandbox.Database, script, table, key string) error {
	conn, err := database.BulkSession(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `SELECT set_config('schemagen.table', $1, false), set_config('schemagen.key', $2, false),
		set_config('timezone', 'UTC', false)`, table, key)
	if err == nil {
		_, err = conn.Exec(ctx, script)
	}
	return err
}
