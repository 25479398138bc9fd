package latest

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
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
	for name, ctes := range u.s.ctes {
		body := ctes[0].Ctequery.GetSelectStmt()
		if len(ctes) != 1 || body.GetOp() != pg.SetOperation_SETOP_UNION || body.Larg != u.sel || tree.Limited(body) {
			continue
		}
		first, ok := u.s.hopOf(body.Larg)
		items := fromItems(body.Rarg)
		if !ok || len(items) == 0 || items[0].GetRangeVar().GetRelname() != name || reshapes(body.Rarg) || tree.Limited(body.Rarg) {
			return nil
		}
		names := first.outputNames()
		copy(names, tree.Words(ctes[0].Aliascolnames))
		// previous lists the references by which the step reads the entity of the hop before.
		var previous [][]string
		for _, column := range first.entity {
			previous = append(previous, []string{itemName(items[0]), names[slices.Index(first.columns, column)]})
		}
		return first.continuedBy(body, previous)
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
	for _, target := range sel.TargetList {
		if value := target.GetResTarget().Val; tree.IsStar(value) && len(sel.TargetList) == 1 {
			for _, column := range u.table().Columns {
				h.columns = append(h.columns, column.Name)
			}
		} else {
			h.columns = append(h.columns, u.column(value))
		}
	}
	order := sortKeys(sel)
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
	return h, ok && !slices.Contains(h.columns, "") && subset(h.entity, h.columns) && (h.time != "" || len(order) == len(h.columns) && sameSet(h.entity, h.columns))
}

func (h hop) outputNames() []string {
	names := slices.Clone(h.columns)
	for i, target := range h.sel.TargetList {
		if !tree.IsStar(target.GetResTarget().Val) {
			names[i] = targetName(target)
		}
	}
	return names
}

// continuedBy matches the recursive arm of a scan that starts with h.
func (h hop) continuedBy(body *pg.SelectStmt, previous [][]string) *match {
	step := body.Rarg
	isPrevious := func(node *pg.Node) bool {
		return slices.ContainsFunc(previous, func(name []string) bool { return refersTo(node, name) })
	}
	inner, scalar := nextHop(step)
	next, ok := h.s.hopOf(inner)
	guards := tree.Conjuncts(step.WhereClause)
	if !ok || !h.leadsTo(next, previous) || next.aggregate && !scalar || scalar && len(guards) == 0 || h.aggregate && !scalar ||
		slices.ContainsFunc(guards, func(guard *pg.Node) bool { return !isPrevious(tree.NullTested(guard, pg.NullTestType_IS_NOT_NULL)) }) {
		return nil
	}
	nullable := Nullable(h.table(), h.entity...)
	for _, filter := range tree.Conjuncts(h.sel.WhereClause) {
		column := h.column(tree.NullTested(filter, pg.NullTestType_IS_NOT_NULL))
		if !slices.Contains(h.entity, column) {
			return nil
		}
		nullable = slices.DeleteFunc(nullable, func(name string) bool { return name == column })
	}
	if len(Nullable(h.table(), h.entity...)) > 0 && len(h.entity) > 1 || len(nullable) > 0 && h.descending {
		return nil
	}
	return &match{uses: []use{h.use, next.use}, entity: h.entity, time: h.time, probes: true, edit: func(e *editor) {
		h.scanView(e, body, scalar, len(nullable) > 0)
	}}
}

func refersTo(node *pg.Node, name []string) bool {
	return slices.Equal(tree.RefName(node), name) || slices.Equal(tree.RefName(node), name[1:])
}

