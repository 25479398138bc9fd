package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// distinctOn matches SELECT DISTINCT ON (entity) ... ORDER BY entity, time DESC.
func distinctOn(u use) *match {
	if len(u.sel.DistinctClause) == 0 || u.sel.DistinctClause[0].GetNode() == nil || groups(u.sel) || len(windowCalls(u.sel)) > 0 {
		return nil
	}
	keys, order := allResolved(u.sel, u.sel.DistinctClause), sortKeys(u.sel)
	if len(order) <= len(keys) || slices.ContainsFunc(order[:len(keys)], func(key sortKey) bool { return !subset(u.columnsIn(key.value), u.columnsIn(keys...)) }) {
		return nil
	}
	m, plain := u.firstOfEach(keys, order[len(keys):])
	if m != nil {
		m.edit = func(e *editor) {
			if !plain || !e.readOneOfEach(u, len(order) > len(keys)+1) {
				e.readAll(u)
				return
			}
			sel := e.sel(u.sel)
			sel.DistinctClause, sel.SortClause = nil, sel.SortClause[:len(keys)]
			if !tree.Limited(u.sel) && u.s.sortedAgain(u.sel) {
				sel.SortClause = nil
			}
		}
	}
	return m
}

// sortedAgain reports whether all that read a SELECT put its rows in their own order.
func (s *statement) sortedAgain(sel *pg.SelectStmt) bool {
	readers, complete := s.readers(sel)
	return complete && !slices.ContainsFunc(readers, func(r reader) bool { return len(r.parent.SortClause) == 0 })
}

// firstOfEach matches a choice of each group's first row in an order. It is plain where the groups are the entities.
func (u use) firstOfEach(keys []*pg.Node, order []sortKey) (m *match, plain bool) {
	time := u.column(order[0].value)
	if time == "" || !order[0].descends() {
		return nil, false
	}
	entity := u.entityUnder(keys, time)
	return &match{uses: []use{u}, entity: entity, time: time}, u.alone() && sameSet(entity, u.columnsIn(keys...))
}

// firstRank matches row_number(), rank() or dense_rank() over each entity, of which only 1 is kept.
func firstRank(u use) *match {
	calls := windowCalls(u.sel)
	if len(calls) != 1 || groups(u.sel) || tree.Limited(u.sel) || len(u.sel.DistinctClause) > 0 {
		return nil
	}
	call, function := calls[0], tree.FunctionName(calls[0])
	partition, order := window(u.sel, call.GetFuncCall().Over)
	if !slices.Contains([]string{"row_number", "rank", "dense_rank"}, function) || len(partition) == 0 || len(order) == 0 || !u.s.keepsOnlyFirst(u.sel, call) {
		return nil
	}
	m, plain := u.firstOfEach(partition, windowKeys(order))
	if m != nil {
		m.edit = func(e *editor) {
			if !plain || function != "row_number" && e.view.Tie != "" || !e.readOneOfEach(u, len(order) > 1) {
				e.readAll(u)
				return
			}
			e.sel(u.sel).WindowClause = nil
			e.replace(call, e.parse("1::bigint"))
		}
	}
	return m
}

// window returns a window's clauses, with those that it takes from named ones.
func window(sel *pg.SelectStmt, over *pg.WindowDef) (partition, order []*pg.Node) {
	partition, order = over.PartitionClause, over.OrderClause
	wanted := over.Name + over.Refname
	for _, node := range slices.Backward(sel.WindowClause) {
		if named := node.GetWindowDef(); named.Name == wanted {
			partition, order = slices.Concat(named.PartitionClause, partition), slices.Concat(named.OrderClause, order)
			wanted = named.Refname
		}
	}
	return partition, order
}

// keepsOnlyFirst reports whether all that read a SELECT want only the rows in which a rank is 1.
func (s *statement) keepsOnlyFirst(sel *pg.SelectStmt, rank *pg.Node) bool {
	readers, complete := s.readers(sel)
	return complete && !slices.ContainsFunc(readers, func(r reader) bool {
		return !slices.ContainsFunc(restrictions(r.parent, r.item), func(filter *pg.Node) bool {
			return slices.ContainsFunc(comparisons(filter), func(c comparison) bool {
				bound := c.right.GetAConst().GetIval().GetIval()
				return r.behind(c.left) == rank && (bound == 1 && (c.operator == "=" || c.operator == "<=") || bound == 2 && c.operator == "<")
			})
		})
	})
}
