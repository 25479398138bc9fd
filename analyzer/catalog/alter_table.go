package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// alterRelation is ALTER TABLE, which the server also accepts for indexes and sequences, and its kin.
func (r *replay) alterRelation(statement *pg.AlterTableStmt) {
	name := relationName(statement.Relation)
	if statement.Objtype == pg.ObjectType_OBJECT_TYPE {
		r.alterComposite(r.userType(name), statement.Cmds)
		return
	}
	commands := tree.Map(statement.Cmds, (*pg.Node).GetAlterTableCmd)
	switch relation := r.relation(name, statement.MissingOk).(type) {
	case *Table:
		r.alterTable(r.changing(relation), commands, !statement.Relation.Inh)
	case *Index:
		r.touch(r.changing(relation.Table))
		for _, command := range commands {
			r.alterIndex(relation, command)
		}
	case *Sequence:
		for _, command := range commands {
			r.alterSequenceAsRelation(relation, command)
		}
	}
}

// relation finds a table, view, index or sequence. It returns nil for one that may be missing and is.
func (r *replay) relation(name Name, missingOK bool) object {
	if table := lookUp(r, r.tables, name); table != nil {
		return table
	}
	if index := lookUp(r, r.indexes, name); index != nil {
		return index
	}
	if sequence := lookUp(r, r.sequences, name); sequence != nil {
		return sequence
	}
	if missingOK {
		return nil
	}
	return r.table(name)
}

// The server runs the commands of one ALTER TABLE in passes, whatever their order in the text.
const (
	dropPass = iota
	typePass
	addColumnPass
	addConstraintPass
	columnPass
	otherPass
)

func pass(command *pg.AlterTableCmd) int {
	switch command.Subtype {
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_DropIdentity, pg.AlterTableType_AT_DropExpression:
		return dropPass
	case pg.AlterTableType_AT_ColumnDefault:
		if command.Def == nil {
			return dropPass
		}
		return columnPass
	case pg.AlterTableType_AT_AlterColumnType:
		return typePass
	case pg.AlterTableType_AT_AddColumn:
		return addColumnPass
	case pg.AlterTableType_AT_AddConstraint:
		return addConstraintPass
	case pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_AddIdentity:
		return columnPass
	}
	return otherPass
}

func (r *replay) alterTable(table *Table, commands []*pg.AlterTableCmd, only bool) {
	r.touch(table)
	slices.SortStableFunc(commands, func(a, b *pg.AlterTableCmd) int { return cmp.Compare(pass(a), pass(b)) })
	var constraints [][]declared
	for len(commands) > 0 && pass(commands[0]) < otherPass {
		switch command := commands[0]; command.Subtype {
		case pg.AlterTableType_AT_AddColumn:
			constraints = append(constraints, r.addColumn(table, command.Def.GetColumnDef(), command.MissingOk))
		case pg.AlterTableType_AT_AddConstraint:
			constraints = append(constraints, []declared{tableConstraint(command.Def.GetConstraint())})
		default:
			r.runCommand(table, command, only)
		}
		commands = commands[1:]
	}
	for _, together := range constraints {
		r.addNotNulls(table, together, only)
		r.addKeys(table, together, only)
	}
	for _, together := range constraints {
		r.addConstraints(table, together, only)
	}
	for _, command := range commands {
		r.runCommand(table, command, only)
	}
}

var firings = map[pg.AlterTableType]string{
	pg.AlterTableType_AT_EnableAlwaysTrig: "always", pg.AlterTableType_AT_EnableAlwaysRule: "always",
	pg.AlterTableType_AT_EnableReplicaTrig: "replica", pg.AlterTableType_AT_EnableReplicaRule: "replica",
	pg.AlterTableType_AT_DisableTrig: "disabled", pg.AlterTableType_AT_DisableRule: "disabled",
	pg.AlterTableType_AT_DisableTrigAll: "disabled", pg.AlterTableType_AT_DisableTrigUser: "disabled",
}

