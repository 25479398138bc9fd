package resolve

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

func (b *binder) joinExpr(s *scope, node *pg.JoinExpr) *Join {
	start := len(s.items)
	left := b.fromItem(s, node.Larg)
	middle := len(s.items)
	right := b.fromItem(s, node.Rarg)

	j := &Join{Sides: []*Join{left, right}}
	switch node.Jointype {
	case pg.JoinType_JOIN_LEFT:
		j.Kind = LeftJoin
	case pg.JoinType_JOIN_RIGHT:
		j.Kind, j.Sides = LeftJoin, []*Join{right, left}
	case pg.JoinType_JOIN_FULL:
		j.Kind = FullJoin
	}
	j.On = b.filter(s.seeing(s.items[start:]), node.Quals)
	if !node.IsNatural && node.UsingClause == nil && node.Alias == nil {
		return j
	}

	joined, merged := b.mergeColumns(s, j, node, flatten(s.items[start:middle]), flatten(s.items[middle:]))
	for _, it := range s.items[start:] {
		it.qualifiedOnly = true
	}
	if node.Alias != nil {
		s.items = s.items[:start]
		for i := range joined.listed {
			joined.listed[i].owner, joined.listed[i].renamed = joined, true
		}
		joined.rename(node.Alias)
	}
	s.items = append(s.items, joined)
	if node.JoinUsingAlias != nil {
		s.items = append(s.items, &item{name: node.JoinUsingAlias.Aliasname, listed: merged, qualifiedOnly: true})
	}
	return j
}

// flatten returns one side of a join as a single item.
func flatten(items []*item) *item {
	side := &item{listed: []column{}}
	for _, it := range items {
		if !it.qualifiedOnly {
			side.listed = append(side.listed, it.columns()...)
			if it.open() {
				side.relation = it.relation
			}
		}
	}
	return side
}

// mergeColumns turns USING or NATURAL into the join's condition. It returns the join's
// columns as an item, and the merged ones among them.
func (b *binder) mergeColumns(s *scope, j *Join, node *pg.JoinExpr, left, right *item) (*item, []column) {
	b.spend(len(left.listed) + len(right.listed))
	names := tree.Words(node.UsingClause)
	for i := 0; node.IsNatural && i < len(left.listed); i++ {
		if _, count := right.find(left.listed[i].Name); count > 0 {
			names = append(names, left.listed[i].Name)
		}
	}
	merged := []column{}
	var equalities []*Expr
	var pairs [][2]Reference
	for _, name := range names {
		l, r := left.column(name), right.column(name)
		if l.Expr == nil || r.Expr == nil {
			b.fail("column %s of USING is not on both sides of the join", quote.Ident(name))
			continue
		}
		equalities = append(equalities, Compare("=", l.Expr, r.Expr))
		pairs = append(pairs, [2]Reference{s.reference(l), s.reference(r)})
		value := l.Expr
		switch node.Jointype {
		case pg.JoinType_JOIN_RIGHT:
			value = r.Expr
		case pg.JoinType_JOIN_FULL:
			value = choice("COALESCE", l.Expr, r.Expr)
		}
		merged = append(merged, column{Field: Field{Name: name, Expr: value}, renamed: true})
	}
	if len(equalities) > 0 {
		j.On = Connect(And, equalities...)
	}
	if b.recordsDetails() && (!node.IsNatural || !left.open() && !right.open()) {
		b.Using[node] = pairs
	}
	rest := slices.DeleteFunc(slices.Concat(left.listed, right.listed), func(c column) bool {
		return slices.Contains(names, c.Name)
	})
	joined := &item{listed: append(merged, rest...), relation: cmp.Or(left.relation, right.relation)}
	if left.open() && right.open() {
		joined.relation = &Relation{Level: left.relation.Level, Open: true}
	}
	return joined, slices.Clone(merged)
}
