package rewrite

import (
	"slices"

	"schemagen/analyzer/resolve"
)

// These rules add a condition that the query implies, and that search-index then gives a GIN index.

// joinByArray is for a join on "id = ANY (members)" that starts from a few ids.
func joinByArray(b *block) {
	for _, c := range b.conditions {
		if !c.Is(resolve.Any, "=") || len(c.items) != 2 {
			continue
		}
		value, array := c.Args[0], c.Args[1]
		it, other := b.itemOf(array.Relation), b.itemOf(value.Relation)
		if array.Declaration() == nil || value.Form != resolve.Column || it == nil || other == nil ||
			!array.Type.Array || !value.Type.SameBase(array.Type.Element()) || value.Type.Defined != nil ||
			array.Type.Defined != nil ||
			!sameEquality(value, value) || collation(array) != "" || b.testsWith(array, "@>") {
			continue
		}
		b.offer(Change{
			Rule: "join-by-array", Table: it.Table,
			Message: "Search " + array.Name + " with @> as well as = ANY",
			Reason: "No index on " + array.Name + " serves = ANY, so the join reads all of " + it.Table.Name.Name +
				". A GIN index serves @>.",
			Doubtful: b.breadthOf(other.Relation) >= min(someRows, b.breadthOf(it.Relation)),
		}, func(e *editor) {
			e.Replace(c.node, e.Text(c.node)+" AND "+e.column(array)+" @> ARRAY["+e.column(value)+"]")
		})
	}
}

// citextPattern is for LIKE on citext, which is ILIKE on text but has no operator class.
func citextPattern(b *block) {
	for _, c := range b.conditions {
		if !c.Is(resolve.Operator, "~~", "~~*") || len(c.items) != 1 || !b.repeats(c.node) {
			continue
		}
		column, pattern := c.Args[0], c.Args[1]
		if column.Declaration() == nil || !column.Type.Is("citext") || !b.fixed(pattern) || pattern.Node == nil ||
			pattern.HasForm(resolve.Subquery) || b.testsWith(column, "~~*") {
			continue
		}
		b.offer(Change{
			Rule: "citext-pattern", Table: column.Relation.Table, Doubtful: b.breadth() < someRows || !b.HasHeap(),
			Message: "Search " + column.Name + " as text as well",
			Reason: "No index serves LIKE on citext. ILIKE on " + column.Name + "::text finds the same rows, " +
				"and a trigram index serves it.",
		}, func(e *editor) {
			e.Replace(c.node, e.Text(c.node)+" AND "+e.column(column)+"::text ILIKE "+e.Text(pattern.Node)+"::text")
		})
	}
}

// testsWith reports whether the block has the condition that one of those rules adds.
func (b *block) testsWith(column *resolve.Expr, operator string) bool {
	return slices.ContainsFunc(b.conditions, func(c *condition) bool {
		return c.Is(resolve.Operator, operator) && c.Args[0].Uncast() == column && !c.Args[0].Type.Is("citext")
	})
}
