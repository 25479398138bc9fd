package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// clause is one of the conditions that AND joins in a filter.
type clause struct {
	*expr
	// optional is set when a parameter can switch it off.
	optional bool
	// implied is set when it follows from other equalities.
	implied bool
	// semiJoined is set on a test against a subquery that the planner turns into a join.
	semiJoined bool
	fromPolicy bool
}

func (c clause) same(other clause) bool {
	return c.optional == other.optional && resolve.Same(c.expr, other.expr)
}

func (c clause) hasSubquery() bool { return c.HasForm(resolve.Subquery) }

// terms flattens nested ANDs, or nested ORs.
func terms(e *expr, connective resolve.Form) []*expr {
	if e.Form != connective {
		return []*expr{e}
	}
	var flat []*expr
	for _, arg := range e.Args {
		flat = append(flat, terms(arg, connective)...)
	}
	return flat
}

// conjuncts splits a filter into the clauses that must all hold.
func conjuncts(e *expr) []clause {
	if e == nil {
		return nil
	}
	e = simplifyBoolean(e.Bare())
	if always(e) {
		return nil
	}
	switch e.Form {
	case resolve.And:
		var clauses []clause
		for _, arg := range e.Args {
			clauses = append(clauses, conjuncts(arg)...)
		}
		return clauses
	case resolve.Or:
		clauses := disjunction(terms(e, resolve.Or))
		if len(clauses) == 1 && resolve.Same(clauses[0].expr, e) {
			// The arms have nothing in common, so the original OR, which knows its node, is kept.
			clauses[0].expr = e
		}
		return clauses
	case resolve.Case:
		if switchedCase(e) {
			return disjunction(lists.Map(e.CaseResults(), switchedBranch))
		}
	case resolve.Choice:
		// COALESCE(column = $1, true) holds for every row while $1 is null.
		if e.Name == "COALESCE" && len(e.Args) == 2 && always(e.Args[1]) && e.Args[0].HasForm(resolve.Parameter) {
			return switchable(conjuncts(e.Args[0]))
		}
	case resolve.Operator:
		if clauses, ok := splitComparison(e); ok {
			return clauses
		}
	}
	return []clause{{expr: e}}
}

// simplifyBoolean turns "flag = true" into "flag", as the planner does.
func simplifyBoolean(e *expr) *expr {
	if e.Form == resolve.Not {
		return resolve.Negate(simplifyBoolean(e.Args[0]))
	}
	if !e.Is(resolve.Operator, "=", "<>") {
		return e
	}
	for i, side := range e.Args {
		if value, ok := e.Args[1-i].Truth(); ok && side.Type.Is("bool") {
			if value == (e.Name == "=") {
				return side
			}
			return resolve.Negate(side)
		}
	}
	return e
}

// decided evaluates the constant filters that query builders leave behind, such as 1 = 1.
func decided(e *expr) (value, ok bool) {
	if e.Is(resolve.Operator, "=", "<>") && e.Args[0].IsLiteral() && e.Args[0].Form == e.Args[1].Form {
		return resolve.Same(e.Args[0], e.Args[1]) == (e.Name == "="), true
	}
	if e.Uncast().Form == resolve.Null {
		return false, true
	}
	return e.Truth()
}

func always(e *expr) bool {
	value, ok := decided(e)
	return ok && value
}

// isSwitch holds for a test of nothing but parameters, such as $1 IS NULL. Such a test turns a filter on or off.
func isSwitch(e *expr) bool {
	return e.HasForm(resolve.Parameter) && !e.HasForm(resolve.Column, resolve.Subquery, resolve.Keyword) && !e.Varies()
}

func switchable(clauses []clause) []clause {
	for i := range clauses {
		clauses[i].optional = true
	}
	return clauses
}

// switchedCase holds for a CASE in which every condition is a switch.
func switchedCase(e *expr) bool {
	for i := 0; i+1 < len(e.Args); i += 2 {
		if !isSwitch(e.Args[i]) {
			return false
		}
	}
	return true
}

