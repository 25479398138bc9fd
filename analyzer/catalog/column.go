package catalog

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// Table returns the relation that the column belongs to; nil for a composite type's field.
func (c *Column) Table() *Table { return c.table }

func (c *Column) identify() Dependent { return Dependent{"column", c.Name, c.table} }

func (c *Column) remove(r *replay) {
	r.drop(&c.defaultLink)
	if c.Sequence != nil {
		r.drop(c.Sequence)
	}
	table := c.table
	if table.dropped {
		return
	}
	if table.Query != nil || table.partitionsBy(c.Name) {
		r.drop(table)
		return
	}
	table.Columns = without(table.Columns, c)
	table.Grants = renameInGrants(table.Grants, c.Name, "")
}

// columnDefault is a column's default as an object of its own.
type columnDefault struct {
	linked
	column *Column
}

func (d *columnDefault) identify() Dependent {
	return Dependent{"default", d.column.Name, d.column.table}
}

func (d *columnDefault) remove(*replay) {
	d.column.Default, d.dropped = nil, false
	d.epoch++
}

func (t *Table) appendColumn(column *Column) *Column {
	column.table, column.defaultLink.column = t, column
	column.Type.heldBy(column)
	t.Columns = append(t.Columns, column)
	return column
}

func serialBase(definition *pg.ColumnDef) string {
	if name := dotted(definition.TypeName.GetNames()).builtIn(); name.Schema == "" {
		return serialTypes[name.Name]
	}
	return ""
}

func (r *replay) newColumn(table *Table, definition *pg.ColumnDef) *Column {
	if definition.TypeName == nil {
		fail(undefinedColumn, "column %q does not exist", definition.Colname)
	}
	column := &Column{
		Name: definition.Colname, Type: r.resolveType(definition.TypeName), Collation: collationOf(definition.CollClause),
		Storage: notDefault(definition.StorageName), Compression: notDefault(definition.Compression),
		Options: withOptions(nil, definition.Fdwoptions),
	}
	if base := serialBase(definition); base != "" {
		column.Type = builtInType(base)
	}
	return table.appendColumn(column)
}

func collationOf(clause *pg.CollateClause) string {
	if collation := optionalSQL(clause.GetCollname()); collation != `"default"` {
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

func (r *replay) copyColumn(table *Table, original *Column) *Column {
	return table.appendColumn(&Column{
		Name: original.Name, Type: original.Type, NotNull: original.NotNull, Collation: original.Collation,
	})
}

// setColumnProperties applies what a definition says about its column alone.
func (r *replay) setColumnProperties(column *Column, definition *pg.ColumnDef) {
	if serialBase(definition) != "" {
		column.NotNull = true
		column.Default = &Expr{nextValue(r.ownSequence(column, nil))}
		(&binder{replay: r, by: &column.defaultLink}).relationLiteral(column.Default.Node.GetFuncCall().Args[0].GetTypeCast().Arg)
	}
	for _, node := range definition.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull, column.notNullName = true, constraint.Conname
		case pg.ConstrType_CONSTR_DEFAULT:
			r.setDefault(column, constraint.RawExpr)
		case pg.ConstrType_CONSTR_IDENTITY:
			r.addIdentity(column, constraint)
		case pg.ConstrType_CONSTR_GENERATED:
			column.Generated, column.Virtual = &Expr{constraint.RawExpr}, r.clauses(constraint).Virtual
		}
	}
}

func (r *replay) setDefault(column *Column, node *pg.Node) {
	column.defaultLink.epoch++
	if node.GetAConst().GetIsnull() && column.Type.Defined == nil {
		node = nil
	}
	column.Default = r.bind(node, &column.defaultLink, nil)
}

func (r *replay) bindGenerated(column *Column, node *pg.Node) {
	if node != nil {
		column.Generated = r.bind(node, column, column.table)
	}
}

// redefine voids what a column used under its old type and generation expression.
func (r *replay) redefine(column *Column) {
	column.epoch++
	column.Type.heldBy(column)
	r.bindGenerated(column, column.Generated.node())
}

func identityKind(code string) string {
	if code == "a" {
		return "always"
	}
	return "by default"
}

func (r *replay) addIdentity(column *Column, constraint *pg.Constraint) {
	column.Identity, column.NotNull = identityKind(constraint.GeneratedWhen), true
	r.ownSequence(column, constraint.Options)
}

func (t *Table) column(name string) *Column {
	column := t.Column(name)
	if column == nil {
		fail(undefinedColumn, "column %q of relation %q does not exist", name, t.Name.String())
	}
	return column
}

