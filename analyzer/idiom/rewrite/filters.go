package rewrite

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
)

// bareColumn rewrites a filter that hides its column from indexes. analyzer/access knows the exact equivalents.
func bareColumn(b *block) {
	if b != b.blocks[0] {
		return
	}
	for _, a := range b.query.Accesses {
		for _, o := range a.Obstacles {
			// An index is of no use to a filter that stays on this side of a foreign table.
			if len(o.Plain) == 0 || a.Table.Kind == catalog.ForeignTable {
				continue
			}
			// An optional filter gets no index of its own beside one that is always there.
			spare := o.Plain[0].Optional && b.breadthOfAccess(a, true) < allRows
			change := Change{Rule: string(o.Kind), Table: a.Table, Doubtful: a.GivesUniqueKey() || spare}
			change.Message, change.Reason = o.Explain(a.Table)
			if o.Kind == access.LocalTime {
				change.Reason += " The range has a margin, which keeps it exact where clocks change at midnight."
			}
			b.offer(change, func(e *editor) {
				// Both ends of a BETWEEN must change together.
				for _, other := range slices.Clone(a.Obstacles) {
					if other.Column == o.Column {
						other.Edit(e.Editor)
					}
				}
			})
		}
	}
}