func (r *replay) runCommand(table *Table, command *pg.AlterTableCmd, only bool) {
	switch kind := command.Subtype; kind {
	case pg.AlterTableType_AT_DropColumn:
		if table.Column(command.Name) != nil || !command.MissingOk && !table.ColumnsUnknown {
			r.dropColumn(table, command.Name, only, command.Behavior == pg.DropBehavior_DROP_CASCADE)
		}
	case pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_DropExpression,
		pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetStorage:
		r.alterColumns(table.familyUnless(only), command)
	case pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions,
		pg.AlterTableType_AT_AlterColumnGenericOptions,
		pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		r.alterColumns([]*Table{table}, command)
	case pg.AlterTableType_AT_DropConstraint:
		r.dropConstraint(table, command, only)
	case pg.AlterTableType_AT_ValidateConstraint:
		r.validateConstraint(table, command.Name)
	case pg.AlterTableType_AT_AlterConstraint:
		r.alterConstraint(table, command)
	case pg.AlterTableType_AT_AttachPartition:
		partition := command.Def.GetPartitionCmd()
		r.attach(table, r.table(relationName(partition.Name)), partition.Bound)
	case pg.AlterTableType_AT_DetachPartition:
		r.detach(table, r.table(relationName(command.Def.GetPartitionCmd().Name)))
	case pg.AlterTableType_AT_AddInherit:
		r.inherit(table, r.table(objectName(command.Def)))
	case pg.AlterTableType_AT_DropInherit:
		r.disinherit(table, r.table(objectName(command.Def)))
	case pg.AlterTableType_AT_EnableTrig, pg.AlterTableType_AT_EnableAlwaysTrig, pg.AlterTableType_AT_EnableReplicaTrig,
		pg.AlterTableType_AT_DisableTrig, pg.AlterTableType_AT_EnableTrigAll, pg.AlterTableType_AT_DisableTrigAll,
		pg.AlterTableType_AT_EnableTrigUser, pg.AlterTableType_AT_DisableTrigUser:
		for _, trigger := range table.Triggers {
			if command.Name == "" || command.Name == trigger.Name {
				trigger.Firing = firings[kind]
			}
		}
	case pg.AlterTableType_AT_EnableRule, pg.AlterTableType_AT_EnableAlwaysRule, pg.AlterTableType_AT_EnableReplicaRule,
		pg.AlterTableType_AT_DisableRule:
		if rule := table.rule(command.Name); rule != nil {
			rule.Firing = firings[kind]
		}
	default:
		r.setTableProperty(table, command)
	}
}

func (r *replay) alterColumns(tables []*Table, command *pg.AlterTableCmd) {
	for _, table := range tables {
		if !table.ColumnsUnknown || table.Column(command.Name) != nil {
			r.touch(table)
			r.alterColumn(table.column(command.Name), command)
		}
	}
}

func (r *replay) setTableProperty(table *Table, command *pg.AlterTableCmd) {
	switch kind := command.Subtype; kind {
	case pg.AlterTableType_AT_ChangeOwner:
		table.Owner = r.roleName(command.Newowner)
	case pg.AlterTableType_AT_ClusterOn:
		table.clusterOn(r.indexOn(table, command.Name))
	case pg.AlterTableType_AT_DropCluster:
		table.clusterOn(nil)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		table.Unlogged = kind == pg.AlterTableType_AT_SetUnLogged
	case pg.AlterTableType_AT_SetAccessMethod:
		table.AccessMethod = command.Name
	case pg.AlterTableType_AT_SetTableSpace:
		table.Tablespace = command.Name
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_GenericOptions:
		table.Options = withOptions(table.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetRelOptions:
		table.Options = withoutOptions(table.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ReplicaIdentity:
		r.setReplicaIdentity(table, command.Def.GetReplicaIdentityStmt())
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_DisableRowSecurity:
		table.RowSecurity = kind == pg.AlterTableType_AT_EnableRowSecurity
	case pg.AlterTableType_AT_ForceRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		table.ForceRowSecurity = kind == pg.AlterTableType_AT_ForceRowSecurity
	}
}
