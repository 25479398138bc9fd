// Package routine adds to a workload the statements inside the functions, procedures and triggers that it reaches.
package routine

import (
	"cmp"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

// Added describes what Expand did to a workload.
type Added struct {
	// Count is by how many queries the workload has grown.
	Count int
	// Unread holds the statements of reached functions that could not be analysed.
	Unread []sqltext.Skipped
}

// Expand appends each statement that uses a table in a function that the workload reaches, weighted by its callers.
// If a server has recorded the statement itself, it takes the place and the weights of that record.
func Expand(schema *catalog.Catalog, w *workload.Workload) (added Added) {
	functions := catalog.All[*catalog.Function](schema)
	if len(functions) == 0 {
		return added
	}
	callers, recorded := callersByFunction(schema, w.Queries), recordedByShape(w.Queries)
	transitions := transitionTables(schema)
	var inner []*workload.Query
	absorbed := map[*workload.Query]bool{}
	for _, function := range functions {
		if len(callers[function])+len(recorded) == 0 || isGenerated(schema, function) {
			continue
		}
		inside := &workload.Routine{Function: function, Callers: callers[function]}
		inside.Tables = slices.Concat(transitions[function.Name.Name], temporaryTables(function))
		reached := len(inside.Callers) > 0
		for _, source := range function.Statements() {
			key, _ := workload.ShapeKey(source.Text)
			records := slices.DeleteFunc(slices.Clone(recorded[key]), func(q *workload.Query) bool {
				return absorbed[q]
			})
			if !reached && len(records) == 0 {
				continue
			}
			statement, hasVariables, err := standalone(schema, source, inside)
			if err != nil && reached {
				added.Unread = append(added.Unread, sqltext.Skipped{Position: source.Position, Reason: err.Error()})
			}
			// With no variable and no caller, the record is more likely the application's own statement.
			if statement.Node == nil || !reached && !hasVariables {
				continue
			}
			for _, record := range records {
				absorbed[record] = true
			}
			inner = append(inner, weighed(statement, inside, records))
		}
	}
	isAbsorbed := func(q *workload.Query) bool { return absorbed[q] }
	for _, q := range inner {
		q.Inside.Callers = slices.DeleteFunc(q.Inside.Callers, isAbsorbed)
	}
	added.Count = len(inner) - len(absorbed)
	w.Queries = append(slices.DeleteFunc(w.Queries, isAbsorbed), inner...)
	return added
}

func recordedByShape(queries []*workload.Query) map[string][]*workload.Query {
	queries = slices.DeleteFunc(slices.Clone(queries), func(q *workload.Query) bool { return !q.Recorded() })
	recorded := map[string][]*workload.Query{}
	for i, key := range parallel.Map(queries, func(q *workload.Query) string {
		key, _ := workload.ShapeKey(q.Runnable)
		return key
	}) {
		recorded[key] = append(recorded[key], queries[i])
	}
	return recorded
}

// weighed makes a query of a function's statement. Without a record of its own, it is taken to run once for each
// call of its callers, and their time is the most that it can take.
func weighed(statement sqltext.Statement, inside *workload.Routine, records []*workload.Query) *workload.Query {
	q := &workload.Query{Statement: statement, Name: inside.Function.Name.Name + "()", Inside: inside, Editable: true}
	sources := records
	if len(records) == 0 {
		sources = inside.Callers
	}
	timed := lists.All(sources, func(source *workload.Query) bool { return source.TotalMS > 0 })
	q.Ignored = slices.Clone(sources[0].Ignored)
	for _, source := range sources {
		q.Calls, q.CallsKnown = q.Calls+source.Calls, q.CallsKnown || source.CallsKnown
		if timed {
			q.TotalMS += source.TotalMS
		}
		q.Ignored = slices.DeleteFunc(q.Ignored, func(id string) bool { return !source.Ignores(id) })
	}
	return q
}

// standalone returns a function's statement with parameters for its variables. Its Node is nil if it uses no table.
func standalone(schema *catalog.Catalog, source catalog.FunctionStatement, inside *workload.Routine) (
	statement sqltext.Statement, hasVariables bool, err error,
) {
	s := source.Statement
	if s.SQL == "" && s.Err == nil || source.Dynamic {
		// The tree of BEGIN ATOMIC is a part of a larger one, and that of EXECUTE may be just a string.
		text := s.Text
		if source.Dynamic {
			text = executed(s.Node)
		}
		parsed := sqltext.Body(s.Position, text)
		if len(parsed) != 1 {
			return statement, false, errors.New("the SQL is built at run time")
		}
		s = parsed[0]
	}
	if s.Err != nil || !searchesTables(s.Node) {
		return statement, false, s.Err
	}
	query, err := access.AnalyzeInFunction(schema, s, inside.Tables...)
	if err != nil || len(query.Accesses) == 0 {
		return statement, false, err
	}
	info := query.Resolve()
	var variables []sqltext.Variable
	for _, node := range tree.ColumnRefs(s.Node) {
		ref := node.GetColumnRef()
		_, isColumn := info.Columns[ref]
		if !isColumn && (!tree.IsStar(node) || isRowVariable(node)) {
			variables = append(variables, sqltext.Variable{
				Offset: int(ref.Location), Parts: len(ref.Fields),
				Cast: widerType(inside.Function, tree.ColumnName(node)),
			})
		}
	}
	statement = s.WithParameters(variables)
	return statement, len(variables) > 0, statement.Err
}

// widerType returns the type of an argument if it would keep an index on an integer from being used, or "".
func widerType(function *catalog.Function, name string) string {
	for i, input := range function.Inputs {
		if typ := function.Arguments[i]; input.Name == name && typ.Is("numeric", "float4", "float8") {
			return typ.SQL
		}
	}
	return ""
}

// executed returns the SQL of an EXECUTE that is a constant, or "".
func executed(expression *pg.Node) string {
	if targets := expression.GetSelectStmt().GetTargetList(); len(targets) == 1 {
		return targets[0].GetResTarget().GetVal().GetAConst().GetSval().GetSval()
	}
	return ""
}

func isRowVariable(star *pg.Node) bool {
	name := tree.RefName(star)[0]
	return name == "new" || name == "old"
}

func searchesTables(node *pg.Node) bool {
	return (node.GetSelectStmt() != nil || len(writesOf(node)) > 0) &&
		tree.Contains(node, func(part *pg.Node) bool { return part.GetRangeVar() != nil })
}

// transitionTables maps the name of each trigger function to the transition tables that it can read.
func transitionTables(schema *catalog.Catalog) map[string][]string {
	names := map[string][]string{}
	for _, table := range schema.Tables() {
		for _, t := range table.Triggers {
			names[t.Function.Name] = lists.Without(lists.With(names[t.Function.Name], t.OldTable, t.NewTable), "")
		}
	}
	return names
}

func temporaryTables(function *catalog.Function) (names []string) {
	for _, s := range function.Statements() {
		table := cmp.Or(s.Node.GetCreateStmt().GetRelation(), s.Node.GetCreateTableAsStmt().GetInto().GetRel())
		if table != nil {
			names = append(names, table.Relname)
		}
	}
	return names
}
