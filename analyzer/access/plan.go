package access

import "slices"

// planner moves clauses to the tables that they restrict, as the server's planner does.
type planner struct {
	// pending holds expressions that are evaluated, and whose columns are not yet marked as read.
	pending []*expr
	// tested holds the constant conditions, whose columns a partial index need not hold.
	tested []*expr
}

// demand is what an enclosing query asks of a level.
type demand struct {
	parent *Block
	join   JoinKind
	// filters are pushed down into it; known are equalities that hold around it.
	filters, known []clause
	// order, limit and offset apply where the level has none of its own.
	order         []sortItem
	limit, offset *Value
	// onlyExistence is set under EXISTS, which ignores the order and duplicates.
	onlyExistence bool
}

// plan makes a block of the level, and returns the domain at its top.
func (p *planner) plan(l *level, d demand) *domain {
	if d.onlyExistence && len(l.aggregates) == 0 && l.having == nil && l.offset == nil {
		l.order, l.distinct, l.group, l.windows, l.limit = nil, nil, nil, nil, nil
	}
	l.block = &Block{Parent: d.parent, Aggregates: l.readsAllRows(), Sorted: len(l.order) > 0}
	relations := pullUp(l.from, l.block, false)
	for _, r := range relations {
		if r.access != nil {
			r.access.Block = l.block
			l.block.Accesses = append(l.block.Accesses, r.access)
		}
	}

	top := &domain{}
	top.gather(l.from, top.add(slices.Concat(d.filters, l.movableHaving()), nil))
	order := l.arrange(d)
	p.restrict(top, l, d.known, d.join, d.join)
	relations = slices.DeleteFunc(relations, func(r *relation) bool { return r.pulledUp })
	for _, r := range relations {
		p.pending = append(p.pending, r.arguments...)
		if r.access != nil {
			p.describe(r)
			if r.domain == top {
				r.describeOrder(l, order, len(relations) == 1)
			}
		}
		p.planArms(r, l, order, len(relations) == 1)
	}
	p.evaluate(l)
	for _, effect := range l.sideEffects {
		p.planWhole(effect, l.block)
	}
	return top
}

// planWhole plans a level that computes all its outputs, unless it is planned already.
func (p *planner) planWhole(l *level, parent *Block) {
	if l.block == nil {
		p.plan(l, demand{parent: parent})
		for _, output := range l.outputs {
			p.pending = append(p.pending, output.expr)
		}
	}
}

// movableHaving returns the clauses of HAVING that test only grouping keys, and so hold for each row.
func (l *level) movableHaving() []clause {
	if len(l.group) == 0 || l.groupingSets {
		return nil
	}
	return slices.DeleteFunc(conjuncts(l.having), func(c clause) bool { return c.varies() || c.hasForm(subqueryForm) })
}

// restrict hands each clause of a domain to the relations in it that the clause mentions.
func (p *planner) restrict(d *domain, l *level, known []clause, blockJoin, join JoinKind) {
	if d.isolated {
		known = nil
	}
	found := findEqualities(slices.Concat(known, d.clauses))
	constants := found.constants()
	for _, r := range d.relations {
		r.join = join
		r.findNeeds()
	}
	for _, c := range slices.Concat(d.clauses, found.implied(d)) {
		p.note(c)
		for _, restriction := range p.semiJoin(c, l.block, constants) {
			for _, r := range restriction.relations() {
				if r.domain == d {
					r.filters = append(r.filters, restriction)
				}
			}
		}
	}
	for _, outer := range d.nullable {
		outer.findNeeds()
		kind := blockJoin
		if kind == Inner {
			kind = Outer
			if outer.keptOnlyUnmatched(d.clauses) {
				kind = Anti
			}
		}
		p.restrict(outer, l, constants, blockJoin, kind)
	}
}

// findNeeds records the relations that a LATERAL subquery or function reads.
func (r *relation) findNeeds() {
	inputs := slices.Clone(r.arguments)
	if !r.pulledUp {
		for _, arm := range r.arms {
			inputs = append(inputs, arm.outerColumns...)
		}
	}
	r.needs = appendNew(r.needs, opaque(inputs...).relations()...)
	r.lateral = len(inputs) > 0 && len(r.arms) > 0
}

// findNeeds records that the nullable side of a join comes after the relations that it is joined to.
func (d *domain) findNeeds() {
	var needs []*relation
	for _, c := range d.clauses {
		needs = appendNew(needs, c.relations()...)
	}
	needs = slices.DeleteFunc(needs, func(r *relation) bool { return r.domain == d })
	for _, r := range d.relations {
		r.needs = appendNew(r.needs, needs...)
	}
}

// semiJoin returns the restrictions that a clause puts on its own block: itself, or the
// join clauses where it is an EXISTS or IN that the planner turns into a join.
func (p *planner) semiJoin(c clause, parent *Block, known []clause) []clause {
	switch {
	case c.optional || c.varies():
	case c.is(subqueryForm, existsQuery, notExistsQuery) && c.subquery.block == nil:
		inner := c.subquery
		d := c.demand(parent)
		joinable := len(inner.aggregates) == 0 && inner.having == nil && inner.offset == nil
		if joinable {
			d.known = known
		}
		top := p.plan(inner, d)
		if !joinable {
			break
		}
		if c.name == notExistsQuery {
			return nil
		}
		return slices.DeleteFunc(slices.Concat(top.clauses), func(inner clause) bool { return inner.hasForm(subqueryForm) })
	case c.is(anyForm, "=") && c.args[1].form == subqueryForm && c.args[1].name == anyQuery:
		return p.joinList(c, parent, known)
	}
	return []clause{c}
}

// joinList joins to the uncorrelated subquery of an IN.
func (p *planner) joinList(c clause, parent *Block, known []clause) []clause {
	list, tested := c.args[1], c.args[:1]
	if tested[0].form == rowForm {
		tested = tested[0].args
	}
	inner := list.subquery
	if len(inner.outerColumns) > 0 || len(tested) > len(inner.outputs) || !c.args[0].hasForm(columnForm) {
		return []clause{c}
	}
	d := list.demand(parent)
	var restrictions []clause
	for i, value := range tested {
		output := *list
		output.index, output.typ = i, inner.outputs[i].typ
		restrictions = append(restrictions, clause{expr: newExpr(anyForm, "=", boolType, value, &output), semiJoined: true})
		if inner.plain() {
			d.filters, d.known = append(d.filters, clause{expr: compare("=", inner.outputs[i].expr, value)}), known
		}
	}
	if inner.block == nil {
		p.plan(inner, d)
	}
	return restrictions
}

// demand is what an expression asks of its subquery.
func (e *expr) demand(parent *Block) demand {
	d := demand{parent: parent}
	switch e.name {
	case existsQuery, anyQuery:
		d.join = Semi
	case notExistsQuery, allQuery:
		d.join = Anti
	default:
		if len(e.subquery.outerColumns) > 0 {
			d.join = Lateral
		}
	}
	if e.name == existsQuery || e.name == notExistsQuery {
		d.onlyExistence, d.limit = true, &Value{Kind: Constant, Text: "1"}
	}
	return d
}
