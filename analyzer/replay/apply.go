// Package replay applies DDL to a catalog as PostgreSQL would. It handles schemas, types, functions, privileges
// and other objects itself, and leaves tables and DO blocks to the packages below it.
package replay

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/doblock"
	"schemagen/analyzer/replay/extension"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// replayer hands each statement to the code for its kind.
type replayer struct {
	*session.Session
}

// Apply replays statements onto a catalog as one session, and returns those that it had to skip.
func Apply(c *catalog.Catalog, statements []sqltext.Statement) []sqltext.Skipped {
	relations.DetectDialect(c, statements)
	r := &replayer{Session: session.New(c)}
	defer r.explainPanic()
	for _, statement := range committed(statements) {
		if statement.File != r.Statement.File {
			r.StartFile()
		}
		r.ExtensionCalls = 0
		if problem := r.try(*statement); problem != nil {
			r.Report(problem)
		}
		extension.FindSkippedCalls(r.Session)
	}
	relations.ResolveWaitingKeys(r.Session)
	r.DropTemporary(func(*catalog.Table) bool { return true })
	return r.Skipped
}

// explainPanic says which statement led to a bug in this program. The run must end, since the catalog may be wrong.
func (r *replayer) explainPanic() {
	if cause := recover(); cause != nil {
		panic(fmt.Sprintf("this is a bug in schemagen, not in your SQL; please report it with the statement at %s: %v",
			r.Statement.Position, cause))
	}
}

func (r *replayer) try(statement sqltext.Statement) *session.Error {
	r.Statement, r.Subject = statement, nil
	if statement.Err != nil {
		r.Unreadable(statement.Err.Error())
		return nil
	}
	problem := session.Catch(func() { r.runStated(statement) })
	if problem == nil && statement.Lifted.Approximate && r.Subject != nil && r.Subject.Verbatim == "" {
		r.Skip("an expression uses syntax newer than PostgreSQL 16, and was read only in part", r.Subject)
	}
	return problem
}

