package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
)

// This file reads the PostgreSQL 17 and 18 clauses that source lifts out of a statement.

func (r *replay) clauses(constraint *pg.Constraint) sqltext.ConstraintClauses {
	return r.statement.Lifted.Constraints[constraint]
}

func (r *replay) isTemporal(constraint *pg.Constraint) bool {
	return r.clauses(constraint).WithoutOverlaps || r.clauses(constraint).Period
}

// addNotNulls applies the NOT NULLs that are written as table constraints.
func (r *replay) addNotNulls(table *Table, constraints []declared, only bool) {
	for _, d := range ofKind(constraints, pg.ConstrType_CONSTR_NOTNULL) {
		if len(d.Keys) == 0 {
			continue
		}
		column := table.column(d.columns[0])
		// Until it is validated, old rows may hold nulls.
		if column.notNullName = d.Conname; !d.SkipValidation {
			setNotNull(table, d.columns, only || d.IsNoInherit)
		} else if d.Conname == "" {
			column.notNullName = column.notNullConstraint()
		}
	}
}

func (c *Column) notNullConstraint() string {
	if c.notNullName == "" {
		return implicitName(c.table.Name.Name, []string{c.Name}, "not_null")
	}
	return c.notNullName
}

// notNullNamed returns the column whose NOT NULL has this name, or nil.
func (t *Table) notNullNamed(name string) *Column {
	if t.Constraint(name) != nil {
		return nil
	}
	return first(t.Columns, func(c *Column) bool { return (c.NotNull || c.notNullName != "") && c.notNullConstraint() == name })
}

func (r *replay) alterConstraint(table *Table, command *pg.AlterTableCmd) {
	change, clauses := command.Def.GetConstraint(), r.statement.Lifted.Commands[command]
	if table.notNullNamed(change.Conname) != nil {
		return
	}
	for _, constraint := range table.constraint(change.Conname).withCopies() {
		if !clauses.KeepsTiming {
			constraint.Deferrable, constraint.InitiallyDeferred = change.Deferrable, change.Initdeferred
		}
		if clauses.Enforced || clauses.NotEnforced {
			constraint.NotEnforced, constraint.NotValid = clauses.NotEnforced, clauses.NotEnforced
		}
	}
}
