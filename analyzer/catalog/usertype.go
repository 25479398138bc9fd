package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

const (
	enumType      = "enum"
	domainType    = "domain"
	compositeType = "composite"
	rangeType     = "range"
)

func (t *UserType) identify() Dependent { return Dependent{Kind: "type", Name: t.Name.String()} }

func (t *UserType) remove(r *replay) {
	dropEach(r, t.Checks)
	delete(r.types, t.Name)
}

func (r *replay) newType(name Name, kind string) *UserType {
	name = r.place(name)
	if r.types[name] != nil || r.tables[name] != nil {
		fail(duplicateObject, "type %q already exists", name.String())
	}
	userType := &UserType{Name: name, Kind: kind, Owner: r.role}
	r.types[name] = userType
	r.number(userType)
	return userType
}

func (r *replay) userType(name Name) *UserType {
	userType := lookUp(r, r.types, name)
	if userType == nil {
		fail(undefinedObject, "type %q does not exist", name.written())
	}
	return userType
}

func (r *replay) moveType(userType *UserType, to Name) {
	if r.types[to] != nil || r.tables[to] != nil {
		fail(duplicateObject, "type %q already exists", to.String())
	}
	delete(r.types, userType.Name)
	r.moveConstraints(userType.Checks, to.Schema)
	userType.Name, r.types[to] = to, userType
	userType.renamed()
}

func (r *replay) createEnum(statement *pg.CreateEnumStmt) {
	r.newType(dotted(statement.TypeName), enumType).Labels = tree.Words(statement.Vals)
}

func (r *replay) alterEnum(statement *pg.AlterEnumStmt) {
	enum := r.userType(dotted(statement.TypeName))
	if slices.Contains(enum.Labels, statement.NewVal) {
		if !statement.SkipIfNewValExists {
			fail(duplicateObject, "enum label %q already exists", statement.NewVal)
		}
		return
	}
	r.touch(nil)
	anchor := statement.OldVal + statement.NewValNeighbor
	at := slices.Index(enum.Labels, anchor)
	switch {
	case anchor == "":
		enum.Labels = append(enum.Labels, statement.NewVal)
	case at < 0:
		fail(undefinedObject, "%q is not a label of %q", anchor, enum.Name.String())
	case statement.OldVal != "":
		enum.Labels[at] = statement.NewVal
		r.relabel(enum, statement.OldVal, statement.NewVal)
	case statement.NewValIsAfter:
		enum.Labels = slices.Insert(enum.Labels, at+1, statement.NewVal)
	default:
		enum.Labels = slices.Insert(enum.Labels, at, statement.NewVal)
	}
}

// relabel rewrites the constants that stand for a renamed label: those cast to the enum, and
// bare ones that are the default of a column of it or are compared with one.
func (r *replay) relabel(enum *UserType, from, to string) {
	for _, user := range enum.users() {
		if column, ok := user.(*Column); ok && tree.Constant(column.Default.node()) == from && column.Default.Node.GetAConst() != nil {
			column.Default = &Expr{pg.MakeAConstStrNode(to, 0)}
		}
	}
	for _, label := range enum.labelUses {
		if label.Sval == from {
			label.Sval = to
		}
	}
}

func (r *replay) createDomain(statement *pg.CreateDomainStmt) {
	underlying := r.resolveType(statement.TypeName)
	domain := r.newType(dotted(statement.Domainname), domainType)
	domain.Underlying, domain.Collation = underlying, collationOf(statement.CollClause)
	domain.Underlying.heldBy(domain)
	for _, node := range statement.Constraints {
		r.constrainDomain(domain, node.GetConstraint())
	}
}

func (r *replay) constrainDomain(domain *UserType, node *pg.Constraint) {
	switch node.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		domain.NotNull = true
	case pg.ConstrType_CONSTR_DEFAULT:
		domain.Default = r.bind(node.RawExpr, domain, nil)
	case pg.ConstrType_CONSTR_CHECK:
		check := &Constraint{Name: node.Conname, Kind: Check, NotValid: node.SkipValidation, domain: domain}
		if check.Name == "" {
			check.Name = chooseName(domain.Name, nil, "check", r.constraintExists)
		} else if domain.check(check.Name) != nil {
			fail(duplicateObject, "constraint %q for domain %q already exists", check.Name, domain.Name.String())
		}
		check.Check = r.bind(node.RawExpr, check, nil)
		r.enlist(check)
	}
}

