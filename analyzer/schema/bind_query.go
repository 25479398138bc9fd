package schema

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// query binds a SELECT and returns its output columns. Stars are expanded, since a column
// that a table gains later does not appear in a view.
func (b *binder) query(query *pg.SelectStmt, outer *scope) *fromItem {
	if query == nil {
		return &fromItem{open: true}
	}
	defer func(target *pg.ResTarget) { b.target = target }(b.target)
	b.target = nil
	in := &scope{outer: outer}
	b.with(query.WithClause, in)
	if query.Larg != nil {
		outputs := b.query(query.Larg, in)
		b.query(query.Rarg, in)
		return outputs
	}
	if len(query.ValuesLists) > 0 {
		return b.values(query.ValuesLists, in)
	}
	for _, node := range query.FromClause {
		joined := b.from(node, in)
		in.fields, in.open = append(in.fields, joined.fields...), in.open || joined.open
	}
	outputs := b.targets(query, in)
	b.walkAll([]*pg.Node{query.WhereClause, query.HavingClause, query.LimitCount, query.LimitOffset}, in)
	b.walkAll(query.WindowClause, in)
	b.walkAll(query.GroupClause, in)
	for _, node := range slices.Concat(query.SortClause, query.DistinctClause) {
		if sort := node.GetSortBy(); sort != nil {
			node = sort.Node
		}
		if name := dotted(node.GetColumnRef().GetFields()); name.Schema != "" || fieldNamed(outputs.fields, name.Name) == nil {
			b.walk(node, in)
		}
	}
	return outputs
}

func (b *binder) with(with *pg.WithClause, in *scope) {
	if with == nil {
		return
	}
	in.ctes = map[string]*fromItem{}
	if with.Recursive {
		for _, node := range with.Ctes {
			in.ctes[node.GetCommonTableExpr().Ctename] = &fromItem{open: true}
		}
	}
	for _, node := range with.Ctes {
		cte := node.GetCommonTableExpr()
		item := derivedItem(cte.Ctename, b.query(cte.Ctequery.GetSelectStmt(), in), words(cte.Aliascolnames))
		item.open = item.open || cte.SearchClause != nil || cte.CycleClause != nil
		in.ctes[cte.Ctename] = item
	}
}

func (b *binder) values(rows []*pg.Node, in *scope) *fromItem {
	b.walkAll(rows, in)
	outputs := &fromItem{}
	for i, value := range rows[0].GetList().GetItems() {
		outputs.fields = append(outputs.fields, &field{name: "column" + strconv.Itoa(i+1), typ: b.typeOf(value, in)})
	}
	return outputs
}

func (b *binder) targets(query *pg.SelectStmt, in *scope) *fromItem {
	outputs := &fromItem{}
	var expanded []*pg.Node
	for _, node := range query.TargetList {
		columns, known := expandStar(node, in)
		outputs.open = outputs.open || !known
		if !known {
			expanded = append(expanded, node)
			continue
		}
		for _, column := range columns {
			b.target = column.GetResTarget()
			b.walk(b.target.Val, in)
			outputs.fields = append(outputs.fields, &field{name: targetName(b.target), typ: b.typeOf(b.target.Val, in)})
		}
		expanded = append(expanded, columns...)
	}
	b.target, query.TargetList = nil, expanded
	return outputs
}

// expandStar returns the targets that one target stands for, if they are known.
func expandStar(node *pg.Node, in *scope) (targets []*pg.Node, known bool) {
	value := node.GetResTarget().GetVal()
	if steps := value.GetAIndirection().GetIndirection(); len(steps) > 0 && steps[len(steps)-1].GetAStar() != nil {
		return nil, false
	}
	parts := value.GetColumnRef().GetFields()
	if len(parts) == 0 || parts[len(parts)-1].GetAStar() == nil {
		return []*pg.Node{node}, true
	}
	item := &fromItem{fields: in.fields, open: in.open}
	if alias := dotted(parts).Schema; alias != "" {
		item = in.item(alias)
	}
	if item == nil || item.open {
		return nil, false
	}
	return mapped(item.fields, func(f *field) *pg.Node {
		parts := []*pg.Node{pg.MakeStrNode(f.name)}
		if f.item != nil && f.item.alias != "" {
			parts = Name{f.item.alias, f.name}.nodes()
		}
		return pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode(parts, 0), 0)
	}), true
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
		item = b.fromRelation(n.RangeVar, in)
	case *pg.Node_RangeSubselect:
		sees := &scope{outer: in.outer, ctes: in.ctes}
		if n.RangeSubselect.Lateral {
			sees = in.lateral()
		}
		alias := n.RangeSubselect.Alias
		item = derivedItem(alias.GetAliasname(), b.query(n.RangeSubselect.Subquery.GetSelectStmt(), sees), words(alias.GetColnames()))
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

func (b *binder) fromRelation(relation *pg.RangeVar, in *scope) *fromItem {
	alias, names := cmp.Or(relation.Alias.GetAliasname(), relation.Relname), words(relation.Alias.GetColnames())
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
	pin := func() {
		relation.Alias = &pg.Alias{Aliasname: alias}
		for _, f := range item.fields {
			if f.column != nil && !f.column.dropped {
				name := f.column.Name
				if f.aliased {
					name = f.name
				}
				relation.Alias.Colnames = append(relation.Alias.Colnames, pg.MakeStrNode(name))
			}
		}
	}
	for _, f := range item.fields {
		f.pin = pin
	}
	return item
}

func (b *binder) fromFunction(function *pg.RangeFunction, in *scope) *fromItem {
	b.walkAll(function.Functions, in)
	call := function.Functions[0].GetList().GetItems()[0]
	item := &fromItem{alias: cmp.Or(function.Alias.GetAliasname(), outputName(call))}
	for _, node := range function.Coldeflist {
		column := node.GetColumnDef()
		item.fields = append(item.fields, &field{name: column.Colname, typ: b.typeName(column.TypeName), item: item})
	}
	if len(item.fields) == 0 {
		scalar := slices.Contains([]string{"generate_series", "generate_subscripts", "regexp_split_to_table"}, outputName(call))
		if item.open = !scalar || len(function.Functions) > 1 || function.Ordinality; !item.open {
			item.fields = []*field{{name: item.alias, typ: b.typeOf(call, in), item: item}}
		}
	}
	item.nameFields(words(function.Alias.GetColnames()))
	return item
}

func (b *binder) join(join *pg.JoinExpr, in *scope) *fromItem {
	before := len(in.items)
	left, right := b.from(join.Larg, in), b.from(join.Rarg, in)
	joined := &fromItem{open: left.open || right.open}
	shared := words(join.UsingClause)
	for _, f := range left.fields {
		if join.IsNatural && fieldNamed(right.fields, f.name) != nil {
			shared = append(shared, f.name)
		}
	}
	if join.IsNatural && !joined.open && len(shared) > 0 {
		join.IsNatural, join.UsingClause = false, mapped(shared, pg.MakeStrNode)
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
		joined = derivedItem(join.Alias.Aliasname, joined, words(join.Alias.Colnames))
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
				f.aliased = true
				f.column.usedBy(b.by, f.pin)
			}
		}
	}
	return merged
}
