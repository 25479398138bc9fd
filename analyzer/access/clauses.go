package access

import (
	"slices"

	"schemagen/analyzer/tree"
)

// clause is one conjunct of a filter.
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

// terms flattens nested ANDs, or nested ORs.
func terms(e *expr, connective form) []*expr {
	if e.form != connective {
		return []*expr{e}
	}
	var flat []*expr
	for _, arg := range e.args {
		flat = append(flat, terms(arg, connective)...)
	}
	return flat
}

// conjuncts splits a filter into the clauses that must all hold.
func conjuncts(e *expr) []clause {
	if e == nil {
		return nil
	}
	e = simplifyBoolean(withoutRelabel(e))
	if always(e) {
		return nil
	}
	switch e.form {
	case andForm:
		var clauses []clause
		for _, arg := range e.args {
			clauses = append(clauses, conjuncts(arg)...)
		}
		return clauses
	case orForm:
		clauses := disjunction(terms(e, orForm))
		if len(clauses) == 1 && same(clauses[0].expr, e) {
			// Nothing was factored out, so it keeps its place in the text.
			clauses[0].expr = e
		}
		return clauses
	case caseForm:
		if switchedCase(e) {
			return disjunction(tree.Map(e.caseResults(), switchedBranch))
		}
	case choiceForm:
		// COALESCE(column = $1, true) holds for every row while $1 is null.
		if e.name == "COALESCE" && len(e.args) == 2 && always(e.args[1]) && e.args[0].hasForm(parameterForm) {
			return switchable(conjuncts(e.args[0]))
		}
	case operatorForm:
		if clauses, ok := splitComparison(e); ok {
			return clauses
		}
	}
	return []clause{{expr: e}}
}

// simplifyBoolean turns "flag = true" into "flag", as the planner does.
func simplifyBoolean(e *expr) *expr {
	if e.form == notForm {
		return negate(simplifyBoolean(e.args[0]))
	}
	if !e.is(operatorForm, "=", "<>") {
		return e
	}
	for i, side := range e.args {
		if value, ok := truth(e.args[1-i]); ok && isType(side.typ, "bool") {
			if value == (e.name == "=") {
				return side
			}
			return negate(side)
		}
	}
	return e
}

// decided evaluates the constant filters that query builders leave behind, such as 1 = 1.
func decided(e *expr) (value, ok bool) {
	if e.is(operatorForm, "=", "<>") && e.args[0].isLiteral() && e.args[0].form == e.args[1].form {
		return same(e.args[0], e.args[1]) == (e.name == "="), true
	}
	if e.uncast().form == nullForm {
		return false, true
	}
	return truth(e)
}

func always(e *expr) bool {
	value, ok := decided(e)
	return ok && value
}

// isSwitch holds for a test of parameters alone, which is settled once they are known.
func isSwitch(e *expr) bool {
	return e.hasForm(parameterForm) && !e.hasForm(columnForm, subqueryForm, keywordForm) && !e.varies()
}

func switchable(clauses []clause) []clause {
	for i := range clauses {
		clauses[i].optional = true
	}
	return clauses
}

// switchedCase holds for a CASE whose branch is picked by parameters alone.
func switchedCase(e *expr) bool {
	for i := 0; i+1 < len(e.args); i += 2 {
		if !isSwitch(e.args[i]) {
			return false
		}
	}
	return true
}

// switchedBranch stands a parameter in for a branch that lets every row through.
func switchedBranch(result *expr) *expr {
	if always(result) || result.is(operatorForm, "=") && same(result.args[0], result.args[1]) {
		return &expr{form: parameterForm, typ: boolType, size: 1}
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
	holds := func(arm []clause, c clause) bool {
		return slices.ContainsFunc(arm, func(other clause) bool { return other.optional == c.optional && same(other.expr, c.expr) })
	}
	common := slices.DeleteFunc(slices.Clone(arms[0]), func(c clause) bool {
		return !all(arms[1:], func(arm []clause) bool { return holds(arm, c) })
	})
	var rest []*expr
	optional := false
	for _, arm := range arms {
		arm = slices.DeleteFunc(arm, func(c clause) bool { return holds(common, c) })
		if len(arm) == 0 {
			return common
		}
		// An arm that can be switched off altogether lets every row through.
		optional = optional || all(arm, func(c clause) bool { return c.optional })
		rest = append(rest, connect(andForm, tree.Map(arm, clause.asExpr)...))
	}
	return append(common, clause{expr: connect(orForm, rest...), optional: optional})
}

// asExpr returns an expression that conjuncts reads back as this clause.
func (c clause) asExpr() *expr {
	if c.optional {
		return connect(orForm, &expr{form: parameterForm, typ: boolType, size: 1}, c.expr)
	}
	return c.expr
}

// splitComparison takes apart an equality of rows, and "column = COALESCE($1, column)".
func splitComparison(e *expr) ([]clause, bool) {
	if len(e.args) != 2 {
		return nil, false
	}
	left, right := e.args[0], e.args[1]
	if e.name == "=" && left.form == rowForm && right.form == rowForm && len(left.args) == len(right.args) {
		var clauses []clause
		for i := range left.args {
			clauses = append(clauses, conjuncts(compare("=", left.args[i], right.args[i]))...)
		}
		return clauses, true
	}
	if value := fallingBackTo(left, right); value != nil {
		return []clause{{expr: compare(e.name, left, value), optional: true}}, true
	}
	if value := fallingBackTo(right, left); value != nil {
		return []clause{{expr: compare(e.name, value, right), optional: true}}, true
	}
	return nil, false
}

// fallingBackTo returns the parameter of a COALESCE or CASE that otherwise gives the operand itself.
func fallingBackTo(operand, e *expr) *expr {
	operand, e = withoutRelabel(operand), withoutRelabel(e)
	var choices []*expr
	switch {
	case e.is(choiceForm, "COALESCE") && len(e.args) == 2 && isSwitch(e.args[0]):
		choices = e.args
	case e.form == caseForm && len(e.args) == 3 && switchedCase(e):
		choices = e.caseResults()
	}
	for i, choice := range choices {
		if other := choices[1-i]; same(withoutRelabel(choice), operand) && operand.hasForm(columnForm) && other.fixed() {
			if other.is(choiceForm, "NULLIF") {
				return other.args[0]
			}
			return other
		}
	}
	return nil
}
