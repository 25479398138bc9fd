package access

import (
	"slices"

	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// planArms plans the subquery or set operation behind a relation that was not pulled up.
// alone is set when the relation is all that its block reads.
func (p *planner) planArms(r *relation, outer *resolve.Level, order []resolve.SortKey, alone bool) {
	block := p.blocks[outer]
	if r.Materialized() {
		p.planWhole(r.Arms[0], block)
		return
	}
	for _, arm := range r.Arms {
		d := demand{parent: block}
		// The plain arms of a UNION ALL are scanned as if they were partitions of one table.
		appended := r.Operation == resolve.UnionAll && arm.Plain()
		switch {
		case r.lateral && r.Operation == resolve.NoOperation:
			d.join = Lateral
		case r.Operation != resolve.NoOperation && (appended || r.join != Outer):
			d.join = r.join
		}
		for _, c := range r.filters {
			if pushed := r.pushInto(arm, c, appended); pushed != nil {
				for _, part := range conjuncts(pushed) {
					part.optional, part.implied, part.semiJoined = part.optional || c.optional, c.implied, c.semiJoined
					d.filters = append(d.filters, part)
				}
			}
		}
		keepsRows := r.Operation == resolve.NoOperation || r.Operation == resolve.UnionAll
		ordered := appended && r.join != Outer && lists.All(order, func(key resolve.SortKey) bool {
			return slices.Equal(key.Relations(), []*resolve.Relation{r.Relation})
		})
		if ordered {
			d.order = lists.Map(order, func(key resolve.SortKey) resolve.SortKey {
				key.Expr = r.substitute(arm, key.Expr)
				return key
			})
		}
		if alone && keepsRows && !block.Aggregates && (len(order) == 0 || ordered) {
			d.limit, d.offset = block.Limit, block.Offset
		}
		p.plan(arm, d)
		for i := 0; !keepsRows && i < r.Width(); i++ {
			p.pending = append(p.pending, r.Column(i))
		}
	}
	if r.Operation == resolve.UnionAll {
		blocks := lists.Map(r.Arms, func(arm *resolve.Level) *Block { return p.blocks[arm] })
		for _, block := range blocks {
			block.Union = blocks
		}
	}
}

// pushInto returns a clause on the relation as a filter on one arm's rows, or nil where
// that would change the result or the planner does not do it.
func (r *relation) pushInto(arm *resolve.Level, c clause, appended bool) *expr {
	if r.Operation == resolve.Except || arm.Limit != nil || arm.Offset != nil || arm.GroupingSets || arm.Writes ||
		c.Varies() {
		return nil
	}
	joins := c.semiJoined || slices.ContainsFunc(r.planner.relationsOf(c.expr), func(other *relation) bool {
		return other != r && other.domain != nil && r.planner.blocks[other.Level] == r.planner.blocks[r.Level]
	})
	if joins && !appended ||
		c.Has(func(e *expr) bool { return e.Subquery != nil && len(e.Subquery.OuterColumns) > 0 }) {
		return nil
	}
	blocked := c.Has(func(e *expr) bool {
		return e.Form == resolve.Column && e.Relation == r.Relation &&
			(e.Index >= len(arm.Outputs) || !arm.FilterableBy(arm.Outputs[e.Index].Expr))
	})
	if blocked {
		return nil
	}
	return r.substitute(arm, c.expr)
}

// substitute replaces the relation's columns by what one arm computes for them.
func (r *relation) substitute(arm *resolve.Level, e *expr) *expr {
	if e.Form == resolve.Column && e.Relation == r.Relation && e.Index < len(arm.Outputs) {
		return arm.Outputs[e.Index].Expr
	}
	if len(e.Args) == 0 || !e.HasForm(resolve.Column) {
		return e
	}
	replaced := *e
	replaced.Args = lists.Map(e.Args, func(arg *expr) *expr { return r.substitute(arm, arg) })
	return &replaced
}
