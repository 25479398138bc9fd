package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// groupedMax matches SELECT max(time) ... GROUP BY entity, with the rows that are joined back to it.
func groupedMax(u use) *match {
	if len(u.sel.GroupClause) == 0 {
		return nil
	}
	results := slices.Concat(u.sel.TargetList, u.sel.SortClause, u.sel.WindowClause, u.sel.DistinctClause, tree.Conjuncts(u.sel.HavingClause))
	calls := tree.Collect(u.s.isAggregate, results...)
	if len(calls) == 0 || tree.Contains(pg.MakeListNode(results), u.s.hidesGrouping) {
		return nil
	}
	time, keys := u.column(maxArgument(calls[0])), u.groupKeys()
	if time == "" || slices.ContainsFunc(calls, func(call *pg.Node) bool { return u.column(maxArgument(call)) != time }) ||
		slices.ContainsFunc(keys, func(key *pg.Node) bool { return key.GetGroupingSet() != nil }) {
		return nil
	}
	entity := u.entityUnder(keys, time)
	joined := u.joinedBack(entity, time)
	return &match{uses: append([]use{u}, joined...), entity: entity, time: time, edit: func(e *editor) {
		for _, outer := range joined {
			e.readAll(outer)
		}
		if !u.alone() || !sameSet(entity, u.columnsIn(keys...)) || !e.readOneOfEach(u, false) {
			e.readAll(u)
			return
		}
		e.ungroup(u, calls)
	}}
}

func (s *statement) isAggregate(node *pg.Node) bool {
	return s.info.Is(node, resolve.Aggregate) && node.GetFuncCall() != nil
}

// hidesGrouping holds for what may depend on a group's rows without being a known aggregate, as an
// extension's last(value, ts) does. A call around an aggregate cannot be one itself.
func (s *statement) hidesGrouping(node *pg.Node) bool {
	return node.GetGroupingFunc() != nil || node.GetJsonArrayAgg() != nil || node.GetJsonObjectAgg() != nil ||
		s.info.Calls(node, catalog.Unlisted) && !s.info.Calls(node, catalog.ReturnsSet) && !tree.Contains(node, s.isAggregate)
}

// groupKeys resolves GROUP BY, where a column of the table wins over an output column of the same name.
func (u use) groupKeys() []*pg.Node {
	var keys []*pg.Node
	for _, item := range u.sel.GroupClause {
		for _, key := range tree.Elements(item) {
			if u.column(key) == "" {
				key = resolved(u.sel, key)
			}
			keys = append(keys, key)
		}
	}
	return keys
}

// ungroup turns the grouping of a source that has one row for each entity into a plain SELECT.
func (e *editor) ungroup(u use, calls []*pg.Node) {
	for _, call := range calls {
		time := maxArgument(call)
		// In ORDER BY, a bare name means the output column.
		if shadow := resolved(u.sel, time); shadow != time && !slices.Contains(calls, shadow) {
			e.replace(time, e.parse(u.qualified(e.read.Time)))
		}
		e.replace(call, e.node(time))
	}
	sel := e.sel(u.sel)
	sel.WhereClause = and(sel.WhereClause, sel.HavingClause)
	sel.GroupClause, sel.HavingClause = nil, nil
}

// joinedBack returns the other uses of the table whose entity and time must be those of a group.
func (u use) joinedBack(entity []string, time string) []use {
	var found []use
	readers, _ := u.s.readers(u.sel)
	for _, outer := range u.s.uses {
		if _, replaceable := outer.needs(); outer.table() != u.table() || outer == u || !replaceable {
			continue
		}
		candidates := outer.listedIn(u.sel)
		for _, r := range readers {
			if r.parent == outer.sel {
				candidates = append(candidates, outer.joinedTo(r.derived))
			}
		}
		if slices.ContainsFunc(candidates, func(equal map[string]*pg.Node) bool {
			return u.column(maxArgument(equal[time])) == time && (u.table().IsUnique(time) ||
				!slices.ContainsFunc(entity, func(column string) bool { return u.column(equal[column]) != column }))
		}) {
			found = append(found, outer)
		}
	}
	return found
}

// joinedTo maps the table's columns to the expressions of a subquery that they must equal.
func (u use) joinedTo(d derived) map[string]*pg.Node {
	equal := map[string]*pg.Node{}
	for _, c := range equalities(restrictions(u.sel, u.item)...) {
		if behind := d.behind(c.right); behind != nil && u.column(c.right) == "" {
			equal[u.column(c.left)] = behind
		}
	}
	found, _ := restrictingJoins(u.sel, u.item)
	for _, join := range found {
		if join.Larg == u.item && join.Rarg == d.item || join.Larg == d.item && join.Rarg == u.item {
			for _, name := range tree.Words(join.UsingClause) {
				equal[name] = d.named(name)
			}
		}
	}
	return equal
}

// listedIn does the same for each filter of the form (columns) IN (sel).
func (u use) listedIn(sel *pg.SelectStmt) []map[string]*pg.Node {
	var all []map[string]*pg.Node
	for _, filter := range restrictions(u.sel, u.item) {
		if tested := tree.Elements(filter.GetSubLink().GetTestexpr()); inSelect(filter) == sel && len(tested) == len(sel.TargetList) {
			equal := map[string]*pg.Node{}
			for i, node := range tested {
				equal[u.column(node)] = sel.TargetList[i].GetResTarget().Val
			}
			all = append(all, equal)
		}
	}
	return all
}

// inSelect returns the subquery of IN or = ANY.
func inSelect(node *pg.Node) *pg.SelectStmt {
	if operator := last(tree.Words(node.GetSubLink().GetOperName())); operator != "" && operator != "=" {
		return nil
	}
	return tree.Subquery(node, pg.SubLinkType_ANY_SUBLINK)
}

// entityList matches SELECT DISTINCT entity, or a GROUP BY of it with no aggregate.
func entityList(u use) *match {
	distinct := len(u.sel.DistinctClause) == 1 && u.sel.DistinctClause[0].GetNode() == nil
	computes := slices.ContainsFunc(u.sel.TargetList, func(target *pg.Node) bool { return u.column(target.GetResTarget().Val) == "" })
	if !u.alone() || !distinct && len(u.sel.GroupClause) == 0 || computes || u.sel.HavingClause != nil ||
		tree.Contains(tree.SelectNode(u.sel), func(node *pg.Node) bool { return node.GetFuncCall() != nil }) {
		return nil
	}
	return &match{uses: []use{u}, entity: u.columnsIn(tree.SelectNode(u.sel)), edit: func(e *editor) { e.readAll(u) }}
}
