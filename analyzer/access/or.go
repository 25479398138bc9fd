package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// disjunction describes an OR by the conditions that its arms put on the relation. It fails if an arm has none.
func (r *relation) disjunction(terms []*expr) (Condition, bool) {
	arms := make([][]clause, len(terms))
	for i, term := range terms {
		arms[i] = slices.DeleteFunc(conjuncts(term), func(c clause) bool { return !r.isIn(c.expr) })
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
	return Condition{Test: Or, Arms: lists.Map(arms, r.conditions)}, true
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
		case c.Is(resolve.Any, "=") && c.Args[1].Form == resolve.Array && len(c.Args[1].Args) > 0:
			left, values = c.Args[0], append(values, c.Args[1].Args...)
		case c.Is(resolve.Operator, "="):
			_, side, value, ok := r.orient(c.expr)
			if !ok || side.Bare().Type.ConvertedBy(value.Type) {
				return nil
			}
			left, values = side, append(values, value)
		default:
			return nil
		}
		if left = left.Bare(); operand != nil && !resolve.Same(operand, left) {
			return nil
		}
		operand = left
	}
	return resolve.NewExpr(resolve.Any, "=", catalog.BoolType, operand, resolve.NewArray(values))
}

// bound is one comparison of an operand of the relation with a value.
type bound struct {
	operator       string
	operand, value *expr
}

func (r *relation) bound(c clause) (bound, bool) {
	if c.optional || c.Form != resolve.Operator || len(c.Args) != 2 {
		return bound{}, false
	}
	operator, operand, value, ok := r.orient(c.expr)
	return bound{operator, operand.Bare(), value}, ok
}

// asRowComparison returns "a > $1 OR (a = $1 AND b > $2)" as "(a, b) > ($1, $2)", or nil.
func (r *relation) asRowComparison(arms [][]clause) *expr {
	bounds := r.keyset(arms)
	if len(bounds) < 2 {
		return nil
	}
	operator := bounds[len(bounds)-1].operator
	if !lists.All(bounds[:len(bounds)-1], func(b bound) bool { return b.operator == operator[:1] }) {
		return nil
	}
	operands := lists.Map(bounds, func(b bound) *expr { return b.operand })
	values := lists.Map(bounds, func(b bound) *expr { return b.value })
	return resolve.Compare(operator, resolve.NewRow(operands), resolve.NewRow(values))
}

// keyset returns the inequalities of an OR in which each arm requires the earlier keys to be equal and its own key to
// be greater or less.
func (r *relation) keyset(arms [][]clause) []bound {
	arms = slices.Clone(arms)
	slices.SortStableFunc(arms, func(a, b []clause) int { return len(a) - len(b) })
	var bounds []bound
	for _, arm := range arms {
		rest := slices.Clone(arm)
		for _, earlier := range bounds {
			i := slices.IndexFunc(rest, func(c clause) bool {
				b, ok := r.bound(c)
				// A normalised query has a new parameter for each use of a value.
				return ok && b.operator == "=" && resolve.Same(b.operand, earlier.operand) &&
					(resolve.Same(b.value, earlier.value) ||
						b.value.Uncast().Form == resolve.Parameter && earlier.value.Uncast().Form == resolve.Parameter)
			})
			if i < 0 {
				return nil
			}
			rest = slices.Delete(rest, i, i+1)
		}
		if len(rest) != 1 {
			return nil
		}
		if rest[0].Form == resolve.Or {
			inner := r.keyset(lists.Map(terms(rest[0].expr, resolve.Or), conjuncts))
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
		if !ok || operand.typ.ConvertedBy(right[i].Type) {
			// A row that is equal in the operands so far may still pass.
			c.Operator = operator[:1] + "="
			break
		}
		c.Row, c.Values = append(c.Row, operand), append(c.Values, r.planner.valueOf(right[i]))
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
