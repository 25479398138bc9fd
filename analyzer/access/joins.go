package access

import "slices"

// domain is a set of relations that are inner-joined, so that a clause among them can
// restrict any of them. The side that an outer join fills with nulls is a domain of its own.
type domain struct {
	relations []*relation
	clauses   []clause
	nullable  []*domain
	// isolated is set for a side of a full join, which nothing outside it restricts.
	isolated bool
}

// pullUp merges the plain subqueries of a FROM clause into it, and returns all its relations.
func pullUp(j *join, block *Block, nullable bool) []*relation {
	var relations []*relation
	for i, side := range j.sides {
		relations = append(relations, pullUp(side, block, nullable || j.kind == fullJoin || j.kind == leftJoin && i == 1)...)
	}
	r := j.relation
	if r == nil {
		return relations
	}
	if len(r.arms) != 1 || r.fenced() || !r.arms[0].plain() || len(r.arms[0].sideEffects) > 0 {
		return []*relation{r}
	}
	inner := r.arms[0]
	r.pulledUp, inner.block = true, block
	relations = pullUp(inner.from, block, false)
	j.sides = []*join{inner.from}
	for i, output := range inner.outputs[:min(len(inner.outputs), len(r.columns))] {
		// Above an outer join, only what turns null with its tables can be computed there.
		if !nullable || slices.ContainsFunc(relations, output.nullWith) {
			*r.columns[i] = *output.expr
		}
	}
	return append(relations, r)
}

// gather adds a join to the domain. An outer join becomes an inner one where a clause
// above it rejects the rows that it adds; required lists the relations that cannot be null.
func (d *domain) gather(j *join, required []*relation) {
	if j.relation != nil {
		j.relation.domain = d
		d.relations = append(d.relations, j.relation)
	}
	kind, sides := j.kind, j.sides
	if kind == fullJoin && sides[1].holdsAny(required) {
		kind, sides = leftJoin, []*join{sides[1], sides[0]}
	} else if kind == fullJoin && sides[0].holdsAny(required) {
		kind = leftJoin
	}
	if kind == leftJoin && sides[1].holdsAny(required) {
		kind = innerJoin
	}

	switch kind {
	case innerJoin:
		required = d.add(conjuncts(j.on), required)
		for _, side := range sides {
			d.gather(side, required)
		}
	case leftJoin:
		d.gather(sides[0], required)
		outer := &domain{}
		outer.gather(sides[1], outer.add(conjuncts(j.on), nil))
		d.nullable = append(d.nullable, outer)
	case fullJoin:
		for _, side := range sides {
			outer := &domain{isolated: true}
			outer.gather(side, nil)
			d.nullable = append(d.nullable, outer)
		}
		// Its condition restricts neither side, but is still evaluated.
		d.nullable = append(d.nullable, &domain{isolated: true, clauses: conjuncts(j.on)})
	}
}

// add appends clauses, and returns required with the relations whose null rows they reject.
func (d *domain) add(clauses []clause, required []*relation) []*relation {
	d.clauses = append(d.clauses, clauses...)
	required = slices.Clip(required)
	for _, c := range clauses {
		for _, r := range c.relations() {
			if !c.optional && c.rejectsNull(r) {
				required = appendNew(required, r)
			}
		}
	}
	return required
}

func (j *join) holdsAny(relations []*relation) bool {
	return len(relations) > 0 && (j.relation != nil && slices.Contains(relations, j.relation) ||
		slices.ContainsFunc(j.sides, func(side *join) bool { return side.holdsAny(relations) }))
}

// rejectsNull reports whether a filter fails when all the relation's columns are null.
func (e *expr) rejectsNull(r *relation) bool {
	rejects := func(arg *expr) bool { return arg.rejectsNull(r) }
	switch {
	case e.form == andForm:
		return slices.ContainsFunc(e.args, rejects)
	case e.form == orForm:
		return all(e.args, rejects)
	case e.is(testForm, "IS NOT NULL", "IS TRUE", "IS FALSE"), e.form == anyForm, e.form == allForm && e.args[1].form == arrayForm:
		return e.args[0].nullWith(r)
	}
	return e.nullWith(r)
}

// nullWith reports whether e is null when all the relation's columns are.
func (e *expr) nullWith(r *relation) bool {
	switch {
	case e.form == columnForm:
		return e.relation == r
	case e.form == operatorForm && e.name != isDistinct && e.name != isNotDistinct && !e.typ.Array,
		e.form == castForm, e.form == collateForm, e.form == notForm, e.form == callForm && e.traits&strict != 0:
		return slices.ContainsFunc(e.args, func(arg *expr) bool { return arg.nullWith(r) })
	}
	return false
}

// keptOnlyUnmatched reports whether a clause above an outer join keeps just the rows that
// found no match in it, as "LEFT JOIN b ON b.a_id = a.id WHERE b.id IS NULL" does.
func (d *domain) keptOnlyUnmatched(above []clause) bool {
	return !d.isolated && slices.ContainsFunc(above, func(c clause) bool {
		if c.optional || !c.is(testForm, "IS NULL") {
			return false
		}
		column := c.args[0]
		if column.form != columnForm || column.relation.domain != d {
			return false
		}
		declared := column.declaration()
		return declared != nil && declared.NotNull || slices.ContainsFunc(d.clauses, func(on clause) bool {
			return !on.optional && on.is(operatorForm, "=") && containsSame(on.args, column)
		})
	})
}
