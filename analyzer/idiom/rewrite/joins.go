package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// reduction is a block's FROM and WHERE with only some of its items. It gives the same combinations of their rows,
// but each only once.
type reduction struct {
	kept []*item
	// dropped items filter nothing. tested ones go into an EXISTS, and optional ones into the arms of an OR.
	dropped, tested, optional []*item
	// conditions are those that remain.
	conditions []*condition
}

// reduceTo reports false if the other items cannot be taken out.
func (b *block) reduceTo(kept []*item) (reduction, bool) {
	r := reduction{kept: filter(b.items, func(it *item) bool { return slices.Contains(kept, it) })}
	r.dropped, r.conditions = b.droppable(kept)
	for _, it := range without(b.items, slices.Concat(r.kept, r.dropped)...) {
		required := slices.ContainsFunc(r.conditions, func(c *condition) bool {
			return (c.filtersRows() || slices.Contains(r.tested, c.on)) && c.RejectsNull(it.Relation)
		})
		if it.left && !required && !r.isRequiredThrough(b, it) {
			r.optional = append(r.optional, it)
		} else {
			r.tested = append(r.tested, it)
		}
	}
	staysWhole := func(it *item) bool {
		return !it.readsSiblings(without(b.items, r.kept...)...) && (it != r.kept[0] || !it.left) &&
			lists.All(r.on(it), func(c *condition) bool { return !it.left || subset(c.items, r.kept) })
	}
	// Without the items that joined them, the kept ones would form every pair.
	isJoined := func(it *item) bool {
		return it == r.kept[0] || slices.ContainsFunc(r.conditions, func(c *condition) bool {
			return c.mentions(it) && len(c.items) > 1 && subset(c.items, r.kept)
		})
	}
	ok := b.chain && len(r.kept) > 0 && lists.All(r.kept, isJoined) && lists.All(r.kept, staysWhole) &&
		lists.All(slices.Concat(r.tested, r.optional), func(it *item) bool { return !it.readsSiblings(b.items...) }) &&
		lists.All(r.conditions, func(c *condition) bool { return c.node != nil })
	return r, ok && r.optionalFitsOneOr()
}

// isRequiredThrough reports whether a filter needs a row of a later item, which in turn needs one of this item.
func (r reduction) isRequiredThrough(b *block, it *item) bool {
	return slices.ContainsFunc(r.conditions, func(c *condition) bool {
		return c.filtersRows() && slices.ContainsFunc(c.items, func(later *item) bool {
			return c.RejectsNull(later.Relation) && slices.Contains(r.withParents(later, b.items), it)
		})
	})
}

// withParents returns an item and those among some others without which its left join finds no row.
func (r reduction) withParents(it *item, among []*item) []*item {
	all := []*item{it}
	for _, c := range r.on(it) {
		for _, parent := range c.items {
			if it.left && parent != it && slices.Contains(among, parent) && c.RejectsNull(parent.Relation) {
				all = lists.With(r.withParents(parent, among), all...)
			}
		}
	}
	return all
}

// droppable returns the items, other than the kept ones, whose joins remove no row and that no condition tests.
// It also returns the conditions that are left without them.
func (b *block) droppable(kept []*item) (dropped []*item, conditions []*condition) {
	conditions = b.conditions
	for _, it := range slices.Backward(without(b.items, kept...)) {
		own := filter(conditions, func(c *condition) bool { return c.on == it && it.left || c.mentions(it) })
		isRead := slices.ContainsFunc(without(b.items, dropped...), func(other *item) bool {
			return other.readsSiblings(it)
		})
		onlyJoins := lists.All(own, func(c *condition) bool { return c.on == it })
		filters := lists.All(own, (*condition).filtersRows)
		if !isRead && (it.left && onlyJoins || !it.left && filters && b.alwaysMatches(it, own) || it.givesOneRow(own)) {
			dropped, conditions = append(dropped, it), without(conditions, own...)
		}
	}
	return dropped, filter(conditions, func(c *condition) bool { return !c.Is(resolve.Boolean, "true") })
}

// givesOneRow holds for a subquery with only aggregates, on which there is no condition.
func (it *item) givesOneRow(conditions []*condition) bool {
	if len(it.Arms) != 1 || len(conditions) > 0 {
		return false
	}
	arm := it.Arms[0]
	return len(arm.Aggregates) > 0 && len(arm.Group) == 0 && !arm.GroupingSets && arm.Having == nil &&
		!arm.ReturnsSets && arm.Limit == nil && arm.Offset == nil
}

func (r reduction) on(items ...*item) []*condition {
	return filter(r.conditions, func(c *condition) bool { return slices.Contains(items, c.on) })
}

func mentionsAny(items []*item) func(*condition) bool {
	return func(c *condition) bool { return slices.ContainsFunc(items, c.mentions) }
}

