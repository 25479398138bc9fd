package rewrite

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// maxArms is the most arms that an OR is split into.
const maxArms = 5

// arm is one of the conditions that an OR joins.
type arm struct {
	*resolve.Expr
	// node is the arm, or for "value IN (a, b)" one member of the list, with value beside it.
	node, value *pg.Node
	// column is the one by which an index can find the arm's rows, if any. They come from sub, if that is set.
	column *resolve.Expr
	sub    *block
	// joins is set where column is compared with one of another item, and searches where it has a search index.
	joins, searches bool
}

// arms splits an OR, or a value that is compared with a list of columns.
func (b *block) arms(c *condition) (arms []arm) {
	if c.Form != resolve.Or {
		return nil
	}
	for _, node := range orArms(c.node) {
		e, in := b.exprOf(node), node.GetAExpr()
		if e.Form != resolve.Or || in.GetKind() != pg.A_Expr_Kind_AEXPR_IN || in.Lexpr.GetRowExpr() != nil {
			arms = append(arms, arm{Expr: e, node: node})
			continue
		}
		for i, member := range in.Rexpr.GetList().Items {
			arms = append(arms, arm{Expr: e.Args[i], node: member, value: in.Lexpr})
		}
	}
	if len(arms) < 2 || len(arms) > maxArms {
		return nil
	}
	return arms
}

func (e *editor) arm(a arm) string {
	if a.value != nil {
		return e.qualified(a.value) + " = " + e.qualified(a.node)
	}
	return e.qualified(a.node)
}

// searchableArms returns the arms of an OR that filters rows, if an index can find few rows for each.
func (b *block) searchableArms(c *condition) []arm {
	arms := b.arms(c)
	for i := range arms {
		for _, term := range terms(arms[i].Expr, resolve.And) {
			if arms[i].column == nil {
				b.findLookup(&arms[i], term)
			}
		}
		if arms[i].column == nil || !c.filtersRows() {
			return nil
		}
	}
	// A later arm repeats the earlier ones, so the cheap ones go first.
	plain := filter(arms, func(a arm) bool { return a.sub == nil })
	return append(plain, without(arms, plain...)...)
}

func (b *block) findLookup(a *arm, term *resolve.Expr) {
	selective := func(column, value *resolve.Expr) bool {
		r, name := column.BaseColumn()
		if r == nil || b.itemOf(column.Relation) == nil {
			return false
		}
		// Arms with constant text, such as an address or a name, are as a rule searches for one thing.
		isKind := isConstant(value) && column.Type.Family() != catalog.TextFamily
		return b.breadthOfValue(r.Table, name, isKind) < allRows
	}
	if column, inner := b.listedBy(term); inner != nil {
		if inner.breadthOfFilters() < allRows {
			a.column, a.sub = column, inner
		}
		return
	}
	if term.Is(resolve.Any, "=") && b.fixed(term.Args[1]) && selective(term.Args[0].Bare(), term.Args[1]) {
		a.column = term.Args[0].Bare()
	}
	for _, it := range b.itemsIn(term) {
		column, operator, value := compared(term, it)
		if operator == "=" && (selective(column, value) && b.fixed(value) || b.itemOf(value.Relation) != nil) {
			a.column, a.joins = column, !b.fixed(value)
		}
	}
	if term.Is(resolve.Operator, "~~", "~~*", "@@", "@>", "&&", "%") && b.fixed(term.Args[1]) {
		r, name := term.Args[0].BaseColumn()
		searches := func(x *catalog.Index) bool { return (x.Method == "gin" || x.Method == "gist") && x.HasKey(name) }
		if r != nil && slices.ContainsFunc(r.Table.Indexes, searches) {
			a.column, a.searches = term.Args[0].Bare(), true
		}
	}
}

