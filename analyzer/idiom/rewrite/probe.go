package rewrite

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// demand says that a block's result depends only on the first rows of each group of a table's rows.
// Any finer grouping then gives enough rows too.
type demand struct {
	// groups are the expressions that set the groups apart.
	groups []*resolve.Expr
	// orders holds each order whose first rows are needed. Without any, one row of a group is as good as another.
	orders [][]resolve.SortKey
	// limit writes how many rows those are. It is nil for one.
	limit func(*editor) string
	// page is set for an ORDER BY with a LIMIT, and ranks for a window function. ties is set for rank.
	page, ranks, ties bool
	// extremes is set for min and max, which pass over nulls.
	extremes bool
	// paged is set where the query around the block keeps only a page of its rows.
	paged bool
}

func (b *block) demand() (demand, bool) {
	l := b.level
	switch {
	case len(l.Windows) > 0 && len(l.Windows[0].Order) == 0:
		return b.windowExtremeDemand()
	case len(l.Windows) > 0:
		return b.rankDemand()
	case l.Groups():
		return b.extremesDemand()
	case b.hasDistinctOn():
		order := filter(l.Order, func(key resolve.SortKey) bool { return !resolve.ContainsSame(l.Distinct, key.Expr) })
		return demand{groups: l.Distinct, orders: [][]resolve.SortKey{order}}, len(order) > 0
	case len(l.Distinct) > 0:
		return demand{groups: l.Distinct}, true
	}
	// The probes that this rule writes are such blocks, and are correlated.
	return demand{orders: [][]resolve.SortKey{l.Order}, limit: (*editor).rowsRead, page: true},
		b.takesPage() && len(l.OuterColumns) == 0
}

// extremesDemand is for a block whose only aggregates are min, max and count(DISTINCT).
func (b *block) extremesDemand() (demand, bool) {
	d := demand{groups: b.level.Group}
	calls := b.aggregateCalls()
	for _, node := range calls {
		call := tree.PlainCall(node, "min", "max", "count")
		if call == nil || len(call.Args) != 1 {
			return d, false
		}
		value, name := b.exprOf(call.Args[0]), tree.FunctionName(node)
		key := resolve.SortKey{Expr: value, Descending: name == "max", NullsFirst: name == "max"}
		switch {
		case name == "count" && call.AggDistinct:
			d.groups = append(slices.Clip(d.groups), value)
		case name == "count":
			return d, false
		case !slices.ContainsFunc(d.orders, func(order []resolve.SortKey) bool { return order[0] == key }):
			d.orders, d.extremes = append(d.orders, []resolve.SortKey{key}), true
		}
	}
	return d, len(d.orders) <= 2 && lists.All(d.orders, func(order []resolve.SortKey) bool {
		return order[0].Expr == d.orders[0][0].Expr
	})
}

// rankDemand is for a subquery with one row_number or rank, of which its reader keeps the lowest.
func (b *block) rankDemand() (demand, bool) {
	l := b.level
	at, outer, it := b.onlyWindow("row_number", "rank")
	if outer == nil {
		return demand{}, false
	}
	d := demand{groups: l.Windows[0].Partition, orders: [][]resolve.SortKey{l.Windows[0].Order}, ranks: true}
	d.ties, d.paged = l.Outputs[at].Expr.Name == "rank", outer.takesPage()
	if d.ties && !b.HasWithTies() {
		return d, false
	}
	for _, c := range outer.restrictions(it) {
		for _, test := range terms(c.Expr, resolve.And) {
			column, operator, value := compared(test, it)
			if column == nil || column.Index != at || operator[0] == '>' || !value.Fixed() ||
				value.HasForm(resolve.Subquery) {
				continue
			}
			d.limit = func(e *editor) string { return "greatest(" + e.text(value.Node) + ", 0::bigint)" }
			if most, constant := tree.Integer(value.Node); constant {
				if operator == "<" {
					most--
				}
				d.limit = func(*editor) string { return strconv.Itoa(max(most, 0)) }
			}
			return d, true
		}
	}
	return d, false
}

