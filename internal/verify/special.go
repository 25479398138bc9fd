package verify

import (
	"context"
	_ "embed"
	"slices"

	"schemagen/analyzer/source"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/sandbox"
)

// Two patterns show their worth only under conditions that a fresh migration does not bring about.
const (
	bitmapPattern    = "parallel-bitmap"
	partitionPattern = "range-partition"
)

var (
	//go:embed sql/age-rows.sql
	ageRows string
	//go:embed sql/age-partitions.sql
	agePartitions string
)

// workerSetup is what an operator runs to give the bitmap functions their workers.
func workerSetup(plan *pipeline.Plan) []source.Statement {
	if plan.Dialect == pipeline.Yugabyte || !slices.ContainsFunc(plan.Findings, func(f pipeline.Finding) bool { return f.Pattern == bitmapPattern }) {
		return nil
	}
	return source.Schema(source.File{Path: "bitmap workers", Text: `CREATE EXTENSION IF NOT EXISTS dblink;
		CREATE SERVER IF NOT EXISTS schemagen_workers FOREIGN DATA WRAPPER dblink_fdw`})
}

// checkWorkers compares a rewrite's answer again with workers forced on. Measurements leave them
// off, as they do the server's own parallel workers.
func (t *trial) checkWorkers(ctx context.Context, c *candidate, p *pair) error {
	return measure.RolledBack(ctx, t.afterConn, func() error {
		if _, err := t.afterConn.Exec(ctx, "SET LOCAL max_parallel_workers_per_gather = 2; SET LOCAL min_parallel_table_scan_size = 0"); err != nil {
			return err
		}
		same, err := CompareAnswers(ctx, p.subject, p.before.Run, p.after.Run)
		if same.Difference != "" {
			c.decide(Failed, "with workers, the rewrite of "+label(p.subject)+" does not give the same answer: "+same.Difference)
		}
		return t.lost(err)
	})
}

// converts reports whether a finding turns a plain table into a partitioned one.
func (t *trial) converts(c *candidate) bool {
	table := t.Catalog.Table(c.TableName)
	return c.applied && c.Pattern == partitionPattern && table != nil && table.PartitionKey == nil
}

// addsPartitions reports whether a finding gives a partitioned table more partitions.
func (t *trial) addsPartitions(c *candidate) bool {
	return c.Pattern == partitionPattern && slices.ContainsFunc(c.is.Without(c.was), func(o measure.Object) bool { return o.Kind == "table" })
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
	var key string
	err = conn.QueryRow(ctx, `SELECT attname FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = $1::text::regclass`, c.TableName.SQL()).Scan(&key)
	_ = conn.Close(ctx)
	for database, script := range map[*sandbox.Database]string{aged.before: ageRows, aged.after: ageRows + agePartitions} {
		if err == nil {
			err = runOnTable(ctx, database, script, c.TableName.SQL(), key)
		}
	}
	if err != nil {
		c.decide(NotChecked, "its partitions could not be aged: "+measure.Message(err))
		return ctx.Err()
	}
	err = aged.measure(ctx)
	t.slower = append(t.slower, aged.slower...)
	if c.Verdict == Proven {
		c.Why = "measured as it will be once the old table has aged out"
	}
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
