package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/size"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// keySource says where the keys of a probe come from.
type keySource struct {
	// columns are those of the table that each probe fixes. There are none where the query has fixed them all.
	columns []*resolve.Expr
	// list is the condition that lists the keys, if one does.
	list *condition
	// joined is set where they come from other items, and scans where they come from the table's own index.
	joined, scans bool
	// wins is set where the keys should be few, and reading all their rows should be slow.
	wins bool
}

// minRowsPerStep is the number of rows from which a step to the next key beats reading them in order.
const minRowsPerStep = 100

// keySources returns the ways to list keys that are at least as fine as the groups and the joins.
func (b *block) keySources(p probe) (sources []keySource) {
	it, table := p.table, p.table.Table
	joined := lists.With(nil, lists.Map(p.joins, func(l link) *resolve.Expr { return l.column })...)
	needed := lists.With(slices.Clone(p.grouped), joined...)
	// Another filter may already leave few rows, or an index on the order alone may soon find enough.
	narrowed := func(key *resolve.Expr) bool {
		return slices.ContainsFunc(b.links(it), func(l link) bool {
			return b.fixed(l.value) && (p.page || p.extremes && len(p.grouped) == 0) &&
				b.breadthOfValue(table, l.column.Name, l.value.Uncast().IsLiteral()) < someRows
		}) || p.page && !b.locks() && b.isState(table, key.Name)
	}
	for _, c := range p.own {
		if column, breadth := b.listedIn(c, it); column != nil && subset(needed, []*resolve.Expr{column}) {
			wins := breadth < someRows && !narrowed(column)
			sources = append(sources, keySource{columns: []*resolve.Expr{column}, list: c, wins: wins})
		}
	}
	for _, l := range b.readerLists() {
		if it.has(l.column) && slices.Contains(p.groups, l.column) && subset(needed, []*resolve.Expr{l.column}) &&
			b.breadthOfArray(l.condition, l.column) < someRows {
			sources = append(sources, keySource{columns: []*resolve.Expr{l.column}, list: l.condition, wins: true})
		}
	}
	switch {
	case len(joined) > 0 && len(joined) == len(needed):
		keys := b.breadthOfJoin(b.level, it.Relation)
		wins := (keys < someRows || keys == someRows && p.paged) && !narrowed(joined[0]) &&
			!lists.All(joined, b.isGivenOneValue) && (!p.page || b.locks() || b.Sizes.Of(table).Class == size.Large) &&
			!slices.ContainsFunc(p.joins, func(l link) bool { return b.isGivenOneValue(l.value) })
		sources = append(sources, keySource{columns: joined, joined: true, wins: wins})
	case len(joined) > 0 || p.page || len(sources) > 0:
	case len(needed) == 0 && p.ranks:
		sources = append(sources, keySource{wins: true})
	case len(needed) > 0 && b.canStepThrough(needed):
		sources = append(sources, keySource{columns: needed, scans: true, wins: b.hasFewValues(p, needed)})
	}
	return sources
}

// readerLists returns the lists with which the block's only reader filters one of its columns.
func (b *block) readerLists() (found []link) {
	outer, it := b.reader()
	if outer == nil || tree.Limited(b.sel) {
		return nil
	}
	for _, c := range outer.restrictions(it) {
		if !c.Is(resolve.Any, "=") || !it.has(c.Args[0]) || !c.Args[1].Fixed() || !outer.repeats(c.node) {
			continue
		}
		if output := it.Output(c.Args[0].Index).Expr; output != nil && b.level.FilterableBy(output) {
			found = append(found, link{column: output, condition: c})
		}
	}
	return found
}

// listedIn returns the column of a table that a condition compares with a list, and how long that list may be.
func (b *block) listedIn(c *condition, it *item) (*resolve.Expr, breadth) {
	if column, inner := b.listedBy(c.Expr); inner != nil && it.has(column) {
		return column, min(inner.breadthOfFilters(), max(inner.breadthOfLevel(inner.level), someRows))
	}
	if !c.Is(resolve.Any, "=") || !b.fixed(c.Args[1]) || !it.has(c.Args[0].Bare()) {
		return nil, allRows
	}
	if column, breadth := c.Args[0].Bare(), b.breadthOfArray(c, c.Args[0].Bare()); breadth < allRows {
		return column, breadth
	}
	return nil, allRows
}