// onlyWindow returns the place among the outputs of a subquery's one window function, if that has one of the names.
// It also returns the one block that reads the subquery, or nil, and the subquery's item there.
func (b *block) onlyWindow(names ...string) (at int, outer *block, it *item) {
	l := b.level
	outer, it = b.reader()
	at = slices.IndexFunc(l.Outputs, func(output resolve.Field) bool { return output.Is(resolve.Window, names...) })
	if at < 0 || len(l.Windows) != 1 || l.Groups() || len(l.Distinct) > 0 || tree.Limited(b.sel) || outer == nil {
		return 0, nil, nil
	}
	return at, outer, it
}

// windowExtremeDemand is for a subquery with max(x) or min(x) over each partition, whose reader keeps the rows
// with that x.
func (b *block) windowExtremeDemand() (demand, bool) {
	at, outer, it := b.onlyWindow("max", "min")
	if outer == nil || !b.HasWithTies() {
		return demand{}, false
	}
	extreme, call := b.level.Outputs[at].Expr, b.level.Outputs[at].Node.GetFuncCall()
	const ownFrame = 1 // FRAMEOPTION_NONDEFAULT
	value, greatest := extreme.Args[0], extreme.Name == "max"
	keepsExtreme := slices.ContainsFunc(outer.restrictions(it), func(c *condition) bool {
		return c.Is(resolve.Operator, "=") && len(c.Args) == 2 && lists.All(c.Args, it.has) &&
			slices.ContainsFunc(c.Args, func(column *resolve.Expr) bool { return column.Index == at }) &&
			slices.ContainsFunc(c.Args, func(column *resolve.Expr) bool {
				return it.Output(column.Index).Expr == value
			})
	})
	return demand{
			groups: b.level.Windows[0].Partition, ranks: true, ties: true, paged: outer.takesPage(),
			orders: [][]resolve.SortKey{{{Expr: value, Descending: greatest, NullsFirst: greatest}}},
			limit:  func(*editor) string { return "1" },
		}, keepsExtreme && b.notNull(value) && call != nil && call.AggFilter == nil && call.Over.Name == "" &&
			call.Over.FrameOptions&ownFrame == 0
}

// reader returns the one FROM item that reads a subquery or CTE, with its block, or nils.
func (b *block) reader() (*block, *item) {
	readers := b.Readers(b.sel)
	for _, outer := range b.blocks {
		if len(readers) == 1 && outer.level == readers[0].Level && outer.chain {
			return outer, outer.itemOf(readers[0])
		}
	}
	return nil, nil
}

// probe is a plan to read a table's first rows with an index probe for each key.
type probe struct {
	demand
	table *item
	// own are the conditions on the table alone, and joins its equalities with other items.
	own   []*condition
	joins []link
	// grouped are the table's columns that set the groups apart, less those that have one value.
	grouped []*resolve.Expr
	keys    keySource
}

// probeEachKey puts in a table's place just the rows that the block can need, and leaves the rest of it as it is.
func probeEachKey(b *block) {
	if b.sel == nil || !b.steady || !b.chain || b.sel.IntoClause != nil || b.level.ReturnsSets || b.level.GroupingSets {
		return
	}
	d, ok := b.demand()
	if !ok {
		return
	}
	for _, it := range b.items {
		p, ok := b.probeOf(it, d)
		if !ok {
			continue
		}
		for _, keys := range b.keySources(p) {
			p.keys = keys
			if change, ok := b.probeChange(p); ok {
				b.offer(change, func(e *editor) { e.probe(p) })
			}
		}
	}
}

