// Package blockrange proposes BRIN indexes, which are tiny, and as good as a B-tree for a wide range
// of a column whose order the rows are stored in.
package blockrange

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/analyzer/stats"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	pagesPerRange, pageBytes = 32, 8192
	// leastCorrelation is strict, since one stray row widens its whole block range.
	leastCorrelation = 0.9999
	// leastRanges is how many block ranges a query must read, so that the partial ones at its ends add little.
	leastRanges = 8
	// reportShare is the part of a table that a grouped report is taken to read, where its text does not say.
	reportShare = 0.03
	// mostChanges is the share of inserted rows that may since have been moved or deleted.
	mostChanges = 0.0001
	daySeconds  = 86400
)

// Replace turns each B-tree among the findings into a BRIN index, where captured statistics show that to be as good.
func Replace(in *pattern.Input, findings []pattern.Finding) []pattern.Finding {
	var changed map[*catalog.Table]bool
	for i, finding := range findings {
		if len(finding.Changes) != 1 {
			continue
		}
		build, _ := finding.Changes[0].(templates.BuildIndex)
		if build.Method != "" || len(build.Keys) != 1 || build.Predicate != "" || len(build.Include) > 0 {
			continue
		}
		table, column := in.Catalog.Table(finding.Table), build.Keys[0].Column
		if !canIndex(in, table, column) || !isStoredInOrder(in, table, column) {
			continue
		}
		if changed == nil {
			changed = changedTables(in.Queries)
		}
		isWide := func(served pattern.Served) bool { return readsWideRange(in, served.Query, table, column) }
		if !changed[table] && lists.All(finding.Queries, isWide) {
			findings[i] = asBRIN(in, finding, table, column, build.Name)
			findings[i].Reason += fmt.Sprintf(" The rows are stored in the order of %s, so BRIN serves as well "+
				"as a B-tree, at under a hundredth of its size.", column)
		}
	}
	return findings
}

// RunnersUp offers tune a BRIN index for each column with a range filter and no index that starts with it.
func RunnersUp(in *pattern.Input, patternID string) (findings []pattern.Finding) {
	for _, q := range in.Queries {
		for _, a := range q.Accesses {
			for _, c := range a.Conditions {
				column := c.Operand.Column
				if c.Test != access.Range || q.Ignores(patternID) || !canIndex(in, a.Table, column) ||
					slices.ContainsFunc(a.Table.Indexes, func(x *catalog.Index) bool {
						return x.Keys[0].Column == column
					}) {
					continue
				}
				i := slices.IndexFunc(findings, func(f pattern.Finding) bool {
					return f.Table == a.Table.Name && f.Subject == subject(column)
				})
				if i < 0 {
					reason := fmt.Sprintf("%s filters by a range of %s.", cmp.Or(q.Name, "The query"), column)
					finding := pattern.Finding{Table: a.Table.Name, Reason: reason, RunnerUp: true}
					i, findings = len(findings), append(findings, asBRIN(in, finding, a.Table, column, ""))
				}
				findings[i].Queries = lists.With(findings[i].Queries, pattern.Served{Query: q})
			}
		}
	}
	return findings
}

func canIndex(in *pattern.Input, table *catalog.Table, name string) bool {
	column := table.Column(name)
	return column != nil && !column.Virtual && in.HasIndexMethod("brin") && table.Kind == catalog.PlainTable &&
		in.Catalog.Managed(table).Kind == "" && in.Sizes.Of(table).Class != size.Tiny &&
		(column.Type.Family() == catalog.TimeFamily || column.Type.IsInteger())
}

// isStoredInOrder is true when the rows lie in the column's order, and the counters show nothing that would mix them.
func isStoredInOrder(in *pattern.Input, table *catalog.Table, column string) bool {
	figures := in.Stats[table.Name]
	if work := figures.Activity; work != nil && work.Updates-work.HOTUpdates+work.Deletes > mostChanges*figures.Rows {
		return false
	}
	return math.Abs(figures.Columns[column].Correlation) >= leastCorrelation
}

// changedTables holds the tables that the workload updates or deletes from. New rows then fill the gaps, out of order.
func changedTables(queries []*access.Query) map[*catalog.Table]bool {
	changed := map[*catalog.Table]bool{}
	for _, q := range queries {
		for _, a := range q.Accesses {
			changed[a.Table] = changed[a.Table] || a.Action == access.Update || a.Action == access.Delete
		}
	}
	return changed
}

// readsWideRange is true when each of a query's uses of a table reads all the rows of a long range of the column.
// A B-tree does better with an order, with a short range, and when it alone can answer the query.
func readsWideRange(in *pattern.Input, q *access.Query, table *catalog.Table, column string) bool {
	figures := in.Stats[table.Name]
	return lists.All(q.Accesses, func(a *access.Access) bool {
		if a.Table != table {
			return true
		}
		share, bounds := 0.0, 0
		for _, c := range a.Conditions {
			if c.Operand.Column != column {
				continue
			}
			if bounds++; c.Test != access.Range || c.Values[0].Kind == access.Joined {
				return false
			}
			share = shareOfRange(figures, a, c.Operator, c.Values[0])
		}
		return bounds == 1 && a.Block.Aggregates && len(a.Extremes) == 0 && len(a.Reads) > 1 &&
			share*float64(figures.Bytes)/pageBytes >= leastRanges*pagesPerRange
	})
}

// shareOfRange is the share of a table's rows that lie beyond one bound, or 0 if nothing suggests that it is large.
func shareOfRange(figures stats.Table, a *access.Access, operator string, bound access.Value) float64 {
	switch work := figures.Activity; {
	case operator[0] == '<':
	case bound.AgeSeconds > 0 && work != nil && work.Days >= 1:
		return min(1, work.Inserts/work.Days*bound.AgeSeconds/daySeconds/figures.Rows)
	case len(a.Group) > 0 && (!bound.Relative || bound.AgeSeconds >= 7*daySeconds):
		return reportShare
	}
	return 0
}

func subject(column string) string { return "brin " + column }

func asBRIN(in *pattern.Input, finding pattern.Finding, table *catalog.Table, column, name string) pattern.Finding {
	change := in.BuildIndex(table, templates.Index{
		Name: name, Method: "brin", Keys: []templates.IndexKey{{Column: column}},
		// Until a range is summarized, every query reads it.
		Options: fmt.Sprintf("pages_per_range = %d, autosummarize = on", pagesPerRange),
	})
	finding.Subject, finding.Title, finding.Changes = subject(column), "add "+change.Name, []templates.Change{change}
	finding.Message = fmt.Sprintf("Index %s (%s) with BRIN", table.Name, column)
	finding.Cost = fmt.Sprintf("One entry for each %d pages of the table. It gives no order, "+
		"and loses its effect if updates or deletes let the rows get out of order.", pagesPerRange)
	return finding
}
