package latest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

// editor changes a copy of a query. Its methods take the nodes of the original.
type editor struct {
	root     *pg.Node
	read     Read
	view     View
	nodes    map[*pg.Node]*pg.Node
	selects  map[*pg.SelectStmt]*pg.SelectStmt
	hoisted  int
	deferred []func()
	err      error
}

func newEditor(original *pg.Node) *editor {
	e := &editor{root: proto.Clone(original).(*pg.Node), nodes: map[*pg.Node]*pg.Node{}, selects: map[*pg.SelectStmt]*pg.SelectStmt{}}
	everything := func(*pg.Node) bool { return true }
	copies := tree.Collect(everything, e.root)
	for i, node := range tree.Collect(everything, original) {
		e.nodes[node], e.selects[node.GetSelectStmt()] = copies[i], copies[i].GetSelectStmt()
	}
	return e
}

func (e *editor) node(original *pg.Node) *pg.Node { return e.nodes[original] }

func (e *editor) sel(original *pg.SelectStmt) *pg.SelectStmt { return e.selects[original] }

func (e *editor) replace(original, replacement *pg.Node) {
	e.node(original).Node = replacement.GetNode()
}

// later puts off an edit that would hide FROM items from other edits.
func (e *editor) later(edit func()) { e.deferred = append(e.deferred, edit) }

func (e *editor) parse(sql string) *pg.Node {
	node, err := tree.Parse(sql)
	e.err = errors.Join(e.err, err)
	return node
}

func (u use) qualified(column string) string { return quote.Qualified(itemName(u.item), column) }

// readFrom puts a FROM item in place of a table, under the table's name.
func (e *editor) readFrom(u use, item string) {
	parsed := e.parse(fmt.Sprintf("SELECT FROM %s AS %s", item, quote.Ident(itemName(u.item))))
	if e.err != nil {
		return
	}
	e.replace(u.item, parsed.GetSelectStmt().FromClause[0])
	// An alias cannot be qualified by a schema.
	for _, ref := range tree.ColumnRefs(tree.SelectNode(u.sel)) {
		name, copied := tree.RefName(ref), e.node(ref).GetColumnRef()
		if len(name) > 2 && name[len(name)-2] == itemName(u.item) && name[len(name)-3] == u.table().Name.Schema && copied != nil {
			copied.Fields = copied.Fields[len(copied.Fields)-2:]
		}
	}
}

// subquery selects the table's columns from the view.
func (e *editor) subquery(distinct, rest string) string {
	return fmt.Sprintf("(SELECT %s %s FROM %s %s)", distinct, quote.Idents(e.view.Columns), e.view.Name.SQL(), rest)
}

// readAll makes a use read every row of the view.
func (e *editor) readAll(u use) {
	if e.view.Tie == "" {
		e.readFrom(u, e.view.Name.SQL())
	} else {
		e.readFrom(u, e.subquery("", ""))
	}
}

// readOneOfEach makes a use read exactly one latest row of each entity, if that needs no sort.
func (e *editor) readOneOfEach(u use, breaksTies bool) bool {
	return len(Nullable(u.table(), e.read.Entity...)) == 0 && e.readOneWithTime(u, breaksTies)
}

// readOneWithTime is the same, but leaves all the rows whose entity is null.
func (e *editor) readOneWithTime(u use, breaksTies bool) bool {
	switch {
	case len(Nullable(u.table(), e.read.Time)) > 0, breaksTies && e.view.Tie != "":
		return false
	case e.view.Tie == "":
		e.readAll(u)
	default:
		e.readFrom(u, e.subquery("", "WHERE "+quote.Ident(e.view.Tie)+" = 1"))
	}
	return true
}

// readFirst makes a use read the row that a pick would choose for each entity.
func (e *editor) readFirst(u use, p pick) {
	if e.readOneWithTime(u, len(p.order) > 1) {
		return
	}
	order := []string{quote.Idents(e.read.Entity), quote.Ident(p.time) + " DESC"}
	if p.skipsNullTimes() {
		order[1] += " NULLS LAST"
	}
	for _, key := range p.order[min(1, len(p.order)):] {
		by := proto.Clone(key.SortBy).(*pg.SortBy)
		by.Node = e.parse(quote.Ident(p.column(key.value)))
		sql, err := tree.Deparse(&pg.Node{Node: &pg.Node_SortBy{SortBy: by}})
		order, e.err = append(order, sql), errors.Join(e.err, err)
	}
	e.readFrom(u, e.subquery("DISTINCT ON ("+order[0]+")", "ORDER BY "+strings.Join(order, ", ")))
}

// keepNames gives each output column the name that it had, where an edit has changed the expression that implied it.
func (e *editor) keepNames(original *pg.Node) {
	// Inner ones go first, since a subquery passes its column's name on.
	for _, node := range slices.Backward(tree.Collect(func(node *pg.Node) bool { return node.GetResTarget().GetVal() != nil }, original)) {
		if copied := e.node(node); copied.GetResTarget().Name == "" && targetName(copied) != targetName(node) {
			copied.GetResTarget().Name = targetName(node)
		}
	}
}

// notNull is the condition that a use has values in some columns, or nil where it always has.
func (e *editor) notNull(u use, columns ...string) *pg.Node {
	var condition *pg.Node
	for _, column := range Nullable(u.table(), columns...) {
		condition = and(condition, e.parse(u.qualified(column)+" IS NOT NULL"))
	}
	return condition
}

// replaceFilter changes one conjunct of a WHERE or an ON. A nil replacement removes it.
func (e *editor) replaceFilter(original *pg.SelectStmt, filter, replacement *pg.Node) {
	without := func(clause *pg.Node) *pg.Node {
		all := tree.Conjuncts(clause)
		if i := slices.Index(all, e.node(filter)); i >= 0 {
			all[i] = replacement
			return and(all...)
		}
		return clause
	}
	sel := e.sel(original)
	sel.WhereClause = without(sel.WhereClause)
	for _, join := range joins(sel.FromClause...) {
		if join.Quals != nil {
			if join.Quals = without(join.Quals); join.Quals == nil {
				join.Quals = e.parse("true")
			}
		}
	}
}

// leftJoin joins a lateral subquery to the FROM items before it.
func (e *editor) leftJoin(before []*pg.Node, lateral *pg.Node) *pg.Node {
	left := before[0]
	for _, item := range before[1:] {
		left = pg.MakeJoinExprNode(pg.JoinType_JOIN_INNER, left, item, nil)
	}
	return pg.MakeJoinExprNode(pg.JoinType_JOIN_LEFT, left, lateral, e.parse("true"))
}

// and is the conjunction of the conditions that are not nil.
func and(conditions ...*pg.Node) *pg.Node {
	var all []*pg.Node
	for _, condition := range conditions {
		all = append(all, tree.Conjuncts(condition)...)
	}
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, all, 0)
}