// listedBy reads "column IN (subquery)", or an EXISTS whose only link to the block is an equality with a column.
func (b *block) listedBy(term *resolve.Expr) (*resolve.Expr, *block) {
	if term.Is(resolve.Any, "=") && term.Args[1].Is(resolve.Subquery, resolve.AnyQuery) {
		column, inner := term.Args[0].Bare(), b.blockOf(term.Args[1].Subquery.Select)
		if inner != nil && b.fixed(term.Args[1]) && b.itemOf(column.Relation) != nil && len(inner.level.Outputs) == 1 &&
			sameEquality(column, inner.level.Outputs[0].Expr) {
			return column, inner
		}
	}
	if term.Is(resolve.Subquery, resolve.ExistsQuery) {
		if inner := b.blockOf(term.Subquery.Select); inner != nil && inner.isSearchable() && !inner.level.Groups() {
			if links := inner.correlations(); len(links) == 1 && b.itemOf(links[0].value.Relation) != nil {
				return links[0].value, inner
			}
		}
	}
	return nil, nil
}

// correlations returns the equalities in WHERE between a column of the block and one of a query around it.
// It returns nil if the block depends on such a query in any other way.
func (b *block) correlations() (links []link) {
	isOuter := func(e *resolve.Expr) bool { return slices.Contains(b.level.OuterColumns, e) }
	for _, it := range b.items {
		links = append(links, filter(b.links(it), func(l link) bool {
			return l.on == nil && len(pairs(l.Expr)) == 1 && isOuter(l.value) && sameEquality(l.column, l.value)
		})...)
	}
	uses := tree.Collect(func(node *pg.Node) bool {
		ref := b.Columns[node.GetColumnRef()]
		return ref.Expr != nil && isOuter(ref.Expr) || slices.ContainsFunc(b.Stars[node.GetColumnRef()],
			func(ref resolve.Reference) bool { return isOuter(ref.Expr) })
	}, b.node)
	if len(uses) != len(links) {
		return nil
	}
	return links
}

// breadthOfFilters is breadth, without the links to a query around the block.
func (b *block) breadthOfFilters() breadth {
	least := allRows
	for _, it := range b.items {
		if !it.left {
			least = min(least, b.breadthOf(it.Relation))
		}
	}
	return least
}

// spansTables reports whether the arms are beyond a bitmap scan, which combines indexes of one table.
func (b *block) spansTables(arms []arm) bool {
	return slices.ContainsFunc(arms, func(a arm) bool {
		return a.sub != nil || a.joins || a.column.Relation != arms[0].column.Relation
	})
}

// orChange describes the split of an OR. A union gains nothing where another filter already leaves few rows.
func (b *block) orChange(rule string, arms []arm, order ...resolve.SortKey) Change {
	change := Change{
		Rule: rule, Table: b.largest(b.level.Relations), Doubtful: b.breadth() < someRows,
		Message: "Split an OR into a UNION",
		Reason: "No index serves an OR across tables or subqueries, so the server tests every row. " +
			"Each arm of the union can start from its own index.",
	}
	for _, a := range arms {
		if n, ok := b.need([]*resolve.Expr{a.column}, order...); ok && a.sub == nil && !a.joins && !a.searches {
			change.Needs = append(change.Needs, n)
		} else if !a.joins && !a.searches {
			change.Needs = append(change.Needs, b.needs(a.column)...)
		}
	}
	return change
}

// orToUnion gives each arm of an OR its own SELECT, with the order and the limit.
// A later arm leaves out the rows of the earlier ones, so each row keeps its number of copies.
func orToUnion(b *block) {
	l := b.level
	if !b.isPlainSelect() || !b.chain || l.Groups() && !b.returnsRowCount() || len(l.Windows) > 0 ||
		b.hasDistinctOn() ||
		b.sel.LimitOption == withTies || b.isTestedForRows() {
		return
	}
	// An INSERT or a UNION around the block gives an untyped output its type, but no longer would.
	if l.Parent != nil && slices.ContainsFunc(b.outputExprs(), func(e *resolve.Expr) bool {
		return e.Form == resolve.Parameter || e.Form == resolve.String || e.Form == resolve.Null
	}) {
		return
	}
	for _, c := range b.conditions {
		arms := b.searchableArms(c)
		if arms == nil {
			continue
		}
		var order []resolve.SortKey
		if b.takesPage() {
			order = l.Order
		}
		change := b.orChange("or-union", arms, order...)
		switch {
		case b.spansTables(arms) && (b.takesPage() || !b.fitsArrays(arms)):
		case !b.spansTables(arms) && b.takesPage() && b.readsInOrder(arms):
			change.Reason = "A bitmap scan finds all the rows of both sides of an OR, and sorts them. " +
				"Each arm of the union reads its own index in order, and stops at the limit."
		default:
			continue
		}
		b.offer(change, func(e *editor) { e.union(c, arms) })
	}
}

