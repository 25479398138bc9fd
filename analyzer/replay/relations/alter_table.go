package relations

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/internal/lists"
)

// AlterRelation replays ALTER TABLE, INDEX, SEQUENCE and VIEW, which share one kind of parse tree.
func AlterRelation(s *session.Session, statement *pg.AlterTableStmt) {
	name := catalog.RelationName(statement.Relation)
	commands := lists.Map(statement.Cmds, (*pg.Node).GetAlterTableCmd)
	switch relation := s.RequireRelation(name, statement.MissingOk).(type) {
	case *catalog.Table:
		AlterTable(s, s.Changing(relation), commands, !statement.Relation.Inh)
	case *catalog.Index:
		s.Changing(relation.Table)
		for _, command := range commands {
			alterIndex(s, relation, command)
		}
	case *catalog.Sequence:
		for _, command := range commands {
			alterSequenceAsRelation(s, relation, command)
		}
	}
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

func AlterTable(s *session.Session, table *catalog.Table, commands []*pg.AlterTableCmd, only bool) {
	slices.SortStableFunc(commands, func(a, b *pg.AlterTableCmd) int { return cmp.Compare(pass(a), pass(b)) })
	var constraints [][]declared
	for len(commands) > 0 && pass(commands[0]) < otherPass {
		switch command := commands[0]; command.Subtype {
		case pg.AlterTableType_AT_AddColumn:
			constraints = append(constraints, addColumn(s, table, command.Def.GetColumnDef(), command.MissingOk))
		case pg.AlterTableType_AT_AddConstraint:
			constraints = append(constraints, []declared{tableConstraint(command.Def.GetConstraint())})
		default:
			runCommand(s, table, command, only)
		}
		commands = commands[1:]
	}
	for _, together := range constraints {
		addNotNulls(table, together, only)
		addKeys(s, table, together, only)
	}
	for _, together := range constraints {
		addConstraints(s, table, together, only)
	}
	for _, command := range commands {
		runCommand(s, table, command, only)
	}
}

var firings = map[pg.AlterTableType]string{
	pg.AlterTableType_AT_EnableAlwaysTrig: "always", pg.AlterTableType_AT_EnableAlwaysRule: "always",
	pg.AlterTableType_AT_EnableReplicaTrig: "replica", pg.AlterTableType_AT_EnableReplicaRule: "replica",
	pg.AlterTableType_AT_DisableTrig: "disabled", pg.AlterTableType_AT_DisableRule: "disabled",
	pg.AlterTableType_AT_DisableTrigAll: "disabled", pg.AlterTableType_AT_DisableTrigUser: "disabled",
}

func runCommand(s *session.Session, table *catalog.Table, command *pg.AlterTableCmd, only bool) {
	switch kind := command.Subtype; kind {
	case pg.AlterTableType_AT_DropColumn:
		if table.Column(command.Name) != nil || !command.MissingOk && !table.ColumnsUnknown {
			dropColumn(s, table, command.Name, only, command.Behavior == pg.DropBehavior_DROP_CASCADE)
		}
	case pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_DropExpression,
		pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetStorage:
		alterColumns(s, table.FamilyUnless(only), command)
	case pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_ResetOptions,
		pg.AlterTableType_AT_AlterColumnGenericOptions,
		pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		alterColumns(s, []*catalog.Table{table}, command)
	case pg.AlterTableType_AT_DropConstraint:
		dropConstraint(s, table, command, only)
	case pg.AlterTableType_AT_ValidateConstraint:
		validateConstraint(table, command.Name)
	case pg.AlterTableType_AT_AlterConstraint:
		alterConstraint(s, table, command)
	case pg.AlterTableType_AT_AttachPartition:
		partition := command.Def.GetPartitionCmd()
		attach(s, table, s.RequireNamed(partition.Name), partition.Bound)
	case pg.AlterTableType_AT_DetachPartition:
		detach(table, s.RequireNamed(command.Def.GetPartitionCmd().Name))
	case pg.AlterTableType_AT_AddInherit:
		inherit(s, table, s.RequireTable(catalog.ObjectName(command.Def)))
	case pg.AlterTableType_AT_DropInherit:
		disinherit(table, s.RequireTable(catalog.ObjectName(command.Def)))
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
		if rule := table.Rule(command.Name); rule != nil {
			rule.Firing = firings[kind]
		}
	default:
		setTableProperty(s, table, command)
	}
}

func alterColumns(s *session.Session, tables []*catalog.Table, command *pg.AlterTableCmd) {
	for _, table := range tables {
		if !table.ColumnsUnknown || table.Column(command.Name) != nil {
			alterColumn(s, requireColumn(table, command.Name), command)
		}
	}
}

func setTableProperty(s *session.Session, table *catalog.Table, command *pg.AlterTableCmd) {
	switch kind := command.Subtype; kind {
	case pg.AlterTableType_AT_ChangeOwner:
		table.Owner = s.RoleName(command.Newowner)
	case pg.AlterTableType_AT_ClusterOn:
		clusterOn(table, requireIndexOn(table, command.Name))
	case pg.AlterTableType_AT_DropCluster:
		clusterOn(table, nil)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		table.Unlogged = kind == pg.AlterTableType_AT_SetUnLogged
	case pg.AlterTableType_AT_SetAccessMethod:
		table.AccessMethod = command.Name
	case pg.AlterTableType_AT_SetTableSpace:
		table.Tablespace = tablespace(s, command.Name)
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_GenericOptions:
		table.Options = catalog.WithOptions(table.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ResetRelOptions:
		table.Options = catalog.WithoutOptions(table.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_ReplicaIdentity:
		setReplicaIdentity(s, table, command.Def.GetReplicaIdentityStmt())
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_DisableRowSecurity:
		table.RowSecurity = kind == pg.AlterTableType_AT_EnableRowSecurity
	case pg.AlterTableType_AT_ForceRowSecurity, pg.AlterTableType_AT_NoForceRowSecurity:
		table.ForceRowSecurity = kind == pg.AlterTableType_AT_ForceRowSecurity
	}
}

// FindPart returns a table's column, constraint, trigger, policy or rule, or nil.
func FindPart(t *catalog.Table, kind pg.ObjectType, name string) catalog.Object {
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN:
		return catalog.OrNil(t.Column(name))
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return catalog.OrNil(t.Constraint(name))
	case pg.ObjectType_OBJECT_TRIGGER:
		return catalog.OrNil(t.Trigger(name))
	case pg.ObjectType_OBJECT_POLICY:
		return catalog.OrNil(t.Policy(name))
	}
	return catalog.OrNil(t.Rule(name))
}

func KindName(kind pg.ObjectType) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " "))
}

func RenamePart(s *session.Session, table *catalog.Table, kind pg.ObjectType, from, to string) {
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN:
		RenameColumn(s, table, from, to)
		return
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		renameConstraint(s, table, from, to)
		return
	}
	part := FindPart(table, kind, from)
	if part == nil {
		session.Fail(session.UndefinedObject, "%s %q for table %q does not exist", KindName(kind), from, table.Name)
	}
	s.Rename(part, to)
}
