package primarykey

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/patterns/pattern"
)

// read is one way in which a query finds a table's rows, to return, change or delete them.
type read struct {
	*access.Access
	query *access.Query
}

func (r *read) has(column string, matches func(access.Condition) bool) bool {
	return slices.ContainsFunc(r.Conditions, func(c access.Condition) bool {
		on := c.Operand
		if len(c.Row) > 0 {
			on = c.Row[0]
		}
		return on.Column == column && on.Collation == "" && matches(c)
	})
}

// pins holds when the read compares the column with = or IN, which is all that a hashed column can serve.
func (r *read) pins(column string) bool {
	return r.has(column, func(c access.Condition) bool {
		return isEquality(c) || c.Test == access.Or && armsPin(c, column)
	})
}

func isEquality(c access.Condition) bool {
	return !c.Optional && (c.Test == access.Equal || c.Test == access.In)
}

func armsPin(or access.Condition, column string) bool {
	return !slices.ContainsFunc(or.Arms, func(arm []access.Condition) bool {
		return !(&read{Access: &access.Access{Conditions: arm}}).pins(column)
	})
}

// fixes holds when the column has one value throughout a scan, so that the next key gives the order.
func (r *read) fixes(column string) bool {
	return r.has(column, func(c access.Condition) bool { return !c.Optional && c.Test == access.Equal })
}

func (r *read) ranges(column string) bool {
	return r.has(column, func(c access.Condition) bool {
		// Under any other collation, a prefix takes an operator class that a primary key cannot have.
		prefix := c.Test == access.Match && c.Operator == "LIKE" && c.Anchored &&
			r.Table.Column(column).Collation == `"C"`
		return c.Test == access.Range || c.Test == access.RowRange || prefix
	})
}

func (r *read) excludesNulls(column string) bool {
	return r.has(column, func(c access.Condition) bool {
		return !c.Optional && (c.Test == access.Range || c.Test == access.NotNull)
	})
}

// order returns the read's sort keys, without the columns that have one value or that it groups by.
func (r *read) order() []access.SortKey {
	order := r.Order
	if len(r.Extremes) > 0 {
		order = r.Extremes[:1]
	}
	return slices.DeleteFunc(slices.Clone(order), func(key access.SortKey) bool {
		return r.fixes(key.Column) || r.groupsBy(key.Column)
	})
}

func (r *read) groupsBy(column string) bool {
	return column != "" && slices.ContainsFunc(r.Group, func(o access.Operand) bool { return o.Column == column })
}

// sortsBy reports whether the column comes first in the wanted order, and which way.
func (r *read) sortsBy(column string) (sorts, descending bool) {
	if order := r.order(); len(order) > 0 && order[0].Column == column && order[0].Collation == "" {
		return true, order[0].Descending
	}
	return false, false
}

// pinned lists the columns that the read compares with = or IN, except booleans that it compares with a constant.
func (r *read) pinned() []string {
	var columns []string
	for _, c := range r.Conditions {
		named := slices.ContainsFunc(c.Values, func(v access.Value) bool { return v.Kind != access.Constant })
		if isEquality(c) && !c.FromPolicy && (named || c.Operand.Type().Base != "bool") &&
			c.Operand.Column != "" && !slices.Contains(columns, c.Operand.Column) {
			columns = append(columns, c.Operand.Column)
		}
	}
	return columns
}

// drives holds when the read can come first in its join, since no table there is looked up by a given value.
func (r *read) drives() bool {
	return r.Join == access.Inner && !slices.ContainsFunc(r.Block.Accesses, func(a *access.Access) bool {
		return slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			given := func(v access.Value) bool {
				return v.Kind == access.Parameter || v.Kind == access.Constant && c.Operand.Type().Base != "bool"
			}
			return isEquality(c) && slices.ContainsFunc(c.Values, given)
		})
	})
}

// scansInOrder holds when the read goes through the whole table in the column's order, or through a range of it.
func (r *read) scansInOrder(column string) bool {
	sorts, _ := r.sortsBy(column)
	sorts = sorts && len(r.Group) == 0
	return r.Block != nil && (r.ranges(column) || sorts) && !r.pins(column) && (len(r.pinned()) == 0 || r.drives())
}

// gainsFromOrder holds when storing rows in the column's order lets the read skip some of them.
// A sort of the whole table reads every row either way.
func (r *read) gainsFromOrder(column string) bool {
	return r.scansInOrder(column) && (r.ranges(column) || r.Block.Limit != nil || len(r.Extremes) > 0)
}

// wanted drops the reads whose queries ignore this pattern.
func wanted(reads []*read) []*read {
	return slices.DeleteFunc(slices.Clone(reads), func(r *read) bool { return r.query.Ignores(id) })
}

func calls(reads []*read) (total float64) {
	for _, r := range reads {
		total += r.query.Calls
	}
	return total
}

// mostlyDescending reports which way most calls sort by a column, or fallback on a tie.
func mostlyDescending(reads []*read, column string, fallback bool) bool {
	balance := 0.0
	for _, r := range reads {
		if sorts, descending := r.sortsBy(column); sorts && descending {
			balance += r.query.Calls
		} else if sorts {
			balance -= r.query.Calls
		}
	}
	return balance > 0 || balance == 0 && fallback
}

func served(reads []*read, others ...*access.Query) []pattern.Served {
	var queries []pattern.Served
	seen := map[*access.Query]bool{}
	for _, r := range reads {
		others = append(others, r.query)
	}
	for _, q := range others {
		if !seen[q] && !q.Ignores(id) {
			seen[q], queries = true, append(queries, pattern.Served{Query: q})
		}
	}
	return queries
}
