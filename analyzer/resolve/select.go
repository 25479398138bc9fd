package resolve

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func (b *binder) selectStmt(around *scope, stmt *pg.SelectStmt) *Level {
	s := around.nested()
	if b.err != nil {
		return s.level
	}
	if s.level.Select = stmt; b.recordsDetails() {
		b.Levels[stmt] = s.level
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
	l.Order = b.sortItems(s, stmt.SortClause, b.sortKey)
	l.Limit, l.Offset = b.count(s, stmt.LimitCount), b.count(s, stmt.LimitOffset)
	for _, node := range stmt.LockingClause {
		l.Locks = true
		s.lock(node.GetLockingClause().LockedRels)
	}
	return l
}

func (s *scope) selectAll(r *Relation) {
	s.level.From.Sides = []*Join{{Relation: r}}
	s.level.Outputs = lists.Map(s.expose(r, "", nil).columns(), func(c column) Field { return c.Field })
	if r.Open {
		s.level.open = r
	}
}

func (b *binder) selectCore(s *scope, stmt *pg.SelectStmt) {
	l := s.level
	s.namedWindows = stmt.WindowClause
	b.fromClause(s, stmt.FromClause)
	l.From.On = b.filter(s, stmt.WhereClause)
	b.targetList(s, stmt.TargetList)
	b.groupClause(s, stmt.GroupClause)
	l.Having = b.optionalExpr(s, stmt.HavingClause)
	for _, node := range stmt.DistinctClause {
		if node.GetNode() == nil {
			l.Distinct = lists.Map(l.Outputs, func(output Field) *Expr { return output.Expr })
			break
		}
		l.Distinct = append(l.Distinct, b.sortKey(s, node))
	}
}

func (b *binder) setOperation(s *scope, stmt *pg.SelectStmt) *Relation {
	var arms []*Level
	var addArms func(*pg.SelectStmt)
	addArms = func(arm *pg.SelectStmt) {
		bare := arm.WithClause == nil && arm.SortClause == nil && arm.LimitCount == nil && arm.LimitOffset == nil
		if arm == stmt || bare && arm.Op == stmt.Op && arm.All == stmt.All {
			first := len(arms)
			addArms(arm.Larg)
			addArms(arm.Rarg)
			// In a chain such as a UNION b UNION c, the inner operation adds only its arms to the relation.
			if arm != stmt && b.recordsDetails() {
				b.Levels[arm] = &Level{Parent: s.level, Select: arm, From: &Join{}, Outputs: arms[first].Outputs}
			}
			return
		}
		arms = append(arms, b.selectStmt(s, arm))
		// The first arm of a recursive CTE gives the columns that the later ones read.
		if b.recursing != nil && b.recursing.query == stmt && len(arms) == 1 {
			b.recursing.cte.Level = arms[0]
		}
	}
	addArms(stmt)

	r := b.derived(s, arms...)
	switch {
	case stmt.Op == pg.SetOperation_SETOP_EXCEPT:
		r.Operation = Except
	case stmt.Op == pg.SetOperation_SETOP_UNION && stmt.All:
		r.Operation = UnionAll
	default:
		r.Operation = UnionOrIntersect
	}
	return r
}

func (b *binder) targetList(s *scope, targets []*pg.Node) {
	for _, node := range targets {
		target := node.GetResTarget()
		if tree.IsStar(target.Val) {
			b.star(s, target.Val.GetColumnRef())
			continue
		}
		e := b.expr(s, target.Val)
		if path := target.Val.GetAIndirection().GetIndirection(); len(path) > 0 && path[len(path)-1].GetAStar() != nil {
			s.level.open = &Relation{Level: s.level, Open: true}
		}
		s.level.Outputs = append(s.level.Outputs, Field{tree.TargetName(target), e, target.Val})
	}
}

func (b *binder) groupClause(s *scope, nodes []*pg.Node) {
	for _, node := range nodes {
		switch n := node.Node.(type) {
		case *pg.Node_GroupingSet:
			s.level.GroupingSets = true
			b.groupClause(s, n.GroupingSet.Content)
		case *pg.Node_RowExpr:
			b.groupClause(s, n.RowExpr.Args)
		default:
			// Unlike ORDER BY, GROUP BY prefers an input column to an output of the same name.
			if _, count := s.find(bareName(node)); count > 0 {
				s.level.Group = append(s.level.Group, b.expr(s, node))
			} else {
				s.level.Group = append(s.level.Group, b.sortKey(s, node))
			}
		}
	}
}

func bareName(node *pg.Node) string {
	if name := tree.RefName(node); len(name) == 1 {
		return name[0]
	}
	return ""
}

// sortKey resolves a key that may be the name or the position of an output.
func (b *binder) sortKey(s *scope, node *pg.Node) *Expr {
	outputs, ref := s.level.Outputs, node.GetColumnRef()
	i := slices.IndexFunc(outputs, func(output Field) bool { return output.Name == tree.ColumnName(node) })
	position, isPosition := tree.Integer(node)
	switch {
	case isPosition && (s.level.Open() || position < 1 || position > len(outputs)):
		if !s.level.Open() {
			b.fail("position %d is not in the select list", position)
		}
		return unattributed("")
	case isPosition:
		i = position - 1
	case i < 0 || bareName(node) == "":
		e := b.expr(s, node)
		// Without its qualifier, the name would mean the output.
		if found, ok := b.Columns[ref]; ok && i >= 0 && outputs[i].Expr != e {
			found.Alone = false
			b.Columns[ref] = found
		}
		return e
	case b.inOwnText():
		b.Columns[ref] = Reference{Field: outputs[i], IsOutput: true}
	}
	if b.recordsDetails() {
		b.Exprs[node], b.keys[node] = outputs[i].Expr, outputs[i].Node
	}
	return outputs[i].Expr
}

func (b *binder) sortItems(s *scope, nodes []*pg.Node, resolve func(*scope, *pg.Node) *Expr) []SortKey {
	return lists.Map(nodes, func(node *pg.Node) SortKey {
		by := node.GetSortBy()
		key := SortKey{Expr: resolve(s, by.Node)}
		key.Descending = by.SortbyDir == pg.SortByDir_SORTBY_DESC || tree.LastWord(by.UseOp) == ">"
		key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
			key.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
		return key
	})
}

// count resolves a LIMIT or OFFSET; a null one is the same as none.
func (b *binder) count(s *scope, node *pg.Node) *Expr {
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

func (r *Relation) lock() {
	r.Locks = true
	if r.CTE != nil {
		return
	}
	for _, arm := range r.Arms {
		for _, inner := range arm.Relations {
			inner.lock()
		}
	}
}
