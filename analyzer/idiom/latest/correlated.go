package latest

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// equalsTopRow matches rows whose time, or whose unique column, equals that of a topRow.
func equalsTopRow(u use) *match {
	for _, filter := range u.restrictions() {
		candidates := tree.Comparisons(filter)
		tested, listed := tree.InSubquery(filter)
		if listed != nil {
			candidates = []tree.Comparison{{Left: tested, Operator: "="}}
		}
		for _, c := range candidates {
			p, ok := u.s.topRowOf(cmp.Or(scalarSelect(c.Right), listed))
			entity := linkedColumns(p.links)
			if !ok || p.table() != u.table() || p.filtered || len(p.sel.TargetList) != 1 || looksUp(u.access, entity) {
				continue
			}
			if edit := u.insteadOfTopRow(filter, c, p); edit != nil {
				m := &match{uses: []use{u, p.use}, entity: entity, time: p.time, edit: edit}
				// Where the entities come from another table, the planner already probes the index for each.
				if lists.All(entity, func(column string) bool { return u.column(p.links[column]) == column }) {
					m.wants = &everyCandidate
					if u.column(c.Left) == p.time && p.skipsNullTimes() {
						m.simplify = func(e *editor) { e.requireValues(filter, u, append(entity, p.time)) }
					}
				}
				return m
			}
		}
	}
	return nil
}

// insteadOfTopRow returns the edit that replaces a comparison with a topRow by a read of the view, or nil.
func (u use) insteadOfTopRow(filter *pg.Node, c tree.Comparison, p topRow) func(*editor) {
	column, target := u.column(c.Left), p.sel.TargetList[0].GetResTarget().Val
	entity := linkedColumns(p.links)
	notNull := column != "" && u.table().Column(column).NotNull
	switch {
	case column == "" || column != p.column(cmp.Or(maxArgument(target), target)):
	case column == p.time && (c.Operator == "=" || c.Operator == ">=") && (notNull || p.skipsNullTimes()) &&
		u.sharesEntity(p.links):
		return func(e *editor) {
			e.readAll(u)
			// Otherwise the filter stays: if the time ever allows nulls, it rejects an entity that has one.
			if p.skipsNullTimes() {
				e.requireValues(filter, u, append(entity, p.time))
			}
		}
	case c.Operator == "=" && notNull && u.table().IsUnique(column):
		return func(e *editor) {
			e.readFirst(u, p)
			conditions := u.notNull(entity...)
			for _, name := range entity {
				if !u.equated(name, p.links[name]) {
					conditions = append(conditions, u.qualified(name)+" = "+e.Text(p.links[name]))
				}
			}
			e.Replace(filter, strings.Join(conditions, " AND "))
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
