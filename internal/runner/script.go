package runner

import (
	"slices"
	"strings"

	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// script is one migration: a single transaction, or statements that run outside one.
type script struct {
	pack.Migration
	version string
	// flywayUndo is set when the folder has undo files, which only Flyway's paid editions run.
	flywayUndo bool
	// splits is Runner.splits. Without it, a statement outside a transaction needs a file of its own.
	splits bool
}

// style is how a runner needs the up or down section of a migration written.
type style struct {
	// begin is set where the runner opens no transaction block itself.
	begin bool
	// block makes the transaction one DO block, where that is possible.
	block bool
	// wrap protects a step from the runner's statement splitter.
	wrap func(sql string) string
}

func (s script) stem() string {
	return s.version + "_" + s.Name
}

// comment is the header, followed by a blank line.
func (s script) comment(more ...string) string {
	return commented(slices.Concat(s.Header, more)) + "\n\n"
}

func commented(lines []string) string {
	return strings.Join(lists.Map(lines, func(line string) string { return strings.TrimRight("-- "+line, " ") }), "\n")
}

func (s script) up(st style) string { return s.half(st, s.Up()) }

func (s script) down(st style) string { return s.half(st, s.Down()) }

// downFile is the down half as a file of its own.
func (s script) downFile(st style) string {
	return "-- Undoes " + s.stem() + ".\n\n" + s.down(st)
}

func (s script) half(st style, statements []pack.Statement) string {
	var lines []string
	for _, statement := range statements {
		if statement.SetsTimeout && !s.Transactional() && !s.splits {
			continue
		}
		if statement.Comment != nil {
			lines = append(lines, "", commented(statement.Comment))
		}
		if st.wrap != nil {
			statement.SQL = st.wrap(statement.SQL)
		}
		lines = append(lines, statement.SQL)
	}
	if len(lines) == 0 {
		return "-- Nothing to do in this direction.\n"
	}
	if st.begin && s.Transactional() && !s.Shared {
		if st.block {
			if block, ok := asBlock(strings.Join(lines, "\n")); ok {
				return block + "\n"
			}
		}
		lines = slices.Concat([]string{"BEGIN;"}, lines, []string{"COMMIT;"})
	}
	return strings.Join(lines, "\n") + "\n"
}
