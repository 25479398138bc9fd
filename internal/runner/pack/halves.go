package pack

import (
	"slices"

	"schemagen/templates"
)

// Statement is one half of a step, or a setting around those.
type Statement struct {
	// SQL holds several statements only in a transaction.
	SQL         string
	Comment     []string
	SetsTimeout bool
	// IsUp is set on the up half of a step.
	IsUp bool
	// Step is zero for a setting.
	Step Step
}

// Up lists what the migration runs.
func (m Migration) Up() []Statement {
	var statements []Statement
	for _, step := range m.Steps {
		statements = append(statements, Statement{SQL: step.Up, Comment: step.Comment, IsUp: true, Step: step})
	}
	return m.withTimeouts(statements)
}

// Down lists what undoes the migration.
func (m Migration) Down() []Statement {
	var statements []Statement
	for _, step := range slices.Backward(m.Steps) {
		statements = append(statements, Statement{SQL: step.Down, Step: step})
	}
	return m.withTimeouts(statements)
}

// withTimeouts sets each step's lock timeout before it, and leaves none behind for later migrations.
func (m Migration) withTimeouts(statements []Statement) []Statement {
	var all []Statement
	var current templates.Step
	add := func(sql string) {
		if sql != "" {
			all = append(all, Statement{SQL: sql, SetsTimeout: true})
		}
	}
	var comment []string
	for _, statement := range statements {
		if statement.Comment != nil {
			comment = statement.Comment
		}
		if statement.SQL == "" {
			continue
		}
		if step := statement.Step.Step; step.LockTimeout != current.LockTimeout {
			if add(step.SetTimeout()); step.LockTimeout == "" {
				add(current.ResetTimeout())
			}
			current = step
		}
		statement.Comment, comment = comment, nil
		all = append(all, statement)
	}
	if add(current.ResetTimeout()); m.Shared && current.LockTimeout != "" {
		add("SET LOCAL lock_timeout TO DEFAULT;")
	}
	return all
}
