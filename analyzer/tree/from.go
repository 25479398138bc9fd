package tree

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// FromItems lists the tables, subqueries and functions in some entries of a FROM clause, without their joins.
func FromItems(entries ...*pg.Node) []*pg.Node {
	var items []*pg.Node
	for _, entry := range entries {
		if join := entry.GetJoinExpr(); join != nil {
			items = append(items, FromItems(join.Larg, join.Rarg)...)
		} else {
			items = append(items, entry)
		}
	}
	return items
}

// Joins lists the joins in some entries of a FROM clause, each before those inside it.
func Joins(entries ...*pg.Node) []*pg.JoinExpr {
	var found []*pg.JoinExpr
	for _, entry := range entries {
		if join := entry.GetJoinExpr(); join != nil {
			found = append(append(found, join), Joins(join.Larg, join.Rarg)...)
		}
	}
	return found
}

// ItemName is the alias of a FROM item, or else the name of its table.
func ItemName(item *pg.Node) string {
	return cmp.Or(ItemAlias(item).GetAliasname(), item.GetRangeVar().GetRelname())
}

// ItemAlias is the alias of a FROM item, or nil.
func ItemAlias(item *pg.Node) *pg.Alias {
	return cmp.Or(item.GetRangeSubselect().GetAlias(), item.GetRangeFunction().GetAlias(),
		item.GetRangeVar().GetAlias())
}

// Filters lists the conditions that AND joins in a SELECT's WHERE and in every ON.
func Filters(sel *pg.SelectStmt) []*pg.Node {
	all := Conjuncts(sel.WhereClause)
	for _, join := range Joins(sel.FromClause...) {
		all = append(all, Conjuncts(join.Quals)...)
	}
	return all
}

// RestrictingJoins returns the joins whose conditions a row of a FROM item must pass, and whether it
// must pass WHERE too. The list ends at the first join that can fill the item's columns with nulls.
func RestrictingJoins(sel *pg.SelectStmt, item *pg.Node) (found []*pg.JoinExpr, where bool) {
	for _, join := range slices.Backward(Joins(sel.FromClause...)) {
		left, right := slices.Contains(FromItems(join.Larg), item), slices.Contains(FromItems(join.Rarg), item)
		switch {
		case !left && !right:
		case join.Jointype == pg.JoinType_JOIN_INNER:
			found = append(found, join)
		case join.Jointype == pg.JoinType_JOIN_FULL:
			return found, false
		case right == (join.Jointype == pg.JoinType_JOIN_LEFT):
			return append(found, join), false
		}
	}
	return found, true
}

// Restrictions lists those of the Filters that a row of a FROM item must pass to affect the result.
func Restrictions(sel *pg.SelectStmt, item *pg.Node) []*pg.Node {
	var all []*pg.Node
	found, where := RestrictingJoins(sel, item)
	for _, join := range found {
		all = append(all, Conjuncts(join.Quals)...)
	}
	if where {
		all = append(all, Conjuncts(sel.WhereClause)...)
	}
	return all
}
