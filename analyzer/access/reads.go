package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
)

// usage says what a column is read for.
type usage uint8

const (
	// onlyTested is for a column that only conditions on constants read. A partial index could leave it out.
	onlyTested usage = iota + 1
	needed
)

// note records that a clause is evaluated.
func (p *planner) note(c clause) {
	relations := c.Relations()
	switch {
	case c.implied:
	case len(relations) == 1 && relations[0].Table != nil && c.expr.Indexable():
		p.tested = append(p.tested, c.expr)
	default:
		p.pending = append(p.pending, c.expr)
	}
}

// evaluate records the expressions that a level computes even if none of its outputs is used.
func (p *planner) evaluate(l *resolve.Level) {
	p.pending = append(p.pending, slices.Concat(l.Evaluated, l.Group, l.Distinct)...)
	for _, key := range l.Order {
		p.pending = append(p.pending, key.Expr)
	}
	for _, output := range l.Outputs {
		if output.Has(func(e *expr) bool { return e.Traits&(catalog.Volatile|catalog.ReturnsSet) != 0 }) {
			p.pending = append(p.pending, output.Expr)
		}
	}
	for _, e := range []*expr{l.Having, l.Limit, l.Offset} {
		if e != nil {
			p.pending = append(p.pending, e)
		}
	}
}

func (p *planner) useOutputs(l *resolve.Level) {
	for _, output := range l.Outputs {
		p.pending = append(p.pending, output.Expr)
	}
}

// finish marks the columns that the pending expressions read. It follows them into subqueries, and plans those
// subqueries that stand in expressions.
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
	for _, arg := range e.Args {
		p.use(arg, how)
	}
	if inner := e.Subquery; inner != nil {
		if p.blocks[inner] == nil {
			p.plan(inner, demandOf(e, p.blocks[inner.Parent]))
		}
		if !slices.Contains(p.outputsUsed, inner) && e.Name != resolve.ExistsQuery && e.Name != resolve.NotExistsQuery {
			p.outputsUsed = append(p.outputsUsed, inner)
			p.useOutputs(inner)
		}
	}
	if e.Form != resolve.Column || e.Index == resolve.SystemColumn {
		return
	}
	r := p.relation(e.Relation)
	if r.usage == nil {
		r.usage = make([]usage, r.Width())
	}
	if r.usage[e.Index] >= how {
		return
	}
	r.usage[e.Index] = how
	for _, arm := range r.Arms {
		if e.Index < len(arm.Outputs) {
			p.pending = append(p.pending, arm.Outputs[e.Index].Expr)
		}
	}
}

func (r *relation) describeReads() {
	for i, how := range r.usage {
		if how >= onlyTested {
			r.access.Reads = append(r.access.Reads, r.Column(i).Name)
		}
		if how == needed {
			r.access.Needs = append(r.access.Needs, r.Column(i).Name)
		}
	}
}
