package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// distinctOn matches SELECT DISTINCT ON (entity) ... ORDER BY entity, time DESC.
func distinctOn(u use) *match {
	if len(u.sel.DistinctClause) == 0 || u.sel.DistinctClause[0].GetNode() == nil ||
		groups(u.sel) || len(windowCalls(u.sel)) > 0 {
		return nil
	}
	keys, order := lists.Map(u.sel.DistinctClause, u.s.Key), u.s.sortKeys(u.sel.SortClause)
	isKey := func(key sortKey) bool { return subset(u.columnsIn(key.value), u.columnsIn(keys...)) }
	if len(order) <= len(keys) || !lists.All(order[:len(keys)], isKey) {
		return nil
	}
	return u.firstOfEach(keys, order[len(keys):], false)
}

// firstOfEach matches a choice of each group's first row in an order, or of all the rows that tie for first.
func (u use) firstOfEach(keys []*pg.Node, order []sortKey, withTies bool) *match {
	time := u.column(order[0].value)
	if time == "" || !order[0].descends() {
		return nil
	}
	wants := &wanted{ties: withTies || len(order) > 1, nullTimes: nullTimesFirst}
	if order[0].nullsLast() || slices.Contains(u.columnsIn(u.restrictions()...), time) {
		wants.nullTimes = nullTimesLast
	}
	return &match{uses: []use{u}, entity: u.entityUnder(keys, time), time: time, wants: wants}
}

// firstRank matches row_number(), rank() or dense_rank() over each entity, of which only 1 is kept.
func firstRank(u use) *match {
	calls := windowCalls(u.sel)
	if len(calls) != 1 || groups(u.sel) || tree.Limited(u.sel) || len(u.sel.DistinctClause) > 0 {
		return nil
	}
	call, function := calls[0], tree.FunctionName(calls[0])
	partition, order := window(u.sel, call.GetFuncCall().Over)
	if !slices.Contains([]string{"row_number", "rank", "dense_rank"}, function) ||
		len(partition) == 0 || len(order) == 0 || !u.s.keepsOnlyFirst(u.sel, call) {
		return nil
	}
	return u.firstOfEach(partition, u.s.sortKeys(order), function != "row_number")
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

// keepsOnlyFirst reports whether every reader of a SELECT keeps only the rows whose rank is 1.
func (s *statement) keepsOnlyFirst(sel *pg.SelectStmt, rank *pg.Node) bool {
	return s.allReaders(sel, func(parent *pg.SelectStmt, item *pg.Node) bool {
		return slices.ContainsFunc(tree.Restrictions(parent, item), func(filter *pg.Node) bool {
			_, operator, value := tree.Compared(filter, func(node *pg.Node) bool {
				return s.behind(item, node) == rank
			})
			bound, _ := tree.Integer(value)
			return bound == 1 && (operator == "=" || operator == "<=") || bound == 2 && operator == "<"
		})
	})
}
