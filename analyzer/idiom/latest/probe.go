package latest

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Scans reports whether the query reads every row of its entities, where one probe for each would do.
func (r Read) Scans() bool {
	return slices.ContainsFunc(r.matches, func(m match) bool { return m.wants != nil })
}

// Fixed lists the entity's columns that the query sets to one value, such as a tenant. An index should start with them.
func (r Read) Fixed() []string {
	return slices.DeleteFunc(slices.Clone(r.Entity), func(c string) bool {
		return r.matches[0].uses[0].fixedTo(c) == nil
	})
}

// NullTimesLast reports whether the query prefers any time to a null one.
func (r Read) NullTimesLast() bool {
	return r.matches[0].wants != nil && r.matches[0].wants.nullTimes == nullTimesLast
}

// Probe returns the query rewritten to probe an index for each entity, or "" where that would not clearly be faster.
// It also reports whether the rewrite then needs no other index of the table.
func (r Read) Probe(index Index) (sql string, needsNoOther bool) {
	e := &editor{Editor: edit.New(r.statement), read: r}
	changed, matched := false, 0
	for _, m := range r.matches {
		matched += len(m.uses)
		changed = m.wants != nil && e.probe(m, index) || changed
	}
	sql, err := e.SQL()
	if err != nil || !changed {
		return "", false
	}
	elsewhere := func(a *access.Access) bool { return a.Table != r.Table }
	return sql, len(slices.DeleteFunc(slices.Clone(r.Query.Accesses), elsewhere)) == matched
}

// probe makes a match's first use read only candidates. Its other uses then cost an index probe for each of those.
func (e *editor) probe(m match, index Index) bool {
	u := m.uses[0]
	s := e.scanOf(u, index, *m.wants)
	for len(s.free) > 1 && u.fixedTo(s.free[0]) != nil {
		s.fixed, s.free = append(s.fixed, quote.Ident(s.free[0])+" = "+e.Text(u.fixedTo(s.free[0]))), s.free[1:]
	}
	if links, swapped := u.knownEntities(s.free); links != nil {
		e.readEntity(u, s, links)
		if join := swapped.GetJoinExpr(); join != nil {
			e.Replace(swapped, e.Text(join.Rarg)+" JOIN "+e.Text(join.Larg)+" ON "+e.Text(join.Quals))
		}
		return true
	}
	if u.readsFewEntities(index.Entity[:len(s.fixed)], s.free) ||
		index.Hashed && (index.Parent == nil || len(s.fixed) > 0) {
		return false
	}
	// The index finds nulls in the first free column at no cost, so the rewrite does not depend on its NOT NULL.
	s.nullable = slices.Concat(s.free[:1], Nullable(u.table(), s.free[1:]...))
	e.readFrom(u, "(\n  "+strings.ReplaceAll(s.candidates(), "\n", "\n  ")+"\n)")
	if m.simplify != nil {
		m.simplify(e)
	} else if m.selfJoin {
		// Left to itself, the planner may hash the whole table to look for newer rows.
		links := lists.Map(index.Entity, func(c string) string { return quote.Ident(c) + " = " + u.qualified(c) })
		e.readEntity(m.uses[1], e.scanOf(m.uses[1], index, everyCandidate), links)
	}
	return true
}

func (e *editor) scanOf(u use, index Index, wants wanted) scan {
	s := scan{Index: index, wanted: wants, table: u.table(), time: e.read.Time, free: index.Entity}
	written := u.item.GetRangeVar()
	s.from, s.columns = quote.Qualified(written.Schemaname, written.Relname), quote.Idents(e.read.Columns)
	if len(e.read.Columns) == len(u.table().Columns) {
		s.columns = "*"
	}
	return s
}

// readEntity makes a use read only the wanted rows of the entity that the links name.
func (e *editor) readEntity(u use, s scan, links []string) {
	// Under the item's own name, the table hides none of the items that the links name.
	if alias := u.item.GetRangeVar().Alias; alias != nil {
		s.from += " " + quote.Ident(alias.Aliasname)
	}
	e.readFrom(u, "LATERAL (\n  "+s.ofEntity(links)+")")
}

// fixedTo returns the parameter or constant that a column must equal, or nil.
func (u use) fixedTo(column string) *pg.Node {
	for _, c := range tree.Equalities(u.restrictions()...) {
		if value := tree.Uncast(c.Right); u.column(c.Left) == column &&
			(value.GetParamRef() != nil || value.GetAConst() != nil) {
			return c.Right
		}
	}
	return nil
}

