package access

import (
	"slices"

	"schemagen/analyzer/tree"
)

// disjunction describes an OR by what each arm says of the relation, if every arm says something.
func (r *relation) disjunction(terms []*expr) (Condition, bool) {
	arms := make([][]clause, len(terms))
	for i, term := range terms {
		arms[i] = slices.DeleteFunc(conjuncts(term), func(c clause) bool { return !c.mentions(r) })
		if len(arms[i]) == 0 {
			return Condition{}, false
		}
	}
	if list := r.asList(arms); list != nil {
		condition, ok := r.membership(clause{expr: list})
		condition.Predicate = r.predicate(list)
		return condition, ok
	}
	if keyset := r.asRowComparison(arms); keyset != nil {
		condition, ok := r.comparison(keyset)
		return condition, ok
	}
	return Condition{Test: Or, Arms: tree.Map(arms, r.conditions)}, true
}

// asList returns an OR of equalities on one operand as an IN list, or nil.
func (r *relation) asList(arms [][]clause) *expr {
	var operand *expr
	var values []*expr
	for _, arm := range arms {
		if len(arm) != 1 || arm[0].optional {
			return nil
		}
		var left *expr
		switch c := arm[0]; {
		case c.is(anyForm, "=") && c.args[1].form == arrayForm && len(c.args[1].args) > 0:
			left, values = c.args[0], append(values, c.args[1].args...)
		case c.is(operatorForm, "="):
			_, side, value, ok := r.orient(c.expr)
			if !ok || convertsOperand(withoutRelabel(side).typ, value.typ) {
				return nil
			}
			left, values = side, append(values, value)
		default:
			return nil
		}
		if left = withoutRelabel(left); operand != nil && !same(operand, left) {
			return nil
		}
		operand = left
	}
	return newExpr(anyForm, "=", boolType, operand, array(values))
}

// bound is one comparison of an operand of the relation with a value.
type bound struct {
	operator       string
	operand, value *expr
}

func (r *relation) bound(c clause) (bound, bool) {
	if c.optional || c.form != operatorForm || len(c.args) != 2 {
		return bound{}, false
	}
	operator, operand, value, ok := r.orient(c.expr)
	return bound{operator, withoutRelabel(operand), value}, ok
}

// asRowComparison returns "a > $1 OR (a = $1 AND b > $2)" as "(a, b) > ($1, $2)", or nil.
func (r *relation) asRowComparison(arms [][]clause) *expr {
	bounds := r.keyset(arms)
	if len(bounds) < 2 {
		return nil
	}
	operator := bounds[len(bounds)-1].operator
	if !all(bounds[:len(bounds)-1], func(b bound) bool { return b.operator == operator[:1] }) {
		return nil
	}
	operands := tree.Map(bounds, func(b bound) *expr { return b.operand })
	values := tree.Map(bounds, func(b bound) *expr { return b.value })
	return compare(operator, newExpr(rowForm, "", unknownType, operands...), newExpr(rowForm, "", unknownType, values...))
}

// keyset returns the inequalities of an OR whose every arm ties on the keys before its own.
func (r *relation) keyset(arms [][]clause) []bound {
	arms = slices.Clone(arms)
	slices.SortStableFunc(arms, func(a, b []clause) int { return len(a) - len(b) })
	var bounds []bound
	for _, arm := range arms {
		rest := slices.Clone(arm)
		for _, earlier := range bounds {
			i := slices.IndexFunc(rest, func(c clause) bool {
				b, ok := r.bound(c)
				// A normalised query numbers each use of a value anew.
				return ok && b.operator == "=" && same(b.operand, earlier.operand) &&
					(same(b.value, earlier.value) || b.value.uncast().form == parameterForm && earlier.value.uncast().form == parameterForm)
			})
			if i < 0 {
				return nil
			}
			rest = slices.Delete(rest, i, i+1)
		}
		if len(rest) != 1 {
			return nil
		}
		if rest[0].form == orForm {
			inner := r.keyset(tree.Map(terms(rest[0].expr, orForm), conjuncts))
			if inner == nil {
				return nil
			}
			bounds = append(bounds, inner...)
			continue
		}
		b, ok := r.bound(rest[0])
		if !ok || operatorTests[b.operator] != Range {
			return nil
		}
		bounds = append(bounds, b)
	}
	return bounds
}

// rowRange describes a comparison of rows by the leading operands that are the relation's.
func (r *relation) rowRange(operator string, left, right []*expr, isRange bool) (Condition, bool) {
	if !isRange || len(left) != len(right) {
		return Condition{}, false
	}
	c := Condition{Test: RowRange, Operator: operator}
	for i, e := range left {
		operand, ok := r.operand(e)
		if !ok || convertsOperand(operand.typ, right[i].typ) {
			// Rows that tie so far may still pass.
			c.Operator = operator[:1] + "="
			break
		}
		c.Row, c.Values = append(c.Row, operand), append(c.Values, valueOf(right[i]))
	}
	if len(c.Row) == 0 {
		return Condition{}, false
	}
	c.Operand = c.Row[0]
	if len(c.Row) == 1 {
		c.Test, c.Row = Range, nil
	}
	return c, true
}