// switchedBranch returns a result of such a CASE. One that lets every row through counts as a switch.
func switchedBranch(result *expr) *expr {
	if always(result) || result.Is(resolve.Operator, "=") && resolve.Same(result.Args[0], result.Args[1]) {
		return anySwitch()
	}
	return result
}

// disjunction returns the clauses of an OR: those common to all arms, and the OR of the rest.
func disjunction(candidates []*expr) []clause {
	optional := false
	var arms [][]clause
	for _, arm := range candidates {
		value, constant := decided(arm)
		switch {
		case constant && value:
			return nil
		case isSwitch(arm):
			optional = true
		case !constant:
			arms = append(arms, conjuncts(arm))
		}
	}
	clauses := factor(arms)
	if optional {
		return switchable(clauses)
	}
	return clauses
}

func factor(arms [][]clause) []clause {
	switch len(arms) {
	case 0:
		return nil
	case 1:
		return arms[0]
	}

	common := slices.DeleteFunc(slices.Clone(arms[0]), func(c clause) bool {
		return !lists.All(arms[1:], func(arm []clause) bool { return slices.ContainsFunc(arm, c.same) })
	})
	var rest []*expr
	optional := false
	for _, arm := range arms {
		arm = slices.DeleteFunc(arm, func(c clause) bool { return slices.ContainsFunc(common, c.same) })
		if len(arm) == 0 {
			return common
		}
		// An arm that can be switched off altogether lets every row through.
		optional = optional || lists.All(arm, func(c clause) bool { return c.optional })
		rest = append(rest, resolve.Connect(resolve.And, lists.Map(arm, clause.asExpr)...))
	}
	return append(common, clause{expr: resolve.Connect(resolve.Or, rest...), optional: optional})
}

// asExpr returns an expression that conjuncts reads back as this clause.
func (c clause) asExpr() *expr {
	if c.optional {
		return resolve.Connect(resolve.Or, anySwitch(), c.expr)
	}
	return c.expr
}

// splitComparison takes apart an equality of rows, and "column = COALESCE($1, column)".
func splitComparison(e *expr) ([]clause, bool) {
	if len(e.Args) != 2 {
		return nil, false
	}
	left, right := e.Args[0], e.Args[1]
	if e.Name == "=" && left.Form == resolve.Row && right.Form == resolve.Row && len(left.Args) == len(right.Args) {
		var clauses []clause
		for i := range left.Args {
			clauses = append(clauses, conjuncts(resolve.Compare("=", left.Args[i], right.Args[i]))...)
		}
		return clauses, true
	}
	if value := fallingBackTo(left, right); value != nil {
		return []clause{{expr: resolve.Compare(e.Name, left, value), optional: true}}, true
	}
	if value := fallingBackTo(right, left); value != nil {
		return []clause{{expr: resolve.Compare(e.Name, value, right), optional: true}}, true
	}
	return nil, false
}

// fallingBackTo returns the $1 of COALESCE($1, operand), or of a CASE that means the same. Otherwise it is nil.
func fallingBackTo(operand, e *expr) *expr {
	operand, e = operand.Bare(), e.Bare()
	var choices []*expr
	switch {
	case e.Is(resolve.Choice, "COALESCE") && len(e.Args) == 2 && isSwitch(e.Args[0]):
		choices = e.Args
	case e.Form == resolve.Case && len(e.Args) == 3 && switchedCase(e):
		choices = e.CaseResults()
	}
	for i, choice := range choices {
		other := choices[1-i]
		if resolve.Same(choice.Bare(), operand) && operand.HasForm(resolve.Column) && other.Fixed() {
			if other.Is(resolve.Choice, "NULLIF") {
				return other.Args[0]
			}
			return other
		}
	}
	return nil
}

// anySwitch stands for a switch whose details do not matter.
func anySwitch() *expr { return resolve.NewExpr(resolve.Parameter, "", catalog.BoolType) }
