package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// target is the relation that a statement writes.
type target struct {
	*item
	leaf *join
	// access is that of the table, or of the one under an updatable view; else a throwaway.
	access *Access
}

func (b *binder) target(s *scope, name *pg.RangeVar, action Action) target {
	s.level.writes = true
	leaf := b.rangeVar(s, name, nil)
	r := leaf.relation
	for len(r.arms) == 1 && len(r.arms[0].relations) == 1 {
		r = r.arms[0].relations[0]
	}
	t := target{item: s.items[len(s.items)-1], leaf: leaf, access: r.access}
	if t.access == nil {
		t.access = &Access{}
	}
	t.access.Action = action
	return t
}

// write records that the statement gives a value to each column.
func (b *binder) write(t target, names []string) {
	for _, name := range names {
		column := t.field(name)
		if column == nil {
			b.fail("column %s does not exist", quote.Qualified(t.name, name))
		} else if _, base := baseColumn(column); base != "" {
			t.access.Writes = appendNew(t.access.Writes, base)
		}
	}
}

// insertInto records the listed columns, or without a list the first count of them.
func (b *binder) insertInto(t target, columns []*pg.Node, count int) {
	names := tree.Map(columns, func(node *pg.Node) string { return node.GetResTarget().GetName() + tree.Word(node) })
	if len(names) == 0 {
		names = tree.Map(t.fields[:min(count, len(t.fields))], func(f field) string { return f.name })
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
		s.level.evaluated = append(s.level.evaluated, b.expr(s, value))
	}
}

func (b *binder) insert(s *scope, stmt *pg.InsertStmt) *level {
	b.withClause(s, stmt.WithClause)
	t := b.target(s, stmt.Relation, Insert)
	s.level.from.sides = []*join{t.leaf}
	count := 0
	if stmt.SelectStmt != nil {
		rows := b.statement(s.seeing(nil), stmt.SelectStmt)
		s.level.sideEffects = append(s.level.sideEffects, rows)
		count = len(rows.outputs)
		t.access.Rows = len(stmt.SelectStmt.GetSelectStmt().GetValuesLists())
		if t.access.Rows == 0 && len(rows.relations) == 0 && !rows.returnsSets {
			t.access.Rows = 1
		}
	} else {
		t.access.Rows = 1
	}
	t.access.Returning = len(stmt.ReturningList) > 0
	b.insertInto(t, stmt.Cols, count)
	if stmt.OnConflictClause != nil {
		b.onConflict(s, t, stmt)
	}
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

// onConflict binds DO UPDATE as an update of the row that the conflict key finds.
func (b *binder) onConflict(around *scope, inserted target, stmt *pg.InsertStmt) {
	conflict := stmt.OnConflictClause
	s := around.seeing(nil).nested()
	tables := len(b.rangeVars)
	t := b.target(s, stmt.Relation, Update)
	b.rangeVars = b.rangeVars[:tables]
	s.level.from.sides = []*join{t.leaf}

	var lookup []*expr
	for _, key := range b.conflictKeys(s, t, conflict.Infer) {
		lookup = append(lookup, compare("=", key, opaque()))
		key.eachColumn(func(column *expr) {
			if _, name := baseColumn(column); name != "" {
				inserted.access.Conflict = appendNew(inserted.access.Conflict, name)
			}
		})
	}
	if conflict.Action != pg.OnConflictAction_ONCONFLICT_UPDATE {
		return
	}
	if where := conflict.Infer.GetWhereClause(); where != nil {
		lookup = append(lookup, b.expr(s, where))
	}
	s.level.from.on = connect(andForm, lookup...)

	excluded := &relation{level: s.level, open: t.open()}
	for _, f := range t.fields {
		excluded.addColumn(f.name, f.typ, 1)
	}
	s.expose(excluded, "excluded", nil)
	s.items[len(s.items)-1].qualifiedOnly = true
	b.assign(s, t, conflict.TargetList)
	if conflict.WhereClause != nil {
		s.level.evaluated = append(s.level.evaluated, b.expr(s, conflict.WhereClause))
	}
	around.level.sideEffects = append(around.level.sideEffects, s.level)
}

func (b *binder) conflictKeys(s *scope, t target, infer *pg.InferClause) []*expr {
	column := func(name string) *expr {
		return b.columnRef(s, &pg.ColumnRef{Fields: []*pg.Node{pg.MakeStrNode(name)}})
	}
	if name := infer.GetConname(); name != "" && t.access.Table != nil {
		for _, constraint := range t.access.Table.Constraints {
			if constraint.Name == name {
				return tree.Map(constraint.Columns, column)
			}
		}
	}
	return tree.Map(infer.GetIndexElems(), func(node *pg.Node) *expr {
		if key := node.GetIndexElem(); key.Expr != nil {
			return b.expr(s, key.Expr)
		}
		return column(node.GetIndexElem().Name)
	})
}

func (b *binder) update(s *scope, stmt *pg.UpdateStmt) *level {
	b.withClause(s, stmt.WithClause)
	t := b.searched(s, stmt.Relation, Update, stmt.FromClause, stmt.WhereClause)
	b.assign(s, t, stmt.TargetList)
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

func (b *binder) delete(s *scope, stmt *pg.DeleteStmt) *level {
	b.withClause(s, stmt.WithClause)
	t := b.searched(s, stmt.Relation, Delete, stmt.UsingClause, stmt.WhereClause)
	b.returning(s, t, stmt.ReturningList)
	return s.level
}

// returning binds a list in which, since PostgreSQL 18, old and new name the target unless a table has that name.
func (b *binder) returning(s *scope, t target, list []*pg.Node) {
	if len(list) == 0 {
		return
	}
	for _, name := range []string{"old", "new"} {
		s.items = append(s.items, &item{name: name, fields: t.fields, relation: t.relation, qualifiedOnly: true})
	}
	b.targetList(s, list)
}

// searched binds the target of an UPDATE or DELETE, with what picks its rows.
func (b *binder) searched(s *scope, name *pg.RangeVar, action Action, from []*pg.Node, where *pg.Node) target {
	t := b.target(s, name, action)
	s.level.from.sides = []*join{t.leaf}
	b.fromClause(s, from)
	s.level.from.on = b.filter(s, where)
	return t
}

var mergeActions = map[pg.CmdType]Action{pg.CmdType_CMD_INSERT: Insert, pg.CmdType_CMD_UPDATE: Update, pg.CmdType_CMD_DELETE: Delete}

func (b *binder) merge(s *scope, stmt *pg.MergeStmt) *level {
	b.withClause(s, stmt.WithClause)
	source := b.fromItem(s, stmt.SourceRelation)
	unmatched := s.seeing(slices.Clone(s.items))
	t := b.target(s, stmt.Relation, Read)
	j := &join{sides: []*join{source, t.leaf}, on: b.expr(s, stmt.JoinCondition)}
	s.level.from.sides = []*join{j}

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
			s.level.evaluated = append(s.level.evaluated, b.expr(visible, when.Condition))
		}
		switch action {
		case Update:
			b.assign(s, byAction[Update], when.TargetList)
		case Insert:
			j.kind = leftJoin
			b.insertInto(byAction[Insert], when.TargetList, len(when.Values))
			s.level.evaluated = append(s.level.evaluated, b.exprs(unmatched, when.Values)...)
		}
	}
	return s.level
}

