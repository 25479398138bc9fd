package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

func (b *binder) selectStmt(around *scope, stmt *pg.SelectStmt) *level {
	s := around.nested()
	if b.err != nil {
		return s.level
	}
	b.withClause(s, stmt.WithClause)
	switch {
	case stmt.Larg != nil:
		s.selectAll(b.setOperation(s, stmt))
	case len(stmt.ValuesLists) > 0:
		s.selectAll(b.values(s, stmt.ValuesLists))
	default:
		b.selectCore(s, stmt)
	}

	l := s.level
	l.order = b.sortItems(stmt.SortClause, func(node *pg.Node) *expr { return b.sortKey(s, node) })
	l.limit, l.offset = b.count(s, stmt.LimitCount), b.count(s, stmt.LimitOffset)
	for _, node := range stmt.LockingClause {
		l.locks = true
		s.lock(node.GetLockingClause().LockedRels)
	}
	return l
}

func (s *scope) selectAll(r *relation) {
	s.level.from.sides = []*join{s.expose(r, "", nil)}
	s.level.outputs = slices.Clone(s.items[0].fields)
	if r.open {
		s.level.open = r
	}
}

func (b *binder) selectCore(s *scope, stmt *pg.SelectStmt) {
	l := s.level
	s.namedWindows = stmt.WindowClause
	b.fromClause(s, stmt.FromClause)
	l.from.on = b.filter(s, stmt.WhereClause)
	b.targetList(s, stmt.TargetList)
	b.groupClause(s, stmt.GroupClause)
	l.having = b.optionalExpr(s, stmt.HavingClause)
	for _, node := range stmt.DistinctClause {
		if node.GetNode() == nil {
			l.distinct = tree.Map(l.outputs, func(output field) *expr { return output.expr })
			break
		}
		l.distinct = append(l.distinct, b.sortKey(s, node))
	}
}

func (b *binder) setOperation(s *scope, stmt *pg.SelectStmt) *relation {
	var arms []*level
	var addArms func(*pg.SelectStmt)
	addArms = func(arm *pg.SelectStmt) {
		bare := arm.WithClause == nil && arm.SortClause == nil && arm.LimitCount == nil && arm.LimitOffset == nil
		if arm == stmt || bare && arm.Op == stmt.Op && arm.All == stmt.All {
			addArms(arm.Larg)
			addArms(arm.Rarg)
			return
		}
		arms = append(arms, b.selectStmt(s, arm))
		// The first arm of a recursive CTE gives the columns that the later ones read.
		if b.recursing != nil && b.recursing.query == stmt && len(arms) == 1 {
			b.recursing.cte.level = arms[0]
		}
	}
	addArms(stmt)

	r := b.derived(s, arms...)
	switch {
	case stmt.Op == pg.SetOperation_SETOP_EXCEPT:
		r.operation = except
	case stmt.Op == pg.SetOperation_SETOP_UNION && stmt.All:
		r.operation = unionAll
	default:
		r.operation = unionOrIntersect
	}
	return r
}

func (b *binder) targetList(s *scope, targets []*pg.Node) {
	for _, node := range targets {
		target := node.GetResTarget()
		if ref := target.Val.GetColumnRef(); isStar(ref) {
			b.star(s, ref)
			continue
		}
		e := b.expr(s, target.Val)
		if path := target.Val.GetAIndirection().GetIndirection(); len(path) > 0 && path[len(path)-1].GetAStar() != nil {
			s.level.open = &relation{level: s.level, open: true}
		}
		s.level.outputs = append(s.level.outputs, field{tree.TargetName(target), e})
	}
}

func (b *binder) groupClause(s *scope, nodes []*pg.Node) {
	for _, node := range nodes {
		switch n := node.Node.(type) {
		case *pg.Node_GroupingSet:
			s.level.groupingSets = true
			b.groupClause(s, n.GroupingSet.Content)
		case *pg.Node_RowExpr:
			b.groupClause(s, n.RowExpr.Args)
		default:
			// Unlike ORDER BY, GROUP BY prefers an input column to an output of the same name.
			if _, count := s.field(bareName(node)); count > 0 {
				s.level.group = append(s.level.group, b.expr(s, node))
			} else {
				s.level.group = append(s.level.group, b.sortKey(s, node))
			}
		}
	}
}

func bareName(node *pg.Node) string {
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return tree.Word(fields[0])
	}
	return ""
}

// sortKey binds a key that may be the name or position of an output.
func (b *binder) sortKey(s *scope, node *pg.Node) *expr {
	outputs := s.level.outputs
	if position := node.GetAConst().GetIval(); position != nil {
		if position.Ival >= 1 && int(position.Ival) <= len(outputs) && s.level.open == nil {
			return outputs[position.Ival-1].expr
		}
		if s.level.open == nil {
			b.fail("position %d is not in the select list", position.Ival)
		}
		return unattributed("")
	}
	if name := bareName(node); name != "" {
		if i := slices.IndexFunc(outputs, func(output field) bool { return output.name == name }); i >= 0 {
			b.remember(node.GetColumnRef(), outputs[i].expr)
			return outputs[i].expr
		}
	}
	return b.expr(s, node)
}

func (b *binder) sortItems(nodes []*pg.Node, bind func(*pg.Node) *expr) []sortItem {
	return tree.Map(nodes, func(node *pg.Node) sortItem {
		by := node.GetSortBy()
		key := sortItem{expr: bind(by.Node), descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC || tree.LastWord(by.UseOp) == ">"}
		key.nullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
			key.descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
		return key
	})
}

// count binds a LIMIT or OFFSET; a null one is the same as none.
func (b *binder) count(s *scope, node *pg.Node) *expr {
	if node == nil || node.GetAConst().GetIsnull() {
		return nil
	}
	return b.expr(s, node)
}

func (s *scope) lock(only []*pg.Node) {
	for _, it := range s.items {
		named := slices.ContainsFunc(only, func(node *pg.Node) bool { return node.GetRangeVar().Relname == it.name })
		if it.relation != nil && (named || len(only) == 0) {
			it.relation.lock()
		}
	}
}

func (r *relation) lock() {
	if r.access != nil {
		r.access.Locks = true
	}
	if r.cte != nil {
		return
	}
	for _, arm := range r.arms {
		for _, inner := range arm.relations {
			inner.lock()
		}
	}
}