func (b *block) probeOf(it *item, d demand) (probe, bool) {
	p := probe{demand: d, table: it}
	if !it.isTable() || it.left && !d.extremes || b.locks() && (!d.page || !b.skipsLocked(it)) {
		return p, false
	}
	// A join that removes no row can only repeat the first rows.
	dropped, conditions := b.droppable(lists.With(b.itemsIn(d.groups...), it))
	for _, c := range filter(conditions, func(c *condition) bool { return c.mentions(it) }) {
		column, operator, value := compared(c.Expr, it)
		// On a left join, only its own ON picks among the table's rows.
		switch picksRows := it.left && c.on == it || !it.left && c.filtersRows(); {
		case c.isOnly(it) && picksRows && c.node != nil:
			p.own = append(p.own, c)
		case operator == "=" && picksRows && b.itemOf(value.Relation) != nil && sameEquality(column, value):
			p.joins = append(p.joins, link{column, value, c})
		default:
			return p, false
		}
	}
	for _, group := range d.groups {
		switch group = group.Bare(); {
		case it.has(group) && !b.isGivenOneValue(group):
			p.grouped = lists.With(p.grouped, group)
		case !it.has(group) && group.Mentions(it.Relation):
			return p, false
		}
	}
	readsTable := func(other *item) bool { return other.readsSiblings(it) }
	inTable := func(key resolve.SortKey) bool { return it.has(key.Expr) }
	// With GROUP BY on a unique key, other columns of the table would be in the result.
	return p, lists.All(slices.Concat(d.orders...), inTable) &&
		!slices.ContainsFunc(without(b.items, dropped...), readsTable)
}

// skipsLocked reports whether the block has one locking clause, which skips locked rows of this table and of no other.
func (b *block) skipsLocked(it *item) bool {
	if len(b.sel.LockingClause) != 1 || b.level.Offset != nil {
		return false
	}
	return b.sel.LockingClause[0].GetLockingClause().WaitPolicy == pg.LockWaitPolicy_LockWaitSkip && it.Locks &&
		lists.All(without(b.items, it), func(other *item) bool { return !other.Locks || other.CTE != nil })
}

// minRowsPerKey is the number of rows from which a probe beats reading them all.
const minRowsPerKey = 20

// hasManyRowsFor reports whether some values of an index's keys are likely to have many rows.
func (b *block) hasManyRowsFor(n Need) bool {
	_, most := b.rowsPerValue(n.Table, n.Keys)
	return !n.Table.IsUnique(slices.Concat(n.Keys, n.Fixed)...) && (most == 0 || most >= minRowsPerKey)
}

func (b *block) probeChange(p probe) (Change, bool) {
	var order []resolve.SortKey
	if len(p.orders) > 0 {
		order = p.orders[0]
	}
	keys := p.keys.columns
	if len(keys) == 0 {
		keys = filter(p.groups, p.table.has)
	}
	need, ok := b.need(keys, order...)
	table := p.table.Table
	if !ok || table.IsUnique(slices.Concat(need.Keys, need.Fixed)...) || len(order) > 0 && len(need.Order) == 0 {
		return Change{}, false
	}
	each := "each " + list(need.Keys)
	if len(need.Keys) == 0 {
		each = "the group"
	}
	change := Change{
		Rule: "probe-each-key", Table: table, Needs: []Need{need}, LocksMore: b.locks(),
		Message: "Read only the first rows of " + each + " in " + table.Name.Name,
		Reason: "The query reads all the matching rows to keep a few. " +
			"Rewritten, it probes an index once for " + each + ", and stops after the rows that can matter.",
		Doubtful: !b.hasManyRowsFor(need) || !p.keys.wins,
	}
	switch {
	case p.page:
		change.Reason = "An index gives rows in order for one " + list(need.Keys) + ", but not for several. So the " +
			"server sorts all their rows, or goes through those of others. Rewritten, it takes the first rows of each."
	case len(p.orders) == 0:
		change.Message = "Find the distinct values of " + list(need.Keys) + " in " + table.Name.Name +
			" by index probes"
	}
	if p.keys.scans {
		// A step to the next key reads the index in order, which a hashed one cannot give.
		ascending := func(name string) Key { return Key{Column: name} }
		change.Needs[0].Keys, change.Needs[0].Order = nil, lists.Map(need.Keys, ascending)
		if len(need.Order) > 0 {
			change.Needs = []Need{need, change.Needs[0]}
		}
	}
	return change, true
}
