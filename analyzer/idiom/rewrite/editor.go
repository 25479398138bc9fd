package rewrite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

const withTies = pg.LimitOption_LIMIT_OPTION_WITH_TIES

// editor writes one change to a block.
type editor struct {
	*edit.Editor
	b *block
	// refused is set once a part cannot be written so that it keeps its meaning.
	refused bool
}

func newEditor(b *block) *editor { return &editor{Editor: edit.New(b.query.Statement), b: b} }

func (e *editor) refuse() string {
	e.refused = true
	return "NULL"
}

// text returns a placeholder for a node, which may be missing.
func (e *editor) text(node *pg.Node) string {
	if node == nil {
		return e.refuse()
	}
	return e.Text(node)
}

// qualified is text with the name of its FROM item before each column, so that it can move into a subquery.
func (e *editor) qualified(node *pg.Node) string {
	tree.Walk(node, func(part *pg.Node) bool {
		if name := tree.RefName(part); len(name) == 1 {
			ref, known := e.b.Columns[part.GetColumnRef()]
			if ref.Qualifier != "" {
				e.Replace(part, quote.Qualified(ref.Qualifier, name[0]))
			} else if known || name[0] == "" {
				e.refuse()
			}
		}
		return part.GetSelectStmt() == nil
	})
	return e.text(node)
}

// column names a column of one of the block's items.
func (e *editor) column(column *resolve.Expr) string {
	it := e.b.itemOf(column.Relation)
	if column.Form != resolve.Column || it == nil || it.name == "" {
		return e.refuse()
	}
	return quote.Qualified(it.name, it.columnName(column))
}

func (it *item) columnName(column *resolve.Expr) string {
	if renamed := tree.ItemAlias(it.node).GetColnames(); column.Index >= 0 && column.Index < len(renamed) {
		return tree.Word(renamed[column.Index])
	}
	return column.Name
}

func (e *editor) columns(columns []*resolve.Expr) string { return list(lists.Map(columns, e.column)) }

// value writes a column of the block, or an expression of the query's own text.
func (e *editor) value(value *resolve.Expr) string {
	if value.Form == resolve.Column {
		return e.column(value)
	}
	return e.qualified(value.Node)
}

func (e *editor) conditions(conditions []*condition) []string {
	return lists.Map(conditions, func(c *condition) string {
		if c.on != nil {
			return e.qualified(c.node)
		}
		return e.text(c.node)
	})
}

// whereClause returns the block's whole WHERE as one condition, if it has one.
func (e *editor) whereClause() []string {
	if e.b.where == nil {
		return nil
	}
	return []string{e.Text(e.b.where)}
}

// remove takes conditions out of the block. SQL that holds them must have been expanded before.
func (e *editor) remove(conditions []*condition) {
	for _, c := range conditions {
		e.RemoveCondition(c.node)
	}
}

// order writes the keys of an ORDER BY, with expressions in place of the names and positions of outputs.
func (e *editor) order(keys []resolve.SortKey) string {
	return list(lists.Map(keys, func(key resolve.SortKey) string { return e.value(key.Expr) + direction(key) }))
}

func direction(key resolve.SortKey) string {
	switch {
	case key.Descending && key.NullsFirst:
		return " DESC"
	case key.Descending:
		return " DESC NULLS LAST"
	case key.NullsFirst:
		return " NULLS FIRST"
	}
	return ""
}

// rowsRead is the block's LIMIT plus its OFFSET. Either may be null, or the greatest bigint.
func (e *editor) rowsRead() string {
	sel := e.b.sel
	limit, fixedLimit := tree.Integer(sel.LimitCount)
	offset, fixedOffset := tree.Integer(sel.LimitOffset)
	switch {
	case e.b.level.Offset == nil || fixedOffset && offset == 0:
		return e.Text(sel.LimitCount)
	case fixedLimit && fixedOffset:
		return strconv.Itoa(limit + offset)
	}
	return fmt.Sprintf("least(%s::bigint + coalesce(%s::bigint, 0)::numeric, 9e18)",
		e.Text(sel.LimitCount), e.Text(sel.LimitOffset))
}

