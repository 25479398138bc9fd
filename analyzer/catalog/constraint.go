package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// Constraint returns the named constraint, or nil.
func (t *Table) Constraint(name string) *Constraint {
	return first(t.Constraints, func(c *Constraint) bool { return c.Name == name })
}

func (c *Constraint) identify() Dependent { return Dependent{string(c.Kind), c.Name, c.Table} }

func (c *Constraint) remove(r *replay) {
	r.moveConstraint(c, Name{})
	if c.domain != nil {
		c.domain.Checks = without(c.domain.Checks, c)
		return
	}
	c.Table.Constraints = without(c.Table.Constraints, c)
	if c.Index != nil {
		r.drop(c.Index)
	}
	if c.Kind == PrimaryKey {
		c.Table.fitSplit(nil)
	}
	for _, child := range c.Table.children() {
		for _, copied := range child.Constraints {
			switch {
			case copied.Parent != c:
			case c.Kind == ForeignKey:
				r.drop(copied)
			default:
				copied.Parent = nil
			}
		}
	}
}

func (c *Constraint) fullName() Name {
	if c.domain != nil {
		return Name{c.domain.Name.Schema, c.Name}
	}
	return Name{c.Table.Name.Schema, c.Name}
}

func (r *replay) enlist(constraint *Constraint) {
	r.number(constraint)
	r.constraints[constraint.fullName()] = append(r.constraints[constraint.fullName()], constraint)
	if constraint.domain != nil {
		constraint.domain.Checks = append(constraint.domain.Checks, constraint)
	} else {
		constraint.Table.Constraints = append(constraint.Table.Constraints, constraint)
	}
}

func (r *replay) setConstraintName(constraint *Constraint, name string) {
	r.moveConstraint(constraint, Name{constraint.fullName().Schema, name})
	constraint.Name = name
}

// moveConstraint files a constraint under the name that it is about to have, or under none.
func (r *replay) moveConstraint(constraint *Constraint, to Name) {
	from := constraint.fullName()
	if r.constraints[from] = without(r.constraints[from], constraint); to != (Name{}) {
		r.constraints[to] = append(r.constraints[to], constraint)
	}
}

// declared is a constraint as a statement gives it, with a column's name and trailing attributes filled in.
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
			last.deferrable = last.deferrable || last.initiallyDeferred || constraint.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE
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

func (t *Table) requireFreeConstraintName(name string) {
	if t.Constraint(name) != nil {
		fail(duplicateObject, "constraint %q for relation %q already exists", name, t.Name.String())
	}
}

func (r *replay) addCheck(table *Table, d declared, only bool) *Constraint {
	if existing := table.Constraint(d.Conname); existing != nil && existing.Kind == Check && !existing.local {
		existing.local = table.PartitionOf == nil
		return existing
	}
	table.requireFreeConstraintName(d.Conname)
	check := &Constraint{
		Name: d.Conname, Kind: Check, Table: table, NoInherit: d.IsNoInherit,
		NotValid: d.SkipValidation || r.clauses(d.Constraint).NotEnforced, NotEnforced: r.clauses(d.Constraint).NotEnforced,
	}
	check.local = true
	r.bindCheck(check, d.RawExpr)
	if check.Name == "" {
		var column []string
		if len(check.Columns) == 1 {
			column = check.Columns
		}
		check.Name = chooseName(table.Name, column, "check", r.constraintExists)
	}
	r.enlist(check)
	if !only && !check.NoInherit {
		r.passCheckDown(check)
	}
	return check
}

func (r *replay) bindCheck(check *Constraint, node *pg.Node) {
	// Until it is bound whole, the check must not count as a user of anything.
	check.dropped = true
	b := binder{replay: r, by: check, strict: true}
	check.Check = b.expression(node, check.Table)
	check.Columns, check.dropped = b.columns, false
	useColumns(check, check.Table, check.Columns)
}

func (r *replay) copyCheck(table *Table, original *Constraint) *Constraint {
	check := &Constraint{
		Name: original.Name, Kind: Check, Table: table,
		NoInherit: original.NoInherit, NotValid: original.NotValid, NotEnforced: original.NotEnforced,
	}
	r.bindCheck(check, original.Check.Node)
	r.enlist(check)
	return check
}

func (r *replay) passCheckDown(check *Constraint) {
	for _, child := range check.Table.children() {
		copied := child.Constraint(check.Name)
		if copied == nil {
			copied = r.copyCheck(child, check)
			r.passCheckDown(copied)
		}
		copied.Parent, copied.local = check, copied.local && child.PartitionOf == nil
		copied.inherited++
	}
}

func (t *Table) constraint(name string) *Constraint {
	constraint := t.Constraint(name)
	if constraint == nil {
		fail(undefinedObject, "constraint %q of relation %q does not exist", name, t.Name.String())
	}
	return constraint
}

// withCopies returns the constraint and the copies of it on partitions and heirs.
func (c *Constraint) withCopies() []*Constraint {
	all := []*Constraint{c}
	for _, child := range c.Table.children() {
		for _, copied := range child.Constraints {
			if copied.Parent == c || c.Kind == Check && !c.NoInherit && copied.Name == c.Name {
				all = append(all, copied.withCopies()...)
			}
		}
	}
	return all
}

func (r *replay) dropConstraint(table *Table, command *pg.AlterTableCmd, only bool) {
	name := command.Name
	if table.Constraint(name) == nil {
		if column := table.notNullNamed(name); column != nil && (r.Version >= 18 || !command.MissingOk) {
			for _, member := range table.familyUnless(only) {
				member.column(column.Name).NotNull = false
			}
			return
		}
		if r.forgetWaitingKey(table, name) || command.MissingOk {
			return
		}
	}
	constraint := table.constraint(name)
	if constraint.inherited > 0 || constraint.Kind != Check && constraint.Parent != nil {
		fail(invalidDefinition, "cannot drop inherited constraint %q of relation %q", name, table.Name.String())
	}
	going := []object{constraint}
	if constraint.Index != nil {
		going = append(going, constraint.Index)
	} else if constraint.Kind == Check && !constraint.NoInherit {
		going = releaseCopies(constraint, table, only, func(child *Table) *Constraint { return child.Constraint(name) })
	}
	r.dropAll(going, command.Behavior == pg.DropBehavior_DROP_CASCADE)
}

func (r *replay) validateConstraint(table *Table, name string) {
	if column := table.notNullNamed(name); column != nil {
		setNotNull(table, []string{column.Name}, false)
		return
	}
	for _, constraint := range table.constraint(name).withCopies() {
		constraint.NotValid = false
	}
}

func (r *replay) renameConstraint(table *Table, from, to string) {
	if column := table.notNullNamed(from); column != nil {
		column.notNullName = to
		return
	}
	constraint := table.constraint(from)
	table.requireFreeConstraintName(to)
	switch {
	case constraint.Index != nil:
		r.renameIndex(constraint.Index, to)
	case constraint.Kind == Check:
		for _, check := range constraint.withCopies() {
			r.setConstraintName(check, to)
		}
	default:
		r.setConstraintName(constraint, to)
	}
}
