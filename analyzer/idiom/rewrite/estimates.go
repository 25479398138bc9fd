package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// These rules change nothing but what the planner can work out about a query.

// recursiveList is for an IN over a recursive CTE. The planner guesses 100 rows or more for that, multiplies them by
// the mean rows of a value, and may then read the whole table. It costs an array as ten lookups.
func recursiveList(b *block) {
	for _, c := range b.conditions {
		column, inner := b.listedBy(c.Expr)
		if inner == nil || c.Form != resolve.Any || column.Declaration() == nil || !c.filtersRows() ||
			len(inner.items) != 1 || !isRecursive(inner.items[0].Relation) || !b.repeats(c.node) {
			continue
		}
		table, needs := column.Relation.Table, b.needs(column)
		// With statistics, planner-statistics corrects the mean where that is needed.
		_, most := b.rowsPerValue(table, []string{column.Name})
		b.offer(Change{
			Rule: "recursive-list", Table: table, Needs: needs,
			Message: "Look up " + column.Name + " by an array of the recursive query's rows",
			Reason: "The planner cannot tell how many rows a recursive query gives, and may read all of " +
				table.Name.Name + " to join them. With an array it uses the index.",
			Doubtful: most > 0 || table.IsUnique(column.Name) || b.breadthOf(column.Relation) == oneRow ||
				!startsFromInput(inner.items[0].Query) || !lists.All(needs, Need.Met),
		}, func(e *editor) {
			e.Replace(c.node, e.column(column)+" = ANY (ARRAY("+e.listOf(c.Expr, inner)+"))")
		})
	}
}

// startsFromInput reports whether a recursive query walks from given rows, and not through a whole table.
func startsFromInput(recursive *pg.SelectStmt) bool {
	return tree.Contains(tree.SelectNode(recursive.Larg), func(node *pg.Node) bool { return node.GetParamRef() != nil })
}

// alwaysTrue removes "P OR x IS NULL" from WHERE, where P is in the ON of the left join that x comes from.
// A matched row passes by P, and any other by its null. The planner does not see that, and expects almost no rows.
func alwaysTrue(b *block) {
	for _, c := range b.inWhere() {
		arms := terms(c.Expr, resolve.Or)
		if !b.chain || !b.steady || len(arms) < 2 || len(c.items) != 1 || !c.items[0].left || !c.items[0].isTable() {
			continue
		}
		it := c.items[0]
		isInOn := func(arm *resolve.Expr) bool {
			return slices.ContainsFunc(b.conditions, func(on *condition) bool {
				return on.on == it && resolve.Same(on.Expr, arm)
			})
		}
		testsNull := func(arm *resolve.Expr) bool { return arm.Is(resolve.Test, "IS NULL") && it.has(arm.Args[0]) }
		if !slices.ContainsFunc(arms, isInOn) || !slices.ContainsFunc(arms, testsNull) {
			continue
		}
		b.offer(Change{
			Rule: "always-true", Table: b.items[0].Table, Doubtful: b.breadth() == oneRow,
			Message: "Drop the filter on " + it.name + " that every row passes",
			Reason: "The LEFT JOIN's own condition already ensures it. The planner does not see that, expects almost " +
				"no rows, and so sorts or joins all of them instead of using an index.",
		}, func(e *editor) { e.remove([]*condition{c}) })
	}
}
