package relations

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

func serialBase(definition *pg.ColumnDef) string {
	if name := catalog.DottedName(definition.TypeName.GetNames()).BuiltIn(); name.Schema == "" {
		return serialTypes[name.Name]
	}
	return ""
}

func newColumn(s *session.Session, table *catalog.Table, definition *pg.ColumnDef) *catalog.Column {
	if definition.TypeName == nil {
		session.Fail(session.UndefinedColumn, "column %q does not exist", definition.Colname)
	}
	column := &catalog.Column{
		Name: definition.Colname, Type: s.Lookup().TypeOf(definition.TypeName),
		Collation: CollationOf(definition.CollClause),
		Storage:   notDefault(definition.StorageName), Compression: notDefault(definition.Compression),
		Options: catalog.WithOptions(nil, definition.Fdwoptions),
	}
	if base := serialBase(definition); base != "" {
		column.Type = *catalog.BuiltIn(base)
	}
	return table.AppendColumn(column)
}

func CollationOf(clause *pg.CollateClause) string {
	if collation := catalog.OptionalSQL(clause.GetCollname()); collation != `"default"` {
		return collation
	}
	return ""
}

func notDefault(setting string) string {
	if setting == "default" {
		return ""
	}
	return setting
}

func copyColumn(table *catalog.Table, original *catalog.Column) *catalog.Column {
	return table.AppendColumn(&catalog.Column{
		Name: original.Name, Type: original.Type, NotNull: original.NotNull, Collation: original.Collation,
	})
}

// setColumnProperties applies a column definition's default, NOT NULL, identity and generation expression.
func setColumnProperties(s *session.Session, column *catalog.Column, definition *pg.ColumnDef) {
	if serialBase(definition) != "" {
		column.NotNull = true
		column.Default = &catalog.Expr{Node: nextValue(createColumnSequence(s, column, nil))}
		binder := &bind.Binder{Session: s, By: &column.DefaultObject}
		binder.RelationLiteral(column.Default.Node.GetFuncCall().Args[0].GetTypeCast().Arg)
	}
	for _, node := range definition.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull, column.NotNullName = true, constraint.Conname
		case pg.ConstrType_CONSTR_DEFAULT:
			setDefault(s, column, constraint.RawExpr)
		case pg.ConstrType_CONSTR_IDENTITY:
			addIdentity(s, column, constraint)
		case pg.ConstrType_CONSTR_GENERATED:
			column.Generated = &catalog.Expr{Node: constraint.RawExpr}
			column.Virtual = liftedClauses(s, constraint).Virtual
		}
	}
}

func setDefault(s *session.Session, column *catalog.Column, node *pg.Node) {
	column.DefaultObject.ForgetUses()
	if node.GetAConst().GetIsnull() && column.Type.Defined == nil {
		node = nil
	}
	column.Default = bind.Expression(s, node, &column.DefaultObject, nil)
}

func bindGenerated(s *session.Session, column *catalog.Column, node *pg.Node) {
	if node != nil {
		column.Generated = bind.Expression(s, node, column, column.Table)
	}
}

// redefine updates a column's dependencies after its type or generation expression has changed.
func redefine(s *session.Session, column *catalog.Column) {
	column.ForgetUses()
	column.Type.HeldBy(column)
	bindGenerated(s, column, column.Generated.Tree())
}

func identityKind(code string) string {
	if code == "a" {
		return "always"
	}
	return "by default"
}

func addIdentity(s *session.Session, column *catalog.Column, constraint *pg.Constraint) {
	column.Identity, column.NotNull = identityKind(constraint.GeneratedWhen), true
	createColumnSequence(s, column, constraint.Options)
}

func requireColumn(t *catalog.Table, name string) *catalog.Column {
	column := t.Column(name)
	if column == nil {
		session.Fail(session.UndefinedColumn, "column %q of relation %q does not exist", name, t.Name)
	}
	return column
}

func requireColumns(t *catalog.Table, names []string) {
	for _, name := range names {
		if !t.ColumnsUnknown {
			requireColumn(t, name)
		}
	}
}

