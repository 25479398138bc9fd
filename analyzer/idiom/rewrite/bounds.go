package rewrite

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// maxKeysetArms bounds the arms of a keyset condition once its ANDs are multiplied out.
const maxKeysetArms = 16

// keysetBound adds to a keyset condition the bound that all its arms imply, from which an index scan can start.
// It serves every spelling, also with mixed directions or with a separate parameter for each use of a value.
func keysetBound(b *block) {
	for _, c := range b.conditions {
		if len(c.items) != 1 || !c.HasForm(resolve.Or) || !b.repeats(c.node) || c.HasForm(resolve.Subquery) {
			continue
		}
		it := c.items[0]
		// An arm such as "$1 IS NULL" switches the condition off for the first page.
		switches := filter(terms(c.Expr, resolve.Or), b.fixed)
		arms := multipliedOut(resolve.Connect(resolve.Or, without(terms(c.Expr, resolve.Or), switches...)...))
		order := filter(b.level.Order, func(key resolve.SortKey) bool { return !b.isGivenOneValue(key.Expr) })
		if len(arms) < 2 || len(order) == 0 {
			continue
		}
		// The arms follow the order, whose first keys may be left out of them.
		operator := map[bool]string{false: ">", true: "<"}[order[0].Descending]
		columns, values := b.impliedBounds(it, arms, order, operator)
		if len(columns) == 0 {
			continue
		}
		bounded, same := b.boundOn(columns[0], operator, c, values[0])
		need, indexable := b.need(nil, order[0])
		if same || !indexable {
			continue
		}
		b.offer(Change{
			Rule: "keyset-bound", Table: need.Table, Doubtful: bounded || b.level.Limit == nil,
			Message: "Give the keyset condition on " + columns[0].Name + " a bound that an index scan can start from",
			Reason: "An ordered scan cannot start from an OR, so each page reads all the pages before it. " +
				"The added bound follows from the OR, and so changes no result.",
		}, func(e *editor) {
			var limits []string
			for i, column := range columns {
				limits = append(limits, e.extreme(column, operator, values[i]))
			}
			bound := row(lists.Map(columns, e.column)) + " " + operator + "= " + row(limits)
			if len(switches) > 0 {
				bound = "(" + strings.Join(append(lists.Map(switches, e.value), bound), " OR ") + ")"
			}
			e.Replace(c.node, e.Text(c.node)+" AND "+bound)
		})
	}
}

// multipliedOut returns a condition as an OR of ANDs, or nil if that is too long.
func multipliedOut(e *resolve.Expr) (arms [][]*resolve.Expr) {
	switch e.Form {
	case resolve.Or:
		for _, arg := range e.Args {
			inner := multipliedOut(arg)
			if arms = append(arms, inner...); inner == nil || len(arms) > maxKeysetArms {
				return nil
			}
		}
		return arms
	case resolve.And:
		arms = [][]*resolve.Expr{nil}
		for _, arg := range e.Args {
			var product [][]*resolve.Expr
			for _, right := range multipliedOut(arg) {
				for _, left := range arms {
					product = append(product, slices.Concat(left, right))
				}
			}
			if arms = product; len(arms) > maxKeysetArms {
				return nil
			}
		}
		return arms
	}
	return [][]*resolve.Expr{{e}}
}

// impliedBounds returns the first sort keys that every arm bounds, each with the values that the arms give it.
// An arm that goes beyond its value for one key says nothing of the later ones, and need not.
func (b *block) impliedBounds(it *item, arms [][]*resolve.Expr, order []resolve.SortKey, operator string) (
	columns []*resolve.Expr, values [][]*resolve.Expr,
) {
	for _, key := range order {
		var given []*resolve.Expr
		var tied [][]*resolve.Expr
		for _, arm := range arms {
			value, strict := b.boundIn(arm, it, key.Expr, operator)
			if value == nil || key.Descending != order[0].Descending {
				return columns, values
			}
			if !resolve.ContainsSame(given, value) {
				given = append(given, value)
			}
			if !strict {
				tied = append(tied, arm)
			}
		}
		// least and greatest compare in the values' collation, and in the type that those have in common.
		comparable := func(value *resolve.Expr) bool { return value.Type.Base == "" || sameEquality(key.Expr, value) }
		if len(given) == 0 || len(given) > 1 && (collation(key.Expr) != "" || !lists.All(given, comparable) ||
			key.Type.Family() == catalog.TextFamily && !key.Type.Is("text", "varchar")) ||
			len(columns) == 0 && len(tied) == 0 {
			break
		}
		columns, values, arms = append(columns, key.Expr), append(values, given), tied
	}
	return columns, values
}

