// Package statistics tells the planner what ANALYZE does not find by itself, where there is evidence
// that a wrong estimate decides a query's plan.
package statistics

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
)

const id = "planner-statistics"

// Pattern proposes statistics objects, distinct counts and statistics targets.
var Pattern = pattern.Pattern{
	ID:      id,
	Summary: "dependent columns, expressions and skewed values get statistics that correct the planner's estimates",
	Verify:  pattern.Verification{Statistics: true},
	Find:    find,
}

// A rule looks at one use of a table. It returns findings without their table and queries.
type rule func(use) []pattern.Finding

var (
	picks     = []rule{keyValuePair, twinColumns, groupsByPeriod, partlyIndexedExpression, typicalRows, fullList}
	runnersUp = []rule{countedDistinct, columnsUsedTogether, eachExpression, eachTarget}
)

func find(in *pattern.Input) []pattern.Finding {
	if !in.HasExtendedStatistics() {
		return nil
	}
	c := collector{Input: in, places: map[subject]int{}, names: map[catalog.Name]bool{}}
	c.apply(picks, false)
	if in.Tuning {
		c.apply(runnersUp, true)
	}
	return c.findings
}

// collector keeps one finding for each subject, with all the queries that need it.
type collector struct {
	*pattern.Input
	findings []pattern.Finding
	places   map[subject]int
	// names are those of the new statistics objects.
	names map[catalog.Name]bool
}

type subject struct {
	table catalog.Name
	text  string
}

func (c *collector) apply(rules []rule, runnerUp bool) {
	for _, q := range c.Queries {
		if q.Ignores(id) || q.Quick() {
			continue
		}
		hasChoice := hasChoiceOfPlan(q)
		for _, a := range q.Accesses {
			if a.Action == access.Insert || !c.canDescribe(a.Table) || slices.Contains(c.Left[q.Query], a.Table.Name) {
				continue
			}
			u := use{Input: c.Input, query: q, Access: a, hasChoice: hasChoice}
			for _, rule := range rules {
				for _, finding := range rule(u) {
					finding.RunnerUp = runnerUp
					c.add(u, finding)
				}
			}
		}
	}
}

// canDescribe leaves out partitioned and inherited tables: the planner estimates each part by
// that part's own statistics, which a new partition would lack.
func (c *collector) canDescribe(t *catalog.Table) bool {
	return t.Kind == catalog.PlainTable && t.PartitionKey == nil && t.PartitionOf == nil && len(t.Heirs) == 0 &&
		len(t.Doubts) == 0 && c.Catalog.Managed(t).Kind == "" && c.Sizes.Of(t).Class != size.Tiny
}

func (c *collector) add(u use, finding pattern.Finding) {
	key, served := subject{u.Table.Name, finding.Subject}, pattern.Served{Query: u.query}
	if i, known := c.places[key]; known {
		if first := &c.findings[i]; first.RunnerUp == finding.RunnerUp &&
			first.Queries[len(first.Queries)-1].Query != u.query {
			first.Queries = append(first.Queries, served)
		}
		return
	}
	finding.Table, finding.Queries = u.Table.Name, []pattern.Served{served}
	c.nameObject(&finding)
	if table := c.Sizes.Of(u.Table); table.Class == size.Small && !finding.RunnerUp {
		finding = finding.HeldAsMarginal(table.Sign)
	}
	c.places[key], c.findings = len(c.findings), append(c.findings, finding)
}
