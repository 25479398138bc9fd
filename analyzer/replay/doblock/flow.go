package doblock

import (
	"slices"
	"strings"

	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/replay/session"
)

type variable struct {
	name, typ string
	value     value
}

func (s *script) declare(name, typ string, v value) {
	s.variables = append(s.variables, &variable{name, typ, s.cast(v, typ)})
}

func (s *script) variable(name string) *variable {
	for _, v := range slices.Backward(s.variables) {
		if v.name == name {
			return v
		}
	}
	return nil
}

// assign sets a variable. Where that may not happen, the text is kept for what it says about
// a later EXECUTE, but no condition can rest on it.
func (s *script) assign(name string, v value) {
	if target := s.variable(name); target != nil {
		v = s.cast(v, target.typ)
		v.unsure = v.unsure || s.maybe && !v.equals(target.value)
		target.value = v
	}
}

// jump is how control leaves some statements early. The zero jump is none.
type jump struct {
	// to is returning, exiting or continuing.
	to    int
	label string
	// maybe is set when it is not certain to be taken.
	maybe bool
}

const (
	continuing = iota + 1
	exiting
	returning
)

// farther keeps the jump that skips more.
func farther(a, b jump) jump {
	if b.to > a.to || b.to == a.to && b.label != "" {
		return b
	}
	return a
}

// statements runs a list. After a jump that may be taken, the rest only may run.
func (s *script) statements(body []plpgsql.Statement) jump {
	defer func(maybe bool) { s.maybe = maybe }(s.maybe)
	var pending jump
	for _, statement := range body {
		taken := s.statementOf(statement)
		if taken.to != 0 && !taken.maybe && pending.to == 0 {
			return taken
		}
		if taken.to != 0 {
			pending, s.maybe = farther(pending, taken), true
			if pending.maybe = true; !taken.maybe {
				break
			}
		}
	}
	return pending
}

// perhaps runs statements that may not run.
func (s *script) perhaps(body []plpgsql.Statement) jump {
	defer func(maybe bool) { s.maybe = maybe }(s.maybe)
	s.maybe = true
	taken := s.statements(body)
	taken.maybe = true
	return taken
}

func (s *script) statementOf(statement plpgsql.Statement) jump {
	s.step()
	switch statement := statement.(type) {
	case *plpgsql.Block:
		return s.block(statement)
	case *plpgsql.If:
		return s.branch(statement.Arms)
	case *plpgsql.Loop:
		return s.loop(statement)
	case *plpgsql.Jump:
		return s.jump(statement)
	case *plpgsql.Return:
		if s.result = s.expression(statement.Value); s.maybe {
			s.result = unknown
		}
		return jump{to: returning}
	case *plpgsql.Raise:
		// The files ran, so an error that only may be raised was not.
		if !s.maybe {
			session.Fail(raisedException, "it raises an error on the schema as the files leave it")
		}
	case *plpgsql.Assign:
		s.assign(statement.Target, s.expression(statement.Value))
	case *plpgsql.SQL:
		s.runSQL(statement)
	}
	return jump{}
}

func (s *script) jump(statement *plpgsql.Jump) jump {
	taken := jump{to: exiting, label: statement.Label}
	if statement.Continue {
		taken.to = continuing
	}
	if statement.When != "" {
		condition := s.expression(statement.When)
		if taken.maybe = !condition.known(); condition.known() && !condition.isTrue() {
			return jump{}
		}
	}
	return taken
}

func (s *script) branch(arms []plpgsql.Arm) jump {
	for i, arm := range arms {
		condition := s.expression(arm.Condition)
		if condition.isTrue() {
			return s.statements(arm.Body)
		}
		if !condition.known() && !endsInError(arm.Body) {
			return farther(s.perhaps(arm.Body), s.perhaps([]plpgsql.Statement{&plpgsql.If{Arms: arms[i+1:]}}))
		}
	}
	return jump{}
}

func endsInError(body []plpgsql.Statement) bool {
	if len(body) == 0 {
		return false
	}
	_, raises := body[len(body)-1].(*plpgsql.Raise)
	return raises
}

