package access

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// application is the schema as an application's queries see it.
type application struct {
	*catalog.Catalog
	// scratch holds the names of the tables that the workload creates for itself.
	scratch map[string]bool
}

// Schema files declare these only so that sqlc knows their types. The server finds its own first.
var declaredForSqlc = []string{
	"pg_stat_activity", "pg_stat_replication", "pg_stat_statements", "pg_stat_user_tables", "pg_locks",
	"pg_class", "pg_namespace",
}

func (a application) Table(name catalog.Name) *catalog.Table {
	if name.Schema == "pg_catalog" || name.Schema == "information_schema" ||
		name.Schema == "" && slices.Contains(declaredForSqlc, name.Name) {
		return nil
	}
	return a.Catalog.Table(name)
}

func (a application) own(tables []string) {
	for _, name := range tables {
		a.scratch[name] = true
	}
}

func (a application) Functions(name catalog.Name) []*catalog.Function { return a.Overloads(name) }

// exists holds for a system catalog, a table of the workload's own, and a sequence.
func (a application) exists(name catalog.Name) bool {
	return name.Schema == "information_schema" || strings.HasPrefix(cmp.Or(name.Schema, name.Name), "pg_") ||
		strings.HasPrefix(name.Name, "pg_stat_") || a.scratch[name.Name] ||
		a.NameTaken(catalog.Name{Schema: cmp.Or(name.Schema, "public"), Name: name.Name})
}

// queryIn returns the part of a statement that may search tables. It fails for one that has no place in a workload.
func (a application) queryIn(node *pg.Node) (*pg.Node, error) {
	if inner := cmp.Or(node.GetExplainStmt().GetQuery(), node.GetPrepareStmt().GetQuery(),
		node.GetDeclareCursorStmt().GetQuery(), node.GetCreateTableAsStmt().GetQuery()); inner != nil {
		return a.queryIn(inner)
	}
	switch node.GetNode().(type) {
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt,
		*pg.Node_CopyStmt, *pg.Node_RefreshMatViewStmt:
	case *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_ConstraintsSetStmt,
		*pg.Node_LockStmt, *pg.Node_ListenStmt, *pg.Node_UnlistenStmt, *pg.Node_NotifyStmt, *pg.Node_VacuumStmt,
		*pg.Node_TruncateStmt, *pg.Node_CallStmt, *pg.Node_ExecuteStmt, *pg.Node_FetchStmt,
		*pg.Node_DeallocateStmt, *pg.Node_DiscardStmt, *pg.Node_ClosePortalStmt:
		// An application sends these too, but they search no table.
	case *pg.Node_DoStmt:
		return nil, errors.New("the queries inside a DO block are not analysed")
	default:
		if !a.managesScratchTable(node) {
			return nil, errors.New("it is not a query; statements that define the schema belong under --schema")
		}
	}
	return node, nil
}

// createdTable returns the table that a statement creates, or nil.
func createdTable(node *pg.Node) *pg.RangeVar {
	into := cmp.Or(node.GetCreateTableAsStmt().GetInto(), node.GetSelectStmt().GetIntoClause())
	return cmp.Or(node.GetCreateStmt().GetRelation(), into.GetRel())
}

// managesScratchTable holds for a statement that creates a temporary table, or indexes or drops a workload's own.
func (a application) managesScratchTable(node *pg.Node) bool {
	name := node.GetIndexStmt().GetRelation().GetRelname()
	if dropped := node.GetDropStmt().GetObjects(); len(dropped) == 1 {
		name = tree.LastWord(dropped[0].GetList().GetItems())
	}
	return a.scratch[name] || createdTable(node).GetRelpersistence() == "t"
}