// addColumn replays ADD COLUMN. It returns the column's constraints, which the caller adds later.
func addColumn(s *session.Session, table *catalog.Table, definition *pg.ColumnDef, ifNotExists bool) []declared {
	if table.Column(definition.Colname) != nil {
		if !ifNotExists {
			session.Fail(session.DuplicateColumn, "column %q of relation %q already exists",
				definition.Colname, table.Name)
		}
		return nil
	}
	column := newColumn(s, table, definition)
	column.Local = true
	setColumnProperties(s, column, definition)
	bindGenerated(s, column, column.Generated.Tree())
	copyColumnToChildren(s, column)
	return columnConstraints(definition)
}

func copyColumnToChildren(s *session.Session, column *catalog.Column) {
	for _, child := range column.Table.Children() {
		if existing := child.Column(column.Name); existing != nil {
			existing.ParentCount++
			continue
		}
		copied := inheritColumn(s, child, column)
		bindGenerated(s, copied, copied.Generated.Tree())
		copyColumnToChildren(s, copied)
	}
}

func dropColumn(s *session.Session, table *catalog.Table, name string, only, cascade bool) {
	column := requireColumn(table, name)
	if column.ParentCount > 0 {
		session.Fail(session.InvalidDefinition, "cannot drop inherited column %q", name)
	}
	s.DropAll(withDroppedCopies(column, table, only,
		func(child *catalog.Table) *catalog.Column { return child.Column(name) }), cascade)
}

func RenameColumn(s *session.Session, table *catalog.Table, from, to string) {
	if table.ColumnsUnknown && table.Column(from) == nil {
		return
	}
	requireColumn(table, from)
	if table.Column(to) != nil {
		session.Fail(session.DuplicateColumn, "column %q of relation %q already exists", to, table.Name)
	}
	for _, member := range table.Family() {
		if column := member.Column(from); column != nil {
			column.Name = to
			column.Renamed()
			member.Grants = catalog.RenameInGrants(member.Grants, from, to)
			nameOutputs(member)
		}
	}
}

func changeType(s *session.Session, column *catalog.Column, definition *pg.ColumnDef) {
	column.Type, column.Collation = s.Lookup().TypeOf(definition.TypeName), CollationOf(definition.CollClause)
	column.Storage, column.Compression = "", ""
	redefine(s, column)
	if column.Identity != "" && column.Sequence != nil {
		column.Sequence.Options = catalog.WithOption(column.Sequence.Options,
			catalog.Option{Name: "as", Value: column.Type.SQL})
	}
	rebuildIndexes(s, column)
}

// alterColumn runs an ALTER COLUMN command on one table, without its children.
func alterColumn(s *session.Session, column *catalog.Column, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_ColumnDefault:
		if s.Statement.Lifted.Commands[command].SetExpression {
			column.Generated = &catalog.Expr{Node: command.Def}
			redefine(s, column)
		} else {
			setDefault(s, column, command.Def)
		}
	case pg.AlterTableType_AT_SetNotNull:
		column.NotNull = true
	case pg.AlterTableType_AT_DropNotNull:
		column.NotNull, column.NotNullName = false, ""
	case pg.AlterTableType_AT_AlterColumnType:
		changeType(s, column, command.Def.GetColumnDef())
	case pg.AlterTableType_AT_DropExpression:
		column.Generated, column.Virtual = nil, false
		redefine(s, column)
	case pg.AlterTableType_AT_SetStatistics:
		if column.StatisticsTarget = tree.Constant(command.Def); column.StatisticsTarget == "-1" {
			column.StatisticsTarget = ""
		}
	case pg.AlterTableType_AT_SetStorage:
		column.Storage = notDefault(tree.Word(command.Def))
	case pg.AlterTableType_AT_SetCompression:
		column.Compression = notDefault(tree.Word(command.Def))
	case pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_AlterColumnGenericOptions:
		column.Options = catalog.WithOptions(column.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetOptions:
		column.Options = catalog.WithoutOptions(column.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_AddIdentity:
		addIdentity(s, column, command.Def.GetConstraint())
	case pg.AlterTableType_AT_SetIdentity:
		setIdentity(s, column, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_DropIdentity:
		if column.Identity != "" && column.Sequence != nil {
			s.Drop(column.Sequence)
		}
		column.Identity = ""
	}
}

func setIdentity(s *session.Session, column *catalog.Column, options []*pg.Node) {
	if generated := tree.Option(options, "generated"); generated != nil {
		column.Identity = identityKind(string(generated.Arg.GetInteger().GetIval()))
	}
	if column.Sequence != nil {
		setSequenceOptions(s, column.Sequence, options)
	}
}

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8",
	"serial8": "int8",
}