// spellOutStars keeps the block's outputs as they are when an item gains a column, or FROM gains an item (nil).
func (e *editor) spellOutStars(widened *item) {
	for _, target := range e.b.sel.GetTargetList() {
		star := target.GetResTarget().Val
		if !tree.IsStar(star) {
			continue
		}
		refs, known := e.b.Stars[star.GetColumnRef()]
		covers := len(tree.RefName(star)) == 1 ||
			widened != nil && slices.ContainsFunc(refs, func(ref resolve.Reference) bool {
				return widened.has(ref.Expr)
			})
		if !covers {
			continue
		}
		var parts []string
		for _, ref := range refs {
			e.refused = e.refused || ref.Qualifier == ""
			if widened != nil && widened.has(ref.Expr) {
				parts = append(parts, quote.Qualified(ref.Qualifier, ref.Field.Name))
			} else {
				parts = lists.With(parts, quote.Ident(ref.Qualifier)+".*")
			}
		}
		e.refused = e.refused || !known
		e.Replace(target, list(parts))
	}
}

// readColumns lists what a subquery must offer in the place of a table. It refuses where the block needs
// what only a table has: its row type, a system column, or the key from which GROUP BY infers other columns.
func (e *editor) readColumns(it *item) string {
	var read []string
	all := false
	tree.Walk(e.b.node, func(node *pg.Node) bool {
		ref, known := e.b.Columns[node.GetColumnRef()]
		switch {
		case !known || ref.IsOutput:
		case ref.WholeRow == it.Relation || ref.Relation == it.Relation && !it.has(ref.Expr):
			e.refuse()
		case it.has(ref.Expr):
			read = append(read, ref.Expr.Name)
		}
		all = all || slices.ContainsFunc(e.b.Stars[node.GetColumnRef()], func(ref resolve.Reference) bool {
			return it.has(ref.Expr)
		})
		return true
	})
	for _, l := range e.b.links(it) {
		read = append(read, l.column.Name)
	}
	if e.b.reliesOnKeyToGroup(it) || e.b.sel == nil && slices.ContainsFunc(e.b.outputExprs(), it.has) {
		e.refuse()
	}
	if all {
		return "*"
	}
	var columns []string
	for _, column := range it.Table.Columns {
		if slices.Contains(read, column.Name) {
			columns = append(columns, e.bare(it.name, column.Name))
		}
	}
	return list(columns)
}

// bare names a column where no other item is in sight. In a function it could still be taken for a variable.
func (e *editor) bare(item, column string) string {
	if e.b.query.Inside != nil {
		return quote.Qualified(item, column)
	}
	return quote.Ident(column)
}

// reliesOnKeyToGroup reports whether a grouped block uses a column of the item that is no key of GROUP BY.
func (b *block) reliesOnKeyToGroup(it *item) bool {
	var ungrouped func(e *resolve.Expr) bool
	ungrouped = func(e *resolve.Expr) bool {
		return e.Form != resolve.Aggregate && !resolve.ContainsSame(b.level.Group, e) &&
			(len(e.Args) == 0 && e.Mentions(it.Relation) || slices.ContainsFunc(e.Args, ungrouped))
	}
	return len(b.level.Group) > 0 && slices.ContainsFunc(b.results(), ungrouped)
}

// lines joins clauses, each on its own line. It leaves out empty ones.
func lines(clauses ...string) string { return strings.Join(without(clauses, ""), edit.NewLine) }

// nested puts a query in parentheses, on lines of its own.
func nested(clauses ...string) string {
	return "(" + indented(edit.NewLine+lines(clauses...)) + edit.NewLine + ")"
}

func indented(sql string) string { return strings.ReplaceAll(sql, edit.NewLine, edit.NewLine+"  ") }

// where writes a WHERE clause, or nothing.
func where(conditions ...string) string {
	if len(conditions) == 0 {
		return ""
	}
	return "WHERE " + conjunction(conditions)
}

func conjunction(conditions []string) string {
	if len(conditions) > 2 {
		return strings.Join(conditions, edit.NewLine+"  AND ")
	}
	return strings.Join(conditions, " AND ")
}

func list(parts []string) string { return strings.Join(parts, ", ") }

// row writes values to be compared together.
func row(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "(" + list(values) + ")"
}