func (s *script) loop(loop *plpgsql.Loop) jump {
	defer func(variables []*variable, over bool) { s.variables, s.overPartitions = variables, over }(s.variables, s.overPartitions)
	// advance readies the next turn, and tells whether there is one.
	advance := func() value { return truth(true) }
	if loop.While != "" {
		advance = func() value { return s.expression(loop.While) }
	} else if loop.Over != "" {
		advance = s.cursor(loop)
	}
	var taken jump
	for !taken.maybe || taken.to < exiting && taken.label == "" {
		s.step()
		more := advance()
		if !more.known() {
			break
		}
		if !more.isTrue() {
			return jump{}
		}
		if taken = s.statements(loop.Body); !taken.maybe && taken.leaves(loop) {
			return taken.beyond(loop)
		}
	}
	// The number of turns left is not known. Two show what they can do with variables that change.
	for range 2 {
		s.setTargets(loop.Targets, nil)
		taken = farther(taken, s.perhaps(loop.Body))
	}
	taken.maybe = true
	return taken.beyond(loop)
}

func (j jump) leaves(loop *plpgsql.Loop) bool {
	return j.to >= exiting || j.to == continuing && j.label != "" && j.label != loop.Label
}

func (j jump) beyond(loop *plpgsql.Loop) jump {
	if j.to == returning || j.label != "" && j.label != loop.Label {
		return j
	}
	return jump{}
}

func (s *script) cursor(loop *plpgsql.Loop) func() value {
	text := loop.Over
	if loop.Dynamic {
		text = s.expression(text).text
	}
	found := s.query(s.parse(text).GetSelectStmt(), nil)
	for _, name := range loop.Targets {
		if s.variable(name) == nil {
			s.declare(name, "", null)
		}
	}
	if lower := strings.ToLower(text); !found.certain {
		s.overPartitions = s.overPartitions || strings.Contains(lower, "pg_partition_tree") || strings.Contains(lower, "pg_inherits")
		return func() value { return unknown }
	}
	return func() value {
		if len(found.rows) == 0 {
			return truth(false)
		}
		s.setTargets(loop.Targets, found.rows[0])
		found.rows = found.rows[1:]
		return truth(true)
	}
}

// setTargets stores a row in variables, or makes them unknown when it is nil.
func (s *script) setTargets(names []string, from record) {
	for i, name := range names {
		switch target := s.variable(name); {
		case target == nil || from == nil:
			s.assign(name, unknown)
		case target.typ == "record" || strings.HasSuffix(target.typ, "rowtype"):
			s.assign(name, value{record: from})
		case i < len(from):
			s.assign(name, from[i].value)
		default:
			s.assign(name, null)
		}
	}
}

func (s *script) block(block *plpgsql.Block) jump {
	defer func(variables []*variable) { s.variables = variables }(s.variables)
	for _, declared := range block.Variables {
		initial := null
		if declared.Value != "" {
			initial = s.expression(declared.Value)
		}
		s.declare(declared.Name, declared.Type, initial)
	}
	var taken jump
	outer, changes := s.handlers, len(s.changed)
	s.handlers = slices.Concat(outer, block.Handlers)
	problem := session.Catch(func() { taken = s.statements(block.Body) })
	if s.handlers = outer; problem != nil {
		handler := handlerFor(block.Handlers, problem)
		if handler == nil {
			panic(problem)
		}
		if undone := s.changed[changes:]; len(undone) > 0 {
			s.Skip("this fails, and the server then undoes what the block did before; that was not followed", undone...)
		}
		taken = s.statements(handler.Body)
	}
	if taken.to == exiting && taken.label != "" && taken.label == block.Label {
		return jump{}
	}
	return taken
}

var sqlStates = map[string]string{
	session.DuplicateTable: "42p07", session.DuplicateColumn: "42701", session.DuplicateObject: "42710", session.DuplicateFunction: "42723", session.DuplicateSchema: "42p06",
	session.UndefinedTable: "42p01", session.UndefinedColumn: "42703", session.UndefinedObject: "42704", session.UndefinedFunction: "42883",
	session.DependentObjects: "2bp01", session.InvalidDefinition: "42p16", raisedException: "p0001",
}

func handlerFor(handlers []plpgsql.Handler, problem *session.Error) *plpgsql.Handler {
	for i, handler := range handlers {
		for _, condition := range handler.Conditions {
			if problem.Condition != tooLong && (condition == "others" || condition == problem.Condition || condition == sqlStates[problem.Condition]) {
				return &handlers[i]
			}
		}
	}
	return nil
}

// swallowsDataErrors reports whether a statement that the table's rows make fail would go unnoticed.
func (s *script) swallowsDataErrors() bool {
	return slices.ContainsFunc(s.handlers, func(handler plpgsql.Handler) bool {
		return !endsInError(handler.Body) && slices.ContainsFunc(handler.Conditions, func(condition string) bool {
			return condition == "others" || strings.HasSuffix(condition, "_violation") || strings.HasPrefix(condition, "23")
		})
	})
}
