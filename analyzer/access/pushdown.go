package access

import (
	"slices"

	"schemagen/analyzer/tree"
)

// planArms plans the subquery or set operation behind a relation that was not pulled up.
// alone is set when the relation is all that its block reads.
func (p *planner) planArms(r *relation, outer *level, order []sortItem, alone bool) {
	if r.fenced() {
		p.planWhole(r.arms[0], outer.block)
		return
	}
	for _, arm := range r.arms {
		d := demand{parent: outer.block}
		// The plain arms of a UNION ALL are scanned as if they were partitions of one table.
		appended := r.operation == unionAll && arm.plain()
		switch {
		case r.lateral && r.operation == noOperation:
			d.join = Lateral
		case r.operation != noOperation && (appended || r.join != Outer):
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
		keepsRows := r.operation == noOperation || r.operation == unionAll
		ordered := appended && r.join != Outer && all(order, func(key sortItem) bool { return slices.Equal(key.relations(), []*relation{r}) })
		if ordered {
			d.order = tree.Map(order, func(key sortItem) sortItem {
				return sortItem{r.substitute(arm, key.expr), key.descending, key.nullsFirst}
			})
		}
		if alone && keepsRows && !outer.block.Aggregates && (len(order) == 0 || ordered) {
			d.limit, d.offset = outer.block.Limit, outer.block.Offset
		}
		p.plan(arm, d)
		if !keepsRows {
			p.pending = append(p.pending, r.columns...)
		}
	}
	if r.operation == unionAll {
		blocks := tree.Map(r.arms, func(arm *level) *Block { return arm.block })
		for _, block := range blocks {
			block.Union = blocks
		}
	}
}

// pushInto returns a clause on the relation as a filter on one arm's rows, or nil where
// that would change the result or the planner does not do it.
func (r *relation) pushInto(arm *level, c clause, appended bool) *expr {
	if r.operation == except || arm.limit != nil || arm.offset != nil || arm.groupingSets || arm.writes || c.varies() {
		return nil
	}
	joins := c.semiJoined || len(slices.DeleteFunc(c.relations(), func(other *relation) bool {
		return other == r || other.domain == nil || other.level.block != r.level.block
	})) > 0
	if joins && !appended || c.has(func(e *expr) bool { return e.subquery != nil && len(e.subquery.outerColumns) > 0 }) {
		return nil
	}
	blocked := c.has(func(e *expr) bool {
		return e.form == columnForm && e.relation == r && (e.index >= len(arm.outputs) || !arm.filterableBy(arm.outputs[e.index].expr))
	})
	if blocked {
		return nil
	}
	return r.substitute(arm, c.expr)
}

// filterableBy reports whether dropping input rows by an output leaves the other result rows as they are.
func (l *level) filterableBy(output *expr) bool {
	return !output.varies() && (len(l.distinct) == 0 || containsSame(l.distinct, output)) &&
		all(l.windows, func(w window) bool { return containsSame(w.partition, output) })
}

// substitute replaces the relation's columns by what one arm computes for them.
func (r *relation) substitute(arm *level, e *expr) *expr {
	if e.form == columnForm && e.relation == r && e.index < len(arm.outputs) {
		return arm.outputs[e.index].expr
	}
	if len(e.args) == 0 || !e.hasForm(columnForm) {
		return e
	}
	replaced := *e
	replaced.args = tree.Map(e.args, func(arg *expr) *expr { return r.substitute(arm, arg) })
	return &replaced
}
