package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// planner moves clauses to the tables that they restrict, as the server's planner does.
type planner struct {
	relations map[*resolve.Relation]*relation
	// blocks holds the block of each level that is planned or pulled up.
	blocks map[*resolve.Level]*Block
	// outputsUsed holds the subqueries whose outputs are marked as read.
	outputsUsed []*resolve.Level
	// pending holds expressions that are evaluated, and whose columns are not yet marked as read.
	pending []*expr
	// tested holds the constant conditions, whose columns a partial index need not hold.
	tested []*expr
}

func newPlanner() *planner {
	return &planner{relations: map[*resolve.Relation]*relation{}, blocks: map[*resolve.Level]*Block{}}
}

// demand is what an enclosing query asks of a level.
type demand struct {
	parent *Block
	join   JoinKind
	// filters are pushed down into it; known are equalities that hold around it.
	filters, known []clause
	// order, limit and offset apply where the level has none of its own.
	order         []resolve.SortKey
	limit, offset *Value
	// onlyExistence is set under EXISTS, which ignores the order and duplicates.
	onlyExistence bool
}

// plan makes a block of the level, and returns the join domain at its top.
func (p *planner) plan(l *resolve.Level, d demand) *joinDomain {
	if d.onlyExistence && len(l.Aggregates) == 0 && l.Having == nil && l.Offset == nil {
		l.Order, l.Distinct, l.Group, l.Windows, l.Limit = nil, nil, nil, nil, nil
	}
	block := &Block{Parent: d.parent, Aggregates: l.ReadsAllRows(), Sorted: len(l.Order) > 0}
	block.WindowOverAll = !l.Groups() && slices.ContainsFunc(l.Windows, func(w resolve.WindowKeys) bool {
		return len(w.Partition)+len(w.Order) == 0
	})
	p.blocks[l] = block
	relations := p.pullUp(l.From, block, false)
	for _, r := range relations {
		if r.access != nil {
			r.access.Block = block
			block.Accesses = append(block.Accesses, r.access)
		}
	}

	top := &joinDomain{}
	p.gather(top, l.From, top.add(slices.Concat(d.filters, movableHaving(l)), nil))
	order := p.arrange(l, d)
	p.restrict(top, l, d.known, d.join, d.join)
	relations = slices.DeleteFunc(relations, func(r *relation) bool { return r.pulledUp })
	for _, r := range relations {
		p.pending = append(p.pending, r.Arguments...)
		if r.access != nil {
			p.describe(r)
			if r.domain == top {
				r.describeOrder(l, order, len(relations) == 1)
			}
		}
		p.planArms(r, l, order, len(relations) == 1)
	}
	p.evaluate(l)
	for _, effect := range l.SideEffects {
		p.planWhole(effect, block)
	}
	return top
}

// planWhole plans a level that computes all its outputs, unless it is planned already.
func (p *planner) planWhole(l *resolve.Level, parent *Block) {
	if p.blocks[l] == nil {
		p.plan(l, demand{parent: parent})
		p.useOutputs(l)
	}
}

// movableHaving returns the clauses of HAVING that test only grouping keys, and so hold for each row.
func movableHaving(l *resolve.Level) []clause {
	if len(l.Group) == 0 || l.GroupingSets {
		return nil
	}
	return slices.DeleteFunc(conjuncts(l.Having), func(c clause) bool { return c.Varies() || c.hasSubquery() })
}

