package latest

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// topRow is a subquery for the latest row of the entity that an outer row names:
// ORDER BY time DESC LIMIT 1, or max(time).
type topRow struct {
	use
	time string
	// links maps each entity column to the outer value that it must equal.
	links map[string]*pg.Node
	// order starts at the time. It is empty for max.
	order []sortKey
	// filtered is set where WHERE has more than the links.
	filtered bool
}

func (s *statement) topRowOf(sel *pg.SelectStmt) (topRow, bool) {
	u, ok := s.only(sel)
	if !ok || reshapes(sel) || sel.WithClause != nil || !u.keepsRows() {
		return topRow{}, false
	}
	p := topRow{use: u}
	var rest []*pg.Node
	p.links, rest = u.links(tree.Conjuncts(sel.WhereClause))
	p.order = slices.DeleteFunc(s.sortKeys(sel.SortClause), func(key sortKey) bool {
		return p.links[u.column(key.value)] != nil
	})
	if takesFirst(sel) && len(p.order) > 0 && p.order[0].descends() {
		p.time = u.column(p.order[0].value)
	} else if len(sel.TargetList) == 1 && len(sel.SortClause) == 0 && !tree.Limited(sel) {
		p.time = u.column(maxArgument(sel.TargetList[0].GetResTarget().Val))
	}
	p.filtered = len(rest) > 0
	return p, p.time != "" && len(p.links) > 0 &&
		!slices.ContainsFunc(rest, func(filter *pg.Node) bool { return !u.keepsLatest(filter, p.time) }) &&
		!slices.ContainsFunc(p.order, func(key sortKey) bool { return u.column(key.value) == "" })
}

func takesFirst(sel *pg.SelectStmt) bool {
	count, _ := tree.Integer(sel.LimitCount)
	return count == 1 && sel.LimitOffset == nil && sel.LimitOption != pg.LimitOption_LIMIT_OPTION_WITH_TIES
}

// links finds the filters that equate a column of the table with a column of another. It also returns the other
// filters.
func (u use) links(filters []*pg.Node) (links map[string]*pg.Node, rest []*pg.Node) {
	links = map[string]*pg.Node{}
	for _, filter := range filters {
		both, before := tree.Equalities(filter), len(links)
		for _, c := range both {
			column, other := u.column(c.Left), c.Right.GetColumnRef()
			if column != "" && links[column] == nil && other != nil && u.column(c.Right) == "" &&
				!mayEqualSeveral(u.s.Columns[other]) && !u.splitsEntity(filter) {
				links[column] = c.Right
			}
		}
		if len(both) == 0 || len(links)-before != len(both)/2 {
			rest = append(rest, filter)
		}
	}
	return links, rest
}

func linkedColumns(links map[string]*pg.Node) []string {
	return slices.Sorted(maps.Keys(links))
}

// skipsNullTimes reports whether a row with a null time loses to any other.
func (p topRow) skipsNullTimes() bool {
	return len(p.order) == 0 || p.filtered || p.order[0].nullsLast()
}

// topRowPerEntity matches a topRow that runs for every entity, as a LATERAL or a scalar subquery.
// The rewrite needs no LIMIT, so the planner can use a hash join.
func topRowPerEntity(u use) *match {
	p, ok := u.s.topRowOf(u.sel)
	if !ok {
		return nil
	}
	for _, parent := range u.s.selects {
		attach := p.lateralIn(parent)
		if attach == nil {
			attach = p.scalarIn(parent)
		}
		if attach != nil && p.coversEntities(parent) {
			entity := linkedColumns(p.links)
			return &match{uses: []use{u}, entity: entity, time: p.time, edit: func(e *editor) {
				e.readFirst(u, p)
				if len(p.order) == 0 {
					// The one row that is left of the entity holds its greatest time.
					e.Replace(u.sel.TargetList[0].GetResTarget().Val, u.qualified(p.time))
				}
				e.RemoveClauses(u.sel, edit.OrderBy, edit.Limit)
				attach(e)
			}}
		}
	}
	return nil
}

