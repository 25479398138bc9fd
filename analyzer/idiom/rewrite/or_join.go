package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// orInJoin is for a join on "b.x = a.id OR b.y = a.id". It lists each row of b under each of its values,
// which leaves a plain equality that the server can hash.
func orInJoin(b *block) {
	if !b.chain || !b.steady || b.locks() || b.level.Open() {
		return
	}
	for i, it := range b.items {
		for _, c := range b.restrictions(it) {
			columns, value := b.alternatives(c, it)
			// Under a left join, a test in WHERE also sees the rows that found no match.
			if columns == nil || b.fixed(value) || !it.isTable() || it.left && c.on != it || b.sel == nil && i == 0 {
				continue
			}
			b.offer(Change{
				Rule: "or-join", Table: b.largest(b.level.Relations),
				Message: "Join to a UNION ALL instead of joining on an OR",
				Reason: "A join on OR can only run as a nested loop, with several index scans for each row. " +
					"A join on one equality can be hashed or merged.",
				Doubtful: b.breadthOfRows() < allRows,
			}, func(e *editor) {
				key, read := e.NewName("key"), e.readColumns(it)
				var parts []string
				for n, column := range columns {
					// A row with the same value twice matches only once.
					differs := lists.Map(columns[:n], func(earlier *resolve.Expr) string {
						return e.bare(it.name, column.Name) + " IS DISTINCT FROM " + e.bare(it.name, earlier.Name)
					})
					parts = append(parts, "UNION ALL",
						strings.TrimSpace("SELECT "+read+", "+e.bare(it.name, column.Name)+
							" AS "+key+" FROM "+e.Text(it.node)+" "+where(differs...)))
				}
				e.Replace(it.node, nested(parts[1:]...)+" AS "+quote.Ident(it.name))
				e.Replace(c.node, quote.Qualified(it.name, key)+" = "+e.value(value))
				e.spellOutStars(it)
			})
		}
	}
}

// alternatives reads an OR that compares several columns of an item with one value.
func (b *block) alternatives(c *condition, it *item) (columns []*resolve.Expr, value *resolve.Expr) {
	for _, a := range b.arms(c) {
		column, operator, other := compared(a.Expr, it)
		if operator != "=" || value != nil && !resolve.Same(value, other) || !sameEquality(column, other) {
			return nil, nil
		}
		columns, value = lists.With(columns, column), other
	}
	if len(columns) < 2 {
		return nil, nil
	}
	return columns, value
}

// orInExists splits an EXISTS whose link to the query is an OR into one for each arm.
func orInExists(b *block) {
	existsOf := func(node *pg.Node) *block { return b.blockOf(tree.Subquery(node, pg.SubLinkType_EXISTS_SUBLINK)) }
	for _, node := range b.ownNodes(func(node *pg.Node) bool { return existsOf(tree.Negated(node)) != nil }) {
		inner := existsOf(tree.Negated(node))
		if !b.isCondition(node) || !inner.isSearchable() || inner.level.Groups() {
			continue
		}
		for _, c := range inner.inWhere() {
			arms := inner.arms(c)
			if arms == nil || !lists.All(arms, func(a arm) bool { return inner.isLinkedBy(a.Expr, b) }) {
				continue
			}
			b.offer(Change{
				Rule: "or-exists", Table: b.largest(inner.level.Relations), Doubtful: b.breadthOfRows() < allRows,
				Message: "Use one NOT EXISTS for each arm of an OR",
				Reason: "An anti-join on OR can only run as a nested loop. " +
					"Each NOT EXISTS with one equality can be hashed or merged.",
			}, func(e *editor) {
				e.Replace(node, strings.Join(lists.Map(arms, func(a arm) string {
					return "NOT EXISTS " + nested("SELECT 1 FROM "+e.Clause(inner.sel, edit.From),
						where(append(e.conditions(without(inner.inWhere(), c)), e.arm(a))...))
				}), " AND "))
			})
		}
	}
}

// isLinkedBy reports whether a test equates a column of the block with one of the block around it.
func (b *block) isLinkedBy(test *resolve.Expr, outer *block) bool {
	return slices.ContainsFunc(terms(test, resolve.And), func(term *resolve.Expr) bool {
		return slices.ContainsFunc(b.items, func(it *item) bool {
			_, operator, value := compared(term, it)
			return operator == "=" && outer.itemOf(value.Relation) != nil
		})
	})
}
