package latest

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// fromItems lists the tables, subqueries and functions of a FROM clause.
func fromItems(sel *pg.SelectStmt) []*pg.Node {
	var items []*pg.Node
	for _, node := range sel.GetFromClause() {
		items = append(items, leaves(node)...)
	}
	return items
}

func leaves(node *pg.Node) []*pg.Node {
	if join := node.GetJoinExpr(); join != nil {
		return append(leaves(join.Larg), leaves(join.Rarg)...)
	}
	return []*pg.Node{node}
}

func joins(nodes ...*pg.Node) []*pg.JoinExpr {
	var found []*pg.JoinExpr
	for _, node := range nodes {
		if join := node.GetJoinExpr(); join != nil {
			found = append(append(found, join), joins(join.Larg, join.Rarg)...)
		}
	}
	return found
}

// plainJoins rules out joins whose columns are not spelled in the query.
func plainJoins(sel *pg.SelectStmt) bool {
	return !slices.ContainsFunc(joins(sel.FromClause...), func(join *pg.JoinExpr) bool {
		return join.IsNatural || join.Alias != nil || join.JoinUsingAlias != nil
	})
}

func itemName(item *pg.Node) string {
	return cmp.Or(item.GetRangeSubselect().GetAlias().GetAliasname(), item.GetRangeFunction().GetAlias().GetAliasname(),
		item.GetRangeVar().GetAlias().GetAliasname(), item.GetRangeVar().GetRelname())
}

// filters lists the conjuncts of WHERE and of every ON.
func filters(sel *pg.SelectStmt) []*pg.Node {
	all := tree.Conjuncts(sel.WhereClause)
	for _, join := range joins(sel.FromClause...) {
		all = append(all, tree.Conjuncts(join.Quals)...)
	}
	return all
}

// restrictingJoins returns the joins whose conditions a row of a FROM item must pass, and
// whether it must pass WHERE too. That ends at the first join that can fill the item with nulls.
func restrictingJoins(sel *pg.SelectStmt, item *pg.Node) (found []*pg.JoinExpr, where bool) {
	for _, join := range slices.Backward(joins(sel.FromClause...)) {
		left, right := slices.Contains(leaves(join.Larg), item), slices.Contains(leaves(join.Rarg), item)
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

// restrictions lists the conjuncts that act on a FROM item as a filter before any join would.
func restrictions(sel *pg.SelectStmt, item *pg.Node) []*pg.Node {
	var all []*pg.Node
	found, where := restrictingJoins(sel, item)
	for _, join := range found {
		all = append(all, tree.Conjuncts(join.Quals)...)
	}
	if where {
		all = append(all, tree.Conjuncts(sel.WhereClause)...)
	}
	return all
}

// comparison is one reading of a binary operator.
type comparison struct {
	left     *pg.Node
	operator string
	right    *pg.Node
}

var commuted = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// comparisons returns a comparison both ways round, and nothing for another node.
func comparisons(node *pg.Node) []comparison {
	expr := node.GetAExpr()
	if expr.GetKind() == pg.A_Expr_Kind_AEXPR_BETWEEN {
		return []comparison{{expr.Lexpr, "between", expr.Rexpr}}
	}
	operator := last(tree.Words(expr.GetName()))
	if expr.GetKind() != pg.A_Expr_Kind_AEXPR_OP || len(expr.Name) != 1 || commuted[operator] == "" {
		return nil
	}
	return []comparison{{expr.Lexpr, operator, expr.Rexpr}, {expr.Rexpr, commuted[operator], expr.Lexpr}}
}

func (c comparison) ranges() bool { return c.operator != "=" }

// equalities returns the equalities of some conjuncts both ways round, with rows taken apart.
func equalities(nodes ...*pg.Node) []comparison {
	var all []comparison
	for _, node := range nodes {
		for _, c := range comparisons(node) {
			if left, right := tree.Elements(c.left), tree.Elements(c.right); c.operator == "=" && len(left) == len(right) {
				for i := range left {
					all = append(all, comparison{left[i], "=", right[i]})
				}
			}
		}
	}
	return all
}