// breadthOfArray is for the values after IN or = ANY. It is allRows where they cannot serve as keys of the column.
func (b *block) breadthOfArray(c *condition, column *resolve.Expr) breadth {
	declared, values := column.Declaration(), c.Args[1]
	switch {
	case values.HasForm(resolve.Subquery, resolve.Collate) || c.node.GetAExpr() == nil:
		return allRows
	// One key must never equal two values that the table tells apart.
	case !declared.EqualMeansIdentical() || declared.Type.Is("bpchar", "name", "timestamp", "timestamptz"),
		values.Type.Base != "" && column.Type.ConvertedBy(values.Type.Element()):
		return allRows
	// A partial index serves a list of constant states.
	case isConstant(values) && b.isState(declared.Table, column.Name):
		return someRows
	}
	return fewRows
}

// canStepThrough reports whether a comparison leads from each combination of the columns' values to the next.
func (b *block) canStepThrough(columns []*resolve.Expr) bool {
	return lists.All(columns, func(column *resolve.Expr) bool {
		return column.Type.Family() != catalog.OtherFamily && (len(columns) == 1 || b.notNull(column))
	})
}

// hasFewValues reports whether stepping through all of a table's keys should beat reading its rows.
func (b *block) hasFewValues(p probe, columns []*resolve.Expr) bool {
	table := p.table.Table
	// A step cannot use other filters, and reads every partition.
	narrowed := b.breadth() < someRows
	switch {
	case narrowed && (len(p.orders) > 0 || b.level.Parent != nil), len(table.Partitions) > 0,
		len(p.own) > len(b.stepFilters(p)) && b.breadth() < allRows, b.level.Limit != nil && len(p.orders) == 0:
		return false
	}
	if mean, _ := b.rowsPerValue(table, names(columns)); mean > 0 {
		return mean >= minRowsPerStep
	}
	// An application lists distinct values, or the first few rows of each, only where it expects few of them.
	returned := b.level.Parent == nil && len(p.orders) == 0 && len(b.level.Aggregates) == 0
	return lists.All(columns, func(column *resolve.Expr) bool {
		declared := column.Declaration()
		return b.isState(table, column.Name) || tenantName.MatchString(column.Name) ||
			returned && len(columns) == 1 && !declared.IsTime() && (!narrowed || !isID(table, column.Name)) ||
			p.ranks && isID(table, column.Name) && b.Sizes.Of(table).Class == size.Large
	})
}

// stepFilters returns the conditions that an index can hold before the keys, or in its predicate.
func (b *block) stepFilters(p probe) []*condition {
	return filter(p.own, func(c *condition) bool {
		_, operator, _ := compared(c.Expr, p.table)
		return operator == "=" || c.Form == resolve.Test || c.Form == resolve.Column ||
			c.Form == resolve.Not && c.Indexable()
	})
}

