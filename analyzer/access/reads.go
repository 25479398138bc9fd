package access

import (
	"slices"

	"schemagen/analyzer/tree"
)

// usage says what a column is read for.
type usage uint8

const (
	// onlyTested is by constant conditions, which a partial index could hold in its predicate.
	onlyTested usage = iota + 1
	needed
)

// note records that a clause is evaluated.
func (p *planner) note(c clause) {
	relations := c.relations()
	switch {
	case c.implied:
	case len(relations) == 1 && relations[0].access != nil && indexable(c.expr):
		p.tested = append(p.tested, c.expr)
	default:
		p.pending = append(p.pending, c.expr)
	}
}

// evaluate records what a level computes whichever of its outputs are used.
func (p *planner) evaluate(l *level) {
	p.pending = append(p.pending, slices.Concat(l.evaluated, l.group, l.distinct)...)
	for _, key := range l.order {
		p.pending = append(p.pending, key.expr)
	}
	for _, output := range l.outputs {
		if output.has(func(e *expr) bool { return e.traits&(volatile|returnsSet) != 0 }) {
			p.pending = append(p.pending, output.expr)
		}
	}
	for _, e := range []*expr{l.having, l.limit, l.offset} {
		if e != nil {
			p.pending = append(p.pending, e)
		}
	}
}

// finish marks the columns of all that is evaluated. That reaches the outputs of
// subqueries, and plans those that stand in expressions.
func (p *planner) finish() {
	for len(p.pending) > 0 {
		next := p.pending[0]
		p.pending = p.pending[1:]
		p.use(next, needed)
	}
	for _, e := range p.tested {
		p.use(e, onlyTested)
	}
}

func (p *planner) use(e *expr, how usage) {
	for _, arg := range e.args {
		p.use(arg, how)
	}
	if inner := e.subquery; inner != nil {
		if inner.block == nil {
			p.plan(inner, e.demand(inner.parent.block))
		}
		if !inner.outputsUsed && e.name != existsQuery && e.name != notExistsQuery {
			inner.outputsUsed = true
			p.pending = append(p.pending, tree.Map(inner.outputs, func(output field) *expr { return output.expr })...)
		}
	}
	if e.form != columnForm || e.index == systemColumn {
		return
	}
	r := e.relation
	if r.usage == nil {
		r.usage = make([]usage, len(r.columns))
	}
	if r.usage[e.index] >= how {
		return
	}
	r.usage[e.index] = how
	for _, arm := range r.arms {
		if e.index < len(arm.outputs) {
			p.pending = append(p.pending, arm.outputs[e.index].expr)
		}
	}
}

func (r *relation) describeReads() {
	for i, how := range r.usage {
		if how >= onlyTested {
			r.access.Reads = append(r.access.Reads, r.columns[i].name)
		}
		if how == needed {
			r.access.Needs = append(r.access.Needs, r.columns[i].name)
		}
	}
}
