package latest

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// hop is one jump of a loose index scan: the first row in the order of the entities.
type hop struct {
	use
	columns, entity []string
	// time is empty where the scan finds only the entities.
	time       string
	descending bool
	// aggregate is set for min(entity), which gives a row even when there is none.
	aggregate bool
}

// looseScan matches a recursive CTE that hops from each entity to the next.
func looseScan(u use) *match {
	for _, previous := range u.s.Relations {
		body := previous.Query
		if previous.CTE == nil || body.GetLarg() != u.sel || previous.Level.Select != body.Rarg {
			continue
		}
		first, ok := u.s.hopOf(u.sel)
		if ok && body.Op == pg.SetOperation_SETOP_UNION && !tree.Limited(body) && !tree.Limited(body.Rarg) &&
			!reshapes(body.Rarg) && tree.FromItems(body.Rarg.FromClause...)[0] == previous.Node {
			return first.continuedBy(previous)
		}
	}
	return nil
}

func (s *statement) hopOf(sel *pg.SelectStmt) (hop, bool) {
	u, ok := s.only(sel)
	if !ok || reshapes(sel) || len(sel.TargetList) == 0 {
		return hop{}, false
	}
	h := hop{use: u}
	if column := u.column(argumentOf("min", sel.TargetList[0].GetResTarget().Val)); column != "" {
		h.columns, h.entity, h.aggregate = []string{column}, []string{column}, true
		return h, len(sel.TargetList) == 1 && !tree.Limited(sel)
	}
	for _, output := range s.Levels[sel].Outputs {
		if output.Declaration() == nil || output.Relation.Node != u.item {
			return h, false
		}
		h.columns = append(h.columns, output.Expr.Name)
	}
	order := s.sortKeys(sel.SortClause)
	if len(order) == 0 || !takesFirst(sel) {
		return h, false
	}
	h.descending = order[0].descends()
	for i, key := range order {
		column := u.column(key.value)
		if i > 0 && key.descends() && (!h.descending || i == len(order)-1) {
			h.time = column
			break
		}
		ok = ok && key.descends() == h.descending && key.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_DEFAULT
		h.entity = append(h.entity, column)
	}
	return h, ok && subset(h.entity, h.columns) &&
		(h.time != "" || len(order) == len(h.columns) && sameSet(h.entity, h.columns))
}

// continuedBy matches the recursive arm of a scan that starts with h. The arm reads the hop before as previous.
func (h hop) continuedBy(previous *resolve.Relation) *match {
	step := previous.Query.Rarg
	// passedOn returns the column of the table that a reference to the hop before stands for, or "".
	passedOn := func(node *pg.Node) string {
		if ref := h.s.Columns[node.GetColumnRef()]; ref.IsFrom(previous.Node) && ref.Index < len(h.columns) {
			return h.columns[ref.Index]
		}
		return ""
	}
	testsEntity := func(guard *pg.Node) bool {
		return slices.Contains(h.entity, passedOn(tree.NullTested(guard, pg.NullTestType_IS_NOT_NULL)))
	}
	inner, scalar := h.s.nextHop(step)
	next, ok := h.s.hopOf(inner)
	guards := tree.Conjuncts(step.WhereClause)
	if !ok || !h.leadsTo(next, passedOn) || !lists.All(guards, testsEntity) ||
		!scalar && (h.aggregate || next.aggregate) || scalar && len(guards) == 0 {
		return nil
	}
	filters := tree.Conjuncts(h.sel.WhereClause)
	excludesNulls := func(filter *pg.Node) bool {
		return slices.Contains(h.entity, h.column(tree.NullTested(filter, pg.NullTestType_IS_NOT_NULL)))
	}
	// A null would cut a descending scan short, and a scan of several columns would skip rows.
	meetsNulls := len(Nullable(h.table(), h.entity...)) > 0 && (len(h.entity) > 1 || h.descending && len(filters) == 0)
	if meetsNulls || !lists.All(filters, excludesNulls) {
		return nil
	}
	return &match{uses: []use{h.use, next.use}, entity: h.entity, time: h.time, edit: func(e *editor) {
		h.scanView(e, previous.Query, scalar, len(filters) == 0 && len(h.entity) == 1 && !h.descending)
	}}
}

