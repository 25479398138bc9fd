package statistics

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/stats"
	"schemagen/patterns/pattern"
)

// use is one query's use of one table.
type use struct {
	*pattern.Input
	*access.Access
	query *access.Query
	// hasChoice is set when an estimate of the table's rows can change the query's plan.
	hasChoice bool
}

// hasChoiceOfPlan is true for a join or a sorted page, unless it starts from a single row.
func hasChoiceOfPlan(q *access.Query) bool {
	startsFromOneRow := slices.ContainsFunc(q.Accesses, func(a *access.Access) bool {
		return a.Join == access.Inner && slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			return c.Test == access.Equal && isGiven(c) && a.Table.IsUnique(c.Operand.Column)
		})
	})
	reads := slices.DeleteFunc(slices.Clone(q.Accesses), func(a *access.Access) bool {
		return a.Action == access.Insert
	})
	return !startsFromOneRow && (len(reads) > 1 || slices.ContainsFunc(reads, isSortedPage))
}

func isSortedPage(a *access.Access) bool {
	return a.Block != nil && a.Block.Limit != nil && a.Block.Sorted
}

// isGiven is true for a condition that always applies, with values that the planner can see.
func isGiven(c access.Condition) bool {
	return !c.Optional && !c.FromPolicy && !slices.ContainsFunc(c.Values, func(v access.Value) bool {
		return v.Kind == access.Joined || v.Kind == access.Computed && (v.Parameter == 0 || len(v.From) > 0)
	})
}

// filtered returns the operands that pass one of the tests against given values, each once.
func filtered(a *access.Access, tests ...access.Test) []access.Operand {
	var operands []access.Operand
	for _, c := range a.Conditions {
		if slices.Contains(tests, c.Test) && isGiven(c) && c.Operand.Indexable && !contains(operands, c.Operand) {
			operands = append(operands, c.Operand)
		}
	}
	return operands
}

func pinned(a *access.Access) []access.Operand { return filtered(a, access.Equal, access.In) }

func label(operand access.Operand) string { return cmp.Or(operand.Column, operand.Expression) }

func contains(operands []access.Operand, wanted access.Operand) bool {
	return slices.ContainsFunc(operands, func(o access.Operand) bool {
		return o.Column == wanted.Column && o.Expression == wanted.Expression
	})
}

func (u use) queryName() string { return cmp.Or(u.query.Name, "The query") }

// captured returns a column's figures, which are zero when unknown.
func (u use) captured(column string) stats.Column { return u.Stats[u.Table.Name].Columns[column] }
