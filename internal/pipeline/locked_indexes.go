package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

var rowsOf = map[pattern.Basis]string{
	pattern.Measured: "real rows", pattern.Statistics: "rows made up from the statistics",
	pattern.Assumed: "made-up rows",
}

// indexes returns a finding for each of a pattern's locked indexes that is still wanted and not yet built.
func (c *choices) indexes(in *pattern.Input, patternID string) []pattern.Finding {
	var findings []pattern.Finding
	for _, index := range c.Indexes {
		if index.Pattern != patternID || c.tables[index.Table] == nil {
			continue
		}
		table, spec := in.Catalog.Table(c.tables[index.Table].Name), index.Spec()
		var served []pattern.Served
		for _, q := range in.Queries {
			if entry, settled := c.settled[q.AsWritten()]; settled && slices.Contains(index.Serves, entry.Fingerprint) {
				served = append(served, pattern.Served{Query: q})
			}
		}
		if table == nil || len(served) == 0 || hasIndex(in.Catalog, table, spec) {
			continue
		}
		body, err := c.renderer.templates.IndexBody(spec)
		if err != nil || !isOneStatement("CREATE INDEX ON t "+body) {
			c.stale = lists.With(c.stale, "an index of "+index.Table+" is not valid SQL")
			continue
		}
		build := in.BuildIndex(table, spec)
		f := pattern.Finding{
			Table: table.Name, Subject: body, Title: "add " + build.Name, Message: "Index " + index.Table + " " + body,
			Reason:  "The plan had this index when tune ran, and tune could not measure it.",
			Cost:    indexCost(in, table, index, body),
			Hazards: index.Hazards, Queries: served,
		}
		for _, name := range index.Extensions {
			if in.Catalog.Extension(name) == nil {
				f.Changes = append(f.Changes, templates.Extension{Name: name})
			}
		}
		if f.Changes = append(f.Changes, build); index.Speedup > 0 {
			best := slices.MaxFunc(served, func(a, b pattern.Served) int {
				return cmp.Compare(c.settled[a.Query.AsWritten()].Speedup, c.settled[b.Query.AsWritten()].Speedup)
			}).Query
			f.Reason = fmt.Sprintf("Chosen by tune on %s. With the fixes in %s, %s does %gx less work.",
				rowsOf[c.Basis], lock.FileName, cmp.Or(best.Name, "the query"), index.Speedup)
			f.Benefit = best.Calls * index.Speedup
		}
		findings = append(findings, c.measured(f, index.Speedup))
	}
	return findings
}

func isOneStatement(sql string) bool {
	statements := sqltext.Schema(sqltext.File{Text: sql})
	return len(statements) == 1 && statements[0].Err == nil && statements[0].Text == sql
}

func indexCost(in *pattern.Input, table *catalog.Table, index lock.Index, body string) string {
	cost := "Each insert of a row that it covers also writes to the index."
	if index.Size != "" {
		cost = fmt.Sprintf("It took %s on those rows. %s", index.Size, cost)
	}
	var updated []string
	for _, q := range in.Queries {
		for _, use := range q.Accesses {
			if use.Action == access.Update && use.Table.Root() == table.Root() && CanBeHOT(table, use.Writes) {
				updated = lists.With(updated, ColumnsIn(body, use.Writes)...)
			}
		}
	}
	if len(updated) > 0 {
		cost += " Updates of " + english.WordSeries(updated, "and") + " will no longer be HOT."
	}
	return cost
}

// ColumnsIn returns those of some columns that a piece of SQL names.
func ColumnsIn(sql string, columns []string) []string {
	var named []string
	for _, token := range sqltext.Tokens(sql) {
		if token.IsName() && slices.Contains(columns, token.Name()) {
			named = lists.With(named, token.Name())
		}
	}
	return named
}

// CanBeHOT reports whether no index of a table holds or tests one of the columns that an update sets.
func CanBeHOT(table *catalog.Table, written []string) bool {
	isWritten := func(column string) bool { return slices.Contains(written, column) }
	return !slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool {
		return slices.ContainsFunc(index.Include, isWritten) || len(ColumnsIn(index.Predicate.SQL(), written)) > 0 ||
			slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
				return slices.ContainsFunc(access.KeyOperand(table, key).Columns, isWritten)
			})
	})
}

// hasIndex reports whether a table, or each part of it that holds rows, has an index. A dump spells expressions
// in its own way, so they are compared in canonical form.
func hasIndex(schema *catalog.Catalog, table *catalog.Table, spec templates.Index) bool {
	var wanted []access.Condition
	if spec.Predicate != "" {
		file := sqltext.File{Text: "SELECT FROM " + table.Name.SQL() + " WHERE " + spec.Predicate}
		if queries, _ := access.Analyze(schema, workload.Parse(file).Queries); len(queries) == 1 {
			for _, use := range queries[0].Accesses {
				wanted = append(wanted, use.Conditions...)
			}
		}
	}
	same := func(index *catalog.Index) bool {
		sameKey := func(key catalog.IndexKey, other templates.IndexKey) bool {
			operand := access.KeyOperand(index.Table, key)
			return operand.Column == other.Column && operand.Expression == other.Expression &&
				key.Descending == other.Descending && key.NullsFirst == other.NullsFirst &&
				unqualified(key.Opclass) == unqualified(other.Opclass)
		}
		return !index.Invalid && cmp.Or(index.Method, "btree") == cmp.Or(spec.Method, "btree") &&
			slices.EqualFunc(index.Keys, spec.Keys, sameKey) && slices.Equal(index.Include, spec.Include) &&
			(index.Predicate == nil) == (spec.Predicate == "") && (index.Predicate == nil ||
			slices.Equal(predicates(access.Conditions(index.Table, index.Predicate)), predicates(wanted)))
	}
	has := func(part *catalog.Table) bool { return slices.ContainsFunc(part.Indexes, same) }
	leaves := pattern.LocalLeaves(table)
	return has(table) || len(leaves) > 0 && lists.All(leaves, has)
}

func unqualified(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func predicates(conditions []access.Condition) []string {
	var texts []string
	for _, condition := range conditions {
		if !condition.FromPolicy && !condition.Implied && condition.Predicate != "" {
			texts = lists.With(texts, condition.Predicate)
		}
	}
	slices.Sort(texts)
	return texts
}