// nextHop returns the subquery whose row a recursive arm passes on unchanged.
func (s *statement) nextHop(step *pg.SelectStmt) (inner *pg.SelectStmt, scalar bool) {
	items, outputs := tree.FromItems(step.FromClause...), s.Levels[step].Outputs
	if len(items) == 1 && len(outputs) == 1 {
		return scalarSelect(outputs[0].Node), true
	}
	isCrossJoin := func(join *pg.JoinExpr) bool {
		return join.Jointype == pg.JoinType_JOIN_INNER && !join.IsNatural && join.UsingClause == nil &&
			isTrue(join.Quals)
	}
	if len(items) != 2 || items[1].GetRangeSubselect() == nil ||
		!lists.All(tree.Joins(step.FromClause...), isCrossJoin) {
		return nil, false
	}
	lateral := s.Item(items[1])
	for i, output := range outputs {
		if len(outputs) != lateral.Width() || output.Expr != lateral.Column(i) {
			return nil, false
		}
	}
	return lateral.Query, false
}

// leadsTo reports whether next is the same hop, from just past the previous entity.
func (h hop) leadsTo(next hop, passedOn func(*pg.Node) string) bool {
	sameKey := func(a, b sortKey) bool {
		return h.column(a.value) == next.column(b.value) && h.column(a.value) != "" &&
			a.descends() == b.descends() && a.nullsLast() == b.nullsLast()
	}
	sameOrder := h.aggregate || next.aggregate ||
		slices.EqualFunc(h.s.sortKeys(h.sel.SortClause), h.s.sortKeys(next.sel.SortClause), sameKey)
	_, operator, previous := tree.Compared(next.sel.WhereClause, func(node *pg.Node) bool {
		return slices.Equal(lists.Map(tree.Elements(node), next.column), h.entity)
	})
	return sameOrder && next.table() == h.table() && next.descending == h.descending &&
		slices.Equal(next.columns, h.columns) && operator == map[bool]string{false: ">", true: "<"}[h.descending] &&
		slices.Equal(lists.Map(tree.Elements(previous), passedOn), h.entity)
}

// scanView replaces a loose index scan by one pass over the view. The result must stay the same: a scan with a scalar
// subquery ends with a null row, and a null entity is returned only if there is no other.
func (h hop) scanView(e *editor, body *pg.SelectStmt, scalar, mayStartAtNull bool) {
	view, entity := e.view.Name.SQL(), quote.Ident(h.entity[0])
	if scalar {
		anyRow := fmt.Sprintf(" WHERE EXISTS (SELECT FROM %s WHERE %s IS NOT NULL)", view, entity)
		if h.aggregate {
			anyRow = ""
		} else if mayStartAtNull {
			anyRow = fmt.Sprintf(" WHERE EXISTS (SELECT FROM %s)", view)
		}
		name := quote.Ident(h.s.Levels[h.sel].Outputs[0].Name)
		const distinct = "SELECT DISTINCT %s AS %s FROM %s WHERE %[1]s IS NOT NULL ORDER BY 1"
		e.Replace(tree.SelectNode(body.Larg), fmt.Sprintf(distinct, entity, name, view))
		e.Replace(tree.SelectNode(body.Rarg), "SELECT NULL"+anyRow)
		return
	}
	e.readAll(h.use)
	if mayStartAtNull {
		const onlyIfAlone = "%s IS NOT NULL OR NOT EXISTS (SELECT FROM %s n WHERE n.%s IS NOT NULL)"
		e.SetClause(h.sel, edit.Where, fmt.Sprintf(onlyIfAlone, h.qualified(h.entity[0]), view, entity))
	}
	e.SetClause(h.sel, edit.Distinct, "DISTINCT ON ("+strings.Join(lists.Map(h.entity, h.qualified), ", ")+")")
	e.RemoveClauses(h.sel, edit.Limit)
	e.Replace(tree.SelectNode(body), e.Text(tree.SelectNode(h.sel)))
}
