package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

func (b *binder) joinExpr(s *scope, node *pg.JoinExpr) *join {
	start := len(s.items)
	left := b.fromItem(s, node.Larg)
	middle := len(s.items)
	right := b.fromItem(s, node.Rarg)

	j := &join{sides: []*join{left, right}}
	switch node.Jointype {
	case pg.JoinType_JOIN_LEFT:
		j.kind = leftJoin
	case pg.JoinType_JOIN_RIGHT:
		j.kind, j.sides = leftJoin, []*join{right, left}
	case pg.JoinType_JOIN_FULL:
		j.kind = fullJoin
	}
	j.on = b.filter(s.seeing(s.items[start:]), node.Quals)
	if !node.IsNatural && node.UsingClause == nil && node.Alias == nil {
		return j
	}

	joined, merged := b.mergeColumns(j, node, flatten(s.items[start:middle]), flatten(s.items[middle:]))
	for _, it := range s.items[start:] {
		it.qualifiedOnly = true
	}
	if node.Alias != nil {
		s.items = s.items[:start]
		joined.rename(node.Alias)
	}
	s.items = append(s.items, joined)
	if node.JoinUsingAlias != nil {
		s.items = append(s.items, &item{name: node.JoinUsingAlias.Aliasname, fields: merged, qualifiedOnly: true})
	}
	return j
}

// flatten returns one side of a join as a single item.
func flatten(items []*item) *item {
	side := &item{}
	for _, it := range items {
		if !it.qualifiedOnly {
			side.fields = append(side.fields, it.fields...)
			if it.open() {
				side.relation = it.relation
			}
		}
	}
	return side
}

// mergeColumns turns USING or NATURAL into the join's condition. It returns the join's
// columns as an item, and the merged ones among them.
func (b *binder) mergeColumns(j *join, node *pg.JoinExpr, left, right *item) (*item, []field) {
	b.spend(len(left.fields) + len(right.fields))
	names := tree.Words(node.UsingClause)
	if node.IsNatural {
		for _, f := range left.fields {
			if slices.ContainsFunc(right.fields, func(other field) bool { return other.name == f.name }) {
				names = append(names, f.name)
			}
		}
	}
	var merged []field
	var equalities []*expr
	for _, name := range names {
		l, r := left.field(name), right.field(name)
		if l == nil || r == nil {
			b.fail("column %s of USING is not on both sides of the join", quote.Ident(name))
			break
		}
		equalities = append(equalities, compare("=", l, r))
		switch node.Jointype {
		case pg.JoinType_JOIN_RIGHT:
			merged = append(merged, field{name, r})
		case pg.JoinType_JOIN_FULL:
			merged = append(merged, field{name, newExpr(choiceForm, "COALESCE", l.typ, l, r)})
		default:
			merged = append(merged, field{name, l})
		}
	}
	if len(equalities) > 0 {
		j.on = connect(andForm, equalities...)
	}
	rest := slices.DeleteFunc(slices.Concat(left.fields, right.fields), func(f field) bool { return slices.Contains(names, f.name) })
	joined := &item{fields: slices.Concat(merged, rest), relation: left.relation}
	switch {
	case left.open() && right.open():
		joined.relation = &relation{level: left.relation.level, open: true}
	case right.open():
		joined.relation = right.relation
	}
	return joined, merged
}
