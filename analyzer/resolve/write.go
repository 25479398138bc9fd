package resolve

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// target is the relation that a statement writes.
type target struct {
	*item
	// table is the relation itself, or the one under an updatable view.
	table *Relation
}

// target resolves the table that a level writes, and makes it the level's first FROM item.
func (b *binder) target(s *scope, name *pg.RangeVar, action Action) target {
	it := b.rangeVar(s, name, nil)
	s.level.Writes, s.level.From.Sides = true, []*Join{{Relation: it.relation}}
	table := it.relation
	for len(table.Arms) == 1 && len(table.Arms[0].Relations) == 1 {
		table = table.Arms[0].Relations[0]
	}
	table.Action = action
	return target{it, table}
}

// write records that the statement gives a value to each column.
func (b *binder) write(t target, names []string) {
	for _, name := range names {
		column := t.column(name).Expr
		if column == nil {
			b.fail("column %s does not exist", quote.Qualified(t.name, name))
		} else if _, base := column.BaseColumn(); base != "" {
			t.table.Writes = lists.With(t.table.Writes, base)
		}
	}
}

// insertInto records the listed columns, or without a list the first count of them.
func (b *binder) insertInto(t target, columns []*pg.Node, count int) {
	names := lists.Map(columns, func(node *pg.Node) string { return node.GetResTarget().GetName() + tree.Word(node) })
	if len(names) == 0 {
		names = lists.Map(t.columns()[:min(count, len(t.columns()))], func(c column) string { return c.Name })
	}
	b.write(t, names)
}

func (b *binder) assign(s *scope, t target, assignments []*pg.Node) {
	for _, node := range assignments {
		assignment := node.GetResTarget()
		b.write(t, []string{assignment.Name})
		value := assignment.Val
		if several := value.GetMultiAssignRef(); several != nil {
			if several.Colno > 1 {
				continue
			}
			value = several.Source
		}
		s.level.Evaluated = append(s.level.Evaluated, b.expr(s, value))
	}
}

