package access

import (
	"slices"

	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// joinDomain is a set of relations that are inner-joined, so that a clause among them can
// restrict any of them. The side that an outer join fills with nulls is a join domain of its own.
type joinDomain struct {
	relations []*relation
	clauses   []clause
	nullable  []*joinDomain
	// isolated is set for a side of a full join, which nothing outside it restricts.
	isolated bool
}

func (d *joinDomain) has(resolved *resolve.Relation) bool {
	return slices.ContainsFunc(d.relations, func(r *relation) bool { return r.Relation == resolved })
}

// pullUp merges the plain subqueries of a FROM clause into it, and returns all its relations.
func (p *planner) pullUp(j *resolve.Join, block *Block, nullable bool) []*relation {
	var relations []*relation
	for i, side := range j.Sides {
		outer := j.Kind == resolve.FullJoin || j.Kind == resolve.LeftJoin && i == 1
		relations = append(relations, p.pullUp(side, block, nullable || outer)...)
	}
	if j.Relation == nil {
		return relations
	}
	r := p.relation(j.Relation)
	if len(r.Arms) != 1 || r.Materialized() || !r.Arms[0].Plain() || len(r.Arms[0].SideEffects) > 0 {
		return []*relation{r}
	}
	inner := r.Arms[0]
	r.pulledUp, p.blocks[inner] = true, block
	relations = p.pullUp(inner.From, block, false)
	j.Sides = []*resolve.Join{inner.From}
	for i, output := range inner.Outputs[:min(len(inner.Outputs), r.Width())] {
		// On the nullable side of a join, an output can replace its column only if it is null when its tables' columns
		// are.
		if !nullable || slices.ContainsFunc(relations, func(r *relation) bool { return output.NullWith(r.Relation) }) {
			*r.Column(i) = *output.Expr
		}
	}
	return append(relations, r)
}

// gather adds a join to the join domain. An outer join becomes an inner one where a clause
// above it rejects the rows that it adds; required lists the relations that cannot be null.
func (p *planner) gather(d *joinDomain, j *resolve.Join, required []*resolve.Relation) {
	if j.Relation != nil {
		r := p.relation(j.Relation)
		r.domain, d.relations = d, append(d.relations, r)
	}
	kind, sides := j.Kind, j.Sides
	if kind == resolve.FullJoin && holdsAny(sides[1], required) {
		kind, sides = resolve.LeftJoin, []*resolve.Join{sides[1], sides[0]}
	} else if kind == resolve.FullJoin && holdsAny(sides[0], required) {
		kind = resolve.LeftJoin
	}
	if kind == resolve.LeftJoin && holdsAny(sides[1], required) {
		kind = resolve.InnerJoin
	}

	switch kind {
	case resolve.InnerJoin:
		required = d.add(conjuncts(j.On), required)
		for _, side := range sides {
			p.gather(d, side, required)
		}
	case resolve.LeftJoin:
		p.gather(d, sides[0], required)
		outer := &joinDomain{}
		p.gather(outer, sides[1], outer.add(conjuncts(j.On), nil))
		d.nullable = append(d.nullable, outer)
	case resolve.FullJoin:
		for _, side := range sides {
			outer := &joinDomain{isolated: true}
			p.gather(outer, side, nil)
			d.nullable = append(d.nullable, outer)
		}
		// Its condition restricts neither side, but is still evaluated.
		d.nullable = append(d.nullable, &joinDomain{isolated: true, clauses: conjuncts(j.On)})
	}
}

// add appends clauses, and returns required with the relations whose null rows they reject.
func (d *joinDomain) add(clauses []clause, required []*resolve.Relation) []*resolve.Relation {
	d.clauses = append(d.clauses, clauses...)
	required = slices.Clip(required)
	for _, c := range clauses {
		for _, r := range c.Relations() {
			if !c.optional && c.RejectsNull(r) {
				required = lists.With(required, r)
			}
		}
	}
	return required
}

func holdsAny(j *resolve.Join, relations []*resolve.Relation) bool {
	return len(relations) > 0 && (j.Relation != nil && slices.Contains(relations, j.Relation) ||
		slices.ContainsFunc(j.Sides, func(side *resolve.Join) bool { return holdsAny(side, relations) }))
}

// keptOnlyUnmatched reports whether a clause above an outer join keeps just the rows that
// found no match in it, as "LEFT JOIN b ON b.a_id = a.id WHERE b.id IS NULL" does.
func (d *joinDomain) keptOnlyUnmatched(above []clause) bool {
	return !d.isolated && slices.ContainsFunc(above, func(c clause) bool {
		if c.optional || !c.Is(resolve.Test, "IS NULL") {
			return false
		}
		column := c.Args[0]
		if column.Form != resolve.Column || !d.has(column.Relation) {
			return false
		}
		declared := column.Declaration()
		return declared != nil && declared.NotNull || slices.ContainsFunc(d.clauses, func(on clause) bool {
			return !on.optional && on.Is(resolve.Operator, "=") && resolve.ContainsSame(on.Args, column)
		})
	})
}