// coversEntities reports whether the outer rows are all entities, not a page or a chosen few.
func (p topRow) coversEntities(parent *pg.SelectStmt) bool {
	for _, link := range p.links {
		outer, _ := p.s.query.ColumnOf(link.GetColumnRef())
		if outer == nil {
			if parent.LimitCount != nil || !slices.ContainsFunc(tree.FromItems(parent.FromClause...), p.s.enumerates) {
				return false
			}
			continue
		}
		perRow := slices.ContainsFunc(p.s.uses, func(u use) bool {
			return u.access == outer && u.sel == parent && u.table() == p.table()
		})
		paged := outer.Block.Limit != nil && (len(parent.SortClause) == 0 || len(outer.Order) > 0)
		if perRow || paged || looksUp(outer, nil) || slices.ContainsFunc(outer.Conditions, chosenByCaller) {
			return false
		}
	}
	return true
}

// enumerates reports whether a UNION or generate_series in a FROM clause may list all entities.
func (s *statement) enumerates(item *pg.Node) bool {
	r := s.Item(item)
	return r != nil && r.Query.GetOp() == pg.SetOperation_SETOP_UNION ||
		item.GetRangeFunction() != nil &&
			tree.Contains(item, func(node *pg.Node) bool { return tree.FunctionName(node) == "generate_series" })
}

func chosenByCaller(c access.Condition) bool {
	return (c.Test == access.Equal || c.Test == access.In) && !c.Optional &&
		slices.ContainsFunc(c.Values, func(value access.Value) bool { return value.Parameter > 0 })
}

// lateralIn returns how to finish the rewrite of a topRow in the FROM clause of parent, or nil.
func (p topRow) lateralIn(parent *pg.SelectStmt) func(*editor) {
	isTopRow := func(item *pg.Node) bool { return item.GetRangeSubselect().GetSubquery().GetSelectStmt() == p.sel }
	if len(p.order) > 0 && slices.ContainsFunc(tree.FromItems(parent.FromClause...), isTopRow) {
		return func(*editor) {}
	}
	// max gives a row even for an entity without rows, as an outer join does.
	if i := slices.IndexFunc(parent.FromClause, isTopRow); i > 0 {
		return func(e *editor) {
			e.outer = append(e.outer, parent.FromClause[i])
			// The entry makes Edit write the FROM clause anew.
			e.laterals[parent] += ""
		}
	}
	joinsTopRow := func(node *pg.Node) bool { return isTopRow(node.GetJoinExpr().GetRarg()) }
	for _, node := range tree.Collect(joinsTopRow, parent.FromClause...) {
		join := node.GetJoinExpr()
		keepsLeft := join.Jointype == pg.JoinType_JOIN_INNER || join.Jointype == pg.JoinType_JOIN_LEFT
		if keepsLeft && plainJoins(parent) && len(join.UsingClause) == 0 && isTrue(join.Quals) &&
			slices.Contains(tree.Joins(parent.FromClause...), join) {
			return func(e *editor) { e.Replace(node, e.Text(join.Larg)+" LEFT JOIN "+e.Text(join.Rarg)+" ON true") }
		}
	}
	return nil
}

// scalarIn returns how to move a topRow from the expressions of parent into its FROM clause, or nil.
func (p topRow) scalarIn(parent *pg.SelectStmt) func(*editor) {
	var link *pg.Node
	for _, root := range slices.Concat(parent.TargetList, parent.SortClause, tree.Conjuncts(parent.WhereClause)) {
		tree.Walk(root, func(node *pg.Node) bool {
			if scalarSelect(node) == p.sel {
				link = node
			}
			return node.GetSelectStmt() == nil
		})
	}
	items := tree.FromItems(parent.FromClause...)
	value := p.sel.TargetList[0].GetResTarget().Val
	bareStar := slices.IndexFunc(parent.TargetList, func(target *pg.Node) bool {
		return slices.Equal(tree.RefName(target.GetResTarget().Val), []string{""})
	})
	if link == nil || len(items) == 0 || p.s.Levels[parent].Groups() || len(parent.DistinctClause) > 0 ||
		tree.IsStar(value) || bareStar >= 0 && (len(items) > 1 || tree.ItemName(items[0]) == "") {
		return nil
	}
	return func(e *editor) {
		name := e.NewName("latest")
		if bareStar >= 0 {
			e.Replace(parent.TargetList[bareStar], quote.Ident(tree.ItemName(items[0]))+".*")
		}
		e.Replace(p.sel.TargetList[0], e.Text(value)+" AS "+name)
		e.Replace(link, name+"."+name)
		e.laterals[parent] += " LEFT JOIN LATERAL (" + e.Text(tree.SelectNode(p.sel)) + ") AS " + name + " ON true"
	}
}