// boundIn returns the value that some tests make a column equal to, or go beyond.
func (b *block) boundIn(tests []*resolve.Expr, it *item, wanted *resolve.Expr, direction string) (*resolve.Expr, bool) {
	for _, test := range tests {
		column, operator, value := compared(test, it)
		if column == wanted && (operator == "=" || operator[:1] == direction) && b.fixed(value) && value.Node != nil {
			return value, operator == direction
		}
	}
	return nil, false
}

// boundOn reports whether a condition other than the given one bounds a column, and whether it does so by the values.
func (b *block) boundOn(column *resolve.Expr, direction string, except *condition, values []*resolve.Expr) (
	bounded, same bool,
) {
	it := b.itemOf(column.Relation)
	for _, c := range without(b.conditions, except) {
		c.Has(func(test *resolve.Expr) bool {
			if len(test.Args) == 2 && test.Args[0].Form == resolve.Row && test.Args[1].Form == resolve.Row &&
				len(test.Args[0].Args)*len(test.Args[1].Args) > 0 {
				test = resolve.Compare(test.Name, test.Args[0].Args[0], test.Args[1].Args[0])
			}
			if found, operator, value := compared(test, it); found == column && operator[:1] == direction {
				bounded = true
				same = same || value.Form == resolve.Choice || resolve.ContainsSame(values, value) ||
					resolve.ContainsSame(values, value.Uncast())
			}
			return false
		})
	}
	return bounded, same
}

// extreme writes the value that lets most rows through. least and greatest ignore a null, whose arm passes no row.
func (e *editor) extreme(column *resolve.Expr, operator string, values []*resolve.Expr) string {
	if len(values) == 1 {
		return e.Text(values[0].Node)
	}
	texts := lists.Map(values, func(value *resolve.Expr) string {
		if value.Form == resolve.String {
			return e.Text(value.Node) + "::" + column.Type.WithoutModifiers().SQL
		}
		return e.Text(value.Node)
	})
	return map[string]string{">": "least(", "<": "greatest("}[operator] + list(texts) + ")"
}

// boundAcrossJoin repeats a range on one side of an equality for the other side. The planner does that only for =.
func boundAcrossJoin(b *block) {
	if !b.chain {
		return
	}
	for _, it := range b.items {
		for _, l := range b.links(it) {
			other := b.itemOf(l.value.Relation)
			ordersAlike := l.column.Type.SameBase(l.value.Type) && collation(l.column) == collation(l.value) ||
				!it.left && l.column.Type.IsInteger()
			if other == nil || !sameEquality(l.column, l.value) || !ordersAlike || it.left && it.join.Quals == nil {
				continue
			}
			b.carryBounds(it, l, other)
		}
	}
}

func (b *block) carryBounds(it *item, l link, other *item) {
	var carried []*resolve.Expr
	var last *condition
	for _, c := range b.conditions {
		for _, test := range terms(c.Expr, resolve.And) {
			column, operator, value := compared(test, other)
			if column != l.value || operator == "=" || !c.filtersRows() || !value.Fixed() || value.Node == nil ||
				value.HasForm(resolve.Subquery) || !b.repeats(value.Node) {
				continue
			}
			if bounded, _ := b.boundOn(l.column, operator[:1], nil, nil); !bounded {
				carried, last = append(carried, resolve.Compare(operator, l.column, value)), c
			}
		}
	}
	sources, computed := b.sources(l.column)
	if len(carried) == 0 || len(sources) == 0 {
		return
	}
	table, column := sources[0].Relation.Table, sources[0].Name
	prunes := table.PartitionKey != nil && table.PartitionKey.Keys[0].Column == column
	indexed := lists.All(b.needs(sources...), Need.Met)
	// A merge join reads the other side from its first row. A hash join reads all of it.
	merges := len(b.level.Order) > 0 && (b.level.Order[0].Expr == l.column || b.level.Order[0].Expr == l.value)
	b.offer(Change{
		Rule: "bound-across-join", Table: table,
		Message: "Repeat the range on " + other.name + "." + l.value.Name + " for " + it.name + "." + l.column.Name,
		Reason: "The planner carries an equality across a join, but not a range. " +
			"So it reads " + table.Name.Name + " from the start, although only the range can match.",
		Doubtful: b.breadth() < someRows || !prunes && !computed && (!indexed || !merges && len(carried) == 1),
	}, func(e *editor) {
		at := last.node
		if it.left {
			at = it.join.Quals
		} else if last.on != nil {
			// The item may not be in sight of that ON.
			at = b.conditions[max(slices.Index(b.conditions, last), slices.Index(b.conditions, l.condition))].node
		}
		sql := e.text(at)
		for _, test := range carried {
			sql += " AND " + e.column(l.column) + " " + test.Name + " " + e.Text(test.Args[1].Node)
		}
		e.Replace(at, sql)
	})
}
