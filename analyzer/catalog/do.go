package catalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

const (
	maxCallDepth = 20
	// maxSteps bounds the statements and rows that one top-level statement may cost.
	maxSteps = 500_000

	raisedException = "raise_exception"
	tooLong         = "too_long"
)

// script follows a DO block or a function call as far as the files decide what it does.
type script struct {
	*replay
	// body is the code that is running, and start the position of its first line.
	body  string
	start sqltext.Position
	// variables holds the innermost declarations last.
	variables []*variable
	// arguments counts the variables that are a function's arguments.
	arguments int
	result    value
	*progress
}

// progress is shared by a script and the functions that it calls.
type progress struct {
	// maybe is set while it is not certain that the code runs.
	maybe bool
	// overPartitions is set in a loop over partitions that could not be listed.
	overPartitions bool
	// handlers are the exception handlers in force.
	handlers []plpgsql.Handler
	// changesBefore is how much had changed when the latest statement began.
	changesBefore int
	steps, depth  int
	parsed        map[string]*pg.Node
	// caller is the top-level statement.
	caller sqltext.Statement
}

// runScript starts a script for the current statement, if that can change the schema at all.
func (r *replay) runScript(text string, run func(*script)) {
	if !r.mayRunDDL(text, map[*Function]bool{}) {
		return
	}
	outer := r.progress
	if outer == nil {
		r.progress = &progress{parsed: map[string]*pg.Node{}, caller: r.statement}
		defer func() { r.statement, r.progress = r.progress.caller, nil }()
	}
	s := &script{replay: r, progress: r.progress, body: text, start: r.statement.Position}
	if problem := catch(func() { s.nested(func() { run(s) }) }); problem != nil {
		if outer != nil {
			panic(problem)
		}
		r.statement = s.caller
		r.skip(problem.message, r.tablesNamedIn(r.statement.Text)...)
	}
}

func (s *script) nested(run func()) {
	defer func() { s.depth-- }()
	if s.depth++; s.depth > maxCallDepth {
		fail(tooLong, "its calls are nested too deeply to follow")
	}
	run()
}

func (s *script) step() {
	if s.steps++; s.steps > maxSteps {
		fail(tooLong, "it runs too long to follow")
	}
}

// mayRunDDL holds for code that has a word of DDL in it, or calls a function that does.
func (r *replay) mayRunDDL(text string, seen map[*Function]bool) bool {
	lexer := sqltext.NewLexer(text)
	var previous sqltext.Token
	for token := lexer.Next(); token.Kind != sqltext.End; previous, token = token, lexer.Next() {
		if token.Is("create", "alter", "drop", "grant", "revoke", "comment", "import", "execute", "do", "search_path", "set_config") {
			return true
		}
		if !token.Is("(") || !previous.IsName() {
			continue
		}
		if _, ok := restructuringCalls[previous.Name()]; ok {
			return true
		}
		for schema := range r.schemas {
			for _, function := range r.overloads[Name{schema, previous.Name()}] {
				if !seen[function] {
					if seen[function] = true; r.mayRunDDL(function.Body, seen) {
						return true
					}
				}
			}
		}
	}
	return false
}

func (r *replay) do(statement *pg.DoStmt) {
	body := tree.Constant(tree.Option(statement.Args, "as").GetArg())
	if language := tree.Option(statement.Args, "language"); language != nil && !strings.EqualFold(tree.Constant(language.Arg), "plpgsql") {
		r.unreadable("a DO block in " + tree.Constant(language.Arg) + " is not followed")
		return
	}
	lead, _, _ := strings.Cut(r.statement.Text, body)
	r.runScript(body, func(s *script) {
		if len(lead) < len(r.statement.Text) {
			s.start.Line += strings.Count(lead, "\n")
		}
		s.runPLpgSQL()
	})
}

func (s *script) runPLpgSQL() {
	block, err := plpgsql.Parse(s.body)
	if err != nil {
		fail(invalidDefinition, "its PL/pgSQL was not understood: %v", err)
	}
	defer func(maybe bool) { s.maybe = maybe }(s.maybe)
	s.declare("found", "", truth(false))
	s.block(block)
}

func (r *replay) runCalls(node *pg.Node) {
	r.runScript(r.statement.Text, func(s *script) { s.query(node.GetSelectStmt(), nil) })
}

func (r *replay) callProcedure(call *pg.FuncCall) {
	r.runScript(r.statement.Text, func(s *script) { s.call(call, nil) })
}

// restructuringCalls are extensions' functions that change the table named by their first arguments.
var restructuringCalls = map[string]string{
	"create_hypertable": "TimescaleDB", "create_parent": "pg_partman", "create_distributed_table": "Citus",
	"create_reference_table": "Citus", "addgeometrycolumn": "PostGIS", "dropgeometrycolumn": "PostGIS",
}

// invoke runs a declared function. What it does is reported at the statement that calls it.
func (s *script) invoke(function *Function, call *pg.FuncCall, arguments []value) value {
	callee := &script{replay: s.replay, progress: s.progress, body: function.Body, result: null}
	for i, parameter := range function.parameters {
		given := unknown
		if at := argumentFor(call, i, parameter); at >= 0 && parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_VARIADIC {
			given = arguments[at]
		} else if parameter.Defexpr != nil {
			given = callee.eval(parameter.Defexpr, nil)
		}
		callee.declare(parameter.Name, function.Arguments[i].SQL, given)
		callee.arguments++
	}
	if i := slices.IndexFunc(function.Settings, func(o Option) bool { return o.Name == "search_path" }); i >= 0 {
		defer func(path []string) { s.path = path }(s.path)
		s.path = schemaList(strings.Split(function.Settings[i].Value, ", "))
	}
	callee.nested(func() {
		switch {
		case function.Language == "plpgsql":
			callee.runPLpgSQL()
		case function.Language == "sql" && function.Body != "":
			callee.result = callee.execute(function.Body).scalar()
		default:
			if callee.result = unknown; changesSchema.MatchString(function.Body) {
				s.skip("function "+function.Name.String()+" is in "+function.Language+", which is not followed", s.tablesNamedIn(function.Body)...)
			}
		}
	})
	if created := function.Definition.Node.GetCreateFunctionStmt(); created.ReturnType.GetSetof() || len(created.Parameters) > len(function.parameters) {
		return unknown
	}
	return callee.result
}

func argumentFor(call *pg.FuncCall, position int, parameter *pg.FunctionParameter) int {
	for i, argument := range call.Args {
		if named := argument.GetNamedArgExpr(); named == nil && i == position || named != nil && named.Name == parameter.Name {
			return i
		}
	}
	return -1
}
