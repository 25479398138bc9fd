package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// statement is a query with its names resolved.
type statement struct {
	*resolve.Info
	query   *access.Query
	selects []*pg.SelectStmt
	// uses are the tables that a SELECT reads and that the statement does not update or delete from.
	uses []use
}

func newStatement(query *access.Query) *statement {
	s := &statement{Info: query.Resolve(), query: query}
	for _, node := range tree.Collect(func(node *pg.Node) bool { return node.GetSelectStmt() != nil }, query.Node) {
		sel := node.GetSelectStmt()
		if s.Levels[sel] == nil {
			continue
		}
		s.selects = append(s.selects, sel)
		for _, item := range tree.FromItems(sel.FromClause...) {
			name := item.GetRangeVar()
			a := query.AccessOf(name)
			if a != nil && name.Inh && len(name.Alias.GetColnames()) == 0 && !s.writes(a) && plainJoins(sel) {
				s.uses = append(s.uses, use{s: s, sel: sel, item: item, access: a})
			}
		}
	}
	return s
}

// plainJoins rules out the joins whose columns the query does not spell out.
func plainJoins(sel *pg.SelectStmt) bool {
	return !slices.ContainsFunc(tree.Joins(sel.FromClause...), func(join *pg.JoinExpr) bool {
		return join.IsNatural || join.Alias != nil || join.JoinUsingAlias != nil
	})
}

func (s *statement) writes(read *access.Access) bool {
	return slices.ContainsFunc(s.query.Accesses, func(a *access.Access) bool {
		return a.Table == read.Table && (a.Action == access.Update || a.Action == access.Delete)
	})
}

// only returns the use of a SELECT that reads one table and nothing else.
func (s *statement) only(sel *pg.SelectStmt) (use, bool) {
	i := slices.IndexFunc(s.uses, func(u use) bool { return u.sel == sel && u.alone() })
	if i < 0 {
		return use{}, false
	}
	return s.uses[i], true
}

// same reports whether two nodes name one column.
func (s *statement) same(a, b *pg.Node) bool { return s.Source(a) != nil && s.Exprs[a] == s.Exprs[b] }

// behind returns the expression that a node stands for, if it is a column of the given subquery or CTE.
func (s *statement) behind(item, node *pg.Node) *pg.Node {
	if !s.Columns[node.GetColumnRef()].IsFrom(item) {
		return nil
	}
	return s.Behind(node)
}

// allReaders reports whether a SELECT is a subquery or CTE, and only SELECTs that pass the test read it.
func (s *statement) allReaders(sel *pg.SelectStmt, test func(parent *pg.SelectStmt, item *pg.Node) bool) bool {
	readers := s.Readers(sel)
	return len(readers) > 0 && lists.All(readers, func(r *resolve.Relation) bool {
		return r.Level.Select != nil && plainJoins(r.Level.Select) && test(r.Level.Select, r.Node)
	})
}
