// Package doblock runs DO blocks and function calls that may contain DDL, as far as the schema files determine
// what they do. Where that depends on rows or settings, it reports the statement and puts its tables in doubt.
package doblock

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/replay/extension"
	"schemagen/analyzer/replay/session"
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
	*Interpreter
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
	// changed has the table of each statement that changed the catalog, or nil for one about another object.
	changed      []*catalog.Table
	steps, depth int
	parsed       map[string]*pg.Node
	// caller is the top-level statement.
	caller sqltext.Statement
}

// runScript starts a script for the current statement, if that can change the schema at all.
func (r *Interpreter) runScript(text string, run func(*script)) {
	if !r.mayRunDDL(text, map[*catalog.Function]bool{}) {
		return
	}
	outer := r.running
	if outer == nil {
		r.running = &progress{parsed: map[string]*pg.Node{}, caller: r.Statement}
		defer func() { r.Statement, r.running = r.running.caller, nil }()
	}
	s := &script{Interpreter: r, progress: r.running, body: text, start: r.Statement.Position}
	if problem := session.Catch(func() { s.nested(func() { run(s) }) }); problem != nil {
		if outer != nil {
			panic(problem)
		}
		r.Statement = s.caller
		r.Skip(problem.Message, r.TablesNamedIn(r.Statement.Text)...)
	}
}

func (s *script) nested(run func()) {
	defer func() { s.depth-- }()
	if s.depth++; s.depth > maxCallDepth {
		session.Fail(tooLong, "its calls are nested too deeply to follow")
	}
	run()
}

func (s *script) step() {
	if s.steps++; s.steps > maxSteps {
		session.Fail(tooLong, "it runs too long to follow")
	}
}

// mayRunDDL holds for code that has a word of DDL in it, or calls a function that does.
func (r *Interpreter) mayRunDDL(text string, seen map[*catalog.Function]bool) bool {
	lexer := sqltext.NewLexer(text)
	var previous sqltext.Token
	for token := lexer.Next(); token.Kind != sqltext.End; previous, token = token, lexer.Next() {
		if token.Is("create", "alter", "drop", "grant", "revoke", "comment", "import", "execute", "do", "search_path", "set_config") {
			return true
		}
		if !token.Is("(") || !previous.IsName() {
			continue
		}
		if extension.ChangesTables(previous.Name()) {
			return true
		}
		for _, function := range catalog.OfType[*catalog.Function](r.Named(previous.Name())) {
			if !seen[function] {
				if seen[function] = true; r.mayRunDDL(function.Body, seen) {
					return true
				}
			}
		}
	}
	return false
}

func (r *Interpreter) Do(statement *pg.DoStmt) {
	body := tree.Constant(tree.Option(statement.Args, "as").GetArg())
	if language := tree.Option(statement.Args, "language"); language != nil && !strings.EqualFold(tree.Constant(language.Arg), "plpgsql") {
		r.Unreadable("a DO block in " + tree.Constant(language.Arg) + " is not followed")
		return
	}
	lead, _, _ := strings.Cut(r.Statement.Text, body)
	r.runScript(body, func(s *script) {
		if len(lead) < len(r.Statement.Text) {
			s.start.Line += strings.Count(lead, "\n")
		}
		s.runPLpgSQL()
	})
}

func (s *script) runPLpgSQL() {
	block, err := plpgsql.Parse(s.body)
	if err != nil {
		session.Fail(session.InvalidDefinition, "its PL/pgSQL was not understood: %v", err)
	}
	defer func(maybe bool) { s.maybe = maybe }(s.maybe)
	s.declare("found", "", truth(false))
	s.block(block)
}

func (r *Interpreter) RunCalls(node *pg.Node) {
	r.runScript(r.Statement.Text, func(s *script) { s.query(node.GetSelectStmt(), nil) })
}

func (r *Interpreter) CallProcedure(call *pg.FuncCall) {
	r.runScript(r.Statement.Text, func(s *script) { s.call(call, nil) })
}

// invoke runs a declared function. What it does is reported at the statement that calls it.
func (s *script) invoke(function *catalog.Function, call *pg.FuncCall, arguments []value) value {
	callee := &script{Interpreter: s.Interpreter, progress: s.progress, body: function.Body, result: null}
	for i, parameter := range function.Inputs {
		given := unknown
		if at := argumentFor(call, i, parameter); at >= 0 && parameter.Mode != pg.FunctionParameterMode_FUNC_PARAM_VARIADIC {
			given = arguments[at]
		} else if parameter.Defexpr != nil {
			given = callee.eval(parameter.Defexpr, nil)
		}
		callee.declare(parameter.Name, function.Arguments[i].SQL, given)
		callee.arguments++
	}
	if i := slices.IndexFunc(function.Settings, func(o catalog.Option) bool { return o.Name == "search_path" }); i >= 0 {
		defer func(path []string) { s.Path = path }(s.Path)
		s.Path = session.SchemaList(strings.Split(function.Settings[i].Value, ", "))
	}
	callee.nested(func() {
		switch {
		case function.Language == "plpgsql":
			callee.runPLpgSQL()
		case function.Language == "sql" && function.Body != "":
			callee.result = callee.execute(function.Body).scalar()
		default:
			if callee.result = unknown; session.ChangesSchema.MatchString(function.Body) {
				s.Skip("function "+function.Name.String()+" is in "+function.Language+", which is not followed", s.TablesNamedIn(function.Body)...)
			}
		}
	})
	if created := function.Definition.Node.GetCreateFunctionStmt(); created.ReturnType.GetSetof() || len(created.Parameters) > len(function.Inputs) {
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

// Interpreter runs the DO blocks and function calls of one session.
type Interpreter struct {
	*session.Session
	// try replays one DDL statement.
	try func(sqltext.Statement) *session.Error
	// running is set while a DO block or function runs.
	running *progress
}

// New returns an interpreter that hands the DDL that it meets to try.
func New(s *session.Session, try func(sqltext.Statement) *session.Error) *Interpreter {
	return &Interpreter{Session: s, try: try}
}
