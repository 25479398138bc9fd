package access

import (
	"cmp"
	"fmt"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// Views and CTEs can double at each level, so a query is refused once it expands past these.
const (
	maxRelations = 2_000
	maxNodes     = 500_000
)

// shared is what the binders of one workload have in common.
type shared struct {
	catalog *catalog.Catalog
	// scratch holds the tables that the workload creates for itself.
	scratch map[string]bool
	// variables is set within a function's body, where a name that is no column is a variable.
	variables bool
	// functions maps a declared function to its traits.
	functions sync.Map
}

// missingTable is the error for a name that the catalog lacks.
type missingTable catalog.Name

func (m missingTable) Error() string {
	return "table " + catalog.Name(m).SQL() + " does not exist"
}

// binder resolves the names of one statement. After its first error it only unwinds.
type binder struct {
	*shared
	err   error
	nodes int
	// expanding holds the views, or the table whose policies, are being bound.
	expanding []*catalog.Table
	recursing *recursion
	// inFunction is set in a function's body, where parameters are its arguments.
	inFunction bool
	arguments  []*expr

	relations  []*relation
	rangeVars  []boundTable
	columnRefs []boundRef
	notableCalls
	// columns is the room for the columns of tables.
	columns []expr
}

var binders = sync.Pool{New: func() any { return &binder{} }}

// newBinder reuses the room of an earlier one. No fact points at an expr, so none outlives release.
func newBinder(s *shared) *binder {
	b := binders.Get().(*binder)
	*b = binder{shared: s, columns: b.columns[:0], relations: b.relations[:0], columnRefs: b.columnRefs[:0]}
	return b
}

func (b *binder) release() { binders.Put(b) }

// notableCalls are those that are, or may be, more than a function of one row to one value.
type notableCalls struct {
	aggregates, setCalls, unlistedCalls []*pg.FuncCall
}

type boundTable struct {
	name   *pg.RangeVar
	access *Access
}

type boundRef struct {
	ref *pg.ColumnRef
	*expr
}

func (b *binder) fail(format string, args ...any) {
	if b.err != nil {
		return
	}
	b.err = fmt.Errorf(format, args...)
	if !b.inQueryText() && b.nodes <= maxNodes && len(b.relations) < maxRelations {
		b.err = fmt.Errorf("in the definition of %s: %w", b.expanding[len(b.expanding)-1].Name.SQL(), b.err)
	}
}

func (b *binder) inQueryText() bool { return len(b.expanding) == 0 }

func (b *binder) spend(nodes int) {
	if b.nodes += nodes; b.nodes > maxNodes {
		b.fail("it has more than %d terms once its views and CTEs are expanded", maxNodes)
	}
}

// statement binds anything that can stand in a workload.
func (b *binder) statement(around *scope, node *pg.Node) *level {
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return b.selectStmt(around, n.SelectStmt)
	case *pg.Node_InsertStmt:
		return b.insert(around.nested(), n.InsertStmt)
	case *pg.Node_UpdateStmt:
		return b.update(around.nested(), n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		return b.delete(around.nested(), n.DeleteStmt)
	case *pg.Node_MergeStmt:
		return b.merge(around.nested(), n.MergeStmt)
	case *pg.Node_CopyStmt:
		return b.copy(around, n.CopyStmt)
	case *pg.Node_ExplainStmt:
		return b.statement(around, n.ExplainStmt.Query)
	case *pg.Node_PrepareStmt:
		return b.statement(around, n.PrepareStmt.Query)
	case *pg.Node_DeclareCursorStmt:
		return b.statement(around, n.DeclareCursorStmt.Query)
	case *pg.Node_CreateTableAsStmt:
		return b.statement(around, n.CreateTableAsStmt.Query)
	case *pg.Node_RefreshMatViewStmt:
		return b.refresh(around.nested(), n.RefreshMatViewStmt.Relation)
	case *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_ConstraintsSetStmt,
		*pg.Node_LockStmt, *pg.Node_ListenStmt, *pg.Node_UnlistenStmt, *pg.Node_NotifyStmt, *pg.Node_VacuumStmt,
		*pg.Node_TruncateStmt, *pg.Node_CallStmt, *pg.Node_ExecuteStmt, *pg.Node_FetchStmt,
		*pg.Node_DeallocateStmt, *pg.Node_DiscardStmt, *pg.Node_ClosePortalStmt:
		// An application sends these too, but they search no table.
	case *pg.Node_DoStmt:
		b.fail("the queries inside a DO block are not analysed")
	default:
		if !b.tendsScratchTable(node) {
			b.fail("it is not a query; statements that define the schema belong under --schema")
		}
	}
	return newLevel(around.level)
}

// refresh binds the query that fills a materialized view.
func (b *binder) refresh(s *scope, name *pg.RangeVar) *level {
	wanted := catalog.Name{Schema: name.Schemaname, Name: name.Relname}
	if view := b.catalog.Table(wanted); view == nil {
		b.fail("%w", missingTable(wanted))
	} else {
		rows := b.view(s, view)
		s.level.from.sides, s.level.evaluated = []*join{{relation: rows}}, rows.columns
	}
	return s.level
}

// createdTable returns the table that a statement creates, or nil.
func createdTable(node *pg.Node) *pg.RangeVar {
	return cmp.Or(node.GetCreateStmt().GetRelation(), node.GetCreateTableAsStmt().GetInto().GetRel(), node.GetSelectStmt().GetIntoClause().GetRel())
}

// tendsScratchTable holds for a statement that makes a temporary table, or indexes or drops one.
func (b *binder) tendsScratchTable(node *pg.Node) bool {
	name := node.GetIndexStmt().GetRelation().GetRelname()
	if dropped := node.GetDropStmt().GetObjects(); len(dropped) == 1 {
		name = tree.LastWord(dropped[0].GetList().GetItems())
	}
	return b.scratch[name] || createdTable(node).GetRelpersistence() == "t"
}
