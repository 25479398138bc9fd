package cost

import (
	"slices"

	"schemagen/analyzer/access"
)

// Implied reports whether the planner can prove a partial index's condition from a query's.
func Implied(wanted access.Condition, known []access.Condition) bool {
	for _, arm := range wanted.Arms {
		if allImplied(arm, known) {
			return true
		}
	}
	return slices.ContainsFunc(known, func(c access.Condition) bool { return !c.Optional && proves(c, wanted) })
}

func allImplied(wanted, known []access.Condition) bool {
	return !slices.ContainsFunc(wanted, func(c access.Condition) bool { return !Implied(c, known) })
}

func proves(known, wanted access.Condition) bool {
	if wanted.Predicate != "" && known.Predicate == wanted.Predicate ||
		wanted.Call != "" && known.Call == wanted.Call {
		return true
	}
	if known.Test == access.Or {
		return !slices.ContainsFunc(known.Arms, func(arm []access.Condition) bool { return !Implied(wanted, arm) })
	}
	if nameOf(wanted.Operand) == "" || !SameOperand(known.Operand, wanted.Operand) {
		return false
	}
	listed := known.Predicate != "" && (known.Test == access.Equal || known.Test == access.In)
	inWanted := func(v access.Value) bool {
		return slices.ContainsFunc(wanted.Values, func(w access.Value) bool {
			return w.Kind == access.Constant && w.Text == v.Text
		})
	}
	switch wanted.Test {
	case access.NotNull:
		return known.Test != access.IsNull && known.Test != access.Other
	case access.Equal, access.In:
		return listed && len(known.Values) > 0 && !slices.ContainsFunc(known.Values, func(v access.Value) bool {
			return !inWanted(v)
		})
	case access.NotEqual:
		return listed && len(known.Values) > 0 && !slices.ContainsFunc(known.Values, inWanted)
	default:
		return false
	}
}
