// Package trigger finds the columns that a table's triggers change. It reads the statements of
// their functions, so it misses dynamic SQL and what other functions do for them.
package trigger

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// Update is a set of columns that a trigger changes in the rows of a table.
type Update struct {
	Table   *catalog.Table
	Columns []string
	// Node is the statement, and Sets are the items of its SET clause.
	Node *pg.Node
	Sets []*pg.Node
}

// Function returns what a trigger calls. It is empty for one that the files do not define, such as an extension's.
func Function(schema *catalog.Catalog, t *catalog.Trigger) *catalog.Function {
	for _, function := range schema.Overloads(t.Function) {
		if len(function.Arguments) == 0 {
			return function
		}
	}
	return &catalog.Function{}
}

// Assigned returns the columns, such as updated_at, that the table's triggers set in each updated row.
func Assigned(schema *catalog.Catalog, table *catalog.Table) []string {
	var columns []string
	for _, t := range table.Triggers {
		if fires(t, "update") {
			columns = append(columns, AssignedBy(schema, t)...)
		}
	}
	return columns
}

// AssignedBy returns the columns that one trigger sets in the row that is about to be written.
func AssignedBy(schema *catalog.Catalog, t *catalog.Trigger) []string {
	var columns []string
	for _, statement := range Function(schema, t).Statements() {
		for _, target := range statement.Into {
			if t.Timing == "before" && target.Variable == "new" && target.Field != "" {
				columns = append(columns, target.Field)
			}
		}
	}
	return columns
}

// Updates returns the updates and upserts that the table's triggers run on an "insert", "update" or "delete".
func Updates(schema *catalog.Catalog, table *catalog.Table, event string) []Update {
	var updates []Update
	for _, t := range table.Triggers {
		if fires(t, event) {
			updates = append(updates, UpdatesBy(schema, t)...)
		}
	}
	return updates
}

// UpdatesBy returns the updates and upserts that one trigger runs.
func UpdatesBy(schema *catalog.Catalog, t *catalog.Trigger) []Update {
	var updates []Update
	for _, statement := range Function(schema, t).Statements() {
		tree.Walk(statement.Node, func(node *pg.Node) bool {
			if relation, sets := setClause(node); len(sets) > 0 {
				columns := lists.Map(sets, func(set *pg.Node) string { return set.GetResTarget().Name })
				if target := schema.Table(catalog.RelationName(relation)); target != nil {
					updates = append(updates, Update{target, columns, node, sets})
				}
			}
			return true
		})
	}
	return updates
}

// setClause returns the table and the SET items of an UPDATE, an INSERT ... ON CONFLICT or a MERGE.
func setClause(node *pg.Node) (*pg.RangeVar, []*pg.Node) {
	update, insert, merge := node.GetUpdateStmt(), node.GetInsertStmt(), node.GetMergeStmt()
	sets := slices.Concat(update.GetTargetList(), insert.GetOnConflictClause().GetTargetList())
	for _, when := range merge.GetMergeWhenClauses() {
		if clause := when.GetMergeWhenClause(); clause.CommandType == pg.CmdType_CMD_UPDATE {
			sets = append(sets, clause.TargetList...)
		}
	}
	return cmp.Or(update.GetRelation(), insert.GetRelation(), merge.GetRelation()), sets
}

func fires(t *catalog.Trigger, event string) bool {
	return slices.Contains(t.Events, event) && t.Firing != "disabled" && t.Firing != "replica"
}
