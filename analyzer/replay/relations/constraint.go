package relations

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

// declared is a constraint as written in a statement. For a column constraint, the column and DEFERRABLE are filled in.
type declared struct {
	*pg.Constraint
	columns                       []string
	deferrable, initiallyDeferred bool
}

func tableConstraint(node *pg.Constraint) declared {
	return declared{node, tree.Words(slices.Concat(node.Keys, node.FkAttrs)), node.Deferrable, node.Initdeferred}
}

func columnConstraints(definition *pg.ColumnDef) []declared {
	var constraints []declared
	for _, node := range definition.Constraints {
		constraint := node.GetConstraint()
		if constraint.Contype < pg.ConstrType_CONSTR_ATTR_DEFERRABLE {
			constraints = append(constraints, declared{Constraint: constraint, columns: []string{definition.Colname}})
		} else if len(constraints) > 0 {
			last := &constraints[len(constraints)-1]
			last.initiallyDeferred = last.initiallyDeferred || constraint.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
			last.deferrable = last.deferrable || last.initiallyDeferred ||
				constraint.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE
		}
	}
	return constraints
}

func ofKind(constraints []declared, kinds ...pg.ConstrType) []declared {
	var matching []declared
	for _, constraint := range constraints {
		if slices.Contains(kinds, constraint.Contype) {
			matching = append(matching, constraint)
		}
	}
	return matching
}

func requireFreeConstraintName(t *catalog.Table, name string) {
	if t.Constraint(name) != nil {
		session.Fail(session.DuplicateObject, "constraint %q for relation %q already exists", name, t.Name)
	}
}

func addCheck(s *session.Session, table *catalog.Table, d declared, only bool) *catalog.Constraint {
	if existing := table.Constraint(d.Conname); existing != nil && existing.Kind == catalog.Check && !existing.Local {
		existing.Local = table.PartitionOf == nil
		return existing
	}
	requireFreeConstraintName(table, d.Conname)
	check := &catalog.Constraint{
		Name: d.Conname, Kind: catalog.Check, Table: table, NoInherit: d.IsNoInherit,
		NotEnforced: liftedClauses(s, d.Constraint).NotEnforced,
	}
	check.Local, check.NotValid = true, d.SkipValidation || check.NotEnforced
	bindCheck(s, check, d.RawExpr)
	if check.Name == "" {
		var column []string
		if len(check.Columns) == 1 {
			column = check.Columns
		}
		check.Name = ChooseName(table.Name, column, "check", s.ConstraintExists)
	}
	s.Add(check)
	if !only && !check.NoInherit {
		copyCheckToChildren(s, check)
	}
	return check
}

func bindCheck(s *session.Session, check *catalog.Constraint, node *pg.Node) {
	// The check counts as dropped until it is bound, so that a failure leaves no dependencies behind.
	check.Dropped = true
	b := bind.Binder{Session: s, By: check, Strict: true}
	check.Check = b.Expression(node, check.Table)
	check.Columns, check.Dropped = b.Columns, false
	catalog.UseColumns(check, check.Table, check.Columns)
}

func copyCheck(s *session.Session, table *catalog.Table, original *catalog.Constraint) *catalog.Constraint {
	check := &catalog.Constraint{
		Name: original.Name, Kind: catalog.Check, Table: table,
		NoInherit: original.NoInherit, NotValid: original.NotValid, NotEnforced: original.NotEnforced,
	}
	bindCheck(s, check, original.Check.Node)
	s.Add(check)
	return check
}

func copyCheckToChildren(s *session.Session, check *catalog.Constraint) {
	for _, child := range check.Table.Children() {
		copied := child.Constraint(check.Name)
		if copied == nil {
			copied = copyCheck(s, child, check)
			copyCheckToChildren(s, copied)
		}
		copied.Parent, copied.Local = check, copied.Local && child.PartitionOf == nil
		copied.ParentCount++
	}
}

func requireConstraint(t *catalog.Table, name string) *catalog.Constraint {
	constraint := t.Constraint(name)
	if constraint == nil {
		session.Fail(session.UndefinedObject, "constraint %q of relation %q does not exist", name, t.Name)
	}
	return constraint
}

func dropConstraint(s *session.Session, table *catalog.Table, command *pg.AlterTableCmd, only bool) {
	name := command.Name
	if table.Constraint(name) == nil {
		if column := notNullNamed(table, name); column != nil && (s.Version >= 18 || !command.MissingOk) {
			for _, member := range table.FamilyUnless(only) {
				requireColumn(member, column.Name).NotNull = false
			}
			return
		}
		if forgetWaitingKey(s, table, name) || command.MissingOk {
			return
		}
	}
	constraint := requireConstraint(table, name)
	if constraint.ParentCount > 0 || constraint.Kind != catalog.Check && constraint.Parent != nil {
		session.Fail(session.InvalidDefinition, "cannot drop inherited constraint %q of relation %q", name, table.Name)
	}
	dropping := []catalog.Object{constraint}
	if constraint.Index != nil {
		dropping = append(dropping, constraint.Index)
	} else if constraint.Kind == catalog.Check && !constraint.NoInherit {
		dropping = withDroppedCopies(constraint, table, only,
			func(child *catalog.Table) *catalog.Constraint { return child.Constraint(name) })
	}
	s.DropAll(dropping, command.Behavior == pg.DropBehavior_DROP_CASCADE)
}

func validateConstraint(table *catalog.Table, name string) {
	if column := notNullNamed(table, name); column != nil {
		setNotNull(table, []string{column.Name}, false)
		return
	}
	for _, constraint := range requireConstraint(table, name).WithCopies() {
		constraint.NotValid = false
	}
}

func renameConstraint(s *session.Session, table *catalog.Table, from, to string) {
	if column := notNullNamed(table, from); column != nil {
		column.NotNullName = to
		return
	}
	constraint := requireConstraint(table, from)
	requireFreeConstraintName(table, to)
	switch {
	case constraint.Index != nil:
		s.MoveIfFree(constraint.Index, constraint.Index.Table.Name.Sibling(to))
	case constraint.Kind == catalog.Check:
		for _, check := range constraint.WithCopies() {
			s.Rename(check, to)
		}
	default:
		s.Rename(constraint, to)
	}
}
