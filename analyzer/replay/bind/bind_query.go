package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// Query binds a SELECT and returns its output columns. Stars are expanded, since a column
// that a table gains later does not appear in a view.
func (b *Binder) Query(query *pg.SelectStmt, outer *scope) *fromItem {
	if query == nil {
		return &fromItem{Open: true}
	}
	defer func(target *pg.ResTarget) { b.target = target }(b.target)
	b.target = nil
	in := &scope{outer: outer}
	b.with(query.WithClause, in)
	if query.Larg != nil {
		outputs := b.Query(query.Larg, in)
		b.Query(query.Rarg, in)
		return outputs
	}
	if len(query.ValuesLists) > 0 {
		return b.values(query.ValuesLists, in)
	}
	b.fromAll(query.FromClause, in)
	outputs := b.targets(query, in)
	b.WalkAll([]*pg.Node{query.WhereClause, query.HavingClause, query.LimitCount, query.LimitOffset}, in)
	b.WalkAll(query.WindowClause, in)
	b.WalkAll(query.GroupClause, in)
	b.noteGroupedKeys(query, in)
	for _, node := range slices.Concat(query.SortClause, query.DistinctClause) {
		if sort := node.GetSortBy(); sort != nil {
			node = sort.Node
		}
		if name := catalog.DottedName(node.GetColumnRef().GetFields()); name.Schema != "" || fieldNamed(outputs.Fields, name.Name) == nil {
			b.Walk(node, in)
		}
	}
	return outputs
}

// noteGroupedKeys finds the primary keys that a query groups by. One that lets it select
// other columns of its table cannot be dropped.
func (b *Binder) noteGroupedKeys(query *pg.SelectStmt, in *scope) {
	view, isView := b.By.(*catalog.Table)
	if !isView || len(query.GroupClause) == 0 {
		return
	}
	columnOf := func(node *pg.Node) *catalog.Column {
		if n := int(node.GetAConst().GetIval().GetIval()); n > 0 && n <= len(query.TargetList) {
			node = query.TargetList[n-1].GetResTarget().Val
		}
		name := catalog.DottedName(node.GetColumnRef().GetFields())
		if found, _ := in.resolve(name.Schema, name.Name); found != nil {
			return found.column
		}
		return nil
	}
	grouped := tree.Map(query.GroupClause, columnOf)
	for _, column := range grouped {
		if column == nil || column.Table.PrimaryKey() == nil {
			continue
		}
		key := column.Table.PrimaryKey()
		if slices.ContainsFunc(key.Columns, func(name string) bool { return !slices.Contains(grouped, column.Table.Column(name)) }) {
			continue
		}
		key.NoteGroupedBy(view)
		for _, target := range query.TargetList {
			if other := columnOf(target.GetResTarget().Val); other != nil && other.Table == column.Table && !slices.Contains(grouped, other) {
				key.UsedBy(view, nil)
			}
		}
	}
}

func (b *Binder) with(with *pg.WithClause, in *scope) {
	if with == nil {
		return
	}
	in.ctes = map[string]*fromItem{}
	if with.Recursive {
		for _, node := range with.Ctes {
			in.ctes[node.GetCommonTableExpr().Ctename] = &fromItem{Open: true}
		}
	}
	for _, node := range with.Ctes {
		cte := node.GetCommonTableExpr()
		item := DerivedItem(cte.Ctename, b.Query(cte.Ctequery.GetSelectStmt(), in), tree.Words(cte.Aliascolnames))
		item.Open = item.Open || cte.SearchClause != nil || cte.CycleClause != nil
		in.ctes[cte.Ctename] = item
	}
}

func (b *Binder) values(rows []*pg.Node, in *scope) *fromItem {
	b.WalkAll(rows, in)
	outputs := &fromItem{}
	for i, value := range rows[0].GetList().GetItems() {
		outputs.Fields = append(outputs.Fields, &field{Name: "column" + strconv.Itoa(i+1), Typ: b.typeOf(value, in)})
	}
	return outputs
}

func (b *Binder) targets(query *pg.SelectStmt, in *scope) *fromItem {
	outputs := &fromItem{}
	var expanded []*pg.Node
	for _, node := range query.TargetList {
		columns, known := expandStar(node, in)
		outputs.Open = outputs.Open || !known
		if !known {
			expanded = append(expanded, node)
			continue
		}
		for _, column := range columns {
			b.target = column.GetResTarget()
			b.Walk(b.target.Val, in)
			outputs.Fields = append(outputs.Fields, &field{Name: tree.TargetName(b.target), Typ: b.typeOf(b.target.Val, in)})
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
	item := &fromItem{Fields: in.fields, Open: in.open}
	if alias := catalog.DottedName(parts).Schema; alias != "" {
		item = in.item(alias)
	}
	if item == nil || item.Open {
		return nil, false
	}
	return tree.Map(item.Fields, func(f *field) *pg.Node {
		parts := []*pg.Node{pg.MakeStrNode(f.Name)}
		if f.item != nil && f.item.alias != "" {
			parts = catalog.Name{Schema: f.item.alias, Name: f.Name}.Nodes()
		}
		return pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode(parts, 0), 0)
	}), true
}
