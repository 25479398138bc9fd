// Package advice explains the queries that no index can serve until they change, and that have no exact rewrite.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
)

const (
	// patternID is the pattern that reports this advice.
	patternID = "covering-index"
	// manyRows is the size from which a scan, or the rows that OFFSET skips, cost more than a lookup.
	manyRows = 1000
	// rowMS is the time to test one row.
	rowMS = 0.0001
)

// Find returns one piece of advice for each fault on each column, with the queries that have it.
func Find(in *pattern.Input) []pattern.Finding {
	type key struct {
		table   catalog.Name
		subject string
	}
	var findings []pattern.Finding
	position := map[key]int{}
	for _, q := range in.Queries {
		if q.Ignores(patternID) {
			continue
		}
		for _, finding := range adviceFor(in, q) {
			i, known := position[key{finding.Table, finding.Subject}]
			switch {
			case !known:
				position[key{finding.Table, finding.Subject}] = len(findings)
				findings = append(findings, finding)
			case findings[i].Queries[len(findings[i].Queries)-1].Query != q:
				findings[i].Queries = append(findings[i].Queries, finding.Queries...)
				findings[i].Benefit += finding.Benefit
			}
		}
	}
	slices.SortFunc(findings, func(a, b pattern.Finding) int {
		return cmp.Or(cmp.Compare(a.Table.String(), b.Table.String()), cmp.Compare(a.Subject, b.Subject))
	})
	return findings
}

func adviceFor(in *pattern.Input, q *access.Query) []pattern.Finding {
	var findings []pattern.Finding
	for _, a := range q.Accesses {
		if len(a.Obstacles) == 0 && a.Block.Offset == nil {
			continue
		}
		rows := in.Sizes.Of(a.Table).Rows
		if rows < manyRows || a.Table.Kind == catalog.ForeignTable || a.GivesUniqueKey() {
			continue
		}
		// A filter beside an equality only tests the rows that the equality leaves.
		if hasEquality(a) {
			rows /= 100
		}
		add := func(finding pattern.Finding) {
			finding.Table, finding.Benefit = a.Table.Name, cmp.Or(q.TotalMS, rows*rowMS*q.Calls)
			finding.Queries = []pattern.Served{{Query: q}}
			findings = append(findings, finding)
		}
		for _, o := range a.Obstacles {
			add(explain(a.Table, o))
		}
		if skipsManyRows(q, a) {
			add(deepOffset(a))
		}
	}
	return findings
}

func hasEquality(a *access.Access) bool {
	return slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
		return !c.Optional && (c.Test == access.Equal || c.Test == access.In) && c.Operand.Indexable &&
			c.Values[0].Kind != access.Constant
	})
}

func explain(table *catalog.Table, o access.Obstacle) pattern.Finding {
	message, reason := o.Explain(table)
	indexed := slices.ContainsFunc(table.Indexes, func(index *catalog.Index) bool { return index.HasKey(o.Column) })
	if !indexed && o.Kind != access.OpenExpression {
		reason += " No index has the column yet: plan again once the query is changed."
	}
	return pattern.Finding{
		Subject: string(o.Kind) + " " + o.Column, Message: message + ", in " + table.Name.String(), Reason: reason,
	}
}

// skipsManyRows is true for the first table of a query whose OFFSET is known to be large, or is
// a parameter that no filter limits.
func skipsManyRows(q *access.Query, a *access.Access) bool {
	offset := a.Block.Offset
	leads := len(a.Order) > 0 || !a.Block.Sorted && a == a.Block.Accesses[0]
	if offset == nil || !leads || a.Block.Aggregates {
		return false
	}
	deep := func(text string) bool {
		rows, err := strconv.ParseFloat(strings.Trim(text, "' "), 64)
		return err == nil && rows >= manyRows
	}
	if offset.Parameter == 0 {
		return deep(offset.Text)
	}
	return !slices.ContainsFunc(a.Block.Accesses, narrowed) || slices.ContainsFunc(q.Args, func(args []string) bool {
		return offset.Parameter <= len(args) && deep(args[offset.Parameter-1])
	})
}

func narrowed(a *access.Access) bool {
	return slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
		return (c.Test == access.Equal || c.Test == access.In) && !c.Optional && c.Predicate == "" &&
			c.Values[0].Kind != access.Joined
	})
}

func deepOffset(a *access.Access) pattern.Finding {
	keys := "a unique sort key"
	if len(a.Order) > 0 && a.Order[0].Column != "" {
		keys = quote.Ident(a.Order[0].Column) + ", with a unique tie-breaker if it repeats"
	}
	return pattern.Finding{
		Subject: "offset",
		Message: "Page through " + a.Table.Name.String() + " by key instead of OFFSET",
		Reason: fmt.Sprintf("OFFSET reads every row that it skips, so deep pages are slow under any index. "+
			"Order by %s, and ask for the rows after the last one shown. "+
			"That takes other parameters, so there is no rewrite.", keys),
	}
}
