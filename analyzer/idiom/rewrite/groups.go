package rewrite

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/size"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// sources follows a column of a subquery, CTE or view down to the columns of tables, as the planner moves a filter.
// It returns nil where a filter cannot go that far. computed is set if some level on the way stops a join from
// doing the same, so that the server computes all of that level.
func (s *statement) sources(column *resolve.Expr) (found []*resolve.Expr, computed bool) {
	r := column.Relation
	switch {
	case column.Declaration() != nil:
		return []*resolve.Expr{column}, false
	case column.Form != resolve.Column || len(r.Arms) == 0 || r.Materialized() || r.Operation == resolve.Except ||
		r.CTE != nil && !s.HasMaterializedCTEs():
		return nil, false
	}
	for _, arm := range r.Arms {
		if column.Index >= len(arm.Outputs) || arm.Limit != nil || arm.Offset != nil || arm.GroupingSets || arm.Locks ||
			arm.ReturnsSets || len(arm.OuterColumns) > 0 || !arm.FilterableBy(arm.Outputs[column.Index].Expr) {
			return nil, false
		}
		inner, deeper := s.sources(arm.Outputs[column.Index].Bare())
		if inner == nil {
			return nil, false
		}
		found = append(found, inner...)
		computed = computed || deeper || arm.ReadsAllRows() || r.Operation == resolve.UnionOrIntersect ||
			r.Operation == resolve.UnionAll && len(arm.Relations) > 1
	}
	return found, computed
}

// filterIntoGroups is for a join of a few rows to a subquery, CTE or view that groups, ranks or removes duplicates.
// The planner carries only a single value into such a subquery, and otherwise computes all of it.
func filterIntoGroups(b *block) {
	if !b.chain || !b.steady || b.locks() {
		return
	}
	for i, it := range b.items {
		if it.Table != nil || b.sel == nil && i == 0 {
			continue
		}
		for _, c := range b.restrictions(it) {
			if column, inner := b.listedBy(c.Expr); inner != nil && it.has(column) && c.isOnly(it) {
				b.offerFilter(it, column, inner.breadthOfLevel(inner.level), inner.breadthOfFilters(), func(e *editor) {
					e.Replace(c.node, e.column(column)+" = ANY (ARRAY("+e.listOf(c.Expr, inner)+"))")
				})
			}
		}
		for _, l := range b.links(it) {
			other := b.itemOf(l.value.Relation)
			if other == nil || !sameEquality(l.column, l.value) || b.isGivenValues(l.column) ||
				b.isGivenOneValue(l.value) {
				continue
			}
			// The target of a write is out of a LATERAL subquery's sight.
			if at := slices.Index(b.items, other); at < i && (b.sel != nil || at > 0) {
				rows := b.breadthOfJoin(b.level, it.Relation)
				b.offerFilter(it, l.column, rows, rows, func(e *editor) { e.lateral(it, l) })
			} else if !other.left && !it.left && b.canList(other) {
				rows := b.breadthOf(other.Relation)
				b.offerFilter(it, l.column, rows, rows, func(e *editor) {
					e.Replace(l.node, e.text(l.node)+" AND "+e.column(l.column)+" = ANY (ARRAY"+
						e.selectFrom(other, e.column(l.value))+")")
				})
			}
		}
	}
}

func (b *block) offerFilter(it *item, column *resolve.Expr, rows, filtered breadth, change func(*editor)) {
	sources, computed := b.sources(column)
	if !computed {
		return
	}
	b.offer(Change{
		Rule: "filter-first", Table: b.largest(relationsOf([]*item{it})), Needs: b.needs(sources...),
		Message: "Compute " + it.name + " only for the rows that the query needs",
		Reason: "The server computes all of " + it.name +
			" before it joins, since it cannot move a join into a query " +
			"that groups or ranks. Rewritten, that query gets the wanted values of " + it.columnName(column) + ".",
		Doubtful: max(rows, min(filtered, rows), fewRows) >= b.breadthOf(it.Relation),
	}, change)
}

// isGivenValues reports whether a column is compared with an array.
func (b *block) isGivenValues(column *resolve.Expr) bool {
	return slices.ContainsFunc(b.conditions, func(c *condition) bool {
		return c.Is(resolve.Any, "=") && c.Args[0] == column && !c.Args[1].Is(resolve.Subquery, resolve.AnyQuery)
	})
}