func (r *replayer) run(node *pg.Node) {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		extension.Created(r.Session, relations.CreateTable(r.Session, n.CreateStmt, catalog.PlainTable))
	case *pg.Node_IndexStmt:
		relations.CreateIndex(r.Session, n.IndexStmt)
	case *pg.Node_AlterTableStmt:
		if alter := n.AlterTableStmt; alter.Objtype == pg.ObjectType_OBJECT_TYPE {
			alterComposite(r.Session, requireType(r.Session, catalog.RelationName(alter.Relation)), alter.Cmds)
		} else {
			relations.AlterRelation(r.Session, alter)
		}
	case *pg.Node_AlterTableMoveAllStmt:
		relations.MoveAll(r.Session, n.AlterTableMoveAllStmt)
	case *pg.Node_ViewStmt:
		relations.CreateView(r.Session, n.ViewStmt)
	case *pg.Node_CreateTableAsStmt:
		relations.CreateTableAs(r.Session, n.CreateTableAsStmt)
		extension.Created(r.Session, r.Subject)
	case *pg.Node_SelectStmt:
		r.runSelect(node)
	case *pg.Node_RenameStmt:
		rename(r.Session, n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		setSchema(r.Session, n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		setOwner(r.Session, n.AlterOwnerStmt)
	case *pg.Node_ReassignOwnedStmt:
		reassignOwned(r.Session, n.ReassignOwnedStmt)
	case *pg.Node_DropStmt:
		dropNamed(r.Session, n.DropStmt)
	case *pg.Node_CommentStmt:
		setComment(r.Session, n.CommentStmt)
	case *pg.Node_ClusterStmt:
		relations.ClusterTable(r.Session, n.ClusterStmt)
	case *pg.Node_CreateSchemaStmt:
		r.createSchema(n.CreateSchemaStmt)
	case *pg.Node_CreateExtensionStmt:
		createExtension(r.Session, n.CreateExtensionStmt)
	case *pg.Node_CreateSeqStmt:
		relations.CreateSequence(r.Session, n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		relations.AlterSequence(r.Session, n.AlterSeqStmt)
	case *pg.Node_CreateEnumStmt:
		createEnum(r.Session, n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		alterEnum(r.Session, n.AlterEnumStmt)
	case *pg.Node_CreateDomainStmt:
		createDomain(r.Session, n.CreateDomainStmt)
	case *pg.Node_AlterDomainStmt:
		alterDomain(r.Session, n.AlterDomainStmt)
	case *pg.Node_CompositeTypeStmt:
		createComposite(r.Session, n.CompositeTypeStmt)
	case *pg.Node_CreateRangeStmt:
		createRange(r.Session, n.CreateRangeStmt)
	case *pg.Node_CreateFunctionStmt:
		createFunction(r.Session, node)
	case *pg.Node_AlterFunctionStmt:
		alterFunction(r.Session, n.AlterFunctionStmt)
	case *pg.Node_CreateTrigStmt:
		relations.CreateTrigger(r.Session, n.CreateTrigStmt)
	case *pg.Node_RuleStmt:
		relations.CreateRule(r.Session, node)
	case *pg.Node_CreateStatsStmt:
		relations.CreateStatistics(r.Session, n.CreateStatsStmt)
	case *pg.Node_CreatePolicyStmt:
		relations.CreatePolicy(r.Session, n.CreatePolicyStmt)
	case *pg.Node_AlterPolicyStmt:
		relations.AlterPolicy(r.Session, n.AlterPolicyStmt)
	case *pg.Node_GrantStmt:
		runGrant(r.Session, n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		alterDefaultPrivileges(r.Session, n.AlterDefaultPrivilegesStmt)
	case *pg.Node_CreatePublicationStmt:
		createPublication(r.Session, n.CreatePublicationStmt)
	case *pg.Node_AlterPublicationStmt:
		alterPublication(r.Session, n.AlterPublicationStmt)
	case *pg.Node_CreateForeignServerStmt:
		createServer(r.Session, n.CreateForeignServerStmt)
	case *pg.Node_AlterForeignServerStmt:
		alterServer(r.Session, n.AlterForeignServerStmt)
	case *pg.Node_CreateUserMappingStmt:
		mapUser(r.Session, n.CreateUserMappingStmt.Servername, n.CreateUserMappingStmt.User, n.CreateUserMappingStmt.Options)
	case *pg.Node_AlterUserMappingStmt:
		mapUser(r.Session, n.AlterUserMappingStmt.Servername, n.AlterUserMappingStmt.User, n.AlterUserMappingStmt.Options)
	case *pg.Node_DropUserMappingStmt:
		unmapUser(r.Session, n.DropUserMappingStmt)
	case *pg.Node_CreateForeignTableStmt:
		createForeignTable(r.Session, n.CreateForeignTableStmt)
	case *pg.Node_ImportForeignSchemaStmt:
		importForeignSchema(r.Session, n.ImportForeignSchemaStmt)
	case *pg.Node_VariableSetStmt:
		r.Set(n.VariableSetStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		r.SetForDatabase(n.AlterDatabaseSetStmt.Setstmt)
	case *pg.Node_AlterRoleSetStmt:
		r.SetForRole(n.AlterRoleSetStmt)
	case *pg.Node_CreatedbStmt:
		relations.CreateDatabase(r.Session, n.CreatedbStmt)
	case *pg.Node_TransactionStmt:
		r.RunTransactionStmt(n.TransactionStmt)
	case *pg.Node_DoStmt, *pg.Node_CallStmt:
		doblock.Interpreter{Session: r.Session, Replay: r.try}.Run(node)
	default:
		keepAsWritten(r.Session, node)
	}
}

// runStated replays what a statement's comments say that it does, or else the statement itself.
func (r *replayer) runStated(statement sqltext.Statement) {
	nodes, err := tree.ReadsAs(statement)
	if err != nil {
		r.Unreadable(err.Error())
	}
	for _, node := range nodes {
		if create := node.GetCreateStmt(); relations.IsLikeItself(create) {
			relations.PartitionInPlace(r.Session, r.RequireTable(catalog.RelationName(create.Relation)), create.Partspec)
		} else {
			r.run(node)
			if node != statement.Node && create.GetPartbound() != nil && r.Subject != nil {
				// Generated partitions are reached through their parent alone.
				r.Subject.Grants, r.Subject.RowSecurity = nil, r.Subject.PartitionOf.RowSecurity
			}
		}
	}
}

func (r *replayer) runSelect(node *pg.Node) {
	leftmost := node.GetSelectStmt()
	for leftmost.Larg != nil {
		leftmost = leftmost.Larg
	}
	if into := leftmost.IntoClause; into == nil {
		doblock.Interpreter{Session: r.Session, Replay: r.try}.Run(node)
	} else if name := r.QualifyRelation(into.Rel); r.Claim(name, false) {
		relations.CreateFromQuery(r.Session, name, into, node, false)
	}
}
