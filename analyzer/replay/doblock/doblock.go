// Package doblock runs DO blocks and function calls that may contain DDL, as far as the schema files determine
// what they do. Where that depends on rows or settings, it reports the statement and puts its tables in doubt.
package doblock

import (
	"cmp"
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
	// maxSteps limits the statements and rows that one top-level statement may take.
	maxSteps = 500_000
	// overLimit is the condition of the error for those limits. No handler catches it.
	overLimit = "program_limit_exceeded"
)

// execution is the state of one top-level statement, which the functions that it calls share.
type execution struct {
	*session.Session
	// replay applies one DDL statement.
	replay func(*session.Session, sqltext.Statement) *session.Error
	caller sqltext.Statement
	// uncertain is set while the code may or may not run.
	uncertain bool
	// overPartitions is set in a loop over partitions that could not be listed.
	overPartitions bool
	// handlers are the exception handlers in force.
	handlers []plpgsql.Handler
	// changed has the table of each statement that changed the catalog, or nil for one about another object.
	changed      []*catalog.Table
	steps, depth int
	parsed       map[string][]sqltext.Statement
}

// script is one DO block, or one call of a function.
type script struct {
	*execution
	body string
	// start is where the body starts. It is unset in a function, whose problems are reported at the call.
	start sqltext.Position
	// variables has a function's arguments first, and the innermost declarations last.
	variables []*variable
	arguments int
}

// Run runs the session's current statement, which is a DO, a CALL or a SELECT, if it can change the schema.
// It hands the DDL that it meets to replay.
func Run(in *session.Session, node *pg.Node, replay func(*session.Session, sqltext.Statement) *session.Error) {
	e := &execution{Session: in, replay: replay, caller: in.Statement, parsed: map[string][]sqltext.Statement{}}
	if node.GetDoStmt() == nil && !e.mayRunDDL(e.caller.Text, map[*catalog.Function]bool{}) {
		return
	}
	problem := session.Catch(func() { (&script{execution: e}).runStatement(node) })
	if e.Statement = e.caller; problem != nil {
		e.Skip(problem.Message, e.TablesNamedIn(e.caller.Text)...)
	}
}

// mayRunDDL reports whether code has a keyword of DDL, or calls a function that does.
func (e *execution) mayRunDDL(text string, seen map[*catalog.Function]bool) bool {
	lexer := sqltext.NewLexer(text)
	var previous sqltext.Token
	qualifier := ""
	for token := lexer.Next(); token.Kind != sqltext.End; previous, token = token, lexer.Next() {
		if ddlWords.Has(token) || previous.IsName() && extension.ChangesTables(previous.Name()) {
			return true
		}
		if token.Is(".") {
			qualifier = previous.Name()
		} else if token.IsName() && !previous.Is(".") {
			qualifier = ""
		}
		if !token.Is("(") || !previous.IsName() {
			continue
		}
		for _, function := range e.MayCall(qualifier, previous.Name()) {
			if !seen[function] {
				if seen[function] = true; e.mayRunDDL(function.Body, seen) {
					return true
				}
			}
		}
	}
	return false
}

var ddlWords = sqltext.NewKeywords("create alter drop grant revoke comment import execute do search_path set_config")

func (s *script) do(statement *pg.DoStmt) {
	body := tree.Constant(tree.Option(statement.Args, "as").GetArg())
	language := cmp.Or(tree.Constant(tree.Option(statement.Args, "language").GetArg()), "plpgsql")
	if !strings.EqualFold(language, "plpgsql") {
		s.Unreadable("a DO block in " + language + " cannot be read")
	} else if s.mayRunDDL(body, map[*catalog.Function]bool{}) {
		block := &script{execution: s.execution, body: body, start: s.Statement.PositionOf(body)}
		block.runBody("plpgsql")
	}
}

// invoke runs a function that the schema defines.
func (s *script) invoke(function *catalog.Function, call *pg.FuncCall, arguments []value) value {
	callee := &script{execution: s.execution, body: function.Body}
	for i, parameter := range function.Inputs {
		given := callee.eval(parameter.Defexpr, nil)
		for at, argument := range call.Args {
			named := argument.GetNamedArgExpr()
			if named == nil && at == i || named != nil && named.Name == parameter.Name {
				given = arguments[at]
			}
		}
		if parameter.Mode == pg.FunctionParameterMode_FUNC_PARAM_VARIADIC {
			given = unknown
		}
		callee.declare(parameter.Name, function.Arguments[i].SQL, given)
		callee.arguments++
	}
	for _, setting := range function.Settings {
		if setting.Name == "search_path" {
			defer set(&s.Path, session.SchemaList(strings.Split(setting.Value, ", ")))()
		}
	}
	result := callee.runBody(function.Language)
	created := function.Definition.Node.GetCreateFunctionStmt()
	if created.ReturnType.GetSetof() || len(created.Parameters) > len(function.Inputs) {
		return unknown
	}
	return result
}

// runBody runs the script's body, and returns its result.
func (s *script) runBody(language string) value {
	defer set(&s.depth, s.depth+1)()
	if s.depth > maxCallDepth {
		session.Fail(overLimit, "its calls are nested more than %d deep", maxCallDepth)
	}
	switch {
	case language == "sql":
		return s.execute(s.body).scalar()
	case language == "plpgsql":
		block, _, err := plpgsql.Parse(s.body)
		if err != nil {
			session.Fail(session.InvalidDefinition, "its PL/pgSQL was not understood: %v", err)
		}
		s.declare("found", "", truth(false))
		s.declare(plpgsql.Result, "", null)
		s.block(block)
		return s.variable(plpgsql.Result).value
	case session.ChangesSchema.MatchString(s.body):
		s.Skip("it calls a function in "+language+", which cannot be read", s.TablesNamedIn(s.body)...)
	}
	return unknown
}

func (s *script) step() {
	if s.steps++; s.steps > maxSteps {
		session.Fail(overLimit, "it runs more than %d steps", maxSteps)
	}
}

// set changes a variable, and returns the function that restores it.
func set[T any](variable *T, to T) (restore func()) {
	old := *variable
	*variable = to
	return func() { *variable = old }
}
