package catalog

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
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
	b.fromAll(query.FromClause, in)
	outputs := b.targets(query, in)
	b.walkAll([]*pg.Node{query.WhereClause, query.HavingClause, query.LimitCount, query.LimitOffset}, in)
	b.walkAll(query.WindowClause, in)
	b.walkAll(query.GroupClause, in)
	b.noteGroupedKeys(query, in)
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

// noteGroupedKeys finds the primary keys that a query groups by. One that lets it select
// other columns of its table cannot be dropped.
func (b *binder) noteGroupedKeys(query *pg.SelectStmt, in *scope) {
	view, isView := b.by.(*Table)
	if !isView || len(query.GroupClause) == 0 {
		return
	}
	columnOf := func(node *pg.Node) *Column {
		if n := int(node.GetAConst().GetIval().GetIval()); n > 0 && n <= len(query.TargetList) {
			node = query.TargetList[n-1].GetResTarget().Val
		}
		name := dotted(node.GetColumnRef().GetFields())
		if found, _ := in.resolve(name.Schema, name.Name); found != nil {
			return found.column
		}
		return nil
	}
	grouped := tree.Map(query.GroupClause, columnOf)
	for _, column := range grouped {
		if column == nil || column.table.PrimaryKey() == nil {
			continue
		}
		key := column.table.PrimaryKey()
		if slices.ContainsFunc(key.Columns, func(name string) bool { return !slices.Contains(grouped, column.table.Column(name)) }) {
			continue
		}
		key.groupedIn = append(key.groupedIn, use{by: view, epoch: view.epoch})
		for _, target := range query.TargetList {
			if other := columnOf(target.GetResTarget().Val); other != nil && other.table == column.table && !slices.Contains(grouped, other) {
				key.usedBy(view, nil)
			}
		}
	}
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
		item := derivedItem(cte.Ctename, b.query(cte.Ctequery.GetSelectStmt(), in), tree.Words(cte.Aliascolnames))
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
			outputs.fields = append(outputs.fields, &field{name: tree.TargetName(b.target), typ: b.typeOf(b.target.Val, in)})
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
	return tree.Map(item.fields, func(f *field) *pg.Node {
		parts := []*pg.Node{pg.MakeStrNode(f.name)}
		if f.item != nil && f.item.alias != "" {
			parts = Name{f.item.alias, f.name}.nodes()
		}
		return pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode(parts, 0), 0)
	}), true
}
