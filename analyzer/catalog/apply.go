package catalog

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
)

// replay is one session that applies statements to a catalog.
type replay struct {
	*Catalog
	session
	statement sqltext.Statement
	// subject is the table that the statement changes, which a failure leaves in doubt.
	subject *Table
	skipped []sqltext.Skipped
	// touched logs the relations that statements changed; nil stands for any other object.
	touched []*Table
	// waiting holds the foreign keys whose target the files have not made yet.
	waiting []waitingKey
}

// Apply replays statements as one session and returns those that it could not follow.
func (c *Catalog) Apply(statements []sqltext.Statement) []sqltext.Skipped {
	r := c.startReplay(statements)
	for _, statement := range committed(statements) {
		r.next(*statement)
	}
	return r.finish()
}

func (c *Catalog) startReplay(statements []sqltext.Statement) *replay {
	c.detectDialect(statements)
	r := &replay{Catalog: c}
	r.resetSettings()
	return r
}

func (r *replay) next(statement sqltext.Statement) {
	if statement.File != r.statement.File {
		r.startFile()
	}
	if problem := r.try(statement); problem != nil {
		r.report(problem)
	}
}

func (r *replay) finish() []sqltext.Skipped {
	r.resolveWaitingKeys()
	r.dropTemporary(func(*Table) bool { return true })
	return r.skipped
}

// fault is an error that the server would raise, under its PL/pgSQL condition name.
type fault struct {
	condition string
	message   string
}

const (
	duplicateTable    = "duplicate_table"
	duplicateColumn   = "duplicate_column"
	duplicateObject   = "duplicate_object"
	duplicateFunction = "duplicate_function"
	duplicateSchema   = "duplicate_schema"
	undefinedTable    = "undefined_table"
	undefinedColumn   = "undefined_column"
	undefinedObject   = "undefined_object"
	undefinedFunction = "undefined_function"
	dependentObjects  = "dependent_objects_still_exist"
	invalidDefinition = "invalid_table_definition"
	internalError     = "internal_error"
)

// fail abandons the statement, as the server's own errors do. try catches it.
func fail(condition, format string, args ...any) {
	panic(&fault{condition, fmt.Sprintf(format, args...)})
}

func catch(action func()) (problem *fault) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case *fault:
			problem = recovered
		default:
			// The grammar takes much that a server then refuses. No such statement may end the run.
			problem = &fault{internalError, fmt.Sprint("the statement could not be followed: ", recovered)}
		}
	}()
	action()
	return nil
}

func (r *replay) try(statement sqltext.Statement) *fault {
	r.statement, r.subject = statement, nil
	if statement.Err != nil {
		r.unreadable(statement.Err.Error())
		return nil
	}
	problem := catch(func() { r.runStated(statement) })
	if problem == nil && statement.Lifted.Approximate && r.subject != nil && r.subject.Verbatim == "" {
		r.skip("an expression uses syntax newer than PostgreSQL 16, and was read only in part", r.subject)
	}
	return problem
}

func (r *replay) touch(table *Table) { r.touched = append(r.touched, table) }

// changing names the table that the statement is about.
func (r *replay) changing(table *Table) *Table {
	r.subject = table
	return table
}

