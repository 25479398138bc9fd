package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/analyzer/tree"
)

// use is a table in the FROM clause of a SELECT.
type use struct {
	s      *statement
	sel    *pg.SelectStmt
	item   *pg.Node
	access *access.Access
}

func (u use) table() *catalog.Table { return u.access.Table }

func (u use) alone() bool { return len(u.sel.FromClause) == 1 && u.sel.FromClause[0] == u.item }

func (u use) restrictions() []*pg.Node { return tree.Restrictions(u.sel, u.item) }

// column returns the name of the table's column that a node is, or "".
func (u use) column(node *pg.Node) string {
	if a, column := u.s.query.ColumnOf(node.GetColumnRef()); a == u.access {
		return column
	}
	return ""
}

// columnsIn lists the table's columns that some expressions name.
func (u use) columnsIn(nodes ...*pg.Node) []string {
	var columns []string
	for _, ref := range tree.ColumnRefs(nodes...) {
		if column := u.column(ref); column != "" {
			columns = append(columns, column)
		}
	}
	return columns
}

// usingColumns lists the table's columns that a USING clause may join on.
func (u use) usingColumns() []string {
	var columns []string
	for _, join := range tree.Joins(u.sel.FromClause...) {
		if slices.Contains(tree.FromItems(join.Larg, join.Rarg), u.item) {
			columns = append(columns, tree.Words(join.UsingClause)...)
		}
	}
	return slices.DeleteFunc(columns, func(name string) bool { return u.table().Column(name) == nil })
}

// needs lists the columns that the SELECT takes from the table. A view cannot replace the table
// where the query takes a whole row or a system column, or groups by the primary key.
func (u use) needs() (columns []string, replaceable bool) {
	columns = append(u.columnsIn(tree.SelectNode(u.sel)), u.usingColumns()...)
	for _, ref := range u.s.Columns {
		if ref.WholeRow != nil && ref.WholeRow.Node == u.item ||
			ref.IsFrom(u.item) && ref.Index == resolve.SystemColumn {
			return nil, false
		}
	}
	for _, level := range u.s.Levels {
		for _, output := range level.Outputs {
			if output.Form == resolve.Column && output.Relation.Node == u.item {
				columns = append(columns, output.Expr.Name)
			}
		}
	}
	key := u.table().PrimaryKey()
	return columns, key == nil || !subset(key.Columns, u.columnsIn(u.groupKeys()...))
}

// equated reports whether the table's rows must have a column equal to a value.
func (u use) equated(column string, value *pg.Node) bool {
	equates := func(c tree.Comparison) bool { return u.column(c.Left) == column && u.s.same(c.Right, value) }
	return u.column(value) == column || slices.ContainsFunc(tree.Equalities(u.restrictions()...), equates)
}

// entityUnder returns the columns that identify an entity, for a SELECT that wants the latest row for each value of the
// keys. It returns none if a filter could reject an entity's latest row and pass an older one.
func (u use) entityUnder(keys []*pg.Node, time string) []string {
	var entity []string
	joined := u.usingColumns()
	for _, key := range keys {
		if column := u.column(key); column != "" {
			entity = append(entity, column)
		} else if len(u.columnsIn(key)) > 0 {
			return nil
		} else if name := tree.ColumnName(key); slices.Contains(joined, name) {
			entity = append(entity, name)
		}
	}
	for _, c := range tree.Equalities(tree.Filters(u.sel)...) {
		if column := u.column(c.Left); column != "" && c.Right.GetColumnRef() != nil && u.column(c.Right) == "" {
			joined = append(joined, column)
			if slices.ContainsFunc(keys, func(key *pg.Node) bool { return u.s.same(key, c.Right) }) {
				entity = append(entity, column)
			}
		}
	}
	if len(entity) == 0 {
		entity = joined
	}
	tested := slices.DeleteFunc(tree.Filters(u.sel), func(filter *pg.Node) bool {
		return u.keepsLatest(filter, time) && slices.Contains(u.restrictions(), filter)
	})
	items := tree.FromItems(u.sel.FromClause...)
	if len(entity) == 0 || !u.keepsRows() || looksUp(u.access, entity) ||
		slices.ContainsFunc(slices.Concat(tested, items), u.splitsEntity) {
		return nil
	}
	// A query for one tenant's entities need not group by the tenant.
	read := u.columnsIn(slices.Concat(tested, items)...)
	whole := sorted(slices.Concat(entity, read, u.usingColumns()))
	if !sameSet(whole, entity) && !namesEntity(u.table(), whole, time) {
		return nil
	}
	return whole
}

// splitsEntity reports whether a filter may pass only some rows of an entity, because equal values can differ:
// 1 and 1.0 do as text, and so do 'a' and 'A' under a collation that ignores case.
func (u use) splitsEntity(filter *pg.Node) bool {
	canDiffer := func(column string) bool { return !u.table().Column(column).EqualMeansIdentical() }
	if !slices.ContainsFunc(u.columnsIn(filter), canDiffer) {
		return false
	}
	// Numbers are compared by value, whatever their types.
	left, _, right := tree.Compared(filter, func(node *pg.Node) bool { return u.column(node) != "" })
	return left == nil || len(u.columnsIn(right)) > 0 || u.table().Column(u.column(left)).Type.Base != "numeric"
}

// namesEntity reports whether the schema shows that just these columns name an entity:
// they refer to another table's row, or make a unique key with the time.
func namesEntity(table *catalog.Table, columns []string, time string) bool {
	refers := func(c *catalog.Constraint) bool { return c.Kind == catalog.ForeignKey && sameSet(c.Columns, columns) }
	return slices.ContainsFunc(table.Constraints, refers) || table.HasUniqueKey(append(slices.Clone(columns), time)...)
}

// keepsLatest reports whether a filter passes an entity's latest row whenever it passes any.
func (u use) keepsLatest(filter *pg.Node, time string) bool {
	return u.column(tree.NullTested(filter, pg.NullTestType_IS_NOT_NULL)) == time ||
		slices.ContainsFunc(tree.Comparisons(filter), func(c tree.Comparison) bool {
			return u.column(c.Left) == time && (c.Operator == ">" || c.Operator == ">=") && !hasColumns(c.Right)
		})
}

// looksUp reports whether an access reads only the entities that the caller gives. An index serves that well.
func looksUp(a *access.Access, entity []string) bool {
	named := namedColumns(a, true)
	return len(entity) > 0 && subset(entity, named) || a.Table.IsUnique(named...)
}

// namedColumns lists the columns that must equal a given value, or a column of one row that is given by its key.
func namedColumns(a *access.Access, followJoins bool) []string {
	var named []string
	for _, c := range a.Conditions {
		if c.Test != access.Equal && c.Test != access.In || c.Optional {
			continue
		}
		if !slices.ContainsFunc(c.Values, func(value access.Value) bool {
			return len(value.From) > 0 &&
				(!followJoins || !value.From[0].Table.IsUnique(namedColumns(value.From[0], false)...))
		}) {
			named = append(named, c.Operand.Column)
		}
	}
	return slices.DeleteFunc(named, func(name string) bool { return name == "" })
}
