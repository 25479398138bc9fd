package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (b *binder) fromAll(nodes []*pg.Node, in *scope) {
	for _, node := range nodes {
		joined := b.from(node, in)
		in.fields, in.open = append(in.fields, joined.fields...), in.open || joined.open
	}
}

// from binds one entry of a FROM clause, and returns the columns that it offers a star.
func (b *binder) from(node *pg.Node, in *scope) *fromItem {
	var item *fromItem
	switch n := node.GetNode().(type) {
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, in)
	case *pg.Node_RangeTableSample:
		return b.from(n.RangeTableSample.Relation, in)
	case *pg.Node_RangeVar:
		item = b.fromRelation(node, in)
	case *pg.Node_RangeSubselect:
		sees := &scope{outer: in.outer, ctes: in.ctes}
		if n.RangeSubselect.Lateral {
			sees = in.lateral()
		}
		alias := n.RangeSubselect.Alias
		item = derivedItem(alias.GetAliasname(), b.query(n.RangeSubselect.Subquery.GetSelectStmt(), sees), tree.Words(alias.GetColnames()))
	case *pg.Node_RangeFunction:
		item = b.fromFunction(n.RangeFunction, in.lateral())
	default:
		b.walk(node, in.lateral())
		item = &fromItem{open: true}
	}
	in.items = append(in.items, item)
	return item
}

// lateral is the scope as seen from inside the FROM clause that is being read.
func (s *scope) lateral() *scope {
	sees := &scope{outer: s.outer, ctes: s.ctes}
	for _, item := range s.items {
		sees.add(item)
	}
	return sees
}

func (b *binder) fromRelation(node *pg.Node, in *scope) *fromItem {
	relation := node.GetRangeVar()
	alias, names := cmp.Or(relation.Alias.GetAliasname(), relation.Relname), tree.Words(relation.Alias.GetColnames())
	if cte := in.cte(relation.Relname); cte != nil && relation.Schemaname == "" {
		return derivedItem(alias, cte, names)
	}
	table := lookUp(b.replay, b.tables, relationName(relation))
	if table == nil {
		return &fromItem{alias: alias, open: true}
	}
	b.relation(relation, table)
	item := tableItem(table, alias)
	item.nameFields(names)
	item.wrap = func() {
		inner := emptyQuery()
		query := inner.GetSelectStmt()
		query.FromClause = []*pg.Node{namedBy(relation, nil)}
		for _, f := range item.fields {
			if f.used {
				column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(f.column.Name)}, 0)
				query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithNameAndVal(f.name, column, 0))
			}
		}
		item.wrapped, relation.Alias = true, nil
		node.Node = &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: inner, Alias: &pg.Alias{Aliasname: alias}}}
	}
	return item
}

func (b *binder) fromFunction(function *pg.RangeFunction, in *scope) *fromItem {
	b.walkAll(function.Functions, in)
	call := function.Functions[0].GetList().GetItems()[0]
	item := &fromItem{alias: cmp.Or(function.Alias.GetAliasname(), tree.OutputName(call))}
	for _, node := range function.Coldeflist {
		column := node.GetColumnDef()
		item.fields = append(item.fields, &field{name: column.Colname, typ: b.typeName(column.TypeName), item: item})
	}
	if len(item.fields) == 0 {
		scalar := slices.Contains([]string{"generate_series", "generate_subscripts", "regexp_split_to_table"}, tree.OutputName(call))
		if item.open = !scalar || len(function.Functions) > 1 || function.Ordinality; !item.open {
			item.fields = []*field{{name: item.alias, typ: b.typeOf(call, in), item: item}}
		}
	}
	item.nameFields(tree.Words(function.Alias.GetColnames()))
	return item
}

func (b *binder) join(join *pg.JoinExpr, in *scope) *fromItem {
	before := len(in.items)
	left, right := b.from(join.Larg, in), b.from(join.Rarg, in)
	joined := &fromItem{open: left.open || right.open}
	shared := tree.Words(join.UsingClause)
	for _, f := range left.fields {
		if join.IsNatural && fieldNamed(right.fields, f.name) != nil {
			shared = append(shared, f.name)
		}
	}
	if join.IsNatural && !joined.open && len(shared) > 0 {
		join.IsNatural, join.UsingClause = false, tree.Map(shared, pg.MakeStrNode)
	}
	for _, name := range shared {
		joined.fields = append(joined.fields, b.mergedField(name, left, right))
	}
	for _, f := range slices.Concat(left.fields, right.fields) {
		if !slices.Contains(shared, f.name) {
			joined.fields = append(joined.fields, f)
		}
	}
	b.walk(join.Quals, &scope{outer: in.outer, ctes: in.ctes, items: in.items, fields: joined.fields, open: joined.open})
	if join.Alias != nil {
		joined = derivedItem(join.Alias.Aliasname, joined, tree.Words(join.Alias.Colnames))
		in.items = append(in.items[:before], joined)
	}
	return joined
}

func (b *binder) mergedField(name string, sides ...*fromItem) *field {
	merged := &field{name: name}
	for _, side := range slices.Backward(sides) {
		if f := fieldNamed(side.fields, name); f != nil {
			merged.typ = f.typ
			if f.column != nil {
				f.aliased, f.used = true, true
				f.column.usedBy(b.by, f.item.wrap)
			}
		}
	}
	return merged
}
