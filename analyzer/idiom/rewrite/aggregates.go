package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func (b *block) aggregateCalls() []*pg.Node {
	return b.ownNodes(func(node *pg.Node) bool { return b.Is(node, resolve.Aggregate) })
}

// groupFirst is for the top groups of one table, joined to others only to describe them.
// It groups that table and keeps the page, and joins afterwards.
func groupFirst(b *block) {
	l, calls := b.level, b.aggregateCalls()
	if !b.isPlainSelect() || !b.chain || !b.takesPage() || len(l.Group) == 0 || len(calls) == 0 || len(b.items) < 2 ||
		len(l.Windows)+len(l.Distinct) > 0 || resolve.NewOpaque(b.results()...).HasForm(resolve.Subquery) {
		return
	}
	for _, it := range b.items {
		dropped, conditions := b.droppable([]*item{it})
		keys := b.groupColumns(it)
		inside := func(e *resolve.Expr) bool { return subset(b.itemsIn(e), []*item{it}) }
		if it.left || !it.isTable() || len(dropped) < len(b.items)-1 || len(b.determined(it)) < len(b.items) ||
			keys == nil ||
			!lists.All(l.Aggregates, inside) || l.Having != nil && !inside(l.Having) ||
			!lists.All(b.sortExprs(), func(e *resolve.Expr) bool { return inside(b.ownSpelling(it, e)) }) ||
			it.Table.IsUnique(names(keys)...) ||
			slices.ContainsFunc(conditions, func(c *condition) bool { return c.node == nil }) {
			continue
		}
		b.offer(Change{
			Rule: "group-first", Table: it.Table, Doubtful: b.breadth() < someRows,
			Message: "Group " + it.Table.Name.Name + " and keep the page before the joins",
			Reason: "The server joins every row, and only then groups them and keeps a few groups. " +
				"Rewritten, it joins just those groups.",
		}, func(e *editor) { e.groupFirst(it, keys, conditions) })
	}
}

// ownSpelling returns the column of a table that an inner join equates with an expression, or else the expression.
func (b *block) ownSpelling(it *item, e *resolve.Expr) *resolve.Expr {
	for _, l := range b.links(it) {
		if l.value == e && l.filtersRows() && l.column.Type.SameBase(e.Type) && sameEquality(l.column, e) {
			return l.column
		}
	}
	return e
}

// groupColumns returns columns of a table that give the same groups as GROUP BY does, or nil.
// They must be all that the joins use of it, so that each group has one row of every other item.
func (b *block) groupColumns(it *item) (keys []*resolve.Expr) {
	for _, group := range b.level.Group {
		if column := b.ownSpelling(it, group); it.has(column) && column.Declaration().EqualMeansIdentical() {
			keys = lists.With(keys, column)
		} else if group.Mentions(it.Relation) {
			return nil
		}
	}
	usesOthers := func(c *condition) bool {
		return !c.isOnly(it) && c.Has(func(e *resolve.Expr) bool { return it.has(e) && !slices.Contains(keys, e) }) ||
			c.isOnly(it) && !c.filtersRows() || !c.isOnly(it) && c.HasForm(resolve.Subquery)
	}
	if slices.ContainsFunc(b.conditions, usesOthers) {
		return nil
	}
	return keys
}

func (e *editor) groupFirst(it *item, keys []*resolve.Expr, own []*condition) {
	b, sel := e.b, e.b.sel
	order := lists.Map(b.level.Order, func(key resolve.SortKey) resolve.SortKey {
		key.Expr = b.ownSpelling(it, key.Expr)
		return key
	})
	clauses := []string{"FROM " + e.Text(it.node), where(e.conditions(own)...), "GROUP BY " + e.columns(keys)}
	if sel.HavingClause != nil {
		clauses = append(clauses, "HAVING "+e.Text(sel.HavingClause))
	}
	rest := e.Expand(lines(append(clauses, "ORDER BY "+e.order(order)+" "+e.pageLimits())...))
	targets, computed := lists.Map(keys, e.column), map[string]string{}
	for _, call := range b.aggregateCalls() {
		if holds(sel.HavingClause, call) {
			continue
		}
		text := e.Expand(e.Text(call))
		if computed[text] == "" {
			computed[text] = e.NewName("total")
			targets = append(targets, text+" AS "+computed[text])
		}
		e.Replace(call, quote.Qualified(it.name, computed[text]))
	}
	e.Replace(it.node, nested("SELECT "+list(targets), rest)+" AS "+quote.Ident(it.name))
	e.remove(own)
	e.RemoveClauses(sel, edit.GroupBy, edit.Having, edit.Limit, edit.Offset)
	e.spellOutStars(it)
}

// separateCounts is for several left joins to child tables under count(DISTINCT), min or max.
// The joins form every combination of the children, where a subquery for each reads every child once.
func separateCounts(b *block) {
	l, calls := b.level, b.aggregateCalls()
	if !b.isPlainSelect() || len(l.Group) == 0 || len(l.Distinct) > 0 || l.Having != nil || !b.ignoresDuplicates() {
		return
	}
	kept := b.itemsIn(l.Group...)
	r, ok := b.reduceTo(kept)
	children := filter(r.dropped, func(it *item) bool { return b.isNeeded(it) })
	if !ok || len(children) < 2 || len(r.tested)+len(r.optional) > 0 || !b.groupsByKey(kept) {
		return
	}
	change := Change{
		Rule: "separate-counts", Table: b.largest(relationsOf(children)),
		Message: "Aggregate each child table in a subquery of its own",
		Reason: "Joins to several child tables form every combination of their rows, which DISTINCT then sorts out. " +
			"Separate subqueries read each row once.",
	}
	on := func(it *item) []*condition {
		return filter(b.conditions, func(c *condition) bool { return c.on == it })
	}
	for _, it := range children {
		links := b.links(it)
		need, indexable := b.need(lists.Map(links, func(l link) *resolve.Expr { return l.column }))
		if !it.left || !it.isTable() || !indexable || b.matchesOneRow(it, kept) ||
			!lists.All(on(it), func(c *condition) bool { return subset(without(c.items, it), kept) }) {
			return
		}
		change.Needs = append(change.Needs, need)
	}
	// For a row with no child, the join has a row of nulls, which such an aggregate passes over.
	childOf := func(call *pg.Node) *item {
		return lists.First(children, func(it *item) bool {
			return len(b.exprOf(call).Args) == 1 && it.has(b.exprOf(call).Args[0]) &&
				tree.PlainCall(call, "count", "min", "max") != nil
		})
	}
	if slices.ContainsFunc(calls, func(call *pg.Node) bool { return childOf(call) == nil }) {
		return
	}
	b.offer(change, func(e *editor) {
		for _, call := range calls {
			it := childOf(call)
			e.Replace(call, "(SELECT "+e.Text(call)+" FROM "+e.Text(it.node)+" "+where(e.conditions(on(it))...)+")")
		}
		e.reduce(r)
		e.RemoveClauses(b.sel, edit.GroupBy)
	})
}

// groupsByKey reports whether GROUP BY has a key of one of the items, which determines the others.
func (b *block) groupsByKey(items []*item) bool {
	return slices.ContainsFunc(items, func(it *item) bool {
		key := b.key(it)
		return key != nil && !it.left && subset(key, b.level.Group) && subset(items, b.determinedAmong(it, items))
	})
}
