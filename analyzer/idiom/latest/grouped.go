package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// groupedMax matches SELECT max(time) ... GROUP BY entity, with the rows that are joined back to it.
func groupedMax(u use) *match {
	if len(u.sel.GroupClause) == 0 {
		return nil
	}
	results := slices.Concat(u.sel.TargetList, u.sel.SortClause, u.sel.WindowClause, u.sel.DistinctClause,
		tree.Conjuncts(u.sel.HavingClause))
	calls := tree.Collect(u.s.isAggregate, results...)
	if len(calls) == 0 || tree.Contains(pg.MakeListNode(results), u.s.hidesGrouping) {
		return nil
	}
	time, keys := u.column(maxArgument(calls[0])), u.groupKeys()
	if time == "" || !lists.All(calls, func(call *pg.Node) bool { return u.column(maxArgument(call)) == time }) ||
		slices.ContainsFunc(keys, func(key *pg.Node) bool { return key.GetGroupingSet() != nil }) {
		return nil
	}
	entity := u.entityUnder(keys, time)
	uses := append([]use{u}, u.joinedBack(entity, time)...)
	return &match{uses: uses, entity: entity, time: time, wants: &wanted{nullTimes: nullTimesLast}}
}

func (s *statement) isAggregate(node *pg.Node) bool {
	return s.Is(node, resolve.Aggregate) && node.GetFuncCall() != nil
}

// hidesGrouping holds for a node that may read all the rows of a group, although it is not a known aggregate. An
// extension's last(value, ts) is one. A call with an aggregate inside it cannot be an aggregate.
func (s *statement) hidesGrouping(node *pg.Node) bool {
	return node.GetGroupingFunc() != nil || node.GetJsonArrayAgg() != nil || node.GetJsonObjectAgg() != nil ||
		s.Calls(node, catalog.Unlisted) && !s.Calls(node, catalog.ReturnsSet) && !tree.Contains(node, s.isAggregate)
}

// groupKeys returns the expressions that the SELECT groups by.
func (u use) groupKeys() []*pg.Node {
	return lists.Map(slices.Concat(lists.Map(u.sel.GroupClause, tree.Elements)...), u.s.Key)
}

// joinedBack returns the other uses of the table whose entity and time must be those of a group.
func (u use) joinedBack(entity []string, time string) []use {
	var found []use
	for _, outer := range u.s.uses {
		if _, replaceable := outer.needs(); outer.table() != u.table() || outer == u || !replaceable {
			continue
		}
		candidates := outer.listedIn(u.sel)
		for _, r := range u.s.Readers(u.sel) {
			if r.Level.Select == outer.sel {
				candidates = append(candidates, outer.joinedTo(r.Node))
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
func (u use) joinedTo(item *pg.Node) map[string]*pg.Node {
	equal := map[string]*pg.Node{}
	for _, c := range tree.Equalities(u.restrictions()...) {
		if behind := u.s.behind(item, c.Right); behind != nil && u.column(c.Right) == "" {
			equal[u.column(c.Left)] = behind
		}
	}
	found, _ := tree.RestrictingJoins(u.sel, u.item)
	for _, join := range found {
		for _, pair := range u.s.Using[join] {
			for i, own := range pair {
				if other := pair[1-i]; own.IsFrom(u.item) && other.IsFrom(item) {
					equal[own.Field.Name] = other.Relation.Output(other.Index).Node
				}
			}
		}
	}
	return equal
}

// listedIn returns such a map for each filter of the form (columns) IN (sel).
func (u use) listedIn(sel *pg.SelectStmt) []map[string]*pg.Node {
	var all []map[string]*pg.Node
	for _, filter := range u.restrictions() {
		left, listed := tree.InSubquery(filter)
		if tested := tree.Elements(left); listed == sel && len(tested) == len(sel.TargetList) {
			equal := map[string]*pg.Node{}
			for i, node := range tested {
				equal[u.column(node)] = sel.TargetList[i].GetResTarget().Val
			}
			all = append(all, equal)
		}
	}
	return all
}

// entityList matches SELECT DISTINCT entity, or a GROUP BY of it with no aggregate.
func entityList(u use) *match {
	distinct := len(u.sel.DistinctClause) == 1 && u.sel.DistinctClause[0].GetNode() == nil
	computes := slices.ContainsFunc(u.sel.TargetList, func(target *pg.Node) bool {
		return u.column(target.GetResTarget().Val) == ""
	})
	if !u.alone() || !distinct && len(u.sel.GroupClause) == 0 || computes || u.sel.HavingClause != nil ||
		tree.Contains(tree.SelectNode(u.sel), func(node *pg.Node) bool { return node.GetFuncCall() != nil }) {
		return nil
	}
	return &match{uses: []use{u}, entity: u.columnsIn(tree.SelectNode(u.sel)), wants: &wanted{}}
}
