package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// MayUse reports whether the planner could choose an index for the access: it tests, sorts or groups by a key that
// the index can search by, and does not rule out the index's predicate. In doubt, the answer is yes.
func (a *Access) MayUse(index *catalog.Index, predicate []Condition) bool {
	tested := testedOperands(a.Conditions)
	for _, wanted := range predicate {
		if !slices.ContainsFunc(tested, wanted.Operand.sharesColumn) && len(wanted.Operand.Columns) > 0 ||
			slices.ContainsFunc(a.Conditions, wanted.contradicts) {
			return false
		}
	}
	if index.Predicate != nil {
		// The predicate alone may narrow the scan.
		return a.Action != Insert
	}
	if a.Block.Aggregates && len(a.Reads) > 0 && lists.All(a.Reads, index.HasKey) {
		// A scan of the whole index may stand in for one of the table.
		return true
	}
	tested = append(tested, a.Group...)
	for _, key := range slices.Concat(a.Order, a.Extremes) {
		tested = append(tested, key.Operand)
	}
	keys := index.Keys
	if index.Method == "btree" {
		keys = keys[:1]
	}
	return slices.ContainsFunc(keys, func(key catalog.IndexKey) bool {
		operand := KeyOperand(index.Table, key)
		return slices.ContainsFunc(tested, func(other Operand) bool {
			isExpression := other.Expression != ""
			return operand.sharesColumn(other) &&
				(other.Column == "" && !isExpression || isExpression == (key.Expr != nil) || index.Method != "btree")
		})
	})
}

func testedOperands(conditions []Condition) (operands []Operand) {
	for _, c := range conditions {
		operands = append(append(operands, c.Operand), c.Row...)
		for _, arm := range c.Arms {
			operands = append(operands, testedOperands(arm)...)
		}
	}
	return operands
}

func (o Operand) sharesColumn(other Operand) bool {
	return slices.ContainsFunc(o.Columns, func(column string) bool { return slices.Contains(other.Columns, column) })
}

// contradicts holds for two equalities of one column with different constants.
func (c Condition) contradicts(other Condition) bool {
	return c.Test == Equal && other.Test == Equal && c.Operand.Column != "" &&
		c.Operand.Column == other.Operand.Column &&
		c.Predicate != "" && other.Predicate != "" && c.Predicate != other.Predicate
}
