package latest

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// statement is a query's tree, indexed.
type statement struct {
	query   *access.Query
	info    *resolve.Info
	selects []*pg.SelectStmt
	// uses are the tables that a SELECT reads and that the statement does not write.
	uses []use
	ctes map[string][]*pg.CommonTableExpr
}

func newStatement(query *access.Query) *statement {
	s := &statement{query: query, info: query.Resolve(), ctes: map[string][]*pg.CommonTableExpr{}}
	tree.Walk(query.Node, func(node *pg.Node) bool {
		if sel := node.GetSelectStmt(); sel != nil {
			s.selects = append(s.selects, sel)
		}
		if cte := node.GetCommonTableExpr(); cte != nil {
			s.ctes[cte.Ctename] = append(s.ctes[cte.Ctename], cte)
		}
		return true
	})
	for _, sel := range s.selects {
		for _, item := range fromItems(sel) {
			if a := s.accessOf(item); a != nil && !s.writes(a) && item.GetRangeVar().Inh && plainJoins(sel) {
				s.uses = append(s.uses, use{s: s, sel: sel, item: item, access: a})
			}
		}
	}
	return s
}

func (s *statement) accessOf(item *pg.Node) *access.Access {
	name := item.GetRangeVar()
	if name == nil || len(name.GetAlias().GetColnames()) > 0 {
		return nil
	}
	return s.query.AccessOf(name)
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

// bound returns the table column that a node is, if it is one.
func (s *statement) bound(node *pg.Node) (*access.Access, string) {
	if ref := node.GetColumnRef(); ref != nil {
		return s.query.ColumnOf(ref)
	}
	return nil, ""
}

// same reports whether two nodes name one column.
func (s *statement) same(a, b *pg.Node) bool {
	first, firstColumn := s.bound(a)
	second, secondColumn := s.bound(b)
	if first != nil && len(tree.RefName(a)) != len(tree.RefName(b)) {
		return first == second && firstColumn == secondColumn
	}
	return len(tree.RefName(a)) > 0 && slices.Equal(tree.RefName(a), tree.RefName(b)) && first == second
}

// derived is a subquery or CTE in a FROM clause.
type derived struct {
	item *pg.Node
	sel  *pg.SelectStmt
	// names are those of its columns, in the order of targets.
	names   []string
	targets []*pg.Node
}

func (s *statement) derived(item *pg.Node) (derived, bool) {
	d := derived{item: item, sel: item.GetRangeSubselect().GetSubquery().GetSelectStmt()}
	renames := [][]*pg.Node{nil, item.GetRangeSubselect().GetAlias().GetColnames()}
	if name := item.GetRangeVar(); name != nil && name.Schemaname == "" && len(s.ctes[name.Relname]) == 1 && s.query.AccessOf(name) == nil {
		cte := s.ctes[name.Relname][0]
		d.sel, renames = cte.Ctequery.GetSelectStmt(), [][]*pg.Node{cte.Aliascolnames, name.GetAlias().GetColnames()}
	}
	for _, target := range d.sel.GetTargetList() {
		d.names = append(d.names, targetName(target))
		d.targets = append(d.targets, target.GetResTarget().Val)
	}
	for _, names := range renames {
		if len(names) > 0 && slices.ContainsFunc(d.targets, tree.IsStar) {
			return d, false
		}
		copy(d.names, tree.Words(names))
	}
	return d, d.sel != nil
}

// named returns the expression behind one of the columns.
func (d derived) named(name string) *pg.Node {
	if i := slices.Index(d.names, name); i >= 0 {
		return d.targets[i]
	}
	return nil
}

// behind returns the expression that a reference to one of the columns stands for.
func (d derived) behind(node *pg.Node) *pg.Node {
	switch name := tree.RefName(node); {
	case len(name) == 1, len(name) == 2 && name[0] == itemName(d.item):
		return d.named(name[len(name)-1])
	default:
		return nil
	}
}

// reader is a SELECT that has a subquery or CTE in its FROM clause.
type reader struct {
	parent *pg.SelectStmt
	derived
}

// readers returns the SELECTs that read another, and whether nothing else does.
func (s *statement) readers(sel *pg.SelectStmt) (readers []reader, complete bool) {
	for _, parent := range s.selects {
		for _, item := range fromItems(parent) {
			if d, ok := s.derived(item); ok && d.sel == sel && plainJoins(parent) {
				readers = append(readers, reader{parent, d})
			}
		}
	}
	references := 0
	tree.Walk(s.query.Node, func(node *pg.Node) bool {
		if d, _ := s.derived(node); d.sel == sel {
			references++
		}
		return true
	})
	return readers, references > 0 && references == len(readers)
}

// goesByTime reports whether some SELECT sorts by the latest time, or compares it with a fixed value.
func (s *statement) goesByTime(r *Read) bool {
	return slices.ContainsFunc(s.selects, func(sel *pg.SelectStmt) bool {
		_, isPick := s.pickOf(sel)
		if len(sel.SortClause) > 0 && !isPick && s.isTime(r, sel, resolved(sel, sel.SortClause[0].GetSortBy().Node)) {
			return true
		}
		return slices.ContainsFunc(slices.Concat(filters(sel), tree.Conjuncts(sel.HavingClause)), func(filter *pg.Node) bool {
			return slices.ContainsFunc(comparisons(filter), func(c comparison) bool {
				return c.ranges() && !hasColumns(c.right) && s.isTime(r, sel, c.left)
			})
		})
	})
}

// isTime follows an expression of a SELECT down to the time column of a read.
func (s *statement) isTime(r *Read, sel *pg.SelectStmt, node *pg.Node) bool {
	if a, column := s.bound(cmp.Or(maxArgument(node), node)); a != nil {
		return column == r.Time && slices.ContainsFunc(r.matches, func(m match) bool {
			return slices.ContainsFunc(m.uses, func(u use) bool { return u.access == a })
		})
	}
	if inner := scalarSelect(node); len(inner.GetTargetList()) == 1 {
		return s.isTime(r, inner, inner.TargetList[0].GetResTarget().Val)
	}
	return node != nil && slices.ContainsFunc(fromItems(sel), func(item *pg.Node) bool {
		d, ok := s.derived(item)
		return ok && s.isTime(r, d.sel, d.behind(node))
	})
}
