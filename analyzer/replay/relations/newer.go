package relations

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

func liftedClauses(s *session.Session, constraint *pg.Constraint) sqltext.ConstraintClauses {
	return s.Statement.Lifted.Constraints[constraint]
}

func isTemporal(s *session.Session, constraint *pg.Constraint) bool {
	return liftedClauses(s, constraint).WithoutOverlaps || liftedClauses(s, constraint).Period
}

// addNotNulls applies the NOT NULLs that are written as table constraints.
func addNotNulls(table *catalog.Table, constraints []declared, only bool) {
	for _, d := range ofKind(constraints, pg.ConstrType_CONSTR_NOTNULL) {
		if len(d.Keys) == 0 {
			continue
		}
		column := requireColumn(table, d.columns[0])
		// Until it is validated, old rows may hold nulls.
		if column.NotNullName = d.Conname; !d.SkipValidation {
			setNotNull(table, d.columns, only || d.IsNoInherit)
		} else if d.Conname == "" {
			column.NotNullName = notNullConstraint(column)
		}
	}
}

func notNullConstraint(c *catalog.Column) string {
	if c.NotNullName == "" {
		return catalog.ImplicitName(c.Table.Name.Name, []string{c.Name}, "not_null")
	}
	return c.NotNullName
}

// notNullNamed returns the column whose NOT NULL has this name, or nil.
func notNullNamed(t *catalog.Table, name string) *catalog.Column {
	if t.Constraint(name) != nil {
		return nil
	}
	return lists.First(t.Columns, func(c *catalog.Column) bool {
		return (c.NotNull || c.NotNullName != "") && notNullConstraint(c) == name
	})
}

func alterConstraint(s *session.Session, table *catalog.Table, command *pg.AlterTableCmd) {
	change, clauses := command.Def.GetConstraint(), s.Statement.Lifted.Commands[command]
	if notNullNamed(table, change.Conname) != nil {
		return
	}
	for _, constraint := range requireConstraint(table, change.Conname).WithCopies() {
		if !clauses.KeepsTiming {
			constraint.Deferrable, constraint.InitiallyDeferred = change.Deferrable, change.Initdeferred
		}
		if clauses.Enforced || clauses.NotEnforced {
			constraint.NotEnforced, constraint.NotValid = clauses.NotEnforced, clauses.NotEnforced
		}
	}
}