// knownEntities returns conditions that take the columns' values from other items of the FROM clause, if a LATERAL
// subquery in the table's place can see those. It may need the two sides of a join to change places.
func (u use) knownEntities(columns []string) (links []string, swapped *pg.Node) {
	keepsLeft := func(join *pg.JoinExpr) bool {
		return join.Jointype == pg.JoinType_JOIN_INNER || join.Jointype == pg.JoinType_JOIN_LEFT
	}
	if !lists.All(tree.Joins(u.sel.FromClause...), keepsLeft) {
		return nil, nil
	}
	items := tree.FromItems(u.sel.FromClause...)
	visible, swappable := items[:slices.Index(items, u.item)], u.swappableJoin()
	for _, column := range columns {
		others := u.joinedColumns(column)
		at := slices.IndexFunc(others, func(ref resolve.Reference) bool {
			return slices.ContainsFunc(visible, ref.IsFrom)
		})
		if at < 0 && swappable != nil {
			at = slices.IndexFunc(others, func(ref resolve.Reference) bool {
				return ref.IsFrom(swappable.GetJoinExpr().Rarg)
			})
			swapped = swappable
		}
		if at < 0 || others[at].Qualifier == "" {
			return nil, nil
		}
		links = append(links, quote.Ident(column)+" = "+quote.Qualified(others[at].Qualifier, others[at].Field.Name))
	}
	return links, swapped
}

// joinedColumns lists the columns of other FROM items that one of the table's must equal.
func (u use) joinedColumns(column string) []resolve.Reference {
	var others []resolve.Reference
	for _, c := range tree.Equalities(u.restrictions()...) {
		ref, ok := u.s.Columns[c.Right.GetColumnRef()]
		if ok && ref.WholeRow == nil && u.column(c.Left) == column {
			others = append(others, ref)
		}
	}
	joins, _ := tree.RestrictingJoins(u.sel, u.item)
	for _, join := range joins {
		for _, pair := range u.s.Using[join] {
			if pair[1].IsFrom(u.item) && pair[1].Field.Name == column {
				others = append(others, pair[0])
			}
		}
	}
	return slices.DeleteFunc(others, mayEqualSeveral)
}

// mayEqualSeveral reports whether one value of a column may equal several entities, as where its collation ignores
// case.
func mayEqualSeveral(ref resolve.Reference) bool {
	if ref.Expr == nil {
		return false
	}
	column := ref.Expr.Declaration()
	return column != nil && column.Type.Base != "numeric" && !column.EqualMeansIdentical()
}

// swappableJoin returns the inner join of the table with another one, if their order makes no difference.
func (u use) swappableJoin() *pg.Node {
	isBareStar := func(target *pg.Node) bool {
		return slices.Equal(tree.RefName(target.GetResTarget().Val), []string{""})
	}
	joins := tree.Collect(func(node *pg.Node) bool {
		join := node.GetJoinExpr()
		return join.GetLarg() == u.item && join.Jointype == pg.JoinType_JOIN_INNER && join.Quals != nil &&
			join.Rarg.GetRangeVar() != nil
	}, u.sel.FromClause...)
	if len(joins) == 0 || slices.ContainsFunc(u.sel.TargetList, isBareStar) {
		return nil
	}
	return joins[0]
}

// readsFewEntities reports whether an index may already lead the query to fewer rows than a pass over all entities.
// That pass would keep to the fixed columns of the entity, and go through the free ones.
func (u use) readsFewEntities(fixed, free []string) bool {
	searchable := slices.Clone(free)
	for _, index := range u.table().Indexes {
		searchable = append(searchable, index.Keys[0].Column)
	}
	if key := u.table().PartitionKey; key != nil {
		searchable = append(searchable, key.Keys[0].Column)
	}
	narrows := func(c access.Condition) bool {
		column := c.Operand.Column
		joined := slices.ContainsFunc(c.Values, func(value access.Value) bool { return len(value.From) > 0 })
		mayBePrefix := c.Test == access.Match && !c.Floating
		searches := (mayBePrefix || slices.Contains([]access.Test{access.Equal, access.In, access.Range}, c.Test)) &&
			column != "" && slices.Contains(searchable, column) && !slices.Contains(fixed, column)
		return (searches || c.Test == access.RowRange) && !joined && !c.Optional
	}
	takesOnePage := u.sel.LimitCount != nil &&
		(len(u.sel.SortClause) == 0 || slices.Contains(free, u.column(u.s.sortKeys(u.sel.SortClause)[0].value)))
	return takesOnePage || slices.ContainsFunc(u.access.Conditions, narrows)
}