// returnsRowCount reports whether a SELECT needs nothing of its rows but count(*).
func (b *block) returnsRowCount() bool {
	calls := b.aggregateCalls()
	return len(calls) == 1 && b.onlyCounts(calls[0]) && len(tree.ColumnRefs(b.sel.TargetList...)) == 0
}

// isTestedForRows reports whether the block is the subquery of an EXISTS.
func (b *block) isTestedForRows() bool {
	return tree.Contains(b.query.Node, func(node *pg.Node) bool {
		return tree.Subquery(node, pg.SubLinkType_EXISTS_SUBLINK) == b.sel
	})
}

// readsInOrder reports whether the arms give single values to columns with many rows for each, in the sorted table.
func (b *block) readsInOrder(arms []arm) bool {
	sameColumn := lists.All(arms, func(a arm) bool {
		return resolve.Same(a.Expr, arms[0].Expr) || a.Form == resolve.Operator && a.column == arms[0].column
	})
	return !sameColumn && lists.All(arms, func(a arm) bool {
		n, ok := b.need([]*resolve.Expr{a.column}, b.level.Order...)
		return ok && len(n.Order) > 0 && !a.HasForm(resolve.Any) && !a.searches && b.hasManyRowsFor(n) &&
			!slices.Contains(b.sortExprs(), a.column)
	})
}

func (e *editor) union(or *condition, arms []arm) {
	b, sel := e.b, e.b.sel
	outputs := lists.Map(b.level.Outputs, func(output resolve.Field) string { return quote.Ident(output.Name) })
	targets := e.Expand(e.Clause(sel, edit.Targets))
	var keys []string
	shown, united := "*", e.NewName("arms")
	if b.level.Groups() {
		targets, shown = "1", targets
	}
	for _, key := range b.level.Order {
		at := slices.IndexFunc(b.outputExprs(), func(output *resolve.Expr) bool {
			return resolve.Same(output, key.Expr)
		})
		switch {
		case at < 0:
			name := e.NewName("sort")
			targets += ", " + e.value(key.Expr) + " AS " + name
			shown = list(lists.Map(b.level.Outputs, func(output resolve.Field) string {
				return e.bare(united, output.Name)
			}))
			keys = append(keys, name+direction(key))
			e.refused = e.refused || len(lists.With(nil, outputs...)) < len(outputs)
		case slices.Contains(outputs[at+1:], outputs[at]) || slices.Index(outputs, outputs[at]) < at:
			keys = append(keys, strconv.Itoa(at+1)+direction(key))
		default:
			keys = append(keys, outputs[at]+direction(key))
		}
	}
	verb, operator := "SELECT ", "UNION ALL"
	if len(b.level.Distinct) > 0 {
		verb, operator = "SELECT DISTINCT ", "UNION"
	}
	// Each SELECT has the block's own FROM and WHERE, with its arm in the place of the OR.
	texts, slot := lists.Map(arms, func(a arm) string { return e.Expand(e.arm(a)) }), e.NewName("arm")
	e.Replace(or.node, slot)
	body := lines("FROM "+e.Clause(sel, edit.From), where(e.whereClause()...))
	if b.takesPage() {
		body = lines(body, "ORDER BY "+e.order(b.level.Order)+" LIMIT "+e.rowsRead())
	}
	var parts []string
	for i, condition := range texts {
		for _, earlier := range texts[:i] {
			if len(b.level.Distinct) == 0 {
				condition += " AND (" + earlier + ") IS NOT TRUE"
			}
		}
		part := lines(verb+targets, strings.Replace(e.Expand(body), slot, condition, 1))
		if b.takesPage() {
			part = "(" + indented(part) + ")"
		}
		parts = append(parts, operator, part)
	}
	e.SetClause(sel, edit.From, nested(parts[1:]...)+" AS "+united)
	e.SetClause(sel, edit.Targets, shown)
	e.RemoveClauses(sel, edit.Distinct, edit.Where)
	if len(keys) > 0 {
		e.SetClause(sel, edit.OrderBy, list(keys))
	}
}

