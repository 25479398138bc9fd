package tagset

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// arrayConditions takes the conditions on a tag array, if they make up a selection.
// At least one must ask for a tag, since a bare NOT needs every row.
func (b *scanned) arrayConditions() selection {
	var wanted, unwanted []selection
	var others []*pg.Node
	for _, condition := range b.conditions {
		if test := b.arrayTest(condition); test.found() {
			wanted = append(wanted, test)
		} else if test := b.arrayTest(tree.Negated(condition)); test.found() {
			unwanted = append(unwanted, test)
		} else {
			others = append(others, condition)
		}
	}
	if len(wanted) == 0 || b.names != nil {
		return selection{}
	}
	s := wanted[0]
	for _, next := range wanted[1:] {
		s = s.intersect(next)
	}
	for _, next := range unwanted {
		// NOT (x = ANY (tags)) also drops rows whose array holds a NULL, and a NULL list drops every row.
		if s.Layout != next.Layout || !next.onlyAny() || len(next.any.items) > 0 ||
			len(unwanted)*len(next.any.arrays) > 1 && next.any.nullable() {
			return selection{}
		}
		s.none, s.combined = s.none.with(next.any), true
	}
	if s.found() {
		b.conditions = others
	}
	return s
}

// arrayTest reads @>, <@, && or "= ANY" on a tag array, or ANDs and ORs of them.
func (b *scanned) arrayTest(node *pg.Node) selection {
	if expr := node.GetBoolExpr(); expr != nil && expr.Boolop != pg.BoolExprType_NOT_EXPR {
		s := b.arrayTest(expr.Args[0])
		for _, argument := range expr.Args[1:] {
			if expr.Boolop == pg.BoolExprType_OR_EXPR {
				s = s.union(b.arrayTest(argument))
			} else {
				s = s.intersect(b.arrayTest(argument))
			}
		}
		return s
	}
	s := selection{Layout: Layout{Table: b.access.Table, Position: b.id}, combined: true}
	column, op, value := tree.Compared(node, b.isOwn)
	switch expr := node.GetAExpr(); {
	case op == "@>":
		s.all.arrays = []*pg.Node{value}
	case op == "&&":
		s.any.arrays = []*pg.Node{value}
	case expr.GetKind() == pg.A_Expr_Kind_AEXPR_OP_ANY && tree.BuiltIn(expr.Name) == "=":
		column, s.any.items, s.combined = expr.Rexpr, []*pg.Node{expr.Lexpr}, false
	}
	if s.Tag = b.column(column, b.access); s.Tag == nil || !s.Tag.Type.Array || !b.accepts(s.all.with(s.any), s.Tag) {
		return selection{}
	}
	if s.Position == nil {
		s.Position = partner(s.Table)
	}
	if s.Position == nil || !s.Unique() {
		return selection{}
	}
	return s
}