// isGivenOneValue reports whether a column of the block must equal a value that is the same for all rows.
func (b *block) isGivenOneValue(column *resolve.Expr) bool {
	it := b.itemOf(column.Relation)
	return it != nil && slices.ContainsFunc(b.links(it), func(l link) bool {
		return l.column == column && b.fixed(l.value)
	})
}

// canList reports whether a second read of an item, by itself, gives the same rows.
func (b *block) canList(it *item) bool {
	return !it.readsSiblings(b.items...) && !isRecursive(it.Relation) &&
		(it.Materialized() || lists.All(it.Arms, givesSameRows))
}

func givesSameRows(l *resolve.Level) bool {
	return l.Limit == nil && l.Offset == nil && len(l.Windows) == 0 && len(l.Distinct) == 0 &&
		lists.All(l.Relations, func(r *resolve.Relation) bool {
			return r.Materialized() || lists.All(r.Arms, givesSameRows)
		})
}

// selectFrom writes a subquery on one item, with the filters that concern only that item.
func (e *editor) selectFrom(it *item, targets string) string {
	own := filter(e.b.restrictions(it), func(c *condition) bool { return c.isOnly(it) })
	return nested("SELECT "+targets+" FROM "+e.Text(it.node), where(e.conditions(own)...))
}

// lateral computes a subquery for one value of a linked column at a time.
func (e *editor) lateral(it *item, l link) {
	sub := it.node.GetRangeSubselect()
	inner, output := e.b.blockOf(sub.GetSubquery().GetSelectStmt()), it.Output(l.column.Index)
	if inner != nil && !sub.Lateral && inner.level.ReadsAllRows() &&
		!inner.hasItemNamed(e.b.itemOf(l.value.Relation).name) &&
		output.Node != nil && inner.steady {
		e.AddCondition(inner.sel, e.Text(output.Node)+" = "+e.column(l.value))
		e.Replace(it.node, "LATERAL "+e.Text(it.node))
		return
	}
	if it.isWholeRowRead(e.b) || sub.GetLateral() {
		e.refuse()
	}
	// Without OFFSET 0 the planner would merge this subquery into the join again.
	e.Replace(it.node, "LATERAL "+nested("SELECT * FROM "+e.Text(it.node),
		"WHERE "+e.column(l.column)+" = "+e.column(l.value)+" OFFSET 0")+" AS "+quote.Ident(it.name))
}

func (it *item) isWholeRowRead(b *block) bool {
	return tree.Contains(b.node, func(node *pg.Node) bool {
		return b.Columns[node.GetColumnRef()].WholeRow == it.Relation
	})
}

// plainAggregates give the same result for the same rows in any order, and null for no rows, except for count.
var plainAggregates = []string{
	"count", "sum", "avg", "min", "max", "bool_and", "bool_or", "every", "stddev", "stddev_pop", "stddev_samp",
	"variance", "var_pop", "var_samp",
}

// aggregateOnce turns a correlated aggregate into a join to a grouped subquery, which computes each value once.
func aggregateOnce(b *block) {
	if !b.steady || !b.chain || len(b.from) == 0 {
		return
	}
	canJoin := b.isPlainSelect() && len(b.from) == 1
	scalar := func(node *pg.Node) *block { return b.blockOf(tree.Subquery(node, pg.SubLinkType_EXPR_SUBLINK)) }
	for _, node := range b.ownNodes(func(node *pg.Node) bool { return scalar(node) != nil }) {
		inner, inWhere := scalar(node), holds(b.where, node)
		links, calls := inner.correlations(), inner.onlyAggregates()
		// A comparison with a null fails, so it can go into an EXISTS, which a write or a locking query can have too.
		test := lists.First(b.inWhere(), func(c *condition) bool {
			return c.Is(resolve.Operator, "=", "<>", "<", "<=", ">", ">=") && slices.Contains(c.Args, b.exprOf(node))
		})
		if canJoin || len(calls) != 1 || calls[0] != inner.level.Outputs[0].Node ||
			tree.FunctionName(calls[0]) == "count" {
			test = nil
		}
		if len(links) == 0 || calls == nil || !canJoin && test == nil || holds(b.from[0], node) ||
			!inWhere && (b.level.Groups() || len(b.level.Distinct) > 0) {
			continue
		}
		values := lists.Map(links, func(l link) *resolve.Expr { return l.value })
		outer := b.itemsIn(values...)
		if len(outer) != 1 || !lists.All(values, outer[0].has) {
			continue
		}
		b.offer(Change{
			Rule: "aggregate-once", Table: b.largest(inner.level.Relations),
			Message: "Compute an aggregate once for each " + list(names(values)) + " instead of once for each row",
			Reason: "The subquery runs again for every row, and reads its rows through an index each time. " +
				"A join to a grouped subquery reads them once.",
			Doubtful: !b.repeatsWork(outer[0], values, inner, inWhere ||
				slices.Contains(b.sortExprs(), b.exprOf(node))),
		}, func(e *editor) { e.joinGroups(node, inner, test) })
	}
}

