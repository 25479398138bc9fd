package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// source is a table in a stored query, with the columns that the query uses.
type source struct {
	// item is the FROM item. It is nil for the target of a write.
	item     *pg.Node
	relation *pg.RangeVar
	used     []*usedColumn
	wrapped  bool
}

type usedColumn struct {
	*catalog.Column
	// name is what the query calls the column.
	name string
}

// wrap puts the table in a subquery that gives its columns the names that the query uses.
// So a rename does not break a USING join, or a reference through the alias of a join.
func (s *source) wrap() {
	if s.item == nil {
		return
	}
	if !s.wrapped {
		alias := &pg.Alias{Aliasname: cmp.Or(s.relation.Alias.GetAliasname(), s.relation.Relname)}
		s.wrapped, s.relation.Alias = true, nil
		query := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, FromClause: []*pg.Node{{Node: s.item.Node}}}
		subquery := &pg.RangeSubselect{Subquery: tree.SelectNode(query), Alias: alias}
		s.item.Node = &pg.Node_RangeSubselect{RangeSubselect: subquery}
	}
	s.item.GetRangeSubselect().Subquery.GetSelectStmt().TargetList = lists.Map(s.used, func(c *usedColumn) *pg.Node {
		return pg.MakeResTargetNodeWithNameAndVal(c.name, columnRef(c.Name), 0)
	})
}

func columnRef(name string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, 0)
}

// use records that a reference reads a column of a table. It returns nil for any other reference.
func (b *Binder) use(ref resolve.Reference) (*source, *usedColumn) {
	column := ref.Declaration()
	if column == nil {
		return nil, nil
	}
	s := b.sources[ref.Relation]
	if s == nil {
		s = &source{item: ref.Relation.Node, relation: ref.Relation.Name}
		b.sources[ref.Relation] = s
	}
	used := lists.First(s.used, func(c *usedColumn) bool { return c.Column == column })
	if used == nil {
		used = &usedColumn{column, column.Name}
		if aliases := s.relation.GetAlias().GetColnames(); ref.Index < len(aliases) {
			used.name = tree.Word(aliases[ref.Index])
		}
		s.used = append(s.used, used)
	}
	return s, used
}

// column qualifies a reference where a column that some table gains later could take over the bare name.
// target is the output column that the reference is in, whose name must survive a rename.
func (b *Binder) column(node *pg.ColumnRef, target *pg.ResTarget) {
	ref, ok := b.info.Columns[node]
	if ok && b.Strict && ref.Index == resolve.SystemColumn && ref.Field.Name != "tableoid" {
		session.Fail(session.InvalidDefinition, "system column %q cannot be used here", ref.Field.Name)
	}
	if !ok || ref.Guessed || ref.IsOutput || ref.Form == resolve.Opaque {
		return
	}
	isHome := b.home != nil && ref.Relation == b.info.Relations[0]
	if ref.Alone || len(node.Fields) == 1 && ref.Qualifier == "" {
		node.Fields = columnRef(ref.Field.Name).GetColumnRef().Fields
	} else if ref.Qualifier != "" {
		node.Fields = catalog.Name{Schema: ref.Qualifier, Name: ref.Field.Name}.Nodes()
		if home := b.home; isHome {
			home.UsedBy(b.By, func() { node.Fields[0] = pg.MakeStrNode(home.Name.Name) })
		}
	}
	s, used := b.use(ref)
	if used == nil {
		return
	}
	if isHome {
		b.Columns = lists.With(b.Columns, used.Name)
	}
	aliased, joined := ref.Index < len(s.relation.GetAlias().GetColnames()), ref.Renamed
	used.UsedBy(b.By, func() {
		switch {
		case s.wrapped || joined && !aliased:
			s.wrap()
		case !aliased:
			if used.name = used.Name; target != nil {
				target.Name = tree.TargetName(target)
			}
			node.Fields[len(node.Fields)-1] = pg.MakeStrNode(used.Name)
		}
	})
}

// join spells NATURAL as USING, since a column that a table gains later is not joined on.
func (b *Binder) join(join *pg.JoinExpr) {
	pairs := b.info.Using[join]
	if join.IsNatural && len(pairs) > 0 {
		join.IsNatural = false
		join.UsingClause = lists.Map(pairs, func(pair [2]resolve.Reference) *pg.Node {
			return pg.MakeStrNode(pair[0].Field.Name)
		})
	}
	for _, pair := range pairs {
		for _, side := range pair {
			if s, used := b.use(side); used != nil {
				used.UsedBy(b.By, s.wrap)
			}
		}
	}
}

// expandStars lists the columns of each *, since a column that a table gains later does not appear in a view.
func (b *Binder) expandStars(query *pg.SelectStmt) {
	var expanded []*pg.Node
	for _, target := range query.TargetList {
		refs, known := b.info.Stars[target.GetResTarget().Val.GetColumnRef()]
		if !known {
			expanded = append(expanded, target)
		}
		for _, ref := range refs {
			node := columnRef(ref.Field.Name)
			b.info.Columns[node.GetColumnRef()] = ref
			expanded = append(expanded, pg.MakeResTargetNodeWithVal(node, 0))
		}
	}
	query.TargetList = expanded
}

// noteGroupedKeys finds the primary keys that a view groups by. One that lets it select
// other columns of its table cannot be dropped.
func (b *Binder) noteGroupedKeys(level *resolve.Level) {
	view, isView := b.By.(*catalog.Table)
	if !isView || level == nil {
		return
	}
	grouped := lists.Map(level.Group, (*resolve.Expr).Declaration)
	for _, column := range grouped {
		if column == nil {
			continue
		}
		table, key := column.Table, column.Table.PrimaryKey()
		isGrouped := func(name string) bool { return slices.Contains(grouped, table.Column(name)) }
		if key == nil || !lists.All(key.Columns, isGrouped) {
			continue
		}
		key.NoteGroupedBy(view)
		for _, output := range level.Outputs {
			if other := output.Declaration(); other != nil && other.Table == table && !slices.Contains(grouped, other) {
				key.UsedBy(view, nil)
			}
		}
	}
}

// assigned follows the columns that an INSERT lists or an UPDATE sets.
func (b *Binder) assigned(relation *pg.RangeVar, targets ...[]*pg.Node) {
	if table := b.Lookup().Table(catalog.RelationName(relation)); table != nil {
		for _, node := range slices.Concat(targets...) {
			catalog.UseColumn(b.By, table, &node.GetResTarget().Name)
		}
	}
}
