package routine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/installed"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

// reach finds the functions that statements lead to.
type reach struct {
	schema *catalog.Catalog
	// next remembers what each function, view and table with policies leads to.
	next map[catalog.Object][]catalog.Object
}

// callersByFunction returns, for each function that the queries reach, those that reach it.
func callersByFunction(schema *catalog.Catalog, queries []*workload.Query) map[*catalog.Function][]*workload.Query {
	r := reach{schema, map[catalog.Object][]catalog.Object{}}
	callers := map[*catalog.Function][]*workload.Query{}
	for i, open := range parallel.Map(queries, func(q *workload.Query) []catalog.Object { return r.usedBy(q.Node) }) {
		seen := map[catalog.Object]bool{}
		for ; len(open) > 0; open = open[1:] {
			object := open[0]
			if seen[object] {
				continue
			}
			seen[object], open = true, append(open, r.after(object)...)
			if function, ok := object.(*catalog.Function); ok {
				callers[function] = append(callers[function], queries[i])
			}
		}
	}
	return callers
}

func (r reach) after(object catalog.Object) []catalog.Object {
	next, known := r.next[object]
	if known {
		return next
	}
	switch object := object.(type) {
	case *catalog.Function:
		for _, statement := range object.Statements() {
			next = append(next, r.usedBy(statement.Node)...)
		}
	case *catalog.Table:
		if object.Kind == catalog.View {
			next = r.usedBy(object.Query.Tree())
		}
		for _, policy := range object.Policies {
			if object.RowSecurity {
				next = slices.Concat(next, r.usedBy(policy.Using.Tree()), r.usedBy(policy.WithCheck.Tree()))
			}
		}
	}
	r.next[object] = next
	return next
}

// usedBy lists the tables and functions that a statement names, and the functions of the triggers that it fires.
func (r reach) usedBy(statement *pg.Node) (used []catalog.Object) {
	call := func(name catalog.Name, arguments int) {
		for _, function := range r.schema.Overloads(name) {
			if function.Accepts(arguments) && !isGenerated(r.schema, function) {
				used = append(used, function)
			}
		}
	}
	tree.Walk(statement, func(node *pg.Node) bool {
		if c := node.GetFuncCall(); c != nil {
			call(catalog.DottedName(c.Funcname), len(c.Args))
		} else if table := r.table(node.GetRangeVar()); table != nil {
			used = append(used, table)
		}
		for _, w := range writesOf(node) {
			for _, trigger := range w.fired(r.table(w.table)) {
				call(trigger.Function, 0)
			}
		}
		return true
	})
	return used
}

func (r reach) table(name *pg.RangeVar) *catalog.Table {
	if name == nil {
		return nil
	}
	return r.schema.Table(catalog.Name{Schema: name.Schemaname, Name: name.Relname})
}

// isGenerated holds for a function that one of our migrations has installed, with all the indexes that it needs.
func isGenerated(schema *catalog.Catalog, function *catalog.Function) bool {
	return installed.Owns(schema, function.Name) || strings.HasPrefix(function.Comment, "schemagen:")
}

// write is an event on a table, with the SET clause of an update.
type write struct {
	table *pg.RangeVar
	event string
	sets  []*pg.Node
}

func writesOf(node *pg.Node) (writes []write) {
	switch n := node.Node.(type) {
	case *pg.Node_InsertStmt:
		writes = []write{{table: n.InsertStmt.Relation, event: "insert"}}
		if sets := n.InsertStmt.OnConflictClause.GetTargetList(); len(sets) > 0 {
			writes = append(writes, write{n.InsertStmt.Relation, "update", sets})
		}
	case *pg.Node_CopyStmt:
		if n.CopyStmt.IsFrom {
			writes = []write{{table: n.CopyStmt.Relation, event: "insert"}}
		}
	case *pg.Node_UpdateStmt:
		writes = []write{{n.UpdateStmt.Relation, "update", n.UpdateStmt.TargetList}}
	case *pg.Node_DeleteStmt:
		writes = []write{{table: n.DeleteStmt.Relation, event: "delete"}}
	case *pg.Node_MergeStmt:
		for _, clause := range n.MergeStmt.MergeWhenClauses {
			when := clause.GetMergeWhenClause()
			event := strings.ToLower(strings.TrimPrefix(when.CommandType.String(), "CMD_"))
			writes = append(writes, write{n.MergeStmt.Relation, event, when.TargetList})
		}
	}
	return writes
}

// fired lists the triggers of a table, and of those that it is a partition of, that the write fires.
func (w write) fired(table *catalog.Table) (triggers []*catalog.Trigger) {
	set := lists.Map(w.sets, func(target *pg.Node) string { return target.GetResTarget().GetName() })
	for ; table != nil; table = table.PartitionOf {
		for _, t := range table.Triggers {
			watched := w.event != "update" || len(t.UpdateColumns) == 0 ||
				slices.ContainsFunc(t.UpdateColumns, func(column string) bool { return slices.Contains(set, column) })
			if watched && slices.Contains(t.Events, w.event) && t.Firing != "disabled" && t.Firing != "replica" {
				triggers = append(triggers, t)
			}
		}
	}
	return triggers
}