// onlyAggregates returns the calls in a SELECT of one value that is computed from aggregates of all its rows.
func (b *block) onlyAggregates() []*pg.Node {
	l := b.level
	calls := b.aggregateCalls()
	// The arguments are now computed for rows that the query did not read before, so they must not raise.
	movable := func(node *pg.Node) bool {
		return slices.Contains(plainAggregates, tree.FunctionName(node)) &&
			lists.All(b.exprOf(node).Args, (*resolve.Expr).Indexable)
	}
	if !b.isPlainSelect() || b.sel.WithClause != nil || tree.Limited(b.sel) || l.Having != nil || len(l.Outputs) != 1 ||
		len(l.Group)+len(l.Order)+len(l.Windows)+len(l.Distinct) > 0 || !lists.All(calls, movable) ||
		l.Outputs[0].HasForm(resolve.Subquery) ||
		len(tree.ColumnRefs(l.Outputs[0].Node)) != len(tree.ColumnRefs(calls...)) {
		return nil
	}
	return calls
}

// repeatsWork reports whether a correlated aggregate clearly costs more than one pass over its table.
// forAllRows is set where a LIMIT spares none of its runs.
func (b *block) repeatsWork(outer *item, values []*resolve.Expr, inner *block, forAllRows bool) bool {
	if b.level.Limit != nil && !forAllRows || outer.Table == nil || b.breadth() == oneRow {
		return false
	}
	if !outer.Table.IsUnique(names(values)...) {
		// The planner carries a single value into the grouped subquery.
		given := filter(values, b.isGivenOneValue)
		return b.breadth() >= inner.breadthOfFilters() || len(given) == len(values) ||
			len(given) > 0 && b.breadth() > fewRows
	}
	isFilter := func(c *condition) bool { return len(c.items) == 1 && !c.HasForm(resolve.Subquery) }
	// An index answers min and max with one probe, and may give a page in order.
	return !slices.ContainsFunc(b.conditions, isFilter) && b.breadth() == allRows &&
		b.Sizes.Of(outer.Table).Class > size.Small &&
		(b.level.Limit == nil || len(b.level.Order) > 0 && !b.level.Order[0].Indexable()) &&
		!lists.All(inner.aggregateCalls(), func(call *pg.Node) bool {
			return tree.PlainCall(call, "min", "max") != nil
		})
}

// joinGroups adds the grouped subquery to FROM, or if a test is given, puts both into an EXISTS.
func (e *editor) joinGroups(subquery *pg.Node, inner *block, test *condition) {
	within, name := &editor{Editor: e.Editor, b: inner}, e.NewName("totals")
	links, calls := inner.correlations(), inner.aggregateCalls()
	var targets, keys, on []string
	conditions := inner.inWhere()
	for _, l := range links {
		key := e.NewName("key")
		keys, targets = append(keys, within.column(l.column)), append(targets, within.column(l.column)+" AS "+key)
		on, conditions = append(on, name+"."+key+" = "+e.column(l.value)), without(conditions, l.condition)
	}
	for _, call := range calls {
		column := e.NewName(tree.FunctionName(call))
		targets = append(targets, e.Expand(e.Text(call))+" AS "+column)
		if column = name + "." + column; tree.FunctionName(call) == "count" {
			column = "coalesce(" + column + ", 0)"
		}
		e.Replace(call, column)
	}
	e.Replace(subquery, e.Text(inner.level.Outputs[0].Node))
	groups := nested("SELECT "+list(targets)+" FROM "+e.Clause(inner.sel, edit.From),
		where(e.conditions(conditions)...),
		"GROUP BY "+list(keys))
	e.refused = e.refused || within.refused
	if test != nil {
		e.Replace(test.node, "EXISTS "+nested("SELECT 1 FROM "+groups+" AS "+name,
			where(append(on, e.Text(test.node))...)))
		return
	}
	e.SetClause(e.b.sel, edit.From,
		lines(e.Clause(e.b.sel, edit.From), "LEFT JOIN "+groups+" AS "+name+" ON "+strings.Join(on, " AND ")))
	e.spellOutStars(nil)
}
