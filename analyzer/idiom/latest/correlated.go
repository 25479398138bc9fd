package latest

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// equalsPick matches rows whose time, or whose unique column, equals that of a pick.
func equalsPick(u use) *match {
	for _, filter := range restrictions(u.sel, u.item) {
		candidates := comparisons(filter)
		if inSelect(filter) != nil {
			candidates = []comparison{{filter.GetSubLink().Testexpr, "=", filter}}
		}
		for _, c := range candidates {
			p, ok := u.s.pickOf(cmp.Or(scalarSelect(c.right), inSelect(c.right)))
			if !ok || p.table() != u.table() || p.filtered || len(p.sel.TargetList) != 1 || looksUp(u.access, linkedColumns(p.links)) {
				continue
			}
			if edit := u.insteadOfPick(filter, c, p); edit != nil {
				return &match{uses: []use{u, p.use}, entity: linkedColumns(p.links), time: p.time, edit: edit}
			}
		}
	}
	return nil
}

// insteadOfPick returns the edit that replaces a comparison with a pick by a read of the view, or nil.
func (u use) insteadOfPick(filter *pg.Node, c comparison, p pick) func(*editor) {
	column, target := u.column(c.left), p.sel.TargetList[0].GetResTarget().Val
	entity := linkedColumns(p.links)
	notNull := column != "" && u.table().Column(column).NotNull
	switch {
	case column == "" || column != p.column(cmp.Or(maxArgument(target), target)):
	case column == p.time && (c.operator == "=" || c.operator == ">=") && (notNull || p.skipsNullTimes()) && u.sharesEntity(p.links):
		return func(e *editor) {
			e.readAll(u)
			e.replaceFilter(u.sel, filter, e.notNull(u, append(entity, p.time)...))
		}
	case c.operator == "=" && notNull && u.table().IsUnique(column):
		return func(e *editor) {
			e.readFirst(u, p)
			condition := e.notNull(u, entity...)
			for _, name := range entity {
				if !u.equated(name, p.links[name]) {
					condition = and(condition, pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("=")},
						e.parse(u.qualified(name)), e.node(p.links[name]), 0))
				}
			}
			e.replaceFilter(u.sel, filter, condition)
		}
	}
	return nil
}

// sharesEntity reports whether links lead to the entity of the table's own row.
func (u use) sharesEntity(links map[string]*pg.Node) bool {
	for column, value := range links {
		if !u.equated(column, value) {
			return false
		}
	}
	return true
}
