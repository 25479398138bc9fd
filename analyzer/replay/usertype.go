package replay

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

func newType(s *session.Session, name catalog.Name, kind string) *catalog.UserType {
	name = s.Qualify(name)
	s.ClaimType(name)
	userType := &catalog.UserType{Name: name, Kind: kind}
	s.Create(userType)
	return userType
}

func requireType(s *session.Session, name catalog.Name) *catalog.UserType {
	userType := s.Lookup().Type(name)
	if userType == nil {
		session.Fail(session.UndefinedObject, "type %q does not exist", name.Written())
	}
	return userType
}

func createEnum(s *session.Session, statement *pg.CreateEnumStmt) {
	newType(s, catalog.DottedName(statement.TypeName), catalog.EnumType).Labels = tree.Words(statement.Vals)
}

func alterEnum(s *session.Session, statement *pg.AlterEnumStmt) {
	enum := requireType(s, catalog.DottedName(statement.TypeName))
	if slices.Contains(enum.Labels, statement.NewVal) {
		if !statement.SkipIfNewValExists {
			session.Fail(session.DuplicateObject, "enum label %q already exists", statement.NewVal)
		}
		return
	}
	anchor := statement.OldVal + statement.NewValNeighbor
	at := slices.Index(enum.Labels, anchor)
	switch {
	case anchor == "":
		enum.Labels = append(enum.Labels, statement.NewVal)
	case at < 0:
		session.Fail(session.UndefinedObject, "%q is not a label of %q", anchor, enum.Name)
	case statement.OldVal != "":
		enum.Labels[at] = statement.NewVal
		relabel(enum, statement.OldVal, statement.NewVal)
	case statement.NewValIsAfter:
		enum.Labels = slices.Insert(enum.Labels, at+1, statement.NewVal)
	default:
		enum.Labels = slices.Insert(enum.Labels, at, statement.NewVal)
	}
}

// relabel updates the stored constants of a renamed enum label: those that are cast to the
// enum, that are the default of a column of that type, or that are compared with such a column.
func relabel(enum *catalog.UserType, from, to string) {
	for _, user := range enum.Users() {
		column, ok := user.(*catalog.Column)
		if ok && tree.Constant(column.Default.Tree()) == from && column.Default.Node.GetAConst() != nil {
			column.Default = &catalog.Expr{Node: pg.MakeAConstStrNode(to, 0)}
		}
	}
	for _, label := range enum.LabelUses {
		if label.Sval == from {
			label.Sval = to
		}
	}
}

func createDomain(s *session.Session, statement *pg.CreateDomainStmt) {
	underlying := s.Lookup().TypeOf(statement.TypeName)
	domain := newType(s, catalog.DottedName(statement.Domainname), catalog.DomainType)
	domain.Underlying, domain.Collation = underlying, relations.CollationOf(statement.CollClause)
	domain.Underlying.HeldBy(domain)
	for _, node := range statement.Constraints {
		constrainDomain(s, domain, node.GetConstraint())
	}
}

func constrainDomain(s *session.Session, domain *catalog.UserType, node *pg.Constraint) {
	switch node.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		domain.NotNull = true
	case pg.ConstrType_CONSTR_DEFAULT:
		domain.Default = bind.Expression(s, node.RawExpr, domain, nil)
	case pg.ConstrType_CONSTR_CHECK:
		check := &catalog.Constraint{
			Name: node.Conname, Kind: catalog.Check, NotValid: node.SkipValidation, Domain: domain,
		}
		if check.Name == "" {
			check.Name = relations.ChooseName(domain.Name, nil, "check", s.ConstraintExists)
		} else if domain.Check(check.Name) != nil {
			session.Fail(session.DuplicateObject, "constraint %q for domain %q already exists", check.Name, domain.Name)
		}
		check.Check = bind.Expression(s, node.RawExpr, check, nil)
		s.Add(check)
	}
}

func alterDomain(s *session.Session, statement *pg.AlterDomainStmt) {
	domain := requireType(s, catalog.DottedName(statement.TypeName))
	check := domain.Check(statement.Name)
	if statement.Name != "" && check == nil {
		if !statement.MissingOk {
			session.Fail(session.UndefinedObject, "constraint %q of domain %q does not exist", statement.Name,
				domain.Name)
		}
		return
	}
	switch statement.Subtype {
	case "T":
		domain.ForgetUses()
		domain.Underlying.HeldBy(domain)
		domain.Default = bind.Expression(s, statement.Def, domain, nil)
	case "O", "N":
		domain.NotNull = statement.Subtype == "O"
	case "C":
		constrainDomain(s, domain, statement.Def.GetConstraint())
	case "X":
		s.Drop(check)
	case "V":
		check.NotValid = false
	}
}

func createComposite(s *session.Session, statement *pg.CompositeTypeStmt) {
	composite := newType(s, catalog.RelationName(statement.Typevar), catalog.CompositeType)
	for _, node := range statement.Coldeflist {
		addField(s, composite, node.GetColumnDef())
	}
}

func addField(s *session.Session, composite *catalog.UserType, definition *pg.ColumnDef) {
	field := &catalog.Column{Name: definition.Colname, Composite: composite}
	setFieldType(s, field, definition)
	composite.Fields = append(composite.Fields, field)
}

func setFieldType(s *session.Session, field *catalog.Column, definition *pg.ColumnDef) {
	field.ForgetUses()
	field.Type, field.Collation = s.Lookup().TypeOf(definition.TypeName), relations.CollationOf(definition.CollClause)
	field.Type.HeldBy(field)
}

func alterComposite(s *session.Session, composite *catalog.UserType, commands []*pg.Node) {
	for _, node := range commands {
		command := node.GetAlterTableCmd()
		field := composite.Field(command.Name)
		switch {
		case command.Subtype == pg.AlterTableType_AT_AddColumn:
			addField(s, composite, command.Def.GetColumnDef())
		case field == nil && !command.MissingOk:
			session.Fail(session.UndefinedColumn, "type %q has no attribute %q", composite.Name, command.Name)
		case field == nil:
		case command.Subtype == pg.AlterTableType_AT_DropColumn:
			s.Drop(field)
		default:
			setFieldType(s, field, command.Def.GetColumnDef())
		}
	}
	for _, table := range composite.TypedTables {
		if !table.Dropped {
			relations.AlterTable(s, table, lists.Map(commands, (*pg.Node).GetAlterTableCmd), false)
		}
	}
}

func renameField(s *session.Session, composite *catalog.UserType, from, to string) {
	if field := composite.Field(from); field != nil {
		field.Name = to
	}
	for _, table := range composite.TypedTables {
		if !table.Dropped {
			relations.RenameColumn(s, table, from, to)
		}
	}
}

func createRange(s *session.Session, statement *pg.CreateRangeStmt) {
	ranged := newType(s, catalog.DottedName(statement.TypeName), catalog.RangeType)
	for _, node := range statement.Params {
		option := node.GetDefElem()
		value := catalog.OptionalSQL(slices.Concat(option.Arg.GetTypeName().GetNames(),
			option.Arg.GetList().GetItems()))
		if option.Defname == "subtype" && option.Arg.GetTypeName() != nil {
			subtype := s.Lookup().TypeOf(option.Arg.GetTypeName())
			subtype.HeldBy(ranged)
			value = subtype.SQL
		} else if value == "" {
			value = catalog.OptionalSQL([]*pg.Node{option.Arg})
		}
		ranged.Options = append(ranged.Options, catalog.Option{Name: option.Defname, Value: value})
	}
}
