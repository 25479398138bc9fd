package doblock

import (
	"cmp"
	"regexp"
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

// assign sets a variable. If the assignment may not run, the value is marked unsure: its text still shows
// what a later EXECUTE might do, but it decides no condition.
func (s *script) assign(name string, v value) {
	if target := s.variable(name); target != nil {
		v = s.cast(v, target.typ)
		v.unsure = v.unsure || s.uncertain && !v.equals(target.value)
		target.value = v
	}
}

// store puts a row in variables. A nil row makes them unknown.
func (s *script) store(targets []plpgsql.Target, row record) {
	for i, target := range targets {
		switch v := s.variable(target.Variable); {
		case v == nil || row == nil || target.Field != "":
			s.assign(target.Variable, unknown)
		case v.typ == "record" || strings.HasSuffix(v.typ, "rowtype"):
			s.assign(v.name, value{record: row})
		case i < len(row):
			s.assign(v.name, row[i].value)
		default:
			s.assign(v.name, null)
		}
	}
}

// jump is how control leaves some statements early. The zero jump means that it does not.
type jump struct {
	plpgsql.Jump
	// uncertain is set when the jump may or may not be taken.
	uncertain bool
}

// farther returns the jump that skips more statements.
func farther(a, b jump) jump {
	if b.Kind > a.Kind || b.Kind == a.Kind && b.Label != "" {
		return b
	}
	return a
}

// statements runs a list. After a jump that may be taken, the rest of it is uncertain.
func (s *script) statements(body []plpgsql.Statement) (pending jump) {
	defer set(&s.uncertain, s.uncertain)()
	for _, statement := range body {
		taken := s.statement(statement)
		if taken.Kind == 0 {
			continue
		}
		uncertain := taken.uncertain || pending.Kind != 0
		pending, s.uncertain = farther(pending, taken), true
		if pending.uncertain = uncertain; !taken.uncertain {
			break
		}
	}
	return pending
}

// perhaps runs statements that may or may not run.
func (s *script) perhaps(body []plpgsql.Statement) jump {
	defer set(&s.uncertain, true)()
	return jump{s.statements(body).Jump, true}
}

func (s *script) statement(statement plpgsql.Statement) jump {
	s.step()
	switch statement := statement.(type) {
	case *plpgsql.Block:
		return s.block(statement)
	case *plpgsql.Loop:
		return s.loop(statement)
	case *plpgsql.If:
		switch condition := s.run(statement.Condition).scalar(); {
		case condition.isTrue():
			return s.statements(statement.Then)
		case condition.known() || endsInError(statement.Then):
			return s.statements(statement.Else)
		}
		return farther(s.perhaps(statement.Then), s.perhaps(statement.Else))
	case *plpgsql.Jump:
		if statement.Kind != plpgsql.Raise {
			return jump{Jump: *statement}
		}
		// The migration is assumed to have succeeded, so an error that is uncertain was not raised.
		if !s.uncertain {
			session.Fail("raise_exception", "it raises an error on the schema that the files define")
		}
	case *plpgsql.SQL:
		found := s.run(statement)
		if s.store(statement.Into, found.onlyRow()); !statement.Expression {
			s.assign("found", found.exists())
		}
	}
	return jump{}
}

func endsInError(body []plpgsql.Statement) bool {
	if len(body) == 0 {
		return false
	}
	last, ok := body[len(body)-1].(*plpgsql.Jump)
	return ok && last.Kind == plpgsql.Raise
}

func (s *script) loop(loop *plpgsql.Loop) jump {
	defer set(&s.variables, s.variables)()
	over, found := cmp.Or(loop.Over, &plpgsql.SQL{}), rows{certain: true}
	if loop.Over != nil {
		found = s.run(over)
	}
	for _, target := range over.Into {
		if s.variable(target.Variable) == nil {
			s.declare(target.Variable, "", null)
		}
	}
	leaves := func(j jump) bool { return j.Kind >= plpgsql.Exit || j.Label != "" && j.Label != loop.Label }
	var taken jump
	for i := 0; found.certain && !leaves(taken) && (loop.Over == nil || i < len(found.rows)); i++ {
		if s.step(); loop.Over != nil {
			s.store(over.Into, found.rows[i])
		}
		taken = s.statements(loop.Body)
	}
	// Where the number of iterations is unknown, two of them show what the body can do as its variables change.
	if !found.certain || leaves(taken) && taken.uncertain {
		defer set(&s.overPartitions, s.overPartitions || listsPartitions.MatchString(over.Text))()
		for range 2 {
			s.store(over.Into, nil)
			taken = jump{farther(taken, s.perhaps(loop.Body)).Jump, true}
		}
	}
	if taken.Kind == plpgsql.Return || taken.Label != "" && taken.Label != loop.Label {
		return taken
	}
	return jump{}
}

var listsPartitions = regexp.MustCompile(`(?i)pg_partition_tree|pg_inherits`)

func (s *script) block(block *plpgsql.Block) (taken jump) {
	defer set(&s.variables, s.variables)()
	for _, declared := range block.Variables {
		s.declare(declared.Name, declared.Type, null)
	}
	changes := len(s.changed)
	problem := session.Catch(func() {
		defer set(&s.handlers, slices.Concat(s.handlers, block.Handlers))()
		taken = s.statements(block.Body)
	})
	if problem != nil {
		handler := handlerFor(block.Handlers, problem)
		if handler == nil {
			panic(problem)
		}
		if undone := s.changed[changes:]; len(undone) > 0 {
			s.Skip("this fails, and the server then rolls back the block's earlier changes; they were kept", undone...)
		}
		taken = s.statements(handler.Body)
	}
	if taken.Kind == plpgsql.Exit && taken.Label != "" && taken.Label == block.Label {
		return jump{}
	}
	return taken
}

var sqlStates = map[string]string{
	session.DuplicateTable: "42p07", session.DuplicateColumn: "42701", session.DuplicateObject: "42710",
	session.DuplicateFunction: "42723", session.DuplicateSchema: "42p06", session.UndefinedTable: "42p01",
	session.UndefinedColumn: "42703", session.UndefinedObject: "42704", session.UndefinedFunction: "42883",
	session.DependentObjects: "2bp01", session.InvalidDefinition: "42p16", "raise_exception": "p0001",
}

func handlerFor(handlers []plpgsql.Handler, problem *session.Error) *plpgsql.Handler {
	matching := []string{"others", problem.Condition, sqlStates[problem.Condition]}
	for i, handler := range handlers {
		for _, condition := range handler.Conditions {
			if problem.Condition != overLimit && slices.Contains(matching, condition) {
				return &handlers[i]
			}
		}
	}
	return nil
}

// hidesViolations reports whether a handler catches constraint violations and raises nothing itself.
func hidesViolations(handler plpgsql.Handler) bool {
	return !endsInError(handler.Body) && slices.ContainsFunc(handler.Conditions, func(condition string) bool {
		return condition == "others" || strings.HasSuffix(condition, "_violation") || strings.HasPrefix(condition, "23")
	})
}
