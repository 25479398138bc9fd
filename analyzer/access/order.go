package access

import (
	"slices"

	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// arrange sets the block's limit, and returns the order in which its rows are wanted.
func (p *planner) arrange(l *resolve.Level, d demand) []resolve.SortKey {
	block := p.blocks[l]
	block.Limit, block.Offset = d.limit, d.offset
	if l.Limit != nil || l.Offset != nil {
		block.Limit, block.Offset = p.optionalValue(l.Limit), p.optionalValue(l.Offset)
	}
	order := l.Order
	if len(order) == 0 {
		order = d.order
		block.Sorted = len(order) > 0
	}
	return unswitched(slices.DeleteFunc(slices.Clone(order), func(key resolve.SortKey) bool { return key.Fixed() }))
}

// unswitched reads "CASE WHEN $1 THEN c END DESC, CASE WHEN NOT $1 THEN c END" as an order by c.
// The parameter leaves one key, and an index can be scanned either way.
func unswitched(order []resolve.SortKey) []resolve.SortKey {
	count := 0
	for ; count < len(order); count++ {
		key := order[count]
		if key.Form != resolve.Case || len(key.Args) != 3 || !switchedCase(key.Expr) ||
			key.Args[2].Form != resolve.Null {
			break
		}
		if !resolve.Same(key.Args[1], order[0].Args[1]) {
			return order
		}
	}
	if count < 2 {
		return order
	}
	order[count-1] = order[0]
	order[count-1].Expr = order[0].Args[1]
	return order[count-1:]
}

func (p *planner) optionalValue(e *expr) *Value {
	if e == nil {
		return nil
	}
	value := p.valueOf(e)
	return &value
}

// describeOrder fills in how the block sorts and groups the rows of a table.
func (r *relation) describeOrder(l *resolve.Level, order []resolve.SortKey, alone bool) {
	a := r.access
	if len(order) == 0 && len(l.Windows) > 0 && !l.Groups() {
		first := l.Windows[0]
		ascending := func(key *expr) resolve.SortKey { return resolve.SortKey{Expr: key} }
		order = append(lists.Map(first.Partition, ascending), first.Order...)
	}
	for i, key := range order {
		operand, ok := r.operand(key.Expr)
		if !ok {
			break
		}
		if !slices.ContainsFunc(order[:i], func(k resolve.SortKey) bool { return resolve.Same(k.Expr, key.Expr) }) {
			a.Order = append(a.Order, SortKey{operand, key.Descending, key.NullsFirst})
		}
		a.OrderComplete = i == len(order)-1
	}

	if len(order) > 0 && !order[0].Descending {
		a.Nearest = r.distance(order[0].Expr)
	}

	keys := l.Group
	if !l.Groups() {
		keys = l.Distinct
	}
	if !l.GroupingSets {
		a.Group, _ = r.operands(slices.DeleteFunc(slices.Clone(keys), (*expr).Fixed))
	}
	if alone && (len(keys) == 0 && !l.GroupingSets || len(a.Group) > 0) {
		a.Extremes = r.extremes(l.Aggregates)
	}
}

func (r *relation) extremes(aggregates []*expr) []SortKey {
	var keys []SortKey
	for i, call := range aggregates {
		if !call.Is(resolve.Aggregate, "min", "max") || len(call.Args) != 1 {
			return nil
		}
		operand, ok := r.operand(call.Args[0])
		if !ok {
			return nil
		}
		if !resolve.ContainsSame(aggregates[:i], call) {
			keys = append(keys, SortKey{operand, call.Name == "max", call.Name == "max"})
		}
	}
	return keys
}
