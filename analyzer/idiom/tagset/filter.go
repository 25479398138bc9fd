package tagset

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// filter reads a block on a membership table or tag array. For an EXISTS, outer recognises the id of the outer query.
func (f finder) filter(block *pg.SelectStmt, id *pg.Node, outer func(*pg.Node) bool) selection {
	if len(block.GroupClause) > 1 || len(block.GroupClause) == 0 && block.HavingClause != nil {
		return selection{}
	}
	b, ok := f.scan(block, id)
	if !ok {
		return selection{}
	}
	if outer != nil && !b.correlate(outer) {
		return selection{}
	}
	s := b.tagged()
	if len(block.GroupClause) == 1 {
		if block.HavingClause != nil {
			s = b.having(s, block.HavingClause)
		}
		s.repeats = false
	}
	return b.restrict(s)
}

// scanned is a block's table, with the conditions that no step has recognised yet.
type scanned struct {
	finder
	access     *access.Access
	id         *catalog.Column
	conditions []*pg.Node
	// names is the joined table that gives the tags their names, and named the filter that it stands for.
	names *access.Access
	named selection
}

func (f finder) scan(block *pg.SelectStmt, id *pg.Node) (*scanned, bool) {
	items, conditions := block.FromClause, tree.Conjuncts(block.WhereClause)
	if len(items) == 1 && items[0].GetJoinExpr().GetJointype() == pg.JoinType_JOIN_INNER {
		join := items[0].GetJoinExpr()
		items, conditions = []*pg.Node{join.Larg, join.Rarg}, append(tree.Conjuncts(join.Quals), conditions...)
		if join.Quals == nil {
			return nil, false
		}
	}
	var key *pg.Node
	if len(block.GroupClause) == 1 {
		key = f.Key(block.GroupClause[0])
	}
	for i, item := range items {
		b := &scanned{finder: f, access: f.table(item), conditions: conditions}
		if b.access == nil || len(items) > 2 {
			break
		}
		if named := cmp.Or(key, id); named != nil {
			if b.id = f.column(named, b.access); !isInteger(b.id) || id != nil && !b.isID(id) {
				continue
			}
		}
		if len(items) == 1 || b.joinNames(items[1-i]) {
			return b, true
		}
	}
	return nil, false
}

func (b *scanned) isID(node *pg.Node) bool { return b.id != nil && b.column(node, b.access) == b.id }

func (b *scanned) isOwn(node *pg.Node) bool { return b.column(node, b.access) != nil }

// take removes the conditions for which use holds.
func (b *scanned) take(use func(*pg.Node) bool) {
	b.conditions = slices.DeleteFunc(slices.Clone(b.conditions), use)
}

// correlate takes the condition that ties an EXISTS to the outer id, and so learns its own id.
func (b *scanned) correlate(isOuter func(*pg.Node) bool) bool {
	b.take(func(condition *pg.Node) bool {
		left, op, right := tree.Compared(condition, b.isOwn)
		if b.id != nil || op != "=" || !isOuter(right) {
			return false
		}
		b.id = b.column(left, b.access)
		return true
	})
	return isInteger(b.id)
}

// joinNames turns a join to a table of tags, filtered by name, into a subquery for the tags' keys.
func (b *scanned) joinNames(item *pg.Node) bool {
	if b.names = b.table(item); b.names == nil {
		return false
	}
	var key *pg.Node
	var filters []*pg.Node
	ofNames := func(node *pg.Node) bool { return b.column(node, b.names) != nil }
	b.take(func(condition *pg.Node) bool {
		if left, op, right := tree.Compared(condition, ofNames); key == nil && op == "=" && b.isOwn(right) {
			key, b.named.Tag = left, b.column(right, b.access)
			return true
		}
		if tree.Contains(condition, ofNames) {
			filters = append(filters, condition)
			return true
		}
		return false
	})
	if key == nil || len(filters) == 0 || !b.names.Table.IsUnique(b.column(key, b.names).Name) {
		return false
	}
	keys := tree.SelectNode(&pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(key, 0)}, FromClause: []*pg.Node{item},
		WhereClause: pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, filters, 0),
	})
	b.named.any = list{arrays: []*pg.Node{keys}}
	name, values := b.tagFilter(filters[0], b.names)
	if len(filters) == 1 && values.single() && b.names.Table.IsUnique(name.Name) {
		b.named.any = list{items: []*pg.Node{keys}}
	}
	return b.accepts(b.named.any, b.named.Tag)
}

// tagged takes the conditions on tags.
func (b *scanned) tagged() selection {
	if s := b.arrayConditions(); s.found() {
		return s
	}
	s := b.named
	b.take(func(condition *pg.Node) bool {
		if s.Tag != nil {
			return false
		}
		if tag, tags := b.tagFilter(condition, b.access); tag != nil && tag != b.id {
			s.Tag, s.any = tag, tags
		}
		return s.Tag != nil
	})
	if s.Tag == nil {
		return selection{}
	}
	s.Table, s.Position = b.access.Table, b.id
	if s.Position == nil {
		s.Position = partner(s.Table, s.Tag)
	}
	// Where an id has one row, its tag is an ordinary attribute.
	if s.Position == nil || s.Table.IsUnique(s.Position.Name) || s.Table.IsUnique(s.Tag.Name) {
		return selection{}
	}
	s.repeats = !s.any.single() || !s.Unique()
	return s
}

// partner returns the integer column that is a key together with the given ones.
func partner(table *catalog.Table, columns ...*catalog.Column) *catalog.Column {
	names := lists.Map(columns, func(column *catalog.Column) string { return column.Name })
	for _, column := range table.Columns {
		if isInteger(column) && !slices.Contains(columns, column) && table.HasUniqueKey(append(names, column.Name)...) {
			return column
		}
	}
	return nil
}

// restrict applies the remaining conditions, which must all be on the id: a page's bound, or further selections.
func (b *scanned) restrict(s selection) selection {
	var after *pg.Node
	for _, condition := range b.conditions {
		if _, op, bound := tree.Compared(condition, b.isID); op == ">" && after == nil && b.isNumber(bound) {
			after = bound
			continue
		}
		if inverse := tree.Negated(condition); inverse != nil {
			s = s.except(b.related(inverse))
		} else {
			s = s.intersect(b.related(condition))
		}
		s.combined = true
	}
	s.after = after
	return s
}

// related reads "id IN (selection)" or an EXISTS that is correlated by id.
func (b *scanned) related(condition *pg.Node) selection {
	if left, inner := tree.InSubquery(condition); inner != nil && b.isID(left) {
		return b.operand(inner)
	}
	link := condition.GetSubLink()
	inner := link.GetSubselect().GetSelectStmt()
	if link.GetSubLinkType() != pg.SubLinkType_EXISTS_SUBLINK || !b.isOrdinary(inner) || tree.Limited(inner) ||
		len(inner.GroupClause) > 0 ||
		slices.ContainsFunc(inner.TargetList, func(t *pg.Node) bool {
			return t.GetResTarget().GetVal().GetAConst() == nil && t.GetResTarget().GetVal().GetColumnRef() == nil
		}) {
		return selection{}
	}
	return b.filter(inner, nil, b.isID)
}
