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

// Apply replays statements onto a catalog as one session, and returns those that it had to skip.
func Apply(c *catalog.Catalog, statements []sqltext.Statement) []sqltext.Skipped {
	relations.DetectDialect(c, statements)
	s := session.New(c)
	defer explainPanic(s)
	for _, statement := range committed(statements) {
		if statement.File != s.Statement.File {
			s.StartFile()
		}
		s.ExtensionCalls = 0
		if problem := try(s, *statement); problem != nil {
			s.Report(problem)
		}
		extension.FindSkippedCalls(s)
	}
	relations.ResolveWaitingKeys(s)
	s.DropTemporary(func(*catalog.Table) bool { return true })
	return s.Skipped
}

// explainPanic says which statement led to a bug in this program. The run must end, since the catalog may be wrong.
func explainPanic(s *session.Session) {
	if cause := recover(); cause != nil {
		panic(fmt.Sprintf("this is a bug in schemagen, not in your SQL; please report it with the statement at %s: %v",
			s.Statement.Position, cause))
	}
}

func try(s *session.Session, statement sqltext.Statement) *session.Error {
	s.Statement, s.Subject = statement, nil
	if statement.Err != nil {
		s.Unreadable(statement.Err.Error())
		return nil
	}
	problem := session.Catch(func() { runStated(s, statement) })
	if problem == nil && statement.Lifted.Approximate && s.Subject != nil && s.Subject.Verbatim == "" {
		s.Skip("an expression uses syntax newer than PostgreSQL 16, and was read only in part", s.Subject)
	}
	return problem
}