func (e *editor) probe(p probe) {
	it, columns := p.table, p.keys.columns
	name, read := quote.Ident(it.name), e.readColumns(it)
	own := without(p.own, p.keys.list)
	var sql string
	switch before := e.b.items[:slices.Index(e.b.items, it)]; {
	case len(columns) == 0:
		sql = nested(e.firstRows(p, read, own, nil))
	case p.keys.joined && lists.All(p.joins, func(l link) bool { return subset(e.b.itemsIn(l.value), before) }):
		values := lists.Map(columns, func(column *resolve.Expr) string { return e.column(p.joinedTo(column)) })
		sql = "LATERAL " + nested(e.firstRows(p, read, own, values))
	case p.keys.scans && len(p.orders) == 0 && len(own) == len(e.b.stepFilters(p)) && e.b.returnsOnly(it, columns):
		// The steps have found all that the query needs.
		sql = nested(e.steps(p, names(columns)), e.nullKeys(p, e.columns(columns), own))
	default:
		keys, keyNames := e.NewName("keys"), lists.Map(columns, func(*resolve.Expr) string { return e.NewName("key") })
		values := lists.Map(keyNames, func(key string) string { return keys + "." + key })
		sql = e.keyList(p, keyNames) + " AS " + keys + edit.NewLine + "CROSS JOIN LATERAL " +
			nested(e.firstRows(p, read, own, values))
		if p.keys.scans || len(e.b.items) > 1 || slices.ContainsFunc(e.b.sel.TargetList, isBareStar) {
			sql = nested("SELECT "+name+".* FROM "+sql+" AS "+name, e.nullKeys(p, read, own))
		}
	}
	e.Replace(it.node, e.Expand(sql)+" AS "+name)
	e.remove(p.own)
	e.RemoveClauses(e.b.sel, edit.Locking)
}

// returnsOnly reports whether the block's result needs no other columns of an item.
func (b *block) returnsOnly(it *item, columns []*resolve.Expr) bool {
	only := true
	resolve.NewOpaque(b.results()...).EachColumn(func(column *resolve.Expr) {
		only = only && (!it.has(column) || slices.Contains(columns, column))
	})
	return only
}

func (p probe) joinedTo(column *resolve.Expr) *resolve.Expr {
	return p.joins[slices.IndexFunc(p.joins, func(l link) bool { return l.column == column })].value
}

// keyList writes a subquery with each key once.
func (e *editor) keyList(p probe, keyNames []string) string {
	column := p.keys.columns[0]
	switch c := p.keys.list; {
	case p.keys.scans:
		return nested(e.steps(p, keyNames))
	case p.keys.joined:
		other := e.b.itemOf(p.joins[0].value.Relation)
		var targets []string
		for i, column := range p.keys.columns {
			targets = append(targets, e.column(p.joinedTo(column))+" AS "+keyNames[i])
			e.refused = e.refused || !other.has(p.joinedTo(column)) || other.left || !e.b.canList(other)
		}
		return e.selectFrom(other, "DISTINCT "+list(targets))
	case c.HasForm(resolve.Subquery):
		_, inner := e.b.listedBy(c.Expr)
		return nested("SELECT DISTINCT * FROM (" + e.listOf(c.Expr, inner) + ") AS listed (" + keyNames[0] + ")")
	}
	return "(SELECT DISTINCT unnest(" + e.array(p.keys.list, column) + ") AS " + keyNames[0] + ")"
}

// array writes a list's values. Untyped ones take the column's type, as they did in the comparison. A cast would also
// convert those that a driver has typed, so a null of that type stands beside them instead.
func (e *editor) array(c *condition, column *resolve.Expr) string {
	typ := column.Type.WithoutModifiers()
	if typ.Is("varchar") {
		typ = catalog.TextType
	}
	values := c.node.GetAExpr().Rexpr
	members := values.GetList().GetItems()
	typed := func(e *resolve.Expr) bool {
		return e.Type.Base != "" && (e.Form == resolve.Cast || !e.HasForm(resolve.Parameter))
	}
	switch {
	case members == nil && typed(e.b.exprOf(values)):
		return e.Text(values)
	case members == nil:
		return "coalesce(" + e.Text(values) + ", NULL::" + typ.SQL + "[])"
	case lists.All(c.Args[1].Args, typed):
		return "ARRAY[" + e.List(members) + "]"
	case lists.All(c.Args[1].Args, func(e *resolve.Expr) bool { return e.Form == resolve.String }):
		return "ARRAY[" + e.List(members) + "]::" + typ.SQL + "[]"
	}
	return "ARRAY[" + e.List(members) + ", NULL::" + typ.SQL + "]"
}