// restrict hands each clause of a join domain to the relations in it that the clause mentions.
func (p *planner) restrict(d *joinDomain, l *resolve.Level, known []clause, blockJoin, join JoinKind) {
	if d.isolated {
		known = nil
	}
	found := findEqualities(slices.Concat(known, d.clauses))
	constants := found.constants()
	for _, r := range d.relations {
		r.join = join
		r.findNeeds()
	}
	for _, c := range slices.Concat(d.clauses, found.implied(d.has)) {
		p.note(c)
		for _, restriction := range p.semiJoin(c, p.blocks[l], constants) {
			for _, r := range p.relationsOf(restriction.expr) {
				if r.domain == d {
					r.filters = append(r.filters, restriction)
				}
			}
		}
	}
	for _, outer := range d.nullable {
		p.orderAfterJoined(outer)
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
	inputs := slices.Clone(r.Arguments)
	if !r.pulledUp {
		for _, arm := range r.Arms {
			inputs = append(inputs, arm.OuterColumns...)
		}
	}
	r.needs = lists.With(r.needs, r.planner.relationsOf(resolve.NewOpaque(inputs...))...)
	r.lateral = len(inputs) > 0 && len(r.Arms) > 0
}

// orderAfterJoined records that the nullable side of a join comes after the relations that it is joined to.
func (p *planner) orderAfterJoined(d *joinDomain) {
	var needs []*relation
	for _, c := range d.clauses {
		needs = lists.With(needs, p.relationsOf(c.expr)...)
	}
	needs = slices.DeleteFunc(needs, func(r *relation) bool { return r.domain == d })
	for _, r := range d.relations {
		r.needs = lists.With(r.needs, needs...)
	}
}

// semiJoin returns the restrictions that a clause puts on its own block: itself, or the
// join clauses where it is an EXISTS or IN that the planner turns into a join.
func (p *planner) semiJoin(c clause, parent *Block, known []clause) []clause {
	switch {
	case c.optional || c.Varies():
	case c.Is(resolve.Subquery, resolve.ExistsQuery, resolve.NotExistsQuery) && p.blocks[c.Subquery] == nil:
		inner := c.Subquery
		d := demandOf(c.expr, parent)
		joinable := len(inner.Aggregates) == 0 && inner.Having == nil && inner.Offset == nil
		if joinable {
			d.known = known
		}
		top := p.plan(inner, d)
		if !joinable {
			break
		}
		if c.Name == resolve.NotExistsQuery {
			return nil
		}
		return slices.DeleteFunc(slices.Concat(top.clauses), clause.hasSubquery)
	case c.Is(resolve.Any, "=") && c.Args[1].Form == resolve.Subquery && c.Args[1].Name == resolve.AnyQuery:
		return p.joinList(c, parent, known)
	}
	return []clause{c}
}

// joinList plans the uncorrelated subquery of an IN as a semi-join.
func (p *planner) joinList(c clause, parent *Block, known []clause) []clause {
	list, tested := c.Args[1], c.Args[:1]
	if tested[0].Form == resolve.Row {
		tested = tested[0].Args
	}
	inner := list.Subquery
	if len(inner.OuterColumns) > 0 || len(tested) > len(inner.Outputs) || !c.Args[0].HasForm(resolve.Column) {
		return []clause{c}
	}
	d := demandOf(list, parent)
	var restrictions []clause
	for i, value := range tested {
		output := *list
		output.Index, output.Type = i, inner.Outputs[i].Type
		restrictions = append(restrictions,
			clause{expr: resolve.NewExpr(resolve.Any, "=", catalog.BoolType, value, &output), semiJoined: true})
		if inner.Plain() {
			d.filters = append(d.filters, clause{expr: resolve.Compare("=", inner.Outputs[i].Expr, value)})
			d.known = known
		}
	}
	if p.blocks[inner] == nil {
		p.plan(inner, d)
	}
	return restrictions
}

// demandOf is what an expression asks of its subquery.
func demandOf(e *expr, parent *Block) demand {
	d := demand{parent: parent}
	switch e.Name {
	case resolve.ExistsQuery, resolve.AnyQuery:
		d.join = Semi
	case resolve.NotExistsQuery, resolve.AllQuery:
		d.join = Anti
	default:
		if len(e.Subquery.OuterColumns) > 0 {
			d.join = Lateral
		}
	}
	if e.Name == resolve.ExistsQuery || e.Name == resolve.NotExistsQuery {
		d.onlyExistence, d.limit = true, &Value{Kind: Constant, Text: "1"}
	}
	return d
}