func (t *Table) requireColumns(names []string) {
	for _, name := range names {
		if !t.ColumnsUnknown {
			t.column(name)
		}
	}
}

// addColumn is ALTER TABLE ADD COLUMN. It returns the column's constraints, which come later.
func (r *replay) addColumn(table *Table, definition *pg.ColumnDef, ifNotExists bool) []declared {
	if table.Column(definition.Colname) != nil {
		if !ifNotExists {
			fail(duplicateColumn, "column %q of relation %q already exists", definition.Colname, table.Name.String())
		}
		return nil
	}
	column := r.newColumn(table, definition)
	column.local = true
	r.setColumnProperties(column, definition)
	r.bindGenerated(column, column.Generated.node())
	r.passColumnDown(column)
	return columnConstraints(definition)
}

func (r *replay) passColumnDown(column *Column) {
	for _, child := range column.table.children() {
		if existing := child.Column(column.Name); existing != nil {
			existing.inherited++
			continue
		}
		copied := r.inheritColumn(child, column)
		r.bindGenerated(copied, copied.Generated.node())
		r.passColumnDown(copied)
	}
}

func (r *replay) dropColumn(table *Table, name string, only, cascade bool) {
	column := table.column(name)
	if column.inherited > 0 {
		fail(invalidDefinition, "cannot drop inherited column %q", name)
	}
	r.dropAll(releaseCopies(column, table, only, func(child *Table) *Column { return child.Column(name) }), cascade)
}

func (r *replay) renameColumn(table *Table, from, to string) {
	if table.ColumnsUnknown && table.Column(from) == nil {
		return
	}
	table.column(from)
	if table.Column(to) != nil {
		fail(duplicateColumn, "column %q of relation %q already exists", to, table.Name.String())
	}
	for _, member := range table.Family() {
		if column := member.Column(from); column != nil {
			r.touch(member)
			column.Name = to
			column.renamed()
			member.Grants = renameInGrants(member.Grants, from, to)
			member.nameOutputs()
		}
	}
}

func (r *replay) changeType(column *Column, definition *pg.ColumnDef) {
	column.Type, column.Collation = r.resolveType(definition.TypeName), collationOf(definition.CollClause)
	column.Storage, column.Compression = "", ""
	r.redefine(column)
	if column.Identity != "" && column.Sequence != nil {
		column.Sequence.Options = withOption(column.Sequence.Options, Option{"as", column.Type.SQL})
	}
	r.rebuildIndexes(column)
}

// alterColumn runs an ALTER COLUMN command on one table of a family.
func (r *replay) alterColumn(column *Column, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_ColumnDefault:
		if r.statement.Lifted.Commands[command].SetExpression {
			column.Generated = &Expr{command.Def}
			r.redefine(column)
		} else {
			r.setDefault(column, command.Def)
		}
	case pg.AlterTableType_AT_SetNotNull:
		column.NotNull = true
	case pg.AlterTableType_AT_DropNotNull:
		column.NotNull, column.notNullName = false, ""
	case pg.AlterTableType_AT_AlterColumnType:
		r.changeType(column, command.Def.GetColumnDef())
	case pg.AlterTableType_AT_DropExpression:
		column.Generated, column.Virtual = nil, false
		r.redefine(column)
	case pg.AlterTableType_AT_SetStatistics:
		if column.StatisticsTarget = tree.Constant(command.Def); column.StatisticsTarget == "-1" {
			column.StatisticsTarget = ""
		}
	case pg.AlterTableType_AT_SetStorage:
		column.Storage = notDefault(tree.Word(command.Def))
	case pg.AlterTableType_AT_SetCompression:
		column.Compression = notDefault(tree.Word(command.Def))
	case pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_AlterColumnGenericOptions:
		column.Options = withOptions(column.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetOptions:
		column.Options = withoutOptions(column.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_AddIdentity:
		r.addIdentity(column, command.Def.GetConstraint())
	case pg.AlterTableType_AT_SetIdentity:
		r.setIdentity(column, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_DropIdentity:
		if column.Identity != "" && column.Sequence != nil {
			r.drop(column.Sequence)
		}
		column.Identity = ""
	}
}

func (r *replay) setIdentity(column *Column, options []*pg.Node) {
	if generated := tree.Option(options, "generated"); generated != nil {
		column.Identity = identityKind(string(generated.Arg.GetInteger().GetIval()))
	}
	if column.Sequence != nil {
		r.setSequenceOptions(column.Sequence, options)
	}
}