// mergeTarget returns the access for one thing that a MERGE does. The first update or
// delete is the access that joins the source; each other action has a level of its own.
func (b *binder) mergeTarget(around *scope, joined target, stmt *pg.MergeStmt, action Action) target {
	if action != Insert && joined.access.Action == Read {
		joined.access.Action = action
		return joined
	}
	s := around.nested()
	tables, refs := len(b.rangeVars), len(b.columnRefs)
	t := b.target(s, stmt.Relation, action)
	s.level.from.sides = []*join{t.leaf}
	if action != Insert {
		s.level.from.on = b.expr(s, stmt.JoinCondition)
	}
	b.rangeVars, b.columnRefs = b.rangeVars[:tables], b.columnRefs[:refs]
	around.level.sideEffects = append(around.level.sideEffects, s.level)
	return t
}

func (b *binder) copy(around *scope, stmt *pg.CopyStmt) *level {
	if stmt.Query != nil {
		return b.statement(around, stmt.Query)
	}
	s := around.nested()
	if stmt.IsFrom {
		t := b.target(s, stmt.Relation, Insert)
		s.level.from.sides = []*join{t.leaf}
		t.access.Copies = true
		b.insertInto(t, stmt.Attlist, len(t.fields))
		return s.level
	}
	s.level.from.sides = []*join{b.rangeVar(s, stmt.Relation, nil)}
	s.level.evaluated = tree.Map(stmt.Attlist, func(name *pg.Node) *expr {
		return b.columnRef(s, &pg.ColumnRef{Fields: []*pg.Node{name}})
	})
	if len(stmt.Attlist) == 0 {
		s.level.evaluated = []*expr{s.items[0].wholeRow()}
	}
	return s.level
}