// fitsArrays reports whether the arms test columns of one table, some of them against nothing but a subquery.
func (b *block) fitsArrays(arms []arm) bool {
	return slices.ContainsFunc(arms, func(a arm) bool { return a.sub != nil }) && lists.All(arms, func(a arm) bool {
		return !a.joins && a.column.Relation == arms[0].column.Relation && (a.sub == nil || a.Form != resolve.And)
	})
}

// orToArray computes each subquery of an OR first, as an array. A bitmap scan can then serve all the arms.
func orToArray(b *block) {
	for _, c := range b.conditions {
		arms := b.searchableArms(c)
		if arms == nil || !b.repeats(c.node) || !b.fitsArrays(arms) {
			continue
		}
		change := b.orChange("or-array", arms)
		change.Message = "Compare with = ANY (ARRAY(...)) instead of a subquery under OR"
		change.Reason = "No index serves a subquery under OR, so the server tests every row. " +
			"Against an array it can combine one index scan for each arm."
		// Where no index serves it, a test against an array goes through all its elements.
		change.Doubtful = change.Doubtful || slices.ContainsFunc(arms, func(a arm) bool {
			return a.sub != nil && a.sub.breadthOfFilters() > fewRows
		})
		b.offer(change, func(e *editor) {
			for _, a := range filter(arms, func(a arm) bool { return a.sub != nil }) {
				e.Replace(a.node, e.column(a.column)+" = ANY (ARRAY("+e.listOf(a.Expr, a.sub)+"))")
			}
		})
	}
}

// listOf writes a query for the values that listedBy's column is tested against.
func (e *editor) listOf(test *resolve.Expr, inner *block) string {
	if test.Form == resolve.Any {
		return e.Text(tree.SelectNode(inner.sel))
	}
	within, link := &editor{Editor: e.Editor, b: inner}, inner.correlations()[0]
	sql := "SELECT " + within.column(link.column) + " FROM " + e.Clause(inner.sel, edit.From) + " " +
		where(e.conditions(without(inner.inWhere(), link.condition))...)
	e.refused = e.refused || within.refused
	return strings.TrimSpace(sql)
}

// orToKeys is for an OR across tables in a block that cannot become a union, such as a sum or an UPDATE.
// It adds a condition that the OR implies: the row's key is among those that the arms find.
func orToKeys(b *block) {
	if !b.steady || !b.chain || len(b.items) == 0 || slices.ContainsFunc(b.conditions, isListedByUnion) {
		return
	}
	first := b.items[0]
	for _, c := range b.inWhere() {
		arms, key := b.searchableArms(c), b.key(first)
		if arms == nil || key == nil || !b.spansTables(arms) ||
			slices.ContainsFunc(arms, func(a arm) bool { return a.joins }) {
			continue
		}
		b.offer(b.orChange("or-keys", arms), func(e *editor) {
			var parts []string
			for _, a := range arms {
				parts = append(parts, "UNION", "SELECT "+e.columns(key)+" FROM "+e.List(b.from),
					where(append(e.conditions(without(b.inWhere(), c)), e.arm(a))...))
			}
			e.Replace(c.node, e.Text(c.node)+" AND "+row(lists.Map(key, e.column))+" IN "+nested(parts[1:]...))
		})
	}
}

func isListedByUnion(c *condition) bool {
	_, sub := tree.InSubquery(c.node)
	return sub.GetLarg() != nil
}