func (r *replay) run(node *pg.Node) {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		r.createTable(n.CreateStmt, PlainTable)
	case *pg.Node_IndexStmt:
		r.createIndex(n.IndexStmt)
	case *pg.Node_AlterTableStmt:
		r.alterRelation(n.AlterTableStmt)
	case *pg.Node_ViewStmt:
		r.createView(n.ViewStmt)
	case *pg.Node_CreateTableAsStmt:
		r.createTableAs(n.CreateTableAsStmt)
	case *pg.Node_SelectStmt:
		r.runSelect(node)
	case *pg.Node_RenameStmt:
		r.rename(n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		r.setSchema(n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		r.setOwner(n.AlterOwnerStmt)
	case *pg.Node_ReassignOwnedStmt:
		r.reassignOwned(n.ReassignOwnedStmt)
	case *pg.Node_DropStmt:
		r.dropNamed(n.DropStmt)
	case *pg.Node_CommentStmt:
		r.comment(n.CommentStmt)
	case *pg.Node_ClusterStmt:
		r.cluster(n.ClusterStmt)
	case *pg.Node_CreateSchemaStmt:
		r.createSchema(n.CreateSchemaStmt)
	case *pg.Node_CreateExtensionStmt:
		r.createExtension(n.CreateExtensionStmt)
	case *pg.Node_CreateSeqStmt:
		r.createSequence(n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		r.alterSequence(n.AlterSeqStmt)
	case *pg.Node_CreateEnumStmt:
		r.createEnum(n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		r.alterEnum(n.AlterEnumStmt)
	case *pg.Node_CreateDomainStmt:
		r.createDomain(n.CreateDomainStmt)
	case *pg.Node_AlterDomainStmt:
		r.alterDomain(n.AlterDomainStmt)
	case *pg.Node_CompositeTypeStmt:
		r.createComposite(n.CompositeTypeStmt)
	case *pg.Node_CreateRangeStmt:
		r.createRange(n.CreateRangeStmt)
	case *pg.Node_CreateFunctionStmt:
		r.createFunction(node)
	case *pg.Node_AlterFunctionStmt:
		r.alterFunction(n.AlterFunctionStmt)
	case *pg.Node_CreateTrigStmt:
		r.createTrigger(n.CreateTrigStmt)
	case *pg.Node_RuleStmt:
		r.createRule(node)
	case *pg.Node_CreateStatsStmt:
		r.createStatistics(n.CreateStatsStmt)
	case *pg.Node_CreatePolicyStmt:
		r.createPolicy(n.CreatePolicyStmt)
	case *pg.Node_AlterPolicyStmt:
		r.alterPolicy(n.AlterPolicyStmt)
	case *pg.Node_GrantStmt:
		r.grant(n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		r.alterDefaultPrivileges(n.AlterDefaultPrivilegesStmt)
	case *pg.Node_CreatePublicationStmt:
		r.createPublication(n.CreatePublicationStmt)
	case *pg.Node_AlterPublicationStmt:
		r.alterPublication(n.AlterPublicationStmt)
	case *pg.Node_CreateForeignServerStmt:
		r.createServer(n.CreateForeignServerStmt)
	case *pg.Node_AlterForeignServerStmt:
		r.alterServer(n.AlterForeignServerStmt)
	case *pg.Node_CreateUserMappingStmt:
		r.mapUser(n.CreateUserMappingStmt.Servername, n.CreateUserMappingStmt.User, n.CreateUserMappingStmt.Options)
	case *pg.Node_AlterUserMappingStmt:
		r.mapUser(n.AlterUserMappingStmt.Servername, n.AlterUserMappingStmt.User, n.AlterUserMappingStmt.Options)
	case *pg.Node_DropUserMappingStmt:
		r.unmapUser(n.DropUserMappingStmt)
	case *pg.Node_CreateForeignTableStmt:
		r.createForeignTable(n.CreateForeignTableStmt)
	case *pg.Node_ImportForeignSchemaStmt:
		r.importForeignSchema(n.ImportForeignSchemaStmt)
	case *pg.Node_VariableSetStmt:
		r.set(n.VariableSetStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		r.setForDatabase(n.AlterDatabaseSetStmt.Setstmt)
	case *pg.Node_AlterRoleSetStmt:
		r.setForRole(n.AlterRoleSetStmt)
	case *pg.Node_CreatedbStmt:
		r.createDatabase(n.CreatedbStmt)
	case *pg.Node_TransactionStmt:
		r.transaction(n.TransactionStmt)
	case *pg.Node_DoStmt:
		r.do(n.DoStmt)
	case *pg.Node_CallStmt:
		r.callProcedure(n.CallStmt.Funccall)
	default:
		r.keepAsWritten(node)
	}
}
