package latest

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// View is a view of the candidates. Rewrites that read it assume no key and no NOT NULL, since those can be dropped.
type View struct {
	Name catalog.Name
	// Columns are the table's columns that it shows, in table order.
	Columns []string
}

// Rewrite returns the query with the view in place of the table, and whether that was its only use of the table.
func (r Read) Rewrite(view View) (sql string, leavesTable bool, err error) {
	e := edit.New(r.statement)
	r.Edit(e, view)
	if sql, err = e.SQL(); err != nil {
		return "", false, err
	}
	rewritten, err := tree.Parse(sql)
	isTable := func(node *pg.Node) bool { return node.GetRangeVar().GetRelname() == r.Table.Name.Name }
	return sql, !tree.Contains(rewritten, isTable), err
}

// Edit makes the changes of Rewrite in an editor of the query, which can hold those of other patterns too.
// It fails in that editor for a read that was found in the definition of a view.
func (r Read) Edit(in *edit.Editor, view View) {
	e := &editor{Editor: in, read: r, view: view, laterals: map[*pg.SelectStmt]string{}}
	for _, m := range r.matches {
		if m.edit != nil {
			m.edit(e)
			continue
		}
		for _, u := range m.uses {
			e.readAll(u)
		}
	}
	for parent, laterals := range e.laterals {
		e.SetClause(parent, edit.From, e.joined(parent.FromClause))
		e.SetClause(parent, edit.From, e.Clause(parent, edit.From)+laterals)
	}
}

// editor makes a query read a view in place of its table.
type editor struct {
	*edit.Editor
	read Read
	view View
	// laterals holds, for each SELECT whose FROM clause changes, the joins to add at its end.
	laterals map[*pg.SelectStmt]string
	// outer holds the entries of FROM clauses that must become the right side of a LEFT JOIN.
	outer []*pg.Node
}

// joined spells a FROM clause with joins in place of its commas. The planner can
// flatten a LATERAL subquery on the right of an outer join only if all that it reads is on the left.
func (e *editor) joined(entries []*pg.Node) string {
	sql := e.Text(entries[0])
	for _, entry := range entries[1:] {
		switch join := entry.GetJoinExpr(); {
		case slices.Contains(e.outer, entry):
			sql += " LEFT JOIN " + e.Text(entry) + " ON true"
		case join != nil && join.Alias == nil:
			sql += " CROSS JOIN (" + e.Text(entry) + ")"
		default:
			sql += " CROSS JOIN " + e.Text(entry)
		}
	}
	return sql
}

func (u use) qualified(column string) string { return quote.Qualified(tree.ItemName(u.item), column) }

// readFrom puts a FROM item in place of a table, under the table's name.
func (e *editor) readFrom(u use, item string) {
	e.Replace(u.item, item+" AS "+quote.Ident(tree.ItemName(u.item)))
	// An alias cannot be qualified by a schema.
	for _, ref := range tree.ColumnRefs(tree.SelectNode(u.sel)) {
		name := tree.RefName(ref)
		switch {
		case len(name) < 3 || name[len(name)-2] != tree.ItemName(u.item) || name[len(name)-3] != u.table().Name.Schema:
		case tree.IsStar(ref):
			e.Replace(ref, quote.Ident(tree.ItemName(u.item))+".*")
		default:
			e.Replace(ref, u.qualified(tree.ColumnName(ref)))
		}
	}
}

// readAll makes a use read every row of the view.
func (e *editor) readAll(u use) { e.readFrom(u, e.view.Name.SQL()) }

// readFirst makes a use read the row that a topRow would choose for each entity.
func (e *editor) readFirst(u use, p topRow) {
	order := []string{quote.Idents(e.read.Entity), quote.Ident(p.time) + " DESC"}
	if p.skipsNullTimes() {
		order[1] += " NULLS LAST"
	}
	for _, key := range p.order[min(1, len(p.order)):] {
		order = append(order, quote.Ident(p.column(key.value))+tree.Direction(key.SortBy))
	}
	e.readFrom(u, fmt.Sprintf("(SELECT DISTINCT ON (%s) %s FROM %s ORDER BY %s)",
		order[0], quote.Idents(e.view.Columns), e.view.Name.SQL(), strings.Join(order, ", ")))
}

// requireValues replaces a filter by the condition that none of the columns is null.
func (e *editor) requireValues(filter *pg.Node, u use, columns []string) {
	e.Replace(filter, strings.Join(u.notNull(columns...), " AND "))
}

// notNull returns the conditions that a use has a value in each of the columns.
func (u use) notNull(columns ...string) []string {
	return lists.Map(columns, func(column string) string { return u.qualified(column) + " IS NOT NULL" })
}