// optionalFitsOneOr reports whether one OR is all that tests the optional items, and each arm needs their rows.
func (r reduction) optionalFitsOneOr() bool {
	if len(r.optional) == 0 {
		return true
	}
	tests := filter(without(r.conditions, r.on(r.optional...)...), mentionsAny(r.optional))
	if len(tests) != 1 || !tests[0].filtersRows() || slices.ContainsFunc(r.on(r.optional...), mentionsAny(r.tested)) ||
		mentionsAny(r.tested)(tests[0]) || len(terms(tests[0].Expr, resolve.Or)) != len(orArms(tests[0].node)) {
		return false
	}
	return lists.All(r.optional, func(it *item) bool {
		needsRow := func(arm *resolve.Expr) bool { return !arm.Mentions(it.Relation) || arm.RejectsNull(it.Relation) }
		needsParents := func(c *condition) bool {
			return subset(without(c.items, r.kept...), r.withParents(it, r.optional))
		}
		return lists.All(terms(tests[0].Expr, resolve.Or), needsRow) && lists.All(r.on(it), needsParents)
	})
}

func orArms(node *pg.Node) []*pg.Node { return tree.Operands(node, pg.BoolExprType_OR_EXPR) }

// reduced writes the FROM clause and the conditions of a reduction.
func (e *editor) reduced(r reduction) (from string, conditions []string) {
	inside := filter(r.conditions, func(c *condition) bool {
		return !slices.Contains(r.optional, c.on) &&
			(mentionsAny(r.tested)(c) || slices.Contains(r.tested, c.on) && c.on.left)
	})
	rest := without(r.conditions, slices.Concat(inside, r.on(r.optional...))...)
	for i, it := range r.kept {
		on := filter(rest, func(c *condition) bool { return c.on == it && i > 0 && !mentionsAny(r.optional)(c) })
		join := " JOIN "
		if it.left {
			join = " LEFT JOIN "
		}
		switch {
		case i == 0:
			from = e.Text(it.node)
		case len(on) > 0:
			from += join + e.Text(it.node) + " ON " + strings.Join(e.conditions(on), " AND ")
		case it.left:
			from += join + e.Text(it.node) + " ON true"
		default:
			from += " CROSS JOIN " + e.Text(it.node)
		}
		rest = without(rest, on...)
	}
	for _, c := range rest {
		if mentionsAny(r.optional)(c) {
			conditions = append(conditions, e.orOfExists(r, c))
		} else {
			conditions = append(conditions, e.conditions([]*condition{c})...)
		}
	}
	if len(r.tested) > 0 {
		conditions = append(conditions, e.existsIn(r.tested, e.conditions(inside)))
	}
	return from, conditions
}

func (e *editor) orOfExists(r reduction, or *condition) string {
	return "(" + strings.Join(lists.Map(orArms(or.node), func(arm *pg.Node) string {
		var needed []*item
		for _, it := range e.b.itemsIn(e.b.exprOf(arm)) {
			if slices.Contains(r.optional, it) {
				needed = lists.With(needed, r.withParents(it, r.optional)...)
			}
		}
		if len(needed) == 0 {
			return e.qualified(arm)
		}
		return e.existsIn(needed, append(e.conditions(r.on(needed...)), e.qualified(arm)))
	}), " OR ") + ")"
}

func (e *editor) existsIn(items []*item, conditions []string) string {
	for _, it := range items {
		// EXISTS ignores duplicates, but would still wait for a subquery to remove them.
		inner := e.b.blockOf(it.node.GetRangeSubselect().GetSubquery().GetSelectStmt())
		if inner != nil && inner.isSearchable() && inner.level.Having == nil && inner.keepsValuesApart() {
			e.RemoveClauses(inner.sel, edit.Distinct, edit.GroupBy, edit.OrderBy)
		}
	}
	from := list(lists.Map(items, func(it *item) string { return e.Text(it.node) }))
	return "EXISTS " + nested("SELECT 1 FROM "+from, where(conditions...))
}

// keepsValuesApart reports whether the rows that DISTINCT or GROUP BY merges are alike in every way.
func (b *block) keepsValuesApart() bool {
	return lists.All(b.outputExprs(), func(e *resolve.Expr) bool {
		declared := e.Origin().Declaration()
		return e.IsLiteral() || declared != nil && declared.EqualMeansIdentical()
	})
}

// reduce puts a reduction in the place of the block's FROM and WHERE.
func (e *editor) reduce(r reduction) {
	from, conditions := e.reduced(r)
	e.SetClause(e.b.sel, edit.From, from)
	if len(conditions) == 0 {
		e.RemoveClauses(e.b.sel, edit.Where)
	} else {
		e.SetClause(e.b.sel, edit.Where, conjunction(conditions))
	}
}

func relationsOf(items []*item) []*resolve.Relation {
	return lists.Map(items, func(it *item) *resolve.Relation { return it.Relation })
}
