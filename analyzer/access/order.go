package access

import (
	"slices"

	"schemagen/analyzer/tree"
)

// arrange sets the block's limit, and returns the order in which its rows are wanted.
func (l *level) arrange(d demand) []sortItem {
	l.block.Limit, l.block.Offset = d.limit, d.offset
	if l.limit != nil || l.offset != nil {
		l.block.Limit, l.block.Offset = optionalValue(l.limit), optionalValue(l.offset)
	}
	order := l.order
	if len(order) == 0 {
		order = d.order
		l.block.Sorted = len(order) > 0
	}
	return unswitched(slices.DeleteFunc(slices.Clone(order), func(key sortItem) bool { return key.fixed() }))
}

// unswitched reads "CASE WHEN $1 THEN c END DESC, CASE WHEN NOT $1 THEN c END" as an order by c.
// The parameter leaves one key, and an index can be scanned either way.
func unswitched(order []sortItem) []sortItem {
	count := 0
	for ; count < len(order); count++ {
		key := order[count]
		if key.form != caseForm || len(key.args) != 3 || !switchedCase(key.expr) || key.args[2].form != nullForm {
			break
		}
		if !same(key.args[1], order[0].args[1]) {
			return order
		}
	}
	if count < 2 {
		return order
	}
	order[count-1] = sortItem{order[0].args[1], order[0].descending, order[0].nullsFirst}
	return order[count-1:]
}

func optionalValue(e *expr) *Value {
	if e == nil {
		return nil
	}
	value := valueOf(e)
	return &value
}

// describeOrder fills in how the block sorts and groups the rows of a table.
func (r *relation) describeOrder(l *level, order []sortItem, alone bool) {
	a := r.access
	if len(order) == 0 && len(l.windows) > 0 && !l.groups() {
		first := l.windows[0]
		order = append(tree.Map(first.partition, func(key *expr) sortItem { return sortItem{expr: key} }), first.order...)
	}
	for i, key := range order {
		operand, ok := r.operand(key.expr)
		if !ok {
			break
		}
		if !slices.ContainsFunc(order[:i], func(earlier sortItem) bool { return same(earlier.expr, key.expr) }) {
			a.Order = append(a.Order, SortKey{operand, key.descending, key.nullsFirst})
		}
		a.OrderComplete = i == len(order)-1
	}

	keys := l.group
	if !l.groups() {
		keys = l.distinct
	}
	if !l.groupingSets {
		a.Group, _ = r.operands(slices.DeleteFunc(slices.Clone(keys), (*expr).fixed))
	}
	if alone && (len(keys) == 0 && !l.groupingSets || len(a.Group) > 0) {
		a.Extremes = r.extremes(l.aggregates)
	}
}

func (r *relation) extremes(aggregates []*expr) []SortKey {
	var keys []SortKey
	for i, call := range aggregates {
		if !call.is(aggregateForm, "min", "max") || len(call.args) != 1 {
			return nil
		}
		operand, ok := r.operand(call.args[0])
		if !ok {
			return nil
		}
		if !containsSame(aggregates[:i], call) {
			keys = append(keys, SortKey{Operand: operand, Descending: call.name == "max", NullsFirst: call.name == "max"})
		}
	}
	return keys
}
