package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// noNewerRow matches a NOT EXISTS that looks for a newer row of the same entity.
func noNewerRow(u use) *match {
	for _, filter := range u.restrictions() {
		inner, ok := u.s.only(tree.Subquery(tree.Negated(filter), pg.SubLinkType_EXISTS_SUBLINK))
		if !ok || inner.access.Block.Aggregates || tree.Limited(inner.sel) {
			continue
		}
		if m, breaksTies := u.newerRows(inner, tree.Conjuncts(inner.sel.WhereClause)); m != nil {
			if !breaksTies {
				m.simplify = func(e *editor) { e.RemoveCondition(filter) }
				m.edit = func(e *editor) {
					e.readAll(u)
					m.simplify(e)
				}
			}
			return m
		}
	}
	return nil
}

// antiJoin matches a LEFT JOIN to the newer rows of the same entity, with a test that none was found.
func antiJoin(u use) *match {
	if _, where := tree.RestrictingJoins(u.sel, u.item); !where {
		return nil
	}
	for _, join := range tree.Joins(u.sel.FromClause...) {
		i := slices.IndexFunc(u.s.uses, func(inner use) bool { return inner.item == join.Rarg })
		if i < 0 || join.Jointype != pg.JoinType_JOIN_LEFT || !slices.Contains(tree.FromItems(join.Larg), u.item) {
			continue
		}
		inner := u.s.uses[i]
		m, _ := u.newerRows(inner, tree.Conjuncts(join.Quals))
		if m != nil && slices.ContainsFunc(tree.Conjuncts(u.sel.WhereClause), func(filter *pg.Node) bool {
			column := inner.column(tree.NullTested(filter, pg.NullTestType_IS_NULL))
			return column == m.time || slices.Contains(m.entity, column) ||
				column != "" && inner.table().Column(column).NotNull
		}) {
			return m
		}
	}
	return nil
}

// newerRows matches filters that select the rows of inner which are newer than a row of the same entity.
func (u use) newerRows(inner use, filters []*pg.Node) (m *match, breaksTies bool) {
	links, rest := inner.links(filters)
	entity := linkedColumns(links)
	if inner.table() != u.table() || len(rest) != 1 || !u.sharesEntity(links) || looksUp(u.access, entity) {
		return nil, false
	}
	time, breaksTies := u.newerBy(inner, rest[0])
	if time == "" {
		return nil, false
	}
	return &match{uses: []use{u, inner}, entity: entity, time: time, wants: &everyCandidate, selfJoin: true}, breaksTies
}

// newerBy returns the column in inner.time > time, or in a form of it that goes on to break ties.
func (u use) newerBy(inner use, filter *pg.Node) (time string, breaksTies bool) {
	if arms := tree.Operands(filter, pg.BoolExprType_OR_EXPR); len(arms) == 2 {
		for i, arm := range arms {
			time, _ := u.newerBy(inner, arm)
			isTie := func(c tree.Comparison) bool { return inner.column(c.Left) == time && u.column(c.Right) == time }
			if time != "" && slices.ContainsFunc(tree.Equalities(tree.Conjuncts(arms[1-i])...), isTie) {
				return time, true
			}
		}
	}
	for _, c := range tree.Comparisons(filter) {
		left, right := tree.Elements(c.Left), tree.Elements(c.Right)
		if c.Operator == ">" && len(left) > 0 && len(right) > 0 && inner.column(left[0]) == u.column(right[0]) &&
			u.column(right[0]) != "" {
			return u.column(right[0]), len(left) > 1
		}
	}
	return "", false
}