func (t *UserType) check(name string) *Constraint {
	return first(t.Checks, func(check *Constraint) bool { return check.Name == name })
}

func (r *replay) alterDomain(statement *pg.AlterDomainStmt) {
	domain := r.userType(dotted(statement.TypeName))
	check := domain.check(statement.Name)
	if statement.Name != "" && check == nil {
		if !statement.MissingOk {
			fail(undefinedObject, "constraint %q of domain %q does not exist", statement.Name, domain.Name.String())
		}
		return
	}
	switch statement.Subtype {
	case "T":
		domain.epoch++
		domain.Underlying.heldBy(domain)
		domain.Default = r.bind(statement.Def, domain, nil)
	case "O", "N":
		domain.NotNull = statement.Subtype == "O"
	case "C":
		r.constrainDomain(domain, statement.Def.GetConstraint())
	case "X":
		r.drop(check)
	case "V":
		check.NotValid = false
	}
}

// attribute is a composite type's field as an object of its own.
type attribute struct {
	*Column
	of *UserType
}

func (a attribute) identify() Dependent { return a.of.identify() }

func (a attribute) remove(*replay) { a.of.Fields = without(a.of.Fields, a.Column) }

func (r *replay) createComposite(statement *pg.CompositeTypeStmt) {
	composite := r.newType(relationName(statement.Typevar), compositeType)
	for _, node := range statement.Coldeflist {
		r.addField(composite, node.GetColumnDef())
	}
}

func (r *replay) addField(composite *UserType, definition *pg.ColumnDef) {
	field := &Column{Name: definition.Colname}
	r.setFieldType(attribute{field, composite}, definition)
	composite.Fields = append(composite.Fields, field)
}

func (r *replay) setFieldType(field attribute, definition *pg.ColumnDef) {
	field.epoch++
	field.Type, field.Collation = r.resolveType(definition.TypeName), collationOf(definition.CollClause)
	field.Type.heldBy(field)
}

func (t *UserType) field(name string) *Column {
	return first(t.Fields, func(field *Column) bool { return field.Name == name })
}

func (r *replay) alterComposite(composite *UserType, commands []*pg.Node) {
	for _, node := range commands {
		command := node.GetAlterTableCmd()
		field := composite.field(command.Name)
		switch {
		case command.Subtype == pg.AlterTableType_AT_AddColumn:
			r.addField(composite, command.Def.GetColumnDef())
		case field == nil && !command.MissingOk:
			fail(undefinedColumn, "type %q has no attribute %q", composite.Name.String(), command.Name)
		case field == nil:
		case command.Subtype == pg.AlterTableType_AT_DropColumn:
			r.drop(attribute{field, composite})
		default:
			r.setFieldType(attribute{field, composite}, command.Def.GetColumnDef())
		}
	}
	for _, table := range composite.typedTables {
		if !table.dropped {
			r.alterTable(table, tree.Map(commands, (*pg.Node).GetAlterTableCmd), false)
		}
	}
}

func (r *replay) renameField(composite *UserType, from, to string) {
	if field := composite.field(from); field != nil {
		field.Name = to
	}
	for _, table := range composite.typedTables {
		if !table.dropped {
			r.renameColumn(table, from, to)
		}
	}
}

func (r *replay) createRange(statement *pg.CreateRangeStmt) {
	ranged := r.newType(dotted(statement.TypeName), rangeType)
	for _, node := range statement.Params {
		option := node.GetDefElem()
		value := optionalSQL(slices.Concat(option.Arg.GetTypeName().GetNames(), option.Arg.GetList().GetItems()))
		if option.Defname == "subtype" && option.Arg.GetTypeName() != nil {
			subtype := r.resolveType(option.Arg.GetTypeName())
			subtype.heldBy(ranged)
			value = subtype.SQL
		} else if value == "" {
			value = optionalSQL([]*pg.Node{option.Arg})
		}
		ranged.Options = append(ranged.Options, Option{option.Defname, value})
	}
}
