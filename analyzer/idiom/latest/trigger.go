package latest

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/analyzer/tree"
)

// Keeper is a user's own trigger that copies each new row's time into one row for its entity.
type Keeper struct {
	Trigger *catalog.Trigger
	// Target holds the entities' rows.
	Target *catalog.Table
	// Guarded is set where it compares times before it overwrites one.
	Guarded bool
	// Events are those on which any of the table's triggers uses Target.
	Events []string
}

// Keepers returns a table's triggers of that kind.
func Keepers(schema *catalog.Catalog, table *catalog.Table) []Keeper {
	var keepers []Keeper
	for _, t := range table.Triggers {
		if !slices.Contains(t.Events, "insert") || t.Firing == "disabled" {
			continue
		}
		for _, update := range trigger.UpdatesBy(schema, t) {
			if times := timesCopied(update, t); len(times) > 0 {
				guarded := compares(trigger.Function(schema, t), times)
				keepers = append(keepers, Keeper{t, update.Table, guarded, eventsFor(schema, table, update.Table)})
				break
			}
		}
	}
	return keepers
}

// rowKey lists the columns of the new row by which an update finds the row to overwrite.
func rowKey(statement *pg.Node) (key []string) {
	for _, ref := range tree.ColumnRefs(statement.GetUpdateStmt().GetWhereClause()) {
		if tree.RefName(ref)[0] == "new" {
			key = append(key, tree.ColumnName(ref))
		}
	}
	for _, element := range statement.GetInsertStmt().GetOnConflictClause().GetInfer().GetIndexElems() {
		key = append(key, element.GetIndexElem().Name)
	}
	return key
}

// timesCopied returns the time columns of both tables, if the update overwrites one with the other.
func timesCopied(update trigger.Update, t *catalog.Trigger) []string {
	if update.Table == t.Table || t.Table.IsUnique(rowKey(update.Node)...) {
		return nil
	}
	var set, read []string
	for i, name := range update.Columns {
		if isTime(update.Table.Column(name)) && hasColumns(update.Sets[i]) {
			set = append(set, name)
		}
	}
	for _, ref := range tree.ColumnRefs(update.Node) {
		if (tree.RefName(ref)[0] == "new" || t.NewTable != "") && isTime(t.Table.Column(tree.ColumnName(ref))) {
			read = append(read, tree.ColumnName(ref))
		}
	}
	if len(set) == 0 || len(read) == 0 {
		return nil
	}
	return append(set, read...)
}

func isTime(column *catalog.Column) bool { return column.IsTime() || column.IsEpoch() }

// compares reports whether the function uses one of the columns with <, <=, >, >= or GREATEST.
func compares(function *catalog.Function, columns []string) bool {
	isColumn := func(node *pg.Node) bool { return slices.Contains(columns, tree.ColumnName(node)) }
	return slices.ContainsFunc(function.Statements(), func(statement catalog.FunctionStatement) bool {
		return tree.Contains(statement.Node, func(node *pg.Node) bool {
			orders := slices.Contains([]string{"<", "<=", ">", ">="}, tree.BuiltIn(node.GetAExpr().GetName()))
			return (orders || node.GetMinMaxExpr().GetOp() == pg.MinMaxOp_IS_GREATEST) && tree.Contains(node, isColumn)
		})
	})
}

func eventsFor(schema *catalog.Catalog, table, target *catalog.Table) []string {
	var events []string
	for _, t := range table.Triggers {
		if trigger.Function(schema, t).MentionsTable(target) {
			events = append(events, t.Events...)
		}
	}
	return events
}