// steps writes a loose index scan: a query that goes from each key's first index entry to the next key's.
func (e *editor) steps(p probe, outputs []string) string {
	name, columns := e.NewName("steps"), lists.Map(p.keys.columns, e.column)
	previous := lists.Map(outputs, func(output string) string { return quote.Qualified(name, output) })
	first := func(condition string) string {
		return lines("SELECT "+list(columns)+" FROM "+e.Text(p.table.node),
			where(append(e.conditions(e.b.stepFilters(p)), condition)...), "ORDER BY "+list(columns)+" LIMIT 1")
	}
	return lines("WITH RECURSIVE "+name+" ("+quote.Idents(outputs)+") AS "+nested(
		"("+indented(first(columns[0]+" IS NOT NULL"))+")",
		"UNION ALL",
		"SELECT step.* FROM "+name+", LATERAL "+nested(first(row(columns)+" > "+row(previous)))+" AS step",
	), "SELECT * FROM "+name)
}

// nullKeys writes the arm for the rows whose key is null, which no step reaches.
func (e *editor) nullKeys(p probe, read string, own []*condition) string {
	key := p.keys.columns[0]
	if !p.keys.scans || e.b.notNull(key) ||
		slices.ContainsFunc(own, func(c *condition) bool { return rejectsNull(c.Expr, key) }) {
		return ""
	}
	// The index has no order after a key that is tested for null, unless that key is sorted by too.
	p.keys.columns = nil
	p.orders = lists.Map(p.orders, func(order []resolve.SortKey) []resolve.SortKey {
		first := resolve.SortKey{Expr: key, Descending: order[0].Descending, NullsFirst: order[0].Descending}
		return append([]resolve.SortKey{first}, order...)
	})
	if len(p.orders) == 0 {
		p.orders = [][]resolve.SortKey{{{Expr: key}}}
	}
	return lines("UNION ALL", "("+indented(e.firstRows(p, read, own, nil, e.column(key)+" IS NULL"))+")")
}

// firstRows writes the query for the rows of one key that the block can need.
func (e *editor) firstRows(p probe, read string, own []*condition, values []string, tests ...string) string {
	orders := p.orders
	for i, column := range p.keys.columns {
		// For any one row the planner may scan the table, and read all of it for a key that has none.
		// A range and an order keep it to the index.
		if len(p.orders) == 0 && len(p.keys.columns) == 1 && !e.b.HasHashSharding() {
			tests = append(tests, e.column(column)+" BETWEEN "+values[i]+" AND "+values[i])
			orders = [][]resolve.SortKey{{{Expr: column}}}
		} else {
			tests = append(tests, e.column(column)+" = "+values[i])
		}
	}
	limit := "LIMIT 1"
	switch {
	case p.ties:
		limit = "FETCH FIRST (" + p.limit(e) + ") ROWS WITH TIES"
	case e.b.locks():
		limit = "LIMIT " + p.limit(e) + " FOR " + e.Clause(e.b.sel, edit.Locking)
	case p.limit != nil:
		limit = "LIMIT " + p.limit(e)
	}
	var parts []string
	add := func(order []resolve.SortKey, more ...string) {
		last := limit
		if len(order) > 0 {
			last = "ORDER BY " + e.order(order) + " " + limit
		}
		conditions := slices.Concat(e.conditions(own), tests, more)
		parts = append(parts, lines("SELECT "+read+" FROM "+e.Text(p.table.node), where(conditions...), last))
	}
	for _, order := range orders {
		value := order[len(order)-1].Expr
		// Nulls come first in a descending order. A group that has only nulls still needs a row.
		if p.extremes && order[len(order)-1].Descending && !e.b.notNull(value) {
			add(order, e.column(value)+" IS NOT NULL")
			if len(orders) > 1 {
				continue
			}
		}
		add(order)
	}
	if len(parts) == 0 {
		add(nil)
	}
	sql := parts[0]
	for i, part := range parts[1:] {
		if i == 0 {
			sql = "(" + indented(sql) + ")"
		}
		sql = lines(sql, "UNION ALL", "("+indented(part)+")")
	}
	return sql
}

func isBareStar(target *pg.Node) bool {
	return slices.Equal(tree.RefName(target.GetResTarget().Val), []string{""})
}
