package runner

import (
	"slices"
	"strings"

	"schemagen/templates"
)

// script is one migration: a single transaction, or statements that run outside one.
type script struct {
	// flywayUndo is set when the folder has undo files, which only Flyway's paid editions run.
	flywayUndo    bool
	version, name string
	header        []string
	steps         []templates.Step
	// splits is Runner.splits. Without it, a statement outside a transaction needs a file of its own.
	splits bool
}

// style is how a runner needs the up or down section of a migration written.
type style struct {
	// begin is set where the runner opens no transaction block itself.
	begin bool
	// wrap protects a step from the runner's statement splitter.
	wrap func(sql string) string
}

func (s script) stem() string {
	return s.version + "_" + s.name
}

func (s script) transactional() bool {
	return s.steps[0].Transactional
}

// comment is the header, followed by a blank line.
func (s script) comment(more ...string) string {
	var text strings.Builder
	for _, line := range slices.Concat(s.header, more) {
		text.WriteString(strings.TrimRight("-- "+line, " ") + "\n")
	}
	return text.String() + "\n"
}

func (s script) up(st style) string {
	return s.half(st, s.steps, func(step templates.Step) string { return step.Up })
}

func (s script) down(st style) string {
	steps := slices.Clone(s.steps)
	slices.Reverse(steps)
	return s.half(st, steps, func(step templates.Step) string { return step.Down })
}

// downFile is the down half as a file of its own.
func (s script) downFile(st style) string {
	return "-- Undoes " + s.stem() + ".\n\n" + s.down(st)
}

func (s script) half(st style, steps []templates.Step, sqlOf func(templates.Step) string) string {
	var lines []string
	var timeout templates.Step
	for _, step := range steps {
		sql := sqlOf(step)
		if sql == "" {
			continue
		}
		if (step.Transactional || s.splits) && step.LockTimeout != timeout.LockTimeout {
			lines = append(lines, step.SetTimeout()+resetUnlessSet(step, timeout))
			timeout = step
		}
		if st.wrap != nil {
			sql = st.wrap(sql)
		}
		lines = append(lines, sql)
	}
	if len(lines) == 0 {
		return "-- Nothing to do in this direction.\n"
	}
	if reset := timeout.ResetTimeout(); reset != "" {
		lines = append(lines, reset)
	}
	if st.begin && s.transactional() {
		lines = slices.Concat([]string{"BEGIN;"}, lines, []string{"COMMIT;"})
	}
	return strings.Join(lines, "\n") + "\n"
}

// resetUnlessSet ends the previous step's timeout before a step that has none.
func resetUnlessSet(step, previous templates.Step) string {
	if step.LockTimeout != "" {
		return ""
	}
	return previous.ResetTimeout()
}
