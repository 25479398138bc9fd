package rewrite

import (
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// deepOffset is the number of skipped rows from which their joins matter.
const deepOffset = 100

// pageFirst picks the rows of a page by their keys, and only then joins and aggregates.
// It applies where each row of the result stands for one row of a table.
func pageFirst(b *block) {
	l := b.level
	if !b.isPlainSelect() || !b.takesPage() || l.Having != nil || len(l.Windows)+len(l.Distinct) > 0 ||
		slices.ContainsFunc(b.sortExprs(), (*resolve.Expr).Varies) || len(l.OuterColumns) > 0 ||
		len(b.items) == 1 && l.Offset == nil {
		return
	}
	for _, it := range b.items {
		key, determined := b.key(it), b.determined(it)
		kept := lists.With(b.itemsIn(b.sortExprs()...), it)
		oneRowEach := len(determined) == len(b.items)
		if l.Groups() {
			oneRowEach = subset(key, l.Group) && subset(b.itemsIn(l.Group...), determined)
		}
		if key == nil || it.left || !oneRowEach || !subset(kept, b.determinedAmong(it, kept)) {
			continue
		}
		// The subquery that this rule writes is such a block too.
		r, ok := b.reduceTo(kept)
		if !ok || !l.Groups() && len(l.Outputs) <= len(key) {
			continue
		}
		b.offer(b.pageChange(it, r, without(b.items, determined...)), func(e *editor) {
			from, conditions := e.reduced(r)
			page := e.Expand(row(lists.Map(key, e.column)) + " IN " +
				nested("SELECT "+e.columns(key)+" FROM "+from, where(conditions...),
					"ORDER BY "+e.order(l.Order)+" "+e.pageLimits()))
			rest := filter(b.inWhere(), func(c *condition) bool { return len(c.items) > 0 && !c.isOnly(it) })
			e.SetClause(b.sel, edit.Where, conjunction(append(e.conditions(rest), page)))
			e.RemoveClauses(b.sel, edit.Limit, edit.Offset)
		})
	}
}

// pageLimits writes the block's LIMIT and OFFSET.
func (e *editor) pageLimits() string {
	if e.b.level.Offset == nil {
		return "LIMIT " + e.Text(e.b.sel.LimitCount)
	}
	return "LIMIT " + e.Text(e.b.sel.LimitCount) + " OFFSET " + e.Text(e.b.sel.LimitOffset)
}

// pageOfSubquery is pageFirst for rows that a subquery, CTE or view computes, and that the joins only add columns to.
func pageOfSubquery(b *block) {
	sorted := b.itemsIn(b.sortExprs()...)
	if !b.isPlainSelect() || !b.chain || !b.takesPage() || b.level.ReadsAllRows() || len(sorted) != 1 ||
		len(b.items) < 2 {
		return
	}
	it := sorted[0]
	dropped, own := b.droppable(sorted)
	if len(it.Arms) != 1 || !it.Arms[0].ReadsAllRows() || it.Arms[0].Limit != nil || it.left || it.isWholeRowRead(b) ||
		it.readsSiblings(b.items...) || len(dropped) < len(b.items)-1 || len(b.determined(it)) < len(b.items) {
		return
	}
	b.offer(Change{
		Rule: "page-first", Table: b.largest(relationsOf(dropped)),
		Message:  "Pick the page of " + it.name + " before the joins",
		Reason:   "The server joins every row of " + it.name + ", and only then sorts them and keeps a page.",
		Doubtful: b.breadth() < someRows || !slices.ContainsFunc(dropped, b.isNeeded),
	}, func(e *editor) {
		e.Replace(it.node, e.Expand(nested("SELECT * FROM "+e.Text(it.node), where(e.conditions(own)...),
			"ORDER BY "+e.order(b.level.Order)+" "+e.pageLimits()))+" AS "+quote.Ident(it.name))
		e.remove(own)
		e.RemoveClauses(b.sel, edit.Limit, edit.Offset)
	})
}

func (b *block) pageChange(it *item, r reduction, multiplying []*item) Change {
	change := Change{
		Rule: "page-first", Table: it.Table, Message: "Pick the page of " + it.Table.Name.Name + " before the joins",
		Reason: "The server joins every matching row, and only then keeps a page. " +
			"Rewritten, it finds the keys of the page first, and does the rest for those rows alone.",
	}
	isSubquery := func(other *item) bool { return len(other.Arms) > 0 && !other.Arms[0].Plain() }
	offset, constant := tree.Integer(b.sel.LimitOffset)
	worksForEachRow := len(r.dropped) > 0 && slices.ContainsFunc(r.dropped, b.isNeeded) ||
		resolve.NewOpaque(b.outputExprs()...).Has(func(e *resolve.Expr) bool {
			return e.Form == resolve.Subquery && !b.fixed(e)
		})
	switch breadth := b.breadthOfJoin(b.level); {
	case b.breadthOf(it.Relation) == oneRow:
		change.Doubtful = true
	case len(multiplying) > 0:
		change.Message = "Pick the page of " + it.Table.Name.Name + " before joining and grouping"
		// The server can group in the order of the key, and stop at the limit.
		streams := slices.Contains(b.key(it), b.level.Order[0].Expr) && b.level.Offset == nil && len(multiplying) == 1
		change.Doubtful = streams && b.where == nil || breadth < someRows && (streams || len(r.dropped) == 0)
	case slices.ContainsFunc(r.dropped, func(other *item) bool {
		return isSubquery(other) &&
			!other.readsSiblings(b.items...)
	}):
	case b.level.Offset != nil && (!constant || offset >= deepOffset):
		change.Doubtful = !worksForEachRow || breadth < someRows && b.isOfOneThing()
	default:
		change.Doubtful = !slices.ContainsFunc(r.dropped, b.isNeeded) || breadth < someRows || !b.mustSort(it)
	}
	if !change.Doubtful {
		for _, other := range multiplying {
			if links := b.links(other); len(links) > 0 && other.Table != nil {
				n, _ := b.need(lists.Map(links, func(l link) *resolve.Expr { return l.column }))
				change.Needs = append(change.Needs, n)
			}
		}
	}
	return change
}

// isOfOneThing reports whether a filter gives an id. A page with an OFFSET that has none is of a category,
// however narrow its filters look.
func (b *block) isOfOneThing() bool {
	return slices.ContainsFunc(b.items, func(it *item) bool {
		return !it.left && (it.Table == nil || slices.ContainsFunc(b.restrictions(it), func(c *condition) bool {
			return c.isOnly(it) && c.Has(func(e *resolve.Expr) bool { return it.has(e) && isID(it.Table, e.Name) })
		}))
	})
}

// isNeeded reports whether the block returns anything of an item. The planner drops a left join that it does not need.
func (b *block) isNeeded(it *item) bool { return slices.Contains(b.itemsIn(b.results()...), it) }

// mustSort reports whether no index can give a table's rows in the block's order.
func (b *block) mustSort(it *item) bool {
	a := b.accessOf(it.Relation)
	return a != nil && (len(a.Order) == 0 || !a.Order[0].Indexable ||
		slices.ContainsFunc(a.Conditions, func(c access.Condition) bool {
			return c.Test == access.Search && !c.Optional
		}))
}

// onlySubquery returns the one FROM item of a page that filters nothing itself, and the block of that item's query.
func (b *block) onlySubquery() (*item, *block) {
	if !b.isPlainSelect() || !b.takesPage() || len(b.items) != 1 || b.where != nil || b.level.ReadsAllRows() {
		return nil, nil
	}
	it := b.items[0]
	inner := b.blockOf(it.Query)
	if inner == nil || !inner.isPlainSelect() || tree.Limited(inner.sel) || len(inner.level.Order) > 0 ||
		len(b.Readers(inner.sel)) != 1 || inner.level.Groups() || len(inner.level.Distinct) > 0 {
		return nil, nil
	}
	return it, inner
}

// pageInside repeats a page's order and limit in the subquery that it reads, where the planner cannot:
// in a MATERIALIZED CTE, or in one whose row_number() the page is sorted by.
func pageInside(b *block) {
	it, inner := b.onlySubquery()
	if inner == nil {
		return
	}
	var order []resolve.SortKey
	for _, key := range b.level.Order {
		if !it.has(key.Expr) {
			return
		}
		key.Expr = it.Output(key.Index).Expr
		order = append(order, key)
	}
	switch windows := inner.level.Windows; {
	case len(windows) == 1 && len(order) == 1 && order[0].Is(resolve.Window, "row_number") && !order[0].Descending &&
		len(windows[0].Partition) == 0:
		order = windows[0].Order
	case len(windows) > 0 || !it.Materialized():
		return
	}
	need, ok := inner.need(nil, order...)
	if !ok || len(need.Order) == 0 {
		return
	}
	// A CTE is often materialized to keep the planner from a long walk in the page's order. So every filter must be
	// one that the index applies.
	isGiven := func(c *condition) bool {
		column, operator, value := compared(c.Expr, inner.items[0])
		return operator == "=" && inner.fixed(value) && slices.Contains(need.Fixed, column.Name)
	}
	allGiven := lists.All(inner.conditions, isGiven)
	need.Keys, need.Fixed = need.Fixed, nil
	b.offer(Change{
		Rule: "page-inside", Table: need.Table, Needs: []Need{need},
		Message: "Repeat the order and the limit inside " + it.name,
		Reason: "The server computes all of " + it.name + " before it keeps a page. " +
			"With the limit inside, it reads an index in order and stops.",
		Doubtful: len(inner.items) > 1 || !allGiven || inner.breadth() == oneRow,
	}, func(e *editor) {
		within := &editor{Editor: e.Editor, b: inner}
		e.SetClause(inner.sel, edit.OrderBy, within.order(order)+" LIMIT "+e.rowsRead())
		e.refused = e.refused || within.refused
	})
}
