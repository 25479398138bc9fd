package resolve

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
)

// Relation is one item of a FROM clause, or the target of a write.
type Relation struct {
	Level *Level
	// Node is the FROM item, and Name the name of a table, view or CTE. Both are nil outside the statement's own text.
	Node *pg.Node
	Name *pg.RangeVar
	// Open is set when the relation may have more columns than those known.
	Open bool

	// Table is set for a table, and for a view that is not expanded.
	Table *catalog.Table
	// View is the innermost view that the table is read through, if any.
	View *catalog.Table
	// Locks is set under FOR UPDATE or FOR SHARE.
	Locks bool
	Write

	// Arms holds a subquery, view or CTE, or each arm of a set operation.
	Arms      []*Level
	Operation SetOperation
	// Query is the SELECT of a subquery or CTE.
	Query *pg.SelectStmt
	CTE   *CTE
	// Expands is the view whose definition the one arm is.
	Expands *catalog.Table

	// Arguments are those of a function, or the values of a VALUES list.
	Arguments []*Expr

	// columns has nil for each column of a table that nothing has asked for.
	columns []*Expr
}

// Action is what a statement does to a table.
type Action string

// The actions. MERGE and upserts give one relation for each thing that they can do.
const (
	Read   Action = "read"
	Insert Action = "insert"
	Update Action = "update"
	Delete Action = "delete"
)

// Write says how a statement changes a table.
type Write struct {
	Action Action
	// Writes holds the columns that an insert lists or an update sets.
	Writes []string
	// Conflict holds the columns of the ON CONFLICT target, on an insert.
	Conflict []string
	// Rows counts the rows of an insert's VALUES. It is 0 for COPY and INSERT ... SELECT.
	Rows int
	// Returning is set on an insert that returns rows, and Copies on one that is a COPY.
	Returning, Copies bool
}

// SetOperation says how the arms of a relation are combined.
type SetOperation uint8

// The set operations.
const (
	NoOperation SetOperation = iota
	UnionAll
	// UnionOrIntersect removes or matches duplicates, but a filter on its result holds for each arm.
	UnionOrIntersect
	Except
)

// CTE is a WITH query. It is resolved once, however many times it is named, unless it is NOT MATERIALIZED.
type CTE struct {
	Name       string
	Definition *pg.CommonTableExpr
	Level      *Level

	scope             *scope
	started, finished bool
	references        int
	materialized      bool
}

// Materialized holds for a CTE that the server computes on its own, so that nothing outside can filter it.
func (r *Relation) Materialized() bool { return r.CTE != nil && r.CTE.materialized }

// Width is the number of columns that are known.
func (r *Relation) Width() int { return len(r.columns) }

// Column returns a column by its position. Every reference to the column has this same Expr.
func (r *Relation) Column(i int) *Expr {
	if r.columns[i] == nil {
		column := r.Table.Columns[i]
		r.columns[i] = &Expr{Form: Column, Name: column.Name, Type: &column.Type, Index: i, Relation: r, size: 1}
	}
	return r.columns[i]
}

// Output returns what a subquery, view or CTE computes for a column. It is zero for any other relation.
func (r *Relation) Output(i int) Field {
	if len(r.Arms) != 1 || i < 0 || i >= len(r.Arms[0].Outputs) {
		return Field{}
	}
	return r.Arms[0].Outputs[i]
}

// Tables returns the tables whose rows make up the relation's.
func (r *Relation) Tables() []*Relation {
	if r.Table != nil {
		return []*Relation{r}
	}
	var all []*Relation
	for _, arm := range r.Arms {
		all = lists.With(all, arm.Tables()...)
	}
	return all
}

func (r *Relation) addColumn(name string, typ *catalog.Type, size int) *Expr {
	column := &Expr{Form: Column, Name: name, Type: typ, Index: len(r.columns), Relation: r, size: size}
	r.columns = append(r.columns, column)
	return column
}

// assume returns a column of an open relation, taking the query's word that it exists.
func (r *Relation) assume(name string) *Expr {
	for _, column := range r.columns {
		if column != nil && column.Name == name && column.Relation == r {
			return column
		}
	}
	for _, arm := range r.Arms {
		if arm.open != nil && len(arm.Outputs) == len(r.columns) {
			arm.Outputs = append(arm.Outputs, Field{Name: name, Expr: arm.open.assume(name)})
		}
	}
	return r.addColumn(name, catalog.UnknownType, 1)
}

// Origin follows a column down through subqueries, and returns what the innermost one computes.
func (e *Expr) Origin() *Expr {
	for e = e.Bare(); e.Form == Column && e.Relation.Output(e.Index).Expr != nil; {
		e = e.Relation.Output(e.Index).Bare()
	}
	return e
}

// BaseColumn returns the column of a table that e is, through aliases, subqueries, CTEs and views.
// The relation is nil for a computed value and for a system column.
func (e *Expr) BaseColumn() (*Relation, string) {
	if e = e.Origin(); e.Form == Column && e.Relation.Table != nil && e.Index != SystemColumn {
		return e.Relation, e.Name
	}
	return nil, ""
}

// Declaration returns the catalog's entry for a column of a table, or nil.
func (e *Expr) Declaration() *catalog.Column {
	if e.Form != Column || e.Relation.Table == nil || e.Index < 0 || e.Index >= len(e.Relation.Table.Columns) {
		return nil
	}
	return e.Relation.Table.Columns[e.Index]
}
