package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

func (b *Binder) fromAll(nodes []*pg.Node, in *scope) {
	for _, node := range nodes {
		joined := b.from(node, in)
		in.fields, in.open = append(in.fields, joined.Fields...), in.open || joined.Open
	}
}

// from binds one entry of a FROM clause, and returns the columns that it offers a star.
func (b *Binder) from(node *pg.Node, in *scope) *fromItem {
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
		item = DerivedItem(alias.GetAliasname(), b.Query(n.RangeSubselect.Subquery.GetSelectStmt(), sees), tree.Words(alias.GetColnames()))
	case *pg.Node_RangeFunction:
		item = b.fromFunction(n.RangeFunction, in.lateral())
	default:
		b.Walk(node, in.lateral())
		item = &fromItem{Open: true}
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

func (b *Binder) fromRelation(node *pg.Node, in *scope) *fromItem {
	relation := node.GetRangeVar()
	alias, names := cmp.Or(relation.Alias.GetAliasname(), relation.Relname), tree.Words(relation.Alias.GetColnames())
	if cte := in.cte(relation.Relname); cte != nil && relation.Schemaname == "" {
		return DerivedItem(alias, cte, names)
	}
	table := b.Lookup().Table(catalog.RelationName(relation))
	if table == nil {
		return &fromItem{alias: alias, Open: true}
	}
	b.relation(relation, table)
	item := tableItem(table, alias)
	item.nameFields(names)
	item.wrap = func() {
		inner := EmptyQuery()
		query := inner.GetSelectStmt()
		query.FromClause = []*pg.Node{NamedBy(relation, nil)}
		for _, f := range item.Fields {
			if f.used {
				column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(f.column.Name)}, 0)
				query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithNameAndVal(f.Name, column, 0))
			}
		}
		item.wrapped, relation.Alias = true, nil
		node.Node = &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: inner, Alias: &pg.Alias{Aliasname: alias}}}
	}
	return item
}

func (b *Binder) fromFunction(function *pg.RangeFunction, in *scope) *fromItem {
	b.WalkAll(function.Functions, in)
	call := function.Functions[0].GetList().GetItems()[0]
	item := &fromItem{alias: cmp.Or(function.Alias.GetAliasname(), tree.OutputName(call))}
	for _, node := range function.Coldeflist {
		column := node.GetColumnDef()
		item.Fields = append(item.Fields, &field{Name: column.Colname, Typ: b.typeName(column.TypeName), item: item})
	}
	if len(item.Fields) == 0 {
		scalar := slices.Contains([]string{"generate_series", "generate_subscripts", "regexp_split_to_table"}, tree.OutputName(call))
		if item.Open = !scalar || len(function.Functions) > 1 || function.Ordinality; !item.Open {
			item.Fields = []*field{{Name: item.alias, Typ: b.typeOf(call, in), item: item}}
		}
	}
	item.nameFields(tree.Words(function.Alias.GetColnames()))
	return item
}

func (b *Binder) join(join *pg.JoinExpr, in *scope) *fromItem {
	before := len(in.items)
	left, right := b.from(join.Larg, in), b.from(join.Rarg, in)
	joined := &fromItem{Open: left.Open || right.Open}
	shared := tree.Words(join.UsingClause)
	for _, f := range left.Fields {
		if join.IsNatural && fieldNamed(right.Fields, f.Name) != nil {
			shared = append(shared, f.Name)
		}
	}
	if join.IsNatural && !joined.Open && len(shared) > 0 {
		join.IsNatural, join.UsingClause = false, tree.Map(shared, pg.MakeStrNode)
	}
	for _, name := range shared {
		joined.Fields = append(joined.Fields, b.mergedField(name, left, right))
	}
	for _, f := range slices.Concat(left.Fields, right.Fields) {
		if !slices.Contains(shared, f.Name) {
			joined.Fields = append(joined.Fields, f)
		}
	}
	b.Walk(join.Quals, &scope{outer: in.outer, ctes: in.ctes, items: in.items, fields: joined.Fields, open: joined.Open})
	if join.Alias != nil {
		joined = DerivedItem(join.Alias.Aliasname, joined, tree.Words(join.Alias.Colnames))
		in.items = append(in.items[:before], joined)
	}
	return joined
}

func (b *Binder) mergedField(name string, sides ...*fromItem) *field {
	merged := &field{Name: name}
	for _, side := range slices.Backward(sides) {
		if f := fieldNamed(side.Fields, name); f != nil {
			merged.Typ = f.Typ
			if f.column != nil {
				f.aliased, f.used = true, true
				f.column.UsedBy(b.By, f.item.wrap)
			}
		}
	}
	return merged
}