// nextHop returns the subquery whose row a recursive arm passes on unchanged.
func nextHop(step *pg.SelectStmt) (inner *pg.SelectStmt, scalar bool) {
	items := fromItems(step)
	if len(items) == 1 && len(step.TargetList) == 1 {
		return scalarSelect(step.TargetList[0].GetResTarget().Val), true
	}
	if len(items) != 2 || slices.ContainsFunc(joins(step.FromClause...), func(join *pg.JoinExpr) bool {
		return join.Jointype != pg.JoinType_JOIN_INNER || join.IsNatural || len(join.UsingClause) > 0 ||
			join.Quals != nil && !join.Quals.GetAConst().GetBoolval().GetBoolval()
	}) || len(items[1].GetRangeSubselect().GetAlias().GetColnames()) > 0 {
		return nil, false
	}
	inner, alias := items[1].GetRangeSubselect().GetSubquery().GetSelectStmt(), itemName(items[1])
	if len(step.TargetList) == 1 && slices.Equal(tree.RefName(step.TargetList[0].GetResTarget().Val), []string{alias, ""}) ||
		slices.EqualFunc(step.TargetList, inner.GetTargetList(), func(outer, own *pg.Node) bool {
			return slices.Equal(tree.RefName(outer.GetResTarget().Val), []string{alias, targetName(own)})
		}) {
		return inner, false
	}
	return nil, false
}

// leadsTo reports whether next is the same hop, from just past the previous entity.
func (h hop) leadsTo(next hop, previous [][]string) bool {
	sameOrder := h.aggregate || next.aggregate || slices.EqualFunc(sortKeys(h.sel), sortKeys(next.sel), func(a, b sortKey) bool {
		return h.column(a.value) == next.column(b.value) && h.column(a.value) != "" && a.descends() == b.descends() && a.nullsLast() == b.nullsLast()
	})
	onwards := map[bool]string{false: ">", true: "<"}[h.descending]
	return sameOrder && next.table() == h.table() && next.descending == h.descending && slices.Equal(next.columns, h.columns) &&
		slices.ContainsFunc(comparisons(next.sel.WhereClause), func(c comparison) bool {
			return c.operator == onwards && slices.EqualFunc(tree.Elements(c.right), previous, func(node *pg.Node, name []string) bool {
				return slices.Equal(tree.RefName(node), name)
			}) && slices.EqualFunc(tree.Elements(c.left), h.entity, func(node *pg.Node, column string) bool { return next.column(node) == column })
		})
}

// scanView replaces a loose scan by one pass over the view. A scalar scan ends in a null,
// and one that may start at a null entity shows it only when there is no other.
func (h hop) scanView(e *editor, body *pg.SelectStmt, scalar, mayStartAtNull bool) {
	view, entity := e.view.Name.SQL(), quote.Ident(h.entity[0])
	sel := e.sel(h.sel)
	e.readAll(h.use)
	if scalar {
		anyRow := fmt.Sprintf(" WHERE EXISTS (SELECT FROM %s WHERE %s IS NOT NULL)", view, entity)
		if h.aggregate {
			anyRow = ""
		} else if mayStartAtNull {
			anyRow = fmt.Sprintf(" WHERE EXISTS (SELECT FROM %s)", view)
		}
		e.sel(body).Larg = e.parse(fmt.Sprintf("SELECT DISTINCT %s AS %s FROM %s WHERE %[1]s IS NOT NULL ORDER BY 1",
			entity, quote.Ident(h.outputNames()[0]), view)).GetSelectStmt()
		e.sel(body).Rarg = e.parse("SELECT NULL" + anyRow).GetSelectStmt()
		return
	}
	if mayStartAtNull {
		sel.WhereClause = e.parse(fmt.Sprintf("%s IS NOT NULL OR NOT EXISTS (SELECT FROM %s n WHERE n.%s IS NOT NULL)", h.qualified(h.entity[0]), view, entity))
	}
	for _, column := range h.entity {
		sel.DistinctClause = append(sel.DistinctClause, e.parse(h.qualified(column)))
	}
	sel.LimitCount, sel.LimitOption = nil, pg.LimitOption_LIMIT_OPTION_DEFAULT
	for _, ctes := range h.s.ctes {
		if ctes[0].Ctequery.GetSelectStmt() == body {
			e.replace(ctes[0].Ctequery, tree.SelectNode(sel))
		}
	}
}