func run(s *session.Session, node *pg.Node) {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		extension.Created(s, relations.CreateTable(s, n.CreateStmt, catalog.PlainTable))
	case *pg.Node_IndexStmt:
		relations.CreateIndex(s, n.IndexStmt)
	case *pg.Node_AlterTableStmt:
		if alter := n.AlterTableStmt; alter.Objtype == pg.ObjectType_OBJECT_TYPE {
			alterComposite(s, requireType(s, catalog.RelationName(alter.Relation)), alter.Cmds)
		} else {
			relations.AlterRelation(s, alter)
		}
	case *pg.Node_AlterTableMoveAllStmt:
		relations.MoveAll(s, n.AlterTableMoveAllStmt)
	case *pg.Node_ViewStmt:
		relations.CreateView(s, n.ViewStmt)
	case *pg.Node_CreateTableAsStmt:
		relations.CreateTableAs(s, n.CreateTableAsStmt)
		extension.Created(s, s.Subject)
	case *pg.Node_SelectStmt:
		runSelect(s, node)
	case *pg.Node_RenameStmt:
		rename(s, n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		setSchema(s, n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		setOwner(s, n.AlterOwnerStmt)
	case *pg.Node_ReassignOwnedStmt:
		reassignOwned(s, n.ReassignOwnedStmt)
	case *pg.Node_DropStmt:
		dropNamed(s, n.DropStmt)
	case *pg.Node_ReindexStmt:
		if n.ReindexStmt.Kind == pg.ReindexObjectType_REINDEX_OBJECT_INDEX {
			s.RebuiltIndexes[n.ReindexStmt.Relation.Relname] = s.Statement.Position
		}
	case *pg.Node_CommentStmt:
		setComment(s, n.CommentStmt)
	case *pg.Node_ClusterStmt:
		relations.ClusterTable(s, n.ClusterStmt)
	case *pg.Node_CreateSchemaStmt:
		createSchema(s, n.CreateSchemaStmt)
	case *pg.Node_CreateExtensionStmt:
		createExtension(s, n.CreateExtensionStmt)
	case *pg.Node_CreateSeqStmt:
		relations.CreateSequence(s, n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		relations.AlterSequence(s, n.AlterSeqStmt)
	case *pg.Node_CreateEnumStmt:
		createEnum(s, n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		alterEnum(s, n.AlterEnumStmt)
	case *pg.Node_CreateDomainStmt:
		createDomain(s, n.CreateDomainStmt)
	case *pg.Node_AlterDomainStmt:
		alterDomain(s, n.AlterDomainStmt)
	case *pg.Node_CompositeTypeStmt:
		createComposite(s, n.CompositeTypeStmt)
	case *pg.Node_CreateRangeStmt:
		createRange(s, n.CreateRangeStmt)
	case *pg.Node_CreateFunctionStmt:
		createFunction(s, node)
	case *pg.Node_AlterFunctionStmt:
		alterFunction(s, n.AlterFunctionStmt)
	case *pg.Node_CreateTrigStmt:
		relations.CreateTrigger(s, n.CreateTrigStmt)
	case *pg.Node_RuleStmt:
		relations.CreateRule(s, node)
	case *pg.Node_CreateStatsStmt:
		relations.CreateStatistics(s, n.CreateStatsStmt)
	case *pg.Node_CreatePolicyStmt:
		relations.CreatePolicy(s, n.CreatePolicyStmt)
	case *pg.Node_AlterPolicyStmt:
		relations.AlterPolicy(s, n.AlterPolicyStmt)
	case *pg.Node_GrantStmt:
		runGrant(s, n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		alterDefaultPrivileges(s, n.AlterDefaultPrivilegesStmt)
	case *pg.Node_CreatePublicationStmt:
		createPublication(s, n.CreatePublicationStmt)
	case *pg.Node_AlterPublicationStmt:
		alterPublication(s, n.AlterPublicationStmt)
	case *pg.Node_CreateForeignServerStmt:
		createServer(s, n.CreateForeignServerStmt)
	case *pg.Node_AlterForeignServerStmt:
		alterServer(s, n.AlterForeignServerStmt)
	case *pg.Node_CreateUserMappingStmt:
		mapping := n.CreateUserMappingStmt
		mapUser(s, mapping.Servername, mapping.User, mapping.Options)
	case *pg.Node_AlterUserMappingStmt:
		mapping := n.AlterUserMappingStmt
		mapUser(s, mapping.Servername, mapping.User, mapping.Options)
	case *pg.Node_DropUserMappingStmt:
		unmapUser(s, n.DropUserMappingStmt)
	case *pg.Node_CreateForeignTableStmt:
		createForeignTable(s, n.CreateForeignTableStmt)
	case *pg.Node_ImportForeignSchemaStmt:
		importForeignSchema(s, n.ImportForeignSchemaStmt)
	case *pg.Node_VariableSetStmt:
		s.Set(n.VariableSetStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		s.SetForDatabase(n.AlterDatabaseSetStmt.Setstmt)
	case *pg.Node_AlterRoleSetStmt:
		s.SetForRole(n.AlterRoleSetStmt)
	case *pg.Node_CreatedbStmt:
		relations.CreateDatabase(s, n.CreatedbStmt)
	case *pg.Node_TransactionStmt:
		s.RunTransactionStmt(n.TransactionStmt)
	case *pg.Node_InsertStmt:
		if table := s.Lookup().Table(catalog.RelationName(n.InsertStmt.Relation)); table != nil && s.Statement.Data {
			table.Seeded = true
		}
	case *pg.Node_DoStmt, *pg.Node_CallStmt:
		doblock.Run(s, node, try)
	default:
		keepAsWritten(s, node)
	}
}

// runStated replays the DDL in a statement's reads-as comments, or the statement itself if it has none.
func runStated(s *session.Session, statement sqltext.Statement) {
	nodes, err := tree.ReadsAs(statement)
	if err != nil {
		s.Unreadable(err.Error())
	}
	for _, node := range nodes {
		if create := node.GetCreateStmt(); relations.IsLikeItself(create) {
			relations.PartitionInPlace(s, s.RequireNamed(create.Relation), create.Partspec)
		} else {
			run(s, node)
			if node != statement.Node && create.GetPartbound() != nil && s.Subject != nil {
				// Generated partitions have no grants of their own: they are accessed through their parent.
				s.Subject.Grants, s.Subject.RowSecurity = nil, s.Subject.PartitionOf.RowSecurity
			}
		}
	}
}

func runSelect(s *session.Session, node *pg.Node) {
	if into := tree.Leftmost(node.GetSelectStmt()).IntoClause; into == nil {
		doblock.Run(s, node, try)
	} else if name := s.QualifyRelation(into.Rel); s.Claim(name, false) {
		relations.CreateFromQuery(s, name, into, node, false)
	}
}