func (b *binder) insert(s *scope, stmt *pg.InsertStmt) *Level {
	b.withClause(s, stmt.WithClause)
	t := b.target(s, stmt.Relation, Insert)
	count := 0
	if stmt.SelectStmt != nil {
		rows := b.statement(s.seeing(nil), stmt.SelectStmt)
		s.level.SideEffects = append(s.level.SideEffects, rows)
		count = len(rows.Outputs)
		t.table.Rows = len(stmt.SelectStmt.GetSelectStmt().GetValuesLists())
		if t.table.Rows == 0 && len(rows.Relations) == 0 && !rows.ReturnsSets {
			t.table.Rows = 1
		}
	} else {
		t.table.Rows = 1
	}
	t.table.Returning = len(stmt.ReturningList) > 0
	b.insertInto(t, stmt.Cols, count)
	if stmt.OnConflictClause != nil {
		b.onConflict(s, t, stmt)
	}
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

// onConflict resolves DO UPDATE as an update of the row that the conflict key finds.
func (b *binder) onConflict(around *scope, inserted target, stmt *pg.InsertStmt) {
	conflict := stmt.OnConflictClause
	s := around.seeing(nil).nested()
	t := b.target(s, stmt.Relation, Update)
	t.relation.Name = nil

	var lookup []*Expr
	for _, key := range b.conflictKeys(s, t, conflict.Infer) {
		lookup = append(lookup, Compare("=", key, NewOpaque()))
		key.EachColumn(func(column *Expr) {
			if _, name := column.BaseColumn(); name != "" {
				inserted.table.Conflict = lists.With(inserted.table.Conflict, name)
			}
		})
	}
	if conflict.Action != pg.OnConflictAction_ONCONFLICT_UPDATE {
		return
	}
	if where := conflict.Infer.GetWhereClause(); where != nil {
		lookup = append(lookup, b.expr(s, where))
	}
	s.level.From.On = Connect(And, lookup...)

	excluded := &Relation{Level: s.level, Open: t.open()}
	for _, c := range t.columns() {
		excluded.addColumn(c.Name, c.Type, 1)
	}
	s.expose(excluded, "excluded", nil).qualifiedOnly = true
	b.assign(s, t, conflict.TargetList)
	if conflict.WhereClause != nil {
		s.level.Evaluated = append(s.level.Evaluated, b.expr(s, conflict.WhereClause))
	}
	around.level.SideEffects = append(around.level.SideEffects, s.level)
}

func (b *binder) conflictKeys(s *scope, t target, infer *pg.InferClause) []*Expr {
	column := func(name string) *Expr {
		return b.columnRef(s, &pg.ColumnRef{Fields: []*pg.Node{pg.MakeStrNode(name)}})
	}
	if name := infer.GetConname(); name != "" && t.table.Table != nil {
		for _, constraint := range t.table.Table.Constraints {
			if constraint.Name == name {
				return lists.Map(constraint.Columns, column)
			}
		}
	}
	return lists.Map(infer.GetIndexElems(), func(node *pg.Node) *Expr {
		if key := node.GetIndexElem(); key.Expr != nil {
			return b.expr(s, key.Expr)
		}
		return column(node.GetIndexElem().Name)
	})
}

func (b *binder) update(s *scope, stmt *pg.UpdateStmt) *Level {
	b.withClause(s, stmt.WithClause)
	t := b.searched(s, stmt.Relation, Update, stmt.FromClause, stmt.WhereClause)
	b.assign(s, t, stmt.TargetList)
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

func (b *binder) delete(s *scope, stmt *pg.DeleteStmt) *Level {
	b.withClause(s, stmt.WithClause)
	t := b.searched(s, stmt.Relation, Delete, stmt.UsingClause, stmt.WhereClause)
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

// returning resolves RETURNING. Since PostgreSQL 18, old and new name the target there, unless a table has that name.
func (b *binder) returning(s *scope, t target, list []*pg.Node) {
	if len(list) == 0 {
		return
	}
	for _, name := range []string{"old", "new"} {
		s.items = append(s.items, &item{name: name, listed: t.listed, relation: t.relation, qualifiedOnly: true})
	}
	b.targetList(s, list)
}

// searched resolves the target of an UPDATE or DELETE, and the clauses that choose its rows.
func (b *binder) searched(s *scope, name *pg.RangeVar, action Action, from []*pg.Node, where *pg.Node) target {
	t := b.target(s, name, action)
	b.fromClause(s, from)
	s.level.From.On = b.filter(s, where)
	return t
}

var mergeActions = map[pg.CmdType]Action{
	pg.CmdType_CMD_INSERT: Insert, pg.CmdType_CMD_UPDATE: Update, pg.CmdType_CMD_DELETE: Delete,
}

func (b *binder) merge(s *scope, stmt *pg.MergeStmt) *Level {
	b.withClause(s, stmt.WithClause)
	source := b.fromItem(s, stmt.SourceRelation)
	unmatched := s.seeing(slices.Clone(s.items))
	t := b.target(s, stmt.Relation, Read)
	j := &Join{Sides: []*Join{source, {Relation: t.relation}}, On: b.expr(s, stmt.JoinCondition)}
	s.level.From.Sides = []*Join{j}

	byAction := map[Action]target{}
	for _, node := range stmt.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		action, acts := mergeActions[when.CommandType]
		if _, seen := byAction[action]; acts && !seen {
			byAction[action] = b.mergeTarget(s, t, stmt, action)
		}
		visible := s
		if !when.Matched {
			visible = unmatched
		}
		if when.Condition != nil {
			s.level.Evaluated = append(s.level.Evaluated, b.expr(visible, when.Condition))
		}
		switch action {
		case Update:
			b.assign(s, byAction[Update], when.TargetList)
		case Insert:
			j.Kind = LeftJoin
			b.insertInto(byAction[Insert], when.TargetList, len(when.Values))
			s.level.Evaluated = append(s.level.Evaluated, b.exprs(unmatched, when.Values)...)
		}
	}
	return s.level
}

// mergeTarget returns the target for one thing that a MERGE does. The first update or
// delete has the one that is joined to the source; each other action has a level of its own.
func (b *binder) mergeTarget(around *scope, joined target, stmt *pg.MergeStmt, action Action) target {
	if action != Insert && joined.table.Action == Read {
		joined.table.Action = action
		return joined
	}
	s := around.nested()
	b.repeating = true
	t := b.target(s, stmt.Relation, action)
	if action != Insert {
		s.level.From.On = b.expr(s, stmt.JoinCondition)
	}
	b.repeating = false
	around.level.SideEffects = append(around.level.SideEffects, s.level)
	return t
}

func (b *binder) copy(around *scope, stmt *pg.CopyStmt) *Level {
	if stmt.Query != nil {
		return b.statement(around, stmt.Query)
	}
	s := around.nested()
	if stmt.IsFrom {
		t := b.target(s, stmt.Relation, Insert)
		t.table.Copies = true
		b.insertInto(t, stmt.Attlist, t.relation.Width())
		return s.level
	}
	s.level.From.Sides = []*Join{{Relation: b.rangeVar(s, stmt.Relation, nil).relation}}
	s.level.Evaluated = lists.Map(stmt.Attlist, func(name *pg.Node) *Expr {
		return b.columnRef(s, &pg.ColumnRef{Fields: []*pg.Node{name}})
	})
	if len(stmt.Attlist) == 0 {
		s.level.Evaluated = []*Expr{s.items[0].wholeRow().Expr}
	}
	return s.level
}
