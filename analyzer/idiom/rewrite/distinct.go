package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// ignoresDuplicates reports whether the block gives the same result however often each row of its FROM repeats.
func (b *block) ignoresDuplicates() bool {
	l := b.level
	calls := b.aggregateCalls()
	return l.ReadsAllRows() && len(l.Windows) == 0 && len(calls) == len(l.Aggregates) &&
		lists.All(calls, func(node *pg.Node) bool {
			return node.GetFuncCall().GetAggDistinct() ||
				slices.Contains([]string{"min", "max"}, tree.FunctionName(node))
		})
}

// distinctJoin is for a join that only filters, and whose duplicates DISTINCT or GROUP BY then removes.
func distinctJoin(b *block) {
	if !b.isPlainSelect() || !b.ignoresDuplicates() {
		return
	}
	r, ok := b.reduceTo(b.itemsIn(b.results()...))
	if !ok {
		return
	}
	multiplying := without(b.items, r.kept...)
	for _, it := range r.kept {
		multiplying = without(multiplying, b.determined(it)...)
	}
	unique := b.givesUniqueRows(r.kept)
	change := Change{
		Rule: "distinct-join", Table: b.largest(relationsOf(multiplying)),
		Message: "Test for a match with EXISTS instead of joining and removing duplicates",
		Reason: "The join gives a row for every match, and all but one are then removed. " +
			"EXISTS stops at the first match.",
		Doubtful: b.breadthOfJoin(b.level, relationsOf(r.kept)...) < someRows && (!unique || !b.takesPage()) ||
			!unique && b.breadth() < someRows,
	}
	if len(multiplying) == 0 {
		if !unique || len(b.level.Distinct) == 0 {
			return
		}
		change = Change{
			Rule: "distinct-join", Table: b.largest(relationsOf(r.kept)),
			Message: "Leave out a DISTINCT that removes nothing",
			Reason: "A unique key already keeps the rows apart. " +
				"DISTINCT makes the server sort all of them before the LIMIT.",
			Doubtful: b.level.Limit == nil || b.breadth() < someRows,
		}
	}
	b.offer(change, func(e *editor) {
		if len(multiplying) > 0 {
			e.reduce(r)
		}
		if unique {
			e.RemoveClauses(b.sel, edit.Distinct, edit.GroupBy)
		}
	})
}

// givesUniqueRows reports whether DISTINCT and GROUP BY would merge no rows, if FROM had just these items.
func (b *block) givesUniqueRows(items []*item) bool {
	l := b.level
	return len(l.Aggregates) == 0 && l.Having == nil && slices.ContainsFunc(items, func(it *item) bool {
		key := b.key(it)
		return key != nil && !it.left && subset(items, b.determinedAmong(it, items)) &&
			(len(l.Distinct) == 0 || subset(key, l.Distinct)) && (len(l.Group) == 0 || subset(key, l.Group))
	})
}

// joinedDistinct is for a join to a subquery that lists distinct values, and so only filters.
func joinedDistinct(b *block) {
	if !b.isPlainSelect() {
		return
	}
	for _, it := range without(b.items, b.itemsIn(b.results()...)...) {
		inner := b.blockOf(it.node.GetRangeSubselect().GetSubquery().GetSelectStmt())
		others := without(b.items, it)
		if inner == nil || it.left || !inner.isSearchable() || !inner.removesDuplicates() ||
			inner.level.Having != nil ||
			!inner.keepsValuesApart() || !b.matchesOneRow(it, others) {
			continue
		}
		r, ok := b.reduceTo(others)
		need, indexable := inner.need(inner.outputExprs())
		if !ok || !indexable {
			continue
		}
		b.offer(Change{
			Rule: "joined-distinct", Table: need.Table, Needs: []Need{need},
			Message: "Use EXISTS instead of a join to distinct values",
			Reason: "The server lists all the distinct values, however few rows it joins them to. " +
				"EXISTS looks each row up, and stops at the first match.",
			Doubtful: min(b.breadthOfJoin(b.level, it.Relation), someRows) >= b.breadthOf(it.Relation),
		}, func(e *editor) { e.reduce(r) })
	}
}

// unmatchedJoin turns LEFT JOIN ... WHERE column IS NULL into NOT EXISTS. The planner does that itself only
// where the column is one that the join compares.
func unmatchedJoin(b *block) {
	if !b.chain || !b.steady || b.locks() || b.level.Open() {
		return
	}
	for _, it := range without(b.items, b.itemsIn(b.results()...)...) {
		on := filter(b.conditions, func(c *condition) bool { return c.on == it })
		tests := filter(without(b.conditions, on...), func(c *condition) bool { return c.mentions(it) })
		if !it.left || len(tests) != 1 || tests[0].on != nil || !tests[0].Is(resolve.Test, "IS NULL") ||
			!it.has(tests[0].Args[0]) || it.readsSiblings(b.items...) ||
			slices.ContainsFunc(b.items, func(other *item) bool { return other.readsSiblings(it) }) {
			continue
		}
		column := tests[0].Args[0]
		joined := slices.ContainsFunc(on, func(c *condition) bool { return rejectsNull(c.Expr, column) })
		inner := b.blockOf(it.node.GetRangeSubselect().GetSubquery().GetSelectStmt())
		listsValues := inner != nil && inner.isSearchable() && inner.removesDuplicates()
		if joined && !listsValues || !joined &&
			(!b.storedNotNull(column) || column.Type.Family() == catalog.OtherFamily) {
			continue
		}
		b.offer(Change{
			Rule: "unmatched-join", Table: b.largest(relationsOf([]*item{it})),
			Message: "Use NOT EXISTS instead of LEFT JOIN and IS NULL",
			Reason: "The server builds every match and then throws it away, and it misjudges how many rows are left. " +
				"NOT EXISTS is an anti-join, which stops at the first match.",
			Doubtful: b.breadth() == oneRow ||
				!listsValues && b.breadth() < allRows && b.matchesOneRow(it, without(b.items, it)) ||
				listsValues && min(b.breadth(), someRows) >= b.breadthOf(it.Relation),
		}, func(e *editor) {
			e.Replace(tests[0].node, "NOT "+e.existsIn([]*item{it}, e.conditions(on)))
			e.Replace(&pg.Node{Node: &pg.Node_JoinExpr{JoinExpr: it.join}}, e.Text(it.join.Larg))
		})
	}
}
